//! The commands and edits that the user has forbidden in this session. Each is enforced as a guard, for
//! as long as the constraint that it belongs to stands.

use serde_json::Value;

use super::Ledger;
use super::delta::Delta;
use super::state::{Object, State, prohibition_in, text_of};
use crate::base::files;
use crate::base::problem::Result;
use crate::settings::guard::Prohibition;

/// The key in a delta and in the state. Each entry has a `constraint`, and a `command` or an `edit`.
pub const KEY: &str = "forbidden";
/// This empty file says that the state may hold some, which spares other sessions' hooks reading it.
pub(super) const MARKER_FILE: &str = "has-prohibitions";

impl State {
    pub(super) fn prohibitions(&self) -> Vec<Prohibition> {
        self.standing_prohibitions().filter_map(prohibition_in).collect()
    }

    /// The stored entries whose constraints have not been withdrawn.
    pub(super) fn standing_prohibitions(&self) -> impl Iterator<Item = &Value> {
        self.list(KEY).iter().filter(|entry| self.has_constraint(&entry["constraint"]))
    }

    fn has_constraint(&self, constraint: &Value) -> bool {
        let Some(wanted) = text_of(constraint) else { return false };
        self.list("constraints").iter().filter_map(text_of).any(|known| known == wanted)
    }
}

impl Ledger {
    pub fn prohibitions(&self) -> Result<Vec<Prohibition>> {
        if self.path(MARKER_FILE).exists() {
            Ok(self.read()?.prohibitions())
        } else {
            Ok(Vec::new())
        }
    }

    /// The standing prohibitions as they are stored. `None` if the session has never had one.
    pub fn prohibition_entries(&self) -> Result<Option<Vec<Value>>> {
        if !self.path(MARKER_FILE).exists() {
            return Ok(None);
        }
        Ok(Some(self.read()?.standing_prohibitions().cloned().collect()))
    }

    /// Records entries that [`Self::prohibition_entries`] gave, and returns their constraints.
    pub fn restore_prohibitions(&self, entries: Vec<Value>) -> Result<Vec<String>> {
        for entry in entries {
            let fields = Object::from_iter([(KEY.to_owned(), Value::Array(vec![entry]))]);
            self.record(None, &Delta::new(fields)?)?;
        }
        let mut constraints: Vec<_> =
            self.prohibitions()?.into_iter().map(|prohibition| prohibition.constraint).collect();
        constraints.dedup();
        Ok(constraints)
    }

    /// This comes before the state is saved, so that a kill cannot leave a prohibition unenforced.
    pub(super) fn mark_prohibitions(&self, state: &State) -> Result<()> {
        let marker = self.path(MARKER_FILE);
        if state.list(KEY).is_empty() || marker.exists() {
            Ok(())
        } else {
            files::write_private(&marker, b"")
        }
    }
}
