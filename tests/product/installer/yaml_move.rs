//! `upgrade --store yaml`: the way back from SQLite.

use serde_json::json;

use super::*;
use crate::support::{assert_contains, assert_lacks, expect_warnings, fixture};

fn on_sqlite() -> Sandbox {
    let sandbox = sandbox();
    setup(&sandbox, "init --store sqlite --level 4 --no-adopt").success();
    sandbox
}

/// All that commands show of the store, apart from its rules.
fn listed(sandbox: &Sandbox) -> Vec<Value> {
    let store = ghost_runtime::project::Project::at(&sandbox.project);
    let store = ghost_runtime::settings::store::open(&Default::default(), &store).unwrap();
    let settings = sandbox.runtime(&["config", "list", "--json"]).success().json();
    vec![
        settings,
        json!(loaded(sandbox).checks),
        json!(store.tasks().unwrap()),
        json!(store.handoffs().unwrap()),
    ]
}

#[test]
fn everything_in_the_database_arrives_and_stays_through_an_upgrade() {
    let sandbox = on_sqlite();
    sandbox.write("rules/git.md", "Someone else's file");
    run_lines(
        &sandbox,
        r#"rule add no-force --text 'Never force-push.' --category git --description 'History: keep it'
        rule add small --text 'Commit small steps.' --category git
        rule add '../Deploy' --text 'Ask first.' --trigger yes --path '*.tf'
        rule add deploy --text 'Another text.' --trigger 3.10
        rule add recent --command 'git log -1' --trigger history
        rule add old --text 'Once true.'
        rule set old --disable
        rule remove infra-report
        check add 'no' --command 'echo "a: #b"' --validator equals:1.0 --timeout 90
        check add off --command 'false'
        check set off --disable
        config set guards '[{command: "git push --force|-f", reason: "*Never*: no"}, {edit: "*.lock", action: ask}]'
        config set proofs '[{name: tests, command: "true", paths: [src]}]'
        config set gates.prompt_health_warnings '[]'
        config set cross_check.expected_counts.a.b '{command: echo 1, expected: 1}'
        backlog add 'First "task"' --priority 1 --category bug
        backlog add Second
        backlog done 1
        handoff --topic One --completed a --next b
        handoff --topic Two
        fact add port 8080"#,
    );
    let before = listed(&sandbox);
    let database = fs::read(sandbox.path("project.db")).unwrap();
    setup(&sandbox, "upgrade --store yaml").success();

    assert_eq!(listed(&sandbox), before);
    assert_eq!(fs::read(sandbox.path("project.db")).unwrap(), database);
    assert_eq!(sandbox.runtime(&["fact", "list", "--json"]).json()[0]["value"], "8080");
    assert_eq!(sandbox.read_json(RECORD)["store"], "yaml");
    assert_eq!(tier1_names(&sandbox), ["ah-rules", "core-rules", "git", "backlog"]);
    let config = loaded(&sandbox);
    let text = sandbox.read(CONFIG);
    assert_eq!(config.tier1[2].description, "no-force: History: keep it");
    let [first, second, third] = config.tier2.as_slice() else { panic!("{text}") };
    assert_eq!(
        (&*first.triggers[0], &*first.paths[0], &*second.triggers[0]),
        ("yes", "*.tf", "3.10")
    );
    assert_eq!(third.source, ghost_runtime::settings::RuleSource::Generated("git log -1".into()));
    for (file, wanted) in [
        ("git", "Someone else's file"),
        (
            "git-2",
            "# Rules: git\n\n## no-force\nNever force-push.\n\n## small\nCommit small steps.\n",
        ),
        ("deploy", "Ask first."),
        ("deploy-2", "Another text."),
        ("old", "Once true."),
    ] {
        assert_eq!(sandbox.read(&format!("rules/{file}.md")).trim_end(), wanted.trim_end());
    }
    let disabled: Value = serde_yaml::from_str::<Value>(&text).unwrap()["x-disabled"].take();
    assert_eq!(disabled["tier1"], json!([{"name": "old", "source": "rules/old.md"}]));
    assert_eq!(disabled["checks"][0]["name"], "off");
    assert_contains(&setup(&sandbox, "upgrade").success().stdout, "Nothing to change");
}

#[test]
fn a_round_trip_gives_back_the_config_and_the_users_own_keys() {
    let _warnings = expect_warnings(&["has no column"]);
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    edit(&sandbox, CONFIG, "gates:", "stop:\n  max_retries: 3 # ours\ngates:");
    sandbox.write(
        "backlog.json",
        r#"{"team": "a", "tasks": [{"id": 4, "item": "x", "ticket": "T-9"}]}"#,
    );
    let config = sandbox.read(CONFIG);
    setup(&sandbox, "upgrade --store sqlite").success();
    run_lines(&sandbox, "backlog done 4");
    setup(&sandbox, "upgrade --store yaml").success();
    assert_eq!(sandbox.read(CONFIG), config);
    assert!(!sandbox.path("startup-config.before-sqlite.yaml").exists());
    let backlog = sandbox.read_json("backlog.json");
    let task = &backlog["tasks"][0];
    assert_eq!([&backlog["team"], &task["ticket"], &task["status"]], ["a", "T-9", "completed"]);
}

#[test]
fn every_key_survives_both_moves() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, fs::read(fixture("config/every-key.yaml")).unwrap());
    setup(&sandbox, "init").success();
    setup(&sandbox, "upgrade --store sqlite").success();
    let config = loaded(&sandbox);
    fs::remove_file(sandbox.path("startup-config.before-sqlite.yaml")).unwrap();
    setup(&sandbox, "upgrade --store yaml").success();
    assert_eq!(loaded(&sandbox), config);
}

#[test]
fn a_later_move_to_sqlite_brings_nothing_stale_back() {
    let sandbox = on_sqlite();
    run_lines(
        &sandbox,
        "rule add a --text Gone. --category gone\nrule add off --command true --disable\nbacklog add Task\nfact add port 1",
    );
    setup(&sandbox, "upgrade --store yaml").success();
    edit(&sandbox, CONFIG, "  - name: gone\n    source: rules/gone.md\n", "");
    run_lines(&sandbox, "backlog done 1");
    let before = (listed(&sandbox), tier1_names(&sandbox));
    setup(&sandbox, "upgrade --store sqlite").success();
    assert_eq!((listed(&sandbox), tier1_names(&sandbox)), before);
    assert_eq!(sandbox.runtime(&["fact", "list", "--json"]).json()[0]["key"], "port");
    run_lines(&sandbox, "rule set off --enable");
}

#[test]
fn a_config_that_was_written_by_hand_stays_and_the_database_is_named() {
    let _warnings = expect_warnings(&["Nothing was moved"]);
    let sandbox = on_sqlite();
    let config = "gates: {block_until_tier1: true}\n";
    sandbox.write(CONFIG, config);
    assert_contains(&sandbox.setup(&["doctor", "--json"]).stdout, "upgrade --store yaml");
    let ran = setup(&sandbox, "upgrade --store yaml").success();
    assert_contains(&(ran.stdout + &ran.stderr), "Nothing was moved out of project.db");
    assert_eq!(sandbox.read(CONFIG), config);
}

#[test]
fn the_move_also_follows_a_store_that_was_changed_by_hand_and_takes_a_new_level() {
    let sandbox = on_sqlite();
    run_lines(&sandbox, "config set stop.max_retries 2");
    edit(&sandbox, CONFIG, "store: sqlite", "store: yaml");
    setup(&sandbox, "upgrade --level 2").success();
    let stop = loaded(&sandbox).stop;
    assert_eq!((stop.max_retries, stop.require_audit_pass), (2, false));
    assert_lacks(&sandbox.read(CONFIG), "database");
    setup(&sandbox, "uninstall --purge").success();
    assert!(
        ["project.db", CONFIG, "rules/core-rules.md"]
            .iter()
            .all(|name| !sandbox.path(name).exists())
    );
}

#[test]
fn a_database_that_cannot_be_read_moves_nothing() {
    let sandbox = on_sqlite();
    assert_refused(
        sandbox.write("project.db", "damaged beyond repair"),
        "upgrade --store yaml",
        "damaged",
    );
    fs::remove_file(sandbox.path("project.db")).unwrap();
    assert_refused(&sandbox, "upgrade --store yaml", "nothing to move");
}
