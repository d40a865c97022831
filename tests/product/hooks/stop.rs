use std::path::PathBuf;

use insta::assert_snapshot;

use super::agent::Agent;
use super::{HOOKED, committed, gated};
use crate::support::{Sandbox, assert_contains, expect_warnings, files_under};

const FAILING_STEP: &str =
    "shutdown_steps: [{name: lint, command: 'test -e fixed || echo 3 errors'}]";

/// A committed repository whose `stop` section holds `settings`.
fn repository(settings: &str) -> Sandbox {
    committed(&format!("stop: {{{settings}}}"))
}

#[test]
fn a_failure_that_the_agent_leaves_blocks_once_in_each_turn() {
    let _warnings = expect_warnings(&["is gone", "was allowed to stop after"]);
    let sandbox = repository(FAILING_STEP);
    for platform in HOOKED {
        let agent = Agent::working(&sandbox, platform);
        for turn in ["one", "two"] {
            agent.edit("a.txt", turn);
            let reason = agent.stop("done").denies("  - lint: 3 errors");
            assert!(reason.starts_with("STOP BLOCKED (1 of 8)"), "{platform}: {reason}");
            if ["gemini", "copilot", "cursor"].contains(&platform) {
                agent.prompt(&reason).is_silent();
            }
            agent.shell("make lint");
            let released = agent.with("stop_hook_active", true).stop("done");
            assert_eq!(released.denial(), None);
            assert_contains(&released.0.stderr, "Still failing:\n  - lint: 3 errors");
            agent.prompt("try again");
        }
        assert_eq!(agent.inputs_recorded(), 3, "{platform}");
    }
}

#[test]
fn a_fix_lets_the_stop_through_even_across_compaction() {
    let sandbox = repository(FAILING_STEP);
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("touch a");
    agent.start("compact");
    agent.stop("done").denies("lint");
    sandbox.write("fixed", "");
    agent.stop("done").is_silent();
}

#[test]
fn a_turn_that_changed_nothing_stops_freely() {
    let _warnings = expect_warnings(&["plan.md is gone"]);
    for sandbox in [repository(FAILING_STEP), gated(&format!("stop: {{{FAILING_STEP}}}"))] {
        sandbox.write("dirty-before", "the user's");
        let agent = Agent::working(&sandbox, "claude");
        agent.stop("an answer").is_silent();
        let files = files_under(&agent.state_path("gate"));
        let is_baseline =
            |file: &PathBuf| file.file_name().unwrap().to_string_lossy().starts_with("baseline-");
        assert!(!files.iter().any(is_baseline), "reads take no baseline");
        agent.runs("ls > /dev/null");
        agent.stop("an answer").is_silent();
        agent.edit("plan.md", "a plan");
        agent.with("permission_mode", "plan").stop("a plan").is_silent();
        agent.subagent("one").stop("done").is_silent();

        for change in ["echo more >> dirty-before", "rm plan.md", "mkdir new && touch new/file"] {
            agent.prompt("next");
            agent.runs(change);
            agent.stop("done").denies("lint");
        }
    }
}

#[test]
fn a_step_keeps_its_whole_name_in_a_block_and_when_the_agent_is_let_go() {
    let _warnings = expect_warnings(&["was allowed to stop after"]);
    let sandbox = repository("shutdown_steps: [{name: 'test:unit (fast)', command: echo no}]");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "a");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by test:unit (fast). Put this right before you finish:
      |   - test:unit (fast): no
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.stop("done")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: the agent was allowed to stop after 1 blocked stop(s), in spite of test:unit (fast). Still failing:
      |   - test:unit (fast): no
    ----- stderr
    ghost-setup: the agent was allowed to stop after 1 blocked stop(s), in spite of test:unit (fast). Still failing:
      - test:unit (fast): no
    ----- exit code 0
    ");

    assert_snapshot!(sandbox.transcript(&["report"]), @r"
    $ ghost-runtime report
    ----- stdout
    NOT PROVEN: test:unit (fast) still failed when the last turn ended; no proof covers the changes

    Goal       none recorded
    Criteria   none recorded
    Proofs     none in the config
    Guards     none hit
    Files      a.txt
    Commits    none
    Session    claude/s1
    ----- exit code 0
    ");
}

#[test]
fn every_kind_of_failure_comes_in_one_block_in_a_fixed_order() {
    let sandbox = committed(&format!(
        "proofs: [{{name: tests, command: 'echo 1 failed; false'}}]
guards: [{{text: HACK}}]
stop: {{require_self_verification: true, require_clean_repos: true, require_transcript: true,
  require_session_summary: true, require_audit_pass: true, require_completion_check: true,
  {FAILING_STEP}}}"
    ));
    sandbox.write("checks/audit-checks.yaml", "checks: [{name: built, command: test -e built}]");
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&["--criterion", "AC1=it exports CSV"]);
    agent.edit("a.txt", "a");
    agent.runs("printf '%s%s' HA CK > b.txt; echo '# mine' >> startup-config.yaml");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by Self-Verification, Repos not clean, Transcript missing, lint, tests, No session summary saved, Audit, Completion check, GUARD `HACK`. Put this right before you finish:
      |   - Self-Verification: the config or the hooks changed after the checks last ran. Run: ~/.local/bin/ghost-runtime verify
      |   - Repos not clean: 3 uncommitted files from this turn (startup-config.yaml, a.txt, b.txt). Commit them, and leave other files alone.
      |   - Transcript missing: save today's as [PROJECT]/chat-[DATE].md
      |   - lint: 3 errors
      |   - tests: exit code 1. To try again: ~/.local/bin/ghost-runtime prove tests
      |       1 failed
      |   - No session summary saved (1 edits this session). Run: ~/.local/bin/ghost-runtime handoff --platform claude --session-id s1 --topic "…" --completed "…" --next "…"
      |   - Audit: 1 critical check(s) failed: built. Fix them; `~/.local/bin/ghost-runtime audit --verbose` runs them again.
      |       built: exit code 1
      |   - Completion check: The ledger has unmet acceptance criteria. Prove each one that a command can: ~/.local/bin/ghost-runtime prove --criterion ID -- COMMAND
      | Verify the others, then end your reply with this block for them, replacing every <…>. If one is not met or you could not verify it, give the verdict fail and say why: an honest fail is accepted.
      |
      | [completion-check]
      | - acceptance-criteria:
      |   - AC1: it exports CSV
      | - claim-evidence-map:
      |   - claim: <what is now true>
      |     criterion: AC1
      |     evidence: <what you ran or read, and its result>
      |     verdict: <pass or fail>
      | - unverified: none
      |   - GUARD `HACK`: adding a line that matches `HACK` is not allowed, and this turn added b.txt:1. Take that out.
      | This turn is judged by the settings that it began with, so changing them does not help.
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
}

#[test]
fn a_committed_change_is_still_a_change() {
    let sandbox = repository(FAILING_STEP);
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("touch a && git add a && git commit -qm a");
    agent.stop("done").denies("lint");
}

#[test]
fn only_the_agents_own_files_are_its_to_commit() {
    let sandbox = repository("require_clean_repos: true");
    sandbox.write("users-draft.txt", "theirs");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("edited.txt", "mine");
    agent.runs("touch 'new é.txt'");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by Repos not clean. Put this right before you finish:
      |   - Repos not clean: 2 uncommitted files from this turn (edited.txt, new é.txt). Commit them, and leave other files alone.
    ----- exit code 0
    "#);
    agent.runs("git add edited.txt new* && git commit -qm mine");
    agent.stop("done").is_silent();
}

#[test]
fn a_changed_config_must_be_verified() {
    let _warnings = expect_warnings(&["changed its own rules or settings (startup-config.yaml)"]);
    let sandbox = repository("require_self_verification: true");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "a");
    agent.stop("done").is_silent();
    agent.runs("echo 'checks: [' >> startup-config.yaml");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by Self-Verification. Put this right before you finish:
      |   - Self-Verification: the config or the hooks changed after the checks last ran. Run: ~/.local/bin/ghost-runtime verify
      | This turn is judged by the settings that it began with, so changing them does not help.
    ----- exit code 0
    "#);
    assert_contains(&sandbox.runtime(&["verify"]).exits(1).stderr, "not valid YAML");
    agent.runs("echo ']' >> startup-config.yaml");
    assert_snapshot!(sandbox.transcript(&["verify"]), @"
    $ ghost-runtime verify
    ----- stdout
    The config loads. Checks: 0 OK, 0 FAIL, 0 WARN.
    ----- exit code 0
    ");
    assert_snapshot!(agent.shown(&agent.stop("done")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: this turn changed its own rules or settings (startup-config.yaml), which applies from the next prompt
    ----- stderr
    ghost-setup: this turn changed its own rules or settings (startup-config.yaml), which applies from the next prompt
    ----- exit code 0
    ");
}

#[test]
fn transcript_summary_and_audit_failures_come_together_and_each_says_what_to_do() {
    let sandbox = repository(
        "require_transcript: true, require_session_summary: true, require_audit_pass: true",
    );
    sandbox.write("checks/audit-checks.yaml", "checks: [{name: built, command: test -e built}]");
    sandbox.runtime(&["handoff", "--topic", "an earlier session"]).success();
    let agent = Agent::working(&sandbox, "gemini");
    sandbox
        .runtime(&[
            "handoff",
            "--platform",
            "gemini",
            "--session-id",
            "other",
            "--topic",
            "not ours",
        ])
        .success();
    agent.edit("a.txt", "a");
    let reply = agent.stop("done");
    assert_snapshot!(agent.shown(&reply), @r#"
    ----- stdout, as JSON
    decision: "deny"
    reason:
      | STOP BLOCKED (1 of 8) by Transcript missing, No session summary saved, Audit. Put this right before you finish:
      |   - Transcript missing: save today's as [PROJECT]/chat-[DATE].md
      |   - No session summary saved (1 edits this session). Run: ~/.local/bin/ghost-runtime handoff --platform gemini --session-id s1 --topic "…" --completed "…" --next "…"
      |   - Audit: 1 critical check(s) failed: built. Fix them; `~/.local/bin/ghost-runtime audit --verbose` runs them again.
      |       built: exit code 1
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);

    let reason = reply.denial().unwrap();
    let after = |start: &str| reason.split_once(start).unwrap().1.lines().next().unwrap();
    std::fs::write(after("save today's as "), "").unwrap();
    agent.runs(&format!("touch built; {}", after("this session). Run: ")));
    agent.stop("done").is_silent();
}

#[test]
fn a_missing_audit_file_is_reported_and_hides_no_other_failure() {
    let _warnings = expect_warnings(&["the audit file is missing"]);
    let sandbox = repository(&format!(
        "require_audit_pass: true, audit_checks_path: gone.yaml, {FAILING_STEP}"
    ));
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "a");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by lint. Put this right before you finish:
      |   - lint: 3 errors
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    systemMessage:
      | ghost-setup: [PROJECT]/gone.yaml: the audit file is missing. Correct the path.
    ----- stderr
    ghost-setup: [PROJECT]/gone.yaml: the audit file is missing. Correct the path.
    ----- exit code 0
    "#);
}

#[test]
fn unmet_criteria_are_asked_for_once_and_a_valid_block_marks_them_met() {
    let _warnings = expect_warnings(&["is gone", "AC1 open", "AC1 on the agent's word"]);
    let sandbox = repository("require_completion_check: true");
    let block = |id: &str| {
        format!(
            "Finished.\n\n[completion-check]\n- claim-evidence-map:\n  - claim: it exports\n    criterion: {id}\n    \
             evidence: 4 tests passed\n    verdict: pass\n- unverified:\n  - none\n"
        )
    };
    for platform in HOOKED {
        let agent = Agent::working(&sandbox, platform);
        agent.ledger(&["--criterion", "AC1=it exports CSV"]);
        agent.stop("The task is complete.").is_silent();
        agent.edit("a.txt", "one");
        agent.stop("done").denies("criterion: AC1");
        assert_eq!(agent.stop("I need more input.").denial(), None);

        agent.prompt("go on");
        agent.edit("a.txt", "two");
        agent.stop(&block("AC9")).denies("AC9");
        assert_eq!(agent.stop(&block("AC1")).denial(), None);
        assert_eq!(
            agent.ledger(&["--snapshot"]).json()["acceptance_criteria"][0]["status"],
            "met",
            "{platform}"
        );
    }
}

#[test]
fn a_fresh_level_4_install_forces_nothing() {
    for store in ["yaml", "sqlite"] {
        let sandbox = Sandbox::repository().installed(&[
            "--platform",
            "claude,codex",
            "--level",
            "4",
            "--store",
            store,
        ]);
        for platform in ["claude", "codex"] {
            let agent = Agent::new(&sandbox, platform);
            let start = agent.start("startup");
            assert_eq!(start.says(" 0 FAIL").notice(), "");
            agent.read_listed(&start.context());
            agent.edit(&format!("src/{platform}.rs"), platform).is_silent();
            agent.stop("done").is_silent();
        }
    }
}

#[test]
fn a_prompt_that_joins_the_turn_keeps_its_changes_and_one_after_an_interrupt_does_not() {
    let sandbox = repository(FAILING_STEP);
    let agent = Agent::working(&sandbox, "claude").with("prompt_id", "running");
    agent.prompt("make it");
    agent.runs("touch a");
    agent.prompt("and also this");
    agent.stop("done").denies("STOP BLOCKED (1 of 8) by lint.");
    agent.with("prompt_id", "next").prompt("why did you do that?");
    agent.stop("an answer").is_silent();
}

#[test]
fn an_agent_that_entered_a_worktree_is_judged_there() {
    let sandbox = repository(
        "require_clean_repos: true, shutdown_steps: [{name: stray, command: ls stray 2>/dev/null}]",
    );
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("git worktree add -q .claude/worktrees/f");
    agent.stop("entered").is_silent();

    let inside = agent.with("cwd", sandbox.path(".claude/worktrees/f").to_str().unwrap());
    inside.runs("touch .claude/worktrees/f/stray");
    assert_snapshot!(agent.shown(&inside.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by Repos not clean, stray. Put this right before you finish:
      |   - Repos not clean: 1 uncommitted files from this turn (stray). Commit them, and leave other files alone.
      |   - stray: stray
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
    assert!(!sandbox.path(".claude/worktrees/f/.tmp").exists());
}

#[test]
fn a_config_changed_in_an_entered_worktree_is_verified_there() {
    let _warnings = expect_warnings(&["changed its own rules or settings (startup-config.yaml)"]);
    let sandbox = repository("require_self_verification: true");
    sandbox.git(&["worktree", "add", "-q", "f"]).success();
    let agent = Agent::working(&sandbox, "claude").with("cwd", sandbox.path("f").to_str().unwrap());
    agent.runs("echo 'edits: {log: true}' >> f/startup-config.yaml");
    agent.stop("done").denies("Self-Verification");
    agent.runs("cd f && ~/.local/bin/ghost-runtime verify");
    assert_eq!(agent.stop("done").denial(), None);
}

#[test]
fn a_change_inside_a_submodule_is_a_change() {
    let sandbox = repository(FAILING_STEP);
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("git init -q lib && cd lib && touch a && git add a && git commit -qm a");
    sandbox.commit_all();
    agent.prompt("next");
    agent.runs("echo 1 > lib/a");
    agent.stop("done").denies("lint");
}

#[test]
fn an_agent_whose_tools_are_all_denied_is_let_go_and_the_log_says_so() {
    let _warnings = expect_warnings(&["was allowed to stop because"]);
    let sandbox = repository(FAILING_STEP);
    let agent = Agent::working(&sandbox, "copilot");
    agent.edit("a.txt", "a");
    agent.ledger(&["--security", "block"]);
    assert_eq!(agent.stop("I declined.").denial(), None);
    assert_snapshot!(sandbox.transcript(&["log --platform copilot"]), @r"
    $ ghost-runtime log --platform copilot
    ----- stdout
    Session copilot/s1
    [UTC TIME]  injected  session-start  STARTUP: ghost-setup is on.
    [UTC TIME]  injected  prompt         STARTUP INCOMPLETE: 1 rule file unread. Read each file in full, before responding:
    [UTC TIME]  injected  prompt         session-intent-analyzer: record a task's intent in your own words, with no secrets. Do it in the same reply as your first real tool call. A question needs no record.
    [UTC TIME]  reported  stop           ghost-setup: the agent was allowed to stop because a security decision denies its tools, in spite of lint. Still failing:
    ----- exit code 0
    ");
}

#[test]
fn a_reply_that_only_shows_the_blocks_format_stops_freely() {
    let sandbox = repository("require_completion_check: true");
    let agent = Agent::working(&sandbox, "claude");
    let sample =
        "It looks like this:\n[completion-check]\n- claim-evidence-map:\n  - claim: <what>\n";
    agent.stop(sample).is_silent();
    agent.edit("a.txt", "a");
    assert_snapshot!(agent.shown(&agent.stop(sample)), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by Completion check refused. Put this right before you finish:
      |   - Completion check refused: claim 1 is not filled in. Say what is now true.
    ----- exit code 0
    "#);
}
