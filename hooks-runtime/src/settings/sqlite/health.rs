//! A read-only look at a database, for `doctor` and the audit.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::database::Database;
use super::schema::CORE_TABLES;
use crate::base::problem::Result;
use crate::base::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Health {
    /// The schema's version, which is 0 for a database that only the Python harness has written.
    pub schema_version: i64,
    /// The schema is from a newer version, so commands will refuse to change the database.
    pub is_too_new: bool,
    pub is_read_only: bool,
    pub missing_tables: Vec<&'static str>,
    /// Rows that refer to something that is gone.
    pub orphans: Vec<String>,
}

/// Inspects the database at `path`. One that is missing, locked, damaged or without our tables is
/// an error.
pub fn health(path: &Path) -> Result<Health> {
    let database = Database::read(path)?;
    let findings = database
        .query("PRAGMA integrity_check(3)", [], |row| row.text_or_empty("integrity_check"))?;
    if findings != ["ok"] {
        let findings = text::one_line(&findings.join("; "));
        return Err(database.damaged(&format!("the database is damaged ({findings})")));
    }
    database.require_our_tables()?;

    let mut missing_tables = Vec::new();
    for table in CORE_TABLES {
        if !database.has_table(table)? {
            missing_tables.push(table);
        }
    }
    Ok(Health {
        schema_version: database.version()?,
        is_too_new: database.refuse_newer_schema().is_err(),
        is_read_only: fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly()),
        missing_tables,
        orphans: orphans(&database)?,
    })
}

fn orphans(database: &Database) -> Result<Vec<String>> {
    let mut orphans = database.query("PRAGMA foreign_key_check", [], |row| {
        format!("row {} of `{}`", row.text_or_empty("rowid"), row.text_or_empty("table"))
    })?;

    let facts = database.facts()?;
    let keys: HashSet<_> = facts.iter().map(|fact| &fact.key).collect();
    for key in database.all("fact_references", |row| row.text_or_empty("fact_key"))? {
        if !keys.contains(&key) {
            orphans.push(format!("a reference to the missing fact `{key}`"));
        }
    }
    Ok(orphans)
}
