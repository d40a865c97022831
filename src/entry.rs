//! The process's entry on Linux with glibc, in the place of Rust's own.
//!
//! Rust's entry reads `/proc/self/maps` and maps a signal stack, only to name a stack overflow in its
//! last message. That is a fifth of what a hook costs. This one does the rest of its work.

use std::ffi::c_int;
use std::process::ExitCode;

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: No other thread exists yet, and the only pointer is to a constant C string.
    unsafe {
        // A closed pipe must give an error, and not end the process.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A file that we open must not take the number of a closed stream, and with it our output.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
    let code = crate::main();
    let number = (0..=u8::MAX).find(|number| ExitCode::from(*number) == code);
    // Unlike a return, this flushes standard output.
    std::process::exit(number.map_or(1, c_int::from))
}
