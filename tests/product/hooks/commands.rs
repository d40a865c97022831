//! `status`, `log`, `start`, `show` and `prune`.

use serde_json::json;

use super::agent::{Agent, listed};
use super::{RULES, gated};
use crate::support::{Sandbox, assert_contains, assert_lacks, files_under};

#[test]
fn status_follows_the_current_session() {
    let sandbox = gated("checks: [{name: disk, command: exit 1}]");
    let status = || sandbox.runtime(&["status", "--json"]).success().json();
    assert_eq!(status()["gate"], "not-started");
    let agent = Agent::started(&sandbox, "gemini");
    let locked = status();
    assert_eq!((&locked["gate"], &locked["unread"][0]["name"]), (&json!("locked"), &json!("core")));
    agent.read("rules.md");
    agent.ledger(&["--goal", "Export CSV"]);
    assert_eq!(status()["intent"]["current_goal"], "Export CSV");
    let text = sandbox.runtime(&["status"]).success().stdout;
    assert!(
        text.starts_with("Session  gemini/s1\nGate     open\nCheck    [FAIL] disk: exit code 1\n"),
        "{text}"
    );
    assert_contains(&text, "Export CSV");
}

#[test]
fn log_shows_what_was_denied_and_why() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    agent.prompt("begin");
    agent.shell("make secret-target");
    let entries =
        sandbox.runtime(&["log", "--json", "--last", "1"]).success().json()["entries"].take();
    assert_eq!(entries.as_array().unwrap().len(), 1);
    assert_eq!((&entries[0]["action"], &entries[0]["tool"]), (&json!("denied"), &json!("Bash")));
    let text = sandbox.runtime(&["log"]).success().stdout;
    assert_contains(&text, "injected  session-start  STARTUP: 0 OK, 0 FAIL");
    assert_contains(&text, "Still need to read: core");
    assert_lacks(&text, "secret-target");
}

#[test]
fn the_log_is_capped() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    for _ in 0..3 {
        std::fs::write(agent.state_path("gate/log.jsonl"), "x".repeat(200_000)).unwrap();
        assert!(agent.is_locked());
    }
    let total: u64 = files_under(&agent.state_path("gate"))
        .iter()
        .map(|file| file.metadata().unwrap().len())
        .sum();
    assert!(total < 220_000, "{total}");
}

#[test]
fn an_agent_without_hooks_starts_records_and_resumes_by_hand() {
    let sandbox = gated("");
    assert_eq!(sandbox.runtime(&["show"]).success().stdout, format!("===== core =====\n{RULES}\n"));
    let summary = sandbox
        .runtime(&["start", "--platform", "aider", "--session-id", "billing"])
        .success()
        .stdout;
    assert_eq!(listed(&summary), [sandbox.path("rules.md")]);
    assert_lacks(&summary, "locked");
    assert_contains(
        &sandbox.runtime(&["ledger", "--goal", "Export CSV"]).success().stdout,
        "aider/billing",
    );
    assert_contains(
        &sandbox.runtime(&["start", "--platform", "aider", "--session-id", "billing"]).stdout,
        "Export CSV",
    );
    assert_lacks(&sandbox.runtime(&["start"]).success().stdout, "Export CSV");
}

#[test]
fn start_outside_a_project_names_the_next_step() {
    let sandbox = Sandbox::new().with_runtime("");
    std::fs::remove_file(sandbox.path(".agent/install.json")).unwrap();
    assert_contains(&sandbox.runtime(&["start"]).exits(1).stderr, "ghost-setup init");
}
