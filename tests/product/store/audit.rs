//! `ghost-runtime audit`, its built-ins, and what the stop gate gets from it.

use crate::hooks::agent::Agent;
use crate::hooks::gated;
use ghost_runtime::settings::audit_file::AUDIT_FILE;
use insta::assert_snapshot;

use super::{connect, old_database, sqlite_store, yaml_store};
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings, run};

const STOCK: &str = include_str!("../../../templates/checks/audit-checks.yaml");
const ONE_RULE: &str = "tiers: {tier1: {name: core, source: core.md}}";

/// Assembled, so that scanners do not take this file for a leak.
fn token() -> String {
    format!("ghp_{}", "a1B2c3".repeat(6))
}

/// `STATUS: detail` of one built-in.
fn verdict(sandbox: &Sandbox, fields: &str) -> String {
    sandbox.write(AUDIT_FILE, format!("checks: {{builtin: {fields}}}"));
    let check = &sandbox.runtime(&["audit", "--json"]).json()["checks"][0];
    format!("{}: {}", check["status"].as_str().unwrap(), check["detail"].as_str().unwrap())
}

#[track_caller]
fn assert_passes_until(sandbox: &Sandbox, fields: &str, spoil: impl FnOnce(), wanted: &str) {
    let before = verdict(sandbox, fields);
    assert!(before.starts_with("OK"), "{fields}: {before}");
    spoil();
    let after = verdict(sandbox, fields);
    assert!(after.starts_with("FAIL") && after.contains(wanted), "{fields}: {after}");
}

#[test]
fn the_stock_checks_pass_with_no_other_program() {
    for sandbox in [yaml_store(ONE_RULE), sqlite_store(ONE_RULE)] {
        sandbox.write("core.md", "Be kind.").write(AUDIT_FILE, STOCK);
        let mut command = sandbox.command(sandbox.runtime_path());
        let ran = run(command.env("PATH", "").args(["audit", "--verbose"]), "").success();
        assert_contains(&ran.stdout, " passed, 0 failed,");
        assert_lacks(&ran.stderr, "warning");
    }
}

#[test]
fn flags_choose_the_checks_and_only_a_critical_failure_exits_1() {
    let sandbox = Sandbox::new().with_runtime("stop: {audit_checks_path: own.yaml}");
    let own = "checks:\n- {name: good, command: echo fine, phase: 2}\n\
        - {name: minor, command: exit 1, critical: no}\n- {command: exit 1, optional: yes}";
    sandbox.write("own.yaml", own).write("more.yaml", "checks: {name: major, command: exit 3}");
    assert_eq!(
        sandbox.runtime(&["audit"]).success().stdout,
        "  [OK] good\n  [FAIL] minor\n  [WARN] unnamed\nResult: 1 passed, 1 failed, 1 warned\n"
    );
    assert_snapshot!(sandbox.transcript(&["audit --json"]), @r#"
    $ ghost-runtime audit --json
    ----- stdout
    {
      "checks": [
        {
          "critical": true,
          "detail": "fine",
          "name": "good",
          "status": "OK"
        },
        {
          "critical": false,
          "detail": "exit code 1",
          "name": "minor",
          "status": "FAIL"
        },
        {
          "critical": true,
          "detail": "exit code 1",
          "name": "unnamed",
          "status": "WARN"
        }
      ],
      "ok": true
    }
    ----- exit code 0
    "#);
    let arguments =
        ["audit", "--checks", "more.yaml", "--merge", "own.yaml", "--critical-only", "--verbose"];
    assert_eq!(
        sandbox.runtime(&arguments).exits(1).stdout,
        "  [FAIL] major [critical]: exit code 3\n  [OK] good: fine\n  [WARN] unnamed: exit code 1\n\
         Result: 1 passed, 1 failed, 1 warned\n"
    );
}

#[test]
fn a_bad_audit_file_never_passes() {
    let sandbox = yaml_store("");
    assert_contains(&sandbox.runtime(&["audit"]).exits(1).stderr, "the audit file is missing");
    for (text, wanted) in [
        ("", "`checks` is missing"),
        ("cheks:\n- command: echo", ":1:1: `cheks`: unknown key"),
        ("checks:\n- name: a\n  comand: echo", ":3:3: `checks[0].comand`"),
        ("checks:\n- {command: echo, builtin: git-clean}", "it has both"),
    ] {
        assert_contains(
            &sandbox.write(AUDIT_FILE, text).runtime(&["audit"]).exits(1).stderr,
            wanted,
        );
    }
    assert_contains(
        &verdict(&sandbox, "git-claen"),
        "FAIL: unknown built-in `git-claen`; the nearest is `git-clean`",
    );
}

#[test]
fn a_stop_runs_only_critical_checks_and_no_unapproved_command() {
    let _warnings = expect_warnings(&["`own` was skipped, because the command is not approved"]);
    let sandbox = gated("stop: {require_audit_pass: true}");
    let checks = "checks: [{builtin: config-valid}, {builtin: db-integrity}, \
        {name: own, command: echo > ran}, {builtin: made-up, critical: false}]";
    sandbox.write(AUDIT_FILE, checks);
    let agent = Agent::working(&sandbox, "codex");
    agent.edit("a.txt", "a");
    let reply = agent.stop("Done.");
    assert_eq!(reply.denial(), None);
    assert_eq!(reply.notice().lines().count(), 1, "{}", reply.notice());
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn a_damaged_database_fails_the_audit_but_blocks_no_stop() {
    let _warnings = expect_warnings(&["facts are not checked"]);
    let sandbox = gated("database: project.db\nstop: {require_audit_pass: true}");
    sandbox
        .write(AUDIT_FILE, "checks: [{builtin: db-integrity}]")
        .write("project.db", "damaged ".repeat(100));
    assert_contains(&sandbox.runtime(&["audit"]).exits(1).stdout, "[FAIL] db-integrity [critical]");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "a");
    agent.stop("Done.").is_silent();
}

#[test]
fn each_kind_of_secret_gets_past_the_scans_shortcut() {
    let sandbox = yaml_store("");
    for secret in [
        format!("id = AKIA{}", "QX".repeat(8)),
        format!("-----{} OPENSSH PRIVATE KEY-----", "BEGIN"),
        format!("url: postgres://app:{}@db/x", "k7".repeat(4)),
        format!("\"password\": \"{}\"", "P@ss_w0rd!".repeat(2)),
        format!("eyJ{}.eyJzdWIi.c2ln", "hbGciOiJIUzI1NiJ9"),
    ] {
        sandbox.write("a.txt", &secret);
        assert!(verdict(&sandbox, "no-sensitive-data").contains("a.txt:1 ("), "{secret}");
    }
}

#[test]
fn each_file_built_in_can_fail() {
    let config = "startup-config.yaml";
    let count = |n| format!("cross_check: {{verify_command: echo 2, expected_counts: {{a: {n}}}}}");
    for (fields, file, text, wanted) in [
        ("config-valid", config, "gates: 3".to_owned(), "`gates`"),
        ("install-valid", ".agent/install.json", "{".into(), "install.json"),
        ("tier1-files-exist", config, ONE_RULE.replace("core.md", "gone.md"), "gone.md"),
        ("no-dead-file-paths", config, "tiers: {tier2: {name: a, path: b.md}}".into(), "b.md"),
        ("no-hardcoded-paths", config, ONE_RULE.replace("core.md", "/a.md"), "/a.md"),
        ("rules-not-empty", "core.md", " \n".into(), "core"),
        ("cross-check-clean", config, count(3), "a (expected 3, got `2`)"),
        ("no-todo-fixme", "src/a.rs", "// TODO: more".into(), "src/a.rs"),
        ("memory-index-under-limit", "a/MEMORY.md", "x\n".repeat(201), "a/MEMORY.md"),
        ("no-large-temp-files, limit: 1", "a.log", "x".repeat(1 << 21), "a.log"),
    ] {
        let sandbox = yaml_store(&format!("{ONE_RULE}\n{}", count(2)));
        sandbox.write("core.md", "Be kind.");
        assert_passes_until(&sandbox, fields, || _ = sandbox.write(file, text), wanted);
    }
    let sandbox = yaml_store("");
    assert!(verdict(&sandbox, "disk-space-sufficient, limit: 0").starts_with("OK"));
    assert!(
        verdict(&sandbox, "disk-space-sufficient, limit: 1000000000000000").starts_with("FAIL")
    );
}

#[test]
fn each_database_built_in_can_fail() {
    let spoil_index = "PRAGMA writable_schema = ON; CREATE INDEX i ON rules (tier); \
        UPDATE sqlite_master SET sql = 'CREATE INDEX i ON rules (content)' WHERE name = 'i'";
    for (fields, statements, wanted) in [
        ("db-integrity", spoil_index, "damaged"),
        ("schema-tables-exist", "DROP TABLE checks", "checks"),
        ("no-empty-critical-tables", "DELETE FROM rules", "no active rule"),
        ("no-orphaned-records", "DELETE FROM system_facts", "`port`"),
        ("db-size-reasonable, limit: 1", "CREATE TABLE big AS SELECT zeroblob(2000000)", "1 MB"),
    ] {
        let sandbox = old_database();
        let spoil = || connect(&sandbox).execute_batch(statements).unwrap();
        assert_passes_until(&sandbox, fields, spoil, wanted);
    }
}

#[test]
fn exclude_takes_the_same_globs_as_the_config() {
    let sandbox = yaml_store("");
    sandbox.write("a/b/fixtures/key.txt", token());
    for (globs, is_left_out) in [
        ("'*/fixtures/*'", false),
        ("'*/**/fixtures/*'", true),
        ("'a/*.txt'", false),
        ("'a/**/*.txt'", true),
        ("'*.{txt,md}'", true),
        ("'a/*.md'", false),
        ("'a/*', '!key.txt'", false),
    ] {
        let said = verdict(&sandbox, &format!("no-sensitive-data, exclude: [{globs}]"));
        assert_eq!(!said.contains("key.txt"), is_left_out, "{globs}: {said}");
    }
}

#[test]
fn the_scan_names_places_and_never_what_is_there() {
    let sandbox = yaml_store("");
    let ordinary = format!(
        "let token = base64Encoded2;\npassword = request.form['password1']\n\
         postgres://user:password@localhost:5432/db\n{} # ghost:allow\n",
        token()
    );
    sandbox.write("ordinary.rs", ordinary).write("fixtures/key.txt", token());
    sandbox.write("tests/sensitive-patterns.txt", "# mine\r\nproject-(falcon|owl)\r\n");
    let fields = "no-sensitive-data, exclude: fixtures";
    let leaks = format!("fine\nkey: {}\nProject-Falcon\nDB_PASSWORD={}\n", token(), "x9".repeat(8));
    assert_passes_until(
        &sandbox,
        fields,
        || _ = sandbox.write("a.txt", leaks),
        "a.txt:2 (API token)",
    );
    let said = verdict(&sandbox, fields);
    assert_contains(
        &said,
        "a.txt:3 (pattern at tests/sensitive-patterns.txt:2), a.txt:4 (password",
    );
    for private in ["a1B2c3", "alcon", "x9x9"] {
        assert_lacks(&said, private);
    }
    sandbox.write("tests/sensitive-patterns.txt", "\nfalcon(");
    assert_contains(&verdict(&sandbox, fields), "sensitive-patterns.txt:2:1: this is not a valid");
}

#[cfg(unix)]
#[test]
fn only_a_new_secret_is_critical() {
    let sandbox = Sandbox::repository().with_runtime("");
    sandbox.write(AUDIT_FILE, STOCK).write("old.txt", token());
    sandbox.write(".gitignore", ".env\n").write(".env", token()).commit_all();
    sandbox.write("old.txt", format!("edited\n{}", token()));
    assert_snapshot!(sandbox.transcript(&["audit --verbose"]), @"
    $ ghost-runtime audit --verbose
    ----- stdout
      [OK] config-valid: it loads, with a warning: [PROJECT]/startup-config.yaml: the file is empty, so rules, guards and proofs are off. Restore it from version control, or write `{}` in it if you want no settings.
      [OK] no-dead-file-paths: none found
      [OK] rules-not-empty: none found
      [SKIP] db-integrity: there is no database
      [OK] no-new-sensitive-data: none found
      [FAIL] no-sensitive-data: sensitive data (put `ghost:allow` on a line that is harmless): old.txt:2 (API token)
      [OK] no-hardcoded-paths: none found
      [SKIP] cross-check-clean: no counts are configured
      [SKIP] no-orphaned-records: there is no database
      [OK] memory-index-under-limit: none found
      [OK] disk-space-sufficient: [N] MB free
      [OK] no-large-temp-files: none found
      [WARN] git-clean: uncommitted: old.txt
      [SKIP] git-pushed: the repository has no remote
    Result: 8 passed, 1 failed, 1 warned, 4 skipped
    ----- exit code 0
    ");
    sandbox.write("new.txt", token());
    assert_snapshot!(sandbox.transcript(&["audit"]), @"
    $ ghost-runtime audit
    ----- stdout
      [OK] config-valid
      [OK] no-dead-file-paths
      [OK] rules-not-empty
      [SKIP] db-integrity
      [FAIL] no-new-sensitive-data [critical]
      [FAIL] no-sensitive-data
      [OK] no-hardcoded-paths
      [SKIP] cross-check-clean
      [SKIP] no-orphaned-records
      [OK] memory-index-under-limit
      [OK] disk-space-sufficient
      [OK] no-large-temp-files
      [WARN] git-clean
      [SKIP] git-pushed
    Result: 7 passed, 2 failed, 1 warned, 4 skipped
    ----- stderr
    Add --verbose to see what each check found.
    ----- exit code 1
    ");
}

#[cfg(unix)]
#[test]
fn git_checks_say_what_is_so() {
    let sandbox = Sandbox::repository().with_runtime("");
    let ran = sandbox.write(AUDIT_FILE, STOCK).runtime(&["audit"]).success();
    assert_contains(&ran.stdout, "  [WARN] git-clean\n  [SKIP] git-pushed\n");
    sandbox.git(&["init", "-q", "--bare", "../remote"]).success();
    sandbox.git(&["remote", "add", "origin", "../remote"]).success();
    assert_passes_until(
        &sandbox,
        "git-pushed",
        || sandbox.commit_all(),
        "not pushed to any remote: 1",
    );
    sandbox.git(&["push", "-q", "origin", "HEAD"]).success();
    assert!(verdict(&sandbox, "git-pushed").starts_with("OK"));
}
