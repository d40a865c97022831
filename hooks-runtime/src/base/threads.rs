//! Takes the result of work that ran on another thread.

use std::panic::resume_unwind;
use std::thread::ScopedJoinHandle;

/// A panic there goes on here, as if the work had run on this thread.
pub fn result_of<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
