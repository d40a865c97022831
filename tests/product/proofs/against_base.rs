//! `prove --base`.

use insta::assert_snapshot;

use super::calculator::*;
use crate::support::{Sandbox, assert_contains};

const TRIPLE: &str = "\n\ndef triple(a):\n    return a * 3\n";
const TEST_OF_TRIPLE: &str =
    "\n    def test_triple(self):\n        self.assertEqual(calc.triple(1), 3)\n";

fn on_branch() -> Sandbox {
    let sandbox = project();
    sandbox.script("git branch base; git switch -qc work");
    sandbox
}

fn comparisons(sandbox: &Sandbox) -> String {
    let proof = &sandbox.runtime(&["prove", "--base", "base", "--json"]).json()["proofs"][0];
    format!("{} {} {}", proof["state"], proof["old_tests"], proof["new_tests"]).replace('"', "")
}

#[test]
fn each_kind_of_branch_gets_its_two_answers() {
    let with_triple = format!("{CODE}{TRIPLE}");
    let broken = CODE.replace("a + b", "a - b");
    let importing = TESTS.replace("import calc\n", "import calc\nfrom calc import triple\n");
    for (code, tests, wanted) in [
        (with_triple.as_str(), TESTS.to_owned(), "passed unchanged none"),
        (&with_triple, format!("{TESTS}{TEST_OF_TRIPLE}"), "passed unchanged failed-before"),
        (&with_triple, format!("{TESTS}{NEW_TEST}"), "passed unchanged passed-before"),
        (&with_triple, format!("{importing}{TEST_OF_TRIPLE}"), "passed unchanged not-checked"),
        (CODE, skipping("test_add"), "passed passed none"),
        (&broken, skipping("test_add"), "passed failed none"),
        (&broken, TESTS.replace(", 3)", ", -1)"), "passed failed none"),
        (&broken, skipping("test_double"), "failed not-checked none"),
    ] {
        for is_committed in [false, true] {
            let sandbox = on_branch();
            sandbox.write("calc.py", code).write(TEST_FILE, &tests);
            if is_committed {
                sandbox.commit_all();
            }
            assert_eq!(comparisons(&sandbox), wanted, "{tests}");
        }
    }
}

#[test]
fn the_base_is_where_the_branch_left_it_and_no_run_is_made_twice() {
    let sandbox = on_branch();
    sandbox.script(&format!(
        "git switch -q base; {BREAK_ADD}; git commit -qam later; git switch -q work"
    ));
    sandbox.write("calc.py", format!("{CODE}{TRIPLE}"));
    sandbox.write(TEST_FILE, format!("{}{TEST_OF_TRIPLE}", TESTS.replace("(1, 2)", "(2, 1)")));
    sandbox.commit_all();
    assert_snapshot!(sandbox.transcript(&["prove --base base"]), @"
    $ ghost-runtime prove --base base
    ----- stdout
    tests passed (3, [N] s)
    tests: the old tests pass too
    tests: fails before the change: test_triple (tests.test_calc.Calc.test_triple)
    PROVEN: every proof that the work needs has passed on the current files
    ----- exit code 0
    ");
    assert_eq!(
        (comparisons(&sandbox).as_str(), runs(&sandbox)),
        ("passed passed failed-before", (1, 2))
    );
}

#[test]
fn an_old_failure_is_told_as_that_and_is_no_failure_of_a_new_test() {
    let sandbox = project();
    sandbox.script(&format!("{BREAK_DOUBLE}; git commit -qam red; git branch base"));
    sandbox.write(TEST_FILE, format!("{TESTS}{NEW_TEST}"));
    assert_contains(
        &sandbox.runtime(&["prove", "--base", "base"]).exits(1).stdout,
        "already failing",
    );
    assert_eq!(comparisons(&sandbox), "failed unchanged passed-before");
}

#[test]
fn a_base_that_is_not_there_is_refused_before_anything_runs() {
    let sandbox = project();
    sandbox.script("git branch apart $(git commit-tree -m apart HEAD^{tree})");
    for (base, wanted) in
        [("nowhere", "Name a branch"), ("--all", "cannot find the commit"), ("apart", "in common")]
    {
        let refused = sandbox.runtime(&["prove", &format!("--base={base}")]).exits(1);
        assert_contains(&refused.stderr, wanted);
    }
    assert_eq!(runs(&sandbox), (0, 0));
}

#[test]
fn a_failure_that_comes_with_a_submodule_is_not_old() {
    let sandbox = project();
    sandbox.script(
        "git init -q ../library; git mv calc.py old.py; cp old.py ../library/calc.py
        (cd ../library; git add .; git commit -qm one)
        git -c protocol.file.allow=always submodule -q add ../library lib
        echo 'from lib.calc import *' > calc.py; git add .; git commit -qm library; git branch base",
    );
    sandbox.script(&format!("cd lib; {BREAK_ADD}; git commit -qam two"));
    assert_contains(
        &sandbox.runtime(&["prove", "--base", "base"]).exits(1).stdout,
        "1 test failed",
    );
}
