//! Tells a push of the present branch, which saves work, from one that releases a tag or another branch.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::environment::Environment;
use crate::base::{branch, checkout, git};
use crate::protocol::call::Call;

/// Each costs a call of git, and saving work takes no more.
const MOST_PUSHES: usize = 8;

/// In any doubt, it does.
pub(super) fn may_push_other_reference(call: &Call<'_>) -> bool {
    let mut pushes = BTreeSet::new();
    for command in &call.script.commands {
        if let Some(name) = command.pushed_name() {
            pushes.insert((call.folder_of(command), name));
        }
        if pushes.len() > MOST_PUSHES {
            return true;
        }
    }
    pushes.iter().any(|(folder, name)| is_other_reference(call.site.environment, folder, name))
}

/// A name that the repository does not know pushes nothing.
fn is_other_reference(environment: &Environment, folder: &Path, name: &str) -> bool {
    let Some(root) = checkout::root(folder) else { return false };
    if branch::of_checkout(environment, root).is_ok_and(|branch| branch.as_deref() == Some(name)) {
        return false;
    }
    let question = ["rev-parse", "--verify", "--quiet", "--end-of-options", name];
    !git::run(environment, root, &question).is_ok_and(|answer| answer.exit_code == Some(1))
}
