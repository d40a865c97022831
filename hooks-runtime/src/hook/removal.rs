//! Removes session state, and nothing else.
//!
//! A state root can be any folder that the user names, so no name proves that something is ours. A
//! folder counts as a session only when the content of one of its files shows it. Even then only
//! the files that we write go, and anything else in it stays.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::compile::UNDO_OFF;
use super::features::Features;
use super::turn_settings::TURN_SETTINGS_FILE;
use crate::base::files::{self, Lock};
use crate::base::problem::{Problem, Result};
use crate::checks::requirements::VERIFIED_FILE;
use crate::guards::set::GUARDS_FILE;
use crate::ledger::{self, Ledger};
use crate::project::IGNORE_EVERYTHING;
use crate::project::sessions::{POINTER_FILE, SHARED_FOLDER};
use crate::proofs::{RECEIPTS_FILE, ignored_edits};
use crate::rules::catalogue;
use crate::session::housekeeping::{LAST_CALL, LAST_SWEEP};
use crate::session::journal::JOURNAL_FILE;
use crate::session::locked::Job;
use crate::session::turn::{SNAPSHOT_ENDING, activity};
use crate::session::{self, LOCK, MANIFEST, SENTINEL, Session, Stored, TOLD_OF_NO_INSTALL};
use crate::undo;
use crate::worktree::snapshot::CACHE_FILE;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The ledger stays.
    GateState,
    Whole,
}

/// Every session below `root`, in path order.
pub fn sessions(root: &Path) -> Vec<Session> {
    let mut sessions = ledger::sessions(root);
    sessions.retain(|session| has_gate_state(session) || Ledger::of(session).shows_its_format());
    sessions
}

/// Returns whether it was removed. `is_idle` is asked under the session's locks, so a session that has just come back
/// to life stays.
pub fn remove_if(session: &Session, part: Part, is_idle: impl Fn() -> bool) -> Result<bool> {
    if part == Part::GateState && !has_gate_state(session) {
        return Ok(false);
    }
    let mut paths = own_files(session, part);
    let mut locks = Vec::new();
    for path in paths.iter().filter(|path| path.to_string_lossy().ends_with("lock")) {
        let Some(lock) = Lock::if_free(path)? else { return Ok(false) };
        locks.push(lock);
    }
    if !is_idle() {
        return Ok(false);
    }
    if part == Part::Whole {
        paths.extend(session.pointer_to_it());
    }
    for path in &paths {
        fs::remove_file(path).map_err(|error| Problem::io(path, "remove it", &error))?;
    }
    undo::remove_standby(session);
    drop(locks);
    // Each of these fails when something is left in the folder, which then rightly stays.
    let _ = fs::remove_dir(session.gate_dir());
    let _ = fs::remove_dir(session.dir());
    Ok(true)
}

/// Clears the way for state that replaces another version's. What cannot be removed only takes room.
pub(super) fn remove_other_versions_files(session: &Session) {
    for path in files::named_in(session.gate_dir(), |name| !is_gate_file(name)) {
        let _ = fs::remove_file(path);
    }
}

/// Every file below a state root that this runtime wrote, for `uninstall --purge`. A ledger that only Ghost-ALICE has
/// written is not among them, since it may have been there before us.
pub fn files_written_below(root: &Path) -> Vec<PathBuf> {
    let (ours, others): (Vec<_>, Vec<_>) = sessions(root)
        .into_iter()
        .partition(|session| has_gate_state(session) || Ledger::of(session).was_written_by_us());
    let mut found: Vec<_> =
        ours.iter().flat_map(|session| own_files(session, Part::Whole)).collect();
    for platform in session::folders_in(root) {
        let points_to_other = others
            .iter()
            .any(|session| session.platform() == platform && session.pointer_to_it().is_some());
        let is_pointer_ours =
            session::current_session(root, &platform).is_some() && !points_to_other;
        let folder = root.join(&platform);
        found.extend(files::named_in(&folder, |name| match name {
            POINTER_FILE => is_pointer_ours,
            LAST_CALL | LAST_SWEEP => files::is_empty_file(&folder.join(name)),
            _ => false,
        }));
    }
    let shared = root.join(SHARED_FOLDER);
    found.extend(files::named_in(&shared, |name| is_shared_file(&shared, name)));
    found.extend(files::named_in(root, |name| is_root_file(root, name)));
    found
}

/// Each pair of keys is one that the state or the manifest has had in some release.
fn has_gate_state(session: &Session) -> bool {
    let has_only_locks = files::is_empty_file(&session.path(LOCK))
        && [Job::Start.lock_file(), TOLD_OF_NO_INSTALL]
            .iter()
            .any(|name| files::is_empty_file(&session.path(name)));
    // A session that was killed during its first start, or that never had one, has no more than its locks.
    has_only_locks
        || has_keys(session, SENTINEL, &[["state", "features"], ["context", "awaits_start"]])
        || has_keys(session, MANIFEST, &[["session_id", "rules"], ["session_id", "tier1"]])
}

fn has_keys(session: &Session, name: &str, pairs: &[[&str; 2]]) -> bool {
    let Some(stored) = session.load::<Value>(name).found() else { return false };
    pairs.iter().any(|pair| pair.iter().all(|key| stored.get(key).is_some()))
}

/// The files that prove the folder to be a session come last, so that a removal that is cut short can be finished later.
fn own_files(session: &Session, part: Part) -> Vec<PathBuf> {
    // We do not know what another version calls its files.
    let is_of_other_version = matches!(Features::load(session), Stored::OtherFormat);
    let mut found =
        files::named_in(session.gate_dir(), |name| is_of_other_version || is_gate_file(name));
    found.sort_by_key(|path| path.ends_with(SENTINEL));
    if part == Part::Whole {
        found.extend(Ledger::of(session).own_files());
    }
    found
}

fn is_gate_file(name: &str) -> bool {
    let fixed = [
        MANIFEST,
        SENTINEL,
        LOCK,
        TOLD_OF_NO_INSTALL,
        JOURNAL_FILE,
        TURN_SETTINGS_FILE,
        GUARDS_FILE,
        catalogue::TIER2,
        catalogue::LOADED,
    ];
    fixed.contains(&name)
        || Job::ALL.iter().any(|job| job.lock_file() == name)
        || name.ends_with(SNAPSHOT_ENDING)
        || catalogue::is_generated_rule(name)
        || files::is_temporary(name)
}

fn is_shared_file(folder: &Path, name: &str) -> bool {
    [RECEIPTS_FILE, CACHE_FILE, GUARDS_FILE, UNDO_OFF].contains(&name)
        || activity::FILES.contains(&name)
        || name.starts_with(ignored_edits::LIST_PREFIX)
        || (name.ends_with(".lock") && files::is_empty_file(&folder.join(name)))
        || files::is_temporary(name)
}

fn is_root_file(root: &Path, name: &str) -> bool {
    let path = root.join(name);
    match name {
        VERIFIED_FILE => {
            matches!(files::read_text(&path), Ok(Some(text)) if is_digest(&text))
        }
        ".gitignore" => {
            matches!(files::read_text(&path), Ok(Some(text)) if text == IGNORE_EVERYTHING)
        }
        _ => name.starts_with(".ghost-") && files::is_empty_file(&path),
    }
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
