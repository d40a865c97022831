//! Every change that undo makes on the disk is announced here first, so that tests can fail each one in turn.

use std::io;

#[cfg(not(test))]
pub fn permit() -> io::Result<()> {
    Ok(())
}

#[cfg(test)]
thread_local! {
    /// It is asked before each write of this thread.
    pub static INJECTED: std::cell::RefCell<Box<dyn FnMut() -> io::Result<()>>> =
        std::cell::RefCell::new(Box::new(|| Ok(())));
}

#[cfg(test)]
pub fn permit() -> io::Result<()> {
    INJECTED.with_borrow_mut(|injected| injected())
}
