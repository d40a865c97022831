use super::agent::Agent;
use super::{HOOKED, committed, gated};
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

const FAILING_STEP: &str =
    "shutdown_steps: [{name: lint, command: 'test -e fixed || echo 3 errors'}]";

/// A committed repository whose `stop` section holds `settings`.
fn repository(settings: &str) -> Sandbox {
    committed(&format!("stop: {{{settings}}}"))
}

#[test]
fn a_failure_that_the_agent_leaves_blocks_twice_and_in_later_turns_once() {
    let _warnings = expect_warnings(&["was let go after"]);
    let sandbox = repository(FAILING_STEP);
    for platform in HOOKED {
        let agent = Agent::working(&sandbox, platform);
        // In the second turn, the user has been told of the failure already.
        for (turn, blocks) in [("one", 2), ("two", 1)] {
            agent.edit("a.txt", turn);
            for attempt in 1..=blocks {
                let reason = agent
                    .with("stop_hook_active", attempt > 1)
                    .stop("done")
                    .denies("  - lint: 3 errors");
                assert!(
                    reason.starts_with(&format!("STOP BLOCKED ({attempt} of 8)")),
                    "{platform}: {reason}"
                );
                if ["gemini", "copilot", "cursor"].contains(&platform) {
                    agent.prompt(&reason).is_silent();
                }
                agent.shell("make lint");
            }
            let released = agent.stop("done");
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
    for sandbox in [repository(FAILING_STEP), gated(&format!("stop: {{{FAILING_STEP}}}"))] {
        sandbox.write("dirty-before", "the user's");
        let agent = Agent::working(&sandbox, "claude");
        agent.stop("an answer").is_silent();
        assert!(!agent.state_path("gate/baseline.json").exists(), "reads take no baseline");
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
fn a_step_keeps_its_whole_name_in_the_block() {
    let sandbox = repository("shutdown_steps: [{name: 'test:unit (fast)', command: echo no}]");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "a");
    agent.stop("done").denies("by test:unit (fast). Put this right");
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
    let reason = agent
        .stop("done")
        .denies("Repos not clean: 2 uncommitted files from this turn (edited.txt, new é.txt)");
    assert_lacks(&reason, "push");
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
    agent.stop("done").denies("Self-Verification:");
    sandbox.runtime(&["verify"]).exits(1);
    agent.stop("done").denies("ghost-runtime verify");
    agent.runs("echo ']' >> startup-config.yaml");
    sandbox.runtime(&["verify"]).success();
    assert_eq!(agent.stop("done").denial(), None);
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
    let reason = agent.stop("done").denies("Audit: 1 critical check(s) failed: built");
    assert_contains(&reason, "No session summary saved (1 edits");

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
    let reply = agent.stop("done");
    reply.denies("lint");
    assert_contains(&reply.notice(), "gone.yaml");
}

#[test]
fn unmet_criteria_are_asked_for_once_and_a_valid_block_marks_them_met() {
    let _warnings = expect_warnings(&["AC1 open", "AC1 on the agent's word"]);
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
            agent.edit("src/main.rs", platform).is_silent();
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
    assert_contains(&inside.stop("done").denies("from this turn (stray)"), "stray: stray");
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
    let _warnings = expect_warnings(&["was let go because"]);
    let sandbox = repository(FAILING_STEP);
    let agent = Agent::working(&sandbox, "copilot");
    agent.edit("a.txt", "a");
    agent.ledger(&["--security", "block"]);
    assert_eq!(agent.stop("I declined.").denial(), None);
    let log = sandbox.runtime(&["log", "--platform", "copilot"]).success().stdout;
    assert_contains(&log, "let go because a security decision denies its tools, in spite of lint");
    assert_lacks(&log, "3 errors");
}

#[test]
fn a_reply_that_only_shows_the_blocks_format_stops_freely() {
    let sandbox = repository("require_completion_check: true");
    let agent = Agent::working(&sandbox, "claude");
    let sample =
        "It looks like this:\n[completion-check]\n- claim-evidence-map:\n  - claim: <what>\n";
    agent.stop(sample).is_silent();
    agent.edit("a.txt", "a");
    agent.stop(sample).denies("Completion check refused");
}
