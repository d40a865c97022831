//! Approval of project commands, for Codex.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::project::Project;
use ghost_runtime::project::approvals::Approvals;
use serde_json::json;

use super::*;
use crate::support::{assert_contains, assert_lacks, expect_warnings};

fn is_approved(sandbox: &Sandbox, command: &str) -> bool {
    Approvals::load(
        &Environment::default().with("HOME", &sandbox.home),
        &Project::at(&sandbox.project),
    )
    .allows(command)
}

fn installed(platform: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.git(&["init", "-q"]).success();
    setup(&sandbox, &format!("init --level 4 --platform {platform}")).success();
    sandbox
}

#[test]
fn init_approves_its_own_commands_and_uninstall_withdraws_it() {
    let sandbox = installed("codex");
    assert!(is_approved(&sandbox, "git --no-optional-locks status --porcelain"));
    assert!(
        !sandbox.home.join(".codex").exists(),
        "the host's own approvals are the user's to give"
    );
    setup(&sandbox, "uninstall").success();
    assert!(!is_approved(&sandbox, "git --no-optional-locks status --porcelain"));
}

#[test]
fn a_later_command_is_approved_only_by_consent_and_shown_as_it_is() {
    let sandbox = installed("codex");
    edit(
        &sandbox,
        "checks/audit-checks.yaml",
        "\nchecks:\n",
        "\nchecks:\n  - {name: new, command: \"rm x\\r\\e[2Kls\"}\n",
    );
    let command = "rm x\r\u{1b}[2Kls";
    assert_contains(&sandbox.setup(&["trust"]).exits(1).stderr, "`--yes`");
    let dry_run = sandbox.setup(&["trust", "--dry-run", "--json"]).success().json();
    assert_eq!(dry_run["approves"], json!([{"purpose": "audit check `new`", "command": command}]));
    assert!(!is_approved(&sandbox, command));

    let shown = setup(&sandbox, "trust").success().stdout;
    assert_contains(&shown, r"rm x\r\u{1b}[2Kls");
    assert_lacks(&shown, "git status");
    assert!(
        is_approved(&sandbox, command)
            && is_approved(&sandbox, "git --no-optional-locks status --porcelain")
    );
    assert_eq!(setup(&sandbox, "trust").success().stdout, "Nothing to change.\n");
}

#[test]
fn on_an_existing_install_only_trust_or_a_question_approves() {
    let sandbox = installed("codex");
    edit(&sandbox, CONFIG, "\nchecks:\n", "\nchecks:\n  - {name: pulled, command: make pulled}\n");
    for line in ["init", "init --platform claude", "upgrade", "upgrade --store sqlite --level 3"] {
        assert_contains(&setup(&sandbox, line).success().stderr, "check `pulled` is not approved");
        assert!(!is_approved(&sandbox, "make pulled"), "{line}");
    }
    setup(&sandbox, "doctor --fix").success();
    fs::remove_file(sandbox.path(RECORD)).unwrap();
    let report = setup(&sandbox, "init --platform codex --json").success().json();
    assert_eq!(report["unapproved"][0]["command"], "make pulled");
    assert!(!is_approved(&sandbox, "make pulled"));

    sandbox.write(".tmp/session-intent/.gitignore", "*\n");
    let mut terminal = wizard::Terminal::start(&sandbox, "init");
    terminal.wait_for("make pulled").wait_for("Go ahead?").press("y").exits(0);
    assert!(is_approved(&sandbox, "make pulled"));
}

#[test]
fn a_teammates_first_run_approves_nothing() {
    let sandbox = installed("codex");
    fs::remove_dir_all(sandbox.home.join(".local/state")).unwrap();
    assert_contains(&setup(&sandbox, "init").success().stderr, "`ghost-setup trust`");
    assert!(!sandbox.home.join(".local/state").exists());
}

#[test]
fn without_codex_nothing_is_approved_or_written() {
    let _warnings = expect_warnings(&["needs commands approved"]);
    let sandbox = installed("opencode");
    assert_contains(&setup(&sandbox, "trust").success().stderr, "No agent");
    assert!(!sandbox.home.join(".local/state").exists());
}
