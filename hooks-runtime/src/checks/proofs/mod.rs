//! Proofs: checks whose results are kept as receipts, for the content that they ran on.

mod outputs;
mod receipts;
mod running;

use std::fmt;
use std::rc::Rc;

use serde::Serialize;

pub use receipts::{RECEIPTS_FILE, Receipts, ReceiptsFault, Scope, definition, fingerprint};
pub use running::{Outcome, Reuse};

use super::Runner;
use crate::base::problem::{Problem, Result};
use crate::base::process::Echo;
use crate::config::Proof;
use crate::project::RUNTIME_COMMAND;
use crate::project::snapshot::Snapshot;

/// What the receipts say of a proof, for the files as they are now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProofState {
    Passed,
    Failed,
    /// It passed, and its files have changed since.
    Stale,
    NotRun,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Standing {
    pub state: ProofState,
    /// How long the run took that the state rests on.
    pub seconds: Option<f64>,
}

impl fmt::Display for Standing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = time_taken(self.seconds.unwrap_or_default());
        match self.state {
            ProofState::Passed => write!(formatter, "passed ({time})"),
            ProofState::Failed => write!(formatter, "failed ({time})"),
            ProofState::Stale => {
                formatter.write_str("stale; its files have changed since it passed")
            }
            ProofState::NotRun => formatter.write_str("not run"),
        }
    }
}

/// Reads and earns the receipts of one checkout.
pub struct Prover<'a> {
    pub runner: &'a Runner<'a>,
    /// What kept a receipt from being saved. The caller reports it.
    pub problems: Vec<Problem>,
    echo: Echo,
    /// The latest snapshot, and how many commands the runner had run when it was taken.
    latest: Option<(Result<Rc<Snapshot>>, usize)>,
}

impl<'a> Prover<'a> {
    pub fn new(runner: &'a Runner<'a>) -> Self {
        Self { runner, problems: Vec::new(), echo: Echo::Off, latest: None }
    }

    pub fn with_echo(self, echo: Echo) -> Self {
        Self { echo, ..self }
    }

    /// The checkout as it is now. It is looked at again only after a command has run.
    pub fn snapshot(&mut self) -> Result<Rc<Snapshot>> {
        let (runner, count) = (self.runner, self.runner.commands_run());
        self.latest.take_if(|(_, taken_at)| *taken_at != count);
        let take = || (Snapshot::take(runner.environment, runner.project).map(Rc::new), count);
        self.latest.get_or_insert_with(take).0.clone()
    }

    /// A warning for each proof whose `paths` match no file.
    pub fn unused_paths(&mut self, proofs: &[&Proof]) -> Vec<Problem> {
        let is_unused = |proof: &&&Proof| {
            !proof.paths.is_empty()
                && self.snapshot().is_ok_and(|now| Scope::of(&proof.paths, &now).is_every_file())
        };
        let warning = |proof: &&Proof| {
            let cause = format!(
                "the `paths` of proof `{}` match no file, so it depends on all",
                proof.name
            );
            Problem::new(cause, "Write them relative to the project's root.")
        };
        proofs.iter().filter(is_unused).map(warning).collect()
    }

    /// This runs no proof. `definition` is a proof's [`definition`].
    pub fn standing(&mut self, definition: &str) -> Standing {
        let receipts = Receipts::load(self.runner.project);
        let record = receipts.get(definition);
        let Some((record, newest)) = record.and_then(|it| Some((it, it.newest()?))) else {
            return Standing { state: ProofState::NotRun, seconds: None };
        };
        let fresh = self.snapshot().ok().and_then(|now| record.receipt_for(&now));
        let state = match (fresh.unwrap_or(newest).passed, fresh) {
            (false, _) => ProofState::Failed,
            (true, Some(_)) => ProofState::Passed,
            (true, None) => ProofState::Stale,
        };
        Standing { state, seconds: Some(fresh.unwrap_or(newest).seconds) }
    }
}

/// A time for people, such as `4.2 s`.
pub fn time_taken(seconds: f64) -> String {
    if seconds < 100.0 { format!("{seconds:.1} s") } else { format!("{seconds:.0} s") }
}

/// The command by which an agent runs `proof` in its own shell.
pub fn command_to_prove(proof: &Proof) -> String {
    format!("{RUNTIME_COMMAND} prove {}", shlex::try_quote(&proof.name).unwrap_or_default())
}
