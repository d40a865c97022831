//! Upgrading our own installs.

use ghost_runtime::base::text::sha256_hex;
use serde_json::json;

use ghost_runtime::settings::keys::flatten;

use super::*;
use crate::support::{assert_contains, assert_lacks, expect_warnings};

const SKILL: &str = ".claude/skills/jailbreak-detector/SKILL.md";

fn installed(flags: &str) -> Sandbox {
    let sandbox = sandbox();
    setup(&sandbox, &format!("init {flags}")).success();
    sandbox
}

#[test]
fn untouched_files_are_refreshed_and_edited_ones_kept() {
    let sandbox = installed("--platform claude,gemini --level 4");
    let current = snapshot(&sandbox);
    let (retired, old_block) = (
        ".claude/skills/retired/SKILL.md",
        "<!-- ghost-setup:begin -->\nOld\n<!-- ghost-setup:end -->",
    );
    sandbox
        .write(SKILL, "old\r\n")
        .write(retired, "old\n")
        .write("CLAUDE.md", format!("{old_block}\n"));
    sandbox.edit_json(RECORD, |record| {
        [SKILL, retired]
            .into_iter()
            .for_each(|name| record["files"][name] = sha256_hex("old\n").into());
        record["shared"]["CLAUDE.md"]["block"] = sha256_hex(old_block).into();
        record["runtime_version"] = "0.0.1".into();
    });
    sandbox.write("rules/core-rules.md", "Mine");
    edit(&sandbox, "GEMINI.md", "Session startup", "My startup");
    assert_eq!(setup(&sandbox, "init").success().stdout, "Nothing to change.\n");

    let kept = setup(&sandbox, "upgrade --json").success().json()["kept"].clone();
    assert_eq!([&kept[0]["path"], &kept[1]["path"]], ["rules/core-rules.md", "GEMINI.md"]);
    [SKILL, "CLAUDE.md", RECORD]
        .into_iter()
        .for_each(|name| assert_eq!(sandbox.read(name), current[name]));
    assert!(!sandbox.path(".claude/skills/retired").exists());
    assert_eq!(sandbox.read("rules/core-rules.md"), "Mine");
    assert_contains(&sandbox.read("GEMINI.md"), "My startup");
}

const AUDIT: &str = "checks/audit-checks.yaml";
const OLD_EXCLUDES: &str = "\
checks:
  # Test data.
  - builtin: no-todo-fixme
    exclude:
      - '*/fixtures/*' # on purpose
      - vendor/*
  - builtin: no-sensitive-data
    exclude: ['*.lock', docs/*.md]
  - builtin: no-large-temp-files
    exclude: logs/*.log
";

fn with_old_excludes(version: &str) -> Sandbox {
    let sandbox = installed("--platform claude");
    sandbox.write(AUDIT, OLD_EXCLUDES).write("a/b/fixtures/sample.py", "# TODO\n");
    sandbox.edit_json(RECORD, |record| record["runtime_version"] = version.into());
    sandbox
}

#[test]
fn the_excludes_of_an_old_install_go_on_leaving_out_the_same_files() {
    let rewritten = OLD_EXCLUDES
        .replace("*/fixtures/*", "*/**/fixtures/*")
        .replace("docs/*.md", "\"docs/**/*.md\"")
        .replace("logs/*.log", "logs/**/*.log");
    // Adding an agent also brings the record up to date.
    for command in ["upgrade", "init --platform gemini"] {
        let sandbox = with_old_excludes("0.1.0");
        assert_contains(&sandbox.runtime(&["audit", "--verbose"]).stdout, "sample.py");

        setup(&sandbox, command).success();
        assert_eq!(sandbox.read(AUDIT), rewritten);
        assert_lacks(&sandbox.runtime(&["audit", "--verbose"]).stdout, "sample.py");

        let upgraded = snapshot(&sandbox);
        setup(&sandbox, "upgrade").success();
        assert_eq!(snapshot(&sandbox), upgraded);
    }
}

#[test]
fn an_exclude_that_was_written_later_is_never_widened() {
    let sandbox = with_old_excludes("0.2.0");
    setup(&sandbox, "upgrade").success();
    assert_eq!(sandbox.read(AUDIT), OLD_EXCLUDES);
}

#[test]
fn a_change_of_level_keeps_comments_own_values_and_the_wiring() {
    let _warnings = expect_warnings(&["has a value of your own"]);
    let sandbox = installed("--platform codex");
    edit(&sandbox, CONFIG, "gates:", "edits:\n  save_reminder_every: 5\ngates:");
    sandbox.write(
        CONFIG,
        format!("\u{feff}{}# Our note\n", sandbox.read(CONFIG)).replace('\n', "\r\n"),
    );
    let config = loaded(&sandbox);
    let wiring = sandbox.read(".codex/hooks.json");

    assert_contains(
        &setup(&sandbox, "upgrade --level 4").success().stderr,
        "`edits.save_reminder_every` has a value of your own",
    );
    let raised = loaded(&sandbox);
    assert_eq!((raised.edits.save_reminder_every, raised.rule_zero.len()), (5, 1));
    assert!(
        raised.stop.require_completion_check && sandbox.path("checks/audit-checks.yaml").exists()
    );
    assert_eq!(sandbox.read(".codex/hooks.json"), wiring);

    setup(&sandbox, "upgrade --level 2").success();
    assert_eq!(flatten(&loaded(&sandbox)), flatten(&config));
    let text = sandbox.read(CONFIG);
    assert!(text.starts_with('\u{feff}') && text.contains("# Our note\r\n"), "{text}");
    assert_lacks(&text.replace("\r\n", ""), "\n");
}

#[test]
#[cfg(unix)]
fn a_change_of_level_gives_the_settings_of_a_fresh_install() {
    for store in ["yaml", "sqlite"] {
        let at_level = |level| {
            let sandbox = Sandbox::repository();
            setup(&sandbox, &format!("init --platform claude --store {store} --level {level}"))
                .success();
            sandbox
        };
        let sandbox = at_level(2);
        sandbox.write(CONFIG, sandbox.read(CONFIG) + "# edited\n");
        for level in [4, 1, 3] {
            setup(&sandbox, &format!("upgrade --level {level}")).success();
            let mut changed = loaded(&sandbox);
            let mut fresh = loaded(&at_level(level));
            for config in [&mut changed, &mut fresh] {
                config.tier1.sort_by_key(|rule| rule.name.clone());
                // Going down takes nothing away that was added or adopted.
                if level < 4 {
                    config.tier1.clear();
                    config.checks.clear();
                    config.guards.clear();
                    config.gates.deliver_rules = false;
                }
            }
            assert_eq!(changed, fresh, "{store} at level {level}");
        }
    }
}

#[test]
fn a_dropped_agent_loses_only_what_no_other_needs() {
    let sandbox = installed(&format!("--platform {EVERY_AGENT}"));
    setup(&sandbox, "upgrade --platform copilot").success();
    let mut left = snapshot(&sandbox);
    left.retain(|name, _| !name.starts_with(".agent/backups/"));
    assert_eq!(left, snapshot(&installed("--platform copilot")));
}

#[test]
fn moving_to_sqlite_carries_everything_over_and_keeps_the_sources() {
    let sandbox = installed("--level 3");
    edit(
        &sandbox,
        CONFIG,
        "  tier2:\n",
        "  tier2:\n    - {name: api, source: rules/api.md, triggers: [api], paths: ['src/**']}\n",
    );
    let more =
        "checks: [{name: it's, command: echo 3, validator: 'min:2'}]\nstop: {max_retries: 3}\n";
    sandbox.write(CONFIG, sandbox.read(CONFIG) + more);
    sandbox.write("rules/api.md", "Version every route.");
    sandbox.write("backlog.json", json!({
        "tasks": [{"id": 7, "item": "Prune the pears", "status": "active", "priority": 1}],
        "last_session": {"topic": "Grafting", "completed": [], "next_items": ["Water"], "date": "2026-01-02"},
    }).to_string());
    let (config, files) = (loaded(&sandbox), snapshot(&sandbox));
    let backlog = || {
        let project = ghost_runtime::project::Project::at(&sandbox.project);
        ghost_runtime::settings::store::open(&Default::default(), &project)
            .unwrap()
            .backlog_text()
            .unwrap()
    };
    let listed = backlog();
    assert_contains(&listed, "Grafting");

    setup(&sandbox, "upgrade --store sqlite").success();
    assert_lacks(&sandbox.read(CONFIG), "tiers");
    assert_eq!((loaded(&sandbox), backlog()), (config, listed));
    assert_eq!(sandbox.read("startup-config.before-sqlite.yaml"), files[CONFIG]);
    assert_eq!(sandbox.read("backlog.json"), files["backlog.json"]);
}

#[test]
fn a_clone_without_the_database_gets_a_starter_and_a_warning() {
    let _warnings = expect_warnings(&["project.db is missing"]);
    let sandbox = installed("--store sqlite --level 3 --no-adopt --no-deliver-rules");
    let config = loaded(&sandbox);
    fs::remove_file(sandbox.path("project.db")).unwrap();
    assert_contains(&setup(&sandbox, "init").success().stderr, "project.db is missing");
    assert_eq!(loaded(&sandbox), config);
    assert_refused(sandbox.write("project.db", "damaged beyond repair"), "upgrade", "project.db");
}

#[test]
fn an_install_from_a_newer_format_or_version_is_refused() {
    let _warnings = expect_warnings(&["needs version 99.0.0"]);
    let sandbox = installed("--level 2");
    sandbox.edit_json(RECORD, |record| record["runtime_version"] = "99.0.0".into());
    assert_refused(&sandbox, "upgrade", "needs version 99.0.0");
    assert_contains(&setup(&sandbox, "init").success().stderr, "needs version 99.0.0");
    sandbox.edit_json(RECORD, |record| record["format_version"] = 2.into());
    for record in [sandbox.read(RECORD), r#"{"format_version": 2, "level": {}}"#.to_owned()] {
        for command in ["init", "upgrade", "uninstall", "trust"] {
            assert_refused(sandbox.write(RECORD, &record), command, "has format 2");
        }
    }
}

#[test]
fn with_nothing_to_upgrade_it_points_to_init() {
    assert_refused(&sandbox(), "upgrade", "Run `ghost-setup init`");
}

#[test]
fn a_store_key_changed_by_hand_still_gets_everything_moved() {
    let sandbox = installed("--level 2");
    edit(&sandbox, CONFIG, "name: core-rules", "name: mine");
    edit(&sandbox, CONFIG, "tiers:", "store: sqlite\ntiers:");
    setup(&sandbox, "upgrade --store sqlite").success();
    assert_eq!(tier1_names(&sandbox)[0], "mine");
    assert_contains(&sandbox.read("startup-config.before-sqlite.yaml"), "name: mine");
}

#[test]
fn a_move_says_what_it_could_not_keep_and_where_it_wrote() {
    let _warnings = expect_warnings(&["get a new id", "has no column", "AGENT_DB_PATH is set"]);
    let sandbox = installed("--level 2");
    let tasks = json!([{"id": 1, "item": "a", "notes": "n"}, {"id": "T-1", "item": "b"}, {"id": 2, "item": "c"}]);
    sandbox.write("backlog.json", json!({"tasks": tasks}).to_string());
    let elsewhere = [("AGENT_DB_PATH", Path::new("other.db"))];
    let warnings = setup_with(&sandbox, "upgrade --store sqlite", &elsewhere).success().stderr;
    for wanted in ["1 task(s) get a new id", "`notes` has no column", "this writes other.db"] {
        assert_contains(&warnings, wanted);
    }
    fs::rename(sandbox.path("other.db"), sandbox.path("project.db")).unwrap();
    let moved = sandbox.runtime(&["backlog", "--json"]).json();
    assert_eq!([0, 1, 2].map(|index| moved[index]["item"].clone()), ["a", "c", "b"]);
}

#[test]
fn a_move_names_own_keys_in_every_backlog_that_the_store_reads() {
    let _warnings = expect_warnings(&["has no column"]);
    for backlog in [
        "// mine\n{\"tasks\": [{\"item\": \"a\", \"notes\": \"n\"},]}",
        "{tasks: [{item: 'a', notes: 'n'}]}",
        r#"{"tasks": [{"item": "a", "notes": null}]}"#,
    ] {
        let sandbox = installed("--level 2");
        sandbox.write("backlog.json", backlog);
        let warnings = setup(&sandbox, "upgrade --store sqlite").success().stderr;
        assert_contains(&warnings, "`notes` has no column");
    }
}
