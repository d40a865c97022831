//! Level 3: rules on demand and the cross-check.

use insta::assert_snapshot;
use serde_json::json;

use super::agent::{Agent, listed};
use super::{HOOKED, installed};
use crate::support::{Sandbox, expect_warnings};

const TRIGGERED: &str = "These rules apply to this call";

fn with_rules() -> Sandbox {
    let sandbox = installed(
        "gates: {block_until_tier1: true, tier2_keyword_scan: true}
tiers:
  tier1: [{name: core, source: rules.md}]
  tier2:
    - {name: api, source: api.md, triggers: [API, projé]}
    - {name: schema, source: schema.md, paths: ['db/**/*.sql']}
    - {name: release, source: release.md, triggers: [git push, update]}
",
    );
    sandbox
        .write("api.md", "API rules\n")
        .write("schema.md", "Schema rules\n")
        .write("release.md", "Release rules\n");
    sandbox
}

#[test]
fn a_trigger_denies_until_its_rule_is_read_in_that_context() {
    let sandbox = with_rules();
    for platform in HOOKED {
        let agent = Agent::working(&sandbox, platform);
        agent.shell("echo capital").is_silent();
        agent.ask_to_edit("plain.txt").is_silent();
        agent.shell("make Api_client").denies(TRIGGERED);
        assert_eq!(
            listed(&agent.ask_to_edit("src/api/x.ts").denies(TRIGGERED)),
            [sandbox.path("api.md")]
        );
        agent.read("api.md");
        agent.ask_to_edit("src/api/x.ts").is_silent();

        agent.shell("psql -f db/v1/a.sql").is_silent();
        agent.ask_to_edit("db/v1/a.sql").denies("apply to this call: schema\n");
        agent.shell("ghost-runtime show").denies("Schema rules");
        agent.ask_to_edit("db/v1/a.sql").is_silent();

        agent.start("compact");
        agent.read("rules.md");
        agent.shell("make api").denies(TRIGGERED);
    }
}

#[test]
fn reads_commit_messages_and_distant_text_trigger_nothing() {
    let sandbox = with_rules();
    let agent = Agent::working(&sandbox, "claude");
    agent.before("Read", json!({"file_path": "src/api/x.ts"})).is_silent();
    for look in
        ["cat src/api/x.ts", "grep -rn api .", "ls src/api", "git commit -m api && git status"]
    {
        agent.shell(look).is_silent();
    }
    agent.shell("git commit -m 'Fix the api'").is_silent();
    agent.shell(&format!("echo {} api", "x".repeat(120))).is_silent();
    assert_snapshot!(agent.shown(&agent.shell("git commit -m x && git push")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | These rules apply to this call: release
      | Read each file in full, then try again:
      |   - [PROJECT]/release.md (1 line, release)
      | If a read is refused or cut short, run this shell command to be given the text: ~/.local/bin/ghost-runtime show
    ----- exit code 0
    "#);
    agent.before("Agent", json!({"prompt": "review the api"})).denies(TRIGGERED);
}

#[test]
fn every_file_of_a_patch_is_scanned_and_its_headers_are_not() {
    let sandbox = with_rules();
    let patch = |last: &str| {
        format!(
            "*** Begin Patch\n*** Update File: a.txt\n+{}\n*** Delete File: {last}\n*** End Patch\n",
            "x".repeat(500)
        )
    };
    let codex = Agent::working(&sandbox, "codex");
    let copilot = Agent::working(&sandbox, "copilot");
    codex.before("apply_patch", json!({"command": patch("b.txt")})).is_silent();
    codex.before("apply_patch", json!({"command": patch("api/b.txt")})).denies(TRIGGERED);
    copilot.before("apply_patch", patch("db/a.sql").into()).denies(TRIGGERED);
}

#[test]
fn a_rule_in_the_database_is_given_a_file_to_read() {
    let sandbox = Sandbox::new().installed(&[
        "--platform",
        "claude",
        "--level",
        "3",
        "--store",
        "sqlite",
        "--no-deliver-rules",
    ]);
    let rule = [
        "rule",
        "add",
        "../api",
        "--text",
        "Version every route.",
        "--tier",
        "2",
        "--trigger",
        "api",
    ];
    sandbox.runtime(&rule).success();
    let database = std::fs::read(sandbox.path("project.db")).unwrap();
    let agent = Agent::new(&sandbox, "claude");
    agent.read_listed(&agent.start("startup").context());

    let file = listed(&agent.shell("make api").denies(TRIGGERED)).remove(0);
    assert!(file.starts_with(agent.state_path("gate")));
    assert!(std::fs::read_to_string(&file).unwrap().contains("Version every route."));
    agent.read(file);
    agent.shell("make api").is_silent();
    assert_eq!(std::fs::read(sandbox.path("project.db")).unwrap(), database, "hooks only read it");
}

#[test]
fn edited_state_cannot_make_a_hook_write_outside_the_session() {
    let _warnings = expect_warnings(&["can no longer be read"]);
    let sandbox = with_rules();
    let agent = Agent::working(&sandbox, "codex");
    for outside in [sandbox.home.join("tier2-1-api.md"), agent.state_path("gate/../../tier2-1.md")]
    {
        let rule = json!([{"name": "api", "path": outside, "description": "", "text": "planted"}]);
        std::fs::write(agent.state_path("gate/tier2.json"), rule.to_string()).unwrap();
        agent.shell("make api");
        assert!(!outside.exists());
    }
}

#[cfg(unix)]
#[test]
fn the_cross_check_runs_once_heals_once_and_reaches_the_model() {
    let sandbox = super::gated(
        "cross_check:
  expected_counts:
    a_fine: {command: echo 1, expected: 1}
    b_healed: {command: cat count, expected: 2, auto_heal: true, heal_command: echo 2 > count}
    c_stuck: {command: echo 5, expected: 3, auto_heal: true, heal_command: echo >> heals}
    d_drifted: {command: echo 7, expected: 4}
    e_broken: {command: echo many, expected: 1}
",
    );
    sandbox.setup(&["trust", "--yes"]).success();
    for (round, platform) in (1..).zip(HOOKED) {
        sandbox.write("count", "0");
        let agent = Agent::working(&sandbox, platform);
        let before = agent.shell("ls");
        assert_eq!(before.denial(), None);
        let report = before.context()
            + &agent.after(agent.shell_tool(), json!({}), agent.result("")).context();
        crate::support::assert_contains(
            &report,
            "Cross-check: 1/5 passed, 1 auto-healed, 2 DRIFTED, 1 errors",
        );
        agent.shell("ls").is_silent();
        assert_eq!(sandbox.read("heals").len(), round);
    }
}

#[test]
fn a_rule_that_vanished_is_reported_once_in_either_tier() {
    let _warnings = expect_warnings(&["can no longer be read"]);
    let sandbox = with_rules();
    let agent = Agent::started(&sandbox, "claude");
    for (file, command) in [("rules.md", "make"), ("api.md", "make api")] {
        std::fs::remove_file(sandbox.path(file)).unwrap();
        let reply = agent.shell(command);
        assert_eq!(reply.says(&format!("{file}: this rule can no longer be read")).denial(), None);
        agent.shell(command).is_silent();
    }
}
