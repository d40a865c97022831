//! Every payload captured from the real clients, with the exact reply. Those for plugins are in
//! `real_clients/plugins.rs`, since they need Node.js.
//!
//! Each is sent into a started session whose one rule is unread.

use serde_json::{Value, json};

use super::agent::{Agent, Reply, captured_payload};
use super::{RULES, gated};
use crate::support::{Sandbox, files_under, fixture, run};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Expected {
    Silence,
    /// Silence, after which the gate is open.
    Credit,
    Denial,
    Summary,
    ResetSummary,
    SubagentBriefing,
    PromptAdvice,
}
use Expected::*;

/// The first prefix that fits a payload's name decides.
const CLAUDE: &[(&str, &str, Expected)] = &[
    ("PostCompact", "compact", Silence),
    ("PostToolUse-read-again", "after-tool", Credit),
    ("PostToolUse-read-whole", "after-tool", Credit),
    ("PostToolUse-read-in-subagent", "after-tool", Silence),
    ("PostTool", "after-tool", Silence),
    ("PreCompact", "compact", Silence),
    ("PreToolUse-read", "before-tool", Silence),
    ("PreToolUse-ask-user-question", "before-tool", Silence),
    ("PreToolUse-skill", "before-tool", Silence),
    ("PreToolUse-toolsearch", "before-tool", Silence),
    ("PreToolUse", "before-tool", Denial),
    ("SessionEnd", "stop", Silence),
    ("SessionStart-clear", "session-start", ResetSummary),
    ("SessionStart-compact", "session-start", ResetSummary),
    ("SessionStart", "session-start", Summary),
    ("Stop", "stop", Silence),
    ("SubagentStart", "subagent-start", SubagentBriefing),
    ("SubagentStop", "stop", Silence),
    ("UserPromptSubmit-task-notification", "prompt", Silence),
    ("UserPromptSubmit", "prompt", PromptAdvice),
];
const CODEX: &[(&str, &str, Expected)] = &[
    ("PostToolUse-shell-read", "after-tool", Credit),
    ("PreToolUse-shell-read", "before-tool", Silence),
    ("PreToolUse-shell-workdir", "before-tool", Silence),
    ("PreToolUse-view-image", "before-tool", Silence),
];
const GEMINI: &[(&str, &str, Expected)] = &[
    ("AfterAgent", "stop", Silence),
    ("AfterTool-read-", "after-tool", Silence),
    ("AfterTool-read", "after-tool", Credit),
    ("AfterTool", "after-tool", Silence),
    ("BeforeAgent", "prompt", PromptAdvice),
    ("BeforeTool-read", "before-tool", Silence),
    ("BeforeTool", "before-tool", Denial),
    ("PreCompress", "compact", Silence),
];
const COPILOT: &[(&str, &str, Expected)] = &[
    ("agentStop", "stop", Silence),
    ("postToolUse-read-", "after-tool", Silence),
    ("postToolUse-read", "after-tool", Credit),
    ("postToolUse", "after-tool", Silence),
    ("preCompact", "compact", Silence),
    ("preToolUse-read", "before-tool", Silence),
    ("preToolUse", "before-tool", Denial),
    ("sessionEnd", "stop", Silence),
    ("sessionStart", "session-start", Summary),
    ("userPromptSubmitted-subagent", "prompt", SubagentBriefing),
    ("userPromptSubmitted", "prompt", PromptAdvice),
];
const QWEN: &[(&str, &str, Expected)] = &[
    ("PostToolUse-read-", "after-tool", Silence),
    ("PostToolUse-read", "after-tool", Credit),
    ("SubagentStart", "subagent-start", Silence),
    ("UserPromptSubmit-after-tools", "prompt", Silence),
];

#[test]
fn qwen() {
    let sandbox = gated("");
    sandbox.write("a.txt", "one\ntwo\nthree\n");
    sandbox.write("startup-config.yaml", super::ONE_RULE.replace("rules.md", "a.txt"));
    replay(&sandbox, "qwen", &[QWEN, CLAUDE], "a.txt");
}

#[test]
fn claude() {
    let sandbox = gated("");
    sandbox.write("a.md", "a rule 1\na rule 2\na rule 3\na rule 4\na rule 5\n");
    sandbox.write("startup-config.yaml", super::ONE_RULE.replace("rules.md", "a.md"));
    replay(&sandbox, "claude", &[CLAUDE], "a.md");
}

#[test]
fn codex() {
    let sandbox = gated("");
    sandbox
        .write("rules.md", "# Rules\nRun the tests before you stop.\n")
        .write("sub/rules.md", "# Other rules\n");
    replay(&sandbox, "codex", &[CODEX, CLAUDE], "rules.md");
}

#[test]
fn gemini() {
    replay(&gated(""), "gemini", &[GEMINI, CLAUDE], "rules.md");
}

#[test]
fn copilot() {
    let sandbox = gated("");
    assert_eq!(sandbox.read("rules.md"), RULES);
    replay(&sandbox, "copilot", &[COPILOT, CLAUDE], "rules.md");
}

fn replay(
    sandbox: &Sandbox,
    platform: &'static str,
    tables: &[&[(&str, &str, Expected)]],
    rule: &str,
) {
    let files = files_under(&fixture(&format!("payloads/{platform}")));
    assert!(files.len() > 20);
    for file in files {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let (_, event, expected) =
            tables.concat().into_iter().find(|(start, ..)| name.starts_with(start)).unwrap();
        let payload = captured_payload(sandbox, platform, name);
        let session = ["parentAgentId", "session_id", "sessionId"]
            .iter()
            .find_map(|key| payload[key].as_str());
        let agent = Agent::new(sandbox, platform).in_session(session.unwrap());
        let _ = std::fs::remove_dir_all(sandbox.path(".tmp/session-intent").join(platform));
        agent.start("startup");
        if platform == "gemini" {
            agent.after("glob", json!({}), json!({})).says("STARTUP:");
        }

        // Sent directly, since not every event is wired. Copilot's calls to Claude's entries are doubles.
        let is_double = name.ends_with("via-claude-settings");
        let mut hook = sandbox.command(sandbox.runtime_path());
        hook.args(["hook", if is_double { "claude" } else { platform }, event]);
        hook.envs((platform == "copilot").then_some(("COPILOT_PROJECT_DIR", &sandbox.project)));
        let reply = Reply(run(&mut hook, payload.to_string()).success());

        let expected = if is_double { Silence } else { expected };
        let actual = (!reply.0.stdout.is_empty()).then(|| reply.0.json());
        assert_eq!(actual, exact_reply(&agent, event, expected, rule), "{platform}/{name}");
        assert_eq!(agent.is_locked(), expected != Credit, "{platform}/{name}");
    }
}

fn exact_reply(agent: &Agent, event: &str, expected: Expected, rule: &str) -> Option<Value> {
    let lines = agent.sandbox.read(rule).lines().count();
    let list = format!("\n  - {} ({lines} lines, core)", agent.sandbox.path(rule).display());
    let how = match agent.platform {
        "codex" => "Read each file in full, with one `cat` per call",
        _ => "Read each file in full",
    };
    let order = format!(
        "ACTION REQUIRED: {how}, before any other work. Other tools stay locked until you have.{list}"
    );
    let summary = format!("STARTUP: ghost-setup is on.\n{order}");
    let text = match expected {
        Silence | Credit => return None,
        Denial => format!(
            "Read the project's rules first. Still need to read: core\n{how}, then try again:{list}\nIf a read is refused \
             or cut short, run this shell command to be given the text: ~/.local/bin/ghost-runtime show"
        ),
        Summary => summary,
        ResetSummary => {
            format!(
                "CONTEXT RESET DETECTED: the rules that you read earlier are no longer in your context.\n{summary}"
            )
        }
        SubagentBriefing => format!("STARTUP: this project's rules apply to you too.\n{order}"),
        PromptAdvice => {
            let project = ghost_runtime::project::Project::at(&agent.sandbox.project);
            let session = ghost_runtime::session::Session::new(
                &project.path(".tmp/session-intent"),
                agent.platform,
                &agent.session,
            );
            let reminder = ghost_runtime::ledger::reminder::full(
                &ghost_runtime::ledger::Ledger::of(&session),
                &project,
                &Default::default(),
            );
            format!(
                "STARTUP INCOMPLETE: 1 rule file unread. {how}, before responding:{list}\n{reminder}"
            )
        }
    };
    let event_name = match (agent.platform, event) {
        ("gemini", "prompt") => "BeforeAgent",
        (_, "prompt") => "UserPromptSubmit",
        (_, "subagent-start") => "SubagentStart",
        _ => "SessionStart",
    };
    Some(match (agent.platform, expected) {
        ("claude" | "qwen", Denial) => json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": text,
        }}),
        ("codex", Denial) => json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": text,
            "additionalContext": text,
        }}),
        ("gemini", Denial) => json!({"decision": "deny", "reason": text}),
        ("copilot", Denial) => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": text})
        }
        ("copilot", _) => json!({ "additionalContext": text }),
        _ => {
            json!({"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}})
        }
    })
}
