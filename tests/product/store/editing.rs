//! `rule`, `check`, `config` and `fact`.

use ghost_runtime::config::{Config, RuleSource};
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
    assert_contains(&ghost(&sandbox, "rule remove api").exits(1).stderr, "no rule `api`");
}

#[test]
fn a_source_typed_in_a_subfolder_is_stored_from_the_root() {
    let sandbox = sqlite_store("");
    sandbox.write("docs/style.md", "Be brief.");
    let mut command = sandbox.command(sandbox.runtime_path());
    command.current_dir(sandbox.path("docs")).args(["rule", "add", "s", "--source", "./style.md"]);
    run(&mut command, "").success();
    assert_eq!(open(&sandbox).rules().unwrap().pop().unwrap().source, "docs/style.md");
}

#[test]
fn a_built_in_rule_can_be_turned_off_and_on() {
    let sandbox = old_database();
    let has_backlog = |config: Config| config.rules().any(|it| it.source == RuleSource::Backlog);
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
    for (line, wanted) in [
        ("config set stop.max_retrys 2", "`max_retries`"),
        ("config set max_retries 2", "`stop.max_retries`"),
        ("config set stop.max_retries -1", "expected a whole number"),
        ("config set stop.shutdown_steps '[{\"name\": \"a\"}]'", "`command` is missing"),
        ("config remove cross_check.verify_command", "nothing measures this count"),
        ("config get edits.logs", "`edits.log`"),
    ] {
        assert_contains(&ghost(&sandbox, line).exits(1).stderr, wanted);
    }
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
    for line in ["rule add a --text b", "check remove tidy", "config set edits.log false"] {
        assert_contains(&ghost(&sandbox, line).exits(1).stderr, "startup-config.yaml");
    }
    assert_contains(&ghost(&sandbox, "check list").success().stderr, "startup-config.yaml");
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
