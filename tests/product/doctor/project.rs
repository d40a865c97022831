//! Config, rules, database, state and leftovers.

use serde_json::json;

use super::*;

const CONFIG: &str = "startup-config.yaml";

#[test]
fn a_bad_config_is_named_with_its_line_and_never_overwritten() {
    let sandbox = installed("claude");
    let broken = "gates:\n  block_until_tier1: [\n";
    sandbox.write(CONFIG, broken);
    doctor_with(&sandbox, &["--fix"], &[]).has("config", "fail", "startup-config.yaml:").has(
        "claude.replay",
        "ok",
        "",
    );
    assert_eq!(sandbox.read(CONFIG), broken);
}

#[test]
fn settings_that_leave_the_gate_idle_are_named() {
    let sandbox = installed("claude");
    sandbox.write(
        CONFIG,
        "gates: {block_untill_tier1: true}\nchecks: [{name: lint, command: x, validator: emty}]",
    );
    doctor(&sandbox)
        .has("config", "warn", "block_untill_tier1")
        .has("config", "warn", "`gates.block_until_tier1` is off")
        .has("config", "fail", "`lint` can never pass")
        .has("rules", "warn", "no rule for every session");
}

#[test]
fn a_missing_or_unreadable_rule_source_is_named() {
    let sandbox = installed("claude");
    sandbox.write(CONFIG, "tiers: {tier1: [{name: a, source: a.md}], tier2: [{name: b, source: b.md, triggers: [b]}]}");
    sandbox.write("a.md", b"caf\xE9");
    doctor(&sandbox).has("rules", "fail", "a.md:1:4").has("rules", "fail", "rule `b` is missing");
}

#[test]
fn a_rule_is_measured_against_the_wired_agents() {
    let sandbox = installed("claude,gemini,copilot");
    sandbox.write("rules/core-rules.md", "x".repeat(20_480));
    doctor(&sandbox).has("rules.size", "ok", "");
    sandbox.write("rules/core-rules.md", "x".repeat(20_481));
    doctor(&sandbox).has("rules.size", "warn", "Copilot CLI (20480 bytes)");
    sandbox.write("rules/core-rules.md", "x\n".repeat(2_001));
    doctor(&sandbox).passes().has("rules.size", "warn", "one read on Gemini CLI (2000 lines)");
}

#[test]
fn a_damaged_backlog_is_named() {
    let sandbox = installed("claude");
    sandbox.write("backlog.json", "{");
    doctor(&sandbox).has("backlog", "fail", "backlog.json");
}

#[test]
fn a_read_only_damaged_or_missing_database_is_named_and_never_recreated() {
    let sandbox = Sandbox::repository().installed(&["--platform", "claude", "--store", "sqlite"]);
    let database = sandbox.path("project.db");
    doctor(&sandbox).has("database", "ok", "project.db is healthy");
    fs::set_permissions(&database, fs::Permissions::from_mode(0o444)).unwrap();
    doctor(&sandbox).has("database", "warn", "read-only");

    fs::remove_file(&database).unwrap();
    doctor_with(&sandbox, &["--fix"], &[]).has("database", "fail", "project.db");
    assert!(!database.exists());
    sandbox.write("project.db", "not a database, but somebody's file");
    doctor_with(&sandbox, &["--fix"], &[]).has("database", "fail", "project.db");
    assert_eq!(sandbox.read("project.db"), "not a database, but somebody's file");
}

#[test]
fn state_that_cannot_be_written_is_named() {
    let sandbox = installed("claude");
    let root = sandbox.path(".tmp/session-intent");
    fs::create_dir_all(&root).unwrap();
    fs::set_permissions(&root, fs::Permissions::from_mode(0o500)).unwrap();
    doctor(&sandbox).has("state", "fail", "is not writable");
    fs::set_permissions(&root, fs::Permissions::from_mode(0o700)).unwrap();

    fs::remove_dir_all(sandbox.path(".tmp")).unwrap();
    sandbox.write(".tmp", "a file");
    doctor(&sandbox).has("state", "fail", ".tmp is not a folder");
}

#[test]
fn state_that_git_can_see_is_named() {
    let sandbox = installed("claude");
    let mut hook = sandbox.command(sandbox.runtime_path());
    run(hook.args(["hook", "claude", "prompt"]), r#"{"session_id": "s", "prompt": "hi"}"#)
        .success();
    sandbox.script("rm .gitignore .tmp/session-intent/.gitignore");
    doctor(&sandbox).has("state.ignored", "fail", "git does not ignore");
    assert_fixable(&sandbox);

    sandbox.git(&["add", "--force", ".tmp"]).success();
    doctor(&sandbox).has("state.ignored", "fail", "git rm -r --cached .tmp/session-intent");
}

#[test]
fn leftovers_of_both_python_systems_are_named() {
    let sandbox = installed("claude");
    doctor(&sandbox).has("leftovers", "ok", "");
    let entry =
        |command: &str| json!({"matcher": "", "hooks": [{"type": "command", "command": command}]});
    sandbox.edit_json(CLAUDE, |settings| {
        let old = entry("python3 .claude/hooks/on_session_start.py");
        settings["hooks"]["SessionStart"].as_array_mut().unwrap().push(old);
    });
    let intake = entry("python3 intake.py # [session-intent-analyzer]");
    write_at(
        &sandbox.home.join(CLAUDE),
        json!({"hooks": {"UserPromptSubmit": [intake]}}).to_string(),
    );
    doctor(&sandbox).has("leftovers", "warn", "ghost-setup upgrade").has(
        "leftovers",
        "warn",
        "Ghost-ALICE",
    );
}

#[test]
fn a_feature_that_is_set_up_and_cannot_run_is_named() {
    let sandbox = installed("claude");
    sandbox.write(CONFIG, "tiers: {tier2: [{name: a, source: CLAUDE.md, triggers: [a]}]}\nstop: {require_audit_pass: true}");
    doctor(&sandbox).has("config", "warn", "no rule on demand is ever read").has(
        "audit",
        "fail",
        "the audit never runs",
    );
}

#[test]
fn an_ignored_file_that_every_clone_needs_is_named() {
    let sandbox = installed("claude");
    doctor(&sandbox).lacks("shared");
    sandbox.write(".gitignore", ".agent/\nrules/\n");
    doctor(&sandbox).has("shared", "warn", "git add --force .agent/install.json").has(
        "shared",
        "warn",
        "core-rules.md",
    );
}

#[test]
fn rule_files_that_are_not_imported_are_named() {
    let sandbox = installed("claude");
    sandbox.write("CLAUDE.md", sandbox.read("CLAUDE.md") + "Team\n");
    doctor(&sandbox).has("rules.unimported", "ok", "CLAUDE.md");
    sandbox.write(".cursor/rules/a.mdc", "A").write(".cursor/rules/b.mcd", "B");
    doctor(&sandbox).passes().has("rules.unimported", "warn", ".cursor/rules/a.mdc");
    sandbox.setup(&["upgrade", "--adopt", "--yes"]).success();
    doctor(&sandbox).lacks("rules.unimported").has("rules.import", "warn", "b.mcd");
}

#[test]
fn a_file_that_codex_cuts_is_named() {
    let sandbox = Sandbox::repository();
    sandbox.write("AGENTS.md", "A rule.\n".repeat(4_400));
    let sandbox = sandbox.installed(&["--platform", "codex"]);
    doctor(&sandbox).has("rules.cut", "warn", "our block is past that cut");
    sandbox.write(".codex/config.toml", "project_doc_max_bytes = 65536");
    doctor(&sandbox).lacks("rules.cut");
}
