//! VS Code's own agent, through Copilot's entries or Claude Code's. The payloads follow its source code.

use serde_json::{Value, json};

use super::agent::{Agent, Reply};
use super::{LOCKED, wired_for};
use crate::support::assert_contains;

const CONFIG: &str =
    "guards: [{command: git push -f, reason: No.}, {text: console.log, reason: No.}]
stop: {require_completion_check: true}\n";

fn send(entries: &Agent, event: &str, mut payload: Value) -> Reply {
    payload["hook_event_name"] = event.into();
    payload["timestamp"] = "2026-01-01T00:00:00.000Z".into();
    payload["session_id"] = "s1".into();
    entries.send_raw(event, payload.to_string())
}

/// It reads nothing but `hookSpecificOutput`.
fn output(reply: &Reply, key: &str) -> String {
    let json: Value = serde_json::from_str(&reply.0.stdout).unwrap_or_default();
    json["hookSpecificOutput"][key].as_str().unwrap_or_default().to_owned()
}

fn refusal(entries: &Agent, tool: &str, input: Value) -> String {
    let reply = send(entries, "before-tool", json!({"tool_name": tool, "tool_input": input}));
    output(&reply, "permissionDecisionReason")
}

#[test]
fn it_is_gated_guarded_and_sent_back_through_either_agents_entries() {
    for owner in ["copilot", "claude"] {
        let sandbox = wired_for(owner, CONFIG);
        let entries = Agent::new(&sandbox, owner);
        let run =
            |command: &str| refusal(&entries, "run_in_terminal", json!({ "command": command }));
        let read = |mut input: Value| {
            input["filePath"] = json!(sandbox.path("rules.md"));
            assert_eq!(refusal(&entries, "read_file", input.clone()), "");
            let call = json!({"tool_name": "read_file", "tool_input": input, "tool_response": ""});
            send(&entries, "after-tool", call);
        };
        let start = send(&entries, "session-start", json!({"source": "new"}));
        assert_contains(&output(&start, "additionalContext"), "STARTUP:");
        send(&entries, "prompt", json!({"prompt": "Get to work."}));
        read(json!({"startLine": 1, "endLine": 2}));
        assert_contains(&run("make"), "read lines 3-4");
        read(json!({"offset": 3}));
        assert_eq!(run("make"), "");

        assert_contains(&run("git push -f"), "GUARD:");
        let edit =
            json!({"filePath": sandbox.path("a.js"), "oldString": "a", "newString": "console.log"});
        for (tool, input) in [
            ("create_file", json!({"filePath": "a.js", "content": "console.log"})),
            ("multi_replace_string_in_file", json!({"replacements": [{"filePath": "b"}, edit]})),
            ("replace_string_in_file", edit),
            (
                "apply_patch",
                json!({"input": "*** Begin Patch\n*** Add File: a.js\n+console.log\n*** End Patch"}),
            ),
        ] {
            assert_contains(&refusal(&entries, tool, input), "GUARD:");
        }

        Agent::new(&sandbox, "copilot").ledger(&["--criterion", "AC1=it builds"]);
        let said = json!({"type": "assistant.message", "data": {"content": "[completion-check]\n- claim-evidence-map:\n  - claim: it builds"}});
        let transcript = sandbox.base.join("transcript.jsonl");
        std::fs::write(&transcript, format!("{said}\n")).unwrap();
        let stop = send(&entries, "stop", json!({ "transcript_path": transcript }));
        assert_eq!(output(&stop, "decision"), "block");
        assert_contains(&output(&stop, "reason"), "Completion check refused");
    }
}

#[test]
fn with_both_agents_wired_an_event_counts_once_and_a_compaction_locks_the_gate() {
    let sandbox = wired_for("claude,copilot", "");
    let claude = Agent::new(&sandbox, "claude");
    let copilot = Agent::new(&sandbox, "copilot");
    let make = || json!({"command": "make"});
    assert_eq!(refusal(&claude, "run_in_terminal", make()), "");
    let read = json!({"tool_name": "read_file", "tool_input": {"filePath": "rules.md"}});
    send(&copilot, "after-tool", read);
    assert_eq!(refusal(&copilot, "run_in_terminal", make()), "");
    send(&copilot, "compact", json!({"trigger": "auto"}));
    assert_contains(&refusal(&copilot, "run_in_terminal", make()), LOCKED);
}
