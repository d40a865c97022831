//! Upgrading from the Python harness and from Ghost-ALICE. The scripts here are stand-ins.

use ghost_runtime::settings::RuleSource;
use serde_json::json;

use super::*;
use crate::support::{assert_contains, assert_lacks, expect_warnings};

const START: (&str, &str) = ("SessionStart", "on_session_start.py");
const LEVEL_4: [(&str, &str); 5] = [
    START,
    ("PreToolUse", "gate_check.py"),
    ("UserPromptSubmit", "on_prompt_submit.py"),
    ("PostToolUse", "on_edit.py"),
    ("Stop", "on_stop.py"),
];
const OLD_CONFIG: &str = "\
tiers:
  tier1:
  - name: ah-rules
    source: rules/anti-hallucination-rules.md
  - name: backlog
    source: scripts/gen_backlog.sh
    type: generated # never worked
gates:
  block_until_tier1: true
stop:
  require_clean_repos: true
  shutdown_steps:
  - name: tidy # ours
    command: make tidy
";

fn harness(folder: &str, wired: &[(&str, &str)]) -> Sandbox {
    let sandbox = sandbox();
    let mut hooks = json!({});
    for (event, script) in wired {
        let handler = json!({"type": "command", "command": format!("python3 {folder}/hooks/{script}"), "timeout": 5000});
        hooks[event] = json!([{"matcher": "", "hooks": [handler]}]);
        sandbox.write(&format!("{folder}/hooks/{script}"), "# reads tier1\n");
    }
    sandbox
        .write(&format!("{folder}/settings.json"), format!("{:#}", json!({"hooks": hooks})))
        .write(CONFIG, OLD_CONFIG);
    sandbox
}

fn recorded(sandbox: &Sandbox) -> Value {
    let record = sandbox.read_json(RECORD);
    json!([record["platforms"], record["level"], record["store"]])
}

#[test]
fn its_entries_and_scripts_go_and_all_others_stay() {
    let _warnings = expect_warnings(&["was edited, and those edits no longer run"]);
    let sandbox = harness(".claude", &LEVEL_4);
    let mine = json!({"type": "command", "command": "python3 .claude/hooks/mine.py"});
    sandbox.edit_json(CLAUDE_SETTINGS, |settings| {
        settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(mine.clone())
    });
    sandbox
        .write(".claude/hooks/mine.py", "")
        .write(".claude/hooks/__pycache__/gate_check.cpython-311.pyc", "");
    sandbox.write("tests/consistency_check.py", "\"\"\"From the setup wizard.\"\"\"");

    assert_contains(
        &setup(&sandbox, "init").success().stderr,
        ".claude/hooks/on_stop.py was edited",
    );
    assert_eq!(recorded(&sandbox), json!([["claude"], 4, "yaml"]));
    let settings = sandbox.read_json(CLAUDE_SETTINGS);
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"], json!([mine]));
    assert_eq!(settings.to_string().matches("python3").count(), 1);
    let python = snapshot(&sandbox).into_keys().filter(|name| name.contains(".py"));
    let (backed_up, left): (Vec<_>, Vec<_>) =
        python.partition(|name| name.starts_with(".agent/backups/"));
    assert_eq!((backed_up.len(), left), (6, vec![".claude/hooks/mine.py".to_owned()]));
    assert_eq!(setup(&sandbox, "upgrade --json").success().json()["changes"], json!([]));
}

#[test]
fn what_level_4_implied_is_written_out_and_the_sources_are_mended() {
    let _warnings = expect_warnings(&["was edited, and those edits no longer run"]);
    let sandbox = harness(".claude", &LEVEL_4);
    setup(&sandbox, "upgrade").success();
    let config = loaded(&sandbox);
    assert_eq!(config.tier1[1].source, RuleSource::Backlog);
    assert!(sandbox.path("rules/anti-hallucination-rules.md").exists());
    assert_eq!(
        (
            config.edits.save_reminder_every,
            config.rule_zero.len(),
            config.stop.shutdown_steps.len()
        ),
        (15, 2, 1)
    );
    assert!(
        config.stop.require_self_verification
            && config.stop.require_clean_repos
            && !config.stop.require_completion_check
    );
    assert_contains(&sandbox.read(CONFIG), "    type: backlog # never worked\n");
}

#[test]
fn what_a_lower_level_never_ran_is_switched_off_and_not_lost() {
    let _warnings = expect_warnings(&["was edited, and those edits no longer run"]);
    for (wired, level) in [(&LEVEL_4[..3], 2), (&LEVEL_4[..1], 1)] {
        let sandbox = harness(".claude", wired);
        sandbox.write("scripts/gen_backlog.sh", "echo mine");
        setup(&sandbox, "upgrade").success();
        let config = loaded(&sandbox);
        assert_eq!(
            (sandbox.read_json(RECORD)["level"].clone(), config.gates.block_until_tier1),
            (level.into(), level == 2)
        );
        assert_eq!(config.stop, Default::default());
        assert_eq!(config.tier1[1].source, RuleSource::Generated("scripts/gen_backlog.sh".into()));
        assert_contains(
            &sandbox.read(CONFIG),
            "  x-unused-shutdown_steps:\n  - name: tidy # ours\n",
        );
    }
}

#[test]
fn a_config_saved_as_json_stays_json() {
    let _warnings = expect_warnings(&["was edited, and those edits no longer run"]);
    let sandbox = harness(".claude", &LEVEL_4);
    let backlog =
        json!({"name": "backlog", "source": "scripts/gen_backlog.sh", "type": "generated"});
    sandbox.write(
        CONFIG,
        format!("{:#}", json!({"tiers": {"tier1": [backlog]}, "stop": {"max_retries": 8}})),
    );
    setup(&sandbox, "upgrade").success();
    assert_eq!(
        sandbox.read_json(CONFIG)["tiers"]["tier1"],
        json!([{"name": "backlog", "type": "backlog"}])
    );
    assert!(loaded(&sandbox).stop.require_self_verification);
}

#[test]
fn its_database_keeps_its_rows_and_gains_the_unloaded_rules() {
    let _warnings = expect_warnings(&["was edited, and those edits no longer run"]);
    let sandbox = harness(".claude", &LEVEL_4[..3]);
    fs::remove_file(sandbox.path(CONFIG)).unwrap();
    sandbox
        .write(".claude/hooks/on_session_start.py", "import sqlite3 # tier1\n")
        .write(".claude/hooks/cross_check.py", "");
    sandbox.write("rules/core-rules.md", "Ours");
    let tables = "
        CREATE TABLE rules (id INTEGER PRIMARY KEY, name, content, category, tier, triggers, active DEFAULT 1, created_at, updated_at);
        CREATE TABLE checks (id INTEGER PRIMARY KEY, name, command, validator, fail_message, optional, active);
        CREATE TABLE config (key PRIMARY KEY, value);
        INSERT INTO rules (name, content, category, tier) VALUES ('tabs', 'No tabs.', 'style', 1);
        INSERT INTO config VALUES ('gates.block_until_tier1', 'true'), ('stop.require_session_summary', 'true');";
    rusqlite::Connection::open(sandbox.path("project.db")).unwrap().execute_batch(tables).unwrap();

    setup(&sandbox, "upgrade").success();
    assert_eq!(recorded(&sandbox), json!([["claude"], 3, "sqlite"]));
    let mut names = tier1_names(&sandbox);
    names.sort();
    assert_eq!(names, ["backlog", "core-rules", "infra-report", "style"]);
    let config = loaded(&sandbox);
    assert!(config.gates.block_until_tier1 && !config.stop.require_session_summary);
}

#[test]
fn a_shutdown_step_keeps_the_harnesss_validator_on_both_stores() {
    let _warnings = expect_warnings(&["was edited, and those edits no longer run"]);
    let steps = json!([
        {"name": "bare", "command": "grep -r TODO src"},
        {"name": "own", "command": "make", "validator": "contains:ok"},
    ]);
    let validators = |steps: &Value| json!([steps[0]["validator"], steps[1]["validator"]]);
    let wanted = json!(["empty_output", "contains:ok"]);

    let on_yaml = harness(".claude", &LEVEL_4);
    let config = json!({"stop": {"shutdown_steps": steps}, "paths": {"logs": "x"}});
    on_yaml.write(CONFIG, serde_yaml::to_string(&config).unwrap());
    setup(&on_yaml, "upgrade").success();
    let written: Value = serde_yaml::from_str(&on_yaml.read(CONFIG)).unwrap();
    assert_eq!(validators(&written["stop"]["shutdown_steps"]), wanted);
    assert_eq!(written["x-unused-paths"], config["paths"]);

    let on_sqlite = harness(".claude", &LEVEL_4);
    fs::remove_file(on_sqlite.path(CONFIG)).unwrap();
    on_sqlite.write(".claude/hooks/on_session_start.py", "import sqlite3 # tier1\n");
    execute(&on_sqlite, include_str!("../../../hooks-runtime/src/settings/sqlite/schema.sql"));
    execute(&on_sqlite, &format!("INSERT INTO config VALUES ('stop.shutdown_steps', '{steps}')"));
    setup(&on_sqlite, "upgrade").success();
    let database = ghost_runtime::settings::sqlite::Database::read(&on_sqlite.path("project.db"));
    assert_eq!(validators(&database.unwrap().settings().unwrap()["stop.shutdown_steps"]), wanted);
}

#[test]
fn outside_git_its_git_checks_do_not_begin_to_fail() {
    let _warnings = expect_warnings(&["was edited, and those edits no longer run"]);
    let checks = "checks:\n- name: git-clean\n  command: git status --porcelain\n  validator: empty_output\n";
    for is_in_git in [false, true] {
        let sandbox = harness(".claude", &LEVEL_4);
        sandbox
            .write(CONFIG, [checks, OLD_CONFIG].concat())
            .write("checks/audit-checks.yaml", checks);
        if is_in_git {
            sandbox.write(".git/HEAD", "");
        }
        setup(&sandbox, "upgrade").success();
        assert_eq!(loaded(&sandbox).checks.len(), usize::from(is_in_git));
        assert_eq!(
            sandbox.read("checks/audit-checks.yaml").contains("builtin: git-clean"),
            !is_in_git
        );
    }
}

#[test]
fn a_hand_install_also_gets_the_agents_in_use() {
    let _warnings = expect_warnings(&["was edited, and those edits no longer run"]);
    let sandbox = harness(".agent", &LEVEL_4[..3]);
    sandbox.write("GEMINI.md", "");
    let command = "python3 \"$CLAUDE_PROJECT_DIR\"/.agent/hooks/gate_check.py";
    let local = json!({"model": "haiku", "hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}});
    sandbox.write(".claude/settings.local.json", local.to_string());
    setup(&sandbox, "upgrade").success();
    assert_eq!(recorded(&sandbox), json!([["claude", "gemini", "custom"], 2, "yaml"]));
    assert_eq!(sandbox.read(".claude/settings.local.json"), r#"{"model":"haiku"}"#);
    assert_lacks(&sandbox.read(".agent/settings.json"), "python3");
}

#[test]
fn scripts_stay_while_an_entry_of_the_users_runs_one() {
    let _warnings = expect_warnings(&["so the scripts stay"]);
    let sandbox = harness(".claude", &LEVEL_4[..3]);
    edit(&sandbox, CLAUDE_SETTINGS, "gate_check.py", "gate_check.py | tee log");
    assert_contains(&setup(&sandbox, "upgrade").success().stderr, "so the scripts stay");
    assert!(sandbox.path(".claude/hooks/gate_check.py").exists());
}

#[test]
fn someone_elses_scripts_of_the_same_names_are_not_a_harness() {
    let sandbox = harness(".claude", &[START, LEVEL_4[4]]);
    sandbox.write(".claude/hooks/on_session_start.py", "print('hello')");
    setup(&sandbox, "init").success();
    assert_eq!(sandbox.read(CLAUDE_SETTINGS).matches("python3").count(), 2);
    assert!(sandbox.path(".claude/hooks/on_stop.py").exists());
}

#[test]
fn ghost_alices_hooks_are_reported_and_left_alone_and_its_ledgers_open() {
    let _warnings = expect_warnings(&["has Ghost-ALICE's hooks"]);
    let sandbox = sandbox();
    let hook =
        json!({"type": "command", "command": "python3 intake.py # [session-intent-analyzer]"});
    let settings =
        json!({"hooks": {"UserPromptSubmit": [{"matcher": "", "hooks": [hook]}]}}).to_string();
    let ledger = ".tmp/session-intent/claude/old/intent-state.json";
    let state = json!({"schema_version": "session-intent-ledger.v1", "platform": "claude", "session_id": "old", "current_goal": "Carry on"});
    sandbox.write("../moved/settings.json", &settings).write(ledger, state.to_string());

    let ran =
        setup_with(&sandbox, "upgrade", &[("CLAUDE_CONFIG_DIR", &sandbox.base.join("moved"))])
            .success();
    assert_contains(&ran.stderr, "settings.json has Ghost-ALICE's hooks");
    assert_eq!(
        (sandbox.read("../moved/settings.json"), sandbox.read_json(ledger)),
        (settings, state)
    );
    let snapshot =
        sandbox.runtime(&["ledger", "--platform", "claude", "--session-id", "old", "--snapshot"]);
    assert_contains(&snapshot.success().stdout, "Carry on");
}

#[test]
fn a_level_1_config_with_its_list_at_the_keys_margin_is_upgraded() {
    let _warnings = expect_warnings(&["was edited, and those edits no longer run"]);
    let sandbox = harness(".claude", &[START]);
    edit(&sandbox, CONFIG, "gates:\n", "gates:\n  prompt_health_warnings:\n  - 40\n  - 60\n");
    setup(&sandbox, "upgrade").success();
    assert_eq!(loaded(&sandbox).gates.prompt_health_warnings, [0; 0]);
}
