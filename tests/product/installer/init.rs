use serde_json::json;

use super::*;
use crate::support::{SETUP, assert_contains, assert_lacks, expect_warnings};

#[test]
fn the_defaults_are_claude_at_level_2_on_yaml() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    let names: Vec<_> = snapshot(&sandbox).into_keys().collect();
    assert_eq!(
        names,
        [
            RECORD,
            ".agent/settings.json",
            CLAUDE_SETTINGS,
            ".gitignore",
            "CLAUDE.md",
            "rules/anti-hallucination-rules.md",
            "rules/core-rules.md",
            CONFIG,
        ]
    );
    let record = sandbox.read_json(RECORD);
    assert_eq!(
        [&record["level"], &record["store"], &record["platforms"]],
        [&json!(2), &json!("yaml"), &json!(["claude"])]
    );
    assert_eq!(
        sandbox.read_json(CLAUDE_SETTINGS)["permissions"],
        json!({"allow": [
            "Bash(~/.local/bin/ghost-runtime ledger *)", "PowerShell(~/.local/bin/ghost-runtime ledger *)",
            "Bash(~/.local/bin/ghost-runtime report *)", "PowerShell(~/.local/bin/ghost-runtime report *)",
            "Bash(~/.local/bin/ghost-runtime status *)", "PowerShell(~/.local/bin/ghost-runtime status *)",
            "Bash(~/.local/bin/ghost-runtime prove)", "PowerShell(~/.local/bin/ghost-runtime prove)",
        ]})
    );
    assert_eq!(loaded(&sandbox).checks, [], "git-clean belongs only in a repository");
}

#[test]
fn every_level_gives_its_features_on_either_store() {
    for (store, level) in
        ["yaml", "sqlite"].into_iter().flat_map(|store| (1..=4).map(move |level| (store, level)))
    {
        let sandbox = sandbox();
        setup(&sandbox, &format!("init --level {level} --store {store}")).success();
        let config = loaded(&sandbox);
        let mut names = tier1_names(&sandbox);
        names.sort();
        names.retain(|name| level < 4 || name != "infra-report");
        assert_eq!(names, ["ah-rules", "backlog", "core-rules"]);
        assert_eq!(
            [
                config.gates.block_until_tier1,
                config.gates.deliver_rules,
                config.gates.tier2_keyword_scan
            ],
            [level >= 2, level >= 2, level >= 3]
        );
        let edits = config.edits;
        let stop = config.stop;
        let level_4 = [
            config.parallel_checks,
            edits.log,
            edits.save_reminder_every == 15,
            !config.rule_zero.is_empty(),
            stop.require_self_verification,
            stop.require_audit_pass,
            stop.require_completion_check,
            sandbox.path("checks/audit-checks.yaml").exists(),
            sandbox.path(".claude/skills").exists(),
            config.tier1.iter().any(|rule| rule.name == "infra-report"),
        ];
        assert_eq!(level_4, [level == 4; 10], "level {level} on {store}");
        assert!(!stop.require_clean_repos && !stop.require_session_summary);
        assert_eq!(sandbox.path("rules").exists(), store == "yaml");
    }
}

#[cfg(unix)]
#[test]
fn a_fresh_level_4_install_passes_its_own_checks_uncommitted() {
    for store in ["yaml", "sqlite"] {
        let sandbox = sandbox();
        sandbox.git(&["init", "-q"]).success();
        setup(&sandbox, &format!("init --level 4 --store {store} --platform {EVERY_AGENT}"))
            .success();
        assert_contains(&sandbox.runtime(&["audit"]).success().stdout, " 0 failed");
        assert_contains(&sandbox.runtime(&["start"]).success().stdout, "0 FAIL");
    }
}

#[cfg(unix)]
#[test]
fn outside_git_no_starter_check_fails_or_warns() {
    for store in ["yaml", "sqlite"] {
        let sandbox = sandbox();
        setup(&sandbox, &format!("init --level 4 --store {store}")).success();
        assert_eq!(loaded(&sandbox).checks, []);
        assert_contains(&sandbox.runtime(&["audit"]).success().stdout, " 0 failed, 0 warned");
    }
}

#[test]
fn declined_starters_stay_out_also_after_an_upgrade() {
    let sandbox = sandbox();
    setup(&sandbox, "init --no-ah-rules --no-backlog").success();
    setup(&sandbox, "upgrade --level 3").success();
    assert_eq!(tier1_names(&sandbox), ["core-rules"]);
    assert!(
        !sandbox.path("backlog.json").exists()
            && !sandbox.path("rules/anti-hallucination-rules.md").exists()
    );
}

#[test]
fn a_second_init_changes_nothing() {
    for store in ["yaml", "sqlite"] {
        let sandbox = sandbox();
        setup(&sandbox, &format!("init --level 4 --store {store} --platform {EVERY_AGENT}"))
            .success();
        let before = snapshot(&sandbox);
        assert_eq!(setup(&sandbox, "init").success().stdout, "Nothing to change.\n");
        assert_eq!(setup(&sandbox, "upgrade --json").success().json()["changes"], json!([]));
        assert_eq!(snapshot(&sandbox), before);
    }
}

#[test]
fn existing_rules_config_and_skills_keep_their_bytes() {
    let _warnings = expect_warnings(&["`init` keeps it so"]);
    let sandbox = sandbox();
    let skill = ".claude/skills/jailbreak-detector/SKILL.md";
    let config = "tiers:\r\n  tier1:\r\n  - {name: mine, source: rules/core-rules.md}\r\ngates: {block_until_tier1: yes}";
    let own = [(CONFIG, config), ("rules/core-rules.md", "Mine"), (skill, "My skill")];
    for (name, text) in own {
        sandbox.write(name, text);
    }
    let ran = setup(&sandbox, "init --level 4").success();
    assert_contains(&ran.stderr, "ghost-setup upgrade --level 4");
    assert_eq!(sandbox.read_json(RECORD)["level"], 2);
    for (name, text) in own {
        assert_eq!(sandbox.read(name), text);
    }
    setup(&sandbox, "uninstall --purge").success();
    assert_eq!(
        snapshot(&sandbox).into_keys().collect::<Vec<_>>(),
        [skill, "rules/core-rules.md", CONFIG]
    );
}

#[test]
fn init_adds_an_agent_but_leaves_level_and_store_to_upgrade() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    assert_refused(
        &sandbox,
        "init --level 4 --store sqlite",
        "`ghost-setup upgrade --level 4 --store sqlite`",
    );
    setup(&sandbox, "init --platform gemini").success();
    assert_eq!(sandbox.read_json(RECORD)["platforms"], json!(["claude", "gemini"]));
}

#[test]
fn a_config_or_database_that_does_not_load_is_refused() {
    assert_refused(
        sandbox().write(CONFIG, "gates:\n  block_until_tier1: [\n"),
        "init",
        "startup-config.yaml:3:",
    );
    assert_refused(
        sandbox().write("project.db", "someone's notes"),
        "init --store sqlite",
        "project.db",
    );
    let url = [("AGENT_DB_PATH", Path::new("postgres://user:hunter2@db/x"))];
    let ran = setup_with(&sandbox(), "init --store sqlite", &url).exits(1);
    assert_contains(&ran.stderr, "PostgreSQL");
    assert_lacks(&ran.stderr, "hunter2");
}

#[test]
fn agents_are_detected_in_the_project_and_in_a_moved_home_folder() {
    let sandbox = sandbox();
    sandbox.write("GEMINI.md", "");
    let ran =
        setup_with(&sandbox, "init --json", &[("CODEX_HOME", &sandbox.base.join("tmp"))]).success();
    assert_eq!(ran.json()["install"]["platforms"], json!(["codex", "gemini"]));
}

#[test]
fn a_folder_of_user_settings_is_refused() {
    let sandbox = sandbox();
    let mut in_home = sandbox.command(SETUP);
    let ran = run(in_home.args(["init", "--yes", "--dir"]).arg(&sandbox.home), "").exits(1);
    assert_contains(&ran.stderr, "this is your home folder");
    let ran = setup_with(
        &sandbox,
        "init --platform claude",
        &[("CLAUDE_CONFIG_DIR", &sandbox.path(".claude"))],
    );
    assert_contains(&ran.exits(1).stderr, "your settings for all projects");
    assert_refused(&sandbox, "init --dir missing", "there is no such folder");
}

#[test]
fn from_a_subfolder_it_installs_at_the_git_root_unless_that_is_home() {
    let sandbox = sandbox();
    sandbox.write(".git/HEAD", "").write("src/deep/file", "");
    assert_contains(&setup(&sandbox, "init --dir src/deep").success().stderr, "the project's root");
    assert!(sandbox.path(RECORD).exists() && !sandbox.path("src/deep/.agent").exists());

    let notes = sandbox.home.join("notes");
    fs::create_dir(&notes).unwrap();
    fs::create_dir(sandbox.home.join(".git")).unwrap();
    run(sandbox.command(SETUP).args(["init", "--yes"]).current_dir(&notes), "").success();
    assert!(notes.join(RECORD).exists());
}

#[test]
fn without_a_terminal_it_names_the_flag_and_bad_usage_exits_2() {
    let sandbox = sandbox();
    assert_contains(&sandbox.setup(&["init"]).exits(1).stderr, "`--yes`");
    for line in ["init --level 5", "init --platform vim", "init --store postgres"] {
        setup(&sandbox, line).exits(2);
    }
    assert_eq!(snapshot(&sandbox), BTreeMap::new());
    sandbox.setup(&["init", "--non-interactive"]).success();
}

#[test]
fn a_dry_run_shows_only_our_changes_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE_SETTINGS, "{\n  \"env\": {\"TOKEN\": \"private-1\"}\n}\n");
    sandbox.write(".gemini/settings.json", r#"{"token":"private-2","hooks":null}"#);
    sandbox.write(".aider.conf.yml", "api-key: private-3\nread: [A.md]\n");
    let before = snapshot(&sandbox);
    for flags in [&["--dry-run"][..], &["--dry-run", "--json"]] {
        let ran = sandbox
            .setup(&[&["init", "--platform", "claude,gemini,aider"], flags].concat())
            .success();
        assert_contains(&ran.stdout, "+++ .claude/settings.json");
        assert_contains(&ran.stdout, "ghost-runtime hook gemini stop");
        assert_lacks(&ran.stdout, "private-");
    }
    assert_eq!((snapshot(&sandbox), files_under(&sandbox.home)), (before, vec![]));

    setup(&sandbox, "init --platform aider").success();
    assert_eq!(snapshot(&sandbox).values().filter(|text| text.contains("private-3")).count(), 1);
}

#[test]
fn two_machines_write_the_same_files() {
    let [one, other] = [sandbox(), sandbox()].map(|sandbox| {
        setup(&sandbox, &format!("init --level 4 --platform {EVERY_AGENT}")).success();
        snapshot(&sandbox)
    });
    assert_eq!(one, other);
}

#[cfg(unix)]
#[test]
fn a_teammates_clone_stays_clean_even_with_autocrlf() {
    let origin = sandbox();
    let teammate = Sandbox::new();
    origin.git(&["init", "-q"]).success();
    setup(&origin, &format!("init --level 4 --no-adopt --platform {EVERY_AGENT}")).success();
    origin.commit_all();
    teammate
        .git(&["clone", "-q", "-c", "core.autocrlf=true", origin.project.to_str().unwrap(), "."])
        .success();
    assert_contains(&teammate.read(CONFIG), "\r\n");
    setup(&teammate, "init").success();
    assert!(teammate.runtime_path().is_file());
    assert_eq!(setup(&teammate, "upgrade").success().stdout, "Nothing to change.\n");
    assert_eq!(
        teammate.git(&["status", "--porcelain", "--ignored"]).stdout,
        "!! .claude/settings.local.json\n"
    );
}

#[test]
fn an_existing_agents_file_is_not_shadowed_by_a_new_claude_file() {
    let sandbox = sandbox();
    sandbox.write("AGENTS.md", "# Ours\n");
    setup(&sandbox, "init --platform claude").success();
    assert!(sandbox.read("AGENTS.md").starts_with("# Ours\n\n<!-- ghost-setup:begin -->"));
    assert!(!sandbox.path("CLAUDE.md").exists());
}

#[test]
fn agents_without_hooks_get_the_manual_route_as_advice() {
    let sandbox = sandbox();
    assert_contains(
        &setup(&sandbox, "init --platform windsurf,aider").success().stdout,
        "Aider: It gets the rules as advice",
    );
    let rule = sandbox.read(".windsurf/rules/ghost-setup.md");
    assert!(rule.starts_with("---\ntrigger: always_on\n"));
    assert_contains(&rule, "~/.local/bin/ghost-runtime start");
    assert_eq!(
        sandbox.read(".aider.conf.yml"),
        "read:\n- .agent/instructions.md\n- rules/core-rules.md\n- rules/anti-hallucination-rules.md\n"
    );
}

#[test]
fn completions_cover_both_executables() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_contains(&sandbox.setup(&["completions", shell]).success().stdout, "no-ah-rules");
        assert_contains(
            &sandbox.setup(&["completions", shell, "--runtime"]).success().stdout,
            "delta-json",
        );
    }
}
