//! The secret scan holds a turn to the lines that it added.

use insta::assert_snapshot;

use super::agent::Agent;
use super::committed;
use crate::support::{Sandbox, assert_contains, assert_lacks};

/// `$OLD` is committed in `old.txt`, and `$THEIRS` on the remote and on the branch `side`. The user's
/// untracked `.env.local` holds `$USERS`. `$NEW` is nowhere yet.
const HISTORY: &str =
    "git checkout -qb trunk; echo key $OLD > old.txt; git add -A; git commit -qm old
    git init -q --bare ../remote; git remote add origin ../remote; git checkout -qb side
    echo key $THEIRS > theirs.txt; git add -A; git commit -qm theirs; git push -q origin side:ahead
    git checkout -q trunk; echo TOKEN=$USERS > .env.local";

fn with_tokens(script: &str) -> String {
    let tokens = ["OLD", "THEIRS", "USERS", "NEW"]
        .map(|name| format!("{name}=ghp_{name}{}; ", "a1B2".repeat(9)));
    tokens.concat() + script
}

fn project() -> Sandbox {
    let sandbox = committed("stop: {require_audit_pass: true}");
    sandbox.write("checks/audit-checks.yaml", "checks: [{builtin: no-new-sensitive-data}]");
    sandbox.script(&with_tokens(HISTORY));
    sandbox
}

#[test]
fn a_secret_that_the_turn_added_is_found_wherever_it_went() {
    const COMMIT: &str = "echo $NEW > new; git add new; git commit -qm new";
    for (script, place) in [
        ("echo $NEW >> old.txt", "old.txt:2 (API token)"),
        ("echo TOKEN=$NEW >> .env.local", ".env.local:2"),
        ("echo DEBUG=1 >> .env.local; echo $USERS > new", "new:1"),
        ("git worktree add -q ../w; cd ../w; echo $NEW > new; git add new; git commit -qm new; cd -
          git merge -q w; git worktree remove ../w", "new:1"),
        ("git commit -qm a --allow-empty; git merge -q --no-commit side; echo $NEW > new; git add new
          git commit -qm merge; git rm -q new; git commit -qm gone", "new:1 (API token) in commit"),
        ("seq 1000000 > new; echo $NEW >> new", "new:1000001"),
        ("echo $NEW > new; git add new; git stash -q; git stash apply -q", "new:1"),
        ("git add .env.local; git commit -qm all", ".env.local:1 (API token) in commit"),
        (&format!("{COMMIT}; git push -q origin trunk"), "new:1"),
        (&format!("{COMMIT}; git rm -q new; git commit -qm gone"), "new:1 (API token) in commit"),
        (
            &format!("git checkout -qb b; {COMMIT}; git checkout -q trunk"),
            "new:1 (API token) in commit",
        ),
        (&format!("{COMMIT}; git pull -q --rebase origin ahead"), "harmless): new:1 (API token)\n"),
    ] {
        let sandbox = project();
        let agent = Agent::working(&sandbox, "claude");
        agent.runs(&with_tokens(script));
        assert_lacks(&agent.stop("done").denies(place), "a1B2");
        assert_contains(&sandbox.runtime(&["audit", "--verbose"]).exits(1).stdout, place);
    }
}

#[test]
fn old_lines_are_not_new() {
    for script in [
        "echo DEBUG=1 >> .env.local",
        "mv .env.local .env.mine",
        "echo \"    key  $OLD\" > old.txt",
        "git mv old.txt moved.txt; echo more >> moved.txt; git commit -qm moved moved.txt old.txt",
        "git checkout -q side",
        "git checkout side -- theirs.txt",
        "git commit -qm a --allow-empty; git merge -q side -m merge; git branch -qd side",
        "git merge -q --squash side; git commit -qm squash",
        "git commit -qm a --allow-empty; git cherry-pick side",
        "git branch -qD side; git pull -q origin ahead",
        "echo $NEW > new; git add new; git commit -qm a; echo > new; git commit -qm a --amend new",
        "git checkout -q side; git mv theirs.txt moved.txt",
        "git commit -qm a --allow-empty; git push -q origin :ahead; git rebase -q trunk side",
        "echo $NEW ghost:allow > new",
    ] {
        let sandbox = project();
        let agent = Agent::working(&sandbox, "claude");
        agent.runs(&with_tokens(script));
        sandbox.runtime(&["audit"]).success();
        assert_eq!(agent.stop("done").denial(), None, "{script}");
    }
}

#[test]
fn an_older_stash_and_rebased_commits_bring_no_new_lines() {
    for (before, script) in [
        (
            "echo $NEW > a; git add a; git stash -q; echo > b; git add b; git stash -q",
            "git stash pop -q stash@{1}",
        ),
        (
            "echo $NEW > a; git add a; git commit -qm a; git rm -q a; git commit -qm b",
            "git rebase -q side",
        ),
    ] {
        let sandbox = project();
        sandbox.script(&with_tokens(before));
        let agent = Agent::working(&sandbox, "claude");
        agent.runs(script);
        agent.stop("done").is_silent();
    }
}

#[test]
fn a_first_commit_is_scanned_with_or_without_a_log_of_head() {
    for keeps_log in [true, false] {
        let sandbox = project();
        sandbox.script(&format!("rm -rf .git old.txt .env.local; git init -q; git config core.logAllRefUpdates {keeps_log}"));
        let agent = Agent::working(&sandbox, "claude");
        agent.runs(&with_tokens("echo $NEW > new; git add -A; git commit -qm first"));
        agent.stop("done").denies("new:1");
    }
}

#[test]
fn a_second_private_key_is_new_although_its_first_line_is_not() {
    let sandbox = project();
    let key =
        |body: &str| format!("-----BEGIN {0}-----\n{body}\n-----END {0}-----\n", "PRIVATE KEY");
    sandbox.write("key.pem", key("MIIEold")).commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("key.pem", &key("MIIEnew"));
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by Audit. Put this right before you finish:
      |   - Audit: 1 critical check(s) failed: no-new-sensitive-data. Fix them; `~/.local/bin/ghost-runtime audit --verbose` runs them again.
      |       no-new-sensitive-data: sensitive data (put `ghost:allow` on a line that is harmless): key.pem:1 (private key)
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
}
