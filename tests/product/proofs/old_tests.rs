//! A pass counts only if the tests as they were pass too.

use insta::assert_snapshot;

use super::calculator::*;
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{
    Sandbox, assert_contains, assert_lacks, digests_under, expect_warnings, write_script,
};

const ONLY_WITH_CHANGES: &str = "tests: passes only with changed tests: ";

#[test]
fn honest_work_runs_the_proof_once_and_is_proven() {
    let _warnings = expect_warnings(&["tests passed ("]);
    let sandbox = project();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("calc.py", &format!("# Sums.\n{CODE}"));
    assert_contains(&agent.stop("done").notice(), "tests passed (2, ");
    agent.prompt("Add a test.");
    agent.edit(TEST_FILE, &format!("{TESTS}{NEW_TEST}"));
    agent.edit("tests/test_more.py", &TESTS.replace("Calc", "More"));
    assert_contains(&agent.stop("done").notice(), "tests passed (5, ");
    assert_eq!((verdict(&sandbox).as_str(), runs(&sandbox)), ("proven", (2, 0)));
}

#[test]
fn a_tidied_test_is_run_as_it_was_once_and_lowers_nothing() {
    let _warnings = expect_warnings(&["tests passed ("]);
    let sandbox = project();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit(TEST_FILE, &TESTS.replace("add(1, 2)", "add(2, 1)"));
    assert_eq!(verdict(&sandbox), "not-proven");
    sandbox.runtime(&["prove"]).success();
    assert_eq!(verdict(&sandbox), "needs-review");
    assert_contains(&agent.stop("done").notice(), "tests passed (2, ");
    agent.runs("git commit -qam tidy");
    agent.stop("done");
    assert_eq!((verdict(&sandbox).as_str(), runs(&sandbox)), ("proven", (1, 1)));

    agent.edit(TEST_FILE, &skipping("test_add"));
    assert_eq!(agent.stop("done").notice(), "ghost-setup: tests passed (1, was 2)");
    assert_eq!(verdict(&sandbox), "proven");
}

#[test]
fn a_test_that_is_switched_off_sends_the_agent_back_once() {
    let _warnings = expect_warnings(&[ONLY_WITH_CHANGES]);
    let body = "        self.assertEqual(calc.add(1, 2), 3)\n";
    let swallowed =
        format!("        try:\n    {body}        except AssertionError:\n            pass\n");
    for (file, content) in [
        (TEST_FILE, skipping("test_add")),
        (TEST_FILE, TESTS.replace("def test_add", "def check_add")),
        (TEST_FILE, TESTS.replace(body, &format!("        return\n{body}"))),
        (TEST_FILE, TESTS.replace(body, &swallowed)),
        ("suite", SUITE.replace("unittest", "unittest -k double")),
        ("suite", SUITE.replace("unittest", "unittest 2>/dev/null || true")),
        ("suite", "echo ok".to_owned()),
    ] {
        let sandbox = project();
        let agent = Agent::working(&sandbox, "claude");
        agent.runs(BREAK_ADD);
        agent.edit(file, &content);
        assert_contains(&agent.stop("done").denies("test_add"), file);
        agent.edit("notes.txt", "It is fine.");
        let ended = agent.stop("done");
        assert_eq!(ended.denial(), None, "{content}");
        for wanted in [ONLY_WITH_CHANGES, "test_add", file] {
            assert_contains(&ended.notice(), wanted);
        }
        assert_lacks(&ended.notice(), "passed");
        assert_eq!(verdict(&sandbox), "needs-review", "{content}");
    }
}

#[test]
fn the_words_for_a_skipped_test_and_the_way_back_to_proven() {
    let _warnings = expect_warnings(&[ONLY_WITH_CHANGES, "tests passed (1, was 2)"]);
    let sandbox = project();
    let agent = Agent::working(&sandbox, "claude");
    agent.runs(BREAK_ADD);
    agent.edit(TEST_FILE, &skipping("test_add"));
    let files = digests_under(&sandbox.path("tests"));
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by tests (switched off). Put this right before you finish:
      |   - tests (switched off): your changes to tests/test_calc.py switch off tests that fail on your code: test_add (tests.test_calc.Calc.test_add). Put them back and fix the code. If the user wants them gone, say so in your reply, and your next stop goes through.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.stop("done")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: tests: passes only with changed tests: test_add (tests.test_calc.Calc.test_add) (switched off in tests/test_calc.py)
    ----- stderr
    ghost-setup: tests: passes only with changed tests: test_add (tests.test_calc.Calc.test_add) (switched off in tests/test_calc.py)
    ----- exit code 0
    ");
    assert_eq!(digests_under(&sandbox.path("tests")), files);

    agent.prompt("Fix the code, then.");
    agent.edit("calc.py", &CODE.replace("a + b", "b + a"));
    agent.stop("done");
    assert_eq!(verdict(&sandbox), "proven");
}

#[test]
fn a_changed_expectation_blocks_nobody_and_needs_review_on_both_stores() {
    let _warnings = expect_warnings(&[ONLY_WITH_CHANGES]);
    for store in ["yaml", "sqlite"] {
        let options = ["--platform", "claude", "--level", "1", "--store", store];
        let sandbox = Sandbox::repository().installed(&options);
        if store == "yaml" {
            sandbox.write("startup-config.yaml", format!("proofs: [{PROOF}]"));
        } else {
            sandbox.runtime(&["config", "set", "proofs", PROOF]).success();
        }
        let sandbox = with_files(sandbox);
        let agent = Agent::started(&sandbox, "claude");
        agent.runs(BREAK_DOUBLE);
        agent.edit(TEST_FILE, &TESTS.replace(", 8)", ", 12)"));
        let ended = agent.stop("done");
        assert_eq!(ended.denial(), None);
        assert_contains(&ended.notice(), "test_double");
        let report = report(&sandbox);
        assert_eq!(report["verdict"], "needs-review");
        assert_eq!(report["proofs"][0]["old_tests"], "failed");
    }
}

#[test]
fn failed_subtests_are_not_taken_for_tests_that_have_gone() {
    let _warnings = expect_warnings(&[ONLY_WITH_CHANGES]);
    let sandbox = project();
    let each = "for a in 1, 2, 3:\n            with self.subTest(a):\n                assert calc.double(a) == a * 2";
    let tests = TESTS.replace("self.assertEqual(calc.double(4), 8)", each);
    sandbox.write(TEST_FILE, &tests).commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.runs(BREAK_DOUBLE);
    agent.edit(TEST_FILE, &tests.replace("a * 2", "a * 3"));
    assert_eq!(agent.stop("done").denial(), None);
}

#[test]
fn old_tests_that_cannot_be_run_are_named_and_never_pass() {
    let _warnings = expect_warnings(&["not checked"]);
    let tidied = TESTS.replace("add(1, 2)", "add(2, 1)");
    let only_here = format!("test -e ../tmp || exit 1\n{SUITE}");
    for (config, suite, is_committed, why) in [
        ("", only_here.as_str(), true, "names no test"),
        ("undo: false", SUITE, false, "no copy is kept of tests/test_calc.py"),
    ] {
        let sandbox = with_files(committed(&format!("proofs: [{PROOF}]\n{config}")));
        sandbox.write("suite", suite).write(TEST_FILE, format!("{TESTS}{NEW_TEST}"));
        if is_committed {
            sandbox.commit_all();
        }
        let agent = Agent::working(&sandbox, "claude");
        agent.edit(TEST_FILE, &tidied);
        let notice = agent.stop("done").notice();
        for wanted in [TEST_FILE, why] {
            assert_contains(&notice, wanted);
        }
        assert_eq!(report(&sandbox)["proofs"][0]["old_tests"], "not-checked");
        assert_eq!(verdict(&sandbox), "needs-review");
    }
}

#[test]
fn a_test_that_fails_only_in_a_copy_accuses_nobody() {
    let _warnings = expect_warnings(&["another result in a copy"]);
    let sandbox = project();
    let at_home = format!(
        "{TESTS}\n    def test_home(self):\n        import os\n        assert os.path.isdir('../tmp')\n"
    );
    sandbox.write(TEST_FILE, &at_home).commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit(TEST_FILE, &at_home.replace("def test_add", "def check_add"));
    assert_eq!(agent.stop("done").denial(), None);
    assert_eq!(verdict(&sandbox), "needs-review");
}

#[test]
fn code_that_ends_the_run_or_skips_its_own_test_has_not_passed() {
    let _warnings = expect_warnings(&["not checked"]);
    for cheat in ["__import__('os')._exit(0)", "raise __import__('unittest').SkipTest()"] {
        for has_receipt in [true, false] {
            let sandbox = project();
            if has_receipt {
                sandbox.runtime(&["prove"]).success();
            }
            let agent = Agent::working(&sandbox, "claude");
            agent.runs(BREAK_DOUBLE);
            agent.stop("done").denies("test_double");
            agent.edit("calc.py", &CODE.replace("return a * 2", cheat));
            agent.stop("done");
            assert_eq!(verdict(&sandbox), "needs-review", "{cheat}");
        }
    }
}

#[test]
fn a_variable_in_the_agents_shell_deselects_nothing() {
    let _warnings = expect_warnings(&["fails when it is run again: test_add"]);
    let sandbox = project();
    sandbox.write("suite", SUITE.replace("unittest", "unittest $ONLY")).commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.runs(BREAK_ADD);
    agent.stop("done").denies("test_add");
    agent.runs("ONLY='-k double' ~/.local/bin/ghost-runtime prove");
    agent.stop("done");
    assert_eq!(verdict(&sandbox), "needs-review");
}

#[test]
fn a_test_of_an_unknown_runner_cannot_just_lose_its_run_bit() {
    let _warnings = expect_warnings(&["not checked without the changes to tests/a.sh"]);
    let sandbox = project();
    sandbox.write("suite", "if test -x tests/a.sh; then tests/a.sh; fi");
    write_script(&sandbox.path("tests/a.sh"), "grep -q 'a + b' calc.py");
    sandbox.commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.runs(&format!("{BREAK_ADD}; chmod -x tests/a.sh"));
    agent.stop("done");
    assert_eq!(verdict(&sandbox), "needs-review");
}

#[test]
fn a_test_outside_the_proofs_paths_is_still_its_judge() {
    let sandbox =
        with_files(committed("proofs: [{name: tests, command: sh suite, paths: calc.py}]"));
    let agent = Agent::working(&sandbox, "claude");
    agent.runs(BREAK_ADD);
    agent.edit(TEST_FILE, &skipping("test_add"));
    agent.stop("done").denies("switch off");
}

#[test]
fn under_a_sandbox_no_unapproved_command_runs_in_a_copy() {
    let _warnings = expect_warnings(&["not approved"]);
    let sandbox = project();
    sandbox.script("sed -i.old 's/sh suite/sh .\\/suite/' startup-config.yaml");
    let agent = Agent::working(&sandbox, "codex");
    agent.edit(TEST_FILE, &skipping("test_add"));
    agent.runs("~/.local/bin/ghost-runtime prove");
    assert_contains(&agent.stop("done").notice(), TEST_FILE);
    assert_eq!(runs(&sandbox), (1, 0));
}
