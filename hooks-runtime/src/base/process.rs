//! Runs a child process within a deadline, with bounded output.

use std::fmt;
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

/// How long to keep reading after the child ends, in case something it left behind holds a pipe.
const DRAIN_GRACE: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finished {
    /// `None` when a signal ended it.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Output went past the limit, and the rest was dropped.
    pub cut: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RunFailure {
    CannotRun(String),
    TimedOut(Duration),
    NotApproved,
    /// The command has called, directly or not, the process that was about to run it.
    AlreadyRunning,
}

impl RunFailure {
    /// Whether the command was left out on purpose, which says nothing about the project.
    pub fn is_skip(&self) -> bool {
        matches!(self, Self::NotApproved | Self::AlreadyRunning)
    }
}

impl fmt::Display for RunFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CannotRun(why) => write!(formatter, "the command could not run: {why}"),
            Self::TimedOut(limit) => write!(formatter, "timed out after {:.0} s", limit.as_secs_f32()),
            Self::AlreadyRunning => formatter.write_str("skipped, as the command is running already"),
            Self::NotApproved => formatter
                .write_str("skipped, as the command is not approved; the user can review it with `ghost-setup trust`"),
        }
    }
}

/// The child has no input and no terminal. At the deadline it is killed with all it started.
pub fn run(
    command: Command,
    time_limit: Duration,
    output_limit: u64,
) -> Result<Finished, RunFailure> {
    run_with_input(command, None, time_limit, output_limit)
}

pub fn run_with_input(
    mut command: Command,
    input: Option<Vec<u8>>,
    time_limit: Duration,
    output_limit: u64,
) -> Result<Finished, RunFailure> {
    let cannot_run = |error: io::Error| RunFailure::CannotRun(error.to_string());
    command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = Tree::spawn(command).map_err(cannot_run)?;
    if let Some((input, mut stdin)) = input.zip(child.0.stdin().take()) {
        // The child is free not to read it.
        thread::spawn(move || drop(stdin.write_all(&input)));
    }
    let stdout = Capture::start(child.0.stdout().take(), output_limit);
    let stderr = Capture::start(child.0.stderr().take(), output_limit);

    let mut status = Ok(None);
    wait_until(Instant::now() + time_limit, || {
        status = child.0.inner_mut().try_wait();
        !matches!(status, Ok(None))
    });
    let Some(status) = status.map_err(cannot_run)? else {
        child.kill();
        return Err(RunFailure::TimedOut(time_limit));
    };
    wait_until(Instant::now() + DRAIN_GRACE, || {
        stdout.reader.is_finished() && stderr.reader.is_finished()
    });
    let ((stdout, cut), (stderr, _)) = (stdout.take(), stderr.take());
    Ok(Finished { exit_code: status.code(), stdout, stderr, cut })
}

fn wait_until(deadline: Instant, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() && Instant::now() < deadline {
        thread::sleep(
            (started.elapsed() / 16).clamp(Duration::from_micros(100), Duration::from_millis(10)),
        );
    }
}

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

/// Reads a pipe on its own thread, so that a talkative child never blocks.
struct Capture {
    kept: Arc<Mutex<(Vec<u8>, bool)>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn start(pipe: Option<impl Read + Send + 'static>, limit: u64) -> Self {
        let kept = Arc::new(Mutex::new((Vec::new(), false)));
        let shared = Arc::clone(&kept);
        let reader = thread::spawn(move || {
            let Some(mut pipe) = pipe else { return };
            let mut chunk = [0; 16 * 1024];
            while let Ok(count @ 1..) = pipe.read(&mut chunk) {
                let (bytes, cut) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
                let room = (limit as usize).saturating_sub(bytes.len());
                bytes.extend_from_slice(&chunk[..count.min(room)]);
                *cut |= count > room;
            }
        });
        Self { kept, reader }
    }

    fn take(self) -> (String, bool) {
        let (bytes, cut) = &*self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        (String::from_utf8_lossy(bytes).into_owned(), *cut)
    }
}
