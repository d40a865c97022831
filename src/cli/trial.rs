//! The wizard's first run of the proofs that it has adopted.
//!
//! They run once the install is in place, since a linter may read our files too. So their receipts are true of the
//! files with which the first session starts.

use console::style;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::base::{output, process};
use ghost_runtime::checks::{Echo, Outcome, Runner};
use ghost_runtime::project::{CONFIG_FILE, Project};
use ghost_runtime::proofs::{self, Prover, Reuse};
use ghost_runtime::settings::Check;
use indicatif::{ProgressBar, ProgressStyle};

use super::escaping::escaped;
use super::review::Consent;
use super::wizard;
use crate::adopt::Addition;
use crate::install::Existing;
use crate::install::choices::Choices;

const SPINNER_STEP: std::time::Duration = std::time::Duration::from_millis(100);

pub struct Trial {
    proofs: Vec<Check>,
}

impl Trial {
    /// `None` if there is nothing to try, if nobody can be asked, or if the user declines.
    pub fn offer(choices: &Choices, consent: &Consent) -> Result<Option<Self>> {
        let mut proofs = Vec::new();
        for offer in &choices.adopted {
            if let Addition::Proofs(adopted) = &offer.addition {
                proofs.extend_from_slice(adopted);
            }
        }
        if proofs.is_empty() || consent.dry_run || !consent.can_ask() {
            return Ok(None);
        }
        let is_wanted = wizard::agrees("Try the proofs once they are set up?", true)?;
        output::remark("");
        Ok(is_wanted.then_some(Self { proofs }))
    }

    /// Takes each proof that cannot start out of the config again.
    pub fn run(&self, project: &Project, environment: &Environment) -> Result<()> {
        output::remark("\nTrying the proofs. Ctrl-C skips the rest.");
        process::let_children_clean_up_on_ctrl_c();
        let runner = Runner::new(environment, project);
        let mut prover = Prover::new(&runner).with_echo(Echo::Off);
        let mut unusable = Vec::new();
        for (position, proof) in self.proofs.iter().enumerate() {
            if wizard::require_no_interrupt().is_err() {
                break;
            }
            let spinner = spinner(proof, position, self.proofs.len());
            let outcomes = prover.prove_all(&[proof], Reuse::Passes);
            spinner.finish_and_clear();
            for outcome in &outcomes {
                if tell(proof, outcome) == Fate::LeftOut {
                    unusable.push(proof.name.as_str());
                }
            }
        }
        output::warnings(&prover.rewrites());
        output::warnings(&prover.problems);

        if !unusable.is_empty() {
            let plan = Existing::read(project)?.plan_without_proofs(&unusable, environment)?;
            proofs::keeping_passes(&runner.worktree, CONFIG_FILE, || {
                plan.apply(environment, &mut |_| Ok(()))
            })?;
            output::remark("Once it can start, `ghost-setup upgrade --adopt` offers it again.");
        }
        output::remark("");
        Ok(())
    }
}

#[derive(PartialEq, Eq)]
enum Fate {
    Kept,
    LeftOut,
}

fn tell(proof: &Check, outcome: &Outcome) -> Fate {
    let name = escaped(&proof.name);
    if let Some(obstacle) = &outcome.obstacle {
        let mark = style("✘").red().for_stderr();
        output::remark(format_args!(
            "{mark} {name} cannot start, so it is left out: {}.",
            escaped(&obstacle.to_string())
        ));
        return Fate::LeftOut;
    }
    let summary = escaped(&proofs::summary(outcome));
    if outcome.has_passed() {
        output::remark(format_args!("{} {name} {summary}", style("✔").green().for_stderr()));
    } else {
        let mark = style("!").yellow().for_stderr();
        output::remark(format_args!(
            "{mark} {name} {summary}. It stays, and an agent is sent back only for new failures."
        ));
    }
    Fate::Kept
}

fn spinner(proof: &Check, position: usize, count: usize) -> ProgressBar {
    let look = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
        .unwrap_or(ProgressStyle::default_spinner());
    let text = format!("{} of {count}, {}: {}", position + 1, proof.name, proof.command);
    let spinner = ProgressBar::new_spinner().with_style(look).with_message(escaped(&text));
    spinner.enable_steady_tick(SPINNER_STEP);
    spinner
}
