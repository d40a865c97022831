//! Starts a child so that it can be ended with all that it started.

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap};

/// A child that can be killed together with its descendants.
#[derive(Debug)]
pub struct Tree(Box<dyn ChildWrapper>);

impl Tree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        let mut wrapped = CommandWrap::from(command);
        #[cfg(unix)]
        wrapped.wrap(process_wrap::std::ProcessSession);
        #[cfg(windows)]
        wrapped.wrap(process_wrap::std::JobObject);
        wrapped.spawn().map(Self)
    }

    /// The child stays in our process group, so Ctrl-C, or an agent that ends us, reaches it too.
    pub fn spawn_attached(command: Command) -> io::Result<Self> {
        if cfg!(unix) { CommandWrap::from(command).spawn().map(Self) } else { Self::spawn(command) }
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.0.stdin().take()
    }

    pub fn take_stdout(&mut self) -> Option<ChildStdout> {
        self.0.stdout().take()
    }

    pub fn take_stderr(&mut self) -> Option<ChildStderr> {
        self.0.stderr().take()
    }

    /// Asks only about the child itself, and not about what it has left running.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.inner_mut().try_wait()
    }

    pub fn kill(&mut self) {
        #[cfg(target_os = "linux")]
        kill_descendants(self.0.id());
        // Both fail only when the processes are already gone.
        let _ = self.0.start_kill();
        let _ = self.0.inner_mut().wait();
    }
}

/// Reaches children that left the process group, as `timeout` and `setsid` do.
#[cfg(target_os = "linux")]
fn kill_descendants(root: u32) {
    use rustix::process::{Pid, Signal, kill_process};

    // Without `/proc`, killing the process group is all that can be done.
    let mut processes = Vec::new();
    if let Ok(entries) = std::fs::read_dir("/proc") {
        processes.extend(entries.flatten().filter_map(|entry| Process::of(&entry)));
    }

    let mut doomed = vec![root];
    while let Some(id) = doomed.pop() {
        let children = processes.iter().filter(|process| process.parent == id);
        doomed.extend(children.map(|child| child.id));
        if let Some(pid) = i32::try_from(id).ok().and_then(Pid::from_raw) {
            // It may have ended by itself meanwhile.
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

#[cfg(target_os = "linux")]
struct Process {
    id: u32,
    parent: u32,
}

#[cfg(target_os = "linux")]
impl Process {
    /// `None` for an entry of `/proc` that is no process, or one that has just ended.
    fn of(entry: &std::fs::DirEntry) -> Option<Self> {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        // The program's name is in parentheses, and may hold anything. The state and the parent follow it.
        let (_, after_name) = stat.rsplit_once(')')?;
        let parent = after_name.split_whitespace().nth(1)?.parse().ok()?;
        Some(Self { id, parent })
    }
}
