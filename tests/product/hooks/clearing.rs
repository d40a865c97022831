//! After `/clear`, the last session's work is offered, and is taken over only when asked for.

use std::time::Duration;

use serde_json::json;

use super::agent::Agent;
use super::gated;
use crate::support::{Sandbox, assert_contains, assert_lacks, backdate, files_under};

const OFFER: &str = "LAST SESSION";

fn half_done<'a>(sandbox: &'a Sandbox, platform: &'static str) -> Agent<'a> {
    let agent = Agent::working(sandbox, platform);
    agent.ledger(&[
        "--goal",
        "Export\nCSV",
        "--criterion",
        "AC1=has a header",
        "--criterion",
        "AC2=quotes commas",
    ]);
    agent.ledger(&[
        "--constraint",
        "do not tag",
        "--forbid",
        "git tag",
        "--correction",
        "docs=ship docs",
        "--decision",
        "d=use std",
    ]);
    meet(&agent, "AC1", "AC2");
    agent
}

fn meet(agent: &Agent, met: &str, failed: &str) {
    let claim = |id, verdict| {
        format!("  - claim: so\n    criterion: {id}\n    evidence: seen\n    verdict: {verdict}\n")
    };
    let second = if failed.is_empty() { String::new() } else { claim(failed, "fail") };
    let block = format!(
        "[completion-check]\n- claim-evidence-map:\n{}{second}- unverified: none",
        claim(met, "pass")
    );
    let mut check = agent.sandbox.command(agent.sandbox.runtime_path());
    crate::support::run(check.args(["ledger", "check", "--session-id", &agent.session]), block)
        .success();
}

#[test]
fn one_line_offers_the_work_and_its_command_takes_it_over() {
    let sandbox = gated("");
    let next = half_done(&sandbox, "claude").in_session("s2");
    let context = next.start("clear").context();
    let line = context.lines().find(|line| line.starts_with(OFFER)).unwrap();
    assert_contains(line, "goal: Export CSV; unmet criteria: AC2 (quotes commas).");
    next.prompt("something else");
    next.read("rules.md");
    assert_eq!(next.ledger(&["--snapshot"]).json()["current_goal"], "");
    assert_eq!(next.shell("git tag v1").denial(), None);

    let arguments: Vec<_> = line.split_once("ghost-runtime ").unwrap().1.split(' ').collect();
    for _ in 0..2 {
        assert_contains(&sandbox.runtime(&arguments).success().stdout, "Decisions: d: use std");
    }
    let taken = next.ledger(&["--snapshot"]).json();
    assert_eq!(
        taken["acceptance_criteria"],
        json!([{"id": "AC2", "summary": "quotes commas", "source": "user-explicit", "admitted": true, "status": "unmet"}])
    );
    assert_eq!(
        (&taken["constraints"], &taken["conduct_feedback"]),
        (&json!(["do not tag"]), &json!([]))
    );
    next.shell("git tag v1").denies("do not tag");
    assert_lacks(&next.start("compact").context(), OFFER);
}

#[test]
fn taking_over_loses_nothing_and_refuses_what_is_not_there() {
    let sandbox = gated("");
    half_done(&sandbox, "claude");
    let other = Agent::new(&sandbox, "codex");
    other.ledger(&["--criterion", "AC2=is fast"]);
    let text = other.ledger(&["--take-over", "claude/s1", "--goal", "Export TSV"]).stdout;
    for wanted in ["Goal: Export TSV", "AC2: is fast", "quotes-commas: quotes commas"] {
        assert_contains(&text, wanted);
    }
    for (named, cause) in [
        ("typo", "there is no ledger"),
        ("../../x", "there is no ledger"),
        ("s1", "that is the current session"),
    ] {
        assert_contains(
            &sandbox
                .runtime(&["ledger", "--platform", "codex", "--take-over", named])
                .exits(1)
                .stderr,
            cause,
        );
    }
}

#[test]
fn only_a_clear_after_unfinished_work_brings_an_offer() {
    let sandbox = gated("");
    let agent = half_done(&sandbox, "claude");
    // The second clear follows the first with no prompt between them.
    for id in ["s2", "s3"] {
        agent.in_session(id).start("clear").says("--take-over s1");
    }
    agent.in_session("s3").prompt("a question");
    assert_lacks(&agent.in_session("s4").start("clear").context(), OFFER);

    agent.prompt("back again");
    assert_lacks(&agent.in_session("s5").start("startup").context(), OFFER);
    agent.prompt("finish it");
    meet(&agent, "AC2", "");
    assert_lacks(&agent.in_session("s6").start("clear").context(), OFFER);
}

#[test]
fn a_client_that_drops_the_start_message_gets_the_offer_with_the_prompt() {
    for is_prompt_first in [false, true] {
        let sandbox = gated("");
        let next = half_done(&sandbox, "gemini").in_session("s2");
        is_prompt_first.then(|| next.prompt("hello"));
        next.start("clear");
        next.prompt("go on").says("--take-over s1");
    }
}

#[test]
fn where_a_clear_looks_like_a_launch_only_a_session_just_left_is_offered() {
    let sandbox = gated("");
    let agent = half_done(&sandbox, "copilot");
    agent.in_session("s2").start("new").says("--take-over s1");
    for file in files_under(&agent.state_path("")) {
        backdate(&file, Duration::from_secs(3_600));
    }
    assert_lacks(&agent.in_session("s3").start("new").context(), OFFER);
}
