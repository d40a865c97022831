//! Situations in which a hook could hang, recurse, get in git's way, or be off without saying so.

use std::fs;
use std::time::Duration;

use serde_json::json;

use super::agent::Agent;
use super::{HOOKED, LOCKED, gated};
use crate::support::{Sandbox, assert_contains, backdate, expect_warnings, run};

fn make_pipe(sandbox: &Sandbox, path: &std::path::Path) {
    let _ = fs::remove_file(path);
    run(sandbox.command("mkfifo").arg(path), "").success();
}

#[test]
fn wiring_without_an_install_record_says_that_the_gate_is_off() {
    const OFF: &str = "install.json: the file is missing, so the gate is off";
    let _warnings = expect_warnings(&[OFF]);
    let sandbox = gated("");
    let running = HOOKED.map(|platform| Agent::started(&sandbox, platform));
    fs::remove_file(sandbox.path(".agent/install.json")).unwrap();
    for agent in running {
        let first = agent.shell("make");
        assert_eq!(first.decision(), None);
        assert_contains(&first.0.stderr, OFF);
        agent.shell("make").is_silent();
        assert_contains(&agent.prompt("next").0.stderr, OFF);
        agent.in_session("new").start("startup").says(OFF).says("ghost-setup init");
    }
    sandbox.write("sub/file", "");
    let below = Agent::new(&sandbox, "copilot").in_session("below");
    let mut hook = below.hook("session-start");
    let payload = below.payload("session-start", json!({"cwd": sandbox.path("sub")})).to_string();
    hook.env_clear().env("HOME", &sandbox.home).current_dir(sandbox.path("sub"));
    assert_contains(&run(&mut hook, payload).success().stderr, OFF);
}

#[test]
fn a_session_that_is_open_during_uninstall_is_not_blocked_and_is_told_nothing() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    assert!(agent.is_locked());
    let loaded = ["prompt", "before-tool"].map(|event| (event, agent.hook(event)));
    sandbox.setup(&["uninstall", "--yes"]).success();
    for (event, mut hook) in loaded {
        assert_eq!(
            run(&mut hook, agent.payload(event, json!({})).to_string()).success().stdout,
            ""
        );
    }
}

#[test]
fn a_named_pipe_in_the_place_of_a_lock_or_a_log_gives_a_warning() {
    let _warnings = expect_warnings(&["not a regular file"]);
    let sandbox = gated("edits: {log: true}\nstop: {require_completion_check: true}");
    let locks =
        ["gate/lock", "gate/start.lock", "gate/baseline.lock", "gate/stop.lock", "ledger.lock"];
    let logs = ["gate/journal.jsonl", "intent-events.jsonl"];
    for (number, name) in locks.into_iter().chain(logs).enumerate() {
        let agent = Agent::new(&sandbox, "claude").in_session(&format!("s{number}"));
        agent.start("startup");
        agent.read("rules.md");
        make_pipe(&sandbox, &agent.state_path(name));
        let replies = [
            agent.start("resume"),
            agent.prompt("go"),
            agent.shell("make"),
            agent.edit("a.txt", "a"),
            agent.stop("done"),
        ];
        assert!(replies.iter().all(|reply| reply.denial().is_none()), "{name}");
        assert_contains(&String::from_iter(replies.map(|reply| reply.notice())), name);
    }
}

#[test]
fn a_named_pipe_as_a_marker_a_transcript_or_a_database_file_holds_nothing_up() {
    let sandbox = Sandbox::new().installed(&[
        "--platform",
        "gemini",
        "--store",
        "sqlite",
        "--no-deliver-rules",
    ]);
    let agent =
        Agent::started(&sandbox, "gemini").with("transcript_path", json!(sandbox.path("pipe")));
    for path in
        [sandbox.path("pipe"), agent.state_path("../last-call"), agent.state_path("../last-sweep")]
    {
        make_pipe(&sandbox, &path);
        run(sandbox.command("touch").args(["-t", "200001010000"]).arg(&path), "").success();
    }
    agent.start("startup");
    for _ in 0..2 {
        agent.shell("make").denies(LOCKED);
    }

    let _warnings = expect_warnings(&["not a regular file"]);
    agent.read_listed(&agent.shell("make").denies(LOCKED));
    make_pipe(&sandbox, &sandbox.path("project.db-journal"));
    assert_contains(&agent.start("resume").notice(), "project.db-journal");
    fs::remove_file(sandbox.path("project.db-journal")).unwrap();
    agent.start("resume");
    make_pipe(&sandbox, &sandbox.path("project.db"));
    assert_contains(&agent.shell("make").notice(), "the database is not a regular file");
}

#[test]
fn no_check_takes_gits_index_lock() {
    let sandbox = Sandbox::repository().installed(&["--platform", "claude", "--level", "4"]);
    let starter = sandbox.read("startup-config.yaml");
    assert_contains(&starter, "command: git --no-optional-locks status --porcelain");
    sandbox.commit_all();
    let index = || fs::read(sandbox.path(".git/index")).unwrap();
    // Git refreshes its index, under the lock, when it finds that a file's time has changed.
    backdate(&sandbox.path("CLAUDE.md"), Duration::from_secs(3600));
    let before = index();
    sandbox.write("startup-config.yaml", starter.replace(" --no-optional-locks", ""));
    Agent::started(&sandbox, "claude");
    assert!(index() == before);
    sandbox.git(&["status"]).success();
    assert!(index() != before, "git had no reason to write, so this test shows nothing");
}

#[test]
fn a_command_that_starts_an_agent_or_runs_the_checks_runs_once() {
    let start = "echo {} | ~/.local/bin/ghost-runtime hook claude session-start";
    for inner in [start, "~/.local/bin/ghost-runtime verify", "~/.local/bin/ghost-runtime start"] {
        // The count ends a recursion that this test would otherwise have to kill.
        let command = format!("echo >> runs; test $(wc -l < runs) -gt 3 || {inner}");
        let sandbox =
            gated(&format!("checks: [{}]", json!({"name": "nested", "command": command})));
        let agent = Agent::new(&sandbox, "claude");
        agent.start("startup").says("STARTUP: 1 OK");
        assert_eq!(sandbox.read("runs"), "\n", "{inner}");
        assert!(agent.is_locked());
    }
}

#[test]
fn the_switch_turns_every_hook_off_and_says_so_at_the_start() {
    let _warnings = expect_warnings(&["GHOST_SETUP=off is set"]);
    let sandbox = gated("");
    let mut agent = Agent::new(&sandbox, "claude");
    agent.variables.push(("GHOST_SETUP", "off".into()));
    assert_contains(&agent.start("startup").notice(), "nothing is enforced");
    agent.prompt("go").is_silent();
    agent.shell("make").is_silent();
    for source in ["compact", "clear"] {
        agent.start(source).is_silent();
    }
    assert!(!agent.state_path("").exists());
}
