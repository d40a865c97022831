use super::agent::{Agent, listed};
use super::gated;
use crate::support::assert_lacks;

#[test]
fn unread_files_are_listed_until_they_are_read() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    assert_eq!(
        listed(&agent.prompt("one").says("STARTUP INCOMPLETE: 1").context()),
        [sandbox.path("rules.md")]
    );
    agent.read("rules.md");
    assert_lacks(&agent.prompt("two").context(), "STARTUP");
}

#[test]
fn failures_are_raised_once_after_startup_and_warnings_never() {
    let sandbox = gated(
        "checks: [{name: disk, command: exit 1}, {name: nice, command: exit 1, optional: true}]",
    );
    let agent = Agent::started(&sandbox, "claude");
    assert_lacks(&agent.prompt("early").context(), "ACTION REQUIRED");
    agent.read("rules.md");
    let first = agent.prompt("one");
    first.says("ACTION REQUIRED: 1 infrastructure FAIL(s)").says("[FAIL] disk");
    assert_lacks(&first.context(), "nice");
    assert_lacks(&agent.prompt("two").context(), "ACTION REQUIRED");
}

#[test]
fn health_warnings_come_at_the_configured_counts_of_real_prompts() {
    let sandbox = gated("  prompt_health_warnings: [2, 4]\n");
    let agent = Agent::working(&sandbox, "claude");
    let warned: Vec<_> = (1..=5)
        .map(|count| {
            agent.prompt("<task-notification>done</task-notification>").is_silent();
            agent.prompt("again").context().contains(&format!("CONTEXT HEALTH: {count} prompts"))
        })
        .collect();
    assert_eq!(warned, [false, true, false, true, false]);
    assert_eq!(agent.inputs_recorded(), 6);
}

#[test]
fn the_ledger_command_is_explained_once_per_context() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    agent.read("rules.md");
    let command = "~/.local/bin/ghost-runtime ledger --platform claude --session-id s1";
    let length = || agent.prompt("next").says(command).context().chars().count();
    assert!(length() > 300);
    assert!(length() <= 300);
    agent.start("compact");
    agent.read("rules.md");
    assert!(length() > 300);
}

#[test]
fn intake_keeps_the_digest_and_length_of_the_users_own_words() {
    let sandbox = gated("");
    for (platform, prompt) in
        [("claude", "héllo"), ("gemini", "<hook_context>STARTUP</hook_context>\n\nhéllo")]
    {
        let agent = Agent::started(&sandbox, platform);
        agent.prompt(prompt);
        let event: serde_json::Value = serde_json::from_slice(
            &std::fs::read(agent.state_path("intent-events.jsonl")).unwrap(),
        )
        .unwrap();
        assert_eq!(
            event["input_digest"],
            format!("sha256:{}", ghost_runtime::base::text::sha256_hex("héllo"))
        );
        assert_eq!((&event["input_char_count"], &event["source"]), (&5.into(), &"hook".into()));
    }
}
