//! Old, newer, busy and broken databases.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use ghost_runtime::project::Project;
use ghost_runtime::settings::sqlite::{health, load_bytes, load_facts};
use ghost_runtime::settings::{Contents, RuleSource, facts};
use serde_json::json;

use super::{connect, every_key, old_database, open, parsed, planned, sqlite_store, yaml_store};
use crate::support::{Sandbox, assert_contains, assert_lacks, digests_under, expect_warnings, run};

fn snapshot(sandbox: &Sandbox) -> BTreeMap<PathBuf, String> {
    digests_under(&sandbox.project)
}

#[test]
fn an_old_database_reads_whole() {
    let sandbox = old_database();
    let loaded = open(&sandbox).load().unwrap();
    let config = loaded.config;
    assert_eq!(loaded.warnings, []);
    let names: Vec<_> = config.rules().map(|rule| rule.name.as_str()).collect();
    assert_eq!(names, ["infra-report", "backlog-2", "style", "backlog", "deploys", "schema"]);
    let style =
        "# Rules: style\nCount: 2\n\n## commas\nUse trailing commas.\n\n## tabs\nUse spaces.\n";
    assert_eq!(config.tier1[2].source, RuleSource::Text(style.into()));
    assert_eq!(config.tier2[0].description, "Tier 2: ops");
    assert_eq!(config.tier2[1].triggers, ["migration", "alter table"]);
    let validators: Vec<_> = config.checks.iter().map(|check| check.validator.as_deref()).collect();
    assert_eq!(validators, [Some("empty_output"), None]);
    assert_eq!((config.stop.max_retries, config.cross_check[1].command.as_str()), (3, "echo 6"));
    assert_contains(
        &open(&sandbox).backlog_text().unwrap(),
        "Topic: Login\nCompleted:\n  - Form\nNext items:\n  - Tests\n",
    );
}

#[test]
fn only_files_that_exist_without_the_fact_are_stale() {
    let sandbox = old_database();
    sandbox.write("current.md", "It uses PORT 8080.").write("outdated.md", "It uses port 3000.");
    let facts = load_facts(&sandbox.path("project.db")).unwrap();
    assert_eq!(facts[0].status, facts::FactStatus::Verified);
    let stale = facts::stale_references(&Project::at(&sandbox.project), &facts);
    assert_eq!(Vec::from_iter(stale.iter().map(ToString::to_string)), ["port=8080 in outdated.md"]);
}

#[test]
fn reading_changes_no_byte_and_leaves_no_file() {
    for journal in ["DELETE", "WAL"] {
        let sandbox = old_database();
        connect(&sandbox).execute_batch(&format!("PRAGMA journal_mode = {journal}")).unwrap();
        let before = snapshot(&sandbox);
        for noun in ["rule", "check", "config", "fact", "backlog", "handoff"] {
            assert_ne!(sandbox.runtime(&[noun]).success().stdout, "");
        }
        assert_eq!(health(&sandbox.path("project.db")).unwrap().schema_version, 0);
        assert!(snapshot(&sandbox) == before, "{journal}");
    }
}

#[test]
fn the_first_write_migrates_and_keeps_everything() {
    let sandbox = old_database();
    let earlier_and_extended = "DROP TABLE system_facts; DROP TABLE fact_references; \
        DROP TABLE rule_log; ALTER TABLE rules ADD COLUMN description TEXT";
    connect(&sandbox).execute_batch(earlier_and_extended).unwrap();
    let store = open(&sandbox);
    let everything = || (store.load().unwrap(), store.rules(), store.tasks(), store.handoffs());
    let before = everything();
    assert_eq!(load_facts(&sandbox.path("project.db")).unwrap(), []);
    sandbox.runtime(&["fact", "add", "port", "80"]).success();
    assert_eq!(everything(), before);
    assert_eq!(health(&sandbox.path("project.db")).unwrap().schema_version, 2);
}

#[test]
fn a_newer_schema_is_read_but_never_written() {
    let sandbox = sqlite_store(&every_key());
    connect(&sandbox).execute_batch("PRAGMA user_version = 99").unwrap();
    let before = snapshot(&sandbox);
    let loaded = open(&sandbox).load().unwrap();
    assert_eq!((loaded.config, loaded.warnings.len()), (parsed(&every_key()), 1));
    assert_contains(&sandbox.runtime(&["backlog", "add", "a"]).exits(1).stderr, "version 99");
    let nothing = Contents::default();
    assert!(planned(&sandbox.path("project.db"), &nothing, &nothing.settings).is_err());
    assert!(snapshot(&sandbox) == before);
}

#[test]
fn a_broken_database_is_named_and_never_replaced() {
    let sound = fs::read(old_database().path("project.db")).unwrap();
    for bytes in [&b"not a database, though long enough to be one"[..], &sound[..5000], b""] {
        let sandbox = yaml_store("store: sqlite");
        sandbox.write("project.db", bytes);
        for arguments in [&["rule", "list"][..], &["backlog", "add", "a"]] {
            let said = sandbox.runtime(arguments).exits(1).stderr;
            assert!(said.contains("project.db") && said.contains("damaged"), "{said}");
        }
        let (path, nothing) = (sandbox.path("project.db"), Contents::default());
        assert!(health(&path).is_err() && planned(&path, &nothing, &nothing.settings).is_err());
        assert_eq!(fs::read(path).unwrap(), bytes);
    }
}

#[test]
fn a_missing_database_is_not_created() {
    let sandbox = yaml_store("store: sqlite\ndatabase: rules.db");
    let said = sandbox.runtime(&["backlog", "add", "a"]).exits(1).stderr;
    assert_contains(&said, "rules.db: the database is missing");
    assert!(!sandbox.path("rules.db").exists());
}

#[test]
fn a_locked_database_says_so() {
    let sandbox = old_database();
    let holder = connect(&sandbox);
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert_contains(&sandbox.runtime(&["rule"]).exits(1).stderr, "locked by another program");
}

#[test]
fn an_interrupted_write_is_rolled_back_as_advised() {
    let (writing, crashed) = (old_database(), yaml_store("store: sqlite"));
    let writer = connect(&writing);
    let spill = "PRAGMA cache_size = 1; BEGIN; UPDATE rules SET content = hex(zeroblob(200000))";
    writer.execute_batch(spill).unwrap();
    for name in ["project.db", "project.db-journal"] {
        crashed.write(name, fs::read(writing.path(name)).unwrap());
    }
    assert_contains(&open(&crashed).load().unwrap_err().next_step, "ghost-runtime rule list");
    crashed.runtime(&["rule", "list"]).success();
    assert_eq!(open(&crashed).load(), open(&old_database()).load());
}

#[test]
fn a_read_only_database_is_read_and_not_written() {
    let sandbox = old_database();
    let mut permissions = fs::metadata(sandbox.path("project.db")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.path("project.db"), permissions).unwrap();
    assert_contains(&sandbox.runtime(&["backlog"]).success().stdout, "Fix login");
    assert_contains(&sandbox.runtime(&["backlog", "done", "1"]).exits(1).stderr, "read-only");
}

#[test]
fn the_variable_supplies_facts_to_the_yaml_store_and_refuses_postgresql() {
    let _warnings = expect_warnings(&["the file is empty", "is a PostgreSQL URL"]);
    let (sandbox, other) = (yaml_store(""), old_database());
    let with = |sandbox: &Sandbox, value: &std::ffi::OsStr, noun| {
        run(sandbox.command(sandbox.runtime_path()).env("AGENT_DB_PATH", value).arg(noun), "")
    };
    assert_contains(&sandbox.runtime(&["fact"]).exits(1).stderr, "AGENT_DB_PATH");
    let listed = with(&sandbox, other.path("project.db").as_os_str(), "fact").success();
    assert_eq!(listed.stdout, "port  verified  8080\n");

    let url = "postgresql://me:hunter@db.invalid/x".as_ref();
    let refused =
        [with(&other, url, "rule"), with(&sandbox, url, "fact")].map(|output| output.exits(1));
    for said in refused.into_iter().chain([with(&sandbox, url, "config").success()]) {
        assert_contains(&said.stderr, "PostgreSQL is not supported");
        assert_lacks(&said.stderr, "hunter");
    }
}

#[test]
fn planned_bytes_respect_what_is_there() {
    let sandbox = old_database();
    let (path, before) = (sandbox.path("project.db"), snapshot(&sandbox));
    let defaults = Contents::of_config(&parsed(
        "tiers: {tier1: [{name: tabs, source: a}, {name: new, source: b}]}\n\
         checks: {name: quiet, command: other}",
    ));
    let overrides = [("gates.tier2_keyword_scan".to_owned(), json!(true))].into();
    let bytes = planned(&path, &defaults, &overrides).unwrap();
    assert!(snapshot(&sandbox) == before);

    let mut wanted = open(&sandbox).load().unwrap().config;
    wanted.tier1.insert(3, defaults.rules[1].clone());
    wanted.gates.tier2_keyword_scan = true;
    assert_eq!(load_bytes(&path, &bytes).unwrap().config, wanted);
    sandbox.write("project.db", &bytes);
    assert!(planned(&path, &defaults, &overrides).unwrap() == bytes);
}
