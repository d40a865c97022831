//! Output, exit codes, and what the command may touch.

use super::*;
use crate::support::{assert_contains, assert_lacks};

const ALL: &str = "claude,codex,gemini,copilot,cursor,qwen,opencode,kilo,pi,custom,windsurf,aider";

#[test]
fn a_fresh_install_passes_at_every_level_on_both_stores() {
    for (level, store) in
        [("1", "yaml"), ("2", "sqlite"), ("3", "yaml"), ("4", "yaml"), ("4", "sqlite")]
    {
        let sandbox = Sandbox::repository().installed(&[
            "--platform",
            ALL,
            "--level",
            level,
            "--store",
            store,
        ]);
        let report = doctor(&sandbox);
        report.passes().has("config", "ok", "").has("files", "ok", "").has(
            "aider.advice",
            "ok",
            "no hooks",
        );
        report.has("copilot.vscode", "ok", "like VS Code's");
        for platform in ALL.split(',').filter(|it| !["windsurf", "aider"].contains(it)) {
            report.has(&format!("{platform}.replay"), "ok", "deny, read, allow and reset");
        }
    }
}

#[test]
fn it_works_outside_git() {
    let sandbox = Sandbox::new().installed(&["--platform", "claude"]);
    doctor(&sandbox).passes().lacks("state.ignored");
}

#[test]
fn it_changes_nothing_and_runs_no_command_of_the_project() {
    let sandbox = installed(ALL);
    sandbox.write(
        "startup-config.yaml",
        "tiers: {tier1: [{name: made, type: generated, source: touch ~/generator-ran}]}
checks: [{name: mine, command: touch ~/check-ran}]
gates: {block_until_tier1: true}",
    );
    sandbox.edit_json(CLAUDE, |settings| {
        let mine =
            serde_json::json!({"hooks": [{"type": "command", "command": "touch ~/hook-ran"}]});
        settings["hooks"]["PreToolUse"].as_array_mut().unwrap().insert(0, mine);
    });
    let before = snapshot(&sandbox);
    doctor(&sandbox).passes().has("claude.last-call", "ok", "never");
    assert_eq!(snapshot(&sandbox), before);
    assert_eq!(fs::read_dir(sandbox.base.join("tmp")).unwrap().count(), 0);
}

#[test]
fn each_agents_passed_checks_share_a_line_and_custom_has_one_only_if_it_matters() {
    let ids_of = |sandbox: &Sandbox, agent: &str| {
        let text = sandbox.setup(&["doctor"]).stdout;
        let ids = text
            .lines()
            .filter(|it| !it.starts_with(' '))
            .filter_map(|it| it.split_whitespace().nth(1));
        Vec::from_iter(ids.filter(|id| id.starts_with(agent))).join(" ")
    };
    let sandbox = installed("claude,opencode,aider");
    for (agent, ids) in [
        ("claude", "claude claude.trust"),
        ("opencode", "opencode"),
        ("aider", "aider.advice"),
        ("custom", ""),
    ] {
        assert_eq!(ids_of(&sandbox, agent), ids);
    }
    doctor(&sandbox).has("custom.replay", "ok", "");
    sandbox.write(".agent/settings.json", "{}");
    assert_contains(&ids_of(&sandbox, "custom"), "custom.entries");
    assert_eq!(ids_of(&installed("custom"), "custom"), "custom");
}

#[test]
fn text_and_json_hold_the_same_findings() {
    let sandbox = installed("claude");
    fs::remove_file(sandbox.path("rules/core-rules.md")).unwrap();
    let text = sandbox.setup(&["doctor", "--verbose"]).exits(1).stdout;
    for check in doctor(&sandbox).checks() {
        let keys: Vec<_> = check.as_object().unwrap().keys().collect();
        assert_eq!(keys, ["fix", "id", "message", "status"]);
        assert_eq!(check["fix"].is_null(), check["status"] == "ok");
        ["id", "message", "fix"]
            .iter()
            .filter_map(|key| check[key].as_str())
            .for_each(|it| assert_contains(&text, it));
    }
    assert_contains(&text, "1 failure.");
    assert_lacks(&text, "\x1b");
}

#[test]
fn strict_fails_on_a_warning_alone() {
    let sandbox = installed("custom");
    sandbox.setup(&["doctor", "--strict"]).exits(1);
    let path = format!("{}:/usr/bin:/bin", sandbox.runtime_path().parent().unwrap().display());
    doctor_with(&sandbox, &["--strict"], &[("PATH", Path::new(&path))]).passes();
}

#[test]
fn a_folder_with_no_install_is_a_finding() {
    let sandbox = Sandbox::repository();
    doctor(&sandbox).has("install", "fail", "ghost-setup init");
    doctor_with(&sandbox, &["--fix"], &[]).has("install", "fail", "ghost-setup init");
    doctor_with(&sandbox, &["--dir", "nowhere"], &[]).has("install", "fail", "nowhere");
}

#[test]
fn a_damaged_or_newer_record_is_named() {
    let sandbox = installed("claude");
    sandbox.edit_json(".agent/install.json", |record| record["platforms"][0] = "quill".into());
    doctor(&sandbox).has("install", "warn", "quill");
    sandbox.edit_json(".agent/install.json", |record| record["format_version"] = 99.into());
    doctor(&sandbox).has("install", "fail", "format 99");
    sandbox.write(".agent/install.json", "<<<<<<< HEAD\n");
    doctor(&sandbox).has("install", "fail", "install.json:1:1");
}

#[test]
fn a_dry_run_shows_the_repair_and_makes_none() {
    let sandbox = installed("claude");
    fs::remove_file(sandbox.path(CLAUDE)).unwrap();
    let before = snapshot(&sandbox);
    let ran = sandbox.setup(&["doctor", "--fix", "--dry-run"]).exits(1);
    assert_contains(&(ran.stdout + &ran.stderr), "hook claude before-tool");
    assert_eq!(snapshot(&sandbox), before);
    sandbox.setup(&["doctor", "--dry-run"]).exits(2);
    sandbox.setup(&["doctor", "--fix", "--yes"]).success();
}

#[test]
fn fix_approves_no_command_and_leaves_a_sound_install_alone() {
    let sandbox = installed("codex");
    sandbox.write(
        "startup-config.yaml",
        "tiers: {tier1: [{name: core, source: rules/core-rules.md}]}
checks: [{name: added, command: make}]",
    );
    let before = snapshot(&sandbox);
    doctor_with(&sandbox, &["--fix"], &[]).has("commands", "warn", "check `added` is not approved");
    assert_eq!(snapshot(&sandbox), before);
    sandbox.setup(&["trust", "--yes"]).success();
    doctor(&sandbox).has("commands", "ok", "");
}
