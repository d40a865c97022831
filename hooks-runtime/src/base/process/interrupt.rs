//! Ctrl-C reaches a child in our process group as well as us. If we ended at once, its output would have
//! nowhere to go, and that would end it before it had cleaned up.

use std::sync::atomic::{AtomicBool, Ordering};

/// What a shell reports for a command that Ctrl-C ended.
const EXIT_CODE: i32 = 130;

static HAS_CHILD: AtomicBool = AtomicBool::new(false);

/// From now on, a first Ctrl-C ends this process only once the running child has ended.
pub fn let_children_clean_up_on_ctrl_c() {
    // Without the handler, Ctrl-C still ends us.
    let _ = ctrlc::set_handler(exit_unless_first);
}

/// An interrupted child's result is never returned, since it says nothing about the project.
pub(super) fn while_child_runs<T>(wait: impl FnOnce() -> T) -> T {
    HAS_CHILD.store(true, Ordering::SeqCst);
    let result = wait();
    exit_unless_first();
    result
}

/// Both Ctrl-C and the child's end call this, and whichever comes second ends the process.
fn exit_unless_first() {
    if !HAS_CHILD.swap(false, Ordering::SeqCst) {
        std::process::exit(EXIT_CODE);
    }
}
