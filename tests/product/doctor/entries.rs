//! Our entries, and the files that hold them.

use serde_json::json;

use super::*;
use crate::support::assert_contains;

/// Each agent, its file, its before-tool event, and the pointer to our handler there.
const HOSTS: [(&str, &str, &str, &str); 4] = [
    ("claude", CLAUDE, "PreToolUse", "/hooks/PreToolUse/0/hooks/0"),
    ("codex", CODEX, "PreToolUse", "/hooks/PreToolUse/0/hooks/0"),
    ("gemini", GEMINI, "BeforeTool", "/hooks/BeforeTool/0/hooks/0"),
    ("copilot", COPILOT, "preToolUse", "/hooks/preToolUse/0"),
];

/// Breaks every agent's file by `edit`, which gets the event's list and our handler.
fn assert_named_and_mended(cause: &str, edit: impl Fn(&mut Vec<Value>, &str)) -> Report {
    let sandbox = installed("claude,codex,gemini,copilot");
    for (_, file, event, handler) in HOSTS {
        sandbox.edit_json(file, |settings| {
            let in_item = handler.strip_prefix(&format!("/hooks/{event}/0")).unwrap();
            edit(settings["hooks"][event].as_array_mut().unwrap(), in_item);
        });
    }
    let report = doctor(&sandbox);
    for (host, _, event, _) in HOSTS {
        report.has(&format!("{host}.entries"), "fail", &cause.replace("EVENT", event));
    }
    assert_fixable(&sandbox);
    report
}

#[test]
fn a_missing_entry() {
    assert_named_and_mended("missing for EVENT", |list, _| list.clear()).has(
        "codex.replay",
        "fail",
        "no intact PreToolUse entry",
    );
}

#[test]
fn a_doubled_entry() {
    assert_named_and_mended("EVENT entry is doubled", |list, _| list.push(list[0].clone()));
}

#[test]
fn an_entry_whose_command_is_broken() {
    assert_named_and_mended("EVENT entry was altered: `command` is", |list, handler| {
        let command = &mut list[0].pointer_mut(handler).unwrap()["command"];
        *command = command.as_str().unwrap().replace(".local/bin", "moved").into();
    })
    .has("gemini.replay", "fail", "no intact BeforeTool entry");
}

#[test]
fn an_entry_that_the_agent_would_not_wait_for() {
    assert_named_and_mended("`async` was added", |list, handler| {
        list[0].pointer_mut(handler).unwrap()["async"] = true.into();
    });
}

#[test]
fn an_entry_behind_a_matcher() {
    assert_named_and_mended("the matcher `Edit` hides", |list, _| {
        list[0]["matcher"] = "Edit".into()
    });
}

#[test]
fn a_timeout_in_the_wrong_unit_and_an_entry_on_the_wrong_event() {
    let sandbox = installed("gemini");
    sandbox.edit_json(GEMINI, |settings| {
        settings["hooks"]["BeforeModel"] = settings["hooks"]["BeforeTool"].clone();
        settings["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] = 300.into();
        settings["hooks"]["AfterAgent"][0]["hooks"][0]["name"] = "a label is no fault".into();
    });
    doctor(&sandbox).has("gemini.entries", "fail", "`timeout` is 300, not 300000").has(
        "gemini.entries",
        "fail",
        "wrong event, BeforeModel",
    );
    assert_fixable(&sandbox);
    assert_contains(&sandbox.read(GEMINI), "a label is no fault");
}

#[test]
fn deleted_files_of_ours() {
    let sandbox = installed("codex,gemini");
    for file in [CODEX, ".geminiignore"] {
        fs::remove_file(sandbox.path(file)).unwrap();
    }
    doctor(&sandbox).has("codex.entries", "fail", "is missing").has(
        "files",
        "warn",
        ".geminiignore",
    );
    assert_fixable(&sandbox);
}

#[test]
fn a_command_that_only_resembles_ours_is_never_run() {
    let sandbox = installed("claude");
    let impostor = sandbox.home.join("other/ghost-runtime");
    write_script(&impostor, "touch ~/ran");
    for (command, status, cause) in [
        ("~/other/ghost-runtime hook claude session-start", "fail", "was altered"),
        (
            "~/.local/bin/ghost-runtime hook claude session-start; touch ~/ran",
            "warn",
            "was not run",
        ),
    ] {
        sandbox.edit_json(CLAUDE, |settings| {
            settings["hooks"]["SessionStart"][0]["hooks"][0]["command"] = command.into();
        });
        doctor(&sandbox).has("claude.entries", status, cause).has(
            "claude.replay",
            "fail",
            "no intact",
        );
        assert!(!sandbox.home.join("ran").exists());
    }
}

#[test]
fn text_that_an_agent_cannot_parse_is_named_and_left_alone() {
    let sandbox = installed("claude,codex,gemini,copilot");
    for (host, file, start, cause) in [
        ("claude", CLAUDE, "// mine\n{", "settings.json:1:1"),
        ("copilot", COPILOT, "// mine\n{", "ghost-setup.json:1:1"),
        ("copilot", COPILOT, "\u{feff}{", "byte order mark"),
        ("gemini", GEMINI, "\u{feff}{", "byte order mark"),
        ("gemini", GEMINI, "{\"a\": [1,],", "settings.json:1:"),
        ("codex", CODEX, "\u{feff}{", "byte order mark"),
        ("codex", CODEX, "{\"$schema\": \"x\",", "`$schema`"),
    ] {
        let sound = sandbox.read(file);
        let broken = sound.replacen('{', start, 1);
        sandbox.write(file, &broken);
        doctor_with(&sandbox, &["--fix"], &[]).has(&format!("{host}.settings"), "fail", cause);
        assert_eq!(sandbox.read(file), broken);
        sandbox.write(file, sound);
    }
    sandbox.write(GEMINI, format!("// mine\n{}", sandbox.read(GEMINI)));
    doctor(&sandbox).passes();
}

#[test]
fn other_peoples_entries_that_void_the_file_are_named() {
    let sandbox = installed("claude,codex,gemini,copilot");
    let group = |handler: Value| json!({"hooks": [handler]});
    let slow = group(json!({"type": "command", "command": "lint", "timeout": "5"}));
    let append = |file, event: &str, item: &Value| {
        sandbox.edit_json(file, |settings| {
            settings["hooks"][event].as_array_mut().unwrap().push(item.clone())
        });
    };
    append(CLAUDE, "Stop", &slow);
    append(CLAUDE, "PreToolUse", &group(json!({"type": "prompt", "prompt": "Is it safe?"})));
    sandbox.edit_json(CODEX, |settings| settings["hooks"]["TooNew"] = 5.into());
    doctor(&sandbox).passes().has("claude.settings", "warn", "`hooks.Stop[1].hooks[0].timeout`");

    append(CLAUDE, "PreToolUse", &slow);
    append(CLAUDE, "PreToolUse", &json!({"type": "command", "command": "flat"}));
    sandbox.edit_json(CLAUDE, |settings| settings["model"] = 5.into());
    append(CODEX, "Stop", &slow);
    append(CODEX, "Stop", &group(json!({"type": "http", "url": "x"})));
    append(GEMINI, "BeforeTool", &json!({"matcher": 5, "hooks": []}));
    sandbox.edit_json(COPILOT, |settings| settings["hooks"]["sessionEnd"] = json!({}));
    sandbox.edit_json(COPILOT, |settings| settings["version"] = 2.into());
    doctor(&sandbox)
        .has("claude.settings", "fail", "`hooks.PreToolUse[2].hooks[0].timeout` must be a number")
        .has("claude.settings", "fail", "`hooks.PreToolUse[3].hooks` must be a list")
        .has("claude.settings", "fail", "`model` must be a string")
        .has("codex.settings", "fail", "`hooks.Stop[1].hooks[0].timeout` must be a whole number")
        .has("codex.settings", "fail", "`hooks.Stop[2].hooks[0].type`")
        .has("gemini.settings", "fail", "`hooks.BeforeTool[1].matcher`")
        .has("copilot.settings", "fail", "`hooks.sessionEnd` must be a list")
        .has("copilot.settings", "fail", "`version` must be 1");
}
