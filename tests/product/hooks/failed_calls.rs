//! Some agents follow a tool that failed with another event than one that succeeded.

use serde_json::{Value, json};

use super::agent::{Agent, Reply, captured_payload};
use super::{committed, gated};
use crate::support::assert_contains;

const WITH_FAILURE_EVENT: [&str; 4] = ["claude", "qwen", "copilot", "cursor"];

/// Reports that a tool has failed, in this agent's shape.
fn fails(agent: &Agent, name: &str, input: Value, error: &str) -> Reply {
    let fields = match agent.platform {
        "copilot" => json!({"toolName": name, "toolArgs": input, "error": error}),
        "cursor" => json!({"tool_name": name, "tool_input": input, "error_message": error}),
        _ => json!({
            "hook_event_name": "PostToolUseFailure", "tool_name": name, "tool_input": input,
            "tool_response": null, "error": error,
        }),
    };
    agent.send("after-tool", fields)
}

#[test]
fn a_failed_read_does_not_count_as_reading_a_rule() {
    let sandbox = gated("");
    for (platform, tool) in
        WITH_FAILURE_EVENT.into_iter().zip(["Read", "read_file", "view", "Read"])
    {
        let agent = Agent::started(&sandbox, platform);
        let input = json!({"file_path": sandbox.path("rules.md")});
        assert_eq!(agent.before(tool, input.clone()).denial(), None);
        // Even an error that holds the whole text is no read.
        fails(&agent, tool, input, &sandbox.read("rules.md"));
        assert!(agent.is_locked(), "{platform}");
    }
}

#[test]
fn the_reply_names_the_event_that_it_answers() {
    let sandbox = gated("");
    for (platform, captured, event) in [
        ("claude", "PostToolUseFailure-read-missing", "PostToolUseFailure"),
        ("claude", "PostToolUse-read-whole", "PostToolUse"),
        ("qwen", "PostToolUseFailure-read", "PostToolUseFailure"),
    ] {
        let mut payload = captured_payload(&sandbox, platform, captured);
        // A session's first event carries its briefing.
        payload["session_id"] = captured.into();
        let reply = Agent::new(&sandbox, platform).send_raw("after-tool", payload.to_string());
        reply.says("STARTUP:");
        assert_eq!(reply.0.json()["hookSpecificOutput"]["hookEventName"], event);
    }
}

#[test]
fn work_in_a_worktree_that_a_failing_command_made_is_checked() {
    let script = "git worktree add -q ../side && cd ../side && touch broken && false";
    for platform in ["claude", "copilot", "cursor"] {
        let sandbox = committed("proofs: [{name: tests, command: test ! -e broken}]");
        let agent = Agent::working(&sandbox, platform);
        assert_eq!(agent.shell(script).denial(), None);
        sandbox.script(&format!("{script} || true"));
        fails(&agent, agent.shell_tool(), json!({"command": script}), "Exit code 1");

        agent.stop("Done.").denies("tests");
        let report = sandbox.runtime(&["report"]).success().stdout;
        assert_contains(&report, "NOT PROVEN: ");
    }
}
