//! Behaviour that users of the Python harness and of Ghost-ALICE rely on.

use serde_json::json;

use super::agent::Agent;
use super::{gated, installed};
use crate::support::{assert_contains, assert_lacks, expect_warnings, run};

#[test]
fn the_prompt_gate_asks_for_the_rules_before_any_reply() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    agent.prompt("a question").says("unread. Read each file in full, before responding:");
}

#[test]
fn failures_in_a_report_of_the_users_own_are_raised_once() {
    let generator = cfg!(unix).then_some("type: generated, source: cat rules.md");
    for source in ["source: rules.md"].into_iter().chain(generator) {
        let sandbox = installed(&format!("tiers: {{tier1: [{{name: infra-report, {source}}}]}}"));
        sandbox.write(
            "rules.md",
            "# Report\n- [OK] disk\n- [FAIL] db: down\n- [WARN] old\n  [FAIL] dns\n",
        );
        let agent = Agent::new(&sandbox, "claude");
        agent.read_listed(&agent.start("startup").context());
        let context = agent.prompt("hello").context();
        assert_contains(&context, "ACTION REQUIRED: 2 checks failed");
        assert_contains(&context, "\n[FAIL] db: down\n[FAIL] dns\n");
        assert_lacks(&agent.prompt("again").context(), "ACTION REQUIRED");
    }
}

#[test]
fn the_built_in_report_counts_each_failure_once() {
    let sandbox = installed(
        "tiers: {tier1: [{name: infra-report, type: checks}]}
checks: [{name: db, command: exit 1}, {name: log, command: 'echo [FAIL]'}]",
    );
    let agent = Agent::new(&sandbox, "claude");
    agent.read_listed(&agent.start("startup").context());
    agent.prompt("hello").says("ACTION REQUIRED: 1 check failed");
}

#[test]
fn a_placeholder_among_the_listed_criteria_is_skipped() {
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    let check = |listed: &str, cited: &str| {
        let block = format!(
            "[completion-check]\n- acceptance-criteria:\n  - {listed}\n- claim-evidence-map:\n  - claim: so\n    \
             criterion: {cited}\n    evidence: seen\n    verdict: pass\n- unverified: none"
        );
        run(sandbox.command(sandbox.runtime_path()).args(["ledger", "check"]), block).code.unwrap()
    };
    assert_eq!(check("<criterion-id>: <condition>", "AC1"), 0);
    agent.ledger(&["--criterion", "AC1=works"]);
    assert_eq!([check("AC9: other", "AC1"), check("<id>: <text>", "<id>")], [1, 1]);
    assert_eq!(
        [check("<criterion-id>: <condition> [source: user]", "AC1"), check("id: <id>", "AC1")],
        [0, 0]
    );
}

#[test]
fn a_prompt_event_with_no_prompt_leaves_the_pointer() {
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    let pointer = || sandbox.read(".tmp/session-intent/claude/current-session.json");
    let before = pointer();
    for (id, prompt) in [("s1", json!("")), ("s2", json!("")), ("s3", json!(null))] {
        agent.in_session(id).send("prompt", json!({ "prompt": prompt }));
        assert_eq!(pointer(), before);
    }
    agent.in_session("s2").prompt("hello");
    assert_contains(&pointer(), "\"s2\"");
}

#[test]
fn the_recap_has_the_hints_and_shows_how_to_withdraw_by_id() {
    let _warnings = expect_warnings(&["so nothing was removed"]);
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&[
        "--constraint",
        "do not tag",
        "--forbid",
        "git tag",
        "--constraint",
        "be brief",
        "--non-goal",
        "PDF",
    ]);
    agent.ledger(&[
        "--constraint",
        "C7=no crates",
        "--constraint",
        "n=1 at most",
        "--constraint",
        "n=2 at least",
    ]);
    agent.ledger(&["--delta-json", r#"{"consumer_hints": {"reviewer": ["mind the locks"]}}"#]);
    let recap = agent.start("compact").context();
    assert_contains(&recap, "Hints: for reviewer: mind the locks");
    assert_contains(
        &recap,
        "ledger --platform claude --session-id s1 --withdraw-constraint ID, or --withdraw-non-goal ID",
    );

    let id_of =
        |text: &str| recap.split_once(&format!("{text} [")).unwrap().1.split(']').next().unwrap();
    agent.ledger(&[
        "--withdraw-constraint",
        id_of("do not tag"),
        "--withdraw-constraint",
        "C7",
        "--withdraw-non-goal",
        id_of("PDF"),
    ]);
    // The id does not pass to another constraint, and one that two share lifts neither.
    agent.ledger(&["--withdraw-constraint", id_of("do not tag"), "--withdraw-constraint", "n"]);
    let left = agent.ledger(&["--snapshot"]).json();
    assert_eq!(
        (&left["constraints"], &left["non_goals"]),
        (&json!(["be brief", "n=1 at most", "n=2 at least"]), &json!([]))
    );
    agent.read("rules.md");
    assert_eq!(agent.shell("git tag v1").denial(), None);
}
