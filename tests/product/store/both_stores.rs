//! One set of behaviours, run against each store.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::checks::commands::project_commands;
use ghost_runtime::project::Project;
use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{every_key, open, parsed, sqlite_store, yaml_store};
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

type NewStore = fn(&str) -> Sandbox;

macro_rules! on_both_stores {
    ($($(#[$attribute:meta])* $behaviour:ident),* $(,)?) => {$(
        $(#[$attribute])*
        mod $behaviour {
            #[test]
            fn yaml() {
                super::$behaviour(super::yaml_store);
            }

            #[test]
            fn sqlite() {
                super::$behaviour(super::sqlite_store);
            }
        }
    )*};
}

on_both_stores!(
    every_rule_check_and_setting_loads,
    listings_show_what_is_stored,
    the_tier_file_shows_active_tasks_and_the_last_handoff,
    each_session_finds_its_handoff,
    parallel_writers_lose_nothing,
    text_stays_text,
    secrets_are_redacted_before_they_are_stored,
    a_bad_request_changes_nothing,
    every_command_is_offered_for_approval,
    #[cfg(unix)]
    writing_leaves_no_stray_file_in_git,
);

fn column(list: &Value, key: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

fn every_rule_check_and_setting_loads(store: NewStore) {
    for text in [every_key(), "{}".to_owned()] {
        let loaded = open(&store(&text)).load().unwrap();
        assert_eq!((loaded.config, loaded.warnings), (parsed(&text), vec![]));
    }
}

fn listings_show_what_is_stored(store: NewStore) {
    let sandbox = store(&every_key());
    let list = |noun| sandbox.runtime(&[noun, "list", "--json"]).success().json();
    assert_eq!(column(&list("rule"), "name"), ["core", "today", "report", "tasks", "api"]);
    assert_eq!(list("rule")[4]["paths"], json!(["src/api/**"]));
    assert_eq!(column(&list("check"), "optional"), [false, true]);
    assert_eq!(list("config")["stop.max_retries"], 2);
    assert_eq!(sandbox.runtime(&["config", "get", "edits.log"]).success().stdout, "true\n");
    insta::allow_duplicates! {
        assert_snapshot!(sandbox.runtime(&["rule"]).success().stdout, @"
        core    every session  file       rules/core.md
        today   every session  generated  echo café
        report  every session  checks
        tasks   every session  backlog
        api     on demand      file       rules/api.md; triggers: api, endpoint; paths: src/api/**
        ");
        assert_snapshot!(sandbox.runtime(&["check"]).success().stdout, @"
        builds  required  exit code      echo built
        tidy    optional  contains:tidy  echo tidy
        ");
        assert_snapshot!(sandbox.runtime(&["config"]).success().stdout, @r#"
        cross_check.expected_counts.docs.pages  {"auto_heal":true,"command":"echo 3","expected":3,"heal_command":"echo healed"}
        edits.log                               true
        edits.save_reminder_every               15
        edits.trace                             true
        gates.block_until_tier1                 true
        gates.deliver_rules                     true
        gates.keyword_scan_fields               ["command"]
        gates.keyword_scan_max_chars            500
        gates.prompt_health_warnings            [10,20]
        gates.tier2_keyword_scan                true
        guards                                  [{"action":"ask","allows":"git push --force-with-lease","blocks":"git push -uf origin x","command":"git push --force|-f","name":"no-force","on_branch":["main","release/*"],"reason":"Use --force-with-lease.","unless_proven":"tests"},{"action":"deny","edit":"src/generated/**"},{"action":"deny","read":[".env*","!.env.example"]},{"action":"warn","paths":"src","text":"console\\.log\\("},{"action":"deny","tool":"mcp__db__drop*"}]
        proofs                                  [{"command":"echo passed","cwd":".","fail_message":"Not proven","name":"tests","optional":true,"paths":["src/**","*.{toml,lock}"],"timeout":"10m","validator":"contains:passed"}]
        rule_zero.consolidated_files            {"*.md":["project","design"],"MEMORY.md":["memory"]}
        startup.parallel_checks                 true
        stop.audit_checks_path                  "checks/own.yaml"
        stop.max_retries                        2
        stop.require_audit_pass                 true
        stop.require_clean_repos                true
        stop.require_completion_check           true
        stop.require_self_verification          true
        stop.require_session_summary            true
        stop.require_transcript                 true
        stop.shutdown_steps                     [{"command":"echo formatted","fail_message":null,"name":"formatted","optional":false,"validator":null}]
        tiers.import                            ["**/AGENTS.md"]
        undo                                    false
        "#);
    }
}

fn the_tier_file_shows_active_tasks_and_the_last_handoff(store: NewStore) {
    let sandbox = store("");
    assert_eq!(open(&sandbox).backlog_text().unwrap(), "# Active Backlog\n\nNo active tasks.\n");
    for arguments in [
        &["backlog", "add", "Tidy"][..],
        &["backlog", "add", "Fix login", "--priority", "1", "--category", "bug"],
        &["backlog", "add", "Finished"],
        &["backlog", "done", "3"],
        &["handoff", "--topic", "Earlier", "--completed", "Form"],
        &["handoff", "--topic", "Login", "--next", "Tests", "--next", "Docs"],
    ] {
        sandbox.runtime(arguments).success();
    }
    assert_eq!(
        open(&sandbox).backlog_text().unwrap(),
        "# Active Backlog\n\n- [bug] Fix login (priority 1)\n- [task] Tidy (priority 3)\n\n\
         ## Continue From Last Session\n\nTopic: Login\nNext items:\n  - Tests\n  - Docs\n"
    );
    insta::allow_duplicates! {
        assert_snapshot!(sandbox.transcript(&["backlog", "backlog list --all", "handoff"]), @"
        $ ghost-runtime backlog
        ----- stdout
        2  active  [bug] Fix login (priority 1)
        1  active  [task] Tidy (priority 3)
        ----- exit code 0

        $ ghost-runtime backlog list --all
        ----- stdout
        2  active     [bug] Fix login (priority 1)
        1  active     [task] Tidy (priority 3)
        3  completed  [task] Finished (priority 3)
        ----- exit code 0

        $ ghost-runtime handoff
        ----- stdout
        [DATE]  Login    next: Tests; Docs
        [DATE]  Earlier
        ----- exit code 0
        ");
    }
    let all = sandbox.runtime(&["backlog", "list", "--all", "--json"]).success().json();
    assert_eq!(column(&all, "status"), ["active", "active", "completed"]);
}

fn each_session_finds_its_handoff(store: NewStore) {
    let sandbox = store("");
    for id in ["first", "second"] {
        let arguments = ["handoff", "--platform", "claude", "--session-id", id, "--topic", "Work"];
        sandbox.runtime(&arguments).success();
    }
    let handoffs = sandbox.runtime(&["handoff", "--json"]).success().json();
    assert_eq!(column(&handoffs, "session_id"), ["second", "first"]);
}

fn parallel_writers_lose_nothing(store: NewStore) {
    let sandbox = &store("");
    std::thread::scope(|scope| {
        for writer in 0..16 {
            scope.spawn(move || {
                let name = format!("writer {writer:02}");
                sandbox.runtime(&["backlog", "add", &name]).success();
                sandbox.runtime(&["handoff", "--topic", &name]).success();
            });
        }
    });
    let store = open(sandbox);
    let tasks = store.tasks().unwrap();
    assert!(tasks.iter().map(|task| task.number().unwrap()).eq(1..=16));
    let topics = store.handoffs().unwrap().into_iter().map(|handoff| handoff.topic.unwrap());
    for mut names in [Vec::from_iter(tasks.into_iter().map(|task| task.item)), topics.collect()] {
        names.sort();
        assert_eq!(names, Vec::from_iter((0..16).map(|writer| format!("writer {writer:02}"))));
    }
}

fn text_stays_text(store: NewStore) {
    let (sandbox, text) =
        (store(""), "'); DROP TABLE backlog; -- \"é😀\" \\n \\ $(x)\n\t\u{1b}[2J}");
    sandbox.runtime(&["backlog", "add", text]).success();
    for _ in 0..2 {
        sandbox.runtime(&["handoff", "--topic", text, "--next", text]).success();
    }
    assert_eq!(open(&sandbox).tasks().unwrap()[0].item, text);
    assert_eq!(open(&sandbox).handoffs().unwrap()[1].next_items, [text]);
    assert!(!sandbox.runtime(&["backlog"]).success().stdout.contains('\u{1b}'));
}

fn secrets_are_redacted_before_they_are_stored(store: NewStore) {
    let _warnings = expect_warnings(&["a secret was redacted"]);
    let (sandbox, text) = (store(""), &format!("use ghp_{}", "marker7".repeat(5)));
    for arguments in [
        &["handoff", "--topic", text][..],
        &["handoff", "--topic", "Login", "--completed", text],
        &["handoff", "--topic", "Login", "--next", "Docs", "--next", text, "--json"],
        &["backlog", "add", text],
        &["backlog", "add", "Tidy", "--category", text],
    ] {
        let ran = sandbox.runtime(arguments).success();
        assert_contains(&ran.stderr, "warning: a secret was redacted before writing (API token).");
        assert_lacks(&format!("{}{}", ran.stdout, ran.stderr), "marker");
    }
    let store = open(&sandbox);
    let stored = json!([store.handoffs().unwrap(), store.tasks().unwrap()]).to_string();
    assert_eq!(stored.matches("use [REDACTED]").count(), 5, "{stored}");
    assert_lacks(&stored, "marker");
}

fn a_bad_request_changes_nothing(store: NewStore) {
    let sandbox = store("");
    sandbox.runtime(&["backlog", "add", " "]).exits(2);
    sandbox.runtime(&["backlog", "add", "a", "--priority", "6"]).exits(2);
    sandbox.runtime(&["handoff", "--next", "no topic"]).exits(2);
    assert_contains(&sandbox.runtime(&["backlog", "done", "7"]).exits(1).stderr, "no task 7");
    assert_eq!(open(&sandbox).tasks().unwrap(), []);
}

fn every_command_is_offered_for_approval(store: NewStore) {
    let sandbox = store(&every_key());
    let audit = "checks: [{command: echo audit}, {command: by hand, critical: no}]";
    sandbox.write("checks/own.yaml", audit);
    let commands = project_commands(&Environment::default(), &Project::at(&sandbox.project));
    assert_eq!(
        column(&json!(commands.unwrap()), "command"),
        ["built", "tidy", "passed", "café", "3", "healed", "formatted", "audit"]
            .map(|word| format!("echo {word}"))
    );
}

#[cfg(unix)]
fn writing_leaves_no_stray_file_in_git(store: NewStore) {
    let sandbox = store("");
    sandbox.git(&["init", "-q"]).success();
    sandbox.commit_all();
    sandbox.runtime(&["backlog", "add", "One"]).success();
    let status = sandbox.git(&["status", "--porcelain"]).stdout;
    assert!(["?? backlog.json\n", " M project.db\n"].contains(&status.as_str()), "{status}");
}
