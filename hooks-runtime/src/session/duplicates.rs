//! Notices an event that reaches us twice, because our hooks stand in two of an agent's settings
//! files. The agent starts both hooks at about the same time.

use super::state::{Handled, State};
use crate::base::clock;

impl State {
    /// Whether the event that `key` identifies was handled after the time `since`, in microseconds.
    pub fn is_duplicate(&self, key: &str, since: i64) -> bool {
        self.last_event.as_ref().is_some_and(|last| {
            last.key == key && (since..=clock::micros_now()).contains(&last.finished_at_micros)
        })
    }

    pub fn note_handled(&mut self, key: String) {
        self.last_event = Some(Handled { key, finished_at_micros: clock::micros_now() });
    }
}
