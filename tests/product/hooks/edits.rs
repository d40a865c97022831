use insta::assert_snapshot;

use super::agent::Agent;
use super::{HOOKED, gated};

const GUIDE: &str =
    "# Rollback\n## Staging\nHow we deploy to staging and how a rollback works, at length.";

#[test]
fn rule_zero_speaks_once_per_pair_of_files() {
    let sandbox = gated("rule_zero: {consolidated_files: {'*.md': [deploy]}}\nundo: false");
    for platform in HOOKED {
        sandbox.write("docs/guide.md", GUIDE);
        let agent = Agent::working(&sandbox, platform);
        agent.edit("docs/notes.md", "deploy rollback staging").is_silent();
        agent.edit("docs/notes.md", GUIDE).says("RULE ZERO");
        agent.edit("docs/notes.md", GUIDE).is_silent();
        agent.edit("docs/guide.md", GUIDE).is_silent();
    }
}

#[test]
fn rule_zero_and_the_save_reminder_can_come_together() {
    let sandbox = gated(
        "rule_zero: {consolidated_files: {'*.md': [deploy]}}\nedits: {save_reminder_every: 1}",
    );
    sandbox.write("docs/guide.md", GUIDE);
    let agent = Agent::working(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.edit("docs/notes.md", GUIDE)), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | RULE ZERO: docs/notes.md overlaps with docs/guide.md (deploy, rollback, staging). If they cover one subject, keep it in one file.
      | SAVE REMINDER: 1 edits this session. Write down your progress and decisions, so that they are not lost with this context.
    hookSpecificOutput.hookEventName: "PostToolUse"
    ----- exit code 0
    "#);
}

#[test]
fn edits_are_logged_and_every_nth_brings_a_reminder() {
    let sandbox = gated("edits: {log: true, save_reminder_every: 2}");
    let agent = Agent::working(&sandbox, "gemini");
    agent
        .after("replace", serde_json::json!({"file_path": "x"}), serde_json::json!({"error": {}}))
        .is_silent();
    agent.edit("a.txt", "a").is_silent();
    agent.edit("src/b.txt", "b").says("SAVE REMINDER: 2 edits");
    agent.edit("a.txt", "c").is_silent();
    let log = std::fs::read_to_string(agent.state_path("gate/journal.jsonl")).unwrap();
    let files: Vec<_> = log
        .lines()
        .filter(|line| line.contains("edited"))
        .map(|line| {
            serde_json::from_str::<serde_json::Value>(line).unwrap()["edited"]["file"].take()
        })
        .collect();
    assert_eq!(files, ["a.txt", "src/b.txt", "a.txt"]);
}
