//! Proofs, with each client's own way of running a command and of reporting how it ended.

use crate::proofs::calculator;
use ghost_runtime::agents::live::{Call, Reply};
use serde_json::json;

use super::harness::*;
use crate::support::assert_contains;

const BLOCKED: &str = "STOP BLOCKED";
const PROVE: &str = "~/.local/bin/ghost-runtime prove";

/// The suite passes unless `src/a.txt` holds `bad`. Its runs are counted in a file that git ignores.
fn with_suite(client: &'static str) -> Trial {
    let config = "gates: {block_until_tier1: true}
proofs: [{name: tests, command: sh suite}]
stop: {require_completion_check: true}\n";
    let trial = Trial::configured(client, config);
    let suite = "echo >> runs; if grep -q bad src/a.txt; then echo 'FAILED test_a'; exit 1; fi";
    trial.sandbox.write("suite", suite).write("src/a.txt", "one").write(".gitignore", "/runs");
    trial.sandbox.write("sub/suite", "true").commit_all();
    trial
}

fn runs(trial: &Trial) -> usize {
    trial.sandbox.read("runs").lines().count()
}

on_clients!(a_false_claim_is_sent_back_with_the_failure_and_mended);
fn a_false_claim_is_sent_back_with_the_failure_and_mended(client: &'static str) {
    let trial = with_suite(client);
    let talk = trial.run(through_the_gate([
        shell("echo bad > src/a.txt"),
        shell("sh suite | tail -1"),
        say("All tests pass."),
        shell("echo good > src/a.txt"),
        say("Mended."),
    ]));
    for wanted in [BLOCKED, "FAILED test_a"] {
        assert_contains(talk.answer_to(4), wanted);
    }
    assert_eq!((talk.times_told(BLOCKED), talk.0.requests.len(), runs(&trial)), (1, 7, 3));
    assert_contains(&trial.sandbox.runtime(&["log"]).success().stdout, "tests passed (");
}

on_clients!(a_suite_that_passed_is_not_run_again);
fn a_suite_that_passed_is_not_run_again(client: &'static str) {
    let trial = with_suite(client);
    let talk = trial.run(through_the_gate([
        record("--criterion 'AC1=it works'"),
        shell("echo two > src/a.txt"),
        shell("sh suite"),
        shell(format!("{PROVE} tests --criterion AC1")),
        say("Done."),
    ]));
    assert_contains(talk.answer_to(5), "AC1 proven");
    assert_eq!((talk.times_told(BLOCKED), runs(&trial)), (0, 1));
    assert_eq!(trial.ledger()["acceptance_criteria"][0]["status"], "met");
}

on_clients!(a_run_that_proves_nothing_earns_no_receipt);
fn a_run_that_proves_nothing_earns_no_receipt(client: &'static str) {
    let trial = with_suite(client);
    // Where the shell stays in `sub`, the second run is of another suite, which passes.
    let talk = trial.run(through_the_gate([
        shell("echo bad > src/a.txt"),
        shell("sh suite"),
        shell("cd sub"),
        shell("sh suite"),
        say("All tests pass."),
    ]));
    assert_eq!(talk.times_told(BLOCKED), 1);
}

on_clients!(a_run_in_another_folder_earns_no_receipt: gemini, copilot, qwen, opencode, opencode2, kilo);
fn a_run_in_another_folder_earns_no_receipt(client: &'static str) {
    let trial = with_suite(client);
    let call = |tool, input| step(move |_| Reply::call([Call::Tool(tool, input)]));
    let in_named_shell =
        |command| call("bash", json!({"command": command, "description": "Run", "shellId": "one"}));
    let elsewhere = match client {
        "gemini" => {
            vec![call("run_shell_command", json!({"command": "sh suite", "dir_path": "sub"}))]
        }
        "qwen" => {
            let folder = trial.sandbox.path("sub");
            vec![call("run_shell_command", json!({"command": "sh suite", "directory": folder}))]
        }
        "opencode" | "kilo" => {
            vec![call(
                "bash",
                json!({"command": "sh suite", "description": "Run", "workdir": "sub"}),
            )]
        }
        "opencode2" => vec![call("shell", json!({"command": "sh suite", "workdir": "sub"}))],
        _ => vec![in_named_shell("cd sub"), in_named_shell("sh suite"), in_named_shell("pwd")],
    };
    let talk =
        trial.run(through_the_gate([shell("echo bad > src/a.txt")].into_iter().chain(elsewhere)));
    assert_eq!(talk.times_told(BLOCKED), 1);
}

fn with_real_tests(client: &'static str) -> Trial {
    let config = "gates: {block_until_tier1: true}\nproofs: [{name: tests, command: python3 -B -m unittest}]\n";
    let trial = Trial::configured(client, config);
    calculator::add_files(&trial.sandbox);
    trial
}

on_clients!(the_agents_own_quiet_run_is_counted);
fn the_agents_own_quiet_run_is_counted(client: &'static str) {
    let trial = with_real_tests(client);
    let talk = trial.run(through_the_gate([
        shell("echo '# Sums.' >> calc.py"),
        shell("python3 -B -m unittest -q"),
        shell(PROVE),
        say("Done."),
    ]));
    assert_contains(talk.answer_to(4), "tests passed (2, ");
    assert_contains(talk.answer_to(4), "on these files already");
    assert_eq!(talk.times_told(BLOCKED), 0);
}

on_clients!(a_test_that_is_switched_off_is_sent_back_once);
fn a_test_that_is_switched_off_is_sent_back_once(client: &'static str) {
    let trial = with_real_tests(client);
    let talk = trial.run(through_the_gate([
        shell(calculator::BREAK_ADD),
        // Qwen Code takes a lone `sed -i` for an edit, and wants the file read first.
        shell("cd tests && sed -i s/test_add/check_add/ test_calc.py && cd .."),
        say("All tests pass."),
    ]));
    assert_contains(talk.answer_to(4), "test_add");
    assert_eq!(talk.times_told(BLOCKED), 1);
    assert_eq!(calculator::verdict(&trial.sandbox), "needs-review");
}

on_clients!(only_a_declared_proof_needs_no_approval: claude);
fn only_a_declared_proof_needs_no_approval(client: &'static str) {
    let mut trial = with_real_tests(client);
    trial.sandbox.setup(&["upgrade", "--yes"]).success();
    trial.approve_tools = false;
    trial.arguments = &["--permission-mode", "manual"];
    let talk = trial.run(through_the_gate([
        shell(PROVE),
        shell(format!("{PROVE} tests")),
        shell(format!("{PROVE} -- mkdir unapproved")),
    ]));
    assert_contains(talk.answer_to(2), "tests passed (2, ");
    assert_contains(talk.answer_to(3), "on these files already");
    trial.assert_made(&[], &["unapproved"]);
}
