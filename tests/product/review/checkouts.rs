//! The report on a session that worked in a worktree.

use insta::assert_snapshot;
use serde_json::json;

use super::{report, screen, with_suite};
use crate::hooks::agent::Agent;
use crate::support::{assert_contains, assert_lacks, expect_warnings};

#[test]
fn a_session_that_was_launched_in_a_worktree_is_found_and_judged_there() {
    let _warnings = expect_warnings(&["tests passed"]);
    let mut sandbox = with_suite();
    Agent::working(&sandbox, "claude").in_session("older").prompt("hello");
    sandbox.script("git worktree add -q ../side");
    let main = sandbox.project.clone();
    let side = sandbox.base.join("side");
    sandbox.project = side.clone();
    let agent = Agent::working(&sandbox, "codex");
    agent.shell("git push -f").denies("GUARD");
    agent.runs("echo two > src/a.txt; git commit -qam Two");
    agent.stop("Done.");

    sandbox.project = main.clone();
    let found = report(&sandbox);
    assert_eq!(
        (&found["platform"], &found["changed_files"]),
        (&json!("codex"), &json!(["src/a.txt"]))
    );
    assert_eq!(
        (&found["proofs"][0]["state"], found["commits"].as_array().unwrap().len()),
        (&json!("passed"), 1)
    );
    assert_contains(&screen(&sandbox), "codex/s1, in ../side");
    assert_eq!(
        sandbox.runtime(&["report", "--json", "--platform", "codex", "--session-id", "s1"]).json(),
        found
    );
    assert_eq!(
        sandbox.runtime(&["insights", "--json", "--min-count", "1"]).json()["guards"][0]["count"],
        1
    );

    Agent::working(&sandbox, "gemini");
    assert_eq!(report(&sandbox)["platform"], "gemini");
    sandbox.project = side;
    assert_eq!(report(&sandbox)["platform"], "codex");
}

#[test]
fn a_session_that_entered_a_worktree_is_judged_there_and_outlasts_it() {
    let _warnings = expect_warnings(&["passed ("]);
    let sandbox = with_suite();
    sandbox.script("git worktree add -q trees/side");
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("cd trees/side; echo two > src/a.txt; git commit -qam Two");
    agent.stop("Done.");
    let found = report(&sandbox);
    assert_eq!(
        (&found["verdict"], &found["changed_files"]),
        (&json!("proven"), &json!(["src/a.txt"]))
    );
    assert_lacks(&sandbox.runtime(&["report", "--markdown"]).stdout, "projé");

    agent.prompt("and here too");
    agent.edit("src/b.txt", "");
    agent.stop("Done.");
    let found = report(&sandbox);
    assert_eq!(found["changed_files"], json!(["src/b.txt", "trees/side/src/a.txt"]));
    assert_eq!(found["proofs"][1]["name"], "tests in trees/side");

    sandbox.script("git merge -q side; git worktree remove --force trees/side");
    assert_snapshot!(sandbox.transcript(&["report"]), @"
    $ ghost-runtime report
    ----- stdout
    NOT PROVEN: tests, tests in trees/side stale (not run on the current files)

    Goal       none recorded
    Criteria   none recorded
    Proofs   ✗ tests stale ([N] s)  files changed after it passed  `sh suite`
             ✗ tests in trees/side stale ([N] s)  files changed after it passed  `sh suite`
    Guards     none hit
    Files      src/b.txt, trees/side/src/a.txt
    Commits    [SHORT COMMIT]  Two
    Session    claude/s1, in trees/side, which is gone, 2 tool calls
    ----- exit code 0
    ");
}
