//! `prune` and the sweep of old gate state remove what is ours, and nothing else.

use std::fs;
use std::time::Duration;

use insta::assert_snapshot;
use serde_json::json;

use super::agent::Agent;
use super::{gated, installed};
use crate::support::{Sandbox, backdate, digests_under, expect_warnings, files_under};

fn age_everything_in(sandbox: &Sandbox) {
    for file in files_under(&sandbox.project) {
        backdate(&file, Duration::from_secs(400 * 24 * 3600));
    }
}

#[test]
fn prune_removes_only_idle_sessions_and_only_when_told() {
    let sandbox = gated("");
    let old = Agent::working(&sandbox, "claude");
    let recent = Agent::working(&sandbox, "codex");
    for file in files_under(&old.state_path("")) {
        backdate(&file, Duration::from_secs(40 * 24 * 3600));
    }
    let prune = |arguments: &[&str]| {
        sandbox.runtime(&[&["prune", "--json", "--older-than"], arguments].concat())
    };
    prune(&["soon"]).exits(2);
    assert_eq!(prune(&["6w"]).success().json()["removed"], json!([]));
    assert_eq!(prune(&["30", "--dry-run"]).success().json()["removed"], json!(["claude/s1"]));
    assert_snapshot!(sandbox.transcript(&["prune --older-than 30d --dry-run"]), @"
    $ ghost-runtime prune --older-than 30d --dry-run
    ----- stdout
      claude/s1
    Would remove 1 session(s); 1 kept.
    ----- exit code 0
    ");
    assert!(old.state_path("").exists());
    assert_eq!(
        prune(&["30d"]).success().json(),
        json!({"dry_run": false, "removed": ["claude/s1"], "kept": 1})
    );
    assert!(!old.state_path("").exists() && recent.state_path("intent-state.json").exists());
}

#[test]
fn old_gate_state_is_swept_and_ledgers_stay() {
    let sandbox = gated("");
    let old = Agent::working(&sandbox, "claude");
    let recent = old.in_session("recent");
    recent.start("startup");
    for path in [old.state_path("gate/sentinel.json"), old.state_path("../last-sweep")] {
        backdate(&path, Duration::from_secs(40 * 24 * 3600));
    }
    old.in_session("new").start("startup");
    assert!(!old.state_path("gate").exists());
    assert!(old.state_path("intent-state.json").exists() && recent.state_path("gate").exists());
}

#[test]
fn folders_that_only_look_like_sessions_are_neither_pruned_nor_swept() {
    let sandbox = gated("");
    for (name, text) in [
        ("src/auth/gate/check.py", "print(1)"),
        ("src/door/gate/lock", "a lock of someone else's"),
        ("src/store/intent-state.json", r#"{"intent": "buy"}"#),
        ("src/audit/intent-events.jsonl", r#"{"session_id": "another"}"#),
        ("claude/fence/gate/sentinel.json", r#"{"context": "night watch"}"#),
        ("claude/fence/gate/manifest.json", r#"{"name": "fence"}"#),
    ] {
        sandbox.write(name, text);
    }
    age_everything_in(&sandbox);
    let before = digests_under(&sandbox.project);
    let pruned = sandbox.runtime(&["prune", "--older-than", "90d", "--root", ".", "--json"]);
    assert_eq!(pruned.success().json(), json!({"dry_run": false, "removed": [], "kept": 0}));
    sandbox.runtime(&["hook", "claude", "session-start", "--root", "."]).success();
    assert!(sandbox.path("claude/last-sweep").exists(), "no sweep was made");
    let after = digests_under(&sandbox.project);
    assert!(before.iter().all(|(file, digest)| after.get(file) == Some(digest)));
}

#[test]
fn every_file_of_a_busy_session_goes_and_other_peoples_files_in_it_stay() {
    let _warnings = expect_warnings(&["was damaged"]);
    let sandbox = installed(
        "tiers: {tier1: [{name: report, type: checks}], tier2: [{name: a, source: rules.md, triggers: [a]}]}\n\
         gates: {tier2_keyword_scan: true}\nedits: {log: true}\nstop: {require_completion_check: true}",
    );
    let tidy = Agent::new(&sandbox, "claude").in_session("tidy");
    let mixed = tidy.in_session("mixed");
    for agent in [&tidy, &mixed] {
        agent.prompt("begin");
        agent.edit("file", "text");
        agent.stop("done");
        fs::write(agent.state_path("intent-state.json"), "{").unwrap();
        agent.ledger(&["--security", "block"]);
    }
    let notes = ["notes.md", "gate/notes.md"].map(|name| mixed.state_path(name));
    for file in &notes {
        fs::write(file, "mine").unwrap();
    }
    age_everything_in(&sandbox);
    assert_snapshot!(sandbox.transcript(&["prune --older-than 90d"]), @r"
    $ ghost-runtime prune --older-than 90d
    ----- stdout
      claude/mixed
      claude/tidy
    Removed 2 session(s); 0 kept.
    ----- stderr
    note: [PROJECT]/.tmp/session-intent/claude/mixed was kept, because it also contains other files.
    ----- exit code 0
    ");
    assert!(!tidy.state_path("").exists(), "{:?}", files_under(&tidy.state_path("")));
    assert_eq!(files_under(&mixed.state_path("")), [notes[1].clone(), notes[0].clone()]);
}

#[test]
fn a_session_that_is_being_written_is_not_pruned() {
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    age_everything_in(&sandbox);
    let prune = || sandbox.runtime(&["prune", "--older-than", "90d", "--json"]).success().json();
    for name in ["ledger.lock", "gate/lock", "gate/start.lock"] {
        let lock = fs::File::options().write(true).open(agent.state_path(name)).unwrap();
        lock.try_lock().unwrap();
        assert_eq!(prune()["kept"], 1, "{name}");
    }
    assert_eq!(prune()["removed"], json!(["claude/s1"]));
}

#[cfg(unix)]
#[test]
fn no_link_in_a_session_is_followed() {
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    fs::rename(agent.state_path("gate"), sandbox.path("kept")).unwrap();
    std::os::unix::fs::symlink(sandbox.path("kept"), agent.state_path("gate")).unwrap();
    age_everything_in(&sandbox);
    let before = digests_under(&sandbox.path("kept"));
    sandbox.runtime(&["prune", "--older-than", "90d"]).success();
    assert!(!agent.state_path("intent-state.json").exists());
    assert_eq!(digests_under(&sandbox.path("kept")), before);
}
