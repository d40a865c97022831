//! `ghost-runtime prove`. After `--` it runs any command, so an agent is given leave only for the declared proofs.

mod attempt;
mod base;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use serde_json::json;

use super::ledger::{SessionChoice, mention_sandbox};
use super::script_of;
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::text::{self, printable};
use crate::base::{clock, files, output, process};
use crate::checks::{Echo, Runner};
use crate::hook::criteria;
use crate::ledger::{Criterion, Ledger, ProofLink};
use crate::project::Project;
use crate::proofs::{Prover, Reuse, definition, unused_paths};
use crate::settings::{Check, CheckKind, store};
use crate::shell;
use crate::worktree::{MergeBase, Worktree};
use attempt::{Attempt, redacted};

const MOST_NAMED: usize = 20;

/// Run the project's proofs, and save each result; exits 1 if one fails
///
/// A proof that has already passed on the current files is not run again. With no terminal, only the counts and the
/// failures are printed.
///
/// The JSON is `{"ok", "proofs": [{"name", "command", "state", "seconds", "tests", "ran", "detail"}], "criteria":
/// [{"id", "summary", "state", "command"}]}`. A proof's `state` is passed, failed, stale or not-run, its `tests`
/// are `{"passed", "failed", "skipped"}` or null, and `ran` is false when a saved result was reused. With `--base`
/// it also has `old_tests` (unchanged, passed, failed or not-checked) and `new_tests` (none, failed-before,
/// passed-before or not-checked). `status --json` has `proofs` and `intent.criteria` likewise.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime prove
  ghost-runtime prove tests --force
  ghost-runtime prove --base origin/main
  ghost-runtime prove tests --criterion AC1
  ghost-runtime prove --criterion AC2 -- pytest -k nested")]
pub struct ProveCommand {
    /// Proofs in the config [default: all]
    #[arg(value_name = "NAME", conflicts_with = "command")]
    names: Vec<String>,
    /// Run a proof even if it has passed on these files
    #[arg(long)]
    force: bool,
    /// Compare with where the branch left REF: the old tests on the new code, and the new tests on the old
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Use the result as evidence for this criterion in the ledger; repeatable
    #[arg(long, value_name = "ID")]
    criterion: Vec<String>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: SessionChoice,
    /// A command to run here instead. A single argument is run as a shell script
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl ProveCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let project = Project::require(environment)?;
        let loaded = store::open(environment, &project)?.load()?;
        output::warnings(&loaded.warnings);
        let declared = &loaded.config.proofs;
        let runner = Runner::new(environment, &project);

        let own = self.own_proof(&runner, declared)?;
        let proofs = match &own {
            Some(own) => vec![own],
            None => self.named_proofs(declared)?,
        };
        let ledger = self.session.ledger(environment)?;
        let criteria =
            self.criterion.iter().map(|id| ledger.criterion(id)).collect::<Result<Vec<_>>>()?;
        if self.names.is_empty() && own.is_none() {
            refuse_to_replace_proofs(&criteria)?;
        }

        // A base that is not there is refused before anything runs.
        let base_commit =
            self.base.as_ref().map(|name| MergeBase::find(&runner.worktree, name)).transpose()?;

        let is_watched = io::stdout().is_terminal() || (self.json && io::stderr().is_terminal());
        let mut attempts = self.prove(&runner, proofs, is_watched);
        if let Some(commit) = &base_commit {
            let base = MergeBase::at(&runner.worktree, commit)?;
            base::compare(&runner, &loaded.config, base, self.force, &mut attempts);
        }
        if !self.json {
            for line in attempts.iter().flat_map(|attempt| attempt.lines(is_watched)) {
                output::line(printable(&line));
            }
        }

        let criteria = link_proofs(&ledger, &criteria, &attempts, declared, &runner.worktree)?;
        let ok = !attempts.iter().any(Attempt::fails_the_command)
            && criteria.iter().all(Criterion::holds);
        if self.json {
            let proofs: Vec<_> = attempts.iter().map(Attempt::as_json).collect();
            let criteria: Vec<_> = criteria.iter().map(Criterion::as_json).collect();
            output::json(&json!({"ok": ok, "proofs": proofs, "criteria": criteria}));
        } else {
            for criterion in &criteria {
                let command = criterion.command();
                let command = command.as_deref().unwrap_or("");
                output::line(format_args!("{} {}: `{command}`", criterion.id, criterion.state));
            }
        }
        Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn prove<'a>(
        &self,
        runner: &Runner<'_>,
        proofs: Vec<&'a Check>,
        is_watched: bool,
    ) -> Vec<Attempt<'a>> {
        process::let_children_clean_up_on_ctrl_c();
        let echo = match (is_watched, self.json) {
            (false, _) => Echo::Quiet,
            (true, true) => Echo::ToStandardError,
            (true, false) => Echo::On,
        };
        let reuse = if self.force { Reuse::Nothing } else { Reuse::Passes };
        let mut prover = Prover::new(runner).with_echo(echo);
        output::warnings(&unused_paths(&runner.worktree, &proofs));
        let outcomes = prover.prove_all(&proofs, reuse);

        for rewrite in prover.rewrites() {
            output::remark(rewrite);
        }
        let unsaved: Vec<_> = prover
            .problems
            .drain(..)
            .map(|problem| format!("the result was not saved. {}", mention_sandbox(problem)))
            .collect();
        output::warnings(&unsaved);
        proofs
            .into_iter()
            .zip(outcomes)
            .map(|(proof, outcome)| Attempt { proof, outcome, compared: None })
            .collect()
    }

    fn named_proofs<'a>(&self, declared: &'a [Check]) -> Result<Vec<&'a Check>> {
        if declared.is_empty() {
            let next_step = "Add one under `proofs`, with a `name` and a `command`, or give a command after `--`.";
            return Err(Problem::new("the config has no proofs", next_step));
        }
        let names: Vec<_> = declared.iter().map(|proof| proof.name.as_str()).collect();
        if let Some(unknown) = self.names.iter().find(|name| !names.contains(&name.as_str())) {
            let next_step = format!(
                "Use one of: {}. A command goes after `--`.",
                text::some_of(&names, MOST_NAMED)
            );
            return Err(Problem::new(
                format!("there is no proof `{}`", printable(unknown)),
                next_step,
            ));
        }
        Ok(declared
            .iter()
            .filter(|proof| self.names.is_empty() || self.names.contains(&proof.name))
            .collect())
    }

    /// The command after `--`, as a proof. If the config has that very command, it is that proof.
    fn own_proof(&self, runner: &Runner<'_>, declared: &[Check]) -> Result<Option<Check>> {
        if self.command.is_empty() {
            return Ok(None);
        }
        let command = script_of(&self.command).trim().to_owned();
        if command.is_empty() {
            return Err(Problem::new("the command after `--` is empty", "Say what to run."));
        }

        let here = files::canonical(&runner.worktree.environment.working_dir);
        let same = declared.iter().find(|proof| {
            proof.command.trim() == command
                && files::canonical(&runner.folder(proof.cwd.as_deref())) == here
        });
        if let Some(same) = same {
            return Ok(Some(same.clone()));
        }

        let folder = runner.worktree.project.display(&here);
        Ok(Some(Check {
            name: "the command".to_owned(),
            command,
            cwd: if folder.is_empty() { None } else { Some(folder) },
            ..Check::of_kind(CheckKind::Proof)
        }))
    }
}

/// Someone who means to try a criterion again must not replace its command unawares.
fn refuse_to_replace_proofs(criteria: &[Criterion]) -> Result<()> {
    for criterion in criteria {
        if let Some(command) = criterion.command() {
            let cause = format!("criterion {} already has the command `{command}`", criterion.id);
            return Err(Problem::new(cause, "Name the proof, or give the command after `--`."));
        }
    }
    Ok(())
}

/// Links each criterion to all the proofs, and returns the criteria in their new states.
fn link_proofs(
    ledger: &Ledger,
    criteria: &[Criterion],
    attempts: &[Attempt<'_>],
    declared: &[Check],
    worktree: &Worktree<'_>,
) -> Result<Vec<Criterion>> {
    if criteria.is_empty() {
        return Ok(Vec::new());
    }
    let mut links = Vec::new();
    for Attempt { proof, .. } in attempts {
        links.push(ProofLink {
            proof: declared.contains(proof).then(|| proof.name.clone()),
            command: redacted(proof),
            definition: definition(proof),
            part_of: whole_of(proof, declared).map(definition),
            checkout: worktree.project.root.clone(),
            linked_at: clock::micros_now(),
        });
    }
    let have_passed = attempts.iter().all(|attempt| attempt.outcome.has_passed());
    for criterion in criteria {
        ledger.link_proofs(criterion, &links, have_passed).map_err(mention_sandbox)?;
    }

    let mut judged = criteria::judged(ledger, worktree)?;
    judged.retain(|now| criteria.iter().any(|linked| linked.id == now.id));
    Ok(judged)
}

/// The declared proof of whose tests the agent's own command runs a part.
fn whole_of<'a>(own: &Check, declared: &'a [Check]) -> Option<&'a Check> {
    let folder =
        |proof: &Check| files::without_dots(proof.cwd.as_deref().unwrap_or("").trim().as_ref());
    let mut others = declared.iter().filter(|_| !declared.contains(own));
    others.find(|whole| {
        folder(whole) == folder(own) && shell::is_narrowing(&own.command, &whole.command)
    })
}
