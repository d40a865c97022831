use super::agent::Agent;
use super::{HOOKED, ONE_RULE, gated, install_in};
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

const FAILING_STEP: &str =
    "shutdown_steps: [{name: lint, command: 'test -e fixed || echo 3 errors'}]";

/// A committed repository whose `stop` section holds `settings`.
fn repository(settings: &str) -> Sandbox {
    let sandbox = install_in(Sandbox::repository(), &format!("{ONE_RULE}stop: {{{settings}}}\n"));
    sandbox.setup(&["trust", "--yes"]).success();
    sandbox.commit_all();
    sandbox
}

fn through_shell(agent: &Agent, script: &str) {
    assert_eq!(agent.shell(script).denial(), None);
    assert!(agent.sandbox.command("sh").args(["-c", script]).output().unwrap().status.success());
}

#[test]
fn a_failing_step_blocks_a_counted_number_of_times_per_prompt() {
    let _warnings = expect_warnings(&["was let go after"]);
    let sandbox = repository(&format!("max_retries: 2, {FAILING_STEP}"));
    for platform in HOOKED {
        let agent = Agent::working(&sandbox, platform);
        for turn in ["one", "two"] {
            agent.edit("a.txt", turn);
            for attempt in 1..=2 {
                let reason = agent
                    .with("stop_hook_active", attempt > 1)
                    .stop("done")
                    .denies("  - lint: 3 errors");
                assert!(
                    reason.starts_with(&format!("STOP BLOCKED ({attempt} of 2)")),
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
    through_shell(&agent, "touch a");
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
        through_shell(&agent, "ls > /dev/null");
        agent.stop("an answer").is_silent();
        agent.edit("plan.md", "a plan");
        agent.with("permission_mode", "plan").stop("a plan").is_silent();
        agent.subagent("one").stop("done").is_silent();

        for change in ["echo more >> dirty-before", "rm plan.md", "mkdir new && touch new/file"] {
            agent.prompt("next");
            through_shell(&agent, change);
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
    through_shell(&agent, "touch a && git add a && git commit -qm a");
    agent.stop("done").denies("lint");
}

#[test]
fn only_the_agents_own_files_are_its_to_commit() {
    let sandbox = repository("require_clean_repos: true");
    sandbox.write("users-draft.txt", "theirs");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("edited.txt", "mine");
    through_shell(&agent, "touch 'new é.txt'");
    let reason = agent
        .stop("done")
        .denies("Repos not clean: 2 uncommitted files from this turn (edited.txt, new é.txt)");
    assert_lacks(&reason, "push");
    through_shell(&agent, "git add edited.txt new* && git commit -qm mine");
    agent.stop("done").is_silent();
}

#[test]
fn a_changed_config_must_be_verified() {
    let sandbox = repository("require_self_verification: true");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "a");
    agent.stop("done").is_silent();
    through_shell(&agent, "echo 'checks: [' >> startup-config.yaml");
    agent.stop("done").denies("Self-Verification:");
    sandbox.runtime(&["verify"]).exits(1);
    agent.stop("done").denies("ghost-runtime verify");
    through_shell(&agent, "echo ']' >> startup-config.yaml");
    sandbox.runtime(&["verify"]).success();
    agent.stop("done").is_silent();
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
    through_shell(&agent, &format!("touch built; {}", after("this session). Run: ")));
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
        agent.stop("I need more input.").is_silent();

        agent.prompt("go on");
        agent.edit("a.txt", "two");
        agent.stop(&block("AC9")).denies("AC9");
        agent.stop(&block("AC1")).is_silent();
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
    through_shell(&agent, "touch a");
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
    through_shell(&agent, "git worktree add -q .claude/worktrees/f");
    agent.stop("entered").is_silent();

    let inside = agent.with("cwd", sandbox.path(".claude/worktrees/f").to_str().unwrap());
    through_shell(&inside, "touch .claude/worktrees/f/stray");
    assert_contains(&inside.stop("done").denies("from this turn (stray)"), "stray: stray");
    assert!(!sandbox.path(".claude/worktrees/f/.tmp").exists());
}

#[test]
fn a_config_changed_in_an_entered_worktree_is_verified_there() {
    let sandbox = repository("require_self_verification: true");
    sandbox.git(&["worktree", "add", "-q", "f"]).success();
    let agent = Agent::working(&sandbox, "claude").with("cwd", sandbox.path("f").to_str().unwrap());
    through_shell(&agent, "echo 'edits: {log: true}' >> f/startup-config.yaml");
    agent.stop("done").denies("Self-Verification");
    through_shell(&agent, "cd f && ~/.local/bin/ghost-runtime verify");
    agent.stop("done").is_silent();
}

#[test]
fn a_change_inside_a_submodule_is_a_change() {
    let sandbox = repository(FAILING_STEP);
    let agent = Agent::working(&sandbox, "claude");
    through_shell(&agent, "git init -q lib && cd lib && touch a && git add a && git commit -qm a");
    sandbox.commit_all();
    agent.prompt("next");
    through_shell(&agent, "echo 1 > lib/a");
    agent.stop("done").denies("lint");
}

#[test]
fn the_secret_scan_holds_the_agent_to_its_own_lines() {
    let sandbox = repository("require_audit_pass: true, max_retries: 1");
    let secret = |tail: &str| format!("DB_PASSWORD=a1b2c3d4e5f6{tail}");
    sandbox.write("checks/audit-checks.yaml", "checks: [{builtin: no-new-sensitive-data}]");
    sandbox.write("fixture", secret("old")).commit_all();
    sandbox.write(".env", secret("users"));
    let agent = Agent::working(&sandbox, "claude");
    through_shell(&agent, "git mv fixture moved");
    agent.stop("done").is_silent();
    through_shell(
        &agent,
        &format!("echo {} > new && git add new && git commit -qm new", secret("new")),
    );
    assert_lacks(&agent.stop("done").denies("new:1"), ".env");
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
