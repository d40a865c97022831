//! Starts, resumes, and every way that a context is lost.

use std::io::Write;

use serde_json::json;

use super::agent::Agent;
use super::{HOOKED, LOCKED, ONE_RULE, gated};
use crate::support::assert_lacks;

const RESET: &str = "CONTEXT RESET DETECTED";
const COUNTED_CHECK: &str = "checks: [{name: counted, command: echo ran>> runs}]\n";

#[test]
fn clear_and_compaction_re_arm_and_resume_does_not() {
    let sandbox = gated("");
    for platform in ["claude", "codex", "custom"] {
        let agent = Agent::working(&sandbox, platform);
        assert_lacks(&agent.start("resume").says("STARTUP: ghost-setup is on.").context(), RESET);
        assert!(!agent.is_locked());
        for source in ["compact", "clear"] {
            agent.start(source).says(RESET);
            assert!(agent.is_locked());
            agent.read("rules.md");
            assert_lacks(&agent.prompt("on").context(), RESET);
        }
    }
}

#[test]
fn resume_asks_only_for_a_rule_that_is_new() {
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    let config = super::ONE_RULE.replace("gates:", "    - {name: extra, source: extra.md}\ngates:");
    sandbox.write("extra.md", "More\n").write("startup-config.yaml", config);
    agent.start("resume");
    agent.shell("ls").denies("Still need to read: extra\n");
}

#[test]
fn compaction_leaves_a_running_subagents_reads_alone() {
    let sandbox = gated("");
    let parent = Agent::working(&sandbox, "claude");
    let subagent = parent.subagent("one");
    subagent.read("rules.md");
    parent.start("compact");
    assert_eq!((parent.is_locked(), subagent.is_locked()), (true, false));
}

#[test]
fn a_reset_with_no_channel_is_announced_at_the_next_event_that_has_one() {
    let sandbox = gated("");
    for platform in ["copilot", "cursor"] {
        let agent = Agent::working(&sandbox, platform);
        agent.send("compact", json!({"trigger": "auto"})).is_silent();
        let denied = agent.shell("ls");
        denied.denies(LOCKED);
        let said =
            denied.context() + &agent.read("rules.md").context() + &agent.prompt("on").context();
        assert_eq!(said.matches(RESET).count(), 1, "{platform}");
    }
}

#[test]
fn without_a_start_event_the_gate_is_armed_and_a_late_one_changes_nothing() {
    let sandbox = gated(COUNTED_CHECK);
    sandbox.setup(&["trust", "--yes"]).success();
    for (number, platform) in (1..).zip(HOOKED) {
        let agent = Agent::new(&sandbox, platform);
        assert!(agent.is_locked(), "{platform}");
        agent.read("rules.md");
        agent.start("startup").says("STARTUP: 1 OK");
        assert!(!agent.is_locked(), "{platform}");
        assert_eq!(sandbox.read("runs").lines().count(), number);
    }
}

#[test]
fn gemini_is_told_again_at_its_first_prompt() {
    let sandbox = gated("");
    let agent = Agent::new(&sandbox, "gemini");
    agent.start("clear");
    agent.prompt("one").says(RESET).says("STARTUP: ghost-setup is on.").says("rules.md");
    assert_lacks(&agent.prompt("two").context(), RESET);
}

#[test]
fn gemini_is_re_armed_once_by_a_real_compression_only() {
    let sandbox = gated("");
    let path = sandbox.base.join("chat.jsonl");
    let append = |text: String| {
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(&path)
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    };
    let content = json!([{"text": "Got it. Thanks for the additional context!"}]);
    let marker = format!("{}\n", json!({"type": "gemini", "content": content}));
    append(marker.clone());
    let agent = Agent::new(&sandbox, "gemini").with("transcript_path", json!(path));
    agent.prompt("begin");
    agent.read("rules.md");

    append(format!("{}\n", json!({"type": "user", "content": content})));
    append(format!("{}\n", json!({"type": "gemini", "content": marker.repeat(1000)})));
    append(marker[..20].to_owned());
    assert!(!agent.is_locked());
    append(marker[20..].to_owned());
    assert!(agent.is_locked());
    agent.read("rules.md").says(RESET);
    assert!(!agent.is_locked());
}

#[test]
fn custom_agents_are_reset_by_a_new_conversation_or_a_wiped_transcript() {
    let sandbox = gated("");
    sandbox.write("chat.jsonl", "{\"role\": \"user\"}\n");
    let wipes = [
        ("conversation_id", json!("second")),
        ("transcript", json!([{"role": "user"}])),
        ("transcript_path", json!(sandbox.path("chat.jsonl"))),
    ];
    for (key, value) in wipes {
        let agent = Agent::new(&sandbox, "custom").in_session(key).with("conversation_id", "first");
        agent.read("rules.md");
        for _ in 0..5 {
            agent.prompt("work");
        }
        let wiped = agent.with(key, value);
        wiped.prompt("fresh").says(RESET);
        assert!(wiped.is_locked());
        assert_lacks(&wiped.prompt("next").context(), RESET);
    }
}

#[test]
fn a_long_session_never_sees_a_false_reset() {
    let sandbox = gated("");
    sandbox
        .write("long.jsonl", "{\"type\": \"user\"}\n".repeat(3))
        .write("odd.log", "not JSON\n")
        .write("empty", "");
    let cases = [
        ("custom", "long.jsonl"),
        ("custom", "odd.log"),
        ("custom", "missing"),
        ("claude", "empty"),
    ];
    for (platform, transcript) in cases {
        let agent = Agent::working(&sandbox, platform)
            .with("transcript_path", json!(sandbox.path(transcript)));
        for _ in 0..8 {
            assert_lacks(&agent.prompt("work").context(), RESET);
        }
        assert!(!agent.is_locked());
    }
}

#[test]
fn a_subagent_that_was_compacted_is_locked_told_and_given_the_recap() {
    let sandbox = gated("");
    for (platform, event) in
        [("claude", "session-start"), ("codex", "compact"), ("copilot", "compact")]
    {
        let parent = Agent::working(&sandbox, platform);
        parent.ledger(&["--goal", "export CSV"]);
        let subagent = parent.subagent("one");
        subagent.read("rules.md");
        let told = subagent.send(event, json!({"source": "compact"})).context();
        let denied = subagent.shell("make");
        denied.denies(LOCKED);
        let told = told + &denied.context();
        assert!(told.contains(RESET) && told.contains("export CSV"), "{platform}: {told}");
        assert!(!parent.is_locked());
    }
}

#[test]
fn resume_asks_for_a_rule_whose_name_now_stands_for_another_file() {
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    sandbox
        .write("new.md", "New")
        .write("startup-config.yaml", ONE_RULE.replace("rules.md", "new.md"));
    agent.start("resume").says("new.md (1 line, core)");
    assert!(agent.is_locked());
}

#[test]
fn a_custom_agent_that_names_only_conversations_is_told_of_each_new_one() {
    let sandbox = gated("");
    let agent = Agent::new(&sandbox, "custom").with("session_id", json!(null));
    assert_lacks(&agent.with("conversation_id", "one").prompt("a").context(), RESET);
    agent.with("conversation_id", "two").prompt("b").says(RESET);
}
