//! One list of commands, as each kind of check reports it.

use insta::assert_snapshot;

use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::Sandbox;

const CHECKS: &str = "[
  {name: quiet, command: 'true'},
  {name: talks, command: echo hello},
  {name: exits, command: 'echo one; echo two; exit 3'},
  {name: complains, command: 'echo why >&2; exit 1', fail_message: Ask Ada},
  {name: refused, command: echo 1, validator: 'min:2'},
  {name: absent, command: 'echo no such program >&2; exit 127'},
  {name: optional, command: 'false', optional: true},
  {name: slow, command: sleep 600, timeout: 100ms},
  {name: astray, command: 'true', cwd: gone},
  {name: typo, command: 'true', validator: emty_output}]";

fn first_stop_after_an_edit(sandbox: &Sandbox) -> String {
    let agent = Agent::working(sandbox, "claude");
    agent.edit("a.txt", "a");
    agent.shown(&agent.stop("Done."))
}

#[test]
fn as_startup_checks() {
    let sandbox = committed(&format!("checks: {CHECKS}"));
    let agent = Agent::new(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.start("startup")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | STARTUP: 2 OK, 7 FAIL, 1 WARN
      | [FAIL] exits: exit code 3; one; two
      | [FAIL] complains: Ask Ada (exit code 1; why)
      | [FAIL] refused: expected a number >= 2, got: 1
      | [FAIL] absent: the command could not run: no such program (exit code 127)
      | [FAIL] slow: timed out after 0 s
      | [FAIL] astray: the command could not run: its `cwd`, [PROJECT]/gone, is not a folder; correct it in the config
      | [FAIL] typo: unknown validator `emty_output`; the nearest is `empty_output`
      | ACTION REQUIRED: Read each file in full, before any other work. Other tools stay locked until you have.
      |   - [PROJECT]/rules.md (4 lines, core)
    hookSpecificOutput.hookEventName: "SessionStart"
    ----- exit code 0
    "#);
    assert_snapshot!(sandbox.transcript(&["status", "verify"]), @r"
    $ ghost-runtime status
    ----- stdout
    Session  claude/s1
    Tools    locked until the files below are read
    Unread   [PROJECT]/rules.md (core)
    Check    [OK] quiet: no output
    Check    [OK] talks: hello
    Check    [FAIL] exits: exit code 3; one; two
    Check    [FAIL] complains: Ask Ada (exit code 1; why)
    Check    [FAIL] refused: expected a number >= 2, got: 1
    Check    [FAIL] absent: the command could not run: no such program (exit code 127)
    Check    [WARN] optional: exit code 1
    Check    [FAIL] slow: timed out after 0 s
    Check    [FAIL] astray: the command could not run: its `cwd`, [PROJECT]/gone, is not a folder; correct it in the config
    Check    [FAIL] typo: unknown validator `emty_output`; the nearest is `empty_output`

    The ledger is empty.
    ----- exit code 0

    $ ghost-runtime verify
    ----- stdout
    [OK] quiet: no output
    [OK] talks: hello
    [FAIL] exits: exit code 3; one; two
    [FAIL] complains: Ask Ada (exit code 1; why)
    [FAIL] refused: expected a number >= 2, got: 1
    [FAIL] absent: the command could not run: no such program (exit code 127)
    [WARN] optional: exit code 1
    [FAIL] slow: timed out after 0 s
    [FAIL] astray: the command could not run: its `cwd`, [PROJECT]/gone, is not a folder; correct it in the config
    [FAIL] typo: unknown validator `emty_output`; the nearest is `empty_output`
    The config loads. Checks: 2 OK, 7 FAIL, 1 WARN.
    ----- exit code 1
    ");
}

#[test]
fn as_proofs() {
    let sandbox = committed(&format!("proofs: {CHECKS}"));
    assert_snapshot!(first_stop_after_an_edit(&sandbox), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by exits, complains, refused, slow, typo. Put this right before you finish:
      |   - exits: exit code 3. To try again: ~/.local/bin/ghost-runtime prove exits
      |       one
      |       two
      |   - complains: Ask Ada (exit code 1). To try again: ~/.local/bin/ghost-runtime prove complains
      |       why
      |   - refused: expected a number >= 2, got: 1. To try again: ~/.local/bin/ghost-runtime prove refused
      |   - slow: timed out after 0 s; it hangs, or needs a longer `timeout`. To try again: ~/.local/bin/ghost-runtime prove slow
      |   - typo: unknown validator `emty_output`; the nearest is `empty_output`. To try again: ~/.local/bin/ghost-runtime prove typo
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
    assert_snapshot!(sandbox.transcript(&["prove", "status"]), @r"
    $ ghost-runtime prove
    ----- stdout
    quiet passed ([N] s) on these files already; --force runs it again
    talks passed ([N] s) on these files already; --force runs it again
    exits failed ([N] s): exit code 3
    one
    two
    complains failed ([N] s): Ask Ada (exit code 1)
    why
    refused failed ([N] s): expected a number >= 2, got: 1
    absent cannot start: no such program (exit code 127). Fix that, or correct the proof's `command`
    optional failed ([N] s): exit code 1
    slow failed ([N] s): timed out after 0 s; it hangs, or needs a longer `timeout`
    astray cannot start: its `cwd` is not a folder. Correct that in the config
    typo failed ([N] s): unknown validator `emty_output`; the nearest is `empty_output`
    ----- exit code 1

    $ ghost-runtime status
    ----- stdout
    Session  claude/s1
    Tools    unlocked
    Proof    quiet: passed ([N] s)
    Proof    talks: passed ([N] s)
    Proof    exits: failed ([N] s)
    Proof    complains: failed ([N] s)
    Proof    refused: failed ([N] s)
    Proof    absent: cannot start: no such program (exit code 127)
    Proof    optional: failed ([N] s)
    Proof    slow: failed ([N] s)
    Proof    astray: cannot start: its `cwd` is not a folder
    Proof    typo: failed ([N] s)

    The ledger is empty.
    ----- exit code 0
    ");
    assert_snapshot!(sandbox.transcript(&["report"]), @r"
    $ ghost-runtime report
    ----- stdout
    NOT PROVEN: exits, complains, refused and 2 more failed; absent, astray cannot start

    Goal       none recorded
    Criteria   none recorded
    Proofs   ✗ exits failed ([N] s)  `echo one; echo two; exit 3`
             ✗ complains failed ([N] s)  `echo why >&2; exit 1`
             ✗ refused failed ([N] s)  `echo 1`
             ✗ absent cannot start: no such program (exit code 127)  `echo no such program >&2; exit 127`
             ✗ slow failed ([N] s)  `sleep 600`
             ✗ astray cannot start: its `cwd` is not a folder  `cd gone && true`
             ✗ typo failed ([N] s)  `true`
             ✓ quiet passed ([N] s)  `true`
             ✓ talks passed ([N] s)  `echo hello`
               optional failed ([N] s)  optional  `false`
    Guards     none hit
    Files      a.txt
    Commits    none
    Session    claude/s1, its last turn has not ended
    ----- exit code 0
    ");
}

#[test]
fn as_shutdown_steps() {
    let sandbox = committed(&format!("stop: {{shutdown_steps: {CHECKS}}}"));
    assert_snapshot!(first_stop_after_an_edit(&sandbox), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by talks, exits, complains, refused, absent, slow, astray, typo. Put this right before you finish:
      |   - talks: hello
      |   - exits: exit code 3
      |       one
      |       two
      |   - complains: Ask Ada (exit code 1)
      |       why
      |   - refused: expected a number >= 2, got: 1
      |   - absent: the command could not run: no such program (exit code 127)
      |   - slow: timed out after 0 s; it hangs, or needs a longer `timeout`
      |   - astray: the command could not run: its `cwd`, [PROJECT]/gone, is not a folder; correct it in the config
      |   - typo: unknown validator `emty_output`; the nearest is `empty_output`
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
}

#[test]
fn as_audit_checks() {
    let sandbox = committed("stop: {require_audit_pass: true}");
    sandbox.write("checks/audit-checks.yaml", format!("checks: {CHECKS}"));
    assert_snapshot!(first_stop_after_an_edit(&sandbox), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by Audit. Put this right before you finish:
      |   - Audit: 7 critical check(s) failed: exits, complains, refused, absent, slow, astray, typo. Fix them; `~/.local/bin/ghost-runtime audit --verbose` runs them again.
      |       exits: exit code 3
      |       one
      |       two
      |       complains: Ask Ada (exit code 1)
      |       why
      |       refused: expected a number >= 2, got: 1
      |       absent: the command could not run: no such program (exit code 127)
      |       slow: timed out after 0 s; it hangs, or needs a longer `timeout`
      |       astray: the command could not run: its `cwd`, [PROJECT]/gone, is not a folder; correct it in the config
      |       typo: unknown validator `emty_output`; the nearest is `empty_output`
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
    assert_snapshot!(sandbox.transcript(&["audit", "audit --verbose"]), @"
    $ ghost-runtime audit
    ----- stdout
      [OK] quiet
      [OK] talks
      [FAIL] exits [critical]
      [FAIL] complains [critical]
      [FAIL] refused [critical]
      [FAIL] absent [critical]
      [WARN] optional
      [FAIL] slow [critical]
      [FAIL] astray [critical]
      [FAIL] typo [critical]
    Result: 2 passed, 7 failed, 1 warned
    ----- stderr
    Add --verbose to see what each check found.
    ----- exit code 1

    $ ghost-runtime audit --verbose
    ----- stdout
      [OK] quiet: no output
      [OK] talks: hello
      [FAIL] exits [critical]: exit code 3; one; two
      [FAIL] complains [critical]: Ask Ada (exit code 1; why)
      [FAIL] refused [critical]: expected a number >= 2, got: 1
      [FAIL] absent [critical]: the command could not run: no such program (exit code 127)
      [WARN] optional: exit code 1
      [FAIL] slow [critical]: timed out after 0 s
      [FAIL] astray [critical]: the command could not run: its `cwd`, [PROJECT]/gone, is not a folder; correct it in the config
      [FAIL] typo [critical]: unknown validator `emty_output`; the nearest is `empty_output`
    Result: 2 passed, 7 failed, 1 warned
    ----- exit code 1
    ");
}

#[test]
fn as_counts() {
    let sandbox = committed(
        "cross_check:
  verify_command: echo 1
  expected_counts:
    bare: 1
    healed: {command: cat count, expected: 2, auto_heal: true, heal_command: echo 2 > count}
    stuck: {command: echo 5, expected: 3, auto_heal: true, heal_command: 'true'}
    unhealed: {command: echo 5, expected: 3, auto_heal: true, heal_command: exit 2}
    drifted: {command: echo 7, expected: 4}
    talks: {command: echo many, expected: 1}
    exits: {command: 'echo 1; exit 3', expected: 1}
    absent: {command: 'echo no such program >&2; exit 127', expected: 1}",
    );
    sandbox.write("count", "0");
    sandbox.write("checks/audit-checks.yaml", "checks: [{builtin: cross-check-clean}]");
    assert_snapshot!(sandbox.transcript(&["audit --verbose"]), @"
    $ ghost-runtime audit --verbose
    ----- stdout
      [FAIL] cross-check-clean [critical]: drift: healed (expected 2, got `0`), stuck (expected 3, got `5`), unhealed (expected 3, got `5`), drifted (expected 4, got `7`), talks (expected 1, got `many`) and 2 more
    Result: 0 passed, 1 failed, 0 warned
    ----- exit code 1
    ");
    let agent = Agent::working(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.shell("make")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | Cross-check: 1/8 passed, 1 auto-healed, 3 DRIFTED, 3 errors
      |   DRIFT: stuck: expected 3, got 5
      |   DRIFT: unhealed: expected 3, got 5
      |   DRIFT: drifted: expected 4, got 7
      |   ERROR: talks: not a whole number: `many`
      |   ERROR: exits: the command could not run: it gave no reason (exit code 3)
      |   ERROR: absent: the command could not run: no such program (exit code 127)
      |   ERROR: unhealed: heal_command: the command could not run: it gave no reason (exit code 2)
      | SUGGESTED FIX for 'stuck': if 5 is right, ask the user to change `expected` from 3 to 5; otherwise see why `true` is needed.
      | SUGGESTED FIX for 'unhealed': if 5 is right, ask the user to change `expected` from 3 to 5; otherwise see why `exit 2` is needed.
      | UNRESOLVED DRIFT 'drifted': if 7 is right, ask the user to change `expected` from 4 to 7; otherwise find the cause.
    hookSpecificOutput.hookEventName: "PreToolUse"
    ----- exit code 0
    "#);
}
