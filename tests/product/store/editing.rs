//! `rule`, `check`, `config` and `fact`.

use ghost_runtime::settings::{Config, RuleSource};
use insta::assert_snapshot;
use serde_json::json;

use super::{connect, every_key, old_database, open, sqlite_store, yaml_store};
use crate::support::{Ran, Sandbox, assert_contains, run};

fn ghost(sandbox: &Sandbox, line: &str) -> Ran {
    let words = shlex::split(line).unwrap();
    sandbox.runtime(&Vec::from_iter(words.iter().map(String::as_str)))
}

#[track_caller]
fn after(sandbox: &Sandbox, line: &str) -> Config {
    ghost(sandbox, line).success();
    open(sandbox).load().unwrap().config
}

#[test]
fn a_rule_is_added_changed_and_removed() {
    let sandbox = sqlite_store("");
    let config = after(&sandbox, "rule add api --text '- Version it' --trigger api,rest");
    assert_eq!(config.tier2[0].triggers, ["api", "rest"]);
    assert_contains(&ghost(&sandbox, "rule add api --text again").exits(1).stderr, "already");

    let config = after(&sandbox, "rule set api --path 'src/{a,b}/**' --trigger ''");
    assert_eq!((config.tier2[0].triggers.len(), &*config.tier2[0].paths[0]), (0, "src/{a,b}/**"));
    assert_eq!(ghost(&sandbox, "rule show api").stdout, "- Version it\n");

    let mut piped = sandbox.command(sandbox.runtime_path());
    run(piped.args(["rule", "set", "api", "--from", "-", "--tier", "1"]), "New\n").success();
    let text = "# Rules: general\nCount: 1\n\n## api\nNew\n";
    assert_eq!(
        open(&sandbox).load().unwrap().config.tier1[0].source,
        RuleSource::Text(text.into())
    );

    assert_eq!(after(&sandbox, "rule set api --disable").tier1, []);
    assert_eq!(after(&sandbox, "rule set api --enable").tier1.len(), 1);
    assert_eq!(after(&sandbox, "rule remove api").tier1, []);
}

#[test]
fn a_source_typed_in_a_subfolder_is_stored_from_the_root() {
    let sandbox = sqlite_store("");
    sandbox.write("docs/style.md", "Be brief.");
    let mut command = sandbox.command(sandbox.runtime_path());
    command.current_dir(sandbox.path("docs")).args(["rule", "add", "s", "--source", "./style.md"]);
    run(&mut command, "").success();
    assert_eq!(open(&sandbox).rules().unwrap().pop().unwrap().source.file(), Some("docs/style.md"));
}

#[test]
fn a_built_in_rule_can_be_turned_off_and_on() {
    let sandbox = old_database();
    let has_backlog =
        |config: Config| config.rules().any(|rule| rule.source == RuleSource::Backlog);
    assert!(!has_backlog(after(&sandbox, "rule remove backlog")));
    assert!(has_backlog(after(&sandbox, "rule set backlog --enable")));
}

#[test]
fn a_check_is_added_changed_and_removed() {
    let sandbox = sqlite_store("");
    assert_eq!(after(&sandbox, "check add up --command 'echo 1'").checks[0].validator, None);
    let check = after(&sandbox, "check set up --validator min:1 --optional").checks.remove(0);
    assert_eq!(
        (&*check.command, check.validator, check.optional),
        ("echo 1", Some("min:1".into()), true)
    );
    assert_contains(
        &ghost(&sandbox, "check set up --validator emty").exits(2).stderr,
        "empty_output",
    );
    assert_eq!(after(&sandbox, "check remove up").checks, []);
}

#[test]
fn a_setting_is_checked_before_it_is_stored() {
    let sandbox = old_database();
    assert!(after(&sandbox, "config set edits.log yes").edits.log);
    assert_eq!(after(&sandbox, "config remove stop.max_retries").stop.max_retries, 8);
    let counts = after(&sandbox, "config remove cross_check.expected_counts.pages").cross_check;
    assert_eq!(Vec::from_iter(counts.iter().map(|count| &count.name)), ["rules"]);
    let refused = [
        "config set stop.max_retrys 2",
        "config set max_retries 2",
        "config set stop.max_retries -1",
        r#"config set stop.shutdown_steps '[{"name": "a"}]'"#,
        "config remove cross_check.verify_command",
        "config get edits.logs",
    ];
    assert_snapshot!(sandbox.transcript(&refused), @r#"
    $ ghost-runtime config set stop.max_retrys 2
    ----- stderr
    error: [PROJECT]/project.db: `stop.max_retrys`: unknown key; the nearest valid one is `max_retries`. See `ghost-runtime config list`.
    ----- exit code 1

    $ ghost-runtime config set max_retries 2
    ----- stderr
    error: [PROJECT]/project.db: `max_retries`: unknown key; the nearest valid one is `stop.max_retries`. See `ghost-runtime config list`.
    ----- exit code 1

    $ ghost-runtime config set stop.max_retries -1
    ----- stderr
    error: [PROJECT]/project.db: `stop.max_retries`: expected a whole number from 0 to 4294967295, found `-1`. Correct it.
    ----- exit code 1

    $ ghost-runtime config set stop.shutdown_steps '[{"name": "a"}]'
    ----- stderr
    error: [PROJECT]/project.db: `stop.shutdown_steps[0]`: `command` is missing or empty. Add it.
    ----- exit code 1

    $ ghost-runtime config remove cross_check.verify_command
    ----- stderr
    error: [PROJECT]/project.db: `cross_check.expected_counts.rules`: nothing measures this count. Give it a `command`, or set `cross_check.verify_command`.
    ----- exit code 1

    $ ghost-runtime config get edits.logs
    ----- stderr
    error: [PROJECT]/project.db: `edits.logs`: unknown key; the nearest valid one is `edits.log`. See `ghost-runtime config list`.
    ----- exit code 1
    "#);
    assert_eq!(open(&sandbox).load().unwrap().warnings, []);
}

#[test]
fn bad_stored_settings_are_repaired_one_by_one() {
    let sandbox = old_database();
    let spoil = "UPDATE config SET value = 'lots' WHERE key LIKE 'stop.%' OR key LIKE 'gates.%'";
    connect(&sandbox).execute_batch(spoil).unwrap();
    assert_contains(&ghost(&sandbox, "config list").exits(1).stderr, "`gates.block_until_tier1`");
    ghost(&sandbox, "config set gates.block_until_tier1 true").success();
    assert_eq!(after(&sandbox, "config set stop.max_retries 2").stop.max_retries, 2);
}

#[test]
fn a_fact_goes_stale_and_is_verified() {
    let sandbox = sqlite_store("");
    sandbox.write("README.md", "Listens on port 8080.");
    let facts_after = |line| {
        ghost(&sandbox, line).success();
        ghost(&sandbox, "fact list --json").success().json()
    };
    let facts = facts_after("fact add port 8080 --form 'port 8080' --file README.md");
    assert_eq!(facts[0]["missing_from"], json!([]));
    assert_eq!(facts_after("fact set port --status stale")[0]["status"], "stale");
    assert_eq!(facts_after("fact verify port")[0]["status"], "verified");
    assert_eq!(facts_after("fact set port 9090")[0]["missing_from"], json!(["README.md"]));
    assert_eq!(facts_after("fact remove port"), json!([]));
    assert_contains(&ghost(&sandbox, "fact verify port").exits(1).stderr, "no fact `port`");
}

#[test]
fn the_yaml_store_names_the_file_to_edit() {
    let sandbox = yaml_store(&every_key());
    let lines = [
        "rule add a --text b",
        "check remove tidy",
        "config set edits.log false",
        "check list",
        "fact list",
    ];
    assert_snapshot!(sandbox.transcript(&lines), @"
    $ ghost-runtime rule add a --text b
    ----- stderr
    error: [PROJECT]/startup-config.yaml: this project keeps its rules, checks and settings in this file. Edit it by hand, or move to a database with `ghost-setup upgrade --store sqlite`.
    ----- exit code 1

    $ ghost-runtime check remove tidy
    ----- stderr
    error: [PROJECT]/startup-config.yaml: this project keeps its rules, checks and settings in this file. Edit it by hand, or move to a database with `ghost-setup upgrade --store sqlite`.
    ----- exit code 1

    $ ghost-runtime config set edits.log false
    ----- stderr
    error: [PROJECT]/startup-config.yaml: this project keeps its rules, checks and settings in this file. Edit it by hand, or move to a database with `ghost-setup upgrade --store sqlite`.
    ----- exit code 1

    $ ghost-runtime check list
    ----- stdout
    builds  required  exit code      echo built
    tidy    optional  contains:tidy  echo tidy
    ----- stderr
    To change these, edit [PROJECT]/startup-config.yaml.
    ----- exit code 0

    $ ghost-runtime fact list
    ----- stderr
    error: facts are kept in a SQLite database, and this project has none. Move to one with `ghost-setup upgrade --store sqlite`, or name an existing file with `database` in startup-config.yaml or with AGENT_DB_PATH.
    ----- exit code 1
    ");
    assert_eq!(sandbox.read("startup-config.yaml"), every_key());
}

#[test]
fn a_list_is_understood_however_it_is_typed_and_a_section_can_be_printed() {
    let sandbox = sqlite_store("{}");
    for typed in ["'[command, file_path]'", "command,file_path"] {
        ghost(&sandbox, &format!("config set gates.keyword_scan_fields {typed}")).success();
        assert_eq!(
            ghost(&sandbox, "config get gates").json()["keyword_scan_fields"],
            json!(["command", "file_path"])
        );
    }
    assert_eq!(ghost(&sandbox, "config get cross_check.expected_counts").json(), json!({}));
    assert_contains(
        &ghost(&sandbox, "config set store yaml").exits(1).stderr,
        "startup-config.yaml",
    );
}

#[test]
fn each_change_of_a_rule_or_a_check_is_confirmed() {
    let sandbox = sqlite_store("{}");
    let rules = [
        "rule add small --text 'Commit small steps.' --category git",
        "rule add api --text 'Version it.' --trigger api --path 'src/**'",
        "rule set small --disable",
        "rule list",
        "rule remove api",
        "rule remove api",
    ];
    assert_snapshot!(sandbox.transcript(&rules), @"
    $ ghost-runtime rule add small --text 'Commit small steps.' --category git
    ----- stdout
    Added rule `small` (every session).
    ----- stderr
    It applies from the next prompt.
    ----- exit code 0

    $ ghost-runtime rule add api --text 'Version it.' --trigger api --path 'src/**'
    ----- stdout
    Added rule `api` (on demand).
    ----- stderr
    note: rules on demand are off until you run `ghost-runtime config set gates.tier2_keyword_scan true`.
    It applies from the next prompt.
    ----- exit code 0

    $ ghost-runtime rule set small --disable
    ----- stdout
    Changed rule `small`.
    ----- stderr
    It applies from the next prompt.
    ----- exit code 0

    $ ghost-runtime rule list
    ----- stdout
    infra-report  every session  checks   disabled
    backlog       every session  backlog  disabled
    small         every session  text     disabled; category git
    api           on demand      text     category general; triggers: api; paths: src/**
    ----- exit code 0

    $ ghost-runtime rule remove api
    ----- stdout
    Removed rule `api`.
    ----- stderr
    It applies from the next prompt.
    ----- exit code 0

    $ ghost-runtime rule remove api
    ----- stderr
    error: [PROJECT]/project.db: there is no rule `api`. See `ghost-runtime rule list`.
    ----- exit code 1
    ");
    let checks = [
        "check list",
        "check add up --command 'echo 1' --validator min:1 --timeout 2m --cwd src",
        "check set up --disable --optional",
        "check list",
        "check list --json",
        "check remove up",
    ];
    assert_snapshot!(sandbox.transcript(&checks), @r#"
    $ ghost-runtime check list
    ----- stderr
    There are no checks.
    ----- exit code 0

    $ ghost-runtime check add up --command 'echo 1' --validator min:1 --timeout 2m --cwd src
    ----- stdout
    Added check `up`.
    ----- stderr
    It applies from the next prompt.
    ----- exit code 0

    $ ghost-runtime check set up --disable --optional
    ----- stdout
    Changed check `up`.
    ----- stderr
    It applies from the next prompt.
    ----- exit code 0

    $ ghost-runtime check list
    ----- stdout
    up  disabled  min:1  echo 1
    ----- exit code 0

    $ ghost-runtime check list --json
    ----- stdout
    [
      {
        "name": "up",
        "command": "echo 1",
        "validator": "min:1",
        "optional": true,
        "fail_message": null,
        "cwd": "src",
        "timeout": "2m",
        "active": false
      }
    ]
    ----- exit code 0

    $ ghost-runtime check remove up
    ----- stdout
    Removed check `up`.
    ----- stderr
    It applies from the next prompt.
    ----- exit code 0
    "#);
}

#[test]
fn each_change_of_a_setting_a_fact_or_the_backlog_is_confirmed() {
    let sandbox = sqlite_store("tiers: {tier1: [{name: backlog, type: backlog}]}");
    let settings = [
        "config set stop.max_retries 3",
        "config set proofs '{name: tests, command: make test, paths: src}'",
        "config get proofs",
        "config get stop",
        "config remove stop.max_retries",
    ];
    assert_snapshot!(sandbox.transcript(&settings), @r#"
    $ ghost-runtime config set stop.max_retries 3
    ----- stdout
    Set `stop.max_retries`.
    ----- stderr
    It applies from the next prompt.
    ----- exit code 0

    $ ghost-runtime config set proofs '{name: tests, command: make test, paths: src}'
    ----- stdout
    Set `proofs`.
    ----- stderr
    It applies from the next prompt.
    ----- exit code 0

    $ ghost-runtime config get proofs
    ----- stdout
    [{"command":"make test","cwd":null,"fail_message":null,"name":"tests","optional":false,"paths":["src"],"timeout":null,"validator":null}]
    ----- exit code 0

    $ ghost-runtime config get stop
    ----- stdout
    {"audit_checks_path":null,"max_retries":3,"require_audit_pass":false,"require_clean_repos":false,"require_completion_check":false,"require_self_verification":false,"require_session_summary":false,"require_transcript":false,"shutdown_steps":[]}
    ----- exit code 0

    $ ghost-runtime config remove stop.max_retries
    ----- stdout
    Removed `stop.max_retries`.
    ----- stderr
    It applies from the next prompt.
    ----- exit code 0
    "#);
    sandbox.write("README.md", "Listens on port 8080.");
    let notes = [
        "fact add port 8080 --file README.md",
        "fact set port 9090 --status unverified",
        "fact list",
        "fact remove port",
        "backlog add 'Fix login' --priority 1 --category bug",
        "backlog done 1",
        "handoff --topic Login --completed Form --next Tests",
    ];
    assert_snapshot!(sandbox.transcript(&notes), @"
    $ ghost-runtime fact add port 8080 --file README.md
    ----- stdout
    port = 8080 (verified)
    ----- exit code 0

    $ ghost-runtime fact set port 9090 --status unverified
    ----- stdout
    port = 9090 (unverified)
    ----- stderr
    note: README.md does not state it.
    ----- exit code 0

    $ ghost-runtime fact list
    ----- stdout
    port  unverified  9090  missing from README.md
    ----- exit code 0

    $ ghost-runtime fact remove port
    ----- stdout
    Removed fact `port`.
    ----- exit code 0

    $ ghost-runtime backlog add 'Fix login' --priority 1 --category bug
    ----- stdout
    Added task 1: [bug] Fix login (priority 1)
    ----- exit code 0

    $ ghost-runtime backlog done 1
    ----- stdout
    Completed task 1: [bug] Fix login (priority 1)
    ----- exit code 0

    $ ghost-runtime handoff --topic Login --completed Form --next Tests
    ----- stdout
    Saved the handoff for the next session.
    ----- exit code 0
    ");
}

#[test]
fn a_column_that_a_rule_does_not_use_is_listed_and_survives_a_change() {
    let sandbox = sqlite_store("tiers: {tier1: [{name: style, source: style.md}]}");
    let by_hand = "UPDATE rules SET content = 'Old text' WHERE name = 'style'";
    super::connect(&sandbox).execute(by_hand, []).unwrap();

    let config = after(&sandbox, "rule set style --description Ours");
    assert_eq!(config.tier1[0].source, RuleSource::File("style.md".into()));
    let shown = ghost(&sandbox, "rule show style --json").success().json();
    assert_eq!(shown["source"], "style.md");
    assert_eq!(shown["content"], "Old text");
}
