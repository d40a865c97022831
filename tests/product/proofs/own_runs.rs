//! Receipts for the runs that an agent makes in its own shell.

use serde_json::json;

use super::{project, runs, state, with_proofs};
use crate::hooks::agent::Agent;
use crate::support::expect_warnings;

#[test]
fn a_certain_exit_code_gives_a_receipt_that_spares_the_stop_its_run() {
    let _warnings = expect_warnings(&["is gone", "tests passed"]);
    let sandbox = project("", "");
    for platform in ["claude", "codex", "gemini", "copilot"] {
        let agent = Agent::working(&sandbox, platform).with("tool_use_id", "one");
        agent.edit("src/a.txt", platform);
        for (code, wanted) in [(1, "failed"), (0, "passed")] {
            agent.shell("sh suite 2>&1");
            agent.reports("sh suite 2>&1", code).is_silent();
            assert_eq!(state(&sandbox), wanted, "{platform}");
        }
        assert_eq!((agent.stop("done").denial(), runs(&sandbox)), (None, 0));
    }
}

#[test]
fn a_run_that_the_user_interrupts_has_not_failed() {
    let sandbox = project("", "");
    let agent = Agent::working(&sandbox, "claude");
    let before = state(&sandbox);
    agent.shell("sh suite");
    agent.with("is_interrupt", true).reports("sh suite", 137);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn in_any_doubt_there_is_no_receipt() {
    let sandbox = project("", "");
    let agent = Agent::working(&sandbox, "claude");
    let passes = |agent: &Agent, command: &str| {
        agent.shell(command);
        agent.reports(command, 0);
    };
    let suite = json!({"command": "sh suite"});
    let doubts: [&dyn Fn(); 8] = [
        &|| passes(&agent, "sh suite | tail"),
        &|| passes(&agent, "cd src && sh suite"),
        &|| passes(&agent.with("cwd", json!(sandbox.path("src"))), "sh suite"),
        &|| drop(agent.reports("sh suite", 0)),
        &|| {
            agent.shell("sh suite");
            agent.after(
                "Bash",
                suite.clone(),
                json!({"interrupted": false, "backgroundTaskId": "b"}),
            );
        },
        &|| {
            agent.shell("sh suite");
            sandbox.write("src/a.txt", "edited meanwhile");
            agent.shell("sh suite");
            agent.reports("sh suite", 0);
        },
        &|| {
            let gemini = Agent::working(&sandbox, "gemini");
            let input = json!({"command": "sh suite", "dir_path": "src"});
            gemini.before("run_shell_command", input.clone());
            gemini.after(
                "run_shell_command",
                input,
                gemini.result("Output:\nProcess Group PGID: 7"),
            );
        },
        &|| {
            let codex = Agent::working(&sandbox, "codex");
            passes(&codex.with("tool_use_id", "earlier"), "true");
            let codex = codex.with("transcript_path", json!(sandbox.base.join("rollout.jsonl")));
            codex.shell("sh suite");
            codex.after("Bash", suite.clone(), "ok".into());
        },
    ];
    for (row, doubt) in doubts.iter().enumerate() {
        doubt();
        assert_eq!(state(&sandbox), "not-run", "row {row}");
    }
}

#[test]
fn the_run_must_be_in_the_proofs_folder_and_be_judged_by_its_exit_code() {
    for (keys, wanted) in
        [("cwd: src", "passed"), ("cwd: src, validator: 'contains:ok'", "not-run")]
    {
        let sandbox = with_proofs(&format!("{{name: tests, command: make, {keys}}}"), "");
        let agent = Agent::working(&sandbox, "claude");
        for (command, wanted) in [("make", "not-run"), ("cd src && make", wanted)] {
            agent.shell(command);
            agent.with("cwd", json!(sandbox.project)).reports(command, 0);
            assert_eq!(state(&sandbox), wanted, "{command}");
        }
    }
}

#[test]
fn a_client_may_report_the_folder_that_the_command_ended_in() {
    let sandbox = with_proofs("{name: tests, command: make, cwd: src}", "");
    let agent = Agent::working(&sandbox, "claude");
    agent.shell("cd src && make");
    agent.with("cwd", json!(sandbox.path("src"))).reports("cd src && make", 0);
    assert_eq!(state(&sandbox), "passed");
}

#[test]
fn a_later_run_whose_end_was_not_reported_puts_a_pass_in_doubt() {
    let _warnings = expect_warnings(&["tests passed"]);
    let sandbox = project("", "");
    let agent = Agent::working(&sandbox, "claude");
    let run = |id: &str, is_reported: bool| {
        let agent = agent.with("tool_use_id", id);
        agent.shell("sh suite");
        if is_reported {
            agent.reports("sh suite", 0);
        }
    };
    for (content, reports, wanted_runs) in [("a", [false, true], 0), ("b", [true, false], 1)] {
        agent.edit("src/a.txt", content);
        for (id, is_reported) in ["one", "two"].into_iter().zip(reports) {
            run(id, is_reported);
        }
        assert_eq!((agent.stop("done").denial(), runs(&sandbox)), (None, wanted_runs));
    }
}
