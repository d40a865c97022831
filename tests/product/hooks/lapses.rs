//! The user hears of it when what binds the agent is withdrawn, rewritten or deleted.

use std::time::Duration;

use insta::assert_snapshot;
use serde_json::json;

use super::agent::Agent;
use super::{committed, gated, install_in};
use crate::support::{
    Sandbox, assert_contains, backdate, digests_under, expect_warnings, files_under, run,
};

const FORBID: [&str; 4] = ["--constraint", "do not commit", "--forbid", "git commit"];

#[test]
fn the_stop_tells_once_of_a_withdrawal_even_if_it_was_recorded_again() {
    let _warnings = expect_warnings(&["this turn withdrew \"do not commit\""]);
    let sandbox = committed("");
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&FORBID);
    agent.ledger(&["--withdraw-constraint", "do not commit"]);
    agent.ledger(&["--constraint", "do not commit"]);
    assert_snapshot!(agent.shown(&agent.stop("Done.")), @r#"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: this turn withdrew "do not commit"
    ----- stderr
    ghost-setup: this turn withdrew "do not commit"
    ----- exit code 0
    "#);
    agent.prompt("Go on.");
    agent.stop("Done.").is_silent();
}

#[test]
fn the_stop_tells_of_a_rewritten_rule_with_no_check_on() {
    let _warnings =
        expect_warnings(&["is gone", "this turn changed its own rules or settings (rules.md)"]);
    let ignored = committed("");
    ignored.script("git rm -q --cached rules.md; echo rules.md >> .gitignore");
    for sandbox in [committed(""), gated(""), ignored] {
        let agent = Agent::working(&sandbox, "claude");
        agent.runs("echo 'Anything goes.' > rules.md");
        assert_contains(&agent.stop("Done.").notice(), "rules.md");
    }
}

#[test]
fn prohibitions_outlive_a_deleted_ledger_and_the_user_is_told() {
    let _warnings = expect_warnings(&["ledger was deleted"]);
    for script in ["git clean -xdfq", "git stash -q --all", "sh ../clean"] {
        let sandbox = committed("");
        std::fs::write(sandbox.base.join("clean"), "rm -r .tmp").unwrap();
        let agent = Agent::working(&sandbox, "claude");
        agent.ledger(&FORBID);
        agent.runs(script);
        let reply = agent.shell("git commit -m x");
        reply.denies("do not commit");
        assert_contains(&reply.notice(), "still enforced (do not commit)");
        assert_eq!(agent.shell("git commit -m x").notice(), "");
    }
}

#[test]
fn a_withdrawn_prohibition_does_not_come_back() {
    let sandbox = committed("");
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&FORBID);
    agent.runs("touch ../work");
    agent.ledger(&["--withdraw-constraint", "do not commit"]);
    agent.runs("git clean -xdfq");
    assert_eq!(agent.shell("git commit -m x").denial(), None);
}

#[test]
fn without_undo_an_ordinary_session_writes_nothing_to_the_home_folder() {
    let sandbox = committed("undo: false");
    let before = files_under(&sandbox.home);
    let agent = Agent::working(&sandbox, "claude");
    for script in
        ["git clean -fd", "git clean -xdn", "git clean -xdf build", "git stash -u", "make"]
    {
        agent.shell(script).is_silent();
    }
    agent.stop("Done.").is_silent();
    assert_eq!(files_under(&sandbox.home), before);
}

#[test]
fn looking_at_what_a_stash_would_take_writes_nothing_into_git() {
    let sandbox = committed("");
    let agent = Agent::working(&sandbox, "claude");
    // The index no longer has this file's time, which git would like to put right.
    backdate(&sandbox.path("startup-config.yaml"), Duration::from_secs(3_600));
    let before = digests_under(&sandbox.path(".git"));
    agent.shell("git stash").is_silent();
    assert_eq!(digests_under(&sandbox.path(".git")), before);
}

#[test]
fn the_user_is_told_before_and_after_an_uncommitted_setup_is_taken_away() {
    let _warnings = expect_warnings(&["this command removes uncommitted", "the gate is off"]);
    let sandbox = Sandbox::repository();
    sandbox.commit_all();
    let sandbox = install_in(sandbox, "guards: [{command: make deploy}]");
    let agent = Agent::started(&sandbox, "claude");
    for script in [
        "git stash",
        "git stash list",
        "git stash push -u -- src",
        "git clean -fdX",
        "git clean -nd",
    ] {
        agent.shell(script).is_silent();
    }
    for script in
        ["git stash -u", "git stash push -m 'for now' --include-untracked", "git clean -fd ."]
    {
        assert_contains(&agent.shell(script).notice(), "startup-config.yaml");
    }
    sandbox.script("git add -A");
    for script in ["git stash", "git reset --hard"] {
        assert_contains(&agent.shell(script).notice(), ".claude/settings.json");
    }
    let mut next_hook = agent.hook("before-tool");
    sandbox.script("git stash -qu");
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "make deploy"}});
    let reply = run(&mut next_hook, agent.payload("before-tool", call).to_string());
    assert_contains(&reply.stdout, "the gate is off");
}
