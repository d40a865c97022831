//! Proofs: checks whose results are kept as receipts, for the content that they ran on.

pub mod open_runs;
mod outputs;
pub mod own_runs;
mod paths;
mod receipts;
pub mod ruling;
mod running;
pub mod stop;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use crate::base::problem::Problem;
use crate::base::text;
use crate::checks::{Echo, Runner};
use crate::project::RUNTIME_COMMAND;
use crate::settings::Proof;
use crate::worktree::Worktree;

pub use crate::worktree::scope::{Scope, fingerprint};
pub use paths::{missed_dependencies, unused_paths};
pub use receipts::{RECEIPTS_FILE, Receipts, ReceiptsFault, definition, is_told_by_exit_code};
pub use running::{Outcome, Reuse};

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

/// Earns the receipts of one checkout.
pub struct Prover<'a> {
    pub runner: &'a Runner<'a>,
    /// What kept a receipt from being saved. The caller reports it.
    pub problems: Vec<Problem>,
    /// The project's own files that a proof has changed, by the proof's name.
    rewritten: BTreeMap<String, BTreeSet<String>>,
    echo: Echo,
}

impl<'a> Prover<'a> {
    pub fn new(runner: &'a Runner<'a>) -> Self {
        Self { runner, problems: Vec::new(), rewritten: BTreeMap::new(), echo: Echo::Off }
    }

    pub fn with_echo(self, echo: Echo) -> Self {
        Self { echo, ..self }
    }

    /// What the user is told of each proof during which the project's own files have changed.
    pub fn rewrites(&self) -> Vec<String> {
        const MOST_NAMED: usize = 50;
        let mut lines = Vec::new();
        for (proof, files) in &self.rewritten {
            let files = text::some_of(&Vec::from_iter(files), MOST_NAMED);
            lines.push(format!("{files} changed while {proof} ran"));
        }
        lines
    }
}

/// This runs no proof. `definition` is a proof's [`definition`].
pub fn standing(worktree: &Worktree<'_>, definition: &str) -> Standing {
    let not_run = Standing { state: ProofState::NotRun, seconds: None };
    let receipts = Receipts::load(worktree.project);
    let Some(record) = receipts.get(definition) else { return not_run };
    let Some(newest) = record.newest() else { return not_run };
    // No receipt is fresh for files that cannot be listed.
    let fresh = worktree.snapshot().ok().and_then(|now| record.receipt_for(&now));
    let receipt = fresh.unwrap_or(newest);
    let state = if !receipt.passed {
        ProofState::Failed
    } else if fresh.is_some() {
        ProofState::Passed
    } else {
        ProofState::Stale
    };
    Standing { state, seconds: Some(receipt.seconds) }
}

/// A time for people, such as `4.2 s`.
pub fn time_taken(seconds: f64) -> String {
    if seconds < 100.0 { format!("{seconds:.1} s") } else { format!("{seconds:.0} s") }
}

/// The command by which an agent runs `proof` in its own shell.
pub fn command_to_prove(proof: &Proof) -> String {
    format!("{RUNTIME_COMMAND} prove {}", shlex::try_quote(&proof.name).unwrap_or_default())
}
