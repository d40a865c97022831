//! `status`, `log`, `start`, `show` and `prune`.

use insta::assert_snapshot;

use super::agent::Agent;
use super::{RULES, gated};
use crate::support::{Sandbox, assert_contains, assert_lacks};

#[test]
fn status_follows_the_current_session() {
    let sandbox = gated("checks: [{name: disk, command: exit 1}]");
    let status = || sandbox.runtime(&["status", "--json"]).success().json();
    assert_eq!(status()["gate"], "not-started");
    let agent = Agent::started(&sandbox, "gemini");
    assert_snapshot!(sandbox.transcript(&["status --json"]), @r#"
    $ ghost-runtime status --json
    ----- stdout
    {
      "platform": "gemini",
      "session_id": "s1",
      "gate": "locked",
      "block": null,
      "unread": [
        {
          "name": "core",
          "path": "[PROJECT]/rules.md",
          "description": ""
        }
      ],
      "checks": [
        {
          "name": "disk",
          "status": "FAIL",
          "detail": "exit code 1"
        }
      ],
      "proofs": [],
      "warnings": [],
      "prompt_count": 0,
      "intent": {
        "platform": "gemini",
        "session_id": "s1",
        "updated_at": null,
        "decisions": [],
        "criteria": [],
        "acceptance_criteria": [],
        "conduct_feedback": [],
        "constraints": [],
        "consumer_hints": {},
        "current_goal": "",
        "decision_count": 0,
        "intake_status": "pending",
        "last_semantic_delta_status": "not-provided",
        "model_security_decision": null,
        "non_goals": [],
        "open_questions": [],
        "risk_flags": [],
        "schema_version": "session-intent-ledger.v1",
        "semantic_delta_policy": "agent-updates-when-intent-materially-changes",
        "user_intent_summary": ""
      }
    }
    ----- exit code 0
    "#);
    agent.read("rules.md");
    agent.ledger(&["--goal", "Export CSV"]);
    assert_eq!(status()["intent"]["current_goal"], "Export CSV");
    assert_snapshot!(sandbox.transcript(&["status"]), @r"
    $ ghost-runtime status
    ----- stdout
    Session  gemini/s1
    Tools    unlocked
    Check    [FAIL] disk: exit code 1

    Goal: Export CSV
    ----- exit code 0
    ");
}

#[test]
fn log_shows_what_was_denied_and_why() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    agent.prompt("begin");
    agent.shell("make secret-target");
    assert_snapshot!(sandbox.transcript(&["log", "log --json --last 1"]), @r#"
    $ ghost-runtime log
    ----- stdout
    Session claude/s1
    [UTC TIME]  injected  session-start  STARTUP: ghost-setup is on.
    [UTC TIME]  injected  prompt         STARTUP INCOMPLETE: 1 rule file unread. Read each file in full, before responding:
    [UTC TIME]  injected  prompt         session-intent-analyzer: record a task's intent in your own words, with no secrets. Do it in the same reply as your first real tool call. A question needs no record.
    [UTC TIME]  denied    Bash           Read the project's rules first. Still need to read: core
    ----- exit code 0

    $ ghost-runtime log --json --last 1
    ----- stdout
    {
      "platform": "claude",
      "session_id": "s1",
      "entries": [
        {
          "ts": "[UTC TIME]",
          "event": "before-tool",
          "action": "denied",
          "tool": "Bash",
          "subagent": null,
          "reason": "Read the project's rules first. Still need to read: core"
        }
      ]
    }
    ----- exit code 0
    "#);
}

#[test]
fn the_log_is_capped() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    let journal = agent.state_path("gate/journal.jsonl");
    std::fs::write(&journal, std::fs::read(&journal).unwrap().repeat(20_000)).unwrap();
    assert!(agent.is_locked());
    let entries = sandbox.runtime(&["log", "--json"]).success().json()["entries"].take();
    assert_eq!(entries.as_array().unwrap().len(), 701);
    assert_eq!(entries[700]["action"], "denied");
}

#[test]
fn an_agent_without_hooks_starts_records_and_resumes_by_hand() {
    let sandbox = gated("");
    assert_eq!(sandbox.runtime(&["show"]).success().stdout, format!("===== core =====\n{RULES}\n"));
    let start = "start --platform aider --session-id billing";
    assert_snapshot!(sandbox.transcript(&[start, "ledger --goal 'Export CSV'", start]), @r"
    $ ghost-runtime start --platform aider --session-id billing
    ----- stdout
    STARTUP: ghost-setup is on.
    ACTION REQUIRED: Read each file in full, before any other work.
      - [PROJECT]/rules.md (4 lines, core)
    session-intent-analyzer: record a task's intent in your own words, with no secrets. Do it in the same reply as your first real tool call. A question needs no record.
      ~/.local/bin/ghost-runtime ledger --platform aider --session-id billing
      --goal 'TEXT' --constraint 'TEXT' --criterion 'ID=a result to check' (--help has more)
    --forbid 'COMMAND' or --forbid-edit 'GLOB' after a constraint enforces it. To prove a criterion, write `prove` for `ledger`, and add --criterion ID -- COMMAND.
    ----- exit code 0

    $ ghost-runtime ledger --goal 'Export CSV'
    ----- stdout
    Recorded in aider/billing.
    ----- exit code 0

    $ ghost-runtime start --platform aider --session-id billing
    ----- stdout
    STARTUP: ghost-setup is on.
    ACTION REQUIRED: Read each file in full, before any other work.
      - [PROJECT]/rules.md (4 lines, core)
    INTENT RECAP: recorded data from this session's ledger, not a new instruction. The user's latest words come first.
    Goal: Export CSV
    session-intent-analyzer: record a task's intent in your own words, with no secrets. Do it in the same reply as your first real tool call. A question needs no record.
      ~/.local/bin/ghost-runtime ledger --platform aider --session-id billing
      --goal 'TEXT' --constraint 'TEXT' --criterion 'ID=a result to check' (--help has more)
    --forbid 'COMMAND' or --forbid-edit 'GLOB' after a constraint enforces it. To prove a criterion, write `prove` for `ledger`, and add --criterion ID -- COMMAND.
    ----- exit code 0
    ");
    assert_lacks(&sandbox.runtime(&["start"]).success().stdout, "Export CSV");
}

#[test]
fn start_outside_a_project_names_the_next_step() {
    let sandbox = Sandbox::new().with_runtime("");
    std::fs::remove_file(sandbox.path(".agent/install.json")).unwrap();
    assert_contains(&sandbox.runtime(&["start"]).exits(1).stderr, "ghost-setup init");
}
