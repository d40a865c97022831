//! Removes session state, and nothing else.
//!
//! A state root can be any folder that the user names, so no name proves that something is ours. A
//! folder counts as a session only when the content of one of its files shows it. Even then only
//! the files that we write go, and anything else in it stays.

use std::fs;
use std::path::{Path, PathBuf};

use super::manifest;
use crate::base::files::{self, Lock};
use crate::base::problem::{Problem, Result};
use crate::guards::own_files::VERIFIED_FILE;
use crate::guards::set::GUARDS_FILE;
use crate::ledger;
use crate::project::IGNORE_EVERYTHING;
use crate::project::sessions::{POINTER_FILE, SHARED_FOLDER};
use crate::proofs::RECEIPTS_FILE;
use crate::session::housekeeping::{LAST_CALL, LAST_SWEEP};
use crate::session::locked::Job;
use crate::session::state::State;
use crate::session::{
    LOCK, MANIFEST, SENTINEL, Session, Stored, TOLD_OF_NO_INSTALL, log, trace, turn,
};
use crate::worktree::snapshot::CACHE_FILE;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The ledger stays.
    GateState,
    Whole,
}

/// Every session below `root`, in path order.
pub fn sessions(root: &Path) -> Vec<Session> {
    let mut sessions: Vec<_> = ledger::sessions(root).into_iter().map(Session::beside).collect();
    sessions.retain(|session| session.has_gate_state() || session.ledger.shows_its_format());
    sessions
}

impl Session {
    fn has_gate_state(&self) -> bool {
        let has_keys = |name, keys: [&str; 2]| {
            let stored = self.load::<serde_json::Value>(name).found().unwrap_or_default();
            keys.iter().all(|key| stored.get(key).is_some())
        };
        let is_empty = |name| self.path(name).metadata().is_ok_and(|file| file.len() == 0);
        has_keys(SENTINEL, ["context", "awaits_start"])
            || has_keys(MANIFEST, ["session_id", "tier1"])
            // A session that was killed during its first start, or that never had one, has no more.
            || (is_empty(LOCK) && [Job::Start.lock_file(), TOLD_OF_NO_INSTALL].into_iter().any(is_empty))
    }

    /// The files that prove the folder to be a session come last, so that a removal that is cut
    /// short can be finished later.
    fn own_files(&self, part: Part) -> Vec<PathBuf> {
        // We do not know what another version calls its files.
        let is_of_other_version = matches!(self.load::<State>(SENTINEL), Stored::OtherFormat);
        let mut found =
            files::named_in(&self.folder, |name| is_of_other_version || is_gate_file(name));
        found.sort_by_key(|path| path.ends_with(SENTINEL));
        if part == Part::Whole {
            found.extend(self.ledger.own_files());
        }
        found
    }

    /// Clears the way for state that replaces another version's. What cannot be removed only takes room.
    pub fn remove_other_versions_files(&self) {
        for path in files::named_in(&self.folder, |name| !is_gate_file(name)) {
            let _ = fs::remove_file(path);
        }
    }

    /// Returns whether it was removed. `is_idle` is asked under the session's locks, so a session
    /// that has just come back to life stays.
    pub fn remove_if(&self, part: Part, is_idle: impl Fn() -> bool) -> Result<bool> {
        if part == Part::GateState && !self.has_gate_state() {
            return Ok(false);
        }
        let own_files = self.own_files(part);
        let lock_files = own_files.iter().filter(|path| path.to_string_lossy().ends_with("lock"));
        let locks = lock_files.map(|path| Lock::if_free(path)).collect::<Result<Vec<_>>>()?;
        if locks.iter().any(Option::is_none) || !is_idle() {
            return Ok(false);
        }
        let pointer = self.ledger.pointer_to_it().filter(|_| part == Part::Whole);
        for path in own_files.iter().chain(&pointer) {
            fs::remove_file(path).map_err(|error| Problem::io(path, "remove it", &error))?;
        }
        drop(locks);
        // Each of these fails when something is left in the folder, which then rightly stays.
        let _ = fs::remove_dir(&self.folder);
        let _ = fs::remove_dir(self.ledger.dir());
        Ok(true)
    }
}

fn is_gate_file(name: &str) -> bool {
    let fixed = [
        MANIFEST,
        SENTINEL,
        LOCK,
        TOLD_OF_NO_INSTALL,
        manifest::TIER2,
        manifest::LOADED,
        GUARDS_FILE,
        trace::FILE,
        &log::previous(trace::FILE),
    ];
    fixed.contains(&name)
        || Job::ALL.iter().any(|job| job.lock_file() == name)
        || log::is_log_file(name)
        || turn::is_turn_file(name)
        || manifest::is_generated_rule(name)
        || files::is_temporary(name)
}

/// Every file below a state root that this runtime wrote, for `uninstall --purge`. A ledger that
/// only Ghost-ALICE has written is not among them, since it may have been there before us.
pub fn files_written_below(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let (ours, others): (Vec<_>, Vec<_>) = (sessions(root).into_iter())
        .partition(|session| session.has_gate_state() || session.ledger.was_written_by_us());
    found.extend(ours.iter().flat_map(|session| session.own_files(Part::Whole)));
    for platform in ledger::folders_in(root) {
        let leads_nowhere = ledger::current_session(root, &platform).is_some()
            && !others
                .iter()
                .any(|it| it.ledger.platform() == platform && it.ledger.pointer_to_it().is_some());
        let is_ours = |name: &str| {
            let is_empty = root.join(&platform).join(name).metadata().is_ok_and(|it| it.len() == 0);
            (name == POINTER_FILE && leads_nowhere)
                || (is_empty && [LAST_CALL, LAST_SWEEP].contains(&name))
        };
        found.extend(files::named_in(&root.join(&platform), is_ours));
    }
    found.extend(files::named_in(&root.join(SHARED_FOLDER), |name| {
        let is_empty =
            || root.join(SHARED_FOLDER).join(name).metadata().is_ok_and(|it| it.len() == 0);
        [RECEIPTS_FILE, CACHE_FILE, GUARDS_FILE]
            .iter()
            .chain(&turn::activity::FILES)
            .any(|it| name == *it)
            || (name.ends_with(".lock") && is_empty())
            || files::is_temporary(name)
    }));
    found.extend(files::named_in(root, |name| {
        let text = || files::read_text(&root.join(name)).ok().flatten().unwrap_or_default();
        match name {
            VERIFIED_FILE => text().len() == 64 && text().bytes().all(|it| it.is_ascii_hexdigit()),
            ".gitignore" => text() == IGNORE_EVERYTHING,
            _ => {
                name.starts_with(".ghost-")
                    && root.join(name).metadata().is_ok_and(|file| file.len() == 0)
            }
        }
    }));
    found
}
