//! Starts a child so that it can be ended with all that it started.

use std::io;
use std::process::Command;

use process_wrap::std::{ChildWrapper, CommandWrap};

/// A child that can be killed together with its descendants.
#[derive(Debug)]
pub struct Tree(pub Box<dyn ChildWrapper>);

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
    pub(super) fn spawn_attached(command: Command) -> io::Result<Self> {
        if cfg!(unix) { CommandWrap::from(command).spawn().map(Self) } else { Self::spawn(command) }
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

    let parent_of = |pid: u32| -> Option<u32> {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
    };
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let family: Vec<(u32, u32)> = pids.filter_map(|pid| Some((pid, parent_of(pid)?))).collect();
    let mut parents = vec![root];
    while let Some(parent) = parents.pop() {
        parents.extend(family.iter().filter(|(_, of)| *of == parent).map(|(child, _)| *child));
        if let Some(pid) = i32::try_from(parent).ok().and_then(Pid::from_raw) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}
