//! The only place where a command from the store is run.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::base::environment::Environment;
use crate::base::process::{self, Finished, RunFailure};
use crate::base::{limits, text};
use crate::project::Project;
use crate::project::approvals::Approvals;

/// All commands of one hook call share this, which keeps it inside the agent's 300 s timeout.
const TOTAL_TIME_LIMIT: Duration = Duration::from_secs(240);

/// With this variable set to [`OFF`], every hook does nothing.
pub const SWITCH_VARIABLE: &str = "GHOST_SETUP";
pub const OFF: &str = "off";
/// The digests of the project commands inside which this process runs.
const RUNNING_VARIABLE: &str = "GHOST_SETUP_RUNNING";

/// Whether this value of [`SWITCH_VARIABLE`] turns the hooks off.
pub fn switches_off(value: &str) -> bool {
    value.eq_ignore_ascii_case(OFF)
}

#[derive(Debug)]
pub struct Runner<'a> {
    pub environment: &'a Environment,
    pub project: &'a Project,
    needs_approval: bool,
    deadline: Instant,
}

impl<'a> Runner<'a> {
    pub fn new(environment: &'a Environment, project: &'a Project) -> Self {
        Self {
            environment,
            project,
            needs_approval: false,
            deadline: Instant::now() + TOTAL_TIME_LIMIT,
        }
    }

    pub fn needing_approval(self, needs_approval: bool) -> Self {
        Self { needs_approval, ..self }
    }

    /// Runs `command` in the project's root. A missing program is a failure, not an empty result.
    pub fn run(&self, command: &str, time_limit: Duration) -> Result<Finished, RunFailure> {
        if self.needs_approval && !Approvals::load(self.environment, self.project).allows(command) {
            return Err(RunFailure::NotApproved);
        }
        let running = self.environment.get(RUNNING_VARIABLE).unwrap_or_default();
        let digest = text::sha256_hex(format!("{}\n{command}", self.project.root.display()));
        if running.contains(&digest) {
            return Err(RunFailure::AlreadyRunning);
        }
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        if time_left.is_zero() {
            let total = TOTAL_TIME_LIMIT.as_secs();
            return Err(RunFailure::CannotRun(format!(
                "earlier commands used up the {total} s limit"
            )));
        }
        let mut shell = shell_running(self.environment, command);
        shell
            .current_dir(&self.project.root)
            .env_clear()
            .envs(self.environment.variables.iter().cloned())
            // A command that starts an agent, or calls `ghost-runtime verify`, must not run again.
            .env(SWITCH_VARIABLE, OFF)
            .env(RUNNING_VARIABLE, format!("{running}{digest} "))
            // `git status` would take the index's lock, and could make the user's own git fail.
            .env("GIT_OPTIONAL_LOCKS", "0");
        let finished =
            process::run(shell, time_limit.min(time_left), limits::COMMAND_OUTPUT_BYTES)?;
        match finished.exit_code {
            Some(code @ (126 | 127 | 9009)) => {
                let said = finished.stderr.trim().lines().last().unwrap_or("no such program");
                Err(RunFailure::CannotRun(format!("{said} (exit code {code})")))
            }
            None => Err(RunFailure::CannotRun("a signal ended it".to_owned())),
            Some(_) => Ok(finished),
        }
    }
}

#[cfg(not(windows))]
fn shell_running(_: &Environment, script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(script);
    command
}

/// Git's `sh` where there is one, so that a team's checks mean the same everywhere; else `cmd`.
#[cfg(windows)]
fn shell_running(environment: &Environment, script: &str) -> Command {
    use std::os::windows::process::CommandExt;

    let beside_git = || {
        let git = environment.find_program("git")?;
        Some(git.parent()?.parent()?.join("bin").join("sh.exe")).filter(|sh| sh.is_file())
    };
    if let Some(sh) = environment.find_program("sh").or_else(beside_git) {
        let mut command = Command::new(sh);
        command.arg("-c").arg(script);
        return command;
    }
    let mut command = Command::new(environment.get_os("COMSPEC").unwrap_or("cmd.exe".as_ref()));
    command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{script}\""));
    command
}
