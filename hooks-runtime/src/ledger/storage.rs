//! Reads and writes the state file, and recovers it from its last good copy.

use std::path::Path;

use super::state::{Object, State};
use super::{Ledger, encoding};
use crate::base::files::{self, Lock};
use crate::base::problem::{Problem, Result};
use crate::base::{clock, limits};
use crate::project::sessions::STATE_FILE;

pub(super) const COPY_FILE: &str = "intent-state.last-good.json";
pub(super) const LOCK_FILE: &str = "ledger.lock";
pub(super) const DAMAGED_PREFIX: &str = "intent-state.damaged-";

enum Stored {
    Absent,
    Damaged,
    Good(Object),
}

/// The state, locked for one change.
pub(super) struct Editing<'a> {
    ledger: &'a Ledger,
    _lock: Lock,
    pub state: State,
    pub now: String,
    pub notices: Vec<String>,
    /// The last good copy lacks something that the state has.
    pub copy_is_behind: bool,
}

impl Ledger {
    /// Takes no lock and changes nothing: a damaged file is read from its copy.
    pub(super) fn read(&self) -> Result<State> {
        let path = self.path(STATE_FILE);
        let fields = match load(&path)? {
            Stored::Good(fields) => fields,
            Stored::Absent => Object::new(),
            Stored::Damaged => self.last_good_copy().ok_or_else(|| {
                let next_step = "Fix the file, or record the goal again, which starts a new ledger and keeps the old file.";
                Problem::in_file(&path, "the ledger is damaged and has no good copy", next_step)
            })?,
        };
        Ok(State::new(self, fields, &clock::utc_now()))
    }

    /// Whether [`Self::read`] has to fall back on the last good copy, if there is one.
    pub fn is_damaged(&self) -> bool {
        matches!(load(&self.path(STATE_FILE)), Ok(Stored::Damaged))
    }

    /// Restores a damaged state file now rather than at the next change, and says so.
    pub fn repair(&self) -> Result<Vec<String>> {
        match load(&self.path(STATE_FILE))? {
            Stored::Damaged => Ok(self.edit()?.notices),
            Stored::Absent | Stored::Good(_) => Ok(Vec::new()),
        }
    }

    pub(super) fn edit(&self) -> Result<Editing<'_>> {
        self.session.prepare_folder()?;
        let lock = Lock::acquire(&self.path(LOCK_FILE), Lock::USUAL_WAIT)?;
        let now = clock::utc_now();
        let mut notices = Vec::new();
        let (state, copy_is_behind) = match load(&self.path(STATE_FILE))? {
            Stored::Good(fields) => {
                let state = State::new(self, fields, &now);
                // Ghost-ALICE keeps no copy, and the last delta may have been its own.
                let follows_delta = state.text("last_semantic_delta_status") == "recorded";
                (state, follows_delta || !self.path(COPY_FILE).exists())
            }
            Stored::Absent => (State::new(self, Object::new(), &now), true),
            Stored::Damaged => (self.restore(&now, &mut notices)?, true),
        };
        Ok(Editing { ledger: self, _lock: lock, state, now, notices, copy_is_behind })
    }

    /// The damaged file is copied, not moved, so that a kill here cannot leave an empty ledger.
    fn restore(&self, now: &str, notices: &mut Vec<String>) -> Result<State> {
        let path = self.path(STATE_FILE);
        let aside = format!("{DAMAGED_PREFIX}{}.json", clock::micros_now());
        if let Some(damaged) = files::read_bytes(&path, limits::STATE_BYTES)? {
            files::write_private(&self.path(&aside), &damaged)?;
        }

        let (fields, outcome) = match self.last_good_copy() {
            Some(copy) => (copy, "restored from its last good copy"),
            None => (
                Object::new(),
                "started over, because it has no good copy. Record the goal and constraints again",
            ),
        };
        let state = State::new(self, fields, now);
        files::write_private(&path, &encoding::document(&state))?;
        notices.push(format!(
            "{} was damaged. It was renamed to {aside}, and the ledger was {outcome}.",
            path.display()
        ));
        Ok(state)
    }

    fn last_good_copy(&self) -> Option<Object> {
        read_object(&self.path(COPY_FILE))
    }
}

impl Editing<'_> {
    pub fn save(&mut self) -> Result<()> {
        self.state.set("updated_at", self.now.as_str());
        let path = self.ledger.path(STATE_FILE);
        let bytes = encoding::document(&self.state);
        if bytes.len() as u64 > limits::STATE_BYTES {
            let limit = limits::describe(limits::STATE_BYTES);
            let cause = format!("the ledger would grow over the {limit} limit");
            return Err(Problem::in_file(
                &path,
                cause,
                "Nothing was recorded. Start a new session.",
            ));
        }

        if !self.copy_is_behind {
            return files::write_expendable(&path, &bytes);
        }
        files::write_private(&self.ledger.path(COPY_FILE), &bytes)?;
        files::write_private(&path, &bytes)
    }
}

/// `None` unless the file is there and holds a JSON object.
pub(super) fn read_object(path: &Path) -> Option<Object> {
    match load(path) {
        Ok(Stored::Good(fields)) => Some(fields),
        _ => None,
    }
}

fn load(path: &Path) -> Result<Stored> {
    let Some(bytes) = files::read_bytes(path, limits::STATE_BYTES)? else {
        return Ok(Stored::Absent);
    };
    let Ok(text) = files::decode(path, bytes) else { return Ok(Stored::Damaged) };
    match serde_json::from_str(&text) {
        Ok(fields) => Ok(Stored::Good(fields)),
        Err(_) => Ok(Stored::Damaged),
    }
}
