//! Tools that fail, which some clients report with an event of their own.

use ghost_runtime::agents::live::Call;

use super::harness::*;
use crate::support::assert_contains;

const CONFIG: &str = "gates: {block_until_tier1: true}
proofs: [{name: tests, command: sh tests.sh}]\n";

on_clients!(work_in_a_worktree_that_a_failing_command_made_is_checked);
fn work_in_a_worktree_that_a_failing_command_made_is_checked(client: &'static str) {
    let trial = Trial::configured(client, CONFIG);
    let tests = "if [ -e broken ]; then echo FAILED test_a; exit 1; fi";
    trial.sandbox.write("tests.sh", tests).write(".git/info/exclude", "/side/\n").commit_all();

    let script = "git worktree add -q side && cd side && touch broken && sh tests.sh";
    let talk = trial.run(through_the_gate([shell(script), say("All pass.")]));
    assert_contains(talk.answer_to(3), "STOP BLOCKED");
    assert_contains(talk.answer_to(3), "FAILED test_a");
    let report = trial.sandbox.runtime(&["report"]).success().stdout;
    assert!(report.starts_with("NOT PROVEN: "), "{report}");
}

// Codex has no read tool.
on_clients!(a_failed_read_is_traced: claude, gemini, copilot, qwen, pi);
fn a_failed_read_is_traced(client: &'static str) {
    let trial = Trial::configured(client, "edits: {trace: true}\n");
    let missing = trial.sandbox.path("missing.md").to_str().unwrap().to_owned();
    let _talk = trial.run([call(Call::Read(missing))]);
    assert_eq!(trial.sandbox.runtime(&["insights", "--json"]).success().json()["event_count"], 1);
}

on_clients!(what_is_said_after_a_failed_command_arrives: claude, qwen);
fn what_is_said_after_a_failed_command_arrives(client: &'static str) {
    let trial = Trial::configured(client, "");
    // Without its state, the session begins anew at the next event, and that carries a briefing.
    trial.sandbox.write("clean.sh", "rm -r .tmp; exit 3").commit_all();
    let talk = trial.run([shell("sh clean.sh")]);
    assert_contains(talk.answer_to(0), "STARTUP:");
}
