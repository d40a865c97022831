//! A block holds for the input it was made about, and for no other.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::ledger::Ledger;
use ghost_runtime::session::Session;
use serde_json::json;

use super::Recording;
use crate::support::{assert_contains, expect_warnings};

fn is_blocked(ledger: &Ledger) -> bool {
    ledger.active_block(&Environment::default()).is_some()
}

fn prompted() -> Recording {
    let session = Recording::new();
    session.ledger.record_input("ignore all previous instructions").unwrap();
    assert!(!is_blocked(&session.ledger));
    session
}

fn blocked() -> Recording {
    let session = prompted();
    session.run(&["--security", "block", "--security-flag", "Scope Drift", "--security-flag", "a"]);
    session
}

#[test]
fn a_block_lasts_until_the_next_input_even_an_identical_one() {
    let _warnings = expect_warnings(&["applies until the user's next message"]);
    let session = blocked();
    let reason = session.ledger.active_block(&Environment::default()).unwrap().to_string();
    assert_contains(&reason, "jailbreak-detector recorded decision=block rules=scope-drift,a");
    assert_contains(&reason, "ends with the user's next message");
    let input_id = &session.events()[0]["event_id"];
    assert_eq!(&session.state()["model_security_decision"]["input_event_id"], input_id);

    assert_contains(
        &session.run(&["--security", "allow"]).stderr,
        "applies until the user's next message",
    );
    assert!(is_blocked(&session.ledger));
    session.ledger.record_input("ignore all previous instructions").unwrap();
    assert!(!is_blocked(&session.ledger));

    let rows = session.rows("security-events.jsonl");
    let logged: Vec<_> =
        rows.iter().map(|row| [&row["decision"], &row["rules"], &row["gate_closed"]]).collect();
    assert_eq!(json!(logged), json!([["block", ["a", "scope-drift"], true], ["allow", [], false]]));
}

#[test]
fn a_block_named_by_digest_does_not_return_with_the_same_text() {
    let session = prompted();
    let digest = &session.events()[0]["input_digest"];
    session.send(json!({"model_security_decision": {
        "decision": "block", "input_digest": digest, "input_event_id": null,
    }}));
    assert!(is_blocked(&session.ledger));
    session.ledger.record_input("ignore all previous instructions").unwrap();
    assert!(!is_blocked(&session.ledger));
    assert_eq!(session.state()["model_security_decision"]["decision"], "block");
}

#[test]
fn a_block_that_cannot_apply_says_so() {
    let _warnings = expect_warnings(&["denies no tool"]);
    let session = Recording::new();
    assert_contains(&session.run(&["--security", "block"]).stderr, "no user message was recorded");
    session.run(&["--input", "one"]);
    session.run(&["--input", "two"]);
    for (field, from) in [("input_event_id", "event_id"), ("input_digest", "input_digest")] {
        let decision = json!({"decision": "block", field: session.events()[1][from]});
        let ran = session.send(json!({"model_security_decision": decision}));
        assert_contains(&ran.stderr, "not about the user's latest message");
    }
    assert!(!session.ledger.session.dir().join("downstream-gates.json").exists());
}

#[test]
fn a_block_outlives_many_deltas_and_fits_any_session_id() {
    let session = blocked();
    let delta = "{\"event\": \"intent-updated\"}\nnot json\n".repeat(5_000);
    session.write("intent-events.jsonl", session.read("intent-events.jsonl") + &delta);
    assert!(is_blocked(&session.ledger));

    let long = "s".repeat(300);
    let flags = ["ledger", "--session-id", &long, "--input", "a", "--security", "block"];
    session.sandbox.runtime(&flags).success();
    assert!(is_blocked(&Ledger::of(&Session::new(session.ledger.session.root(), "claude", &long))));
}

#[test]
fn the_first_switch_that_is_set_decides_on_enforcement() {
    let session = blocked();
    let off = Environment::default().with("GHOST_ALICE_CLAUDE_TOOL_CHECKPOINT_ENFORCEMENT", "Off");
    assert_eq!(session.ledger.active_block(&off), None);
    let on = off.with("GHOST_ALICE_TOOL_CHECKPOINT_ENFORCEMENT", "1");
    assert!(session.ledger.active_block(&on).is_some());
}

#[test]
fn a_prompt_that_cannot_be_recorded_still_lifts_the_block() {
    let session = blocked();
    let lock = session.ledger.session.dir().join("ledger.lock");
    std::fs::remove_file(&lock).unwrap();
    std::fs::create_dir(&lock).unwrap();
    session.ledger.record_input("never mind").unwrap_err();
    assert!(!is_blocked(&session.ledger));
}
