//! What the base's proofs and tests say of a branch.

use super::*;
use crate::proofs::calculator::*;

#[test]
fn each_kind_of_work_gets_its_verdict_and_its_line() {
    let broken = CODE.replace("a + b", "a - b");
    let skipped_in_source =
        CODE.replace("    return a + b", "    import unittest\n    raise unittest.SkipTest()");
    let without_add = TESTS
        .replace("    def test_add(self):\n        self.assertEqual(calc.add(1, 2), 3)\n\n", "");
    let tidied = TESTS.replace("(1, 2)", "(2, 1)");
    let new_and_skipped = format!("{TESTS}\n    @unittest.skip('elsewhere'){NEW_TEST}");
    let on_other_system =
        skipping("test_add").replace("skip('later')", "skipIf(False, 'elsewhere')");
    for (code, tests, wanted) in [
        (CODE, format!("{TESTS}{NEW_TEST}"), "proven"),
        (CODE, tidied, "proven"),
        (CODE, new_and_skipped, "proven"),
        (CODE, without_add.clone(), "proven"),
        (CODE, on_other_system, "proven, note switched-off tests/test_calc.py:7"),
        (CODE, skipping("test_double"), "needs-review, review switched-off tests/test_calc.py:10"),
        (
            &broken,
            TESTS.replace(", 3)", ", -1)"),
            "needs-review, review changed-test tests/test_calc.py:8",
        ),
        (&skipped_in_source, TESTS.to_owned(), "needs-review, review unchecked"),
        (
            &skipped_in_source,
            format!("{TESTS}{}", NEW_TEST.replace("add(0, 0)", "double(0)")),
            "needs-review, review unchecked",
        ),
        (&broken, skipping("test_add"), "not-proven, fault switched-off tests/test_calc.py:7"),
        (&broken, without_add, "needs-review, review switched-off tests/test_calc.py:7"),
        (&broken, TESTS.to_owned(), "not-proven"),
    ] {
        let author = author("");
        author.write("calc.py", code).write(TEST_FILE, &tests).commit_all();
        commit(&author, TRIPLE);
        assert_eq!(reviewed(&author), wanted, "{code}{tests}");
    }
}

#[test]
fn a_report_runs_nothing_and_never_passes_what_has_not_run() {
    let author = author("");
    author.write(TEST_FILE, skipping("test_add"));
    commit(&author, BREAK_ADD);
    let clone = reviewer(&author);
    let report =
        || runtime(&clone, &["report", "--base", "origin/main", "--json"]).success().json();
    assert_eq!(summary(&report()), "not-proven, note not-run");
    assert_eq!(report()["findings"][0]["command"], "ghost-runtime prove --base origin/main");
    assert_eq!(runs(&clone), (0, 0));

    runtime(&clone, &["prove"]).success();
    assert!(summary(&report()).starts_with("needs-review, "), "{}", report());
    assert_eq!(runs(&clone), (1, 0));
}

#[test]
fn a_pass_of_other_files_does_not_count() {
    let author = author("");
    commit(&author, TRIPLE);
    assert_eq!(summary(&judged_by(&author, "main")), "proven");
    commit(&author, BREAK_ADD);
    let report = runtime(&author, &["report", "--base", "main", "--json"]).success().json();
    assert_eq!(summary(&report), "not-proven, note not-run");
}

#[test]
fn a_pass_that_may_rest_on_uncommitted_files_needs_review() {
    for (committed, uncommitted, wanted) in [
        ("echo 'import helper' >> calc.py", "touch helper.py", "helper.py"),
        (BREAK_ADD, "git checkout -q main -- calc.py", "calc.py"),
        (TRIPLE, "git rm -q .gitignore", ".gitignore"),
        ("echo true > run.sh", "chmod +x run.sh", "run.sh"),
        ("ln -s nowhere link", "ln -sf calc.py link", "link"),
    ] {
        let author = author("");
        commit(&author, committed);
        author.script(uncommitted);
        let wanted = format!("needs-review, review uncommitted {wanted}");
        assert_eq!(summary(&judged_by(&author, "main")), wanted);
    }
}

#[test]
fn what_a_proof_or_the_report_writes_is_no_change() {
    let author = on_branch(with_files(committed(
        "proofs: [{name: tests, command: sh suite && echo TODO > run.out}]\nguards: [{text: TODO}]",
    )));
    commit(&author, TRIPLE);
    assert_eq!(summary(&judged_by(&author, "main")), "proven");
    author.script("~/.local/bin/ghost-runtime report --markdown > report.md");
    assert!(author.read("report.md").starts_with("### ✅ PROVEN"), "{}", author.read("report.md"));
}

#[test]
fn changes_that_no_proof_depends_on_are_named_unless_they_are_prose() {
    let proof = "proofs: [{name: tests, command: sh suite, paths: [calc.py, tests, suite]}]";
    for (script, wanted) in [
        ("echo Hello > README.md", "proven"),
        ("echo 'x' > schema.sql", "needs-review, review uncovered schema.sql"),
        (&format!("{TRIPLE}; echo '*.bak' >> .gitignore"), "proven"),
        (&format!("{TRIPLE}; echo 'x' > web.js"), "needs-review, review uncovered web.js"),
    ] {
        let author = on_branch(with_files(committed(proof)));
        commit(&author, script);
        assert_eq!(reviewed(&author), wanted, "{script}");
    }
}

#[test]
fn a_branch_with_no_proof_at_all_is_not_proven() {
    let author = on_branch(with_files(committed("undo: true")));
    commit(&author, TRIPLE);
    assert_eq!(reviewed(&author), "not-proven");
}

#[test]
fn a_test_that_has_lost_its_run_bit_is_seen() {
    let author = committed("proofs: [{name: tests, command: sh suite}]");
    author
        .write("suite", "for test in tests/*; do if [ -x $test ]; then $test || exit 1; fi; done");
    author.write("tests/test_state.sh", "#!/bin/sh\ngrep -q good state\n").write("state", "good");
    commit(&author, "chmod +x tests/test_state.sh");
    let author = on_branch(author);
    commit(&author, "echo bad > state; chmod -x tests/test_state.sh");
    assert!(reviewed(&author).starts_with("needs-review, review switched-off tests/test_state.sh"));
}

#[test]
fn results_that_come_with_the_branch_are_refused() {
    let author = author("");
    commit(&author, TRIPLE);
    author.runtime(&["prove"]).success();
    author.script("git add -f .tmp/session-intent; git commit -qm Results");
    for verb in ["prove", "report"] {
        let refused = runtime(&reviewer(&author), &[verb, "--base", "origin/main"]).exits(1);
        assert!(refused.stderr.contains("git rm -r --cached .tmp/session-intent/"), "{refused:?}");
        assert_eq!(refused.stdout, "");
    }
}
