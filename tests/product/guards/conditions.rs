//! `on_branch` and `unless_proven`.

use insta::assert_snapshot;

use crate::hooks::agent::Agent;
use crate::hooks::committed;

#[test]
fn on_branch_goes_by_the_branch_that_the_command_would_run_on() {
    let sandbox = committed("guards: [{command: git commit, on_branch: [trunk, release/*]}]");
    sandbox.script("git switch -qc trunk && git worktree add -q ../side -b side");
    let agent = Agent::working(&sandbox, "claude");
    let is_denied = |command| agent.shell(command).denial().is_some();
    assert_snapshot!(agent.shown(&agent.shell("git commit -m a")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: `git commit` is not allowed on the branch `trunk`, `release/*`.
      | It matched: git commit -m a
      | Nothing in this call was run. Do not try to get around this. If the task needs it, tell the user.
    ----- exit code 0
    "#);
    for (command, denied) in [
        ("git checkout -b fix && git commit -m a", false),
        ("git switch side; git commit -m a", false),
        ("git -C ../side commit -m a", false),
        ("cd ../side && git commit -m a", false),
        ("git checkout rules.md && git commit -m a", true),
        ("git checkout src/gone.ts && git commit -m a", true),
        ("git switch -c fix && git switch - && git commit -m a", true),
        ("git -C ../side switch -c fix && git commit -m a", true),
        ("git commit -m a && git switch -c fix", true),
    ] {
        assert_eq!(is_denied(command), denied, "{command}");
    }
    sandbox.script("git switch -q --detach");
    assert!(
        !is_denied("git commit -m a") && is_denied("git switch -c release/2 && git commit -m a")
    );
}

#[test]
fn unless_proven_needs_a_pass_on_the_present_files() {
    let _warnings = crate::support::expect_warnings(&["match no file with `ok`"]);
    let config = "proofs: [{name: tests, command: test -f ok, paths: [ok, src]}]\nguards: [{command: git push, unless_proven: tests}]";
    let sandbox = committed(config);
    sandbox.write("src/a", "1");
    let agent = Agent::working(&sandbox, "claude");
    let is_denied = |command| agent.shell(command).denial().is_some();
    assert_snapshot!(agent.shown(&agent.shell("git push")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: `git push` is not allowed until `tests` has passed on the current files.
      | It matched: git push
      | Nothing in this call was run. Run `~/.local/bin/ghost-runtime prove tests` after your last change, and try again once it has passed.
    ----- exit code 0
    "#);
    assert_snapshot!(sandbox.transcript(&["prove"]), @"
    $ ghost-runtime prove
    ----- stdout
    tests failed ([N] s): exit code 1
    ----- stderr
    warning: the `paths` of proof `tests` match no file with `ok`, so it depends on all that git does not ignore. Write them relative to the project's root, and leave out ignored files, which are never seen.
    ----- exit code 1
    ");
    assert!(is_denied("git push") && !is_denied("ghost-runtime prove tests && git push | tail"));
    assert!(
        is_denied("ghost-runtime prove; git push")
            && is_denied("ghost-runtime prove | tail && git push")
    );

    sandbox.write("ok", "").runtime(&["prove"]).success();
    assert!(!is_denied("git push") && !is_denied("echo > notes.md && git push"));
    assert!(is_denied("git pull --rebase && git push"));
    assert!(!is_denied("git pull --rebase && ghost-runtime prove && git push"));
    assert!(is_denied("sed -i s/1/2/ src/a && git commit -am a && git push"));
    sandbox.write("src/a", "2");
    assert!(is_denied("git push"));
}

#[test]
fn only_a_run_whose_failure_stops_the_script_stands_for_a_pass() {
    let sandbox = committed(
        "proofs: [{name: lint, command: 'false', optional: true}, {name: tests, command: 'false'}]
guards: [{command: git push, unless_proven: lint}, {command: git tag, unless_proven: tests}]",
    );
    sandbox.script("git worktree add -q ../side");
    let agent = Agent::working(&sandbox, "claude");
    for command in [
        "ghost-runtime prove && git push",
        "ghost-runtime prove lint && git push",
        "echo `ghost-runtime prove` && git tag a",
        "trap 'ghost-runtime prove' EXIT && git tag a",
        "(cd ../side && ghost-runtime prove) && git tag a",
        "cd ../side && ghost-runtime prove && cd - && git tag a",
    ] {
        agent.shell(command).denies("has passed on the current files");
    }
    let far_apart = format!("ghost-runtime prove && {}git tag a", "true && ".repeat(300));
    agent.shell(&far_apart).is_silent();
}

#[test]
fn a_switch_counts_however_early_it_comes() {
    let sandbox = committed("guards: [{command: git commit, on_branch: '`trunk`'}]");
    let script = format!("git switch trunk\n{}git commit", "true\n".repeat(300));
    Agent::working(&sandbox, "claude").shell(&script).denies("GUARD:");
}

#[test]
fn on_branch_applies_in_a_reftable_repository() {
    let sandbox = committed(
        "guards: [{command: git commit, on_branch: trunk}, {text: TODO, on_branch: trunk}]",
    );
    std::fs::remove_dir_all(sandbox.path(".git")).unwrap();
    if sandbox.git(&["init", "-q", "--ref-format=reftable", "-b", "trunk"]).code != Some(0) {
        return eprintln!("skipped: reftables need git 2.45");
    }
    sandbox.commit_all();
    sandbox.script("git worktree add -q ../side");
    let agent = Agent::working(&sandbox, "claude");
    agent.shell("git commit").denies("on the branch `trunk`");
    agent.shell("git -C ../side commit").is_silent();
    agent.runs("echo TO''DO | tr a b > notes");
    agent.stop("Done.").denies("this turn added notes:1");
    sandbox.script("git switch -q --detach");
    agent.shell("git commit").is_silent();
}

#[test]
fn a_branch_that_git_cannot_name_is_put_to_the_user() {
    let sandbox = committed("guards: [{command: git commit, on_branch: trunk}]");
    sandbox.write("inner/.git/HEAD", "ref: refs/heads/.invalid\n");
    sandbox.write("inner/.git/config", "[core]\nrepositoryformatversion = 99\n");
    sandbox.script("mkdir inner/.git/objects inner/.git/refs");
    Agent::working(&sandbox, "gemini").shell("git -C inner commit").denies("git did not say");
}
