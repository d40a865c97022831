//! Output, exit codes, and what the command may touch.

use insta::assert_snapshot;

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
        for platform in ALL.split(',').filter(|name| !["windsurf", "aider"].contains(name)) {
            report.has(&format!("{platform}.replay"), "ok", "deny, read, allow and reset");
        }
    }
}

#[test]
fn a_healthy_install_is_listed_in_brief_or_in_full() {
    let sandbox = Sandbox::repository().installed(&[
        "--platform",
        "claude",
        "--level",
        "4",
        "--deliver-rules",
    ]);
    assert_snapshot!(sandbox.shown(&sandbox.setup_without_clients(&["doctor"])), @r"
    ----- stdout
    ok    install         [PROJECT]: level 4, yaml store, for claude
    ok    runtime         ~/.local/bin/ghost-runtime runs: version [VERSION], SHA-256 [SHA-256]
    warn  runtime.path    ~/.local/bin is not on PATH; hooks do not need it, but typing `ghost-runtime` does
                          Fix: Add ~/.local/bin to PATH in your shell's profile.
    ok    config          startup-config.yaml loads; tools wait for the rules
    ok    rules           4 rules for every session and 0 on demand; every source file is there
    ok    rules.size      each rule file fits in one read
    ok    guards          3 guards in force
    ok    undo            no copies yet; they will be in ~/.local/state/ghost-setup/undo/it-s-my-proj-[PATH DIGEST]/
    ok    state           .tmp/session-intent is writable
    ok    state.ignored   git sees no session state and no backup
    ok    state.packaged  the ignore files keep session state and backups out of packages
    ok    files           everything that we installed is in place
    ok    leftovers       nothing is left of the Python harness or of Ghost-ALICE
    ok    claude          passed: settings, entries, enabled, folder, replay; Claude Code has never run our hooks in this checkout
    warn  claude.trust    [HOME]/.claude.json: this folder is not trusted yet, and an interactive session runs no hooks until it is
                          Fix: Start `claude` here and trust the folder.

    18 passed, 2 warnings, 0 failures.
    ----- exit code 0
    ");
    assert_snapshot!(sandbox.shown(&sandbox.setup_without_clients(&["doctor", "--verbose"])), @r"
    ----- stdout
    ok    install           [PROJECT]: level 4, yaml store, for claude
    ok    runtime           ~/.local/bin/ghost-runtime runs: version [VERSION], SHA-256 [SHA-256]
    warn  runtime.path      ~/.local/bin is not on PATH; hooks do not need it, but typing `ghost-runtime` does
                            Fix: Add ~/.local/bin to PATH in your shell's profile.
    ok    config            startup-config.yaml loads; tools wait for the rules
    ok    rules             4 rules for every session and 0 on demand; every source file is there
    ok    rules.size        each rule file fits in one read
    ok    guards            3 guards in force
    ok    undo              no copies yet; they will be in ~/.local/state/ghost-setup/undo/it-s-my-proj-[PATH DIGEST]/
    ok    state             .tmp/session-intent is writable
    ok    state.ignored     git sees no session state and no backup
    ok    state.packaged    the ignore files keep session state and backups out of packages
    ok    files             everything that we installed is in place
    ok    leftovers         nothing is left of the Python harness or of Ghost-ALICE
    ok    claude.settings   .claude/settings.json is well formed, other people's entries included
    ok    claude.entries    .claude/settings.json runs our hooks at 7 events
    ok    claude.enabled    settings that switch the hooks off: none that we can see
    warn  claude.trust      [HOME]/.claude.json: this folder is not trusted yet, and an interactive session runs no hooks until it is
                            Fix: Start `claude` here and trust the folder.
    ok    claude.folder     Claude Code runs our hooks in subfolders too
    ok    claude.replay     deny, read, allow and reset all work in /bin/sh, with requests like Claude Code's
    ok    claude.last-call  Claude Code has never run our hooks in this checkout
    ok    custom.settings   .agent/settings.json is well formed, other people's entries included
    ok    custom.entries    .agent/settings.json runs our hooks at 7 events
    ok    custom.replay     deny, read, allow and reset all work in /bin/sh, with requests like Your own agent's
    ok    custom.last-call  Your own agent has never run our hooks in this checkout

    22 passed, 2 warnings, 0 failures.
    ----- exit code 0
    ");
}

#[test]
fn each_fault_of_a_broken_install_comes_with_its_fix() {
    let sandbox = installed("claude,codex");
    sandbox.write(
        "startup-config.yaml",
        "tiers: {tier1: [{name: gone, source: gone.md}], tier2: [{name: a, source: CLAUDE.md, triggers: [a]}]}
gates: {block_untill_tier1: true}
checks: [{name: lint, command: make lint, validator: emty}]
proofs: [{name: tests, command: 'true', paths: [nowhere], cwd: gone}]
guards: [{text: 'a('}, {command: git push, blocks: [git pull]}]
stop: {require_audit_pass: true, shutdown_steps: [{name: tidy, command: 'true', validator: 'min:x'}]}",
    );
    sandbox.edit_json(CLAUDE, |settings| settings["hooks"]["Stop"] = serde_json::json!([]));
    assert_snapshot!(sandbox.shown(&sandbox.setup_without_clients(&["doctor"])), @r#"
    ----- stdout
    ok    install         [PROJECT]: level 2, yaml store, for claude, codex
    ok    runtime         ~/.local/bin/ghost-runtime runs: version [VERSION], SHA-256 [SHA-256]
    warn  runtime.path    ~/.local/bin is not on PATH; hooks do not need it, but typing `ghost-runtime` does
                          Fix: Add ~/.local/bin to PATH in your shell's profile.
    warn  config          [PROJECT]/startup-config.yaml:2:9: `gates.block_untill_tier1`: unknown key; the nearest valid one is `block_until_tier1`
                          Fix: Rename or remove it.
    warn  config          [PROJECT]/startup-config.yaml:5:11: `guards[0]`: `a(` cannot be used: it is not a valid regex (Parsing error at position 2: Opening parenthesis without closing parenthesis)
                          Fix: Correct it. Until then this guard is off, and the others still apply.
    warn  config          [PROJECT]/startup-config.yaml:5:44: `guards[1].blocks`: the guard does not match its example `git pull`
                          Fix: Correct the guard, or the example.
    FAIL  config          `lint` can never pass: unknown validator `emty`; the nearest is `empty_output`
                          Fix: Correct its `validator`.
    FAIL  config          `tidy` can never pass: validator `min:x` needs a number after `min:`
                          Fix: Correct its `validator`.
    FAIL  config          `tests` cannot run: [PROJECT]/gone is not a folder
                          Fix: Correct its `cwd`.
    warn  config          the `paths` of proof `tests` match no file with `nowhere`, so it depends on all that git does not ignore
                          Fix: Write them relative to the project's root, and leave out ignored files, which are never seen.
    warn  config          `gates.tier2_keyword_scan` is off, so no rule on demand is ever read
                          Fix: Set it to true.
    warn  config          `gates.block_until_tier1` is off, so tools do not wait for the rules
                          Fix: Set it to true, unless that is what you want.
    FAIL  rules           [PROJECT]/gone.md: the source of rule `gone` is missing
                          Fix: Restore the file, or remove the rule.
    ok    rules.size      each rule file fits in one read
    FAIL  guards          the guard `a(` can never match, as it is not valid
                          Fix: Correct it; the warning about the config says how.
    ok    undo            no copies yet; they will be in ~/.local/state/ghost-setup/undo/it-s-my-proj-[PATH DIGEST]/
    FAIL  audit           checks/audit-checks.yaml is missing, so the audit never runs
                          Fix: Restore it, or get the default one with `ghost-setup upgrade`.
    warn  commands        check `lint` is not approved, so it is skipped under Codex CLI
                          Fix: Review it with `ghost-setup trust`.
    warn  commands        proof `tests` is not approved, so it is skipped under Codex CLI
                          Fix: Review it with `ghost-setup trust`.
    warn  commands        shutdown step `tidy` is not approved, so it is skipped under Codex CLI
                          Fix: Review it with `ghost-setup trust`.
    ok    adopt           `ghost-setup upgrade --adopt` offers 3 guards, sending the rules as text
    ok    state           .tmp/session-intent is writable
    ok    state.ignored   git sees no session state and no backup
    ok    state.packaged  the ignore files keep session state and backups out of packages
    warn  files           to be repaired: .claude/settings.json
                          Fix: Run `ghost-setup doctor --fix`.
    ok    leftovers       nothing is left of the Python harness or of Ghost-ALICE
    ok    claude          passed: settings, enabled, replay; Claude Code has never run our hooks in this checkout
    FAIL  claude.entries  .claude/settings.json: our entry is missing for Stop
                          Fix: Run `ghost-setup doctor --fix`.
    warn  claude.trust    [HOME]/.claude.json: this folder is not trusted yet, and an interactive session runs no hooks until it is
                          Fix: Start `claude` here and trust the folder.
    ok    codex           passed: settings, entries, enabled, replay; Codex CLI has never run our hooks in this checkout
    warn  codex.trust     [HOME]/.codex/config.toml: this project is not trusted yet, so its hooks do not load
                          Fix: Start `codex` here and choose "Trust and continue".
    warn  codex.trust     [HOME]/.codex/config.toml: our hooks for PostCompact, PostToolUse, PreToolUse, SessionStart, Stop, SubagentStart, UserPromptSubmit are not approved yet, so Codex silently skips them
                          Fix: Start `codex` here and approve the hooks, at the start or with `/hooks`.

    18 passed, 14 warnings, 7 failures.
    ----- exit code 1
    "#);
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
            .filter(|line| !line.starts_with(' '))
            .filter_map(|line| line.split_whitespace().nth(1));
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
        for key in ["id", "message", "fix"] {
            if let Some(words) = check[key].as_str() {
                assert_contains(&text, words);
            }
        }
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
