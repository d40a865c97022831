//! Built-in checks of the database. They are skipped in a project that has none.

use super::{AuditCheck, Finding, MB, Outcome, Subject, none_of};
use crate::base::problem::Problem;
use crate::settings::sqlite::{self, Database, Health};

pub fn integrity(subject: &Subject, _: &AuditCheck) -> Outcome {
    Ok(format!("sound, schema version {}", health(subject)?.schema_version))
}

pub fn tables_exist(subject: &Subject, _: &AuditCheck) -> Outcome {
    let missing = health(subject)?.missing_tables;
    none_of(missing.into_iter().map(String::from), "missing tables")
}

pub fn no_orphans(subject: &Subject, _: &AuditCheck) -> Outcome {
    none_of(health(subject)?.orphans, "orphans")
}

pub fn has_rules(subject: &Subject, _: &AuditCheck) -> Outcome {
    let rules = Database::read(subject.database()?).and_then(|database| database.rules());
    let rules = rules.map_err(Finding::Unreadable)?;
    match rules.iter().filter(|rule| rule.active && !rule.kind.is_built_in()).count() {
        0 => Err(Finding::Failed("the database has no active rule".to_owned())),
        count => Ok(format!("{count} active rules")),
    }
}

pub fn size_reasonable(subject: &Subject, check: &AuditCheck) -> Outcome {
    let (path, limit) = (subject.database()?, check.limit.unwrap_or(100));
    let unreadable = |error| Finding::Unreadable(Problem::io(path, "read it", &error));
    let bytes = path.metadata().map_err(unreadable)?.len();
    if bytes > limit.saturating_mul(MB) {
        return Err(Finding::Failed(format!("the database is over {limit} MB")));
    }
    Ok(format!("{} KB", bytes / 1024))
}

fn health(subject: &Subject) -> Result<Health, Finding> {
    sqlite::health(subject.database()?).map_err(Finding::Unreadable)
}
