//! Built-in checks of the database. They are skipped in a project that has none.

use super::{Fault, Finding, MB, Options, Subject, none_of};
use crate::base::problem::{Problem, Result};
use crate::settings::sqlite::{self, Database, Health};

const DEFAULT_LIMIT_MB: u64 = 100;

pub fn integrity(subject: &Subject, _: &Options) -> Finding {
    Ok(format!("intact, schema version {}", health(subject)?.schema_version))
}

pub fn tables_exist(subject: &Subject, _: &Options) -> Finding {
    let missing = health(subject)?.missing_tables;
    none_of(missing.into_iter().map(String::from), "missing tables")
}

pub fn no_orphans(subject: &Subject, _: &Options) -> Finding {
    none_of(health(subject)?.orphans, "orphans")
}

pub fn has_rules(subject: &Subject, _: &Options) -> Finding {
    let rules = Database::read(subject.database()?).and_then(|database| database.rules());
    let rules = rules.map_err(Fault::Unreadable)?;
    match rules.iter().filter(|rule| rule.active && !rule.source.is_built_in()).count() {
        0 => Err(Fault::Failed("the database has no active rule".to_owned())),
        count => Ok(format!("{count} active rules")),
    }
}

pub fn size_reasonable(subject: &Subject, options: &Options) -> Finding {
    let path = subject.database()?;
    let metadata =
        path.metadata().map_err(|error| Fault::Unreadable(Problem::io(path, "read it", &error)))?;
    let bytes = metadata.len();

    let limit = options.limit.unwrap_or(DEFAULT_LIMIT_MB);
    if bytes > limit.saturating_mul(MB) {
        return Err(Fault::Failed(format!("the database is over {limit} MB")));
    }
    Ok(format!("{} KB", bytes / 1024))
}

fn health(subject: &Subject) -> Result<Health, Fault> {
    sqlite::health(subject.database()?).map_err(Fault::Unreadable)
}
