//! A context that is wiped, compacted or new to a subagent.

use ghost_runtime::agents::live::{Reply, Request, SUMMARY};

use super::harness::*;
use crate::support::{assert_contains, assert_lacks};

const RESET: &str = "CONTEXT RESET DETECTED";
const CONSTRAINT: &str = "leave the billing tables alone";
const RECORD_CONSTRAINT: &str = "--constraint 'leave the billing tables alone'";

fn first_turn() -> Vec<Step> {
    through_the_gate([record(RECORD_CONSTRAINT), shell("mkdir before"), say("Done.")])
}

fn gated_again() -> [Step; 3] {
    [shell("mkdir forgotten"), read_listed(), shell("mkdir reread")]
}

fn assert_locked_again_by(client: &'static str, command: &str, next_prompt: &str) -> Talk {
    let trial = Trial::new(client);
    let steps = first_turn().into_iter().chain(gated_again());
    let talk = trial.converse(&[PROMPT, command, next_prompt], in_order(steps));
    trial.assert_made(&["before", "reread"], &["too-early", "forgotten"]);
    talk
}

fn first_request_after_the_command(talk: &Talk) -> &str {
    &talk.0.requests.iter().find(|request| request.turn == 2).unwrap().text
}

on_clients!(clear_locks_the_gate_and_starts_an_empty_ledger: claude);
fn clear_locks_the_gate_and_starts_an_empty_ledger(client: &'static str) {
    let talk = assert_locked_again_by(client, "/clear", "Start over.");
    let after = first_request_after_the_command(&talk);
    assert_contains(after, RESET);
    assert_lacks(after, CONSTRAINT);
}

on_clients!(manual_compaction_locks_the_gate_and_recaps_the_ledger: claude);
fn manual_compaction_locks_the_gate_and_recaps_the_ledger(client: &'static str) {
    let talk = assert_locked_again_by(client, "/compact", "Carry on.");
    let after = first_request_after_the_command(&talk);
    for wanted in [SUMMARY, RESET, CONSTRAINT] {
        assert_contains(after, wanted);
    }
}

on_clients!(compaction_in_mid_turn_locks_the_gate_and_recaps_the_ledger);
fn compaction_in_mid_turn_locks_the_gate_and_recaps_the_ledger(client: &'static str) {
    // Near each client's limit, and not past it.
    let tokens = match client {
        "claude" => 990_000,
        "qwen" => 172_000,
        _ => 600_000,
    };
    let mut before = first_turn();
    before.push(step(move |_| Reply { tokens, ..Reply::shell("echo filling") }));
    let mut before = before.into_iter();
    let mut after = in_order(gated_again());
    let mut waits = 0..5;
    let model = |request: &Request| match before.next() {
        Some(step) => step(request),
        // A client may compact in the background.
        None if !request.text.contains(SUMMARY) && waits.next().is_some() => {
            Reply::shell("sleep 1")
        }
        None => after(request),
    };
    let trial = Trial::new(client);
    // Pi would keep all of so short a conversation.
    trial.sandbox.write(".pi/settings.json", r#"{"compaction": {"keepRecentTokens": 1}}"#);
    // Gemini compresses only what came before the latest prompt.
    let talk = trial.converse(&[PROMPT, "Carry on."], model);
    trial.assert_made(&["before", "reread"], &["too-early", "forgotten"]);
    let last = &talk.0.requests.last().unwrap().text;
    assert_contains(last, SUMMARY);
    let after_reset = last.split_once(RESET).map(|(_, after)| after);
    assert_contains(after_reset.expect("the model was not told of the reset"), CONSTRAINT);
}

on_clients!(a_subagent_is_gated_and_briefed_on_its_own: claude, codex, copilot, qwen, opencode, opencode2, kilo);
fn a_subagent_is_gated_and_briefed_on_its_own(client: &'static str) {
    let mut steps = through_the_gate([record(RECORD_CONSTRAINT)]);
    steps.extend(delegate(client));
    steps.push(shell("mkdir parent-goes-on"));
    let mut parent = in_order(steps);
    let mut subagent = in_order(gated_again());
    let is_parent = |request: &Request| request.text.contains(PROMPT);

    let trial = Trial::new(client);
    let talk = trial.converse(&[PROMPT], |request| {
        if is_parent(request) { parent(request) } else { subagent(request) }
    });
    trial.assert_made(&["reread", "parent-goes-on"], &["too-early", "forgotten"]);
    // Qwen Code passes on no context at a subagent's start, so it comes after the first tool.
    let mut own = talk.0.requests.iter().filter(|request| !is_parent(request));
    let briefing = &own.nth(if client == "qwen" { 2 } else { 0 }).unwrap().text;
    assert_contains(briefing, CONSTRAINT);
    assert_eq!(trial.prompts_recorded(), 1);
}
