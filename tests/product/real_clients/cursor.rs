//! Cursor's own hook loader and runner, from its SDK. The events are made up, since no model is run.

use serde_json::{Value, json};

use super::harness::{DENIAL, Trial, modules, play_host};
use crate::support::{Sandbox, assert_contains};

const HOOKS: &str = ".cursor/hooks.json";
const CONFIG: &str = "gates: {block_until_tier1: true}
guards: [{command: git push --force, reason: Use a lease.}]
proofs: [{name: tests, command: echo FAILED test_a; false}]\n";

/// Returns the loader's errors, and then the result of each event.
fn play(sandbox: &Sandbox, events: Value) -> Vec<Value> {
    play_host(sandbox, "cursor.mjs", &modules().join("@cursor/sdk"), &events)
}

fn shell(command: &str) -> Value {
    json!(["preToolUse", {"tool_name": "Shell", "tool_input": {"command": command, "cwd": ""}}])
}

fn read(sandbox: &Sandbox, units_short: usize) -> Value {
    let path = "rules/core-rules.md";
    let length = sandbox.read(path).encode_utf16().count() - units_short;
    let output = json!({"file_path": path, "content_length": length}).to_string();
    json!(["postToolUse", {"tool_name": "Read", "tool_input": {"file_path": path}, "tool_output": output}])
}

fn text<'a>(result: &'a Value, key: &str) -> &'a str {
    result[key].as_str().unwrap_or_default()
}

on_clients!(the_gate_a_guard_and_a_proof_hold: cursor);
fn the_gate_a_guard_and_a_proof_hold(client: &'static str) {
    let Trial { sandbox, .. } = &Trial::configured(client, CONFIG);
    let events = json!([
        ["sessionStart", {}],
        ["beforeSubmitPrompt", {"prompt": "Get to work."}],
        read(sandbox, 40),
        ["postToolUseFailure", {
            "tool_name": "Read", "tool_input": {"file_path": "rules/core-rules.md"},
            "error_message": "File not found", "failure_type": "error",
        }],
        shell("make"),
        read(sandbox, 0),
        shell("make 'a quote' \"$HOME\"\nCURSOR_HOOK_EOF"),
        shell("git push --force"),
    ]);
    let [errors, start, _, _, _, early, _, allowed, guarded] =
        play(sandbox, events).try_into().unwrap();
    assert_eq!((errors, allowed), (json!([]), json!({})));
    assert_contains(text(&start, "additional_context"), "STARTUP:");
    assert_eq!((text(&early, "permission"), text(&guarded, "permission")), ("deny", "deny"));
    assert_contains(text(&early, "user_message"), "rules/core-rules.md");
    assert_contains(text(&guarded, "user_message"), "Use a lease.");

    sandbox.write("changed", "");
    let events = json!([["stop", {"status": "completed"}], ["preCompact", {}], shell("make")]);
    let [_, stop, _, relocked] = play(sandbox, events).try_into().unwrap();
    assert_contains(text(&stop, "followup_message"), "FAILED test_a");
    assert_contains(text(&relocked, "user_message"), DENIAL);

    std::fs::remove_file(sandbox.runtime_path()).unwrap();
    assert_eq!(play(sandbox, json!([shell("git push --force")]))[1], json!({}));
}

on_clients!(entries_that_lose_the_payload_say_so_until_they_are_mended: cursor);
fn entries_that_lose_the_payload_say_so_until_they_are_mended(client: &'static str) {
    let old = Trial::new(client);
    let borrowed = Trial::installed(client, &["--platform", "claude"]);
    let with_exit = old.sandbox.read(HOOKS).replace("session-intent\"", "session-intent; exit 0\"");
    old.sandbox.write(HOOKS, with_exit);
    // Cursor loads Claude Code's entries only if one of them has a matcher.
    let mine = json!([{"matcher": "Edit", "hooks": [{"type": "command", "command": "true"}]}]);
    borrowed
        .sandbox
        .edit_json(".claude/settings.json", |settings| settings["hooks"]["SessionEnd"] = mine);

    let events = json!([["beforeSubmitPrompt", {"prompt": "Go."}], shell("make")]);
    for Trial { sandbox, .. } in [&old, &borrowed] {
        let [_, prompt, ungated] = play(sandbox, events.clone()).try_into().unwrap();
        assert_contains(text(&prompt, "additional_context"), "init --platform cursor");
        assert_eq!(ungated, json!({}));

        sandbox.setup(&["init", "--yes", "--platform", "cursor"]).success();
        let [_, prompt, gated] = play(sandbox, events.clone()).try_into().unwrap();
        assert_eq!(prompt, json!({}));
        assert_eq!(text(&gated, "user_message").matches(DENIAL).count(), 1);
    }
}

on_clients!(doctor_fails_exactly_where_the_loader_drops_the_file: cursor);
fn doctor_fails_exactly_where_the_loader_drops_the_file(client: &'static str) {
    let Trial { sandbox, .. } = &Trial::new(client);
    let sound = sandbox.read(HOOKS);
    let adding =
        |member: &str| sound.replacen("\"hooks\": {", &format!("\"hooks\": {{{member},"), 1);
    let agree = |is_dropped: bool| {
        let is_gated = play(sandbox, json!([shell("make")]))[1]["permission"] == "deny";
        let passes = sandbox.setup(&["doctor"]).code == Some(0);
        assert_eq!((is_gated, passes), (!is_dropped, !is_dropped), "{}", sandbox.read(HOOKS));
        std::fs::remove_dir_all(sandbox.path(".tmp")).unwrap_or_default();
    };
    for (content, is_dropped) in [
        (format!("// Ours\n{sound}"), false),
        (adding(r#""afterFileEdit": [{"command": "fmt", "timeout": 5}]"#), false),
        (adding(r#""afterFileEdit": [{"command": "fmt", "timeout": 0}]"#), true),
        (adding(r#""afterEdit": [{"command": "fmt"}]"#), true),
        (adding(r#""afterFileEdit": [{"command": "curl https://example.invalid"}]"#), true),
        (format!("\u{feff}{sound}"), true),
    ] {
        sandbox.write(HOOKS, content);
        agree(is_dropped);
    }
    sandbox.write("hooks.json", &sound).script("ln -sf ../hooks.json .cursor/hooks.json");
    agree(true);
}
