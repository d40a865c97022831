//! `ledger list` and `ledger feedback`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{ROOT, installed};
use crate::support::{Sandbox, assert_contains, expect_warnings};

fn day(number: u8) -> String {
    format!("2026-01-{number:02}T00:00:00Z")
}

/// The session that sorts first by path is the one written last.
fn with_history() -> Sandbox {
    let sandbox = installed();
    let store = |path: &str, updated, corrections: Value| {
        let state = json!({"current_goal": path, "updated_at": day(updated), "conduct_feedback": corrections});
        sandbox.write(&format!("{ROOT}/{path}/intent-state.json"), state.to_string());
    };
    store(
        "claude/a",
        9,
        json!([
            {"id": "docs", "corrective_rule": "newer", "source": "inferred", "occurrence_count": 2, "created_at": day(8), "updated_at": day(9)},
            {"id": "settled", "status": "encoded"},
            {"id": "timeless", "summary": "ask less", "occurrence_count": "many"},
        ]),
    );
    store(
        "codex/b",
        4,
        json!([
            {"id": "docs", "corrective_rule": "older", "failure_pattern": "skipped", "source": "user-explicit",
             "status": "encoded", "created_at": day(1), "updated_at": day(4)},
        ]),
    );
    sandbox.write(&format!("{ROOT}/codex/torn/intent-state.json"), "{");
    sandbox.write(&format!("{ROOT}/codex/gates-only/gate/file"), "");
    sandbox.write(&format!("{ROOT}/notes/not-ours/file"), "");
    sandbox
}

#[test]
fn feedback_sums_sessions_and_takes_the_newest_wording() {
    let _warnings = expect_warnings(&["the ledger is damaged"]);
    let sandbox = with_history();
    let ran = sandbox.runtime(&["ledger", "feedback", "--json", "--now", "2026-01-10T08:00:00Z"]);
    assert_contains(&ran.stderr, "damaged");
    let report = ran.success().json();
    assert_eq!([&report["session_files"], &report["recommendation_count"]], [2, 2]);
    assert_eq!(
        report["recommendations"][0],
        json!({
            "id": "docs", "summary": "", "corrective_rule": "newer", "failure_pattern": "skipped",
            "sources": ["inferred", "user-explicit"], "session_count": 2, "occurrence_count": 3,
            "first_seen": day(1), "last_seen": day(9), "days_since_last": 1.33, "decision": "necessity-gate",
        })
    );
    assert_eq!(report["recommendations"][1]["last_seen"], Value::Null);
    assert_snapshot!(sandbox.runtime(&["ledger", "feedback"]).success().stdout, @"
    TIMES  SESSIONS  LAST SEEN   CORRECTION
        3         2  2026-01-09  docs: newer
        1         1  unknown     timeless: ask less
    Nothing was changed. `ghost-runtime insights` shows how to make one a rule.
    ");
    assert_eq!(sandbox.read(&format!("{ROOT}/codex/torn/intent-state.json")), "{");
}

#[test]
fn list_shows_the_newest_first() {
    let _warnings = expect_warnings(&["the ledger is damaged"]);
    let sandbox = with_history();
    assert_eq!(
        sandbox.runtime(&["ledger", "list"]).success().stdout,
        "UPDATED               PLATFORM  SESSION  UNMET  GOAL
2026-01-09T00:00:00Z  claude    a            0  claude/a
2026-01-04T00:00:00Z  codex     b            0  codex/b
"
    );
    assert_eq!(
        sandbox.runtime(&["ledger", "list", "--platform", "codex", "--json"]).json()["sessions"],
        json!([{"platform": "codex", "session_id": "b", "updated_at": day(4), "current_goal": "codex/b", "unmet_criteria": 0}])
    );
}

#[test]
fn only_folders_of_ours_count_as_sessions() {
    let sandbox = with_history();
    let sessions = ghost_runtime::ledger::sessions(&sandbox.path(ROOT));
    let names: Vec<_> = sessions.iter().map(|ledger| ledger.id()).collect();
    assert_eq!(names, ["a", "b", "gates-only", "torn"]);
}
