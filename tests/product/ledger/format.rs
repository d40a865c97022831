//! The files and snapshots are Ghost-ALICE's.

use serde_json::{Value, json};

use super::{ROOT, Recording, installed, keys};
use crate::support::{assert_contains, expect_warnings, fixture};

/// Drops what differs from run to run.
fn comparable(mut snapshot: Value) -> Value {
    for entry in snapshot["conduct_feedback"].as_array_mut().unwrap() {
        entry.as_object_mut().unwrap().retain(|key, _| !key.ends_with("ated_at"));
    }
    if let Some(decision) = snapshot["model_security_decision"].as_object_mut() {
        decision.retain(|key, _| key != "recorded_at" && key != "input_event_id");
    }
    snapshot
}

#[test]
fn every_recorded_case_gives_ghost_alices_snapshot() {
    let _warnings =
        expect_warnings(&["was ignored", "no earlier decision has the id", "denies no tool"]);
    let cases = std::fs::read(fixture("ledger/cases.json")).unwrap();
    let cases: Vec<Value> = serde_json::from_slice(&cases).unwrap();
    assert_eq!(cases.len(), 42);
    let sandbox = installed();
    for case in cases {
        let name = case["name"].as_str().unwrap();
        let ledger = |flags: &[&str]| {
            sandbox.runtime(&[&["ledger", "--session-id", name], flags].concat()).success()
        };
        for step in case["steps"].as_array().unwrap() {
            match step["input"].as_str() {
                Some(input) => ledger(&["--input", input]),
                None => ledger(&["--delta-json", &step["delta"].to_string()]),
            };
        }
        assert_eq!(comparable(ledger(&["--snapshot"]).json()), case["snapshot"], "{name}");
    }
}

#[test]
fn a_turn_writes_the_state_an_event_and_the_pointer() {
    let session = Recording::new();
    let delta = r#"{"current_goal": "é", "constraints": ["b", "a"]}"#;
    let paths = session.run(&["--input", " é🚀", "--delta-json", delta]).json();
    assert_eq!(keys(&paths), ["dir", "events", "security", "state"]);
    assert_eq!(paths["dir"], session.ledger.session.dir().to_str().unwrap());

    let state = session.read("intent-state.json");
    assert!(state.starts_with("{\n  \"acceptance_criteria\": [],\n") && state.ends_with("\n}\n"));
    assert_contains(&state, "\n  \"current_goal\": \"é\",\n");
    let event = &session.events()[0];
    assert_eq!(
        *event,
        json!({
            "ts": session.state()["updated_at"], "event": "user-input-observed", "source": "cli",
            "platform": "claude", "session_id": "s1", "event_id": event["event_id"],
            "input_digest": format!("sha256:{}", ghost_runtime::base::text::sha256_hex(" é🚀")),
            "input_char_count": 3, "intent_delta_status": "recorded",
            "delta_keys": ["constraints", "current_goal"],
            "intent_delta_digest": "sha256:19ce532a50ac65d84d17c0453eb52408c9d5863ad213bb49e5ce0dadfa441995",
        })
    );
    assert_eq!(
        session.sandbox.read_json(&format!("{ROOT}/claude/current-session.json")),
        json!({
            "schema_version": "session-intent-current.v1", "platform": "claude", "session_id": "s1",
            "state_path": paths["state"], "updated_at": event["ts"],
        })
    );
}

#[test]
fn an_older_ledger_opens_in_place_and_whole() {
    let sandbox = installed();
    let file = "old/codex/t1/intent-state.json";
    let stored = json!({
        "schema_version": "session-intent-ledger.v0", "created_at": "2025-01-01T00:00:00Z",
        "constraints": ["None"], "from_a_plugin": {"kept": [1.5]},
        "acceptance_criteria": [{"id": "A", "summary": "old", "source": "system-doc", "owner": "x"}],
    });
    sandbox.write(file, stored.to_string());
    let flags =
        ["--root", "old", "--session-id", "t1", "--constraint", "new", "--criterion", "B=b"];
    sandbox.runtime(&[&["ledger"], &flags[..]].concat()).success();

    let state = sandbox.read_json(file);
    assert_eq!(state["schema_version"], "session-intent-ledger.v1");
    assert_eq!(state["constraints"], json!(["None", "new"]));
    for key in ["created_at", "from_a_plugin"] {
        assert_eq!(state[key], stored[key]);
    }
    assert_eq!(
        state["acceptance_criteria"][0],
        json!({"id": "A", "summary": "old", "source": "system-doc", "owner": "x", "admitted": true, "status": "unmet"})
    );
}
