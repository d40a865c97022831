//! Proofs and their receipts, by `prove` and at a stop.

#![cfg(unix)]

mod against_base;
pub mod calculator;
pub mod copies;
mod counts;
mod criteria;
mod exit_codes;
mod histories;
mod ignored_edits;
mod kinds;
mod obstacles;
mod old_failures;
mod old_tests;
mod output;
mod own_runs;
mod python;
mod receipts;
mod repositories;
mod running;
mod stopping;

use crate::hooks::committed;
use crate::support::Sandbox;

/// It passes unless a file in `src` holds `bad`, and it counts its runs outside the project.
const SUITE: &str = "echo >> ../runs; ! grep -r bad src";

/// A committed project with the proof `tests`, which has `keys` too, and with `more` config.
fn project(keys: &str, more: &str) -> Sandbox {
    with_proofs(&format!("{{name: tests, command: sh suite, {keys}}}"), more)
}

fn with_proofs(proofs: &str, more: &str) -> Sandbox {
    let sandbox = committed(&format!("proofs: [{proofs}]\n{more}"));
    sandbox.write("suite", SUITE).write("src/a.txt", "one\n").write("README.md", "").commit_all();
    sandbox
}

fn runs(sandbox: &Sandbox) -> usize {
    match std::fs::read_to_string(sandbox.base.join("runs")) {
        Ok(runs) => runs.lines().count(),
        // The first run makes the file.
        Err(_) => 0,
    }
}

/// The state of the first proof.
fn state(sandbox: &Sandbox) -> String {
    let status = sandbox.runtime(&["status", "--json"]).success().json();
    status["proofs"][0]["state"].as_str().unwrap().to_owned()
}
