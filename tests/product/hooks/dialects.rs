//! Agents that run another agent's entries, and the dialects for which nothing was captured.

use serde_json::json;

use super::agent::{Agent, captured_payload};
use super::{LOCKED, ONE_RULE, RULES, gated};
use crate::support::Sandbox;

fn claude_only() -> Sandbox {
    let sandbox = Sandbox::new().installed(&["--platform", "claude"]);
    sandbox.write("startup-config.yaml", ONE_RULE).write("rules.md", RULES);
    sandbox
}

#[test]
fn copilot_is_gated_through_claudes_entries_when_it_has_none() {
    let sandbox = claude_only();
    let mut entries = Agent::new(&sandbox, "claude");
    entries.variables.push(("COPILOT_PROJECT_DIR", sandbox.project.display().to_string()));
    let captured =
        |name| captured_payload(&sandbox, "copilot", &format!("{name}-via-claude-settings"));
    let mut shell = captured("PreToolUse-read");
    (shell["tool_name"], shell["tool_input"]) = ("Bash".into(), json!({"command": "ls"}));

    assert_eq!(
        entries.send_raw("before-tool", shell.to_string()).0.json()["permissionDecision"],
        "deny"
    );
    entries.send_raw("before-tool", captured("PreToolUse-read").to_string()).is_silent();
    entries.send_raw("after-tool", captured("PostToolUse-read").to_string()).is_silent();
    entries.send_raw("before-tool", shell.to_string()).is_silent();
}

#[test]
fn cursor_counts_once_through_whichever_entries_it_has() {
    let call = json!({"cursor_version": "3.0", "conversation_id": "c1", "tool_name": "Shell", "tool_input": {"command": "ls"}});
    let both = gated("");
    Agent::new(&both, "claude").send_raw("before-tool", call.to_string()).is_silent();
    let borrowed = claude_only();
    for reply in [
        Agent::new(&both, "cursor").send_raw("before-tool", call.to_string()),
        Agent::new(&borrowed, "claude").send_raw("before-tool", call.to_string()),
    ] {
        let reason = reply.denies(LOCKED);
        let headline = "Tier 1 startup incomplete. Still need to read: core";
        assert_eq!(
            reply.0.json(),
            json!({"permission": "deny", "agent_message": reason, "user_message": headline})
        );
    }
}

#[test]
fn cursor_gets_prompt_advice_after_its_next_tool() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "cursor");
    agent.prompt("begin").is_silent();
    agent.read("rules.md").says("ghost-runtime ledger --platform cursor --session-id s1");
    agent.read("rules.md").is_silent();
}

#[test]
fn an_unsupported_agent_on_claudes_entries_is_left_alone() {
    let sandbox = claude_only();
    let mut devin = Agent::new(&sandbox, "claude");
    devin.variables.push(("DEVIN_PROJECT_DIR", "project".into()));
    devin.before("read", json!({"file_path": "rules.md"})).is_silent();
}

#[test]
fn custom_takes_its_session_from_the_environment_and_prints_a_plain_summary() {
    let sandbox = gated("");
    let mut agent = Agent::new(&sandbox, "custom").in_session("from-env");
    agent.variables.push(("CLAUDE_SESSION_ID", "from-env".into()));
    assert!(agent.send_raw("session-start", "").0.stdout.starts_with("STARTUP: 0 OK, 0 FAIL\n"));
    agent
        .send_raw("prompt", r#"{"message": {"content": [{"text": "hello"}]}}"#)
        .says("STARTUP INCOMPLETE");
    assert_eq!(agent.inputs_recorded(), 1);
}

#[test]
fn copilots_reply_is_read_once_its_transcript_has_caught_up() {
    let sandbox = gated("stop: {require_completion_check: true}");
    let agent = Agent::working(&sandbox, "copilot");
    agent.ledger(&["--criterion", "AC1=it builds"]);
    let transcript = sandbox.base.join("events.jsonl");
    let record = |content: &str, second: u8| {
        let time = format!("1970-01-01T00:00:0{second}.000Z");
        json!({"type": "assistant.message", "data": {"content": content}, "timestamp": time})
    };
    std::fs::write(&transcript, format!("{}\n", record("An earlier reply.", 1))).unwrap();
    let stop = json!({"transcriptPath": transcript, "timestamp": 2000});
    std::thread::scope(|scope| {
        scope.spawn(|| agent.send("stop", stop).denies("Completion check refused"));
        std::thread::sleep(std::time::Duration::from_millis(200));
        std::fs::write(
            &transcript,
            format!(
                "{}\n",
                record("[completion-check]\n- claim-evidence-map:\n  - claim: it builds", 2)
            ),
        )
        .unwrap();
    });
}
