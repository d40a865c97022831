//! A database as bytes, for plans that are shown before anything is written.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;
use tempfile::TempDir;

use super::database::{Database, require_merged, side_file};
use crate::base::files;
use crate::base::problem::{Problem, Result};

use crate::settings::backlog::Task;
use crate::settings::keys::{self, Settings};
use crate::settings::{Contents, Loaded, Rule};

const COPY: &str = "copy.db";

/// The bytes that the database at `path` should have once it has gained the rules, checks and settings
/// of `defaults` that it lacks, and these `settings`. The file itself, which may be absent, is left alone.
///
/// When nothing is new, the result equals the `existing` bytes. A new database has the infrastructure
/// report and the backlog in tier 1 only if they are among the given rules.
pub fn database_bytes(
    path: &Path,
    existing: Option<&[u8]>,
    defaults: &Contents,
    settings: &Settings,
) -> Result<Vec<u8>> {
    changed_bytes(path, existing, |database| {
        if existing.is_none() {
            database.start_with(&defaults.rules)?;
        }
        database.add_defaults(defaults)?;
        database.put_settings(settings)
    })
}

/// The `bytes` of a database with `rule` in the place of any of its name.
pub fn bytes_with_rule(path: &Path, bytes: &[u8], rule: &Rule) -> Result<Vec<u8>> {
    changed_bytes(path, Some(bytes), |database| database.put_rule(rule))
}

/// The `bytes` of a database without the setting `key` and those below it.
pub fn bytes_without_setting(path: &Path, bytes: &[u8], key: &str) -> Result<Vec<u8>> {
    changed_bytes(path, Some(bytes), |database| database.remove_setting(key))
}

/// The bytes of a database that holds `contents` in the place of what it held. Its facts, its disabled
/// rules and checks, and any other tables stay.
pub fn refilled_bytes(
    path: &Path,
    existing: Option<&[u8]>,
    contents: &Contents,
) -> Result<Vec<u8>> {
    const IS_ACTIVE: &str = "lower(coalesce(active, 1)) NOT IN ('0', 'false', 'no', 'off', 'n')";
    changed_bytes(path, existing, |database| {
        database.run(&format!(
            "DELETE FROM rules WHERE {IS_ACTIVE}; DELETE FROM checks WHERE {IS_ACTIVE}; \
             DELETE FROM config; DELETE FROM backlog; DELETE FROM session_summaries"
        ))?;
        database.start_with(&contents.rules)?;
        // A disabled check that comes back as an active one must not be there twice.
        for check in &contents.checks {
            database.execute("DELETE FROM checks WHERE name = ?1", [&check.name])?;
        }
        for check in &contents.checks {
            database.add_check(check)?;
        }
        database.put_settings(&contents.settings)?;
        database.add_backlog(contents)
    })
}

fn changed_bytes(
    path: &Path,
    existing: Option<&[u8]>,
    change: impl FnOnce(&Database) -> Result<()>,
) -> Result<Vec<u8>> {
    require_settled(path)?;
    let (folder, database) = working_copy(path, existing.unwrap_or(&[]))?;
    if existing.is_some() {
        database.require_our_tables()?;
    }
    database.migrate()?;
    change(&database)?;
    database.run("COMMIT")?;
    drop(database);

    let copy = folder.path().join(COPY);
    fs::read(&copy).map_err(|error| Problem::io(&copy, "read it", &error))
}

/// All that a database with these `bytes` holds.
pub fn contents_of_bytes(path: &Path, bytes: &[u8]) -> Result<Contents> {
    require_settled(path)?;
    let (_folder, database) = working_copy(path, bytes)?;
    database.require_our_tables()?;
    database.refuse_newer_schema()?;
    Ok(Contents {
        rules: database.rules()?,
        checks: database.checks()?,
        settings: database.settings()?,
        tasks: database.tasks()?,
        handoffs: database.handoffs()?,
        facts: database.facts()?,
    })
}

/// Fails if the file alone is not the whole database.
pub fn require_settled(path: &Path) -> Result<()> {
    if has_pending_writes(path, "-wal") || has_pending_writes(path, "-journal") {
        let cause = "the database is open in another program, or a write to it was interrupted";
        let next_step =
            "Close that program, or run `ghost-runtime rule list` to roll the write back.";
        return Err(Problem::in_file(path, cause, next_step));
    }
    require_merged(path)
}

fn has_pending_writes(path: &Path, suffix: &str) -> bool {
    fs::metadata(side_file(path, suffix)).is_ok_and(|metadata| metadata.len() > 0)
}

/// The config that a database with these `bytes` would load. `path` only names it in messages.
pub fn load_bytes(path: &Path, bytes: &[u8]) -> Result<Loaded> {
    let (_folder, database) = working_copy(path, bytes)?;
    database.load()
}

fn working_copy(path: &Path, bytes: &[u8]) -> Result<(TempDir, Database)> {
    let folder = tempfile::tempdir()
        .map_err(|error| Problem::io(path, "copy it to the temp folder", &error))?;
    let copy = folder.path().join(COPY);
    files::write_private(&copy, bytes)?;
    let begin = "PRAGMA synchronous = OFF; BEGIN";
    let database = Database::begin(path, Connection::open(&copy), Duration::ZERO, begin)?;
    Ok((folder, database))
}

impl Database {
    /// Adds the rules, and disables the built-in ones that are not among them.
    fn start_with(&self, rules: &[Rule]) -> Result<()> {
        for rule in rules {
            self.put_rule(rule)?;
        }
        let names: HashSet<_> = rules.iter().map(|rule| &rule.name).collect();
        for present in self.rules()? {
            if present.active && !names.contains(&present.name) {
                self.remove_rule(&present.name)?;
            }
        }
        Ok(())
    }

    fn add_defaults(&self, defaults: &Contents) -> Result<()> {
        let rules = self.rules()?;
        for rule in &defaults.rules {
            if rules.iter().all(|present| present.name != rule.name) {
                self.put_rule(rule)?;
            }
        }

        let checks = self.checks()?;
        for check in &defaults.checks {
            if checks.iter().all(|present| present.name != check.name) {
                self.add_check(check)?;
            }
        }

        let stored = keys::one_per_key(self.settings()?);
        let mut lacking = defaults.settings.clone();
        lacking.retain(|key, _| !keys::holds(&stored, key));
        self.put_settings(&lacking)
    }

    fn put_settings(&self, new: &Settings) -> Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        self.change_settings(|stored| {
            for (key, value) in new {
                keys::put(stored, key, value.clone());
            }
            Ok(())
        })
    }

    fn add_backlog(&self, contents: &Contents) -> Result<()> {
        // Tasks that have a number come first, so that those that need one cannot take it.
        let (numbered, others): (Vec<&Task>, _) =
            contents.tasks.iter().partition(|task| task.number().is_some());
        for task in numbered.into_iter().chain(others) {
            self.add_task(task.clone())?;
        }
        for handoff in contents.handoffs.iter().rev() {
            self.add_handoff(handoff)?;
        }
        Ok(())
    }
}
