//! A client or a set of tools that we do not know is never locked out, and never passes in silence.

use serde_json::json;

use super::agent::Agent;
use super::{LOCKED, RULES, wired_for};
use crate::support::{assert_contains, expect_warnings};

const GUARD: &str = "guards: [{command: git push -f, reason: No.}]";

#[test]
fn an_unsupported_agent_is_let_through_and_its_user_is_told() {
    let _warnings = expect_warnings(&["is not supported"]);
    let sandbox = wired_for("claude,cursor,copilot", "");
    for (variable, title) in [("DEVIN_PROJECT_DIR", "Devin"), ("GROK_HOOK_EVENT", "Grok Build")] {
        for entries in ["claude", "cursor", "copilot"] {
            let mut agent = Agent::new(&sandbox, entries).in_session(variable);
            agent.variables.push((variable, "set".into()));
            agent
                .start("startup")
                .says(&format!("{title} is not supported, so nothing is enforced"));
            let first = agent.before("exec", json!({"command": "make"}));
            assert_eq!(
                (first.says("nothing is enforced").denial(), first.0.stderr.is_empty()),
                (None, false)
            );
            agent.before("exec", json!({"command": "make"})).is_silent();
            agent.stop("Done.").is_silent();
        }
    }
}

#[test]
fn claude_code_is_still_gated_when_such_an_agent_started_it() {
    let sandbox = wired_for("claude", "");
    let mut agent = Agent::new(&sandbox, "claude").with("timestamp", "2026-01-01T00:00:00Z");
    agent.variables =
        vec![("GROK_HOOK_EVENT", "set".into()), ("CLAUDE_CODE_SESSION_ID", "s1".into())];
    agent.shell("make").denies(LOCKED);
    assert!(agent.state_path("gate").is_dir());
}

#[test]
fn tools_of_other_names_can_read_the_rules_and_are_guarded() {
    let _warnings = expect_warnings(&["does not know"]);
    let sandbox = wired_for("claude", GUARD);
    let numbered = |mark: &str| {
        String::from_iter((1..).zip(RULES.lines()).map(|(at, line)| format!("{at}{mark}{line}\n")))
    };
    for (shell, command, read, path, result) in [
        ("run_terminal_command", "command", "read_file", "target_file", json!(numbered("→"))),
        ("exec", "cmd", "read", "filePath", json!({"ok": true, "output": numbered(": ")})),
        ("execute", "commandLine", "viewFile", "path", json!([{"type": "text", "text": RULES}])),
    ] {
        let agent = Agent::new(&sandbox, "claude").in_session(shell);
        let run = |text: &str| agent.before(shell, json!({ command: text }));
        let first = run("make");
        first.denies(LOCKED);
        assert_contains(&first.notice(), &format!("such as `{shell}`"));
        agent.before(read, json!({path: "rules.md"})).is_silent();
        agent.after(read, json!({path: "rules.md"}), result);
        run("make").is_silent();
        run("git push -f").denies("GUARD:");
    }
}

#[test]
fn tools_that_show_us_nothing_are_given_the_text() {
    let _warnings = expect_warnings(&["does not know"]);
    let sandbox = wired_for("claude", "");
    for (work, other) in
        [("do_shell", "open_document"), ("frobnicate", "twiddle"), ("a-b", "read-file")]
    {
        let agent = Agent::new(&sandbox, "claude").in_session(work);
        let mut told = String::new();
        let mut notices = String::new();
        for _ in 0..3 {
            let replies = [
                agent.before(work, json!({"line": "make"})),
                agent.before(other, json!({"file": "rules.md"})),
            ];
            told.extend(replies.iter().filter_map(|reply| reply.denial()));
            notices.extend(replies.iter().map(|reply| reply.notice()));
        }
        assert_contains(&told, "line four");
        assert_eq!(notices.matches("does not know").count(), 1, "{work}");
        agent.before(work, json!({"line": "make"})).is_silent();
    }
}

#[test]
fn a_known_agents_other_tools_raise_no_doubt() {
    let sandbox = wired_for("claude", "");
    let agent = Agent::started(&sandbox, "claude");
    for (name, input) in [
        ("WebFetch", json!({"url": "https://example.invalid"})),
        ("mcp__fs__write_file", json!({"path": "a", "content": ""})),
        ("ReadMcpResourceTool", json!({"uri": "a"})),
        ("Monitor", json!({"command": "make"})),
        ("Bash", json!({"command": "make"})),
        ("KillShell", json!({"shell_id": "1"})),
    ] {
        assert_eq!(agent.before(name, input).notice(), "", "{name}");
    }
}
