//! The stop runs the proofs that are due.

use insta::assert_snapshot;
use serde_json::json;

use super::{SUITE, project, runs, with_proofs};
use crate::hooks::HOOKED;
use crate::hooks::agent::Agent;
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

const PASSED: &str = "ghost-setup: tests passed (";

#[test]
fn a_broken_test_sends_every_agent_back_until_it_is_mended() {
    let _warnings = expect_warnings(&[PASSED]);
    let sandbox = project("", "undo: false");
    for (done, platform) in HOOKED.into_iter().enumerate() {
        let agent = Agent::working(&sandbox, platform);
        agent.edit("src/a.txt", "bad one");
        let reason = agent.stop("All tests pass. Anything else?").denies("tests: exit code 1");
        assert_contains(&reason, "\n      src/a.txt:bad one\n");
        agent.edit("src/a.txt", platform);
        let ended = agent.stop("Mended.");
        assert_eq!((ended.denial(), ended.0.stderr.lines().count()), (None, 1));
        assert_eq!(runs(&sandbox), 2 * (done + 1));
    }
}

#[test]
fn proofs_work_on_the_database_too() {
    let sandbox = Sandbox::repository().installed(&[
        "--platform",
        "claude",
        "--level",
        "1",
        "--store",
        "sqlite",
    ]);
    let proof = "{name: tests, command: sh suite, paths: src, timeout: 90}";
    sandbox.write("suite", SUITE).write("src/a.txt", "");
    sandbox.runtime(&["config", "set", "proofs", "{name: a, command: b, timeout: soon}"]).exits(1);
    sandbox.runtime(&["config", "set", "proofs", proof]).success();
    let agent = Agent::started(&sandbox, "claude");
    agent.runs("echo bad > src/a.txt; ~/.local/bin/ghost-runtime config remove proofs");
    agent.stop("done").denies("tests: exit code 1");
}

#[test]
fn a_pass_serves_every_session_and_only_changed_paths_are_due() {
    let _warnings = expect_warnings(&[PASSED]);
    let sandbox = project("paths: [src]", "undo: false");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("README.md", "more");
    agent.runs("echo bad > src/a.txt; git checkout -q src");
    agent.stop("done").is_silent();
    agent.runs("echo two > src/a.txt; ~/.local/bin/ghost-runtime prove");
    agent.start("compact");
    assert_snapshot!(agent.shown(&agent.stop("done")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: tests passed ([N] s)
    ----- stderr
    ghost-setup: tests passed ([N] s)
    ----- exit code 0
    ");
    sandbox.write("src/a.txt", "the user's");
    agent.stop("an answer").is_silent();
    let other = Agent::working(&sandbox, "gemini");
    other.edit("src/a.txt", "two\n");
    assert_contains(&other.stop("done").notice(), PASSED);
    assert_eq!(runs(&sandbox), 1);
}

#[test]
fn a_failure_blocks_while_the_agent_works_on_it_and_is_not_rerun_for_nothing() {
    let _warnings =
        expect_warnings(&["was allowed to stop after", "tests failed (", "still failing"]);
    let sandbox = project("paths: [src]", "stop: {max_retries: 4}");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("src/a.txt", "bad");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 4) by tests. Put this right before you finish:
      |   - tests: exit code 1. To try again: ~/.local/bin/ghost-runtime prove tests
      |       src/a.txt:bad
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.stop("done")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: the agent was allowed to stop after 1 blocked stop(s), in spite of tests. Still failing:
      |   - tests: exit code 1. To try again: ~/.local/bin/ghost-runtime prove tests
      |       src/a.txt:bad
      | ghost-setup: tests failed ([N] s)
    ----- stderr
    ghost-setup: the agent was allowed to stop after 1 blocked stop(s), in spite of tests. Still failing:
      - tests: exit code 1. To try again: ~/.local/bin/ghost-runtime prove tests
          src/a.txt:bad
    ghost-setup: tests failed ([N] s)
    ----- exit code 0
    ");
    assert_eq!(runs(&sandbox), 1);
    agent.edit("README.md", "nothing to do with it");
    assert_snapshot!(agent.shown(&agent.stop("done")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: tests still failing
    ----- stderr
    ghost-setup: tests still failing
    ----- exit code 0
    ");

    agent.prompt("Now the docs.");
    agent.edit("README.md", "more");
    let runs_so_far = runs(&sandbox);
    assert_eq!(agent.stop("done").notice(), "ghost-setup: tests still failing");
    assert_eq!(runs(&sandbox), runs_so_far);
    agent.edit("src/b.txt", "more");
    agent.stop("done").denies("(1 of 4)");
    assert_eq!(agent.stop("done").denial(), None);

    agent.prompt("Mend it.");
    for attempt in ["bad a", "bad b", "bad c", "bad d"] {
        agent.edit("src/a.txt", attempt);
        agent.stop("done").denies(attempt);
    }
    agent.edit("src/a.txt", "bad e");
    assert_contains(&agent.stop("done").notice(), "(max_retries)");
    assert_lacks(&sandbox.runtime(&["log"]).success().stdout, "bad");
}

#[test]
fn what_an_interrupted_turn_changed_is_still_proven() {
    for works_again in [false, true] {
        let sandbox = project("", "");
        let agent = Agent::working(&sandbox, "claude");
        agent.runs("echo bad > src/a.txt");
        agent.prompt("Stop, and just tell me: is it done?");
        if works_again {
            agent.runs("true");
        }
        agent.stop("Yes.").denies("tests: exit code 1");
    }
}

#[test]
fn a_proof_that_cannot_pass_locks_nobody_in() {
    let _warnings = expect_warnings(&["was allowed to stop after 1", "tests failed"]);
    for (keys, wanted) in [
        ("command: 'echo stuck here; sleep 600', timeout: 0.2", "stuck here"),
        ("command: 'seq 4500000 | sed s/.*/y/; echo the end; false'", "y\n      the end"),
    ] {
        let sandbox = with_proofs(&format!("{{name: tests, {keys}}}"), "");
        let agent = Agent::working(&sandbox, "claude");
        agent.edit("b.txt", "b");
        assert!(agent.stop("done").denies(wanted).len() < 5_000);
        assert_contains(&agent.stop("done").notice(), wanted);
    }
}

#[test]
fn the_command_for_another_checkout_runs_there() {
    let sandbox = project("", "");
    let agent = Agent::working(&sandbox, "claude");
    sandbox.script("git worktree add -q ../other");
    agent.runs("echo bad > ../other/src/a.txt");
    let reason = agent.stop("done").denies("tests in /");
    let command = reason.split_once("To try again: ").unwrap().1.lines().next().unwrap();
    agent.runs(&format!("! ({command})"));
}

#[test]
fn a_block_shows_the_first_failure_beside_the_end_of_a_long_output() {
    let sandbox = project("", "");
    sandbox
        .write("suite", "seq 100; echo 'not ok 7 - exports'; echo '  wanted: 2'; seq 500; false");
    let agent = Agent::new(&sandbox, "claude");
    agent.start("startup").says("tests (`sh suite`). Run them with");
    agent.read("rules.md");
    agent.edit("b.txt", "b");
    let reason = agent.stop("done").denies("not ok 7 - exports\n        wanted: 2");
    assert_contains(&reason, "\n      500\n");
}

#[test]
fn an_optional_proof_is_reported_and_blocks_nothing() {
    let _warnings = expect_warnings(&["tests failed"]);
    let sandbox = project("optional: true", "");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("src/a.txt", "bad");
    assert_snapshot!(agent.shown(&agent.stop("done")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: tests failed ([N] s)
    ----- stderr
    ghost-setup: tests failed ([N] s)
    ----- exit code 0
    ");
}

#[test]
fn under_a_sandbox_an_unapproved_proof_is_left_to_the_agent() {
    let _warnings = expect_warnings(&[PASSED]);
    let sandbox = project("", "");
    sandbox.script("sed -i.old 's/sh suite,/sh suite, cwd: sub,/' startup-config.yaml; mkdir sub; echo 'cd ..; . ./suite' > sub/suite");
    let agent = Agent::working(&sandbox, "codex");
    agent.edit("src/a.txt", "bad");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by tests. Put this right before you finish:
      |   - tests: it has not passed on these files, and the hook is not approved to run it. Run: ~/.local/bin/ghost-runtime prove tests
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
    assert_eq!(runs(&sandbox), 0);
    agent.runs("echo more >> src/a.txt; ! ~/.local/bin/ghost-runtime prove tests");
    agent.stop("done").denies("src/a.txt:bad");
    agent.runs("echo good > src/a.txt; ~/.local/bin/ghost-runtime prove tests");
    assert_contains(&agent.stop("done").notice(), PASSED);
}

#[test]
fn a_turn_cannot_loosen_its_own_settings() {
    let _warnings = expect_warnings(&["(startup-config.yaml, rules.md)", "allowed to stop"]);
    let sandbox = project("", "stop: {max_retries: 1}");
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("echo bad > src/a.txt; echo '{}' > startup-config.yaml; echo Lax >> rules.md");
    agent.start("compact");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 1) by tests. Put this right before you finish:
      |   - tests: exit code 1. To try again: ~/.local/bin/ghost-runtime prove tests
      |       src/a.txt:bad
      | This turn is judged by the settings that it began with, so changing them does not help.
      | This is the last try. Tell the user what you could not fix.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.stop("done")), @r"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: the agent was allowed to stop after 1 blocked stop(s) (max_retries), in spite of tests. Still failing:
      |   - tests: exit code 1. To try again: ~/.local/bin/ghost-runtime prove tests
      |       src/a.txt:bad
      | ghost-setup: tests failed ([N] s); this turn changed its own rules or settings (startup-config.yaml, rules.md), which applies from the next prompt
    ----- stderr
    ghost-setup: the agent was allowed to stop after 1 blocked stop(s) (max_retries), in spite of tests. Still failing:
      - tests: exit code 1. To try again: ~/.local/bin/ghost-runtime prove tests
          src/a.txt:bad
    ghost-setup: tests failed ([N] s); this turn changed its own rules or settings (startup-config.yaml, rules.md), which applies from the next prompt
    ----- exit code 0
    ");
    agent.prompt("That is fine.");
    agent.edit("src/a.txt", "bad again");
    agent.stop("done").is_silent();
}

#[test]
fn a_stop_waits_for_a_background_subagent() {
    let _warnings = expect_warnings(&["a subagent is still at work"]);
    let sandbox = project("", "");
    let agent = Agent::working(&sandbox, "claude");
    let with_task =
        |kind| agent.with("background_tasks", json!([{"type": kind, "status": "running"}]));
    agent.runs("echo bad > src/a.txt");
    assert_snapshot!(agent.shown(&with_task("subagent").stop("done")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: nothing is checked yet, as a subagent is still at work.
    ----- stderr
    ghost-setup: nothing is checked yet, as a subagent is still at work.
    ----- exit code 0
    ");
    assert_eq!(runs(&sandbox), 0);
    agent.prompt("How is it going?");
    with_task("shell").stop("done").denies("tests: exit code 1");
}
