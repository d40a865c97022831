//! A fork goes on with the ledger of the session that it was forked from.

use std::fs;
use std::path::PathBuf;

use ghost_runtime::base::clock;
use serde_json::{Value, json};

use super::agent::{Agent, Reply};
use super::gated;
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings, write_at};

const PARENT: &str = "parent";
const FORK: &str = "fork";

/// A session in which the user has forbidden `git COMMAND`.
fn forbidding<'a>(
    sandbox: &'a Sandbox,
    platform: &'static str,
    id: &str,
    command: &str,
) -> Agent<'a> {
    let agent = Agent::new(sandbox, platform).in_session(id);
    agent.start("startup");
    agent.prompt("begin");
    agent.ledger(&["--goal", &format!("The goal of {id}"), "--criterion", "AC1=has a header"]);
    agent.ledger(&[
        "--constraint",
        &format!("do not {command}"),
        "--forbid",
        &format!("git {command}"),
    ]);
    agent
}

/// The agent in a fork that has not started. The last session to write is not its parent.
fn unstarted_fork<'a>(sandbox: &'a Sandbox, platform: &'static str) -> Agent<'a> {
    forbidding(sandbox, platform, PARENT, "tag");
    let fork = forbidding(sandbox, platform, "other", "stash").in_session(FORK);
    fork.with("transcript_path", json!(transcript_of(&fork, FORK)))
}

fn transcript_of(agent: &Agent, id: &str) -> PathBuf {
    match agent.platform {
        "copilot" => agent.sandbox.home.join(format!(".copilot/session-state/{id}/events.jsonl")),
        _ => agent.sandbox.base.join(format!("transcripts/{id}.jsonl")),
    }
}

fn write_transcript(agent: &Agent, id: &str, records: &[Value]) {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    write_at(&transcript_of(agent, id), lines);
}

fn is_partial(agent: &Agent) -> bool {
    let saved: Value =
        serde_json::from_slice(&fs::read(agent.state_path("gate/sentinel.json")).unwrap()).unwrap();
    saved["state"]["lasting"]["is_partial"].as_bool().unwrap()
}

#[track_caller]
fn assert_goes_on_from_parent(fork: &Agent, start: &Reply) {
    start.says("The goal of parent").says("has a header");
    assert_eq!(start.notice(), "");
    fork.shell("git tag v1").denies("do not tag");
    assert_eq!(fork.ledger(&["--snapshot"]).json()["constraints"], json!(["do not tag"]));
    assert!(!is_partial(fork));
}

fn copied_reply(parent: &str) -> Value {
    json!({"type": "assistant", "forkedFrom": {"sessionId": parent}})
}

fn copilot_notice(message: &str) -> Value {
    json!({"type": "session.info", "data": {"infoType": "fork", "message": message}})
}

fn claude_reply(seconds_ago: i64, cached_tokens: u64) -> Value {
    json!({
        "type": "assistant",
        "timestamp": clock::utc_at(clock::micros_now() - seconds_ago * 1_000_000),
        "message": {"usage": {"input_tokens": 7, "cache_read_input_tokens": cached_tokens, "output_tokens": 3}},
    })
}

#[test]
fn a_fork_goes_on_from_the_parent_that_its_transcript_names() {
    let opening = |parent| json!({"type": "session_meta", "payload": {"forked_from_id": parent}});
    let notices = [
        copilot_notice(r#"Forked from "a" (other) as "b (c)" (parent)."#),
        copilot_notice(r#"Forked from "b (c)" (parent) as "b (c) (2)" (fork)."#),
    ];
    for (platform, source, records) in [
        ("claude", "fork", [copied_reply(PARENT), json!({"type": "user"})]),
        ("qwen", "resume", [copied_reply(PARENT), json!({"type": "system"})]),
        ("codex", "fork", [opening(PARENT), opening("other")]),
        ("copilot", "resume", notices),
    ] {
        println!("{platform}");
        let sandbox = gated("");
        let fork = unstarted_fork(&sandbox, platform);
        write_transcript(&fork, FORK, &records);
        assert_goes_on_from_parent(&fork, &fork.start(source));
    }
}

#[test]
fn claude_codes_parent_is_known_by_the_age_and_the_size_of_its_last_reply() {
    let mut api_error = claude_reply(100, 0);
    api_error["message"]["model"] = "<synthetic>".into();
    // The other session replied at the same time, or has gone on from a copy of the reply, or stopped long before.
    for others_replies in [&[(600, 500)][..], &[(600, 990), (300, 990)], &[(900, 990)]] {
        let sandbox = gated("");
        let fork = unstarted_fork(&sandbox, "claude");
        let others: Vec<_> =
            others_replies.iter().map(|&(age, size)| claude_reply(age, size)).collect();
        write_transcript(&fork, "other", &others);
        write_transcript(&fork, PARENT, &[claude_reply(602, 990), api_error.clone()]);

        let hinted = fork.with("seconds_since_last_response", 600).with("context_tokens", 1_000);
        assert_goes_on_from_parent(&fork, &hinted.start("fork"));
    }
}

#[test]
fn a_payload_can_name_the_parent_and_the_two_ledgers_then_go_their_own_ways() {
    let sandbox = gated("");
    let fork = unstarted_fork(&sandbox, "custom").with("forked_from", PARENT);
    assert_goes_on_from_parent(&fork, &fork.start("fork"));

    fork.ledger(&["--delta-json", r#"{"withdrawn_constraints": ["do not tag"]}"#]);
    // A plugin may announce the fork again when it is resumed.
    fork.start("fork");
    fork.read("rules.md");
    assert_eq!(fork.shell("git tag v1").denial(), None);
    fork.in_session(PARENT).shell("git tag v1").denies("do not tag");
}

#[test]
fn a_fork_of_an_unknown_parent_goes_on_from_the_last_session_and_says_so() {
    let _warnings = expect_warnings(&["that the agent does not name"]);
    for platform in ["claude", "codex"] {
        let sandbox = gated("");
        let fork = unstarted_fork(&sandbox, platform);
        assert_contains(&fork.start("fork").notice(), "the last one, other.");
        fork.shell("git stash").denies("do not stash");
    }
}

#[test]
fn a_parent_without_a_ledger_leaves_nothing() {
    let sandbox = gated("");
    let fork = unstarted_fork(&sandbox, "claude").with("forked_from", "never-seen");
    assert_lacks(&fork.start("fork").context(), "The goal of");
    fork.read("rules.md");
    assert_eq!(fork.shell("git tag v1; git stash").denial(), None);
}

#[test]
fn a_fork_that_has_worked_and_lost_its_state_is_no_new_fork() {
    let notice = copilot_notice(r#"Forked from "a" (parent) as "b" (fork)."#);
    for (platform, records) in [
        ("qwen", [copied_reply(PARENT), json!({"type": "assistant"})]),
        ("copilot", [notice, json!({"type": "assistant.message"})]),
    ] {
        let sandbox = gated("");
        let fork = unstarted_fork(&sandbox, platform);
        write_transcript(&fork, FORK, &records);
        fork.start("resume");
        assert_eq!(fork.ledger(&["--snapshot"]).json()["constraints"], json!([]));
        assert!(is_partial(&fork));
    }
}

#[test]
fn prohibitions_hold_in_a_fork_of_a_session_whose_ledger_was_deleted() {
    let _warnings = expect_warnings(&["What was forbidden is still enforced"]);
    let sandbox = gated("");
    let parent = forbidding(&sandbox, "claude", PARENT, "tag");
    parent.read("rules.md");
    fs::remove_dir_all(sandbox.path(".tmp")).unwrap();

    let fork = parent.in_session(FORK).with("forked_from", PARENT);
    fork.start("fork");
    fork.shell("git tag v1").denies("do not tag");
}

#[test]
fn prohibitions_hold_in_a_fork_of_a_ledger_that_is_too_large_to_take_over() {
    let _warnings = expect_warnings(&["could not take over all of the ledger"]);
    let sandbox = gated("");
    let parent = forbidding(&sandbox, "claude", PARENT, "tag");
    for batch in 0..4 {
        let goals: Vec<_> =
            (0..10).map(|n| format!("{batch} {n} {}", "word ".repeat(380))).collect();
        parent.ledger(&["--delta-json", &json!({"non_goals": goals}).to_string()]);
    }

    let fork = parent.in_session(FORK).with("forked_from", PARENT);
    fork.start("fork");
    fork.shell("git tag v1").denies("do not tag");
}
