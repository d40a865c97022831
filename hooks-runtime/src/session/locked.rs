//! A session's state under its lock.
//!
//! Every hook of a session needs that lock, so nothing slow may hold it. Slow work goes through
//! [`Locked::unlocked`], without which a hook can run no command.

use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::HookContext;
use super::format::Format;
use super::journal::{self, Event};
use super::state::{Saved, State};
use super::{SENTINEL, Stored};
use crate::base::environment::Environment;
use crate::base::files::Lock;
use crate::base::problem::Result;

/// All commands of one hook call share this, which keeps it inside the agent's 300 s timeout.
pub const COMMANDS_TIME_LIMIT: Duration = Duration::from_secs(240);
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

/// `F` is what the features remember.
pub struct Locked<'a, F> {
    pub context: &'a HookContext<'a>,
    pub state: State,
    pub features: F,
    /// What is on disk, so that an unchanged state is not written again.
    stored: Stored<Saved<F>>,
    deadline: Instant,
    lock: Option<Lock>,
}

/// Shows that the lock is free, and gives the conditions on which a hook may run the project's commands.
pub struct Unlocked<'a> {
    pub environment: &'a Environment,
    pub needs_approval: bool,
    pub deadline: Instant,
}

impl<'a, F> Locked<'a, F>
where
    F: Default + Clone + PartialEq + Serialize + DeserializeOwned,
{
    /// A session with no usable state on disk begins with the default one.
    pub fn open(context: &'a HookContext<'a>) -> Result<Self> {
        let mut session = Self {
            context,
            state: State::default(),
            features: F::default(),
            stored: Stored::Absent,
            deadline: Instant::now() + COMMANDS_TIME_LIMIT,
            lock: None,
        };
        session.lock_and_load()?;
        Ok(session)
    }

    pub fn stored(&self) -> &Stored<Saved<F>> {
        &self.stored
    }

    /// Saves the state, and keeps the lock until this value is dropped.
    pub fn save(&self) -> Result<()> {
        if let Stored::Found(saved) = &self.stored
            && saved.state == self.state
            && saved.features == self.features
        {
            return Ok(());
        }
        let saved = Saved {
            format: Format::default(),
            state: self.state.clone(),
            features: &self.features,
        };
        self.context.session.save(SENTINEL, &saved)
    }

    /// Adds to the journal. The lock keeps its lines in order.
    pub fn record(&mut self, events: &[Event]) -> Result<()> {
        journal::append(self.context.session, &mut self.state.lasting.journal, events)
    }

    /// Does `work` without the lock. The state is saved first, so what was decided up to here survives a kill. It
    /// is read again afterwards, since other hooks may have changed it.
    pub fn unlocked<T>(&mut self, work: impl FnOnce(&Unlocked<'a>) -> T) -> Result<T> {
        // A session that has not begun has nothing to save.
        if self.stored.is_found() {
            self.save()?;
        }
        self.lock = None;
        let result = work(&Unlocked {
            environment: self.context.environment,
            needs_approval: self.context.capabilities.has_sandbox,
            deadline: self.deadline,
        });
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
        if let Stored::Found(saved) = &self.stored {
            self.state.clone_from(&saved.state);
            self.features.clone_from(&saved.features);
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
