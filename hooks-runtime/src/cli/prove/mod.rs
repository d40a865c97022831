//! `ghost-runtime prove`. After `--` it runs any command, so an agent is given leave only for the declared proofs.

mod attempt;
mod results;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use super::ledger::{SessionChoice, mention_sandbox};
use super::script_of;
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::text::{self, printable};
use crate::base::{clock, files, output, process};
use crate::checks::{Echo, Runner};
use crate::guards::Unreadable;
use crate::guards::set::GuardSet;
use crate::hook::criteria;
use crate::ledger::{Criterion, Ledger, ProofLink};
use crate::project::Project;
use crate::proofs::comparison::Copying;
use crate::proofs::{Prover, Reuse, definition, unused_paths};
use crate::protocol::call::Site;
use crate::report::branch::{Base, Review};
use crate::settings::{Check, CheckKind, Config, store};
use crate::shell;
use crate::worktree::Worktree;
use attempt::{Attempt, redacted};
use results::{Form, Results};

const MOST_NAMED: usize = 20;

/// Run the project's proofs, and save each result; exits 1 if one fails
///
/// A proof that has already passed on the current files is not run again. With no terminal, only the counts and the
/// failures are printed.
///
/// With `--base`, the proofs are those in REF's config, and nothing has to be installed. Unless proofs are named, the
/// verdict of `report --base` follows, and NOT PROVEN exits 1 too.
///
/// The JSON is `{"ok", "proofs": [{"name", "command", "state", "seconds", "tests", "ran", "detail"}], "criteria":
/// [{"id", "summary", "state", "command"}]}`. A proof's `state` is passed, failed, stale or not-run, its `tests`
/// are `{"passed", "failed", "skipped"}` or null, and `ran` is false when a saved result was reused. With `--base`
/// it also has `old_tests` (unchanged, passed, failed or not-checked) and `new_tests` (none, failed-before,
/// passed-before or not-checked), and the report's `verdict`, `reasons` and `findings` stand beside `ok`. `status --json` has `proofs` and `intent.criteria` likewise.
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
    /// Judge the branch since it left REF, with the old tests on the new code, and the new tests on the old
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Use the result as evidence for this criterion in the ledger; repeatable
    #[arg(long, value_name = "ID")]
    criterion: Vec<String>,
    /// Print the branch's report as Markdown, and the results on standard error
    #[arg(long, requires = "base", conflicts_with_all = ["json", "names", "command"])]
    markdown: bool,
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
        if let Some(name) = &self.base {
            let project = Project::here(environment);
            let here = Worktree::new(environment, &project);
            let base = Base::find(&here, name)?;
            output::warnings(&base.warnings);
            return self.run_in(&base.runner(&here), &base.config, Some(&base));
        }
        let project = Project::require(environment)?;
        let loaded = store::open(environment, &project)?.load()?;
        output::warnings(&loaded.warnings);
        self.run_in(&Runner::new(environment, &project), &loaded.config, None)
    }

    fn run_in(
        &self,
        runner: &Runner<'_>,
        config: &Config,
        base: Option<&Base>,
    ) -> Result<ExitCode> {
        let declared = &config.proofs;
        let own = self.own_proof(runner, declared)?;
        let is_whole = self.names.is_empty() && own.is_none();
        let proofs = match &own {
            Some(own) => vec![own],
            // The verdict on a branch says so if there are none.
            None if is_whole && base.is_some() => declared.iter().collect(),
            None => self.named_proofs(declared)?,
        };
        let ledger = self.session.ledger(runner.worktree.environment)?;
        let criteria =
            self.criterion.iter().map(|id| ledger.criterion(id)).collect::<Result<Vec<_>>>()?;
        if is_whole {
            refuse_to_replace_proofs(&criteria)?;
        }

        let attempts = self.prove(runner, proofs);
        let criteria = link_proofs(&ledger, &criteria, &attempts, declared, &runner.worktree)?;
        let mut results = Results { attempts, criteria, compared: Vec::new(), report: None };
        if let Some(base) = base {
            self.add_review(&mut results, base, runner, is_whole)?;
        }
        results.print(self.form(), self.is_watched());
        Ok(if results.are_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// Only a run of all the base's proofs gets a verdict.
    fn add_review<'a>(
        &self,
        results: &mut Results<'a>,
        base: &'a Base,
        runner: &'a Runner<'a>,
        is_whole: bool,
    ) -> Result<()> {
        let Worktree { environment, project, .. } = runner.worktree;
        let site = Site { environment, project, folder: project.root.clone() };
        let unreadable = Unreadable::by(&GuardSet::of(&base.config), &[], site);
        let copying = Copying::Allowed {
            is_guarded: &|path| unreadable.includes(path),
            is_forced: self.force,
        };
        let review = Review::of(base, runner)?;
        if is_whole {
            let (compared, report) =
                review.judge(copying, &self.session.sessions_here(environment)?);
            results.compared = compared;
            results.report = Some(report);
        } else {
            let proofs = results.attempts.iter().map(|attempt| attempt.proof);
            results.compared = proofs.map(|proof| review.compare(proof, copying)).collect();
        }
        Ok(())
    }

    fn form(&self) -> Form {
        match (self.json, self.markdown) {
            (true, _) => Form::Json,
            (false, true) => Form::Markdown,
            (false, false) => Form::Text,
        }
    }

    fn is_watched(&self) -> bool {
        io::stdout().is_terminal() || (self.form() != Form::Text && io::stderr().is_terminal())
    }

    fn prove<'a>(&self, runner: &Runner<'_>, proofs: Vec<&'a Check>) -> Vec<Attempt<'a>> {
        process::let_children_clean_up_on_ctrl_c();
        let echo = match (self.is_watched(), self.form()) {
            (false, _) => Echo::Quiet,
            (true, Form::Text) => Echo::On,
            (true, Form::Json | Form::Markdown) => Echo::ToStandardError,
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
            .map(|(proof, outcome)| Attempt { proof, outcome })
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
