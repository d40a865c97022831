//! The only place where a command from the store is run.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::shell::{self, Judging};
use super::transcript::{Transcript, presentable};
use crate::base::environment::Environment;
use crate::base::process::{self, Finished, RunFailure};
use crate::base::text;
use crate::project::Project;
use crate::project::approvals::Approvals;
use crate::worktree::Worktree;

/// All commands of one hook call share this, which keeps it inside the agent's 300 s timeout.
const TOTAL_TIME_LIMIT: Duration = Duration::from_secs(240);
pub const OUT_OF_TIME: RunFailure = RunFailure::OutOfTime(TOTAL_TIME_LIMIT);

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
    /// Where the commands run.
    pub worktree: Worktree<'a>,
    needs_approval: bool,
    deadline: Option<Instant>,
    commands_run: AtomicUsize,
}

/// The command as one would type it in the project's root. This is also what the user approves, since
/// the folder decides what a command does.
pub fn with_folder(command: &str, cwd: Option<&str>) -> String {
    match cwd.filter(|folder| !matches!(folder.trim(), "" | "." | "./")) {
        Some(folder) => format!("cd {} && {command}", shlex::try_quote(folder).unwrap_or_default()),
        None => command.to_owned(),
    }
}

impl<'a> Runner<'a> {
    /// A runner for a person or an agent at a shell. Only each command's own time limit applies.
    pub fn new(environment: &'a Environment, project: &'a Project) -> Self {
        Self {
            worktree: Worktree::new(environment, project),
            needs_approval: false,
            deadline: None,
            commands_run: 0.into(),
        }
    }

    pub fn for_hook(
        environment: &'a Environment,
        project: &'a Project,
        needs_approval: bool,
    ) -> Self {
        Self { needs_approval, ..Self::new(environment, project) }.within(TOTAL_TIME_LIMIT)
    }

    pub fn within(self, total: Duration) -> Self {
        Self { deadline: Some(Instant::now() + total), ..self }
    }

    /// A runner for another checkout, which shares this one's time.
    pub fn moved_to(&self, project: &'a Project) -> Self {
        Self {
            worktree: Worktree::new(self.worktree.environment, project),
            commands_run: 0.into(),
            ..*self
        }
    }

    /// While this number stays the same, no command of ours has changed a file.
    pub fn commands_run(&self) -> usize {
        self.commands_run.load(Ordering::Relaxed)
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
    }

    /// The folder that a check's `cwd` names.
    pub fn folder(&self, cwd: Option<&str>) -> PathBuf {
        self.worktree
            .environment
            .resolve(&self.worktree.project.root, cwd.unwrap_or_default().trim())
    }

    /// Says why the command would not be started, if it takes longer than `expected`.
    pub fn may_run(
        &self,
        command: &str,
        cwd: Option<&str>,
        expected: Duration,
    ) -> Result<(), RunFailure> {
        let text = with_folder(command, cwd);
        if self.needs_approval
            && !Approvals::load(self.worktree.environment, self.worktree.project).allows(&text)
        {
            Err(RunFailure::NotApproved)
        } else if self.running().contains(&self.digest(command, cwd)) {
            Err(RunFailure::AlreadyRunning)
        } else if self.time_left() <= expected {
            Err(OUT_OF_TIME)
        } else {
            Ok(())
        }
    }

    fn running(&self) -> &str {
        self.worktree.environment.get(RUNNING_VARIABLE).unwrap_or_default()
    }

    fn digest(&self, command: &str, cwd: Option<&str>) -> String {
        text::sha256_hex(format!("{}\n{command}", self.folder(cwd).display()))
    }

    /// Runs `command` in the project's root.
    pub fn run(&self, command: &str, time_limit: Duration) -> Result<Finished, RunFailure> {
        self.run_in(None, command, Judging::LastCommand, time_limit, &Transcript::default())
    }

    /// What a command that counts something prints. `grep -c` ends with 1 when it counts nothing.
    pub fn measure(&self, command: &str, time_limit: Duration) -> Result<String, RunFailure> {
        let finished = self.run(command, time_limit)?;
        match finished.exit_code {
            Some(0 | 1) => Ok(presentable(&finished.stdout).trim().to_owned()),
            _ => Err(could_not_run(&finished)),
        }
    }

    /// A missing program is a failure, not an empty result.
    pub fn run_in(
        &self,
        cwd: Option<&str>,
        command: &str,
        judging: Judging,
        time_limit: Duration,
        transcript: &Transcript,
    ) -> Result<Finished, RunFailure> {
        self.may_run(command, cwd, Duration::ZERO)?;
        let (folder, running, digest) =
            (self.folder(cwd), self.running(), self.digest(command, cwd));
        if !folder.is_dir() {
            let cause = format!(
                "its `cwd`, {}, is not a folder; correct it in the config",
                folder.display()
            );
            return Err(RunFailure::CannotRun(cause));
        }
        let mut shell = shell::running(self.worktree.environment, command, judging)?;
        shell
            .current_dir(folder)
            .env_clear()
            .envs(self.worktree.environment.variables.iter().cloned())
            // A command that starts an agent, or calls `ghost-runtime verify`, must not run again.
            .env(SWITCH_VARIABLE, OFF)
            .env(RUNNING_VARIABLE, format!("{running}{digest} "))
            // `git status` would take the index's lock, and could make the user's own git fail.
            .env("GIT_OPTIONAL_LOCKS", "0");
        self.commands_run.fetch_add(1, Ordering::Relaxed);
        let allowed = time_limit.min(self.time_left());
        let ran = process::run_watched(shell, allowed, transcript.group(), transcript.listener());
        self.worktree.forget();
        let finished = ran.map_err(|failure| match failure {
            RunFailure::TimedOut(_) if allowed < time_limit => OUT_OF_TIME,
            failure => failure,
        })?;
        match finished.exit_code {
            Some(126 | 127 | 9009) | None => Err(could_not_run(&finished)),
            Some(_) => Ok(finished),
        }
    }
}

fn could_not_run(finished: &Finished) -> RunFailure {
    let Some(code) = finished.exit_code else {
        return RunFailure::CannotRun("a signal ended it".to_owned());
    };
    let said = presentable(&finished.stderr);
    let last_line = said.trim().lines().last().unwrap_or("it gave no reason");
    RunFailure::CannotRun(format!("{} (exit code {code})", text::shortened(last_line, 400)))
}
