//! The store that a move left behind. Nothing reads it, yet a merge of an older branch can change it,
//! and the next move would write over it. So both `doctor` and that move look for such changes.

mod comparison;
mod entries;
mod old_digest;
mod text_rules;

use std::path::Path;

use comparison::Baseline;
use entries::{Entries, Key, digest_of, entries_of};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::install_record::{InstallRecord, LeftStore};
use ghost_runtime::settings::store::{BACKLOG_FILE, DEFAULT_DATABASE};
use ghost_runtime::settings::{Config, Contents, keys, sqlite, yaml};

use crate::plan::Plan;

/// What to do about changes in the database while the YAML store is in use.
pub const DATABASE_ADVICE: &str = "Make the same changes in the YAML store, which ends this. To do \
    without some of them, move the database away, or restore it as it was at the move if it holds facts.";
/// What to do about changes in `backlog.json` while the SQLite store is in use.
pub const BACKLOG_ADVICE: &str = "Make the same changes with `ghost-runtime backlog` and `handoff`, \
    which ends this. To do without some of them, undo those in that file, or move it away.";

/// What the install record says of the last move.
#[derive(Debug, Clone)]
pub enum Left {
    Nothing,
    Store(LeftStore),
    OldDigest(String),
}

impl Left {
    pub fn in_record(record: &InstallRecord) -> Self {
        match (&record.left_store, &record.left_database) {
            (Some(store), _) => Self::Store(store.clone()),
            (None, Some(digest)) => Self::OldDigest(digest.clone()),
            (None, None) => Self::Nothing,
        }
    }

    /// The values of the record's `left_store` and `left_database`.
    pub fn for_record(&self) -> (Option<LeftStore>, Option<String>) {
        match self {
            Self::Nothing => (None, None),
            Self::Store(store) => (Some(store.clone()), None),
            Self::OldDigest(digest) => (None, Some(digest.clone())),
        }
    }

    /// The database with these `bytes`, which the config knew as `file`.
    pub fn database(file: &str, path: &Path, bytes: &[u8]) -> Result<Self> {
        let contents = sqlite::contents_of_bytes(path, bytes)?;
        Ok(Self::of(file, &database_entries(contents, path, bytes)?))
    }

    /// `backlog.json` as the plan leaves it.
    pub fn backlog(plan: &Plan) -> Result<Self> {
        let entries = entries_of(&with_backlog(Contents::default(), plan)?);
        Ok(if entries.is_empty() { Self::Nothing } else { Self::of(BACKLOG_FILE, &entries) })
    }

    fn of(file: &str, entries: &Entries) -> Self {
        let digests = entries.iter().map(|(key, fields)| (key.digest(), digest_of(fields)));
        Self::Store(LeftStore { file: file.to_owned(), entries: digests.collect() })
    }

    /// The database that a move to YAML left, as the config named it then.
    pub fn database_name(&self) -> Option<&str> {
        match self {
            Self::Store(store) if store.file != BACKLOG_FILE => Some(&store.file),
            Self::OldDigest(_) => Some(DEFAULT_DATABASE),
            Self::Store(_) | Self::Nothing => None,
        }
    }

    pub fn is_backlog(&self) -> bool {
        matches!(self, Self::Store(store) if store.file == BACKLOG_FILE)
    }

    /// The changes in the database `name` that the YAML store, with this `config`, lacks.
    pub fn changes_in_database(
        &self,
        plan: &Plan,
        environment: &Environment,
        name: &str,
        config: &Config,
    ) -> Result<Vec<String>> {
        let Some(bytes) = plan.read_large(name)? else { return Ok(Vec::new()) };
        let path = plan.project.path(name);
        let database = sqlite::contents_of_bytes(&path, &bytes)?;

        let baseline = match self {
            Self::Store(store) if !self.is_backlog() => Baseline::Recorded(&store.entries),
            Self::OldDigest(digest) if old_digest::of(&database) != *digest => {
                Baseline::OtherOldDigest
            }
            Self::OldDigest(digest) => {
                if old_digest::is_as_committed(environment, &plan.project, name, digest) {
                    return Ok(Vec::new());
                }
                Baseline::SameOldDigest
            }
            Self::Store(_) | Self::Nothing => Baseline::NeverMoved,
        };

        let in_use = yaml_entries(plan, config, &database, baseline)?;
        let left = database_entries(database, &path, &bytes)?;
        Ok(comparison::differences(&left, &in_use, baseline))
    }

    /// The changes in `backlog.json` that the `database` lacks.
    pub fn changes_in_backlog(&self, plan: &Plan, database: &Contents) -> Result<Vec<String>> {
        if plan.read(BACKLOG_FILE)?.is_none() {
            return Ok(Vec::new());
        }
        let baseline = match self {
            Self::Store(store) if self.is_backlog() => Baseline::Recorded(&store.entries),
            _ => Baseline::UnrecordedMove,
        };
        let left = entries_of(&with_backlog(Contents::default(), plan)?);
        let in_use = entries_of(&Contents {
            tasks: database.tasks.clone(),
            handoffs: database.handoffs.clone(),
            ..Contents::default()
        });
        Ok(comparison::differences(&left, &in_use, baseline))
    }
}

/// What a config that names the database has besides, as after a merge, and the database lacks.
pub fn changes_in_config(written: &Config, database: &Config) -> Vec<String> {
    let left = entries_of(&Contents::of_config(written));
    let in_use = entries_of(&Contents::of_config(database));
    comparison::differences(&left, &in_use, Baseline::NeverMoved)
}

/// Refuses a move onto the store at `path` if it has `changes`.
pub fn refuse_changes(path: &Path, changes: &[String], advice: &str) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let cause = "the move would write over what this file holds and the store in use lacks";
    let list = changes.join("\n  ");
    Err(Problem::in_file(path, cause, format!("Nothing was changed.\n  {list}\n{advice}")))
}

/// The settings count as they load, however they are spelled.
fn database_entries(contents: Contents, path: &Path, bytes: &[u8]) -> Result<Entries> {
    let settings = keys::flatten(&sqlite::load_bytes(path, bytes)?.config);
    Ok(entries_of(&Contents { settings, ..contents }))
}

fn yaml_entries(
    plan: &Plan,
    config: &Config,
    database: &Contents,
    baseline: Baseline,
) -> Result<Entries> {
    let mut rules = Vec::new();
    for rule in config.rules() {
        // A rule whose file cannot be read stays a reference, and so differs from any text.
        if let Some(file) = rule.source.file()
            && let Ok(Some(text)) = plan.read_text(file)
        {
            rules.extend(text_rules::as_rows(rule, &text, &database.rules, |name| {
                is_or_was_rule(name, database, baseline)
            }));
        } else {
            rules.push(rule.clone());
        }
    }
    let contents = Contents { rules, ..Contents::of_config(config) };
    Ok(entries_of(&with_backlog(contents, plan)?))
}

/// Whether the database has a rule of this name, or had one at the move.
fn is_or_was_rule(name: &str, database: &Contents, baseline: Baseline) -> bool {
    if let Baseline::Recorded(digests) = baseline
        && digests.contains_key(&Key::of_rule(name).digest())
    {
        return true;
    }
    database.rules.iter().any(|rule| rule.name == name)
}

fn with_backlog(contents: Contents, plan: &Plan) -> Result<Contents> {
    match plan.read_text(BACKLOG_FILE)? {
        Some(text) => yaml::with_backlog(contents, &plan.project.path(BACKLOG_FILE), &text),
        None => Ok(contents),
    }
}
