//! A report from files that are damaged or gone.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{report, screen, with_suite};
use crate::hooks::agent::Agent;
use crate::hooks::gated;
use crate::support::{Sandbox, assert_contains, expect_warnings, files_under};

const SESSION: &str = ".tmp/session-intent/claude/s1";

fn after_proven_work() -> Sandbox {
    let sandbox = with_suite();
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&["--goal", "Count to two"]);
    agent.edit("src/a.txt", "two");
    agent.stop("Done.");
    assert_eq!(report(&sandbox)["verdict"], "proven");
    sandbox
}

#[track_caller]
fn partial(sandbox: &Sandbox, wanted: &str) -> Value {
    let found = report(sandbox);
    assert_contains(&found["missing"].to_string(), wanted);
    assert_contains(&screen(sandbox), wanted);
    assert_contains(&found["reasons"].to_string(), "this report is incomplete");
    found
}

#[test]
fn each_lost_file_is_named_and_the_rest_is_shown() {
    let _warnings = expect_warnings(&["tests passed"]);
    let sandbox = after_proven_work();
    for (file, wanted, kept) in [
        ("gate/journal.jsonl", "The log of tool calls is", "proofs"),
        ("gate/journal.jsonl", "The record of the session's work", "goal"),
        ("gate/sentinel.json", "The session's record ", "changed_files"),
        ("intent-state.json", "The ledger is", "changed_files"),
        ("../../.ghost-shared/receipts.json", "The saved proof results are", "changed_files"),
        ("../../../../startup-config.yaml", "The config does not load", "proofs"),
    ] {
        let path = sandbox.path(&format!("{SESSION}/{file}"));
        let whole = fs::read(&path).unwrap();
        let before = report(&sandbox);
        for damage in [None, Some(&b"\xff\0{["[..]), Some(b"[1]")] {
            damage.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();
            assert_eq!(partial(&sandbox, wanted)[kept], before[kept], "{file} as {damage:?}");
        }
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn with_every_file_garbled_both_commands_still_answer() {
    let _warnings = expect_warnings(&["tests passed", "is damaged"]);
    let sandbox = after_proven_work();
    for file in files_under(&sandbox.path(".tmp/session-intent")) {
        fs::write(file, "{\"garbled").unwrap();
    }
    assert_snapshot!(sandbox.transcript(&["report --session-id s1"]), @"
    $ ghost-runtime report --session-id s1
    ----- stdout
    NOT PROVEN: tests not run; this report is incomplete

    Goal       none recorded
    Criteria   none recorded
    Proofs   ✗ tests not run  `sh suite`
    Guards     none hit
    Files      none
    Commits    none
    Missing  ! The session's record is damaged (.tmp/session-intent/claude/s1/gate/sentinel.json), so guard hits and changes may be missing.
             ! The ledger is damaged (.tmp/session-intent/claude/s1/intent-state.json), so the goal, constraints and criteria are not known.
             ! The record of the session's work is damaged or has a gap, so the files and commits may not be exact.
             ! The saved proof results are damaged (.tmp/session-intent/.ghost-shared/receipts.json), so no proof counts as run. Run `ghost-runtime prove`.
             ! The log of tool calls is damaged, so they are not all counted.
    Session    claude/s1
    ----- exit code 0
    ");
    let found = sandbox.runtime(&["report", "--json", "--session-id", "s1"]).success().json();
    assert_eq!(
        (&found["verdict"], found["missing"].as_array().unwrap().len()),
        (&json!("not-proven"), 5),
        "{found}"
    );
    assert_eq!(sandbox.runtime(&["insights", "--json"]).success().json()["event_count"], 0);
}

#[test]
fn a_loss_is_remembered_after_the_session_has_gone_on() {
    let _warnings = expect_warnings(&["tests passed", "was damaged"]);
    for (file, wanted) in [("journal.jsonl", "has a gap"), ("sentinel.json", "does not go back")] {
        let sandbox = after_proven_work();
        sandbox.write(&format!("{SESSION}/gate/{file}"), "{");
        let agent = Agent::new(&sandbox, "claude");
        agent.prompt("more");
        agent.read("rules.md");
        agent.edit("src/b.txt", "");
        agent.stop("Done.");
        assert_contains(&partial(&sandbox, wanted)["changed_files"].to_string(), "src/b.txt");
    }
}

#[test]
fn work_that_nothing_followed_is_not_taken_for_none() {
    let sandbox = gated("undo: false");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "");
    agent.stop("Done.").is_silent();
    partial(&sandbox, "were not tracked");
    assert_snapshot!(sandbox.transcript(&["report"]), @"
    $ ghost-runtime report
    ----- stdout
    NEEDS REVIEW: this report is incomplete

    Goal       none recorded
    Criteria   none recorded
    Proofs     none in the config
    Guards     none hit
    Files      none
    Commits    none
    Missing  ! The session's changes were not tracked. Outside git, or in a very large repository, they are tracked only if the config has a proof or a `stop` check.
    Session    claude/s1
    ----- exit code 0
    ");
}
