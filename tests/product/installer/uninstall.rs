use serde_json::json;

use super::*;
use crate::support::assert_contains;

#[test]
fn purging_leaves_the_project_as_it_was_before_init() {
    let _warnings = crate::support::expect_warnings(&["gets no block of instructions"]);
    for flags in ["--store yaml", "--store sqlite"] {
        let sandbox = sandbox();
        sandbox
            .write("CLAUDE.md", "No final newline")
            .write("GEMINI.md", "")
            .write(".geminiignore", "dist/\r\n");
        sandbox.write(".aider.conf.yml", "read: NOTES.md # mine\n").write(".tmp/scratch", "mine");
        let before = snapshot(&sandbox);
        setup(&sandbox, &format!("init --level 4 {flags} --platform {EVERY_AGENT}")).success();
        setup(&sandbox, "upgrade --store sqlite").success();
        sandbox.runtime(&["ledger", "--goal", "leave no trace"]).success();
        setup(&sandbox, "uninstall --purge").success();
        assert_eq!(snapshot(&sandbox), before);
        assert_eq!(
            fs::read_dir(&sandbox.project).unwrap().count(),
            before.len(),
            "an empty folder is left"
        );
    }
}

#[test]
fn entries_go_first_and_what_stays_is_listed() {
    let sandbox = sandbox();
    setup(&sandbox, "init --platform claude,gemini").success();
    sandbox.runtime(&["ledger", "--goal", "stay"]).success();
    let report = setup(&sandbox, "uninstall --json").success().json();
    let paths = |key: &str| {
        report[key]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["path"].as_str().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        paths("changes")[..3],
        [CLAUDE_SETTINGS, ".gemini/settings.json", ".agent/settings.json"]
    );
    assert_eq!(paths("changes").last(), Some(&RECORD));
    for name in snapshot(&sandbox).keys().filter(|name| !name.starts_with(".agent/backups/")) {
        assert!(paths("kept").iter().any(|kept| name.starts_with(kept)), "{name} is not listed");
    }
    assert!(sandbox.path(CONFIG).exists() && sandbox.runtime_path().exists());
    assert_contains(&report["next_steps"].to_string(), "rm ~/.local/bin/ghost-runtime");

    setup(&sandbox, "uninstall --purge").success();
    assert_eq!(snapshot(&sandbox), BTreeMap::new());
}

#[test]
fn later_edits_survive() {
    let sandbox = sandbox();
    setup(&sandbox, "init --level 4").success();
    let mine = json!({"type": "command", "command": "~/.local/bin/ghost-runtime hook claude stop && ./mine"});
    sandbox.edit_json(CLAUDE_SETTINGS, |settings| {
        settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(mine.clone());
        settings["permissions"]["allow"].as_array_mut().unwrap().push("Read".into());
    });
    sandbox.write("CLAUDE.md", format!("Above\n\n{}Below\n", sandbox.read("CLAUDE.md")));
    let skill = ".claude/skills/jailbreak-detector/SKILL.md";
    sandbox.write(skill, "Rewritten");
    assert_contains(&setup(&sandbox, "uninstall").success().stdout, "edited since it was written");
    let left = json!({"hooks": {"Stop": [{"hooks": [mine]}]}, "permissions": {"allow": ["Read"]}});
    assert_eq!(sandbox.read_json(CLAUDE_SETTINGS), left);
    assert_eq!([sandbox.read("CLAUDE.md"), sandbox.read(skill)], ["Above\nBelow\n", "Rewritten"]);
}

#[test]
fn files_of_agents_that_were_never_set_up_do_not_hold_it_up() {
    let sandbox = sandbox();
    sandbox
        .write(".codex", "")
        .write(".gemini/settings.json", "{ broken")
        .write("GEMINI.md", b"caf\xE9");
    let before = snapshot(&sandbox);
    let _warnings = crate::support::expect_warnings(&["GEMINI.md:1:4: this is not imported"]);
    setup(&sandbox, "init --platform claude").success();
    setup(&sandbox, "uninstall --purge").success();
    assert_eq!(snapshot(&sandbox), before);
}

#[test]
fn our_entries_in_a_broken_file_stop_it_before_anything_is_removed() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    edit(&sandbox, CLAUDE_SETTINGS, "\"command\",", "\"command\"");
    assert_refused(&sandbox, "uninstall", "settings.json:7:");
}

#[test]
fn a_record_or_config_cannot_make_it_delete_other_files() {
    let sandbox = sandbox();
    setup(&sandbox, "init --store sqlite").success();
    sandbox.write("src/main.c", "precious").write("../outside", "precious");
    sandbox.edit_json(RECORD, |record| {
        for name in ["src/main.c", "../outside", ".claude/skills/../../../outside"] {
            record["files"][name] = ghost_runtime::base::text::sha256_hex("precious").into();
        }
    });
    edit(&sandbox, CONFIG, "database: project.db", "database: src/main.c");
    setup(&sandbox, "uninstall --purge").success();
    assert_eq!([sandbox.read("src/main.c"), sandbox.read("../outside")], ["precious"; 2]);
}

#[test]
fn purge_names_edits_and_spares_a_config_that_was_never_ours() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, "unrelated: true\n");
    setup(&sandbox, "uninstall --purge").success();
    fs::remove_file(sandbox.path(CONFIG)).unwrap();

    setup(&sandbox, "init").success();
    sandbox.write("rules/core-rules.md", "Mine");
    let plan = setup(&sandbox, "uninstall --purge --dry-run").success().stdout;
    assert_contains(
        plan.lines().find(|line| line.contains("core-rules")).unwrap(),
        "with your edits",
    );
}

#[test]
fn purge_leaves_no_empty_folder_of_state() {
    let sandbox = crate::hooks::installed("{}");
    crate::hooks::agent::Agent::started(&sandbox, "claude");
    std::fs::create_dir_all(sandbox.path(".tmp/session-intent/.ghost-shared")).unwrap();
    sandbox.setup(&["uninstall", "--purge", "--yes"]).success();
    assert!(!sandbox.path(".tmp").exists());
}
