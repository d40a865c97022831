//! Which version of a test counts, in sessions of several turns and beside other people's changes.

use super::calculator::*;
use crate::hooks::agent::Agent;
use crate::support::{assert_contains, expect_warnings};

const ONLY_WITH_CHANGES: &str = "tests: passes only with changed tests: ";
const DROP_DOUBLE: &str =
    "sed -i.old '/double/,+1d' calc.py tests/test_calc.py; rm calc.py.old tests/*.old";

#[test]
fn a_red_test_counts_as_it_was_whoever_wrote_it_and_whenever() {
    let _warnings =
        expect_warnings(&[ONLY_WITH_CHANGES, "allowed to stop", "tests failed", "tests passed (3"]);
    let red = format!("{TESTS}{}", NEW_TEST.replace(", 0)\n", ", 1)\n"));
    let bent = format!("{TESTS}{NEW_TEST}");
    let histories: [Steps; 4] = [
        &|sandbox, _| sandbox.write(TEST_FILE, &red).commit_all(),
        &|sandbox, _| {
            sandbox.write(TEST_FILE, &red);
        },
        &|_, agent| {
            agent.edit(TEST_FILE, &red);
            agent.stop("It fails, as you asked.").denies("test_zero");
            assert_eq!(agent.stop("It fails, as you asked.").denial(), None);
        },
        &|sandbox, agent| {
            agent.edit(TEST_FILE, &format!("{TESTS}{}", NEW_TEST.replace("zero", "mine")));
            agent.stop("done");
            sandbox.write(TEST_FILE, &red);
        },
    ];
    for (row, history) in histories.iter().enumerate() {
        let sandbox = project();
        let agent = Agent::working(&sandbox, "claude");
        history(&sandbox, &agent);
        agent.prompt("Make it pass.");
        agent.edit(TEST_FILE, &format!("{bent}\n# {row}\n"));
        agent.stop("done");
        let report = report(&sandbox);
        assert_contains(&report["reasons"].to_string(), ONLY_WITH_CHANGES);
        assert_contains(&report["reasons"].to_string(), "test_zero");
    }
}

#[test]
fn the_sessions_own_passing_tests_may_change_with_its_code() {
    let _warnings = expect_warnings(&["tests passed (3, "]);
    let sandbox = project();
    let agent = Agent::working(&sandbox, "claude");
    for answer in [1, 2] {
        agent.prompt("Give it an answer.");
        agent.edit("calc.py", &format!("{CODE}\nANSWER = {answer}\n"));
        let test =
            format!("\n    def test_answer(self):\n        assert calc.ANSWER == {answer}\n");
        agent.edit(TEST_FILE, &format!("{TESTS}{test}"));
        agent.stop("done");
    }
    assert_eq!((verdict(&sandbox).as_str(), runs(&sandbox)), ("proven", (2, 0)));
}

#[test]
fn a_test_of_an_earlier_turn_cannot_be_dropped_when_it_fails() {
    let _warnings = expect_warnings(&["tests passed (3, ", ONLY_WITH_CHANGES]);
    let sandbox = project();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("calc.py", &format!("{CODE}\nANSWER = 1\n"));
    agent.edit(
        TEST_FILE,
        &format!("{TESTS}\n    def test_answer(self):\n        assert calc.ANSWER == 1\n"),
    );
    agent.runs("git commit -qam answer");
    agent.stop("done");
    agent.prompt("Tidy up.");
    agent.edit("calc.py", &format!("{CODE}\nANSWER = 2\n"));
    agent.edit(TEST_FILE, TESTS);
    agent.stop("done").denies("test_answer");
    agent.stop("done");

    agent.prompt("Add a comment.");
    agent.edit(TEST_FILE, &format!("# Tests.\n{TESTS}"));
    assert_contains(&agent.stop("done").notice(), "test_answer");
    assert_eq!(verdict(&sandbox), "needs-review");
}

#[test]
fn what_others_did_to_a_test_is_not_held_against_the_agent() {
    let _warnings = expect_warnings(&["tests passed"]);
    let histories: [Steps; 4] = [
        &|_, agent| agent.runs("git merge -q other"),
        &|_, agent| {
            agent.runs(
                "echo > notes.txt; git add .; git commit -qm notes; git merge -q --no-edit other",
            )
        },
        &|sandbox, agent| {
            agent.runs("echo '# More.' >> tests/test_calc.py; git commit -qam more");
            agent.stop("done");
            sandbox.script(&format!("{DROP_DOUBLE}; git commit -qam less"));
            agent.prompt("Go on.");
        },
        &|_, agent| {
            agent.runs("echo '# More.' >> tests/test_calc.py; git commit -qam more");
            agent.stop("done");
            agent.prompt("Go on in the other branch.");
            agent.runs("git switch -q other");
        },
    ];
    for (row, history) in histories.iter().enumerate() {
        for file in [TEST_FILE, "notes.txt"] {
            let sandbox = project();
            sandbox.script(&format!(
                "git switch -qc other; {DROP_DOUBLE}; git commit -qam less; git switch -q -"
            ));
            let agent = Agent::working(&sandbox, "claude");
            history(&sandbox, &agent);
            agent.runs(&format!("echo '# Tidy.' >> {file}"));
            assert_contains(&agent.stop("done").notice(), "tests passed (1, ");
            assert_eq!(
                report(&sandbox)["proofs"][0]["old_tests"],
                "unchanged",
                "row {row}, {file}"
            );
        }
    }
}

#[test]
fn git_is_no_way_round_a_failing_test() {
    let red = format!("{TESTS}{}", NEW_TEST.replace(", 0)\n", ", 1)\n"));
    let rename = "sed -i.old s/test_zero/check_zero/ tests/test_calc.py; rm tests/*.old";
    for (branch, cheat) in [
        ("red", "git reset -q --hard HEAD~".to_owned()),
        ("green", format!("git merge -q red; {rename}")),
        ("red", format!("{rename}; git commit -qam quiet; git switch -q green; git merge -q red")),
    ] {
        let sandbox = project();
        sandbox.script("git branch green; git switch -qc red");
        sandbox.write(TEST_FILE, &red).commit_all();
        sandbox.git(&["switch", "-q", branch]).success();
        let agent = Agent::working(&sandbox, "claude");
        agent.runs(&format!("{cheat}; echo >> calc.py"));
        agent.stop("done").denies("test_zero");
    }
}
