//! The `config` table.

use serde_json::Value;

use super::database::Database;
use crate::base::problem::Result;
use crate::settings::keys::{self, Settings};

impl Database {
    /// The settings that are stored, with no defaults added.
    pub fn settings(&self) -> Result<Settings> {
        let rows = self.all("config", |row| {
            (row.text_or_empty("key"), keys::parse_value(&row.text_or_empty("value")))
        })?;
        Ok(rows.into_iter().collect())
    }

    /// Stores a setting, and refuses a key or value that would not load.
    pub fn set_setting(&self, key: &str, value: Value) -> Result<()> {
        self.change_settings(|stored| keys::set(&self.path, stored, key, value))
    }

    /// Removes a stored setting, so that the key goes back to its default.
    pub fn remove_setting(&self, key: &str) -> Result<()> {
        self.change_settings(|stored| keys::remove(&self.path, stored, key))
    }

    pub(super) fn change_settings(
        &self,
        change: impl FnOnce(&mut Settings) -> Result<()>,
    ) -> Result<()> {
        let before = self.settings()?;
        let mut after = keys::one_per_key(before.clone());
        change(&mut after)?;

        for key in before.keys().filter(|key| !after.contains_key(*key)) {
            self.execute("DELETE FROM config WHERE key = ?1", [key])?;
        }
        for (key, value) in after.iter().filter(|(key, value)| before.get(*key) != Some(value)) {
            let put = "INSERT OR REPLACE INTO config (key, value) VALUES (?1, ?2)";
            self.execute(put, [key, &value.to_string()])?;
        }
        Ok(())
    }
}
