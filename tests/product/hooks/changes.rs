//! What a stop takes for the turn's own changes.

use insta::assert_snapshot;
use serde_json::json;

use super::agent::{Agent, listed};
use super::committed;
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

const CLEAN: &str = "stop: {require_clean_repos: true}";
const NO_STRAY: &str = "stop: {shutdown_steps: [{name: tidy, command: ls stray 2>/dev/null}]}";

#[test]
fn a_file_whose_content_ends_up_the_same_is_no_change() {
    let sandbox = committed(CLEAN);
    sandbox.write("rules.md", "The user's edit.").write("draft", "The user's draft.");
    let agent = Agent::working(&sandbox, "claude");
    for script in ["git stash -uq; git stash pop -q", "touch *", "cp draft a; mv a draft"] {
        agent.runs(script);
        agent.stop("done").is_silent();
    }
    agent.edit("draft", "mine");
    agent.edit("draft", "The user's draft.");
    agent.stop("done").is_silent();
}

#[test]
fn another_sessions_changes_are_not_this_turns() {
    let sandbox = committed(CLEAN);
    let ours = Agent::working(&sandbox, "claude");
    let theirs = Agent::working(&sandbox, "gemini");
    for (agent, script) in
        [(&ours, "touch ours; sleep 0.05"), (&theirs, "sleep 0.05; touch by-shell")]
    {
        agent.runs(script);
        agent.reports(script, 0);
    }
    ours.shell("make");
    theirs.edit("by-tool", "");
    ours.stop("done").denies("1 uncommitted files from this turn (ours)");
    theirs.stop("done").denies("(by-shell, by-tool)");
}

#[test]
fn each_checkout_has_a_baseline_of_its_own() {
    let sandbox = committed(NO_STRAY);
    sandbox.script("git worktree add -q ../other");
    let agent = Agent::working(&sandbox, "claude");
    agent.subagent("one").read("rules.md");
    for visitor in [agent.clone(), agent.subagent("one")] {
        agent.prompt("next");
        agent.runs("echo $$ > stray");
        visitor.with("cwd", json!(sandbox.base.join("other"))).shell("make");
        agent.stop("done").denies("by tidy. ");
    }
    agent.with("cwd", json!(sandbox.base.join("other"))).stop("done").denies("by tidy in /");
}

#[test]
fn a_write_in_a_worktree_that_was_not_entered_is_checked_there() {
    let sandbox = committed(NO_STRAY);
    sandbox.script("git worktree add -q .claude/worktrees/w1; git worktree add -qb w2 '../w 2'");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit(".claude/worktrees/w1/stray", "");
    agent.stop("done").denies("tidy in .claude/worktrees/w1: stray");
    for (script, place) in [
        ("echo 1 >.claude/worktrees/w1/stray", "w1: stray"),
        ("cd '../w 2' && touch stray", "w 2: stray"),
        ("git worktree add -q ../w3 && touch ../w3/stray", "w3: stray"),
        (
            "git worktree add -q ../w4; cd ../w4; touch stray; git add .; git commit -qm a",
            "w4: stray",
        ),
    ] {
        let agent = agent.in_session(&place.replace([' ', ':'], ""));
        agent.start("startup");
        agent.read("rules.md");
        agent.runs(script);
        agent.reports(script, 0);
        agent.stop("done").denies(place);
    }
}

#[test]
fn a_worktree_that_is_only_looked_at_or_only_made_is_not_checked() {
    let sandbox = committed(NO_STRAY);
    sandbox.write("stray", "").commit_all();
    sandbox.script("git worktree add -q .claude/worktrees/w1; touch .claude/worktrees/w1/theirs");
    let agent = Agent::working(&sandbox, "claude");
    for script in ["git worktree add -q ../w2; ls .claude/worktrees/w1", "ls .claude/worktrees/w1"]
    {
        agent.runs(script);
        agent.reports(script, 0);
    }
    agent.stop("done").is_silent();
}

#[test]
fn a_change_that_another_session_stashes_and_pops_is_still_checked() {
    let sandbox = committed(NO_STRAY);
    let ours = Agent::working(&sandbox, "claude");
    let theirs = Agent::working(&sandbox, "gemini");
    for (agent, script) in
        [(&ours, "touch stray"), (&theirs, "sleep 0.05; git stash -uq; git stash pop -q")]
    {
        agent.runs(script);
        agent.reports(script, 0);
    }
    ours.stop("done").denies("tidy: stray");
    theirs.stop("done").is_silent();
}

#[test]
fn a_worktree_without_the_install_is_reported_as_unchecked() {
    let _warnings = expect_warnings(&["the changes in bare were not checked"]);
    let sandbox = committed(NO_STRAY);
    sandbox.script("git worktree add -q bare; rm -r bare/.agent");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("bare/stray", "");
    assert_snapshot!(agent.shown(&agent.stop("done")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: the changes in bare were not checked, as .agent/install.json is not there. Commit it, and it is in every worktree.
    ----- stderr
    ghost-setup: the changes in bare were not checked, as .agent/install.json is not there. Commit it, and it is in every worktree.
    ----- exit code 0
    ");
}

#[test]
fn a_lost_baseline_is_reported_and_the_checks_still_run() {
    let _warnings = expect_warnings(&["the record of how this turn began was lost"]);
    for (script, is_reported) in [
        ("touch stray; git clean -fdXq", false),
        ("touch stray; git add stray; git commit -qm a; git clean -fdXq", true),
        ("touch stray; rm .tmp/*/*/*/gate/baseline-*", false),
    ] {
        let sandbox = committed(NO_STRAY);
        let agent = Agent::working(&sandbox, "claude");
        agent.runs(script);
        if is_reported {
            agent.reports(script, 0);
        }
        insta::allow_duplicates! {
            assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
            ----- stdout, as JSON
            decision: "block"
            reason:
              | STOP BLOCKED (1 of 8) by tidy. Put this right before you finish:
              |   - tidy: stray
              | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
            systemMessage:
              | ghost-setup: the record of how this turn began was lost, as happens with `git clean -x`, so every uncommitted file was checked.
            ----- stderr
            ghost-setup: the record of how this turn began was lost, as happens with `git clean -x`, so every uncommitted file was checked.
            ----- exit code 0
            "#);
        }
    }
}

#[test]
fn the_audit_file_is_the_one_that_the_turn_began_with() {
    let _warnings =
        expect_warnings(&["changed its own rules or settings (checks/audit-checks.yaml)"]);
    for script in [
        "echo '  critical: false' >> checks/audit-checks.yaml",
        "echo 'checks: []' > checks/audit-checks.yaml",
    ] {
        let place = "checks/audit-checks.yaml";
        let sandbox = committed("stop: {require_audit_pass: true}");
        sandbox.write(place, "checks:\n- name: built\n  command: test -e built\n").commit_all();
        let agent = Agent::working(&sandbox, "claude");
        agent.runs(script);
        agent.stop("done").denies("failed: built");
        agent.runs("touch built");
        assert_contains(&agent.stop("done").notice(), "checks/audit-checks.yaml");
    }
}

#[test]
fn a_step_may_outlast_the_default_limit_with_a_timeout() {
    let sandbox =
        committed("stop: {shutdown_steps: [{name: slow, command: sleep 16, timeout: 60}]}");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "a");
    agent.stop("done").is_silent();
}

#[test]
fn a_sessions_own_work_is_not_called_someone_elses() {
    let sandbox = Sandbox::repository().installed(&[
        "--platform",
        "claude",
        "--level",
        "4",
        "--no-deliver-rules",
    ]);
    let agent = Agent::new(&sandbox, "claude");
    let report_at = |source| {
        let message = agent.start(source).says("STARTUP: 0 OK, 0 FAIL, 1 WARN").context();
        agent.read_listed(&message);
        listed(&message)
            .iter()
            .map(|file| std::fs::read_to_string(file).unwrap())
            .collect::<String>()
    };
    assert_contains(&report_at("startup"), "which may be someone else's");
    agent.edit("a.txt", "a");
    assert_lacks(&report_at("compact"), "someone else's");
}
