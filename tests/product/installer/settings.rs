//! Merging into the settings files that people already have.

use serde_json::json;

use super::*;
use crate::support::{assert_contains, expect_warnings, fixture, wiring_file};

const STOP: &str = "~/.local/bin/ghost-runtime hook claude stop --root .tmp/session-intent; exit 0";

fn assert_round_trip(platform: &str, original: &[u8]) {
    let sandbox = sandbox();
    let file = wiring_file(platform);
    sandbox.write(file, original);
    setup(&sandbox, &format!("init --platform {platform}")).success();
    let merged = sandbox.read(file);
    assert_eq!(merged.matches(&format!("hook {platform} before-tool")).count(), 1, "{merged}");
    assert!(!original.ends_with(b"\r\n") || !merged.replace("\r\n", "").contains('\n'), "{merged}");
    // As in another clone.
    fs::remove_dir_all(sandbox.path(".agent/backups")).unwrap();
    setup(&sandbox, "uninstall").success();
    assert_eq!(sandbox.read(file), String::from_utf8_lossy(original));
}

#[test]
fn every_sample_merges_and_returns_to_its_bytes() {
    let samples = files_under(&fixture("settings"));
    let names = samples.iter().map(|path| path.file_name().unwrap().to_str().unwrap());
    let good: Vec<_> = names.filter(|name| !name.starts_with("bad-")).collect();
    assert_eq!(good.len(), 10);
    for name in good {
        assert_round_trip(
            name.split('-').next().unwrap(),
            &fs::read(fixture("settings").join(name)).unwrap(),
        );
    }
}

#[test]
fn odd_but_valid_files_merge() {
    for text in [
        "",
        "\n",
        "{}",
        "{\n}\n",
        "{\n\t\"hooks\": {}\n}",
        r#"{"hooks": {"Stop": [], "Later": 1}}"#,
    ] {
        assert_round_trip("claude", text.as_bytes());
    }
    assert_round_trip("gemini", b"// nothing yet");
}

#[test]
fn a_file_that_its_agent_cannot_load_is_refused_and_nothing_is_written() {
    let sample = |name: &str| fs::read(fixture("settings").join(name)).unwrap();
    for (platform, content, wanted) in [
        (
            "claude",
            sample("bad-claude-missing-comma.json"),
            ":4:26: this is not valid JSON: expected comma",
        ),
        (
            "gemini",
            sample("bad-gemini-merge-conflict.json"),
            ":3:1: the file has an unresolved merge conflict",
        ),
        (
            "claude",
            "{\n  // note\n}".into(),
            ":2:3: a comment makes the agent ignore this whole file",
        ),
        ("copilot", "{} /* note */".into(), ":1:4: a comment"),
        ("gemini", "{\"a\": 1,}".into(), ":1:8: a trailing comma"),
        (
            "gemini",
            "\u{feff}{}".into(),
            ":1:1: Gemini CLI cannot load a file that starts with a byte order mark",
        ),
        ("codex", "{\"$schema\": \"x\"}".into(), ":1:13: the key `$schema` makes Codex CLI ignore"),
        ("claude", "{\"hooks\": []}".into(), ":1:11: `hooks` must be an object"),
        ("claude", "{\"hooks\": {\"Stop\": {}}}".into(), ":1:20: `hooks.Stop` must be a list"),
        (
            "claude",
            "{\"permissions\": {\"allow\": \"x\"}}".into(),
            ":1:27: `permissions.allow` must be a list",
        ),
        ("claude", "[]".into(), ":1:1: the file must be an object"),
        ("claude", "{\"a\": \"one\ttwo\"}".into(), ":1:"),
        ("claude", "[".repeat(100_000).into(), ":1:"),
        ("claude", b"\xFF\xFE{\0}\0".into(), ": the file is UTF-16. Save the file as UTF-8."),
        ("claude", b"{\"a\": \"caf\xE9\"}".into(), ":1:11: the file is not UTF-8"),
        ("claude", vec![b' '; 5 << 20], ": the file is over the 4 MB limit"),
    ] {
        let sandbox = Sandbox::new();
        let file = wiring_file(platform);
        assert_refused(
            sandbox.write(file, content),
            &format!("init --platform {EVERY_AGENT}"),
            &format!("{file}{wanted}"),
        );
        assert_eq!(files_under(&sandbox.home), [] as [&Path; 0]);
    }
}

#[test]
fn each_agent_gets_its_own_events_shape_and_timeout_unit() {
    let sandbox = sandbox();
    setup(&sandbox, &format!("init --level 1 --platform {EVERY_AGENT}")).success();
    let usual = "PostToolUse PreToolUse SessionStart Stop SubagentStart UserPromptSubmit";
    for (platform, events, stop, timeout) in [
        (
            "claude",
            &*usual.replace("PreToolUse", "PostToolUseFailure PreToolUse"),
            "Stop/0/hooks/0",
            ("timeout", 300),
        ),
        ("codex", &format!("PostCompact {usual}"), "Stop/0/hooks/0", ("timeout", 300)),
        (
            "custom",
            &usual.replace("PreToolUse", "PreCompact PreToolUse"),
            "Stop/0/hooks/0",
            ("timeout", 300),
        ),
        (
            "gemini",
            "AfterAgent AfterTool BeforeAgent BeforeTool SessionStart",
            "AfterAgent/0/hooks/0",
            ("timeout", 300_000),
        ),
        (
            "copilot",
            "agentStop postToolUse postToolUseFailure preCompact preToolUse sessionStart userPromptSubmitted",
            "agentStop/0",
            ("timeoutSec", 300),
        ),
        (
            "cursor",
            "beforeSubmitPrompt postToolUse postToolUseFailure preCompact preToolUse sessionStart stop",
            "stop/0",
            ("timeout", 300),
        ),
    ] {
        let hooks = &sandbox.read_json(wiring_file(platform))["hooks"];
        assert_eq!(
            hooks.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" "),
            events
        );
        let command = STOP.replace("claude", platform);
        let command = command.trim_end_matches(if platform == "cursor" { "; exit 0" } else { "" });
        let handler = json!({"type": "command", "command": command, timeout.0: timeout.1});
        assert_eq!(hooks.pointer(&format!("/{stop}")), Some(&handler));
    }
    assert_eq!(sandbox.read_json(wiring_file("copilot"))["version"], 1);
    assert_contains(
        &sandbox.read(".geminiignore"),
        "!/.tmp/\n/.tmp/*\n!/.tmp/session-intent/\n!/.tmp/session-intent/**\n",
    );
}

#[test]
fn moved_doubled_and_narrowed_entries_become_one_sound_handler_in_place() {
    let sandbox = sandbox();
    let mine = json!({"type": "command", "command": "./log ghost-runtime hook claude stop"});
    let moved = json!({"type": "command", "command": "/old/place/ghost-runtime hook claude stop", "async": true});
    let narrowed = json!({"type": "command", "command": "ghost-runtime hook claude before-tool"});
    let hooks = json!({
        "Stop": [{"hooks": [moved, mine]}, {"hooks": [moved]}, {"hooks": [mine]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [mine, narrowed]}],
        "Notification": [{"hooks": [moved]}],
    });
    sandbox.write(CLAUDE_SETTINGS, format!("{:#}", json!({"hooks": hooks})));
    setup(&sandbox, "init").success();
    let ours = |command: &str| json!({"type": "command", "command": command, "timeout": 300});
    let hooks = &sandbox.read_json(CLAUDE_SETTINGS)["hooks"];
    assert_eq!(hooks["Stop"], json!([{"hooks": [ours(STOP), mine]}, {"hooks": [mine]}]));
    let before_tool = ours(&STOP.replace("stop", "before-tool"));
    assert_eq!(
        hooks["PreToolUse"],
        json!([{"matcher": "Bash", "hooks": [mine]}, {"hooks": [before_tool]}])
    );
    assert_eq!(hooks.get("Notification"), None);
}

#[test]
fn what_keeps_an_agent_from_running_our_entries_is_reported() {
    let _warnings = expect_warnings(&["ignores the whole file", "switches the hooks off"]);
    let sandbox = sandbox();
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    sandbox.write(CLAUDE_SETTINGS, r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "x", "timeout": "5"}]}]}}"#);
    let warnings = setup(&sandbox, "init").success().stderr;
    assert_contains(&warnings, "disableAllHooks");
    assert_contains(&warnings, "`hooks.PreToolUse[0].hooks[0].timeout` must be");
}

#[test]
fn a_read_only_file_is_refused() {
    let sandbox = sandbox();
    let path = sandbox.write(CLAUDE_SETTINGS, "{}").path(CLAUDE_SETTINGS);
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions).unwrap();
    assert_refused(&sandbox, "init", "settings.json: this is read-only");
}

#[test]
fn parallel_runs_leave_one_whole_install() {
    let alone = sandbox();
    let sandbox = sandbox();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| setup(&sandbox, "init --platform claude"));
        }
    });
    setup(&alone, "init").success();
    assert_eq!(sandbox.read(CLAUDE_SETTINGS), alone.read(CLAUDE_SETTINGS));
    assert_eq!(snapshot(&sandbox).len(), snapshot(&alone).len());
}

#[cfg(unix)]
mod links_and_modes {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_link_and_a_mode_are_kept_and_backups_are_private() {
        let sandbox = sandbox();
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        let real = sandbox.base.join("dotfiles.json");
        fs::write(&real, "{}").unwrap();
        fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
        fs::create_dir(sandbox.path(".claude")).unwrap();
        symlink(&real, sandbox.path(CLAUDE_SETTINGS)).unwrap();
        assert_contains(
            &setup(&sandbox, "init").success().stdout,
            &format!("-> {}", real.display()),
        );
        assert!(sandbox.path(CLAUDE_SETTINGS).is_symlink());
        assert_contains(&fs::read_to_string(&real).unwrap(), STOP);
        assert!(!sandbox.path(".agent/backups").exists());
        assert_eq!(kept_in_home(&sandbox), ["{}"]);
        let folder = sandbox.home.join(HOME_BACKUPS);
        assert_eq!(
            [&real, &files_under(&folder)[0], &folder].map(|path| mode(path)),
            [0o600, 0o600, 0o700]
        );

        sandbox.write("GEMINI.md", "Ours\n");
        setup(&sandbox, "init --platform gemini").success();
        let folder = sandbox.path(".agent/backups");
        assert_eq!([&files_under(&folder)[1], &folder].map(|path| mode(path)), [0o600, 0o700]);
    }

    #[test]
    fn files_that_two_agents_share_through_links_are_written_once() {
        let sandbox = sandbox();
        sandbox.write("AGENTS.md", "# Ours\n").write(".claude/keep", "");
        symlink("AGENTS.md", sandbox.path("CLAUDE.md")).unwrap();
        symlink("../.agents/skills", sandbox.path(".claude/skills")).unwrap();
        setup(&sandbox, "init --platform claude,codex --level 4").success();
        setup(&sandbox, "upgrade --platform codex").success();
        assert_eq!(sandbox.read("CLAUDE.md").matches("ghost-setup:begin").count(), 1);
        assert!(sandbox.path(".agents/skills/jailbreak-detector/SKILL.md").is_file());
        setup(&sandbox, "uninstall").success();
        assert_eq!(sandbox.read("CLAUDE.md"), "# Ours\n");
        assert!(sandbox.path(".claude/skills").is_symlink() && !sandbox.path(".agents").exists());
    }
}

#[test]
fn a_file_that_would_exhaust_a_parser_is_refused_by_its_limit() {
    let sandbox = sandbox();
    sandbox.write(CLAUDE_SETTINGS, format!("{{\"a\": [{}1]}}", "1,".repeat(1_900_000)));
    assert_refused(&sandbox, "init --platform claude", "limit of 250000 values");
    sandbox.write(".aider.conf.yml", format!("a: {}{}", "[".repeat(100_000), "]".repeat(100_000)));
    assert_refused(&sandbox, "init --platform aider", "limit of 500 levels");
}
