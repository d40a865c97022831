//! Agents that run another agent's entries, and the dialects for which nothing was captured.

use serde_json::json;

use super::agent::{Agent, captured_payload};
use super::{LOCKED, gated, wired_for};
use crate::support::expect_warnings;

#[test]
fn copilot_is_gated_through_claudes_entries_when_it_has_none() {
    let sandbox = wired_for("claude", "");
    let mut entries = Agent::new(&sandbox, "claude");
    entries.variables.push(("COPILOT_PROJECT_DIR", sandbox.project.display().to_string()));
    let captured =
        |name| captured_payload(&sandbox, "copilot", &format!("{name}-via-claude-settings"));
    let mut shell = captured("PreToolUse-read");
    shell["tool_name"] = "Bash".into();
    shell["tool_input"] = json!({"command": "ls"});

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
    let borrowed = wired_for("claude", "");
    for reply in [
        Agent::new(&both, "cursor").send_raw("before-tool", call.to_string()),
        Agent::new(&borrowed, "claude").send_raw("before-tool", call.to_string()),
    ] {
        let reason = reply.denies(LOCKED);
        assert_eq!(
            reply.0.json(),
            json!({"permission": "deny", "agent_message": reason, "user_message": reason})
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
fn cursor_is_told_once_of_entries_that_lose_its_payload_and_is_not_taken_for_claude_code() {
    let _warnings = expect_warnings(&["Nothing is enforced in Cursor here"]);
    for (wired, is_told) in [("claude", true), ("claude,cursor", false)] {
        let sandbox = wired_for(wired, "stop: {require_completion_check: true}");
        Agent::working(&sandbox, "claude").ledger(&["--criterion", "AC1=it builds"]);
        let mut entries = Agent::new(&sandbox, "claude");
        entries.variables.push(("CURSOR_PROJECT_DIR", sandbox.project.display().to_string()));
        let said = entries.send_raw("prompt", "").context();
        assert_eq!(said.contains("ghost-setup init --platform cursor"), is_told);
        for event in ["before-tool", "after-tool", "stop"] {
            entries.send_raw(event, "").is_silent();
        }
    }
}

#[test]
fn cursor_is_credited_only_with_a_read_as_long_as_the_file() {
    let sandbox = gated("");
    sandbox.write("rules.md", "\u{feff}# Règles 😀\r\nline two\r\n");
    for (received, is_whole) in [
        ("# Règles 😀\r\nline two\r\n", true),
        ("# Règles 😀\nline two", true),
        ("# Règles 😀\nline tw", false),
        ("# Règles 😀\n", false),
        ("", false),
    ] {
        let agent = Agent::new(&sandbox, "cursor").in_session(&format!("s{}", received.len()));
        agent.after("Read", json!({"file_path": "rules.md"}), agent.result(received));
        assert_eq!(agent.is_locked(), !is_whole, "{received:?}");
    }
}

#[test]
fn arguments_that_come_as_a_json_string_are_understood() {
    let sandbox = gated("guards: [{command: git push -f, reason: No.}]");
    let agent = Agent::started(&sandbox, "copilot");
    let read = json!({"path": "rules.md"});
    let push = json!({"command": "git push -f"});
    agent.after("view", read.to_string().into(), agent.result(super::RULES));
    assert!(!agent.is_locked());
    agent.before("bash", push.to_string().into()).denies("GUARD:");
    agent.before("bash", "{not json".into()).is_silent();
}

#[test]
fn powershells_ways_of_saying_the_same_pass_a_locked_gate() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    let run = |command| agent.before("PowerShell", json!({ "command": command }));
    for command in [
        "git.exe commit -m 'Save it' 2>$null",
        r"& $HOME\.local\bin\ghost-runtime.exe ledger --goal a 2>$null",
        "& ~/.local/bin/ghost-runtime status",
    ] {
        assert_eq!(run(command).denial(), None, "{command}");
    }
    run("& ~/.local/bin/ghost-runtime show 2>$null").denies("line four");
    assert!(!agent.is_locked());
}

#[test]
fn custom_takes_its_session_from_the_environment_and_prints_a_plain_summary() {
    let sandbox = gated("");
    let mut agent = Agent::new(&sandbox, "custom").in_session("from-env");
    agent.variables.push(("CLAUDE_SESSION_ID", "from-env".into()));
    assert!(
        agent.send_raw("session-start", "").0.stdout.starts_with("STARTUP: ghost-setup is on.\n")
    );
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
