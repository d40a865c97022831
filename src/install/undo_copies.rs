//! What an uninstall does with undo's copies. They are in the user's home, in a store for each checkout.

use std::path::Path;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::{checkout, limits};
use ghost_runtime::project::Project;
use ghost_runtime::undo::store::{Store, home_of_stores};

use crate::plan::{Action, Change, Plan, Stage};

struct Copies {
    checkout: Project,
    store: Store,
    bytes: u64,
}

/// A folder of copies as people would write it.
pub fn place(environment: &Environment, folder: &Path) -> String {
    format!("{}/", environment.display(folder))
}

/// Says in one line where the copies stay, if there are any.
pub(super) fn keep(plan: &mut Plan, environment: &Environment) {
    let all = in_every_checkout(&plan.project, environment);
    let size = limits::describe(all.iter().map(|copies| copies.bytes).sum());
    let (folder, extent) = match (all.as_slice(), home_of_stores(environment)) {
        ([], _) | (_, None) => return,
        ([only], _) => (only.store.folder().to_owned(), size),
        (several, Some(home)) => (home, format!("{size} for {} checkouts", several.len())),
    };
    let reason = format!("undo's copies, {extent}; `--purge` deletes them");
    plan.keep(&place(environment, &folder), &reason);
}

pub(super) fn remove(plan: &mut Plan, environment: &Environment) {
    for Copies { checkout, store, bytes } in in_every_checkout(&plan.project, environment) {
        let size = limits::describe(bytes);
        let purpose = if checkout == plan.project {
            format!("undo's copies, {size}; deleted for good")
        } else {
            let root = environment.display(&checkout.root);
            format!("undo's copies for {root}, {size}; deleted for good")
        };
        plan.add(Change {
            name: place(environment, store.folder()),
            path: store.folder().to_owned(),
            purpose,
            stage: Stage::AfterCommit,
            action: Action::RemoveCopies { store, bytes },
        });
    }
}

/// This one first. Undo also knows of worktrees that have been removed.
pub(super) fn checkouts(project: &Project, environment: &Environment) -> Vec<Project> {
    let mut checkouts = vec![project.clone()];
    for root in checkout::in_other_checkouts(&project.root) {
        checkouts.push(Project::at(&root));
    }

    for worktree in Store::worktrees_of(environment, project) {
        if !checkouts.contains(&worktree) {
            checkouts.push(worktree);
        }
    }
    checkouts
}

/// The stores that exist, with this checkout's first.
fn in_every_checkout(project: &Project, environment: &Environment) -> Vec<Copies> {
    let mut all = Vec::new();
    for checkout in checkouts(project, environment) {
        if let Some(store) = Store::of(environment, &checkout)
            && store.folder().is_dir()
        {
            let bytes = store.usage().bytes;
            all.push(Copies { checkout, store, bytes });
        }
    }
    all
}
