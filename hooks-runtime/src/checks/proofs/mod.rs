//! Proofs: checks whose results are kept as receipts, for the content that they ran on.

mod outputs;
mod receipts;
mod running;
mod scope;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::rc::Rc;

use serde::Serialize;

pub use receipts::{RECEIPTS_FILE, Receipts, ReceiptsFault, definition, is_told_by_exit_code};
pub use running::{Outcome, Reuse};
pub use scope::{Scope, fingerprint};

use super::{Echo, Runner};
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::config::Proof;
use crate::project::RUNTIME_COMMAND;
use crate::project::manifests::Manifests;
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
    /// The project's own files that a proof has changed, by the proof's name.
    rewritten: BTreeMap<String, BTreeSet<String>>,
    manifests: Option<Manifests>,
    echo: Echo,
    /// The latest snapshot, and how many commands the runner had run when it was taken.
    latest: Option<(Result<Rc<Snapshot>>, usize)>,
}

impl<'a> Prover<'a> {
    pub fn new(runner: &'a Runner<'a>) -> Self {
        Self {
            runner,
            problems: Vec::new(),
            rewritten: BTreeMap::new(),
            manifests: None,
            echo: Echo::Off,
            latest: None,
        }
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

    /// A warning for each proof with a glob that matches no file.
    pub fn unused_paths(&mut self, proofs: &[&Proof]) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for proof in proofs.iter().filter(|proof| !proof.paths.is_empty()) {
            // Whoever needs the files reports that they cannot be listed.
            let Ok(now) = self.snapshot() else { break };
            let unused = scope::unused_globs(&proof.paths, &now);
            if unused.is_empty() {
                continue;
            }
            let unused = Vec::from_iter(unused.into_iter().map(text::code_span));
            let cause = format!(
                "the `paths` of proof `{}` match no file with {}, so it depends on all that git does not ignore",
                proof.name,
                unused.join(", "),
            );
            let next_step = "Write them relative to the project's root, and leave out ignored files, which are never seen.";
            warnings.push(Problem::new(cause, next_step));
        }
        warnings
    }

    /// A package that the proof's own depends on, and in which `changed` has a file that the proof's `paths`
    /// miss. That happens when a package gains a dependency. No receipt can then speak for the change.
    pub fn missed_dependency(&mut self, proof: &Proof, changed: &[String]) -> Option<String> {
        let folder =
            proof.cwd.as_deref().filter(|_| !proof.paths.is_empty() && !changed.is_empty())?;
        let folder = format!("{}/", folder.trim().trim_start_matches("./").trim_end_matches('/'));
        let now = self.snapshot().ok()?;
        let read = || Manifests::among(self.runner.project, now.files().map(|file| file.name));
        let mut needed = self.manifests.get_or_insert_with(read).needed_by(&folder);
        needed.retain(|dependency| {
            !dependency.is_empty() && changed.iter().any(|name| name.starts_with(dependency))
        });
        if needed.is_empty() {
            return None;
        }
        // Whoever has named a part of a package has thought about the rest.
        let scope = Scope::of(&proof.paths, &now);
        let is_named = |dependency: &str| {
            now.files().any(|file| file.name.starts_with(dependency) && scope.covers(file.name))
        };
        needed
            .into_iter()
            .find(|dependency| !is_named(dependency))
            .map(|missed| missed.trim_end_matches('/').to_owned())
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
