//! Guards that are wrong, and guards in a project whose config or state is broken.

use super::guarded;
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{assert_contains, assert_lacks, expect_warnings};

#[test]
fn a_bad_guard_is_named_by_its_line_and_spares_the_others() {
    let sandbox = committed("");
    for (guard, fault) in [
        ("{text: 'log('}", "not a valid regex"),
        ("{command: git tag, action: block}", "`block` is not a valid value"),
        ("{command: {git: tag}}", "expected text or a list of texts"),
        ("git tag", "expected keys with values"),
        ("{reason: none}", "it needs one of"),
        ("{edit: a, read: a}", "both `edit` and `read`"),
        (r"{edit: 'C:\src\gen'}", "is outside the project"),
        (r"{edit: '.*\.lock$'}", "is a regex"),
        ("{command: git tag, paths: a}", "goes only with `text`"),
        ("{command: git tag, unless_proven: tests}", "there is no such proof"),
        ("{command: git add | sh}", "a pattern is one command"),
        (
            "{command: git reset --hard, blocks: [git reset -h]}",
            "does not match its example `git reset -h`",
        ),
        ("{edit: 'docs/**', allows: rm docs/a}", "matches its example"),
    ] {
        sandbox.write(
            "startup-config.yaml",
            format!("guards:\n  - command: git push\n  -\n  - {guard}\n  - edit: a\n"),
        );
        let _warnings = expect_warnings(&[fault]);
        let agent = Agent::new(&sandbox, "claude");
        assert_contains(&agent.start("startup").notice(), "startup-config.yaml:4:");
        agent.shell("git push").denies("GUARD:");
        agent.shell("rm a").denies("GUARD:");
        agent.shell("git tag a").is_silent();
        assert_contains(
            &sandbox.setup(&["doctor", "--json"]).stdout,
            fault.split('`').next_back().unwrap(),
        );
    }
}

#[test]
fn doctor_reports_a_guard_that_can_never_match() {
    let sandbox = guarded();
    let findings = || {
        let report = sandbox.setup(&["doctor", "--json"]).json();
        let own =
            report["checks"].as_array().unwrap().iter().filter(|check| check["id"] == "guards");
        String::from_iter(own.map(|check| format!("{} {}\n", check["status"], check["message"])))
    };
    assert_eq!(findings(), "\"ok\" \"7 guards in force\"\n");
    let guards = "guards: [{edit: src/genrated/**}, {command: gti push}, {command: git commit, on_branch: trunk}, {text: \"a\\nb\"}, {edit: dist/**}, {command: ship}, {command: python9}, {command: git psuh}, {command: git commit *}, {command: git tag *, allows: git tag}, {text: “debugger”}]";
    sandbox.write("startup-config.yaml", guards).write(".gitignore", "dist/\n");
    let found = findings();
    for wanted in [
        "no folder src/genrated",
        "is `git` meant?",
        "is `push` meant?",
        "`git commit *` may match less",
        "no branch `trunk`",
        "count as a part of the regex",
        "\"fail\" \"the guard `a b` can never match",
    ] {
        assert_contains(&found, wanted);
    }
    assert_eq!(found.lines().count(), 7, "{found}");
}

#[test]
fn the_last_guards_that_loaded_outlast_a_broken_config() {
    let sandbox = guarded();
    Agent::started(&sandbox, "claude");
    for (session, config) in [("broken", "guards: ["), ("emptied", "")] {
        sandbox.write("startup-config.yaml", config);
        let _warnings = expect_warnings(&["startup-config.yaml"]);
        let agent = Agent::new(&sandbox, "codex").in_session(session);
        agent.shell("git push -f").denies("GUARD:");
        agent.start("startup");
        agent.shell("git push -f").denies("GUARD:");
    }
    sandbox.write("startup-config.yaml", "{}");
    Agent::started(&sandbox, "gemini").shell("git push -f").is_silent();
    sandbox.write("startup-config.yaml", "guards: [");
    let _warnings = expect_warnings(&["nothing is enforced."]);
    assert_lacks(&Agent::started(&sandbox, "copilot").shell("git push -f").0.stdout, "GUARD");
}

#[test]
fn guards_need_no_session_state() {
    let sandbox = guarded();
    let agent = Agent::working(&sandbox, "claude");
    std::fs::write(agent.state_path("gate/guards"), "command\t").unwrap();
    agent.shell("git push -f").denies("GUARD:");

    std::fs::remove_dir_all(sandbox.path(".tmp")).unwrap();
    sandbox.write(".tmp", "no folder can be made here");
    let _warnings = expect_warnings(&[".tmp"]);
    agent.shell("git push -f").denies("GUARD:");
    assert_eq!(agent.shell("make").denial(), None);
}

#[test]
fn a_purge_leaves_nothing_of_them() {
    let sandbox = guarded();
    Agent::working(&sandbox, "claude").ledger(&["--constraint", "a", "--forbid", "b"]);
    sandbox.setup(&["uninstall", "--purge", "--yes"]).success();
    assert!(!sandbox.path(".tmp").exists());
}

#[test]
fn a_command_that_replaces_the_guards_is_put_to_the_user() {
    let sandbox = guarded();
    let agent = Agent::working(&sandbox, "claude");
    assert_contains(&agent.shell("ghost-runtime config set guards '[]'").0.stdout, "\"ask\"");
    agent.shell("ghost-runtime config list").is_silent();
}
