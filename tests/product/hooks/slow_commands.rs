//! While the project's commands run, other hooks go on, and a kill leaves the gate shut.
//!
//! Each command here runs until the test lets it end, so a hook that waited for it would outlast the
//! command's time limit, and the test would see a timeout.

use std::io::Write;
use std::process::Stdio;
use std::thread;

use serde_json::json;

use super::agent::{Agent, Reply};
use super::{LOCKED, gated};
use crate::support::{Sandbox, assert_lacks, expect_warnings, wait_until};

const HELD: &str =
    "'test -e hold && touch running; while test -e hold; do sleep 0.02; done; echo 1'";

/// Calls `meanwhile` when `event` has reached the held command, and returns the event's reply.
fn while_held(
    sandbox: &Sandbox,
    event: impl FnOnce() -> Reply + Send,
    meanwhile: impl FnOnce(),
) -> Reply {
    sandbox.write("hold", "");
    thread::scope(|scope| {
        let hook = scope.spawn(event);
        wait_until(|| sandbox.path("running").exists());
        meanwhile();
        assert!(!hook.is_finished(), "the other hooks had to wait for the command");
        for name in ["hold", "running"] {
            std::fs::remove_file(sandbox.path(name)).unwrap();
        }
        hook.join().unwrap()
    })
}

#[test]
fn a_subagent_reads_while_a_start_a_cross_check_or_a_stop_runs_its_commands() {
    let sandbox = gated(&format!(
        "checks: [{{name: a, command: {HELD}}}]\n\
         cross_check: {{expected_counts: {{b: {{command: {HELD}, expected: 1}}}}}}\n\
         stop: {{shutdown_steps: [{{name: c, command: {HELD}}}]}}"
    ));
    let agent = Agent::working(&sandbox, "claude");
    let read_as = |id: &str| agent.subagent(id).read("rules.md").is_silent();
    while_held(&sandbox, || agent.start("resume"), || read_as("one")).says("STARTUP: 1 OK");
    while_held(&sandbox, || agent.shell("make"), || read_as("two")).says("1/1 passed");
    agent.edit("a.txt", "a");
    while_held(&sandbox, || agent.stop("done"), || read_as("three")).denies("- c: 1");
    for id in ["one", "two", "three"] {
        assert!(!agent.subagent(id).is_locked(), "the reading of {id} was overwritten");
    }
}

#[test]
fn what_a_subagent_edits_while_a_stop_is_checked_is_checked_at_the_next_stop() {
    let sandbox = gated(&format!(
        "stop: {{shutdown_steps: [{{name: clean, command: ls bad 2>/dev/null || true}}, \
         {{name: slow, command: {HELD}, validator: exit_code}}]}}"
    ));
    let agent = Agent::working(&sandbox, "claude");
    let helper = agent.subagent("one");
    helper.read("rules.md");
    let by_tool = || drop(helper.edit("bad", ""));
    let by_shell = || {
        helper.shell("touch bad");
        sandbox.write("bad", "");
    };
    for slip in [&by_tool as &dyn Fn(), &by_shell] {
        agent.edit("a.txt", "a");
        while_held(&sandbox, || agent.stop("done"), slip).is_silent();
        agent.stop("done").denies("clean: bad");
        std::fs::remove_file(sandbox.path("bad")).unwrap();
        agent.stop("done").is_silent();
    }
}

#[test]
fn the_main_agent_is_judged_by_the_rules_of_a_start_that_is_under_way() {
    let sandbox = gated(&format!("checks: [{{name: slow, command: {HELD}}}]"));
    let agent = Agent::working(&sandbox, "claude");
    let config = sandbox.read("startup-config.yaml").replace("rules.md", "newer.md");
    sandbox.write("newer.md", "Newer").write("startup-config.yaml", config);
    thread::scope(|scope| {
        let mut call = None;
        while_held(
            &sandbox,
            || agent.start("resume"),
            || {
                call = Some(scope.spawn(|| agent.shell("make")));
                // A call that does not wait for the start has this long to slip through.
                thread::sleep(std::time::Duration::from_millis(300));
            },
        );
        call.unwrap().join().unwrap().denies("newer.md");
    });
}

#[test]
fn a_reset_shuts_the_gate_even_when_its_checks_cannot_begin() {
    let _warnings = expect_warnings(&["start.lock"]);
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    let lock = agent.state_path("gate/start.lock");
    std::fs::remove_file(&lock).unwrap();
    std::fs::create_dir(&lock).unwrap();
    agent.start("compact");
    std::fs::remove_dir(&lock).unwrap();
    assert!(agent.is_locked());
}

#[test]
fn a_reset_that_is_killed_while_its_checks_run_has_shut_the_gate_already() {
    let sandbox = gated(&format!("checks: [{{name: slow, command: {HELD}}}]"));
    for (platform, event, source) in [
        ("claude", "session-start", "compact"),
        ("codex", "session-start", "clear"),
        ("copilot", "compact", "auto"),
    ] {
        sandbox.setup(&["trust", "--yes"]).success();
        let agent = Agent::working(&sandbox, platform);
        sandbox.write("hold", "");
        let mut runtime = sandbox.command(sandbox.runtime_path());
        let mut hook =
            runtime.args(["hook", platform, event]).stdin(Stdio::piped()).spawn().unwrap();
        let payload = agent.payload(event, json!({ "source": source })).to_string();
        hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
        wait_until(|| sandbox.path("running").exists());
        hook.kill().unwrap();
        hook.wait().unwrap();

        let denied = agent.shell("make");
        denied.denies(LOCKED);
        denied.says("CONTEXT RESET DETECTED");
        for name in ["hold", "running"] {
            std::fs::remove_file(sandbox.path(name)).unwrap();
        }
        agent.read("rules.md");
        agent.prompt("The checks run at last.").says("STARTUP: 1 OK");
        assert_lacks(&agent.prompt("And only once.").context(), "STARTUP");
        assert!(!agent.is_locked());
    }
}
