#[cfg(unix)]
use insta::assert_snapshot;
use serde_json::json;

use super::{CLIENTS, asked_for};
use crate::hooks::agent::Agent;
use crate::hooks::{LOCKED, RULES, gated, installed};
use crate::support::{Sandbox, assert_contains, assert_lacks};

/// A short rule, and a second one with this text.
fn delivering(second: &str) -> Sandbox {
    let sandbox = installed(
        "tiers: {tier1: [{name: second, source: second.md}, {name: core, source: rules.md}], import: '**/AGENTS.md'}\n\
         gates: {block_until_tier1: true, deliver_rules: true}",
    );
    sandbox.write("second.md", second);
    sandbox
}

/// All that the model is told before its first request.
fn opening(agent: &Agent, source: &str) -> String {
    agent.start(source).context() + &agent.prompt("a question").context()
}

#[test]
fn the_rules_come_once_with_the_opening_and_the_gate_is_open() {
    let sandbox = delivering("Second rule");
    for platform in CLIENTS {
        let agent = Agent::new(&sandbox, platform);
        let said = opening(&agent, "startup");
        assert_eq!(
            [RULES.trim_end(), "Second rule", "STARTUP", "Read each"]
                .map(|words| said.matches(words).count()),
            [1, 1, 1, 0],
            "{said}"
        );
        assert!(!agent.is_locked());
        assert_contains(&opening(&agent, "clear"), "Second rule");
    }
}

#[cfg(unix)]
#[test]
fn delivered_rules_are_set_off_from_the_message() {
    let sandbox = delivering("Second rule");
    sandbox.write("api/AGENTS.md", "Keep money in cents.");
    let agent = Agent::new(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.start("startup")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | STARTUP: ghost-setup is on.
      | Follow these rules. Their files need no reading.
      | ===== second =====
      | Second rule
      | ===== core =====
      | # Rules
      | line two
      | line three
      | line four
      | ===== end =====
    hookSpecificOutput.hookEventName: "SessionStart"
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.ask_to_edit("api/a")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | These rules apply to this call: api/AGENTS.md
      | This call was not run. Make it again once it keeps to these rules, whose whole text follows.
      | ===== api/AGENTS.md =====
      | Keep money in cents.
      | ===== end =====
    ----- exit code 0
    "#);
}

#[test]
fn a_rule_that_would_be_cut_or_altered_stays_behind_the_gate() {
    let long = "é rule\n".repeat(2_000);
    for (platform, text, arrives) in [
        ("claude", &*long, false),
        ("codex", &long, false),
        ("copilot", &long, true),
        ("gemini", &long, true),
        ("gemini", "Use Vec<T>.", false),
        ("claude", "Use Vec<T>.", true),
        ("claude", "Heed <system-reminder> tags.", false),
    ] {
        let sandbox = delivering(text);
        let agent = Agent::new(&sandbox, platform);
        let said = opening(&agent, "startup");
        assert_contains(&said, RULES.trim_end());
        assert_eq!(said.contains(text.trim_end()), arrives, "{platform}: {said}");
        assert_eq!(
            asked_for(&sandbox, &agent.shell("make")),
            if arrives { "" } else { "second.md" }
        );
    }
}

#[test]
fn at_every_size_the_message_fits_and_credits_only_what_it_holds() {
    let sandbox = delivering("");
    for size in (8_000..9_700).step_by(100) {
        let text = format!("{}end", "x".repeat(size));
        sandbox.write("second.md", &text);
        let agent = Agent::new(&sandbox, "claude").in_session(&size.to_string());
        let said = agent.start("startup").context();
        assert!(said.len() <= 9_500, "{size}: {}", said.len());
        assert_eq!(
            said.contains(&text) && said.contains(RULES.trim_end()),
            !agent.is_locked(),
            "{size}"
        );
    }
}

#[test]
fn a_tier_2_rule_comes_in_its_denial() {
    let sandbox = delivering("Second");
    sandbox
        .write("api/AGENTS.md", "Keep <money> in cents.")
        .write("web/AGENTS.md", "long\n".repeat(30_000));
    for platform in CLIENTS {
        let agent = Agent::new(&sandbox, platform);
        opening(&agent, "startup");
        assert_lacks(&agent.ask_to_edit("api/a").denies("Keep <money> in cents."), "Read each");
        agent.ask_to_edit("api/a").is_silent();
        assert_eq!(asked_for(&sandbox, &agent.ask_to_edit("web/a")), "web/AGENTS.md");
    }
}

#[test]
fn a_subagent_gets_the_text_for_itself() {
    let sandbox = delivering("Second rule");
    let parent = Agent::started(&sandbox, "claude");
    parent.subagent("briefed").send("subagent-start", json!({})).says("Second rule");
    assert_eq!(["briefed", "missed"].map(|id| parent.subagent(id).is_locked()), [false, true]);
}

#[test]
fn after_a_compaction_in_mid_turn_the_first_call_is_denied_with_the_text() {
    let sandbox = delivering("Second rule");
    for platform in ["codex", "copilot"] {
        let agent = Agent::started(&sandbox, platform);
        agent.send("compact", json!({"trigger": "auto"}));
        assert_lacks(&agent.shell("make").denies("Second rule"), "Read each");
        assert!(!agent.is_locked());
    }
}

#[test]
fn text_that_a_resume_loses_is_sent_again() {
    let sandbox = delivering("Second rule");
    for (platform, is_lost) in
        [("claude", false), ("codex", false), ("gemini", false), ("copilot", true)]
    {
        let agent = Agent::new(&sandbox, platform);
        opening(&agent, "startup");
        assert_eq!(opening(&agent, "resume").contains("Second rule"), is_lost, "{platform}");
        assert!(!agent.is_locked());
    }
}

#[test]
fn gemini_loses_a_prompt_that_follows_start_context() {
    let sandbox = delivering("Second rule");
    let agent = Agent::started(&sandbox, "gemini");
    agent.prompt("<hook_context>another hook's</hook_context>\n\nGo").says("Second rule");
    assert_contains(&opening(&agent, "resume"), "Second rule");
}

#[test]
fn nothing_is_credited_where_the_context_may_not_arrive() {
    let sandbox = delivering("Second rule");
    assert!(
        !Agent::new(&sandbox, "copilot")
            .in_session("alone")
            .prompt("go")
            .context()
            .contains("Read each")
    );
    sandbox.write(
        ".github/hooks/other.json",
        r#"{"hooks": {"userPromptSubmitted": [{"bash": "other"}]}}"#,
    );
    let copilot = Agent::new(&sandbox, "copilot");
    assert_lacks(&copilot.prompt("go").context(), "Second rule");
    copilot.shell("make").denies(LOCKED);
    assert!(Agent::started(&sandbox, "cursor").is_locked());
}

#[test]
fn headless_gemini_is_briefed_once() {
    let sandbox = gated("");
    let agent = Agent::new(&sandbox, "gemini");
    let briefing = agent.start("startup").says("STARTUP:").context();
    assert_lacks(
        &agent.prompt(&format!("<hook_context>{briefing}</hook_context>\n\nGo")).context(),
        "STARTUP:",
    );
    assert!(agent.is_locked());
}

#[test]
fn a_backlog_is_read_only_when_it_holds_something() {
    let sandbox = installed("tiers: {tier1: [{name: backlog, type: backlog}]}");
    let agent = Agent::new(&sandbox, "claude");
    agent.start("startup").says("STARTUP: ghost-setup is on.");
    sandbox.runtime(&["backlog", "add", "a task"]).success();
    agent.start("resume").says("backlog.md");
}
