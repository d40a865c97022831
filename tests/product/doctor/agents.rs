//! Sound wiring that an agent still would not run.

use std::time::Duration;

use ghost_runtime::agents;
use ghost_runtime::agents::live::Launch;
use serde_json::json;

use super::*;
use crate::support::backdate;

const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "copilot"];

/// Writes the records by which each real client trusts `project`.
fn trust(project: &Path, home: &Path) {
    let launch = Launch { project, home, url: "http://127.0.0.1:1", approve_tools: false };
    for client in agents::ALL.iter().filter_map(|platform| platform.driver) {
        for (name, content) in client.home_files(&launch) {
            write_at(&home.join(name), content);
        }
    }
}

#[test]
fn each_off_switch_is_named_with_its_file() {
    let sandbox = installed(&format!("{},qwen", HOSTS.join(",")));
    doctor(&sandbox).has("claude.enabled", "ok", "none that we can see");
    let all_off = json!({"disableAllHooks": true}).to_string();
    let stored = "~/.local/bin/ghost-runtime hook gemini stop --root .tmp/session-intent; exit 0";
    for (host, file, content) in [
        ("claude", sandbox.path(".claude/settings.local.json"), all_off.clone()),
        ("claude", sandbox.home.join(".claude/settings.json"), all_off.clone()),
        ("claude", sandbox.home.join(CLAUDE), json!({"env": {"GHOST_SETUP": "off"}}).to_string()),
        (
            "claude",
            sandbox.home.join(CLAUDE),
            json!({"env": {"CLAUDE_CODE_SIMPLE": "1"}}).to_string(),
        ),
        ("qwen", sandbox.home.join(".qwen/settings.json"), all_off.clone()),
        ("codex", sandbox.home.join(".codex/config.toml"), "features.codex_hooks = false".into()),
        ("copilot", sandbox.path(".claude/settings.local.json"), all_off.clone()),
        ("copilot", sandbox.path(".github/copilot/settings.json"), all_off),
        ("codex", sandbox.path(".codex/config.toml"), "[features]\nhooks = false".into()),
        ("codex", sandbox.home.join(".codex/config.toml"), "features.hooks = false".into()),
        (
            "gemini",
            sandbox.home.join(GEMINI),
            "// mine\n{\"hooksConfig\": {\"enabled\": false}}".into(),
        ),
        (
            "gemini",
            sandbox.home.join(GEMINI),
            json!({"hooksConfig": {"disabled": [stored]}}).to_string(),
        ),
    ] {
        write_at(&file, content);
        doctor(&sandbox).has(&format!("{host}.enabled"), "fail", file.to_str().unwrap());
        fs::remove_file(file).unwrap();
    }
}

#[test]
fn a_switch_in_the_systems_defaults_or_in_a_variable_is_named() {
    let sandbox = installed("claude,gemini,qwen,opencode,kilo");
    let defaults = sandbox.base.join("system-defaults.json");
    write_at(&defaults, json!({"hooksConfig": {"enabled": false}}).to_string());
    for (host, variable, value, named) in [
        ("gemini", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH", defaults.clone(), "system-defaults.json"),
        (
            "gemini",
            "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
            sandbox.base.join("a.json"),
            "system-defaults.json",
        ),
        ("claude", "CLAUDE_CODE_SIMPLE", "1".into(), "unset CLAUDE_CODE_SIMPLE"),
        ("qwen", "QWEN_CODE_SAFE_MODE", "true".into(), "unset QWEN_CODE_SAFE_MODE"),
        ("opencode", "OPENCODE_PURE", "1".into(), "unset OPENCODE_PURE"),
        ("kilo", "KILO_PURE", "1".into(), "unset KILO_PURE"),
    ] {
        doctor_with(&sandbox, &[], &[(variable, &value)]).has(
            &format!("{host}.enabled"),
            "fail",
            named,
        );
    }
}

#[test]
fn pi_needs_trust_and_qwen_only_if_the_user_turned_that_on() {
    let sandbox = installed("qwen,pi");
    doctor(&sandbox).has("pi.trust", "warn", "not trusted").has("qwen.trust", "ok", "");
    let base = sandbox.base.to_str().unwrap();
    let project = sandbox.project.to_str().unwrap();
    let security = json!({"security": {"folderTrust": {"enabled": true}}});
    write_at(&sandbox.home.join(".qwen/settings.json"), security.to_string());
    for (choices, status) in
        [(json!({base: true}), "ok"), (json!({base: true, project: false}), "warn")]
    {
        write_at(&sandbox.home.join(".pi/agent/trust.json"), choices.to_string());
        doctor(&sandbox).has("pi.trust", status, "").has("qwen.trust", "warn", "not trusted");
    }
}

#[test]
fn a_plugin_that_is_gone_or_altered_fails_and_is_put_back() {
    const PLUGIN: &str = ".pi/extensions/ghost-setup.js";
    let sandbox = installed("pi");
    let altered = sandbox.read(PLUGIN).replace("block: true", "block: false");
    sandbox.write(PLUGIN, &altered);
    doctor(&sandbox).has("pi.entries", "fail", "was altered").lacks("pi.replay");
    assert_fixable(&sandbox);
    let backups = crate::support::files_under(&sandbox.path(".agent/backups"));
    assert!(backups.iter().any(|copy| fs::read_to_string(copy).unwrap() == altered));
    fs::remove_file(sandbox.path(PLUGIN)).unwrap();
    doctor(&sandbox).has("pi.entries", "fail", "is missing");
    assert_fixable(&sandbox);
}

#[test]
fn the_switch_in_doctors_own_environment_is_a_warning() {
    let report = doctor_with(&installed("claude"), &[], &[("GHOST_SETUP", Path::new("off"))]);
    report.passes().has("runtime.switch", "warn", "unset GHOST_SETUP");
}

#[test]
fn a_stronger_settings_file_overrides_a_switch() {
    let sandbox = installed("claude,gemini");
    write_at(&sandbox.home.join(CLAUDE), json!({"disableAllHooks": true}).to_string());
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    write_at(&sandbox.home.join(GEMINI), json!({"hooksConfig": {"enabled": true}}).to_string());
    sandbox.edit_json(GEMINI, |settings| settings["hooksConfig"] = json!({"enabled": false}));
    doctor(&sandbox).has("claude.enabled", "ok", "").has(
        "gemini.enabled",
        "fail",
        "hooksConfig.enabled",
    );
}

#[test]
fn missing_trust_is_a_warning_until_it_is_given() {
    let sandbox = installed(&HOSTS.join(","));
    let assert_all = |report: Report, status| {
        for host in HOSTS {
            report.passes().has(&format!("{host}.trust"), status, "trust");
        }
    };
    assert_all(doctor(&sandbox), "warn");

    let elsewhere = sandbox.base.join("elsewhere");
    trust(&sandbox.project, &elsewhere);
    let codex = elsewhere.join(".codex");
    let copilot = elsewhere.join(".copilot");
    let moved: [(&str, &Path); 4] = [
        ("CLAUDE_CONFIG_DIR", &elsewhere),
        ("CODEX_HOME", &codex),
        ("GEMINI_CLI_HOME", &elsewhere),
        ("COPILOT_HOME", &copilot),
    ];
    assert_all(doctor_with(&sandbox, &[], &moved), "ok");

    trust(&sandbox.project, &sandbox.home);
    assert_all(doctor(&sandbox), "ok");
}

#[test]
fn a_trusted_ancestor_counts_unless_a_closer_rule_says_no() {
    let sandbox = installed("gemini,copilot");
    let base = sandbox.base.to_str().unwrap();
    let project = sandbox.project.to_str().unwrap();
    let config = format!("// Managed for you\n{}", json!({"trustedFolders": [base]}));
    write_at(&sandbox.home.join(".copilot/config.json"), config);
    let rules = sandbox.home.join(".gemini/trustedFolders.json");
    write_at(&rules, json!({format!("{base}/x"): "TRUST_PARENT"}).to_string());
    doctor(&sandbox).has("copilot.trust", "ok", "").has("gemini.trust", "ok", "");
    write_at(&rules, json!({base: "TRUST_FOLDER", project: "DO_NOT_TRUST"}).to_string());
    doctor(&sandbox).has("gemini.trust", "warn", "DO_NOT_TRUST");
}

#[test]
fn codex_approvals_are_tied_to_an_entrys_place_and_survive_a_repair() {
    let sandbox = installed("codex");
    doctor(&sandbox).has("codex.trust", "warn", "are not approved yet");
    trust(&sandbox.project, &sandbox.home);
    sandbox.edit_json(CODEX, |settings| {
        settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 5.into()
    });
    doctor(&sandbox).has("codex.trust", "warn", "for Stop seem to have changed");
    doctor_with(&sandbox, &["--fix"], &[]).has("codex.trust", "ok", "");

    sandbox.edit_json(CODEX, |settings| {
        let mine = json!({"hooks": [{"type": "command", "command": "lint"}]});
        settings["hooks"]["PreToolUse"].as_array_mut().unwrap().insert(0, mine);
    });
    doctor(&sandbox).has("codex.trust", "warn", "for PreToolUse are not approved");

    let config = sandbox.home.join(".codex/config.toml");
    let disabled = fs::read_to_string(&config)
        .unwrap()
        .replace("trusted_hash", "enabled = false\ntrusted_hash");
    write_at(&config, disabled);
    doctor(&sandbox).has("codex.enabled", "fail", "`enabled = false`");
}

#[test]
fn a_subfolder_is_named_for_the_agents_that_load_no_hooks_there() {
    let sandbox = installed(&HOSTS.join(","));
    sandbox.write("web/keep", "");
    doctor(&sandbox).lacks("claude.folder");
    doctor_with(&sandbox, &["--dir", "web"], &[])
        .has("claude.folder", "warn", "subfolder web")
        .has("gemini.folder", "warn", "subfolder web")
        .lacks("codex.folder")
        .lacks("copilot.folder");
}

#[test]
fn a_worktree_without_the_settings_is_named_from_both_sides() {
    let sandbox = installed("claude,codex");
    sandbox.write(".gitignore", ".claude/\n").commit_all();
    sandbox.git(&["worktree", "add", "-q", "../tree"]).success();
    doctor(&sandbox)
        .has("claude.worktree", "warn", "git ignores .claude/settings.json")
        .has("claude.worktree", "warn", "tree lacks .claude/settings.json")
        .lacks("codex.worktree");
    let in_tree = || doctor_with(&sandbox, &["--dir", "../tree"], &[]);
    in_tree().has("claude.worktree", "fail", "this worktree lacks").has("codex.enabled", "ok", "");
    doctor_with(&sandbox, &["--dir", "../tree", "--fix"], &[]).passes();

    fs::remove_file(sandbox.path(CODEX)).unwrap();
    in_tree().has("codex.enabled", "fail", "the main checkout's hooks");
}

#[test]
fn a_worktree_from_before_the_install_is_named() {
    let sandbox = Sandbox::repository();
    sandbox.commit_all();
    let sandbox = sandbox.installed(&["--platform", "claude"]);
    for tree in ["../beside", ".claude/worktrees/inside"] {
        sandbox.git(&["worktree", "add", "-q", tree]).success();
        doctor_with(&sandbox, &["--dir", tree], &[]).has("install", "fail", "this worktree");
    }
}

#[test]
fn a_second_copy_at_user_scope_is_named() {
    let sandbox = installed(&HOSTS.join(","));
    doctor(&sandbox).lacks("claude.copies").lacks("copilot.copies");
    let moved = sandbox.base.join("moved");
    write_at(&moved.join("settings.json"), sandbox.read(CLAUDE));
    write_at(&sandbox.home.join(GEMINI), sandbox.read(GEMINI));
    write_at(&sandbox.home.join(".copilot/hooks/mine.json"), sandbox.read(COPILOT));
    write_at(
        &sandbox.home.join(".codex/config.toml"),
        toml::to_string(&sandbox.read_json(CODEX)).unwrap(),
    );
    let report = doctor_with(&sandbox, &[], &[("CLAUDE_CONFIG_DIR", &moved)]);
    for host in HOSTS {
        report.has(&format!("{host}.copies"), "warn", "a second copy");
    }
}

#[test]
fn the_last_real_call_is_shown() {
    let sandbox = installed("claude");
    let bin = sandbox.base.join("bin");
    write_script(&bin.join("claude"), "exit 1");
    doctor_with(&sandbox, &[], &[("PATH", &bin)]).has("claude.last-call", "warn", "never");

    let mut hook = sandbox.command(sandbox.runtime_path());
    run(hook.args(["hook", "claude", "session-start"]), r#"{"session_id": "s"}"#).success();
    doctor(&sandbox).has("claude.last-call", "ok", "just now");
    backdate(&sandbox.path(".tmp/session-intent/claude/last-call"), Duration::from_hours(73));
    doctor(&sandbox).has("claude.last-call", "ok", "3 days ago");
}
