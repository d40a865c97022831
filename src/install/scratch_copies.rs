//! What an uninstall does with the copies in which proofs run again. Each checkout may have one in the user's home.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::limits;
use ghost_runtime::worktree::scratch::Place;

use super::undo_copies::{checkouts, place};
use crate::plan::{Action, Change, Plan, Stage};

pub fn keep(plan: &mut Plan, environment: &Environment) {
    for copy in in_every_checkout(plan, environment) {
        let size = limits::describe(copy.measured_size());
        let reason = format!("a scratch copy for proofs, {size}; `--purge` deletes it");
        plan.keep(&place(environment, copy.folder()), &reason);
    }
}

pub fn remove(plan: &mut Plan, environment: &Environment) {
    for copy in in_every_checkout(plan, environment) {
        let bytes = copy.measured_size();
        plan.add(Change {
            name: place(environment, copy.folder()),
            path: copy.folder().to_owned(),
            purpose: format!("a scratch copy for proofs, {}", limits::describe(bytes)),
            stage: Stage::AfterCommit,
            action: Action::RemoveScratchCopy { copy, bytes },
        });
    }
}

fn in_every_checkout(plan: &Plan, environment: &Environment) -> Vec<Place> {
    let checkouts = checkouts(&plan.project, environment);
    let copies = checkouts.iter().filter_map(|checkout| Place::of(environment, checkout));
    copies.filter(|copy| copy.folder().is_dir()).collect()
}
