//! The tables, and how an older database gains what it lacks. Readers never need it migrated.

use super::database::Database;
use crate::base::problem::{Problem, Result};

/// Every database that a store was ever made with has these.
pub(super) const CORE_TABLES: [&str; 5] =
    ["rules", "checks", "backlog", "session_summaries", "config"];
const FACT_TABLE: &str = "system_facts";

struct Column {
    table: &'static str,
    name: &'static str,
    definition: &'static str,
}

/// Entry `n` takes `user_version` from `n` to `n + 1`. Append to this; never change an entry.
const MIGRATIONS: [&[Column]; 2] = [
    &[
        Column { table: "rules", name: "description", definition: "TEXT" },
        Column { table: "rules", name: "type", definition: "TEXT DEFAULT 'text'" },
        Column { table: "rules", name: "source", definition: "TEXT" },
        Column { table: "rules", name: "paths", definition: "TEXT" },
        Column { table: "session_summaries", name: "session_id", definition: "TEXT" },
        Column { table: "session_summaries", name: "saved_at", definition: "TEXT" },
        Column { table: "system_facts", name: "status", definition: "TEXT DEFAULT 'verified'" },
    ],
    &[
        Column { table: "checks", name: "cwd", definition: "TEXT" },
        Column { table: "checks", name: "timeout", definition: "TEXT" },
    ],
];
pub(super) const VERSION: i64 = MIGRATIONS.len() as i64;

impl Database {
    pub(super) fn version(&self) -> Result<i64> {
        let versions = self.query("PRAGMA user_version", [], |row| row.number("user_version"))?;
        match versions.as_slice() {
            [Some(version), ..] => Ok(*version),
            _ => Ok(0),
        }
    }

    /// Keeps us from taking over a truncated file, or some other program's database.
    pub fn require_our_tables(&self) -> Result<()> {
        for table in ["rules", FACT_TABLE] {
            if self.has_table(table)? {
                return Ok(());
            }
        }
        let cause = "this is not a project database, or it is damaged: it has no `rules` table";
        let next_step = "Restore it; or, if it is another program's, name another file with \
            `database` in startup-config.yaml.";
        Err(Problem::in_file(&self.path, cause, next_step))
    }

    /// Whether we created the file, rather than opened one that was there. SQLite keeps the text of
    /// each `CREATE TABLE`, and only ours is spelled and laid out as in `schema.sql`.
    pub fn was_created_by_us(&self) -> Result<bool> {
        let schema = include_str!("schema.sql").replace("IF NOT EXISTS ", "");
        let mut ours = Vec::new();
        for (start, _) in schema.match_indices("CREATE") {
            // A migration adds its columns before the closing bracket.
            if let Some((before_bracket, _)) = schema[start..].split_once("\n);") {
                ours.push(before_bracket);
            }
        }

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
        for Column { table, name, definition } in pending.flatten() {
            // The old documentation led people to add `description` themselves.
            let existing = "SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2 COLLATE NOCASE";
            if self.query(existing, [table, name], |_| ())?.is_empty() {
                self.run(&format!("ALTER TABLE {table} ADD COLUMN {name} {definition}"))?;
            }
        }
        self.run(&format!("PRAGMA user_version = {VERSION}"))
    }
}
