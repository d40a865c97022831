//! Hooks that run at once, twice, or for several sessions.

use std::thread;

use serde_json::json;

use super::agent::Agent;
use super::{gated, installed};

#[test]
fn thirty_two_parallel_reads_lose_none() {
    let rules: String =
        (0..32).map(|number| format!("  - {{name: r{number}, source: r{number}.md}}\n")).collect();
    let sandbox =
        installed(&format!("gates: {{block_until_tier1: true}}\ntiers:\n  tier1:\n{rules}"));
    for number in 0..32 {
        sandbox.write(&format!("r{number}.md"), "A rule\n");
    }
    let agent = &Agent::started(&sandbox, "claude");
    assert!(agent.is_locked());
    thread::scope(|scope| {
        for number in 0..32 {
            scope.spawn(move || agent.read(format!("r{number}.md")).is_silent());
        }
    });
    assert!(!agent.is_locked());
}

#[test]
fn two_sessions_do_not_affect_each_other() {
    let sandbox = gated("");
    let first = Agent::working(&sandbox, "claude");
    let second = first.in_session("s2");
    second.start("startup");
    second.prompt("mine");
    second.ledger(&["--delta-json", r#"{"model_security_decision": {"decision": "block"}}"#]);
    assert!(!first.is_locked());
    first.prompt("mine too");
    second.start("compact");
    assert_eq!((first.is_locked(), second.is_locked()), (false, true));
    assert_eq!((first.inputs_recorded(), second.inputs_recorded()), (2, 1));
}

#[test]
fn a_start_that_races_the_first_prompt_runs_the_checks_once() {
    let sandbox = gated("checks: [{name: counted, command: echo ran>> runs}]");
    for round in 1..=6 {
        let agent = Agent::new(&sandbox, "copilot").in_session(&format!("s{round}"));
        thread::scope(|scope| {
            scope.spawn(|| agent.start("new"));
            scope.spawn(|| agent.prompt("first"));
        });
        assert_eq!(sandbox.read("runs").lines().count(), round);
        assert!(agent.is_locked() && agent.inputs_recorded() == 1);
    }
}

#[test]
fn a_prompt_that_arrives_twice_counts_once_and_a_repeated_one_twice() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "codex");
    let payload = agent.payload("prompt", json!({"prompt": "same"})).to_string();
    thread::scope(|scope| {
        scope.spawn(|| agent.send_raw("prompt", &payload));
        scope.spawn(|| agent.send_raw("prompt", &payload));
    });
    assert_eq!(agent.inputs_recorded(), 1);
    agent.prompt("same");
    assert_eq!(agent.inputs_recorded(), 2);
}

#[cfg(unix)]
mod with_a_posix_shell {
    use std::io::Write;
    use std::process::Stdio;

    use super::*;
    use crate::support::wait_until;

    #[test]
    fn entries_at_two_scopes_run_checks_once_and_count_one_retry() {
        let sandbox = gated(
            "checks: [{name: slow, command: 'echo >> starts; sleep 2'}]\n\
             stop: {max_retries: 3, shutdown_steps: [{name: slow, command: 'echo >> stops; sleep 2; echo no'}]}",
        );
        let agent = Agent::new(&sandbox, "claude");
        let twice = |send: &(dyn Fn() -> String + Sync)| {
            thread::scope(|scope| {
                [scope.spawn(send), scope.spawn(send)].map(|hook| hook.join().unwrap()).concat()
            })
        };
        assert_eq!(twice(&|| agent.start("startup").context()).matches("STARTUP:").count(), 1);
        agent.read("rules.md");
        agent.edit("a.txt", "a");
        assert_eq!(
            twice(&|| agent.stop("done").0.stdout).matches("STOP BLOCKED (1 of 3)").count(),
            1
        );
        assert_eq!((sandbox.read("starts"), sandbox.read("stops")), ("\n".into(), "\n".into()));
        agent.edit("a.txt", "b");
        agent.stop("done").denies("(2 of 3)");
    }

    #[test]
    fn a_killed_lock_holder_blocks_nobody() {
        let sandbox = gated(
            "checks: [{name: slow, command: 'test -e pid || { echo $$ > pid; exec sleep 600; }'}]",
        );
        let mut hook = sandbox.command(sandbox.runtime_path());
        let mut holder =
            hook.args(["hook", "claude", "session-start"]).stdin(Stdio::piped()).spawn().unwrap();
        holder.stdin.take().unwrap().write_all(br#"{"session_id": "s1"}"#).unwrap();
        wait_until(|| !std::fs::read(sandbox.path("pid")).unwrap_or_default().is_empty());
        holder.kill().unwrap();
        holder.wait().unwrap();
        let is_locked = Agent::new(&sandbox, "claude").is_locked();
        sandbox.command("sh").args(["-c", "kill $(cat pid)"]).status().unwrap();
        assert!(is_locked);
    }
}
