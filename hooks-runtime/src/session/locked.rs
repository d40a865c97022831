//! A session's state under its lock, and the one way to run commands while an event is handled.
//!
//! Every hook of a session needs the state's lock, so nothing slow may hold it. Slow work goes
//! through [`LockedSession::unlocked`], which is the only source of a [`Runner`] for the gates.

use std::time::Duration;

use super::context::HookContext;
use super::state::{RuleProgress, State};
use super::{SENTINEL, Stored};
use crate::base::files::Lock;
use crate::base::problem::Result;
use crate::checks::Runner;

/// The hook that holds a job may be running commands, which all end sooner than this.
const JOB_WAIT: Duration = Duration::from_secs(260);

/// Slow work that only one hook of a session does at a time. Hooks that need its result wait for
/// it, and all others go on.
#[derive(Debug, Clone, Copy)]
pub enum Job {
    Start,
    Baseline,
    Stop,
}

/// The right to do a job, until this is dropped.
pub struct Claim {
    /// Another hook had the job first. The state has been read again, and the job may be done.
    pub had_to_wait: bool,
    _lock: Lock,
}

pub struct LockedSession<'a> {
    pub context: &'a HookContext<'a>,
    pub state: State,
    /// The state as it is on disk, so that an unchanged one is not written again.
    stored: Stored<State>,
    runner: Runner<'a>,
    lock: Option<Lock>,
}

impl<'a> LockedSession<'a> {
    /// A session with no usable state on disk begins with the default one.
    pub fn open(context: &'a HookContext<'a>) -> Result<Self> {
        let runner = Runner::for_hook(
            context.environment,
            context.project,
            context.capabilities.has_sandbox,
        );
        let mut session =
            Self { context, state: State::default(), stored: Stored::Absent, runner, lock: None };
        session.lock_and_load()?;
        Ok(session)
    }

    pub fn stored(&self) -> &Stored<State> {
        &self.stored
    }

    /// What the agent or subagent behind this event has received of the rules.
    pub fn progress(&mut self) -> &mut RuleProgress {
        self.state.progress(self.context.origin.subagent)
    }

    /// Saves the state, and keeps the lock until this value is dropped.
    pub fn save(&self) -> Result<()> {
        match &self.stored {
            Stored::Found(stored) if *stored == self.state => Ok(()),
            _ => self.context.session.save(SENTINEL, &self.state),
        }
    }

    /// Does `work` without the lock. The state is saved first, so what was decided up to here
    /// survives a kill. It is read again afterwards, since other hooks may have changed it.
    pub fn unlocked<T>(&mut self, work: impl FnOnce(&Runner<'a>) -> T) -> Result<T> {
        // A session that has not begun has nothing to save.
        if matches!(self.stored, Stored::Found(_)) {
            self.save()?;
        }
        self.lock = None;
        let result = work(&self.runner);
        self.runner.worktree.forget();
        self.lock_and_load()?;
        Ok(result)
    }

    pub fn claim(&mut self, job: Job) -> Result<Claim> {
        let path = self.context.session.path(job.lock_file());
        // A failure shows again below, after the state is saved.
        if let Ok(Some(lock)) = Lock::if_free(&path) {
            return Ok(Claim { had_to_wait: false, _lock: lock });
        }
        let lock = self.unlocked(|_| Lock::acquire(&path, JOB_WAIT))??;
        Ok(Claim { had_to_wait: true, _lock: lock })
    }

    fn lock_and_load(&mut self) -> Result<()> {
        self.lock = Some(self.context.session.lock()?);
        self.stored = self.context.session.load(SENTINEL);
        if let Stored::Found(state) = &self.stored {
            self.state.clone_from(state);
        }
        Ok(())
    }
}

impl Job {
    pub const ALL: [Self; 3] = [Self::Start, Self::Baseline, Self::Stop];

    pub fn lock_file(self) -> &'static str {
        match self {
            Self::Start => "start.lock",
            Self::Baseline => "baseline.lock",
            Self::Stop => "stop.lock",
        }
    }
}
