//! Where this checkout's scratch copy lies, once a proof has needed one.

use ghost_runtime::base::limits;
use ghost_runtime::worktree::scratch::{MOST_BYTES_IN_ALL, Place};

use super::install::Install;
use super::report::{Check, Finding};
use crate::install::undo_copies;

pub fn examine(install: &Install) -> Vec<Finding> {
    match Place::of(install.environment, &install.project) {
        Some(copy) if install.is_personal() && copy.folder().is_dir() => {
            Check::new("scratch").or_ok(format!(
                "the copy in which proofs run again takes {}, in {}; all projects together keep at most {}",
                limits::describe(copy.measured_size()),
                undo_copies::place(install.environment, copy.folder()),
                limits::describe(MOST_BYTES_IN_ALL)
            ))
        }
        _ => Vec::new(),
    }
}
