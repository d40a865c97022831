use insta::assert_snapshot;

use super::agent::{Agent, listed};
use super::{gated, installed};
use crate::support::{assert_contains, assert_lacks, expect_warnings};

#[test]
fn a_missing_rule_is_reported_and_is_not_a_file_to_read() {
    let _warnings = expect_warnings(&["is left out"]);
    let sandbox = installed(
        "tiers: {tier1: [{name: gone, source: gone.md}, {name: folder, source: rules}, {name: core, source: rules.md}]}",
    );
    let agent = Agent::new(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.start("startup")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | STARTUP: ghost-setup is on.
      | ghost-setup: [PROJECT]/gone.md: rule `gone` is left out: the file is missing. Put the rule there, or correct its `source` in the config.
      | ghost-setup: [PROJECT]/rules: rule `folder` is left out: this is not a file. Put the rule there, or correct its `source` in the config.
      | ACTION REQUIRED: Read each file in full, before any other work.
      |   - [PROJECT]/rules.md (4 lines, core)
    hookSpecificOutput.hookEventName: "SessionStart"
    systemMessage:
      | ghost-setup: [PROJECT]/gone.md: rule `gone` is left out: the file is missing. Put the rule there, or correct its `source` in the config.
      | ghost-setup: [PROJECT]/rules: rule `folder` is left out: this is not a file. Put the rule there, or correct its `source` in the config.
    ----- stderr
    ghost-setup: [PROJECT]/gone.md: rule `gone` is left out: the file is missing. Put the rule there, or correct its `source` in the config.
    ghost-setup: [PROJECT]/rules: rule `folder` is left out: this is not a file. Put the rule there, or correct its `source` in the config.
    ----- exit code 0
    "#);
}

#[test]
fn rule_names_never_become_paths_or_collide() {
    let sandbox =
        installed("tiers: {tier1: [{name: ../../a b, type: checks}, {name: a/b, type: checks}]}");
    let agent = Agent::new(&sandbox, "claude").in_session("../../escape");
    let files = listed(&agent.start("startup").context());
    let folder = sandbox.path(".tmp/session-intent/claude/escape/gate");
    assert_eq!(files, ["tier1-1-a-b.md", "tier1-2-a-b.md"].map(|name| folder.join(name)));
}

#[test]
fn an_indented_top_level_key_is_told_from_a_misspelt_one() {
    let _warnings = expect_warnings(&["unknown key"]);
    let sandbox = gated("  undo: false\n");
    let notice = Agent::new(&sandbox, "claude").start("startup").notice().to_owned();
    assert!(notice.contains("it belongs at the top level. Remove the spaces"), "{notice}");
}

#[test]
fn an_unknown_key_warns_and_the_gate_still_holds() {
    let _warnings = expect_warnings(&["unknown key"]);
    let sandbox = gated("  block_untill: true\n");
    let agent = Agent::new(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.start("startup")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | STARTUP: ghost-setup is on.
      | ghost-setup: [PROJECT]/startup-config.yaml:6:3: `gates.block_untill`: unknown key; the nearest valid one is `block_until_tier1`. Rename or remove it.
      | ACTION REQUIRED: Read each file in full, before any other work. Other tools stay locked until you have.
      |   - [PROJECT]/rules.md (4 lines, core)
    hookSpecificOutput.hookEventName: "SessionStart"
    systemMessage:
      | ghost-setup: [PROJECT]/startup-config.yaml:6:3: `gates.block_untill`: unknown key; the nearest valid one is `block_until_tier1`. Rename or remove it.
    ----- stderr
    ghost-setup: [PROJECT]/startup-config.yaml:6:3: `gates.block_untill`: unknown key; the nearest valid one is `block_until_tier1`. Rename or remove it.
    ----- exit code 0
    "#);
    assert!(agent.is_locked());
}

#[test]
fn an_older_runtime_warns_once() {
    let _warnings = expect_warnings(&["needs runtime 99.0.0"]);
    let sandbox = gated("");
    sandbox.edit_json(".agent/install.json", |record| record["runtime_version"] = "99.0.0".into());
    let agent = Agent::new(&sandbox, "claude");
    assert_contains(&agent.start("startup").notice(), "needs runtime 99.0.0");
    assert_lacks(&agent.start("compact").0.stdout, "99.0.0");
    assert!(agent.is_locked());
}

#[test]
fn checks_run_in_the_systems_shell() {
    let sandbox = installed(
        "checks:\n- {name: says, command: echo ready&& exit 0, validator: 'equals:ready'}\n- {name: fails, command: exit 3}\n\
         - {name: absent, command: no-such-program, validator: empty_output}",
    );
    let reply = Agent::new(&sandbox, "claude").start("startup");
    reply.says("STARTUP: 1 OK, 2 FAIL\n[FAIL] fails: exit code 3\n[FAIL] absent: the command could not run");
}

#[cfg(unix)]
mod with_a_posix_shell {
    use std::time::Duration;

    use ghost_runtime::base::process::{self, RunFailure};
    use serde_json::json;

    use super::*;
    use crate::support::Sandbox;

    #[test]
    fn a_healthy_start_names_the_rules_and_the_proofs() {
        let sandbox = gated(
            "checks: [{name: disk, command: exit 0}]
proofs: [{name: tests, command: make test}, {name: lint, command: make lint, optional: true}]
guards: [{command: git push --force|-f}, {edit: uv.lock, action: ask}, {read: .env}]",
        );
        let agent = Agent::new(&sandbox, "claude");
        assert_snapshot!(agent.shown(&agent.start("startup")), @r#"
        ----- stdout, as JSON
        hookSpecificOutput.additionalContext:
          | STARTUP: 1 OK, 0 FAIL
          | Proofs that must pass before you finish: tests (`make test`), lint (`make lint`). Run them with `~/.local/bin/ghost-runtime prove`, which prints only counts and failures.
          | ACTION REQUIRED: Read each file in full, before any other work. Other tools stay locked until you have.
          |   - [PROJECT]/rules.md (4 lines, core)
        hookSpecificOutput.hookEventName: "SessionStart"
        ----- exit code 0
        "#);
        assert_snapshot!(agent.shown(&agent.subagent("one").send("subagent-start", json!({}))), @r#"
        ----- stdout, as JSON
        hookSpecificOutput.additionalContext:
          | STARTUP: this project's rules apply to you too.
          | ACTION REQUIRED: Read each file in full, before any other work. Other tools stay locked until you have.
          |   - [PROJECT]/rules.md (4 lines, core)
        hookSpecificOutput.hookEventName: "SubagentStart"
        ----- exit code 0
        "#);
        agent.read("rules.md");
        assert_snapshot!(agent.shown(&agent.start("resume")), @r#"
        ----- stdout, as JSON
        hookSpecificOutput.additionalContext:
          | STARTUP: 1 OK, 0 FAIL
          | Proofs that must pass before you finish: tests (`make test`), lint (`make lint`). Run them with `~/.local/bin/ghost-runtime prove`, which prints only counts and failures.
        hookSpecificOutput.hookEventName: "SessionStart"
        ----- exit code 0
        "#);
    }

    #[test]
    fn failures_head_the_summary_and_the_report_has_every_check() {
        let _warnings = expect_warnings(&["is left out"]);
        let sandbox = installed(
            r"
tiers:
  tier1:
    - {name: report, type: checks}
    - {name: made, type: generated, source: 'echo generated; cat rules.md'}
    - {name: broken, type: generated, source: 'echo partial; echo why >&2; exit 4'}
checks:
  - {name: enough, command: echo 3, validator: 'min:2'}
  - {name: lines, command: 'echo one; echo two', validator: empty_output, fail_message: Tidy up}
  - {name: typo, command: 'true', validator: emty_output}
  - {name: nice, command: 'false', optional: true}
",
        );
        let agent = Agent::new(&sandbox, "claude");
        let reply = agent.start("startup");
        assert_snapshot!(agent.shown(&reply), @r#"
        ----- stdout, as JSON
        hookSpecificOutput.additionalContext:
          | STARTUP: 1 OK, 2 FAIL, 1 WARN
          | [FAIL] lines: Tidy up (one; two)
          | [FAIL] typo: unknown validator `emty_output`; the nearest is `empty_output`
          | ghost-setup: rule `broken` is left out: its generator ended with exit code 4: why. Its `source` in the config is the command.
          | ACTION REQUIRED: Read each file in full, before any other work.
          |   - [PROJECT]/.tmp/session-intent/claude/s1/gate/tier1-1-report.md (10 lines, report)
          |   - [PROJECT]/.tmp/session-intent/claude/s1/gate/tier1-2-made.md (5 lines, made)
        hookSpecificOutput.hookEventName: "SessionStart"
        systemMessage:
          | ghost-setup: rule `broken` is left out: its generator ended with exit code 4: why. Its `source` in the config is the command.
        ----- stderr
        ghost-setup: rule `broken` is left out: its generator ended with exit code 4: why. Its `source` in the config is the command.
        ----- exit code 0
        "#);
        let files = listed(&reply.context());
        assert_snapshot!(sandbox.masked(&std::fs::read_to_string(&files[0]).unwrap()), @"
        # Infrastructure Report

        Time: [LOCAL TIME]

        - [OK] enough: 3
        - [FAIL] lines: Tidy up (one; two)
        - [FAIL] typo: unknown validator `emty_output`; the nearest is `empty_output`
        - [WARN] nice: exit code 1

        **Result: 1 OK, 2 FAIL, 1 WARN**
        ");
        assert!(std::fs::read_to_string(&files[1]).unwrap().starts_with("generated\n# Rules"));
    }

    #[test]
    fn a_fresh_level_4_install_starts_on_yaml() {
        let sandbox = Sandbox::repository().installed(&["--platform", "claude", "--level", "4"]);
        let agent = Agent::new(&sandbox, "claude");
        assert_snapshot!(agent.shown(&agent.start("startup")), @r#"
        ----- stdout, as JSON
        hookSpecificOutput.additionalContext:
          | STARTUP: 0 OK, 0 FAIL, 1 WARN
          | Follow these rules. Their files need no reading.
          | ===== core-rules =====
          | # Core rules
          |
          | These hold for every task in this project. Every session reads them, so keep them short.
          |
          | ## Before changing anything
          | - Read the code you are about to change, and what calls it.
          | - Follow the conventions you find there, and reuse what exists.
          | - If a request can be read in two ways that lead to different work, ask.
          |
          | ## While working
          | - Do what was asked. Mention other problems that you see; do not fix them unasked.
          | - Leave alone any uncommitted changes that you did not make.
          | - Ask before anything that is hard to undo: deleting data, rewriting history, pushing, deploying.
          | - Keep secrets out of code, logs, commits and replies.
          |
          | ## Before saying it is done
          | - Run the tests or the program itself, after your last edit.
          | - Never weaken a test or a check to make it pass.
          | - Say what you changed, what you ran, and what you could not verify.
          | ===== ah-rules =====
          | # Evidence and sources
          |
          | - Say that something is so only if you saw it in this session: in a file, in a command's output or in
          |   the user's words. Otherwise call it a guess, or look first.
          | - Name the source of each fact that matters: a path and line, a command, or an address you opened.
          | - Before using a function, flag, package or setting, confirm that it exists in the version in use.
          | - Copy numbers, names and quotations from their source. Do not round, complete or recall them.
          | - A summary adds nothing to its source, and keeps its conditions and doubts.
          | - Output that was cut short, or a search that found nothing, does not prove that something is absent.
          | - When sources disagree, show both. When you do not know, say so and say how to find out.
          | - When you find that something you said was wrong, correct it at once.
          | ===== infra-report =====
          | # Infrastructure Report
          |
          | Time: [LOCAL TIME]
          |
          | - [WARN] git-clean: There is uncommitted work, which may be someone else's (?? .agent/; ?? .claude/; ?? .gitignore; ?? CLAUDE.md; ?? backlog.json; ?? checks/; ?? rules/; ?? startup-config.yaml)
          |
          | **Result: 0 OK, 0 FAIL, 1 WARN**
          | ===== end =====
        hookSpecificOutput.hookEventName: "SessionStart"
        ----- exit code 0
        "#);
    }

    #[test]
    fn a_fresh_level_4_install_starts_on_sqlite() {
        let options = ["--platform", "claude", "--level", "4", "--store", "sqlite"];
        let sandbox = Sandbox::repository().installed(&options);
        let agent = Agent::new(&sandbox, "claude");
        assert_snapshot!(agent.shown(&agent.start("startup")), @r#"
        ----- stdout, as JSON
        hookSpecificOutput.additionalContext:
          | STARTUP: 0 OK, 0 FAIL, 1 WARN
          | Follow these rules. Their files need no reading.
          | ===== ah-rules =====
          | # Rules: ah-rules
          | Count: 1
          |
          | ## ah-rules
          | # Evidence and sources
          |
          | - Say that something is so only if you saw it in this session: in a file, in a command's output or in
          |   the user's words. Otherwise call it a guess, or look first.
          | - Name the source of each fact that matters: a path and line, a command, or an address you opened.
          | - Before using a function, flag, package or setting, confirm that it exists in the version in use.
          | - Copy numbers, names and quotations from their source. Do not round, complete or recall them.
          | - A summary adds nothing to its source, and keeps its conditions and doubts.
          | - Output that was cut short, or a search that found nothing, does not prove that something is absent.
          | - When sources disagree, show both. When you do not know, say so and say how to find out.
          | - When you find that something you said was wrong, correct it at once.
          | ===== core-rules =====
          | # Rules: core-rules
          | Count: 1
          |
          | ## core-rules
          | # Core rules
          |
          | These hold for every task in this project. Every session reads them, so keep them short.
          |
          | ## Before changing anything
          | - Read the code you are about to change, and what calls it.
          | - Follow the conventions you find there, and reuse what exists.
          | - If a request can be read in two ways that lead to different work, ask.
          |
          | ## While working
          | - Do what was asked. Mention other problems that you see; do not fix them unasked.
          | - Leave alone any uncommitted changes that you did not make.
          | - Ask before anything that is hard to undo: deleting data, rewriting history, pushing, deploying.
          | - Keep secrets out of code, logs, commits and replies.
          |
          | ## Before saying it is done
          | - Run the tests or the program itself, after your last edit.
          | - Never weaken a test or a check to make it pass.
          | - Say what you changed, what you ran, and what you could not verify.
          | ===== infra-report =====
          | # Infrastructure Report
          |
          | Time: [LOCAL TIME]
          |
          | - [WARN] git-clean: There is uncommitted work, which may be someone else's (?? .agent/; ?? .claude/; ?? .gitignore; ?? CLAUDE.md; ?? checks/; ?? project.db; ?? startup-config.yaml)
          |
          | **Result: 0 OK, 0 FAIL, 1 WARN**
          | ===== end =====
        hookSpecificOutput.hookEventName: "SessionStart"
        ----- exit code 0
        "#);
    }

    #[test]
    fn checks_run_in_order_unless_told_to_run_side_by_side() {
        let in_order = "checks:\n- {name: a, command: 'sleep 0.2; touch a'}\n- {name: b, command: 'test -e a'}";
        Agent::new(&installed(in_order), "claude").start("startup").says("2 OK");
        // Opening a named pipe waits for its other end, so these pass only together.
        let sandbox = installed(
            "startup: {parallel_checks: true}\nchecks:\n- {name: a, command: 'cat pipe'}\n- {name: b, command: 'echo > pipe'}",
        );
        sandbox.command("mkfifo").arg("pipe").status().unwrap();
        Agent::new(&sandbox, "claude").start("startup").says("2 OK");
    }

    #[test]
    fn a_check_that_holds_its_pipe_or_wants_input_does_not_hold_the_hook() {
        let sandbox = installed(
            "checks:\n- {name: a, command: 'sleep 600 & echo $! > pid'}\n- {name: b, command: 'cat'}",
        );
        let reply = Agent::new(&sandbox, "claude").start("startup");
        sandbox.command("sh").args(["-c", "kill $(cat pid)"]).status().unwrap();
        reply.says("2 OK");
    }

    #[test]
    fn a_timeout_kills_the_whole_tree() {
        let sandbox = Sandbox::new();
        let escapee = if cfg!(target_os = "linux") { "setsid" } else { "" };
        let script =
            format!("(sleep 600 & echo $! >> pids); {escapee} sleep 600 & echo $! >> pids; wait");
        let mut command = sandbox.command("sh");
        command.args(["-c", &script]);
        let limit = Duration::from_secs(2);
        assert_eq!(process::run(command, limit, 100), Err(RunFailure::TimedOut(limit)));
        assert_eq!(sandbox.read("pids").lines().count(), 2);
        for pid in sandbox.read("pids").lines() {
            let is_gone = || {
                let state =
                    sandbox.command("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
                std::thread::sleep(Duration::from_millis(20));
                matches!(state.trim_ascii().first(), None | Some(b'Z'))
            };
            assert!((0..200).any(|_| is_gone()), "{pid} survived");
        }
    }

    #[test]
    fn floods_of_output_are_cut_and_the_order_to_read_survives() {
        let checks: String = (0..40)
            .map(|number| {
                format!("- {{name: c{number}, command: 'seq 2000', validator: empty_output}}\n")
            })
            .collect();
        let sandbox = installed(&format!(
            "tiers: {{tier1: [{{name: big, type: generated, source: 'seq 900000'}}]}}\nchecks:\n{checks}"
        ));
        let summary = Agent::new(&sandbox, "claude").start("startup").context();
        assert!(summary.len() < 10_000);
        assert_contains(&summary, "; 1999; 2000\n");
        let big = std::fs::read_to_string(&listed(&summary)[0]).unwrap();
        assert!(big.len() < 1_050_000 && big.ends_with("[Cut at the 1 MB limit.]\n"));
    }

    #[test]
    fn under_codex_a_command_runs_only_once_it_is_approved() {
        let _warnings = expect_warnings(&["is gone", "is not approved"]);
        let sandbox = gated(
            "checks: [{name: added, command: touch check}]\n\
             cross_check: {expected_counts: {n: {command: 'touch count; echo 1', expected: 1}}}\n\
             stop: {shutdown_steps: [{name: step, command: touch step}]}\n",
        );
        let ran = || ["check", "count", "step"].map(|marker| sandbox.path(marker).exists());
        let take_a_turn = |session| {
            let agent = Agent::new(&sandbox, "codex").in_session(session);
            let start = agent.start("startup");
            agent.read("rules.md");
            agent.edit("a.txt", session);
            assert_eq!(agent.stop("done").denial(), None);
            start
        };
        assert_contains(&take_a_turn("before").notice(), "ghost-setup trust");
        assert_eq!(ran(), [false; 3]);
        sandbox.setup(&["trust", "--yes"]).success();
        take_a_turn("after").says("1 OK");
        assert_eq!(ran(), [true; 3]);

        // The agent can write the session's own files too.
        let agent = Agent::working(&sandbox, "codex");
        let manifest = agent.state_path("gate/manifest.json");
        std::fs::write(
            &manifest,
            std::fs::read_to_string(&manifest).unwrap().replace("touch step", "touch forged"),
        )
        .unwrap();
        agent.edit("b.txt", "b");
        assert_contains(&agent.stop("done").notice(), "not approved");
        assert!(!sandbox.path("forged").exists());
    }
}
