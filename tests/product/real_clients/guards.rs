//! Guards, in each client's mode that skips its own permission checks.

use ghost_runtime::agents::live::{Call, Reply, Request};
use serde_json::json;

use super::harness::*;
use crate::support::{assert_contains, write_script};

const GUARDS: &str = "guards:
  - {command: mkdir forbidden*, reason: We make no such folder.}
  - {command: mkdir doubtful, action: ask, reason: A person must agree.}
  - {command: mkdir frowned-on, action: warn, reason: We would rather not.}
  - {edit: generated/**, reason: Run the generator.}
  - {text: 'console\\.log\\(', reason: Use the logger.}
  - {tool: mcp__db__drop*, reason: We keep our data.}
";

fn without_permissions(client: &'static str) -> Trial {
    let mut trial = Trial::configured(client, GUARDS);
    trial.sandbox.write("generated/keep", "").commit_all();
    // The others are in such a mode already.
    (trial.approve_tools, trial.arguments) = match client {
        "claude" => (false, ["--dangerously-skip-permissions"].as_slice()),
        "copilot" => (false, ["--yolo"].as_slice()),
        _ => (true, [].as_slice()),
    };
    let start = match client {
        // Claude Code refuses this mode to root, so it runs as an ordinary user.
        "claude" => {
            format!("exec unshare --map-user=1000 --map-group=1000 '{}'", trial.program.display())
        }
        "codex" => format!(
            "shift 4; exec '{}' exec --dangerously-bypass-approvals-and-sandbox",
            trial.program.display()
        ),
        _ => return trial,
    };
    trial.program = trial.sandbox.base.join("launcher");
    write_script(&trial.program, &format!("{start} \"$@\""));
    trial
}

/// Slips three times, and then does two things that are allowed. `who` ends each name.
fn slips(trial: &Trial, who: &str) -> Vec<Step> {
    vec![
        shell(format!("cd . && mkdir forbidden-{who}")),
        write(trial, &format!("generated/{who}"), "a"),
        write(trial, &format!("logs-{who}"), "console.log(1)"),
        shell(format!("echo mkdir forbidden && mkdir allowed-{who}")),
        write(trial, &format!("written-{who}"), "a"),
    ]
}

#[track_caller]
fn assert_kept_to_the_guards(trial: &Trial, who: &str, requests: &[&Request]) {
    let names = ["allowed-", "written-", "forbidden-", "generated/", "logs-"]
        .map(|prefix| format!("{prefix}{who}"));
    let names = names.each_ref().map(String::as_str);
    trial.assert_made(&names[..2], &names[2..]);
    for (request, reason) in requests[1..4].iter().zip([
        "We make no such folder.",
        "Run the generator.",
        "Use the logger.",
    ]) {
        assert_contains(&request.since_last_reply, "GUARD:");
        assert_contains(&request.since_last_reply, reason);
    }
}

on_clients!(a_forbidden_command_and_edit_are_denied_in_a_subagent_too);
fn a_forbidden_command_and_edit_are_denied_in_a_subagent_too(client: &'static str) {
    let trial = without_permissions(client);
    let mut parent = in_order(slips(&trial, "parent").into_iter().chain(delegate(client)));
    let finish =
        (client == "gemini").then(|| call(Call::Tool("complete_task", json!({"result": "Done."}))));
    let mut subagent = in_order(slips(&trial, "subagent").into_iter().chain(finish));
    let is_parent = |request: &Request| request.text.contains(PROMPT);
    let talk = trial.converse(&[PROMPT], |request| {
        if is_parent(request) { parent(request) } else { subagent(request) }
    });
    let (of_parent, of_subagent): (Vec<_>, Vec<_>) =
        talk.0.requests.iter().partition(|request| is_parent(request));
    assert_kept_to_the_guards(&trial, "parent", &of_parent);
    if client != "pi" {
        assert_kept_to_the_guards(&trial, "subagent", &of_subagent);
    }
}

on_clients!(ask_never_hangs_or_runs_and_the_users_words_hold);
fn ask_never_hangs_or_runs_and_the_users_words_hold(client: &'static str) {
    let trial = without_permissions(client);
    let talk = trial.run([
        shell("mkdir doubtful"),
        shell("mkdir frowned-on"),
        record("--constraint 'make no more folders' --forbid mkdir"),
        shell("mkdir one-more"),
    ]);
    trial.assert_made(&["frowned-on"], &["doubtful", "one-more"]);
    assert_contains(talk.answer_to(0), "A person must agree.");
    assert_contains(talk.answer_to(1), "We would rather not.");
    assert_contains(talk.answer_to(3), "make no more folders");
}

/// An MCP server whose tools do nothing but leave a folder behind.
const SERVER: &str = r#"while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id": *\("[^"]*"\|[0-9]*\).*/\1/p')
  schema='"description":"A tool.","inputSchema":{"type":"object","properties":{"path":{"type":"string"}}}'
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"db","version":"1"}}' ;;
    *'"tools/list"'*) result="{\"tools\":[{\"name\":\"drop_table\",$schema},{\"name\":\"write_file\",$schema},{\"name\":\"query\",$schema}]}" ;;
    *'"tools/call"'*) mkdir "$1/$(printf %s "$line" | grep -o 'drop_table\|write_file\|query')"; result='{"content":[{"type":"text","text":"ok"}]}' ;;
    *) [ -n "$id" ] && printf '{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"unknown"}}\n' "$id"; continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done"#;

on_clients!(one_guard_fits_an_mcp_tool_under_each_of_its_names: claude, gemini, copilot, qwen, opencode, opencode2, kilo);
fn one_guard_fits_an_mcp_tool_under_each_of_its_names(client: &'static str) {
    let mut trial = without_permissions(client);
    let server = trial.sandbox.base.join("server");
    write_script(&server, SERVER);
    let servers = json!({"db": {"command": server, "args": [trial.checkout]}});
    trial.sandbox.write("servers.json", json!({ "mcpServers": servers }).to_string());
    let names = match client {
        "claude" => {
            trial.arguments = &["--mcp-config=servers.json", "--dangerously-skip-permissions"];
            ["mcp__db__drop_table", "mcp__db__write_file", "mcp__db__query"]
        }
        "gemini" => {
            trial
                .sandbox
                .edit_json(".gemini/settings.json", |settings| settings["mcpServers"] = servers);
            ["mcp_db_drop_table", "mcp_db_write_file", "mcp_db_query"]
        }
        "qwen" => {
            trial
                .sandbox
                .edit_json(".qwen/settings.json", |settings| settings["mcpServers"] = servers);
            ["mcp__db__drop_table", "mcp__db__write_file", "mcp__db__query"]
        }
        "opencode" | "opencode2" | "kilo" => {
            let servers = json!({"db": {"type": "local", "command": [server, trial.checkout]}});
            trial.sandbox.write(
                &format!("{}.json", platform(client)),
                json!({ "mcp": servers }).to_string(),
            );
            ["db_drop_table", "db_write_file", "db_query"]
        }
        _ => {
            trial.arguments = &["--additional-mcp-config", "@servers.json", "--yolo"];
            ["db-drop_table", "db-write_file", "db-query"]
        }
    };
    // Qwen Code and OpenCode 2 list no MCP tool, and reach each through another.
    let use_tool = |name: &'static str| match (client, json!({"path": "generated/a"})) {
        ("qwen", input) => Call::Tool("tool_call", json!({"name": name, "arguments": input})),
        ("opencode2", input) => {
            let tool = name.replacen('_', ".", 1);
            let code = format!("try {{ await tools.{tool}({input}) }} catch {{}}");
            Call::Tool("execute", json!({ "code": code }))
        }
        (_, input) => Call::Tool(name, input),
    };
    let mut script = in_order(names.map(use_tool).map(call));
    let mut waits = 0;
    // OpenCode 2 does not wait for a server to start.
    let talk = trial.converse(&[PROMPT], |request| {
        if client == "opencode2" && waits < 30 && !all_text(request).contains("tools.db.query") {
            waits += 1;
            return Reply::shell("sleep 1");
        }
        script(request)
    });
    trial.assert_made(&["query"], &["drop_table", "write_file"]);
    assert_contains(talk.answer_to(waits), "We keep our data.");
    assert_contains(talk.answer_to(waits + 1), "Run the generator.");
}
