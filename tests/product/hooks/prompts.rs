use insta::assert_snapshot;

use super::agent::Agent;
use super::gated;
use crate::support::assert_lacks;

#[test]
fn unread_files_are_listed_until_they_are_read() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.prompt("one")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | STARTUP INCOMPLETE: 1 rule file unread. Read each file in full, before responding:
      |   - [PROJECT]/rules.md (4 lines, core)
      | session-intent-analyzer: record a task's intent in your own words, with no secrets. Do it in the same reply as your first real tool call. A question needs no record.
      |   ~/.local/bin/ghost-runtime ledger --platform claude --session-id s1
      |   --goal 'TEXT' --constraint 'TEXT' --criterion 'ID=a result to check' (--help has more)
      | --forbid 'COMMAND' or --forbid-edit 'GLOB' after a constraint enforces it. To prove a criterion, write `prove` for `ledger`, and add --criterion ID -- COMMAND.
    hookSpecificOutput.hookEventName: "UserPromptSubmit"
    ----- exit code 0
    "#);
    agent.read("rules.md");
    assert_snapshot!(agent.shown(&agent.prompt("two")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | session-intent-analyzer: if intent changed, record it beside your next tool call (--goal, --constraint, --criterion, --decision, --correction):
      | ~/.local/bin/ghost-runtime ledger --platform claude --session-id s1
    hookSpecificOutput.hookEventName: "UserPromptSubmit"
    ----- exit code 0
    "#);
}

#[test]
fn failures_are_raised_once_after_startup_and_warnings_never() {
    let sandbox = gated(
        "checks: [{name: disk, command: exit 1}, {name: nice, command: exit 1, optional: true}]",
    );
    let agent = Agent::started(&sandbox, "claude");
    assert_lacks(&agent.prompt("early").context(), "ACTION REQUIRED");
    agent.read("rules.md");
    assert_snapshot!(agent.shown(&agent.prompt("one")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | ACTION REQUIRED: 1 check failed at the start. Fix that or tell the user before you go on.
      | [FAIL] disk: exit code 1
      | session-intent-analyzer: if intent changed, record it beside your next tool call (--goal, --constraint, --criterion, --decision, --correction):
      | ~/.local/bin/ghost-runtime ledger --platform claude --session-id s1
    hookSpecificOutput.hookEventName: "UserPromptSubmit"
    ----- exit code 0
    "#);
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
fn a_health_warning_says_what_to_do() {
    let sandbox = gated("  prompt_health_warnings: [2]\n");
    let agent = Agent::working(&sandbox, "claude");
    agent.prompt("one");
    assert_snapshot!(agent.shown(&agent.prompt("two")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | CONTEXT HEALTH: 2 prompts in this context. Save the work so far, and suggest /clear to the user.
      | session-intent-analyzer: if intent changed, record it beside your next tool call (--goal, --constraint, --criterion, --decision, --correction):
      | ~/.local/bin/ghost-runtime ledger --platform claude --session-id s1
    hookSpecificOutput.hookEventName: "UserPromptSubmit"
    ----- exit code 0
    "#);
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
