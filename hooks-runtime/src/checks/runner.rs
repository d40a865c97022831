//! The only place where a command from the store is run.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::obstacle::{self, Obstacle};
use super::outcome::Outcome;
use super::python::Launch;
use super::shell::{self, Judging};
use super::transcript::{Transcript, presentable};
use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::process::{self, Finished, RunFailure};
use crate::base::text;
use crate::base::threads::result_of;
use crate::project::Project;
use crate::project::approvals::Approvals;
use crate::session::locked::{COMMANDS_TIME_LIMIT, Unlocked};
use crate::settings::check::with_folder;
use crate::settings::{Check, CheckKind};
use crate::worktree::Worktree;

pub const OUT_OF_TIME: RunFailure = RunFailure::OutOfTime(COMMANDS_TIME_LIMIT);
pub(super) const ENDED_BY_SIGNAL: &str = "a signal ended it";
const MOST_AT_ONCE: usize = 16;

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

    /// Such a runner for the checkout of `worktree`, which has seen the same files.
    pub fn beside(worktree: &Worktree<'a>) -> Self {
        Self { worktree: worktree.clone(), ..Self::new(worktree.environment, worktree.project) }
    }

    /// A runner for a hook, which has given up the session's lock.
    pub fn for_hook(unlocked: &Unlocked<'a>, project: &'a Project) -> Self {
        let runner = Self::new(unlocked.environment, project);
        Self { needs_approval: unlocked.needs_approval, ..runner }.until(unlocked.deadline)
    }

    pub fn until(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// A runner for a scratch copy, with the time that this one has left. It asks for no approval, so the caller asks
    /// [`Self::may_run`] first.
    pub fn elsewhere<'c>(&self, environment: &'c Environment, project: &'c Project) -> Runner<'c> {
        Runner { deadline: self.deadline, ..Runner::new(environment, project) }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// The outcomes keep the order of `checks` either way.
    pub fn check_all(&self, checks: &[Check], side_by_side: bool) -> Vec<Outcome> {
        if !side_by_side || checks.len() < 2 {
            return checks.iter().map(|check| self.check(check)).collect();
        }
        let mut outcomes = Vec::new();
        for batch in checks.chunks(MOST_AT_ONCE) {
            thread::scope(|scope| {
                let threads: Vec<_> =
                    batch.iter().map(|check| scope.spawn(|| self.check(check))).collect();
                for thread in threads {
                    outcomes.push(result_of(thread));
                }
            });
        }
        outcomes
    }

    pub fn commands_run(&self) -> usize {
        self.commands_run.load(Ordering::Relaxed)
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
    }

    /// The folder that a check's `cwd` names.
    pub fn folder(&self, cwd: Option<&str>) -> PathBuf {
        self.worktree.environment.resolve(&self.worktree.project.root, cwd.unwrap_or("").trim())
    }

    /// How the check's command is started on this machine.
    pub fn launch_of(&self, check: &Check) -> Launch {
        let folder = self.folder(check.cwd.as_deref());
        if check.kind == CheckKind::Proof {
            Launch::of_proof(&self.worktree, folder, &check.command)
        } else {
            Launch::as_written(&self.worktree, folder, &check.command)
        }
    }

    /// What would keep `proof` from starting, as far as that shows without running anything of the project's.
    pub fn foresee_obstacle(&self, proof: &Check) -> Option<Obstacle> {
        obstacle::foresee(&self.launch_of(proof))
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
        self.worktree.environment.get(RUNNING_VARIABLE).unwrap_or("")
    }

    fn digest(&self, command: &str, cwd: Option<&str>) -> String {
        text::sha256_hex(format!("{}\n{command}", self.folder(cwd).display()))
    }

    /// Runs `command` in the project's root.
    pub fn run(&self, command: &str, time_limit: Duration) -> Result<Finished, RunFailure> {
        let launch = Launch::as_written(&self.worktree, self.folder(None), command);
        self.run_in(
            None,
            command,
            &launch,
            Judging::LastCommand,
            time_limit,
            &Transcript::default(),
        )
    }

    /// What a command that counts something prints. `grep -c` ends with 1 when it counts nothing.
    pub fn measure(&self, command: &str, time_limit: Duration) -> Result<String, RunFailure> {
        let finished = self.run(command, time_limit)?;
        match finished.exit_code {
            Some(0 | 1) => Ok(presentable(&finished.stdout).trim().to_owned()),
            _ => Err(could_not_run(&finished)),
        }
    }

    /// A missing program is a failure, not an empty result. `command` is what the user approves, and `launch` what it
    /// comes to on this machine.
    pub(super) fn run_in(
        &self,
        cwd: Option<&str>,
        command: &str,
        launch: &Launch,
        judging: Judging,
        time_limit: Duration,
        transcript: &Transcript,
    ) -> Result<Finished, RunFailure> {
        self.may_run(command, cwd, Duration::ZERO)?;
        let folder = launch.folder();
        if !folder.is_dir() {
            let cause = format!(
                "its `cwd`, {}, is not a folder; correct it in the config",
                folder.display()
            );
            return Err(RunFailure::CannotRun(cause));
        }
        let mut shell = shell::running(self.worktree.environment, &launch.script, judging)?;
        shell
            .current_dir(folder)
            .env_clear()
            .envs(launch.environment.variables.iter().cloned())
            // A command that starts an agent, or calls `ghost-runtime verify`, must not run again.
            .env(SWITCH_VARIABLE, OFF)
            .env(RUNNING_VARIABLE, format!("{}{} ", self.running(), self.digest(command, cwd)))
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
            // `sh` gives the first two for a program that it cannot run or find, and `cmd` the third.
            Some(126 | 127 | 9009) | None => Err(could_not_run(&finished)),
            Some(_) => Ok(finished),
        }
    }
}

fn could_not_run(finished: &Finished) -> RunFailure {
    let Some(code) = finished.exit_code else {
        return RunFailure::CannotRun(ENDED_BY_SIGNAL.to_owned());
    };
    let said = presentable(&finished.stderr);
    let last_line = said.trim().lines().last().unwrap_or("it gave no reason");
    RunFailure::CannotRun(format!("{} (exit code {code})", text::shortened(last_line, 400)))
}
