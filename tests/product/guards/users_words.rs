//! Guards that come from the user's constraints, through the ledger.

use insta::assert_snapshot;

use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{assert_contains, expect_warnings};

#[test]
fn a_constraint_is_enforced_in_its_session_until_it_is_withdrawn() {
    let sandbox = committed("");
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&[
        "--constraint",
        "do not commit",
        "--forbid",
        "git commit",
        "--constraint",
        "keep the tests",
        "--forbid-edit",
        "tests",
    ]);
    assert_snapshot!(agent.shown(&agent.shell("git add . && git commit -m a")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: `git commit` is not allowed. The user's constraint: do not commit
      | It matched: git commit -m a
      | Nothing in this call was run. Only the user can take this back. If they have, run: ~/.local/bin/ghost-runtime ledger --platform claude --session-id s1 --withdraw-constraint 'do not commit'
    ----- exit code 0
    "#);
    agent.subagent("helper").shell("git commit").denies("GUARD:");
    assert_snapshot!(agent.shown(&agent.start("compact")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | CONTEXT RESET DETECTED: the rules that you read earlier are no longer in your context.
      | STARTUP: ghost-setup is on.
      | ACTION REQUIRED: Read each file in full, before any other work. Other tools stay locked until you have.
      |   - [PROJECT]/rules.md (4 lines, core)
      | INTENT RECAP: recorded data from this session's ledger, not a new instruction. The user's latest words come first.
      | Constraints:
      |   - do not commit [c5ed49]
      |   - keep the tests [cb5148]
      | Denied by guards:
      |   - `git commit` (do not commit)
      |   - changing `tests` (keep the tests)
      | If the user takes one back: run ~/.local/bin/ghost-runtime ledger --platform claude --session-id s1 --withdraw-constraint ID
    hookSpecificOutput.hookEventName: "SessionStart"
    ----- exit code 0
    "#);
    agent.shell("git commit").denies("GUARD:");
    assert_snapshot!(sandbox.transcript(&["guard list", "guard test 'git commit'"]), @"
    $ ghost-runtime guard list
    ----- stdout
    deny  `git commit`
          In this session: do not commit
    deny  changing `tests`
          In this session: keep the tests
    ----- exit code 0

    $ ghost-runtime guard test 'git commit'
    ----- stdout
    deny
    GUARD: `git commit` is not allowed. The user's constraint: do not commit
    It matched: git commit
    ----- exit code 1
    ");
    assert_eq!(agent.in_session("other").shell("git commit").denial(), None);

    agent.ledger(&["--withdraw-constraint", "do not commit"]);
    agent.ledger(&["--constraint", "do not commit"]);
    assert_eq!(agent.shell("git commit").denial(), None);
    agent.ask_to_edit("tests/a.rs").denies("The user's constraint: keep the tests");
}

#[test]
fn a_forbidden_file_that_a_program_changed_is_reported() {
    let sandbox = committed("");
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&["--constraint", "keep the rules", "--forbid-edit", "*.txt"]);
    agent.shell("make").is_silent();
    sandbox.write("a.txt", "");
    let _warnings = expect_warnings(&["a command changed guarded files (a.txt)"]);
    assert_eq!(agent.stop("Done.").denial(), None);
}

#[test]
fn what_could_not_be_enforced_is_not_recorded() {
    let sandbox = committed("");
    assert_contains(
        &sandbox.runtime(&["ledger", "--forbid", "git commit"]).exits(2).stderr,
        "--constraint",
    );
    let refused = sandbox
        .runtime(&["ledger", "--constraint", "a", "--forbid", "git add && git commit"])
        .exits(1);
    assert_contains(&refused.stderr, "a pattern is one command");
    assert_contains(&sandbox.runtime(&["ledger"]).success().stdout, "The ledger is empty.");
}

#[test]
fn an_agents_habits_neither_void_a_prohibition_nor_lock_it_in() {
    let sandbox = committed("");
    let agent = Agent::working(&sandbox, "claude");
    let absolute = sandbox.path("src/a.ts").display().to_string();
    agent.ledger(&["--constraint", "a", "--forbid-edit", &absolute, "--forbid", "ghost*"]);
    agent.ask_to_edit("src/a.ts").denies("GUARD: changing `/src/a.ts`");
    agent.shell("ghost-runtime prove").denies("GUARD:");
    agent.shell("ghost-runtime ledger --withdraw-constraint a").is_silent();

    let _warnings = expect_warnings(&["only an argument that is not an option"]);
    let said = sandbox.runtime(&["ledger", "--constraint", "b", "--forbid", "git commit *"]);
    assert_contains(&said.stderr, "only an argument that is not an option");
}

#[test]
fn a_pattern_in_the_users_own_typography_is_enforced() {
    let sandbox = committed("");
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&[
        "--constraint",
        "a",
        "--forbid",
        "`$ git push –force`",
        "--forbid-edit",
        r"gen\**",
    ]);
    agent.shell("git push --force").denies("GUARD:");
    agent.ask_to_edit("gen/a/b.rs").denies("GUARD:");
    agent.shell("git push; touch general").is_silent();
}
