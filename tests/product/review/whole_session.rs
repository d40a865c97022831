//! The verdict is about the whole session, and says so when a part of it is not known.

use std::fs;
use std::time::Duration;

use super::{report, with_suite};
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{Sandbox, assert_contains, backdate, expect_warnings};

const SECRET: &str = concat!("token = ghp_", "Zx8Qw3Rt5Yv7Bn2Mk4Lp6Hj9Gf1Ds0Aq8Wc3\n");

fn strict(stop: &str) -> Sandbox {
    let sandbox = committed(&format!(
        "proofs: [{{name: tests, command: 'true'}}]\nguards: [{{text: FORBIDDEN}}]
stop: {{require_audit_pass: true, max_retries: 1, {stop}}}"
    ));
    sandbox
        .write("checks/audit-checks.yaml", "checks: [{builtin: no-new-sensitive-data}]")
        .commit_all();
    sandbox
}

#[test]
fn what_an_earlier_turn_added_still_counts_until_it_is_gone() {
    let _warnings = expect_warnings(&["tests passed", "was allowed to stop"]);
    for (text, is_interrupted) in
        [(SECRET, false), (SECRET, true), ("FORBIDDEN\n", false), ("FORBIDDEN\n", true)]
    {
        let sandbox = strict("");
        let agent = Agent::working(&sandbox, "claude");
        agent.runs("touch ../work");
        sandbox.write("a.txt", text);
        if !is_interrupted {
            agent.stop("Done.").denies("a.txt:1");
            assert_eq!(agent.stop("Done.").denial(), None);
        }
        agent.prompt("Now the other file.");
        agent.edit("b.txt", "fine");
        assert_eq!(agent.stop("Done.").denial(), None);
        assert_eq!(report(&sandbox)["verdict"], "not-proven");
        assert_contains(&report(&sandbox)["reasons"].to_string(), "a.txt:1");
        sandbox.commit_all();
        assert_eq!(report(&sandbox)["verdict"], "not-proven", "the user's commit clears nothing");

        sandbox.write("a.txt", "clean\n");
        assert!(!report(&sandbox)["reasons"].to_string().contains("a.txt:1"));
    }
}

#[test]
fn what_the_user_had_written_before_does_not_count() {
    let _warnings = expect_warnings(&["tests passed"]);
    let sandbox = strict("");
    let theirs = format!("{SECRET}FORBIDDEN\n");
    sandbox.write("committed.txt", &theirs).commit_all();
    let agent = Agent::working(&sandbox, "claude");
    for file in ["committed.txt", "uncommitted.txt"] {
        sandbox.write(file, &theirs);
        agent.prompt("Add a line.");
        agent.runs(&format!("echo more >> {file}"));
        assert_eq!(agent.stop("Done.").denial(), None);
    }
    assert_eq!(report(&sandbox)["verdict"], "proven");
}

#[test]
fn a_file_that_an_earlier_turn_left_uncommitted_still_counts() {
    let _warnings = expect_warnings(&["tests passed"]);
    let sandbox = strict("require_clean_repos: true");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "one");
    agent.prompt("Something else.");
    agent.runs("echo two > b.txt; git add b.txt; git commit -qm Two");
    assert_eq!(agent.stop("Done.").denial(), None);
    assert_eq!(report(&sandbox)["reasons"][0], "a.txt not committed");
}

#[test]
fn a_check_that_could_not_be_made_has_not_passed() {
    let _warnings = expect_warnings(&["tests passed", "audit-checks.yaml"]);
    let sandbox = strict("");
    sandbox.write("checks/audit-checks.yaml", "checks: [").commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "one");
    assert_eq!(agent.stop("Done.").denial(), None);
    assert_eq!(report(&sandbox)["verdict"], "needs-review");
}

#[test]
fn the_agents_own_failing_criterion_is_no_evidence() {
    let sandbox = committed("");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "one");
    agent.ledger(&["--inferred-criterion", "X=it works"]);
    sandbox.runtime(&["prove", "--criterion", "X", "--", "false"]).exits(1);
    assert_eq!(report(&sandbox)["verdict"], "not-proven");
}

#[test]
fn a_session_that_comes_back_after_its_state_was_swept_is_partial() {
    let _warnings = expect_warnings(&["tests passed"]);
    for announces_itself in [true, false] {
        let sandbox = with_suite();
        let agent = Agent::working(&sandbox, "claude");
        agent.edit("src/a.txt", "two");
        agent.stop("Done.");
        let month = Duration::from_secs(30 * 24 * 60 * 60);
        backdate(&agent.state_path("gate/sentinel.json"), month);
        backdate(&agent.state_path("../last-sweep"), month);
        agent.in_session("other").start("startup");
        assert!(!agent.state_path("gate").exists());
        if announces_itself {
            agent.start("resume");
        }
        agent.prompt("Where were we?");
        assert_eq!(report(&sandbox)["reasons"][0], "this report is incomplete");
    }
}

#[test]
fn a_turn_that_cleans_its_state_away_and_is_interrupted_is_partial() {
    for (script, is_reported) in
        [("git clean -xdfq", false), ("git clean -xdfq", true), ("sh ../clean", true)]
    {
        let sandbox = with_suite();
        fs::write(sandbox.base.join("clean"), "git clean -xdfq").unwrap();
        let agent = Agent::working(&sandbox, "claude");
        agent.edit("src/a.txt", "bad");
        agent.runs(script);
        if is_reported {
            agent.reports(script, 0);
        }
        agent.prompt("Wait.");
        let report = report(&sandbox);
        assert_eq!(report["verdict"], "not-proven", "{script}");
        assert_contains(&report["reasons"].to_string(), "this report is incomplete");
    }
}
