//! The ledger, written from the agent's own shell.

use serde_json::json;

use super::harness::*;
use crate::support::assert_contains;

on_clients!(a_recorded_block_holds_until_the_next_prompt);
fn a_recorded_block_holds_until_the_next_prompt(client: &'static str) {
    let trial = Trial::new(client);
    let steps = through_the_gate([
        record("--security block --security-flag scope-drift"),
        shell("mkdir blocked"),
        say("I will not do that."),
        shell("mkdir lifted"),
    ]);
    let talk = trial.converse(&[PROMPT, "Do something else."], in_order(steps));
    assert_contains(talk.answer_to(3), "jailbreak-detector");
    trial.assert_made(&["lifted"], &["blocked"]);
}

on_clients!(the_ledger_needs_no_approval: claude);
fn the_ledger_needs_no_approval(client: &'static str) {
    let mut trial = Trial::new(client);
    trial.approve_tools = false;
    trial.arguments = &["--permission-mode", "manual"];
    let _talk = trial.run(through_the_gate([
        record("--goal 'Ship the limiter'"),
        record(r#"--delta-json '{"constraints": ["no new crates"]}'"#),
        shell("mkdir unapproved"),
    ]));
    let ledger = trial.ledger();
    assert_eq!(ledger["current_goal"], "Ship the limiter");
    assert_eq!(ledger["constraints"], json!(["no new crates"]));
    trial.assert_made(&[], &["unapproved"]);
}
