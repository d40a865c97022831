//! Parallel writers, kills and damaged files.

use std::fs;
use std::process::Stdio;
use std::thread;
use std::time::Instant;

use serde_json::json;

use super::Recording;
use crate::support::{assert_contains, expect_warnings, files_under};

#[test]
fn thirty_two_writers_lose_no_delta() {
    let session = &Recording::new();
    thread::scope(|scope| {
        for writer in 0..32 {
            scope.spawn(move || {
                for turn in 0..10 {
                    let constraint = format!("{writer}.{turn}");
                    session.run(&["--constraint", &constraint, "--correction", "same=rule"]);
                }
            });
        }
    });
    let snapshot = session.snapshot();
    assert_eq!(snapshot["constraints"].as_array().unwrap().len(), 320);
    assert_eq!(snapshot["conduct_feedback"][0]["occurrence_count"], 320);
    assert_eq!(session.events().len(), 320);
}

#[test]
fn a_kill_leaves_the_old_state_or_the_new_one() {
    const KILLS: u32 = 60;
    let session = Recording::new();
    // A large state widens the moment in which a careless write would be torn.
    let padding: Vec<_> = (0..300).map(|line| format!("{line:0>1000}")).collect();
    let state = json!({"padding": padding, "current_goal": "old", "user_intent_summary": "old"});
    session.write("intent-state.json", state.to_string());
    let started = Instant::now();
    session.run(&["--goal", "old"]);
    let whole_run = started.elapsed();

    let mut before = json!("old");
    for kill in 0..KILLS {
        let new = format!("turn {kill}");
        let mut command = session.command(&["--goal", &new, "--summary", &new]);
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        let deadline = Instant::now() + whole_run * kill * 3 / (KILLS * 2);
        let mut sizes = Vec::new();
        while Instant::now() < deadline {
            sizes.extend(
                fs::metadata(session.ledger.session.dir().join("intent-state.json"))
                    .map(|metadata| metadata.len()),
            );
            thread::yield_now();
        }
        let _ = child.kill();
        child.wait().unwrap();

        assert!(sizes.iter().all(|&size| size > 300_000), "a reader saw a partial file");
        let state = session.state();
        assert!(state["current_goal"] == before || state["current_goal"] == new);
        assert_eq!(state["user_intent_summary"], state["current_goal"]);
        assert_eq!(state["padding"], json!(padding));
        before = state["current_goal"].clone();
    }
    assert_eq!(session.run(&["--goal", "after"]).stderr, "");
}

fn truncated() -> (Recording, String) {
    let session = Recording::new();
    session.run(&["--goal", "Export CSV"]);
    session.run(&["--constraint", "the latest"]);
    let half = session.read("intent-state.json")[..100].to_owned();
    session.write("intent-state.json", &half);
    (session, half)
}

fn set_aside(session: &Recording) -> Vec<String> {
    let files = files_under(session.ledger.session.dir()).into_iter();
    let damaged = files.filter(|file| file.to_string_lossy().contains(".damaged-"));
    damaged.map(|file| fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn a_truncated_state_is_set_aside_and_restored_with_a_notice() {
    let _warnings = expect_warnings(&["was damaged"]);
    for flags in [&["--snapshot"][..], &["--non-goal", "PDF", "--snapshot"]] {
        let (session, half) = truncated();
        let ran = session.run(flags);
        assert_contains(&ran.stderr, "intent-state.json was damaged. It was renamed to");
        assert_eq!(ran.json()["constraints"], json!(["the latest"]));
        assert_eq!(session.state()["current_goal"], "Export CSV");
        assert_eq!(set_aside(&session), [half]);
        assert_eq!(session.run(&["--snapshot"]).stderr, "");
    }
}

#[test]
fn hooks_read_the_copy_and_the_next_prompt_gets_the_notice() {
    let (session, _) = truncated();
    assert_contains(
        &session
            .ledger
            .recap(&session.ledger.criteria().unwrap(), "ledger", 9_000)
            .unwrap()
            .unwrap(),
        "the latest",
    );
    let notices = session.ledger.record_input("next").unwrap();
    assert_contains(&notices[0], "restored from its last good copy");
}

#[test]
fn damage_with_no_copy_is_kept_and_reported() {
    let _warnings = expect_warnings(&["was damaged"]);
    let session = Recording::new();
    session.write("intent-state.json", "[1]");
    assert_contains(&session.run(&["--goal", "anew"]).stderr, "started over");
    assert_eq!(set_aside(&session), ["[1]"]);
}

#[test]
fn prompts_leave_no_stray_file_and_a_state_emptied_by_a_power_cut_comes_back() {
    let _warnings = expect_warnings(&["was damaged"]);
    let session = Recording::new();
    session.run(&["--goal", "Export CSV"]);
    let files = files_under(session.ledger.session.root());
    for _ in 0..3 {
        session.ledger.record_input("go on").unwrap();
    }
    assert_eq!(files_under(session.ledger.session.root()), files);
    assert_eq!(session.state()["last_intake_source"], "hook");
    session.write("intent-state.json", "");
    assert_eq!(session.snapshot()["current_goal"], "Export CSV");
}

#[test]
fn a_torn_event_does_not_swallow_the_next() {
    let session = Recording::new();
    session.write("intent-events.jsonl", r#"{"event": "user-inp"#);
    session.run(&["--input", "hello"]);
    assert_eq!(session.run(&["--security", "block"]).stderr, "");
}

#[test]
fn a_failed_intake_names_the_file_and_the_next_one_succeeds() {
    let session = Recording::new();
    let state = session.ledger.session.dir().join("intent-state.json");
    fs::create_dir_all(&state).unwrap();
    assert_contains(
        &session.ledger.record_input("a").unwrap_err().to_string(),
        "intent-state.json",
    );
    fs::remove_dir(&state).unwrap();
    session.ledger.record_input("b").unwrap();
    assert!(session.ledger.exists());
}
