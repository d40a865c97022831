//! `on_branch` and `unless_proven`.

use crate::hooks::agent::Agent;
use crate::hooks::committed;

#[test]
fn on_branch_goes_by_the_branch_that_the_command_would_run_on() {
    let sandbox = committed("guards: [{command: git commit, on_branch: [trunk, release/*]}]");
    sandbox.script("git switch -qc trunk && git worktree add -q ../side -b side");
    let agent = Agent::working(&sandbox, "claude");
    let is_denied = |command| agent.shell(command).denial().is_some();
    agent.shell("git commit -m a").denies("is not allowed on the branch `trunk`, `release/*`.");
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
    agent.shell("git push").denies("Run `~/.local/bin/ghost-runtime prove tests`");
    sandbox.runtime(&["prove"]).exits(1);
    assert!(is_denied("git push") && !is_denied("ghost-runtime prove tests && git push | tail"));
    assert!(
        is_denied("ghost-runtime prove; git push")
            && is_denied("ghost-runtime prove | tail && git push")
    );

    sandbox.write("ok", "").runtime(&["prove"]).success();
    assert!(!is_denied("git push") && !is_denied("echo > notes.md && git push"));
    assert!(is_denied("sed -i s/1/2/ src/a && git commit -am a && git push"));
    sandbox.write("src/a", "2");
    assert!(is_denied("git push"));
}
