//! `ghost-runtime ledger check`.

use std::process::ExitCode;

use crate::base::problem::Result;
use crate::base::{limits, output};
use crate::cli::standard_input::StandardInput;
use crate::hook::criteria;
use crate::hook::running_turn::RunningTurn;
use crate::ledger::{Answer, Ledger};
use crate::proofs::{self, command_to_prove};
use crate::settings::store;
use crate::worktree::Worktree;

pub fn run(ledger: &Ledger, worktree: &Worktree<'_>, as_json: bool) -> Result<ExitCode> {
    let reply = StandardInput::default().text(limits::FILE_BYTES)?;
    output::warnings(&ledger.repair().map_err(super::mention_sandbox)?);
    let criteria = criteria::judged(ledger, worktree)?;
    let faults = unpassed_proofs(ledger, worktree);
    let answer = ledger.check(&reply, &criteria, faults).map_err(super::mention_sandbox)?;

    print(&answer, as_json);
    Ok(if answer.accepted { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print(answer: &Answer, as_json: bool) {
    match &answer.reason {
        Some(reason) if !as_json => output::remark(format_args!("error: {reason}")),
        _ => output::report(answer, as_json),
    }
}

/// A stop would run these, which this command may not do. Where no hook tells us what the session has
/// changed, every proof is due.
fn unpassed_proofs(ledger: &Ledger, worktree: &Worktree<'_>) -> Vec<String> {
    let due = match RunningTurn::of(&ledger.session, worktree) {
        Some(turn) => turn.into_due_proofs(worktree),
        // A ledger can be used in a folder that has no config.
        None => match store::open(worktree.environment, worktree.project)
            .and_then(|store| store.load())
        {
            Ok(loaded) => loaded.config.proofs,
            Err(_) => Vec::new(),
        },
    };
    let mut faults = Vec::new();
    for proof in &due {
        if !proof.optional && !proofs::has_passed(worktree, proof) {
            faults.push(format!(
                "The proof `{}` has not passed on these files. Run: {}",
                proof.name,
                command_to_prove(proof)
            ));
        }
    }
    faults
}
