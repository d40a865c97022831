//! What never reaches the disk, and who can read the rest.

use serde_json::json;

use super::{ROOT, Recording};
use crate::support::{assert_contains, assert_lacks, expect_warnings, files_under};

fn everything_stored(session: &Recording) -> String {
    let files = files_under(&session.sandbox.path(ROOT));
    files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn a_secret_is_redacted_wherever_it_sits_in_a_delta() {
    let _warnings =
        expect_warnings(&["a secret was redacted", "unknown delta key", "so nothing was removed"]);
    let session = Recording::new();
    let token = format!("ghp_{}", "marker7".repeat(5));
    let ran = session.send(json!({
        "current_goal": format!("deploy with {token}"),
        "constraints": [{"db_password": "marker"}, "use mysql://app:marker@db"],
        "acceptance_criteria": [format!("{token} works"), {"id": token, "summary": "a"}],
        "consumer_hints": {&token: ["a"]},
        "withdrawn_constraints": [token],
        "model_security_decision": {"decision": "allow", "reason": format!("{} {token}", "x".repeat(220))},
        &token: 1,
    }));
    assert_contains(&ran.stderr, "a secret was redacted before writing (API token, ");
    assert_lacks(&ran.stderr, "marker");
    session.run(&["--decision", "API_KEY=marker", "--criterion", "password=Users can reset it"]);

    assert_lacks(&everything_stored(&session), "marker");
    assert_eq!(session.state()["current_goal"], "deploy with [REDACTED]");
    assert_contains(&session.run(&[]).stdout, "password: Users can reset it");
}

#[test]
fn a_setting_with_a_secrets_name_is_kept() {
    let session = Recording::new();
    for text in ["credentials: 'include' must stay", "the job needs id-token: \"write\""] {
        assert_lacks(&session.run(&["--constraint", text]).stderr, "redacted");
        assert_contains(&session.run(&[]).stdout, text);
    }
}

#[test]
fn a_secrets_name_is_not_taken_for_an_id() {
    let _warnings = expect_warnings(&["a secret was redacted"]);
    let session = Recording::new();
    session.run(&["--decision", "DB_PASSWORD_PROD=marker2x9"]);
    let stored = everything_stored(&session);
    assert_contains(&stored, "DB_PASSWORD_PROD=[REDACTED]");
    assert_lacks(&stored, "marker");
}

#[test]
fn prompts_and_replies_leave_only_digests() {
    let session = Recording::new();
    session.ledger.record_input("MARKER from a hook").unwrap();
    session.run(&["--input", "MARKER from a script", "--criterion", "AC1=works"]);
    let block = super::completion::block(&[("AC1", "pass")]).replace("it holds", "MARKER");
    session.piped(&["check"], format!("MARKER\n{block}")).success();
    assert_lacks(&everything_stored(&session), "MARKER");
}

#[cfg(unix)]
#[test]
fn files_are_owner_only_and_out_of_git() {
    use std::os::unix::fs::PermissionsExt;

    let session = Recording::new();
    session.sandbox.git(&["init", "-q"]).success();
    session.sandbox.commit_all();
    session.run(&["--input", "a"]);
    let events = session.ledger.session.dir().join("intent-events.jsonl");
    std::fs::set_permissions(events, PermissionsExt::from_mode(0o644)).unwrap();
    session.run(&["--security", "block"]);

    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    for file in files_under(&session.sandbox.path(ROOT)) {
        assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700), "{file:?}");
    }
    assert_eq!(session.sandbox.git(&["status", "--porcelain"]).stdout, "");
}
