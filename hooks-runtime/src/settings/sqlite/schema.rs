//! The tables, and how an older database gains what it lacks. Readers never need it migrated.

use super::database::Database;
use crate::base::problem::{Problem, Result};

/// Every database that a store was ever made with has these.
pub(super) const CORE_TABLES: [&str; 5] =
    ["rules", "checks", "backlog", "session_summaries", "config"];
const FACT_TABLE: &str = "system_facts";

/// The table, name and type of a new column.
type Column = (&'static str, &'static str, &'static str);

/// Entry `n` takes `user_version` from `n` to `n + 1`. Append to this; never change an entry.
const MIGRATIONS: [&[Column]; 2] = [
    &[
        ("rules", "description", "TEXT"),
        ("rules", "type", "TEXT DEFAULT 'text'"),
        ("rules", "source", "TEXT"),
        ("rules", "paths", "TEXT"),
        ("session_summaries", "session_id", "TEXT"),
        ("session_summaries", "saved_at", "TEXT"),
        ("system_facts", "status", "TEXT DEFAULT 'verified'"),
    ],
    &[("checks", "cwd", "TEXT"), ("checks", "timeout", "TEXT")],
];
pub(super) const VERSION: i64 = MIGRATIONS.len() as i64;

impl Database {
    pub(super) fn version(&self) -> Result<i64> {
        let versions = self.query("PRAGMA user_version", [], |row| row.number("user_version"))?;
        Ok(versions.into_iter().flatten().next().unwrap_or(0))
    }

    /// Keeps us from taking over a truncated file, or some other program's database.
    pub(super) fn require_our_tables(&self) -> Result<()> {
        for table in ["rules", FACT_TABLE] {
            if self.has_table(table)? {
                return Ok(());
            }
        }
        let cause = "this is not a project database, or it is damaged: it has no `rules` table";
        let next_step = "Restore it; or, if it is another program's, name another file with `database` in startup-config.yaml.";
        Err(Problem::in_file(&self.path, cause, next_step))
    }

    /// Whether we created the file, rather than opened one that was there. SQLite keeps the text of
    /// each `CREATE TABLE`, and only ours is spelled and laid out as in `schema.sql`.
    pub fn was_created_by_us(&self) -> Result<bool> {
        let schema = include_str!("schema.sql").replace("IF NOT EXISTS ", "");
        let statements = schema.match_indices("CREATE").map(|(start, _)| &schema[start..]);
        // A migration adds its columns before the closing bracket.
        let ours: Vec<_> = statements.filter_map(|rest| Some(rest.split_once("\n);")?.0)).collect();
        let tables =
            "SELECT sql FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
        let found = self.query(tables, [], |row| row.text_or_empty("sql"))?;
        Ok(found.len() == ours.len()
            && found.iter().all(|table| ours.iter().any(|start| table.starts_with(start))))
    }

    pub(super) fn refuse_newer_schema(&self) -> Result<()> {
        let version = self.version()?;
        if version <= VERSION {
            return Ok(());
        }
        let cause = format!(
            "the database has schema version {version} and this runtime knows up to {VERSION}, so \
             it reads what it can and changes nothing"
        );
        let next_step = "Install a newer ghost-setup and run `ghost-setup upgrade`.";
        Err(Problem::in_file(&self.path, cause, next_step))
    }

    pub(super) fn migrate(&self) -> Result<()> {
        self.refuse_newer_schema()?;
        let version = self.version()?;
        if version == VERSION {
            return Ok(());
        }
        self.run(include_str!("schema.sql"))?;
        let pending = MIGRATIONS.into_iter().skip(usize::try_from(version).unwrap_or(0));
        for (table, column, kind) in pending.flatten() {
            // The old documentation led people to add `description` themselves.
            let existing = "SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2 COLLATE NOCASE";
            if self.query(existing, [table, column], |_| ())?.is_empty() {
                self.run(&format!("ALTER TABLE {table} ADD COLUMN {column} {kind}"))?;
            }
        }
        self.run(&format!("PRAGMA user_version = {VERSION}"))
    }
}
