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

fn installed(platform: &str) -> (Sandbox, Ran) {
    let sandbox = sandbox();
    sandbox.git(&["init", "-q"]).success();
    let ran = setup(&sandbox, &format!("init --level 4 --platform {platform}")).success();
    (sandbox, ran)
}

#[test]
fn init_shows_what_it_approves_and_uninstall_withdraws_it() {
    let (sandbox, ran) = installed("codex");
    assert_contains(&ran.stdout, "check `git-clean`: git --no-optional-locks status --porcelain");
    assert_contains(&ran.stdout, "two approvals");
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
    let (sandbox, _) = installed("codex");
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
fn without_codex_nothing_is_approved_or_written() {
    let _warnings = expect_warnings(&["needs commands approved"]);
    let (sandbox, _) = installed("claude");
    assert_contains(&setup(&sandbox, "trust").success().stderr, "No agent");
    assert!(!sandbox.home.join(".local/state").exists());
}
