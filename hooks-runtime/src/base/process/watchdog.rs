//! Ends a child's processes when we are ended, by whichever signal.
//!
//! The child has a session of its own, so a signal to us or to our group does not reach it. A handler
//! would miss KILL. So a small shell waits on a pipe, which the system closes when we are gone.

use std::io::{self, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// The first line is the child's id, which is also that of its group and of its session. `pkill` reaches
/// what has left the group, as `timeout` does.
const WATCH: &str = r#"read -r id && [ "$id" ] && ! read -r _ && { kill -s KILL -- "-$id"; pkill -KILL -s "$id"; }"#;
/// The child names itself before it does anything, so that there is no moment at which it is not watched.
const ANNOUNCE: &str = r#"echo $$ >&0; exec "$@" </dev/null"#;

/// Dropping this leaves the child's processes alone.
pub struct Watchdog {
    shell: Child,
    pipe: PipeWriter,
}

impl Watchdog {
    pub fn start() -> io::Result<Self> {
        let (reader, pipe) = io::pipe()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCH]).process_group(0);
        let shell = shell.stdin(reader).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { shell, pipe })
    }

    /// A command that does what `command` does, watched. It gets only the variables that `command` sets.
    pub fn watching(&self, command: &Command) -> io::Result<Command> {
        let mut watched = Command::new("/bin/sh");
        watched.args(["-c", ANNOUNCE, "sh"]).arg(command.get_program()).args(command.get_args());
        watched.env_clear();
        for (name, value) in command.get_envs() {
            if let Some(value) = value {
                watched.env(name, value);
            }
        }
        if let Some(folder) = command.get_current_dir() {
            watched.current_dir(folder);
        }
        watched.stdin(self.pipe.try_clone()?);
        Ok(watched)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Both fail only if the shell is gone already.
        let _ = self.pipe.write_all(b"\n");
        let _ = self.shell.wait();
    }
}
