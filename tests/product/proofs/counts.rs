//! What a test runner says of a run, and what follows from that.

use insta::assert_snapshot;
use serde_json::json;

use super::calculator::*;
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{assert_contains, expect_warnings};

const UNITTEST: &str = "python3 -B -m unittest";
const PROVE: &str = "~/.local/bin/ghost-runtime prove";

#[test]
fn the_counts_are_in_every_json_and_null_for_an_unknown_runner() {
    let sandbox = with_files(committed(&format!(
        "proofs: [{PROOF}, {{name: other, command: echo 3 passed}}]"
    )));
    sandbox.write(TEST_FILE, skipping("test_add"));
    for command in ["prove", "prove", "status", "report"] {
        let proofs = &sandbox.runtime(&[command, "--json"]).success().json()["proofs"];
        assert_eq!(
            proofs[0]["tests"],
            json!({"passed": 1, "failed": 0, "skipped": 1}),
            "{command}"
        );
        assert_eq!(proofs[1]["tests"], json!(null));
    }
}

#[test]
fn a_failed_test_or_none_at_all_is_no_pass_whatever_the_exit_code() {
    let sandbox = project();
    sandbox.script(BREAK_ADD);
    sandbox.runtime(&["ledger", "--criterion", "AC1=it works"]).success();
    for (arguments, wanted) in [("", "1 test failed: "), ("-k nothing", "no test ran")] {
        let command = format!("{UNITTEST} {arguments} || true");
        let ran = sandbox.runtime(&["prove", "--criterion", "AC1", "--", &command]).exits(1);
        assert_contains(&ran.stdout, wanted);
        assert_contains(&ran.stdout, "AC1 failed");
    }
}

#[test]
fn with_no_terminal_prove_prints_only_the_counts_and_the_failures() {
    let sandbox = project();
    sandbox.write("suite", "seq 1000; python3 -B -m unittest");
    assert_snapshot!(sandbox.transcript(&["prove"]), @"
    $ ghost-runtime prove
    ----- stdout
    tests passed (2, [N] s)
    ----- exit code 0
    ");
    sandbox.script(BREAK_ADD);
    let failed = sandbox.runtime(&["prove"]).exits(1).stdout;
    assert_contains(&failed, "tests failed (1 of 2, ");
    assert_contains(&failed, "-1 != 3");
    assert!(failed.lines().count() < 50, "{failed}");
}

#[test]
fn the_agents_own_run_is_read_too_whatever_flags_shape_its_output() {
    let sandbox = with_files(committed(&format!("proofs: [{{name: tests, command: {UNITTEST}}}]")));
    let agent = Agent::working(&sandbox, "claude");
    let passed = "..\n----------------------------------------------------------------------\nRan 2 tests in 0.001s\n\nOK\n";
    for (row, (flag, output, state, count)) in [
        ("-q", passed.to_owned(), "passed", json!(2)),
        ("-k add", passed.to_owned(), "stale", json!(2)),
        ("", passed.replace("..", "").replace("2 tests", "0 tests"), "failed", json!(0)),
        ("-v", format!("[300 lines truncated]\n{passed}"), "passed", json!(null)),
    ]
    .into_iter()
    .enumerate()
    {
        agent.edit("notes.txt", &row.to_string());
        let input = json!({"command": format!("{UNITTEST} {flag}")});
        agent.before("Bash", input.clone());
        agent.after("Bash", input, json!({"stdout": output, "stderr": "", "interrupted": false}));
        let proof = &sandbox.runtime(&["status", "--json"]).success().json()["proofs"][0];
        assert_eq!((&proof["state"], &proof["tests"]["passed"]), (&json!(state), &count), "{flag}");
    }
}

#[test]
fn a_criterion_on_a_part_of_a_proof_holds_while_that_passes() {
    let _warnings = expect_warnings(&["AC1 proven"]);
    let sandbox = with_files(committed(&format!("proofs: [{{name: tests, command: {UNITTEST}}}]")));
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&["--criterion", "AC1=it adds"]);
    agent.runs(&format!("{PROVE} --criterion AC1 -- {UNITTEST} -k add"));
    agent.edit("notes.txt", "more");
    assert_eq!((agent.stop("done").denial(), verdict(&sandbox).as_str()), (None, "proven"));
    agent.runs(BREAK_ADD);
    agent.stop("done").denies("test_add");
    assert_eq!(report(&sandbox)["criteria"][0]["state"], "stale");
}

#[test]
fn a_criterion_of_an_earlier_turn_blocks_no_later_one() {
    let _warnings = expect_warnings(&["AC1 proven", "AC1 stale"]);
    let sandbox = project();
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&["--criterion", "AC1=it adds"]);
    agent.runs(&format!("{PROVE} --criterion AC1 -- grep -q add calc.py"));
    agent.stop("done");
    for note in ["one", "two"] {
        agent.prompt("Now the notes.");
        agent.edit("notes.txt", note);
        assert_eq!(agent.stop("done").denial(), None);
    }
}

#[test]
fn claude_code_may_run_the_declared_proofs_unasked_and_no_other_command() {
    let sandbox = project();
    sandbox.write(
        "startup-config.yaml",
        "proofs: [{name: tests, command: a}, {name: '*', command: b}]",
    );
    sandbox.setup(&["upgrade", "--yes"]);
    let settings = sandbox.read_json(".claude/settings.json");
    let allowed = settings["permissions"]["allow"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rule| rule.as_str().unwrap());
    let proving: Vec<_> =
        allowed.filter(|rule| rule.starts_with("Bash") && rule.contains("prove")).collect();
    assert_eq!(proving, [format!("Bash({PROVE})"), format!("Bash({PROVE} tests)")]);

    sandbox.setup(&["uninstall", "--yes"]).success();
    assert!(!sandbox.path(".claude/settings.json").exists());
}
