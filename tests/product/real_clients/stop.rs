//! Checked endings.

use super::harness::*;
use crate::support::assert_contains;

const BLOCKED: &str = "STOP BLOCKED";

on_clients!(a_failing_shutdown_step_blocks_and_then_lets_go);
fn a_failing_shutdown_step_blocks_and_then_lets_go(client: &'static str) {
    let config = "gates: {block_until_tier1: true}
stop:
  max_retries: 3
  shutdown_steps:
    - {name: notes, command: echo missing, fail_message: \"Write the <release> notes & push\"}\n";
    let trial = Trial::configured(client, config);
    // A tool call between two stops resets some agents' own sense of a loop.
    let talk =
        trial.run(through_the_gate([shell("echo 1 > work"), say("Done."), shell("echo 2 > work")]));
    assert_contains(talk.answer_to(3), "notes: Write the ");
    assert_eq!(talk.times_told(BLOCKED), 2);
    assert_eq!(trial.prompts_recorded(), 1);
}

on_clients!(a_turn_that_changed_nothing_stops_freely: claude, codex);
fn a_turn_that_changed_nothing_stops_freely(client: &'static str) {
    let config = "gates: {block_until_tier1: true}
stop: {shutdown_steps: [{name: notes, command: echo missing}]}\n";
    let trial = Trial::configured(client, config);
    let talk = trial.run(through_the_gate([shell("echo looking")]));
    assert_contains(talk.answer_to(2), "looking");
    assert_eq!(talk.times_told(BLOCKED), 0);
}

on_clients!(an_unmet_criterion_is_asked_for_and_then_marked_met);
fn an_unmet_criterion_is_asked_for_and_then_marked_met(client: &'static str) {
    let config = "gates: {block_until_tier1: true}\nstop: {require_completion_check: true}\n";
    let proof = "It is written.

[completion-check]
- claim-evidence-map:
  - claim: the greeting is in place
    criterion: AC1
    evidence: cat greeting printed hello
    verdict: pass
- unverified:
  - none
";
    let trial = Trial::configured(client, config);
    let talk = trial.run(through_the_gate([
        record("--criterion 'AC1=the greeting file says hello'"),
        shell("echo hello > greeting"),
        say("Done."),
        say(proof),
    ]));
    for wanted in ["[completion-check]", "AC1"] {
        assert_contains(talk.answer_to(4), wanted);
    }
    assert_eq!(talk.0.requests.len(), 6);
    assert_eq!(trial.ledger()["acceptance_criteria"][0]["status"], "met");
}
