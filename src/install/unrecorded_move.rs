//! Records the store that is not in use, after a move that version 0.1.0 made or that a kill cut short.

use ghost_runtime::base::problem::Result;
use ghost_runtime::settings::store::{BACKLOG_FILE, DEFAULT_DATABASE};
use ghost_runtime::settings::{Config, StoreKind, sqlite};

use super::left_store::Left;
use super::{Draft, content, database};

impl Draft<'_> {
    /// Only a store that holds no change is recorded. If the two cannot be compared, the record stays as
    /// it is, and `doctor` says why.
    pub(super) fn record_left_store(&mut self, config: &Config, store: StoreKind) {
        let recorded = match (store, &self.left) {
            (StoreKind::Yaml, Left::OldDigest(_)) => self.unchanged_database(config),
            (StoreKind::Sqlite, left) if !left.is_backlog() => self.unchanged_backlog(),
            _ => return,
        };
        if let Ok(Some(left)) = recorded {
            self.left = left;
        }
    }

    fn unchanged_database(&self, config: &Config) -> Result<Option<Left>> {
        let named = content::parsed(&self.plan)?.and_then(|parsed| parsed.database);
        let name = named.as_deref().unwrap_or(DEFAULT_DATABASE);
        let Some(bytes) = self.plan.read_large(name)? else { return Ok(None) };
        if !self.left.changes_in_database(&self.plan, self.environment, name, config)?.is_empty() {
            return Ok(None);
        }
        Left::database(name, &self.plan.project.path(name), &bytes).map(Some)
    }

    fn unchanged_backlog(&self) -> Result<Option<Left>> {
        if self.plan.read(BACKLOG_FILE)?.is_none() {
            return Ok(Some(Left::Nothing));
        }
        let name = database::in_effect(&self.plan, self.environment)?;
        let Some(bytes) = self.plan.read_large(&name)? else { return Ok(None) };
        let database = sqlite::contents_of_bytes(&self.plan.project.path(&name), &bytes)?;
        if !self.left.changes_in_backlog(&self.plan, &database)?.is_empty() {
            return Ok(None);
        }
        Left::backlog(&self.plan).map(Some)
    }
}
