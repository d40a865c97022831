//! The runtime's own failures never block work, and are never silent.

use std::io::{Read, Write};
use std::process::Stdio;

use serde_json::json;

use super::agent::{Agent, Reply};
use super::{HOOKED, LOCKED, ONE_RULE, gated, installed};
use crate::support::{assert_contains, expect_warnings, run};

#[track_caller]
fn assert_warns_only(reply: &Reply, wanted: &str) {
    assert_eq!(reply.decision(), None);
    assert_contains(&reply.0.stderr, wanted);
}

#[test]
fn a_bad_config_is_named_blocks_nothing_and_a_fix_needs_no_restart() {
    let _warnings = expect_warnings(&["nothing is enforced"]);
    let sandbox = installed("gates:\n  block_until_tier1: maybe\n");
    for platform in HOOKED {
        let agent = Agent::new(&sandbox, platform);
        let reply = agent.start("startup");
        reply.says("startup-config.yaml:2").says("block_until_tier1").says("nothing is enforced");
        assert_warns_only(&reply, "startup-config.yaml:2");
        assert!(!agent.is_locked());
    }
    let agent = Agent::new(&sandbox, "claude");
    assert_contains(&agent.prompt("still broken").notice(), "startup-config.yaml:2");
    sandbox.write("startup-config.yaml", ONE_RULE);
    agent.prompt("fixed").says("STARTUP: ghost-setup is on.");
    assert!(agent.is_locked() && agent.inputs_recorded() == 2);
}

#[test]
fn bad_payloads_are_reported_and_never_denied() {
    let _warnings = expect_warnings(&["the hook's payload"]);
    let sandbox = gated("");
    let deep = format!("{{\"a\": {}{}}}", "[".repeat(5000), "]".repeat(5000));
    for platform in HOOKED {
        let agent = Agent::started(&sandbox, platform);
        // From Cursor, no payload has a known cause and a message of its own.
        let payloads = ["", "not JSON", "[1]", "{\"cut\": ", &deep];
        for payload in &payloads[usize::from(platform == "cursor")..] {
            assert_warns_only(&agent.send_raw("before-tool", payload), "payload");
        }
        for payload in ["{}", r#"{"tool_name": 5, "session_id": [], "tool_input": "x"}"#] {
            assert_warns_only(&agent.send_raw("before-tool", payload), "names no tool");
            assert_warns_only(&agent.send_raw("after-tool", payload), "names no tool");
        }
    }
}

#[test]
fn odd_but_valid_payloads_are_judged() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    let payload = agent.payload("before-tool", json!({"new_field": {"a": "LONE"}})).to_string();
    agent
        .send_raw("before-tool", format!("\u{feff}{}\r\n", payload.replace("LONE", "\\ud83d")))
        .denies(LOCKED);
    agent
        .before("Write", json!({"file_path": "a", "content": "x".repeat(5_000_000)}))
        .denies(LOCKED);
}

#[test]
fn an_open_pipe_is_answered_at_the_end_of_the_value_or_the_deadline() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    for (payload, wanted) in
        [(agent.payload("before-tool", json!({})).to_string(), LOCKED), (String::new(), "is empty")]
    {
        let mut hook = agent.hook("before-tool");
        let mut child = hook
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut open_pipe = child.stdin.take().unwrap();
        open_pipe.write_all(payload.as_bytes()).unwrap();
        let mut reply = String::new();
        child.stdout.take().unwrap().read_to_string(&mut reply).unwrap();
        assert!(child.wait().unwrap().success());
        assert_contains(&reply, wanted);
    }
}

#[test]
fn unknown_arguments_exit_zero_with_a_warning() {
    let _warnings = expect_warnings(&["does not understand"]);
    let sandbox = gated("");
    let payload = Agent::started(&sandbox, "claude").payload("before-tool", json!({})).to_string();
    for arguments in [
        "",
        "future before-tool",
        "claude future",
        "claude before-tool --future",
        "claude before-tool --root",
    ] {
        let mut hook = sandbox.command(sandbox.runtime_path());
        let reply =
            Reply(run(hook.arg("hook").args(arguments.split_whitespace()), &payload).success());
        assert_warns_only(&reply, "does not understand");
        assert_contains(&reply.notice(), "doctor");
    }
}

#[test]
fn damaged_gate_state_re_arms_a_gate_that_can_be_met() {
    let _warnings = expect_warnings(&["the gate state was damaged"]);
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    for file in ["gate/sentinel.json", "gate/manifest.json"] {
        std::fs::write(agent.state_path(file), "{\"cut").unwrap();
        let reply = agent.shell("ls");
        reply.denies(LOCKED);
        assert_contains(&reply.notice(), "damaged");
        agent.read("rules.md");
        assert!(!agent.is_locked());
    }
}

#[test]
fn state_that_cannot_be_created_blocks_nothing() {
    let _warnings = expect_warnings(&["cannot create the folder"]);
    let sandbox = gated("");
    let _ = std::fs::remove_dir_all(sandbox.path(".tmp"));
    sandbox.write(".tmp", "a file in the way");
    let reply = Agent::new(&sandbox, "claude").shell("ls");
    assert_warns_only(&reply, "session-intent");
    reply.says("session-intent");
}

#[cfg(unix)]
mod with_resource_limits {
    use super::*;

    fn limited(agent: &Agent, limit: &str, event: &str, payload: impl AsRef<[u8]>) -> Reply {
        let script = format!("trap '' XFSZ; ulimit {limit}; {}", agent.stored_command(event));
        Reply(run(agent.sandbox.command("/bin/sh").args(["-c", &script]), payload).success())
    }

    #[test]
    fn a_full_disk_opens_a_gate_that_could_no_longer_be_met() {
        let _warnings = expect_warnings(&["cannot write it"]);
        let sandbox = gated("");
        let agent = Agent::started(&sandbox, "claude");
        let payload = agent.payload("before-tool", json!({})).to_string();
        assert_warns_only(
            &limited(&agent, "-f 0", "before-tool", payload),
            "sentinel.json: cannot write it",
        );
        assert!(agent.is_locked(), "the old state is whole");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn every_limit_gives_its_refusal_under_a_memory_cap() {
        let _warnings = expect_warnings(&["is over the"]);
        const CAP: &str = "-v 400000";
        let sandbox = gated("");
        let agent = Agent::started(&sandbox, "claude");
        let huge = format!("{{\"prompt\": \"{}\"}}", "x".repeat(65 << 20));
        assert_warns_only(&limited(&agent, CAP, "prompt", huge), "over the 64 MB limit");
        let crowded = format!("{{\"a\": [{}0]}}", "0,".repeat(20_000_000));
        assert_warns_only(&limited(&agent, CAP, "prompt", crowded), "500000 values");

        let start = agent.payload("session-start", json!({})).to_string();
        sandbox.write(
            "startup-config.yaml",
            "checks: [{name: flood, command: 'head -c 900000000 /dev/zero'}]",
        );
        limited(&agent, CAP, "session-start", &start).says("STARTUP: 1 OK");
        for file in ["rules.md", "startup-config.yaml"] {
            sandbox.write("startup-config.yaml", ONE_RULE);
            std::fs::File::create(sandbox.path(file)).unwrap().set_len(2 << 30).unwrap();
            let reply = limited(&agent, CAP, "session-start", &start);
            assert_warns_only(&reply, "over the 4 MB limit");
            assert_contains(&reply.notice(), file);
        }
    }
}

#[test]
fn state_in_another_format_is_made_anew_and_re_arms_the_gate() {
    let _warnings = expect_warnings(&["is from another version", "was damaged"]);
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    for file in ["sentinel", "manifest"]
        .map(|name| format!(".tmp/session-intent/claude/s1/gate/{name}.json"))
    {
        for format in [1, 99] {
            sandbox.edit_json(&file, |stored| stored["format"] = format.into());
            assert!(agent.is_locked());
            agent.read("rules.md");
            assert!(!agent.is_locked());
        }
    }
    std::fs::write(agent.state_path("gate/manifest.json"), "{}").unwrap();
    assert!(agent.is_locked(), "a manifest of defaults must not pass for a project with no gate");
}

#[cfg(unix)]
#[test]
fn a_reader_that_has_gone_ends_no_hook_with_a_signal() {
    let sandbox = gated("");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut hook = sandbox.command(sandbox.runtime_path());
    hook.args(["hook", "claude", "session-start"]).stdin(std::process::Stdio::null());
    assert_eq!(hook.stdout(writer).status().unwrap().code(), Some(0));
}
