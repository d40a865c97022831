//! The `system_facts` and `fact_references` tables.

use std::collections::HashMap;
use std::path::Path;

use clap::ValueEnum;
use rusqlite::params;

use super::database::Database;
use super::row::{Row, json_list};
use crate::base::problem::Result;
use crate::settings::facts::{Fact, FactStatus};

/// Reads the facts in the order of their keys. A database with no fact tables has no facts.
pub fn load_facts(database: &Path) -> Result<Vec<Fact>> {
    Database::read(database)?.facts()
}

impl Database {
    pub fn facts(&self) -> Result<Vec<Fact>> {
        let mut files: HashMap<String, Vec<String>> = HashMap::new();
        self.all("fact_references", |row| {
            let referring = files.entry(row.text_or_empty("fact_key")).or_default();
            referring.extend(row.filled("file_name"));
        })?;

        self.all("system_facts", |row| {
            let key = row.text_or_empty("fact_key");
            Fact {
                value: row.text_or_empty("fact_value"),
                display_forms: row.list("display_forms"),
                status: status_in(row),
                files: files.remove(&key).unwrap_or_default(),
                key,
            }
        })
    }

    pub fn fact(&self, key: &str) -> Result<Fact> {
        let found = self.facts()?.into_iter().find(|fact| fact.key == key);
        found.ok_or_else(|| self.no_such("fact", key))
    }

    /// Adds the fact, or replaces the one with that key.
    pub fn put_fact(&self, fact: &Fact) -> Result<()> {
        let put = "INSERT INTO system_facts (fact_key, fact_value, display_forms, status) \
            VALUES (?1, ?2, ?3, ?4) ON CONFLICT (fact_key) DO UPDATE SET fact_value = ?2, \
            display_forms = ?3, status = ?4, updated_at = CURRENT_TIMESTAMP";
        let forms = json_list(&fact.display_forms);
        self.execute(put, params![fact.key, fact.value, forms, fact.status.to_string()])?;

        self.remove_references(&fact.key)?;
        for file in &fact.files {
            let refer = "INSERT INTO fact_references (fact_key, file_name) VALUES (?1, ?2)";
            self.execute(refer, [&fact.key, file])?;
        }
        Ok(())
    }

    /// Removes a fact and its references. The references are removed even if the fact is already
    /// gone.
    pub fn remove_fact(&self, key: &str) -> Result<()> {
        let facts = self.execute("DELETE FROM system_facts WHERE fact_key = ?1", [key])?;
        match facts + self.remove_references(key)? {
            0 => Err(self.no_such("fact", key)),
            _ => Ok(()),
        }
    }

    fn remove_references(&self, key: &str) -> Result<usize> {
        self.execute("DELETE FROM fact_references WHERE fact_key = ?1", [key])
    }
}

fn status_in(row: &Row) -> FactStatus {
    match row.filled("status") {
        Some(status) => FactStatus::from_str(status.trim(), true).unwrap_or(FactStatus::Unverified),
        // Such a row is from before facts had a status, when every fact was taken to be true.
        None => FactStatus::Verified,
    }
}
