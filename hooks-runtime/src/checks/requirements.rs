//! The `stop.require_*` checks that need no feature. Each gives an objection if it is not met.
//!
//! `place` follows a check's name. It is empty in the checkout that the agent is in.

use std::collections::HashSet;
use std::fs;

use serde_json::json;

use super::objection::{About, Objection};
use super::outcome::{Ending, Outcome, Status};
use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{clock, files, git, text};
use crate::project::sessions::prepare_state_root;
use crate::project::{Project, RUNTIME_COMMAND, STATE_ROOT};
use crate::session::turn::TurnDiff;
use crate::settings::own_files::OwnFiles;
use crate::settings::{CheckId, CheckKind, Source};
use crate::worktree::Worktree;

/// This file in the state root holds a digest of the settings from when the checks last ran. It belongs to the
/// checkout, wherever a session is kept.
pub const VERIFIED_FILE: &str = "verified";
const MOST_FILES_NAMED: usize = 10;

pub fn id(name: &str) -> CheckId {
    CheckId::new(Source::Check(CheckKind::Requirement), name)
}

/// Notes that the checks have run with the settings as they are.
pub fn mark_verified(own_files: &OwnFiles<'_>) -> Result<()> {
    let folder = own_files.project.path(STATE_ROOT);
    prepare_state_root(&folder)?;
    files::write_private(&folder.join(VERIFIED_FILE), settings_digest(own_files).as_bytes())
}

pub fn self_verification(
    own_files: &OwnFiles<'_>,
    turn: &TurnDiff,
    place: &str,
) -> Option<Objection> {
    if turn.settings.is_empty() {
        return None;
    }
    let path = own_files.project.path(STATE_ROOT).join(VERIFIED_FILE);
    if files::read_text(&path) == Ok(Some(settings_digest(own_files))) {
        return None;
    }
    let detail = format!(
        "the config or the hooks changed after the checks last ran. Run: {RUNTIME_COMMAND} verify"
    );
    Some(Objection::new(id("Self-Verification").qualified(place), detail))
}

fn settings_digest(own_files: &OwnFiles<'_>) -> String {
    text::sha256_hex(json!(own_files.settings_digests()).to_string())
}

pub fn clean_repos(
    worktree: &Worktree<'_>,
    turn: &TurnDiff,
    place: &str,
) -> Result<Option<Objection>> {
    let project = worktree.project;
    let uncommitted = git::uncommitted(worktree.environment, &project.root)
        .map_err(|failure| worktree.git_problem(&failure))?;
    // Git names only the folder of a submodule, whichever of its files has changed.
    let own: HashSet<_> = turn.surely_own.iter().flat_map(|path| path.ancestors()).collect();
    let names: Vec<_> = uncommitted
        .iter()
        .filter(|path| own.contains(path.as_path()))
        .map(|path| project.display(path))
        .collect();
    if names.is_empty() {
        return Ok(None);
    }
    let detail = format!(
        "{} uncommitted files from this turn ({}). Commit them, and leave other files alone.",
        names.len(),
        text::some_of(&names, MOST_FILES_NAMED)
    );
    Ok(Some(Objection::new(id("Repos not clean").qualified(place), detail)))
}

pub fn transcript(environment: &Environment, project: &Project) -> Option<Objection> {
    let folder = environment
        .resolve(&project.root, environment.get_os("TRANSCRIPT_DIR").unwrap_or("".as_ref()));
    let start = format!("chat-{}", clock::local_date());
    // A folder that cannot be listed holds no transcript that anyone could find.
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
        if entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(&start) && name.ends_with(".md"))
        {
            return None;
        }
    }
    let detail = format!("save today's as {}", folder.join(format!("{start}.md")).display());
    Some(Objection::new(id("Transcript missing"), detail))
}

pub fn shutdown_step(outcome: &Outcome, place: &str) -> Option<Objection> {
    if outcome.status() != Status::Fail {
        return None;
    }
    Some(
        Objection::new(outcome.id.clone().qualified(place), outcome.full_detail())
            .about(About::ALL_FILES),
    )
}

/// `outcomes` are those of the critical checks. A database that cannot be read is nothing that the agent could put
/// right.
pub fn audit(outcomes: &[Outcome], place: &str) -> Option<Objection> {
    let mut names = Vec::new();
    let mut messages = Vec::new();
    for outcome in outcomes {
        if outcome.status() == Status::Fail && outcome.ending != Ending::Unreadable {
            names.push(outcome.id.name.as_str());
            messages.push(format!("{}: {}", outcome.id, outcome.full_detail()));
        }
    }
    if names.is_empty() {
        return None;
    }
    let detail = format!(
        "{} critical check(s) failed: {}. Fix them; `{RUNTIME_COMMAND} audit --verbose` runs them again.\n{}",
        names.len(),
        names.join(", "),
        messages.join("\n")
    );
    Some(Objection::new(id("Audit").qualified(place), detail).about(About::ALL_FILES))
}
