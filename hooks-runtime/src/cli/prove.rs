//! `ghost-runtime prove`. It runs commands, so no agent is given leave to run it without asking.

use std::collections::BTreeSet;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::ledger::{SessionChoice, mention_sandbox};
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::process::{self, RunFailure};
use crate::base::text::{self, printable};
use crate::base::{clock, files, output};
use crate::checks::{Echo, Ending, Outcome, ProofState, Runner};
use crate::hook::criteria;
use crate::ledger::{Criterion, Ledger, Tie};
use crate::patterns::secrets;
use crate::project::Project;
use crate::proofs::{self, Prover, Reuse, definition, unused_paths};
use crate::settings::{Check, CheckKind, store};
use crate::worktree::Worktree;

/// Run the project's proofs, and keep a receipt of each result; exits 1 if one fails
///
/// A proof that has passed on the files as they are is not run again.
///
/// The JSON is `{"ok", "proofs": [{"name", "command", "state", "seconds", "ran", "detail"}], "criteria":
/// [{"id", "summary", "state", "command"}]}`. A proof's `state` is passed, failed, stale or not-run, and `ran`
/// is false when a receipt spared the run. `status --json` has `proofs` and `intent.criteria` likewise.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime prove
  ghost-runtime prove tests --force
  ghost-runtime prove tests --criterion AC1
  ghost-runtime prove --criterion AC2 -- pytest -k nested")]
pub struct ProveCommand {
    /// Proofs in the config [default: all]
    #[arg(value_name = "NAME", conflicts_with = "command")]
    names: Vec<String>,
    /// Run a proof even if it has passed on these files
    #[arg(long)]
    force: bool,
    /// Tie the result to this criterion in the ledger; repeatable
    #[arg(long, value_name = "ID")]
    criterion: Vec<String>,
    /// Print the results as JSON, and the commands' output to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: SessionChoice,
    /// A command to run here instead. A single argument is taken for a shell script
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl ProveCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let project = Project::require(environment)?;
        let loaded = store::open(environment, &project)?.load()?;
        output::warnings(&loaded.warnings);
        let (declared, runner) = (loaded.config.proofs, Runner::new(environment, &project));
        let own = self.own_proof(&runner, &declared)?;
        let proofs =
            own.as_ref().map_or_else(|| self.named_proofs(&declared), |it| Ok(vec![it]))?;
        let ledger = self.session.ledger(environment)?;
        let criteria =
            self.criterion.iter().map(|id| ledger.criterion(id)).collect::<Result<Vec<_>>>()?;

        // Someone who means to try a criterion again must not replace its command unawares.
        let tied = criteria.iter().find_map(|it| Some((&it.id, it.command()?)));
        if let Some((id, command)) = tied.filter(|_| self.names.is_empty() && own.is_none()) {
            let cause = format!("criterion {id} is tied to `{command}`");
            return Err(Problem::new(cause, "Name the proof, or give the command after `--`."));
        }

        process::let_children_clean_up_on_ctrl_c();
        let echo = if self.json { Echo::ToStandardError } else { Echo::On };
        let mut prover = Prover::new(&runner).with_echo(echo);
        output::warnings(&unused_paths(&runner.worktree, &proofs));
        let outcomes =
            prover.prove_all(&proofs, if self.force { Reuse::Nothing } else { Reuse::Passes });
        let results = Vec::from_iter(proofs.into_iter().zip(outcomes));
        prover.rewrites().iter().for_each(output::remark);
        let unsaved = Vec::from_iter(prover.problems.drain(..).map(mention_sandbox));
        output::warnings(&Vec::from_iter(
            unsaved.iter().map(|it| format!("no receipt was kept. {it}")),
        ));
        if !self.json {
            results
                .iter()
                .for_each(|(proof, outcome)| output::line(printable(&line(proof, outcome))));
        }
        let criteria = tie(&ledger, &criteria, &results, &declared, &runner.worktree)?;
        let ok = !results.iter().any(|(proof, outcome)| !proof.optional && has_failed(outcome))
            && criteria.iter().all(Criterion::holds);
        if self.json {
            let criteria = Vec::from_iter(criteria.iter().map(Criterion::as_json));
            output::json(
                &json!({"ok": ok, "proofs": Vec::from_iter(results.iter().map(as_json)), "criteria": criteria}),
            );
        } else {
            for it in &criteria {
                output::line(format_args!(
                    "{} {}: `{}`",
                    it.id,
                    it.state,
                    it.command().unwrap_or_default()
                ));
            }
        }
        Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn named_proofs<'a>(&self, declared: &'a [Check]) -> Result<Vec<&'a Check>> {
        if declared.is_empty() {
            let next_step = "Add one under `proofs`, with a `name` and a `command`, or give a command after `--`.";
            return Err(Problem::new("the config has no proofs", next_step));
        }
        let names = Vec::from_iter(declared.iter().map(|proof| proof.name.as_str()));
        if let Some(unknown) = self.names.iter().find(|name| !names.contains(&name.as_str())) {
            let next_step =
                format!("Use one of: {}. A command goes after `--`.", text::some_of(&names, 20));
            return Err(Problem::new(
                format!("there is no proof `{}`", printable(unknown)),
                next_step,
            ));
        }
        Ok(declared
            .iter()
            .filter(|it| self.names.is_empty() || self.names.contains(&it.name))
            .collect())
    }

    /// The command after `--`, as a proof. If the config has that very command, it is that proof.
    fn own_proof(&self, runner: &Runner<'_>, declared: &[Check]) -> Result<Option<Check>> {
        let command = match self.command.as_slice() {
            [] => return Ok(None),
            [script] => script.trim().to_owned(),
            words => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
        };
        if command.is_empty() {
            return Err(Problem::new("the command after `--` is empty", "Say what to run."));
        }
        let here = files::canonical(&runner.worktree.environment.working_dir);
        let is_same = |proof: &&Check| {
            proof.command.trim() == command
                && files::canonical(&runner.folder(proof.cwd.as_deref())) == here
        };
        let cwd = Some(runner.worktree.project.display(&here)).filter(|folder| !folder.is_empty());
        let own = || Check {
            name: "the command".to_owned(),
            command: command.clone(),
            cwd,
            ..Check::of_kind(CheckKind::Proof)
        };
        Ok(Some(declared.iter().find(is_same).cloned().unwrap_or_else(own)))
    }
}

/// Ties each criterion to all the proofs, and returns the criteria in their new states.
fn tie(
    ledger: &Ledger,
    criteria: &[Criterion],
    results: &[(&Check, Outcome)],
    declared: &[Check],
    worktree: &Worktree<'_>,
) -> Result<Vec<Criterion>> {
    if criteria.is_empty() {
        return Ok(Vec::new());
    }
    let ties = Vec::from_iter(results.iter().map(|(proof, _)| Tie {
        proof: declared.contains(proof).then(|| proof.name.clone()),
        command: redacted(proof),
        definition: definition(proof),
        checkout: worktree.project.root.clone(),
        tied_at: clock::micros_now(),
    }));
    let have_passed = results.iter().all(|(_, outcome)| outcome.has_passed());
    criteria
        .iter()
        .try_for_each(|it| ledger.tie(it, &ties, have_passed))
        .map_err(mention_sandbox)?;
    let mut judged = criteria::judged(ledger, worktree)?;
    judged.retain(|now| criteria.iter().any(|it| it.id == now.id));
    Ok(judged)
}

/// The command as it can be repeated from the project's root, without its secrets.
fn redacted(proof: &Check) -> String {
    secrets::redact(&proof.command_line(), &mut BTreeSet::new())
}

/// A proof that calls `prove` does not fail for being the one that runs.
fn has_failed(outcome: &Outcome) -> bool {
    !matches!(
        outcome.ending,
        Ending::Passed
            | Ending::Reused
            | Ending::Unsettled
            | Ending::NotRun(RunFailure::AlreadyRunning)
    )
}

fn line(proof: &Check, outcome: &Outcome) -> String {
    let more = match outcome.ending {
        Ending::Reused => " on these files already; --force runs it again".to_owned(),
        Ending::Failed | Ending::Broke => {
            format!(": {}", outcome.full_detail().lines().next().unwrap_or(""))
        }
        _ => String::new(),
    };
    format!("{} {}{more}", proof.name, proofs::summary(outcome))
}

fn as_json((proof, outcome): &(&Check, Outcome)) -> Value {
    let (state, detail) = match outcome.ending {
        Ending::Passed | Ending::Reused => (ProofState::Passed, None),
        Ending::Failed | Ending::Broke | Ending::Unreadable => {
            (ProofState::Failed, Some(outcome.full_detail()))
        }
        Ending::Unsettled => (ProofState::Stale, Some(outcome.detail.as_str())),
        Ending::NotRun(_) | Ending::NothingToCheck => {
            (ProofState::NotRun, Some(outcome.detail.as_str()))
        }
    };
    json!({
        "name": proof.name,
        "command": redacted(proof),
        "state": state,
        "seconds": matches!(state, ProofState::Passed | ProofState::Failed).then_some(outcome.seconds),
        "ran": state != ProofState::NotRun && outcome.ending != Ending::Reused,
        "detail": detail,
    })
}
