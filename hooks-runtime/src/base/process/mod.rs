//! Runs a child process within a deadline, with bounded output.

mod capture;
mod interrupt;
mod tree;
#[cfg(unix)]
mod watchdog;

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use serde::{Deserialize, Serialize};

use super::limits;
use super::problem::Result;
use capture::Capture;
use tree::Tree;

pub use capture::{Listener, Stream};
pub use interrupt::let_children_clean_up_on_ctrl_c;

/// How long to keep reading after the child ends, in case something it left behind holds a pipe.
const DRAIN_GRACE: Duration = Duration::from_millis(250);

/// The process group in which a child runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Own,
    /// Ctrl-C, or an agent that ends our group, reaches the child too.
    Ours,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Finished {
    /// `None` when a signal ended it.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Output went past the limit, and the rest was dropped.
    pub cut: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunFailure {
    CannotRun(String),
    TimedOut(Duration),
    /// The time that all commands of one hook call share is too short for this one.
    OutOfTime(Duration),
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
            Self::TimedOut(limit) => {
                write!(formatter, "timed out after {:.0} s", limit.as_secs_f32())
            }
            Self::OutOfTime(total) => {
                let seconds = total.as_secs();
                write!(
                    formatter,
                    "it needs more than the {seconds} s that a hook has for all commands"
                )
            }
            Self::AlreadyRunning => {
                formatter.write_str("skipped, because the command is already running")
            }
            Self::NotApproved => formatter.write_str(
                "skipped, because the command is not approved; \
                 the user can review it with `ghost-setup trust`",
            ),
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
    command: Command,
    input: Option<Vec<u8>>,
    time_limit: Duration,
    output_limit: u64,
) -> Result<Finished, RunFailure> {
    collect(start(command, input)?, time_limit, output_limit, None)
}

/// For a command that may run for long. It does not outlive this process.
pub fn run_watched(
    mut command: Command,
    time_limit: Duration,
    group: Group,
    listener: Listener,
) -> Result<Finished, RunFailure> {
    let output_limit = limits::COMMAND_OUTPUT_BYTES;
    command.stdin(Stdio::null());
    if group == Group::Ours {
        let child = spawn(command, group)?;
        return interrupt::while_child_runs(|| {
            collect(child, time_limit, output_limit, Some(listener))
        });
    }

    #[cfg(unix)]
    let watchdog = watchdog::Watchdog::start().map_err(cannot_run)?;
    #[cfg(unix)]
    let command = watchdog.watching(&command).map_err(cannot_run)?;
    collect(spawn(command, group)?, time_limit, output_limit, Some(listener))
}

fn collect(
    mut child: Tree,
    time_limit: Duration,
    output_limit: u64,
    listener: Option<Listener>,
) -> Result<Finished, RunFailure> {
    let stdout =
        Capture::start(child.take_stdout(), output_limit, Stream::Output, listener.clone());
    let stderr = Capture::start(child.take_stderr(), output_limit, Stream::Error, listener);
    let exit_code = finish(&mut child, time_limit, &[&stdout, &stderr])?;

    let stdout = stdout.take();
    Ok(Finished { exit_code, stdout: stdout.text, stderr: stderr.take().text, cut: stdout.is_cut })
}

/// Hands the child's standard output to `read` as it comes, so that none of it is kept. Any exit code
/// but 0 is a failure.
pub fn stream<T>(
    command: Command,
    input: Option<Vec<u8>>,
    time_limit: Duration,
    read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
) -> Result<T, RunFailure> {
    let mut child = start(command, input)?;
    let pipe = child.take_stdout().ok_or_else(|| cannot_run("it has no output"))?;
    let limit = limits::COMMAND_OUTPUT_BYTES;
    let stderr = Capture::start(child.take_stderr(), limit, Stream::Error, None);

    // `read` may block, so another thread keeps the deadline. It hears that the reading is over when
    // the sender is dropped.
    let (still_reading, end_of_reading) = mpsc::channel::<()>();
    let waiter = thread::spawn(move || {
        if end_of_reading.recv_timeout(time_limit) == Err(mpsc::RecvTimeoutError::Timeout) {
            child.kill();
            return Err(RunFailure::TimedOut(time_limit));
        }
        match finish(&mut child, time_limit, &[&stderr])? {
            Some(0) => Ok(()),
            _ => Err(cannot_run(stderr.take().text.trim())),
        }
    });
    let result = read(&mut BufReader::with_capacity(64 * 1024, pipe));
    drop(still_reading);

    waiter.join().map_err(|_| cannot_run("waiting for it failed"))??;
    result.map_err(cannot_run)
}

fn cannot_run(why: impl fmt::Display) -> RunFailure {
    RunFailure::CannotRun(why.to_string())
}

fn spawn(mut command: Command, group: Group) -> Result<Tree, RunFailure> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let spawned = match group {
        Group::Own => Tree::spawn(command),
        Group::Ours => Tree::spawn_attached(command),
    };
    spawned.map_err(cannot_run)
}

fn start(mut command: Command, input: Option<Vec<u8>>) -> Result<Tree, RunFailure> {
    command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
    let mut child = spawn(command, Group::Own)?;
    if let Some(input) = input
        && let Some(mut stdin) = child.take_stdin()
    {
        thread::spawn(move || {
            // The child is free not to read it.
            let _ = stdin.write_all(&input);
        });
    }
    Ok(child)
}

/// Waits for the child and for the rest of its output, and returns its exit code.
fn finish(
    child: &mut Tree,
    time_limit: Duration,
    output: &[&Capture],
) -> Result<Option<i32>, RunFailure> {
    let mut status = Ok(None);
    wait_until(Instant::now() + time_limit, || {
        status = child.try_wait();
        !matches!(status, Ok(None))
    });
    let Some(status) = status.map_err(cannot_run)? else {
        child.kill();
        return Err(RunFailure::TimedOut(time_limit));
    };
    wait_until(Instant::now() + DRAIN_GRACE, || output.iter().all(|capture| capture.is_finished()));
    Ok(status.code())
}

fn wait_until(deadline: Instant, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() && Instant::now() < deadline {
        // The pause grows with the wait, so that a quick child is noticed soon and a slow one costs little.
        let pause = started.elapsed() / 16;
        thread::sleep(pause.clamp(Duration::from_micros(100), Duration::from_millis(10)));
    }
}
