//! A database as bytes, for plans that are shown before anything is written.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;
use tempfile::TempDir;

use super::Database;
use super::database::{require_merged, side_file};
use crate::base::files;
use crate::base::problem::{Problem, Result};
use crate::config::{Loaded, settings};
use crate::store::{Contents, StoredRule, Task};

const COPY: &str = "copy.db";

/// Returns the bytes that the database at `path` should have once the given contents are merged into
/// its `existing` ones. The file itself, which may be absent, is left alone.
///
/// `defaults` are added only where their name or key is not there yet, and `overrides` replace what
/// is there. The tasks and handoffs of both are added unless they are already there. When nothing
/// is new, the result equals the file. A new database has the infrastructure report and the backlog
/// in tier 1 only if they are among the given rules.
pub fn database_bytes(
    path: &Path,
    existing: Option<&[u8]>,
    defaults: &Contents,
    overrides: &Contents,
) -> Result<Vec<u8>> {
    require_settled(path)?;
    let (folder, database) = working_copy(path, existing.unwrap_or_default())?;
    if existing.is_some() {
        database.require_our_tables()?;
    }
    database.migrate()?;
    if existing.is_none() {
        database.start_with(overrides.rules.iter().chain(&defaults.rules))?;
    }
    database.merge(overrides, true)?;
    database.merge(defaults, false)?;
    committed(&folder, database)
}

/// The `bytes` of a database that a move to YAML left behind, without all that moved, and with `rules` in
/// its place. Its facts, its disabled rules and checks, and any other tables stay.
pub fn emptied_bytes(path: &Path, bytes: &[u8], rules: &[StoredRule]) -> Result<Vec<u8>> {
    let (folder, database) = working_copy(path, bytes)?;
    database.require_our_tables()?;
    database.migrate()?;
    database.run(
        "DELETE FROM rules WHERE active IS NOT 0; DELETE FROM checks WHERE active IS NOT 0; \
         DELETE FROM config; DELETE FROM backlog; DELETE FROM session_summaries",
    )?;
    database.start_with(rules.iter())?;
    committed(&folder, database)
}

/// All that a database with these `bytes` holds, and whether it has facts too.
pub fn contents_of_bytes(path: &Path, bytes: &[u8]) -> Result<(Contents, bool)> {
    require_settled(path)?;
    let (_folder, database) = working_copy(path, bytes)?;
    database.require_our_tables()?;
    database.refuse_newer_schema()?;
    let contents = Contents {
        rules: database.rules()?,
        checks: database.checks()?,
        settings: database.settings()?,
        tasks: database.tasks()?,
        handoffs: database.handoffs()?,
    };
    Ok((contents, !database.facts()?.is_empty()))
}

/// Fails if the file alone is not the whole database.
fn require_settled(path: &Path) -> Result<()> {
    let is_pending = |suffix| fs::metadata(side_file(path, suffix)).is_ok_and(|it| it.len() > 0);
    if ["-wal", "-journal"].into_iter().any(is_pending) {
        let cause = "the database is open in another program, or a write to it was interrupted";
        let next_step =
            "Close that program, or run `ghost-runtime rule list` to roll the write back.";
        return Err(Problem::in_file(path, cause, next_step));
    }
    require_merged(path)
}

fn committed(folder: &TempDir, database: Database) -> Result<Vec<u8>> {
    database.run("COMMIT")?;
    drop(database);
    let copy = folder.path().join(COPY);
    fs::read(&copy).map_err(|error| Problem::io(&copy, "read it", &error))
}

/// The config that a database with these `bytes` would load. `path` only names it in messages.
pub fn load_bytes(path: &Path, bytes: &[u8]) -> Result<Loaded> {
    let (_folder, database) = working_copy(path, bytes)?;
    database.load()
}

fn working_copy(path: &Path, bytes: &[u8]) -> Result<(TempDir, Database)> {
    let failed = |error| Problem::io(path, "copy it to the temp folder", &error);
    let folder = tempfile::tempdir().map_err(failed)?;
    let copy = folder.path().join(COPY);
    files::write_private(&copy, bytes)?;
    let begin = "PRAGMA synchronous = OFF; BEGIN";
    let database = Database::begin(path, Connection::open(&copy), Duration::ZERO, begin)?;
    Ok((folder, database))
}

impl Database {
    fn start_with<'a>(&self, rules: impl Iterator<Item = &'a StoredRule>) -> Result<()> {
        let mut names = HashSet::new();
        for rule in rules.filter(|rule| names.insert(&rule.name)) {
            self.put_rule(rule)?;
        }
        for implied in self.rules()?.iter().filter(|it| it.active && !names.contains(&it.name)) {
            self.remove_rule(&implied.name)?;
        }
        Ok(())
    }

    fn merge(&self, contents: &Contents, overrides: bool) -> Result<()> {
        let rules = self.rules()?;
        let rules: HashMap<_, _> = rules.iter().map(|rule| (&rule.name, rule)).collect();
        for rule in &contents.rules {
            if rules.get(&rule.name).is_none_or(|present| overrides && *present != rule) {
                self.put_rule(rule)?;
            }
        }
        let checks = self.checks()?;
        for check in contents.checks.iter().filter(|check| !checks.contains(check)) {
            if checks.iter().all(|present| present.check.name != check.check.name) {
                self.add_check(check)?;
            } else if overrides {
                self.update_check(check)?;
            }
        }
        if !contents.settings.is_empty() {
            self.change_settings(|stored| {
                for (key, value) in &contents.settings {
                    if overrides || !settings::holds(stored, key) {
                        settings::put(stored, key, value.clone());
                    }
                }
                Ok(())
            })?;
        }
        self.merge_backlog(contents)
    }

    fn merge_backlog(&self, contents: &Contents) -> Result<()> {
        let tasks = self.tasks()?;
        let present: HashSet<_> = tasks.iter().map(|task| (&task.item, &task.created)).collect();
        let new = contents.tasks.iter().filter(|it| !present.contains(&(&it.item, &it.created)));
        // Tasks whose own number is free are inserted first, so that the tasks that need a new
        // number cannot take it.
        let mut taken: HashSet<_> = tasks.iter().filter_map(Task::number).collect();
        let (numbered, others): (Vec<&Task>, _) =
            new.partition(|task| task.number().is_some_and(|it| taken.insert(it)));
        for task in numbered.into_iter().chain(others) {
            self.add_task(task.clone())?;
        }
        let handoffs = self.handoffs()?;
        let new = contents.handoffs.iter().filter(|handoff| !handoffs.contains(handoff));
        new.rev().try_for_each(|handoff| self.add_handoff(handoff))
    }
}
