//! Ends a child's processes when we are ended, by whichever signal.
//!
//! The child has a session of its own, so a signal to us or to our group does not reach it. A handler
//! would miss KILL. So a small shell waits on a pipe, which the system closes when we are gone.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// `pkill` also reaches what has left the child's group, as `timeout` does.
const SCRIPT: &str = r#"read -r _ || { kill -s KILL -- "-$1"; pkill -KILL -s "$1"; }"#;

/// Dropping this leaves the child's processes alone.
pub struct Watchdog(Child);

impl Watchdog {
    /// `leader` is the child, whose id is also that of its group and of its session.
    pub fn start(leader: u32) -> std::io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "sh", &leader.to_string()]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.spawn().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Both fail only if the shell is gone already.
        if let Some(mut pipe) = self.0.stdin.take() {
            let _ = pipe.write_all(b"\n");
        }
        let _ = self.0.wait();
    }
}
