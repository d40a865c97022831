use insta::assert_snapshot;
use serde_json::json;

use super::agent::Agent;
use super::gated;
use crate::support::{Sandbox, assert_contains, expect_warnings};

fn with_fact() -> Sandbox {
    let sandbox = Sandbox::new().installed(&["--platform", "claude", "--store", "sqlite"]);
    sandbox.write("README.md", "It listens on port 8080.\n");
    sandbox
        .runtime(&[
            "fact",
            "add",
            "http_port",
            "8080",
            "--form",
            "port 8080",
            "--file",
            "README.md",
        ])
        .success();
    sandbox.runtime(&["fact", "verify", "http_port"]).success();
    sandbox
}

fn past_tier1(sandbox: &Sandbox) -> Agent<'_> {
    let agent = Agent::new(sandbox, "claude");
    agent.read_listed(&agent.start("startup").context());
    agent
}

#[test]
fn a_fact_marked_mid_session_is_raised_once_by_key_form_or_file() {
    let sandbox = with_fact();
    let agent = past_tier1(&sandbox);
    for (tool, input) in [
        ("Bash", json!({"command": "echo $HTTP_PORT"})),
        ("Write", json!({"file_path": "a.md", "content": "Use Port 8080"})),
        ("Read", json!({"file_path": sandbox.path("README.md")})),
    ] {
        sandbox.runtime(&["fact", "verify", "http_port"]).success();
        agent.before(tool, input.clone()).is_silent();
        sandbox.runtime(&["fact", "set", "http_port", "--status", "stale"]).success();
        agent.shell("echo port 80800").is_silent();
        let reply = agent.before(tool, input.clone());
        assert_eq!(
            reply.says("http_port=8080 is stale").says("fact verify http_port").decision(),
            None
        );
        agent.before(tool, input).is_silent();
    }
}

#[test]
fn a_file_that_lost_its_fact_is_reported_once() {
    let sandbox = with_fact();
    sandbox.write("README.md", "It listens on port 9090.\n");
    let agent = past_tier1(&sandbox);
    assert_snapshot!(agent.shown(&agent.shell("ls")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | STALE FACTS (1): http_port=8080 in README.md. These files no longer state the fact; check which is right.
    hookSpecificOutput.hookEventName: "PreToolUse"
    ----- exit code 0
    "#);
    agent.shell("ls").is_silent();
}

#[test]
fn a_damaged_database_is_reported_blocks_nothing_and_is_left_alone() {
    let _warnings = expect_warnings(&["the database is damaged"]);
    let sandbox = with_fact();
    let agent = past_tier1(&sandbox);
    sandbox.write("project.db", "not a database");
    let reply = agent.shell("ls");
    assert_contains(&reply.notice(), "project.db");
    assert_eq!(reply.decision(), None);
    agent.shell("ls").is_silent();
    agent.start("clear").says("project.db").says("nothing is enforced");
    assert!(!agent.is_locked());
    assert_eq!(sandbox.read("project.db"), "not a database");
}

#[test]
fn the_yaml_store_has_facts_only_when_a_database_is_named() {
    let elsewhere = with_fact();
    elsewhere.runtime(&["fact", "set", "http_port", "--status", "unverified"]).success();
    let sandbox = gated("");
    let mut agent = Agent::working(&sandbox, "claude");
    agent.shell("echo http_port").is_silent();
    agent.variables.push(("AGENT_DB_PATH", elsewhere.path("project.db").display().to_string()));
    agent.start("resume");
    assert_snapshot!(agent.shown(&agent.shell("echo http_port")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | STALE FACTS: http_port=8080 is unverified. Verify it at its source before you rely on it, then run: ~/.local/bin/ghost-runtime fact verify http_port
    hookSpecificOutput.hookEventName: "PreToolUse"
    ----- exit code 0
    "#);
}
