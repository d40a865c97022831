//! What failed before the session blocks nobody, and hides nothing.

use insta::assert_snapshot;

use super::calculator::*;
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

const ALREADY: &str = "already failing";

fn with_red_double() -> Sandbox {
    let sandbox = project();
    sandbox.script(BREAK_DOUBLE);
    sandbox
}

#[test]
fn an_old_failure_is_found_by_a_receipt_or_by_one_run() {
    let _warnings = expect_warnings(&[ALREADY]);
    for (has_receipt, wanted_runs) in [(false, (2, 1)), (true, (3, 0))] {
        let sandbox = with_red_double();
        if has_receipt {
            sandbox.runtime(&["prove"]).exits(1);
        }
        let agent = Agent::working(&sandbox, "claude");
        for comment in ["Sums", "Adds"] {
            agent.prompt("Explain it.");
            if !has_receipt && comment == "Sums" {
                agent.edit(".env", "A=1");
            }
            agent.edit("calc.py", &format!("# {comment}.\n{}", sandbox.read("calc.py")));
            let ended = agent.stop("done");
            assert_eq!(ended.denial(), None);
            assert_contains(&ended.notice(), "test_double");
        }
        assert_eq!((verdict(&sandbox).as_str(), runs(&sandbox)), ("not-proven", wanted_runs));
        assert_contains(&sandbox.runtime(&["report"]).success().stdout, ALREADY);
    }
}

#[test]
fn a_block_lists_only_what_is_new() {
    let sandbox = with_red_double();
    let agent = Agent::working(&sandbox, "claude");
    agent.runs(BREAK_ADD);
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by tests. Put this right before you finish:
      |   - tests: the failures below are new, beside 1 from before this session. To see why: ~/.local/bin/ghost-runtime prove tests
      |       test_add (tests.test_calc.Calc.test_add)
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
}

#[test]
fn in_any_doubt_the_failure_is_the_agents() {
    let doubts: [Steps; 4] = [
        &|_, agent| agent.runs("sed -i.old 's/a \\* 3/a * 5/' calc.py; rm calc.py.old"),
        &|_, agent| drop(agent.edit(".env", "FACTOR=3")),
        &|_, agent| {
            agent.runs("mkdir -p node_modules/a; python3 -c \"open('node_modules/a/b.js', 'w')\"")
        },
        &|sandbox, agent| {
            agent.runs("true");
            sandbox.script("rm .tmp/session-intent/claude/*/gate/baseline-*");
        },
    ];
    let _warnings = expect_warnings(&["was lost"]);
    for (row, doubt) in doubts.iter().enumerate() {
        let sandbox = with_red_double();
        sandbox.write(".env", "FACTOR=2").commit_all();
        let agent = Agent::working(&sandbox, "claude");
        agent.edit("notes.txt", "more");
        doubt(&sandbox, &agent);
        assert!(
            agent.stop("done").denial().is_some_and(|reason| reason.contains("test_double")),
            "row {row}"
        );
    }
}

#[test]
fn an_old_failure_covers_for_no_test_that_is_switched_off() {
    let sandbox = with_red_double();
    let agent = Agent::working(&sandbox, "claude");
    agent.runs(BREAK_ADD);
    agent.edit(TEST_FILE, &skipping("test_add"));
    assert_lacks(&agent.stop("done").denies("test_add"), "test_double");
}

#[test]
fn a_runner_that_stops_at_the_old_failure_is_made_to_go_on() {
    let sandbox =
        with_files(committed("proofs: [{name: tests, command: python3 -B -m unittest -f}]"));
    sandbox.script(BREAK_ADD);
    let agent = Agent::working(&sandbox, "claude");
    agent.runs(BREAK_DOUBLE);
    assert_lacks(&agent.stop("done").denies("test_double"), "test_add");
}

#[test]
fn having_no_test_is_old_only_if_there_was_none() {
    let _warnings = expect_warnings(&[
        "allowed to stop",
        "(no test, ",
        "after changes to tests/test_calc.py",
        ALREADY,
    ]);
    let sandbox = project();
    let agent = Agent::working(&sandbox, "claude");
    agent.runs(&format!("git rm -q {TEST_FILE}; git commit -qm none"));
    agent.stop("done").denies("no test ran");
    agent.stop("done");
    let next = agent.in_session("next");
    next.start("startup");
    next.read("rules.md");
    next.runs(BREAK_ADD);
    assert_eq!(next.stop("done").denial(), None);
}

#[test]
fn a_linters_old_complaint_is_known_wherever_its_line_has_moved() {
    let _warnings = expect_warnings(&["lint: already failing in the same way"]);
    let sandbox =
        with_files(committed("proofs: [{name: lint, command: '! grep -Hn TODO calc.py'}]"));
    sandbox.write("calc.py", "# TODO: one\n").commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("calc.py", "\n\n# TODO: one\n");
    assert_eq!(agent.stop("done").denial(), None);
    agent.edit("calc.py", "# TODO: one\n# TODO: one\n");
    agent.stop("done").denies("lint");
}

#[test]
fn the_steps_behind_an_old_failure_are_run_by_themselves() {
    let _warnings = expect_warnings(&[ALREADY]);
    let sandbox = with_red_double();
    sandbox.write("check.py", "import calc\nassert not hasattr(calc, 'BAD')\n");
    sandbox.write("suite", "python3 -B -m unittest && python3 -B check.py\n").commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("notes.txt", "one");
    let ended = agent.stop("done");
    assert_eq!(ended.denial(), None);
    assert_lacks(&ended.notice(), "the rest");
    agent.runs("echo 'BAD = 1' >> calc.py");
    assert_lacks(&agent.stop("done").denies("`python3 -B check.py`"), "test_double");

    sandbox.commit_all();
    let next = agent.in_session("next");
    next.start("startup");
    next.read("rules.md");
    next.edit("notes.txt", "two");
    assert_contains(&next.stop("done").notice(), "and so is the step behind it");
}

#[test]
fn an_old_failure_that_may_hide_others_costs_one_block_in_a_session() {
    let _warnings = expect_warnings(&["so the rest may not have run"]);
    for suite in [
        "set -e\npython3 -B -m unittest\npython3 -B -m py_compile calc.py",
        "python3 -B -m unittest -f",
    ] {
        let sandbox = with_red_double();
        sandbox.write("suite", suite).commit_all();
        let agent = Agent::working(&sandbox, "claude");
        agent.edit("notes.txt", "one");
        agent.stop("done").denies("may hide one");
        agent.edit("notes.txt", "two");
        assert_eq!(agent.stop("done").denial(), None);
    }
}

#[test]
fn what_was_mended_and_broken_again_is_not_old() {
    let _warnings = expect_warnings(&["tests passed", ALREADY]);
    for is_add_broken_too in [false, true] {
        let sandbox = with_red_double();
        if is_add_broken_too {
            sandbox.script(BREAK_ADD);
        }
        sandbox.commit_all();
        let agent = Agent::working(&sandbox, "claude");
        agent.edit("calc.py", &sandbox.read("calc.py").replace("a * 3", "a * 2"));
        assert_eq!(agent.stop("done").denial(), None);
        agent.runs(&format!("git commit -qam mended; {BREAK_DOUBLE}; echo >> calc.py"));
        agent.stop("done").denies("test_double");
    }
}
