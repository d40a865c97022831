//! Notices the commands that take our setup away with the user's files, so that the guards never lapse in silence.
//!
//! Afterwards the client may never call us again. So this looks before the call, and never stops it.

use crate::project::{CONFIG_FILE, INSTALL_RECORD};
use crate::protocol::call::{Call, Sweep};
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::worktree::Worktree;

pub fn warn_of_lost_setup(context: &HookContext<'_>, call: &Call<'_>, verdict: &mut Verdict) {
    let lost = lost_setup(context, &call.sweeps());
    if !lost.is_empty() {
        verdict.warn(format!(
            "this command removes uncommitted ghost-setup files or settings ({}). Until they are back, guards and proofs may be off. Commit them to keep them.",
            lost.join(", ")
        ));
    }
}

/// The files of the install that the sweeps would remove, or leave without our hooks.
fn lost_setup(context: &HookContext<'_>, sweeps: &[Sweep]) -> Vec<&'static str> {
    if sweeps.is_empty() {
        return Vec::new();
    }
    let project = context.project;
    let mut names = [&[INSTALL_RECORD, CONFIG_FILE], context.wiring_files].concat();
    names.retain(|name| {
        let path = project.path(name);
        path.exists()
            && sweeps
                .iter()
                .any(|sweep| (sweep.takes_changes || sweep.takes_untracked) && sweep.reaches(&path))
    });
    if names.is_empty() {
        return names;
    }
    let worktree = context.worktree();
    // `git diff` would be quicker, but it writes the index whatever it is told. If git fails at this question, the
    // command itself will.
    let Ok(uncommitted) = worktree.uncommitted() else { return Vec::new() };
    names.retain(|name| {
        uncommitted.iter().any(|other| other == name) && is_lost(context, &worktree, sweeps, name)
    });
    names
}

/// `name` is a file with uncommitted changes.
fn is_lost(
    context: &HookContext<'_>,
    worktree: &Worktree<'_>,
    sweeps: &[Sweep],
    name: &str,
) -> bool {
    let path = context.project.path(name);
    let mut reaching = sweeps.iter().filter(|sweep| sweep.reaches(&path));
    let is_tracked = worktree.ask_git(&["ls-files", "--error-unmatch", "--", name], "").is_ok();
    if !is_tracked {
        return reaching.any(|sweep| sweep.takes_untracked);
    }
    if !reaching.any(|sweep| sweep.takes_changes) {
        return false;
    }
    match worktree.ask_git(&["cat-file", "blob", &format!("HEAD:./{name}")], "") {
        Ok(committed) => {
            context.wiring_files.contains(&name) && !committed.contains("ghost-runtime")
        }
        Err(_) => true,
    }
}
