//! A copy of a session's prohibitions in the home folder, where `git clean -x` does not reach.
//!
//! A session whose files were deleted looks just like a new one. So the copy is also what tells them apart,
//! and an empty one is left before a command that is known to delete them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Ledger;
use crate::base::problem::{Problem, Result};
use crate::base::{files, limits, text};
use crate::project::user_state;
use crate::protocol::verdict::Verdict;
use crate::session::Session;
use crate::session::context::HookContext;
use crate::session::housekeeping::{GATE_STATE_LIFETIME, is_older, modified};

const FOLDER: &str = "sessions";

fn path(context: &HookContext<'_>) -> Option<PathBuf> {
    path_for(context.session, context)
}

fn path_for(session: &Session, context: &HookContext<'_>) -> Option<PathBuf> {
    let state = user_state(context.environment)?;
    Some(state.join(FOLDER).join(text::path_digest(session.dir()) + ".json"))
}

pub fn exists(context: &HookContext<'_>) -> bool {
    path(context).is_some_and(|path| path.exists())
}

/// Brings the copy up to date. Most sessions have no prohibitions, and need none.
pub fn keep(context: &HookContext<'_>, verdict: &mut Verdict) {
    let kept = match Ledger::of(context.session).prohibition_entries() {
        Ok(Some(entries)) => write(context, entries),
        Ok(None) => Ok(()),
        Err(problem) => Err(problem),
    };
    if kept.is_err() {
        verdict.for_log.push("The backup of what the user forbade could not be saved.");
    }
}

/// Before a command that deletes the ledger. Only now is a home folder that cannot be written worth a word.
pub fn keep_before_deletion(context: &HookContext<'_>, verdict: &mut Verdict) {
    let kept = Ledger::of(context.session)
        .prohibition_entries()
        .and_then(|entries| write(context, entries.unwrap_or_default()));
    if let Err(problem) = kept {
        verdict.warn(format!(
            "{problem} This command deletes the session's ledger, so what it forbids will no longer be enforced."
        ));
    }
}

fn write(context: &HookContext<'_>, entries: Vec<Value>) -> Result<()> {
    let Some(path) = path(context) else { return Ok(()) };
    let bytes = Value::Array(entries).to_string().into_bytes();
    if files::read_bytes(&path, limits::STATE_BYTES)?.is_some_and(|kept| kept == bytes) {
        return Ok(());
    }
    if let Some(folder) = path.parent() {
        files::create_private_dir(folder)?;
        remove_old_copies(folder);
    }
    files::write_private(&path, &bytes)
}

/// Puts the prohibitions back if the ledger has been deleted, and says so.
pub fn restore(context: &HookContext<'_>, verdict: &mut Verdict) -> Result<()> {
    if Ledger::of(context.session).exists() {
        return Ok(());
    }
    restore_from(context.session, context, verdict)
}

/// The same from the copy of `owner`, which is this session or the one that it was forked from.
pub fn restore_from(
    owner: &Session,
    context: &HookContext<'_>,
    verdict: &mut Verdict,
) -> Result<()> {
    let Some(path) = path_for(owner, context) else { return Ok(()) };
    let Some(bytes) = files::read_bytes(&path, limits::STATE_BYTES)? else { return Ok(()) };
    let entries: Vec<Value> = serde_json::from_slice(&bytes).map_err(|_| {
        let cause =
            "this session's ledger was deleted, and this copy of what you forbade is damaged";
        Problem::in_file(&path, cause, "Delete it, and tell the agent again what it must not do.")
    })?;
    let constraints = Ledger::of(context.session).restore_prohibitions(entries)?;
    if !constraints.is_empty() {
        verdict.warn(format!(
            "this session's ledger was deleted, as happens with `git clean -x`. What was forbidden is still enforced ({}), and the rest must be recorded again.",
            text::some_of(&constraints, 10)
        ));
    }
    Ok(())
}

/// One that cannot be removed today is tried again with the next copy.
fn remove_old_copies(folder: &Path) {
    for copy in files::named_in(folder, |name| name.ends_with(".json")) {
        if is_older(modified(&copy), GATE_STATE_LIFETIME) {
            let _ = fs::remove_file(copy);
        }
    }
}
