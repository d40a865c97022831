//! What version 0.1.0 left to its runtime after it took over a Python harness. `upgrade` does it once.

use serde_json::json;

use super::*;
use crate::support::{assert_contains, assert_lacks, expect_warnings};

const AUDIT: &str = "checks/audit-checks.yaml";

fn assert_settled(sandbox: &Sandbox) {
    assert_eq!(setup(sandbox, "upgrade --json").success().json()["changes"], json!([]));
}

#[test]
fn an_audit_file_in_another_place_is_named_in_the_config() {
    let _warnings = expect_warnings(&["is not read until the config names it"]);
    for (store, place) in [
        ("yaml", "audit-checks.yaml"),
        ("yaml", ".agent/checks/audit-checks.yaml"),
        ("sqlite", ".claude/checks/audit-checks.yaml"),
    ] {
        let sandbox = sandbox();
        setup(&sandbox, &format!("init --level 4 --no-adopt --store {store}")).success();
        fs::remove_file(sandbox.path(AUDIT)).unwrap();
        sandbox.write(place, "checks: [{name: ours, builtin: config-valid}]");
        assert_contains(&sandbox.runtime(&["audit"]).exits(1).stderr, "`ghost-setup upgrade`");
        setup(&sandbox, "init").success();
        setup(&sandbox, "upgrade").success();
        assert!(!sandbox.path(AUDIT).exists());
        assert_eq!(loaded(&sandbox).stop.audit_checks_path.as_deref(), Some(place));
        assert_contains(&sandbox.runtime(&["audit"]).success().stdout, "ours");
        assert_settled(&sandbox);
    }
}

#[test]
fn a_database_without_a_config_gets_one_and_nothing_else() {
    for line in ["upgrade", "init", "upgrade --store yaml"] {
        let sandbox = sandbox();
        setup(&sandbox, "init --store sqlite").success();
        run_lines(&sandbox, "rule remove ah-rules\nrule add mine --text Mine. --category mine");
        let names = tier1_names(&sandbox);
        fs::remove_file(sandbox.path(CONFIG)).unwrap();
        assert_contains(&sandbox.runtime(&["rule"]).exits(1).stderr, "`ghost-setup upgrade`");
        setup(&sandbox, line).success();
        assert_eq!(tier1_names(&sandbox), names, "{line}");
    }
}

#[test]
fn the_unused_paths_are_set_aside_on_both_stores() {
    for store in ["yaml", "sqlite"] {
        let sandbox = sandbox();
        setup(&sandbox, &format!("init --store {store}")).success();
        let config = loaded(&sandbox);
        if store == "yaml" {
            sandbox.write(CONFIG, sandbox.read(CONFIG) + "paths:\n  manifest: /tmp/m.json\n");
        } else {
            execute(&sandbox, "INSERT INTO config VALUES ('paths.manifest', '\"/tmp/m.json\"')");
        }
        assert_contains(&faults_of(&sandbox, "config"), "unknown key");
        setup(&sandbox, "upgrade").success();
        assert_eq!(loaded(&sandbox), config);
        assert_settled(&sandbox);
    }
}

#[test]
fn the_example_patterns_go_to_the_backups_only_if_the_scan_would_flag_them() {
    const EXAMPLE: &str = "tests/sensitive-patterns.example.txt";
    let sandbox = sandbox();
    setup(&sandbox, "init --level 4").success();
    sandbox.write(EXAMPLE, "some-user\n");
    assert_settled(&sandbox);
    sandbox.write("tests/sensitive-patterns.txt", "some-user\n");
    setup(&sandbox, "upgrade").success();
    let copies: Vec<_> =
        snapshot(&sandbox).into_keys().filter(|name| name.ends_with(EXAMPLE)).collect();
    assert!(matches!(&copies[..], [only] if only.starts_with(".agent/backups/")), "{copies:?}");
    assert_lacks(&sandbox.runtime(&["audit", "--verbose"]).stdout, "example.txt");
}
