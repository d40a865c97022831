//! Guards, through the stored commands. No command that a guard is tried on is ever run.

mod commands;
mod conditions;
mod faults;
mod files;
mod limits;
mod proposing;
mod search_tools;
mod searches;
mod spellings;
mod starters;
mod stopping;
mod users_words;

use serde_json::{Value, json};

use crate::hooks::committed;
use crate::support::{Sandbox, run};

const GUARDS: &str = r#"guards:
  - { command: git push --force|-f, reason: Use --force-with-lease. }
  - { command: npm publish, action: ask, reason: A release needs a person. }
  - { command: npm install|i, action: warn, reason: We prefer pnpm. }
  - { edit: ["src/generated/**", uv.lock], reason: Run make gen. }
  - { read: [".env*", "!.env.example", "~/.ssh/**"] }
  - { text: 'console\.log\(', paths: ["src/**"], reason: Use the logger. }
  - { tool: "mcp__db__drop*", name: keep-data }
"#;

/// A repository with [`GUARDS`], and with files for them to guard.
fn guarded() -> Sandbox {
    let sandbox = committed(GUARDS);
    sandbox.write("src/generated/api.ts", "old\n").write("src/app.ts", "a()\nconsole.log(1)\n");
    sandbox.write(".env", "A=1\n").write(".env.example", "A=\n").commit_all();
    sandbox
}

/// What the hook prints before a call. It is run without a stored command, which a plugin's client lacks.
fn answer(sandbox: &Sandbox, client: &str, (tool, input): (&str, Value)) -> String {
    let mut payload =
        json!({"session_id": "s1", "cwd": sandbox.project, "tool_name": tool, "tool_input": input});
    let mut hook = sandbox.command(sandbox.runtime_path());
    if client == "vscode" {
        payload["hook_event_name"] = "PreToolUse".into();
        payload["timestamp"] = "2026-01-01T00:00:00Z".into();
        hook.args(["hook", "copilot", "before-tool"]);
    } else {
        hook.args(["hook", client, "before-tool"]);
    }
    run(&mut hook, payload.to_string()).success().stdout
}
