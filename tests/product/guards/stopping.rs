//! The stop, as the backstop for what no tool call showed.

use insta::assert_snapshot;

use super::{GUARDS, guarded};
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::expect_warnings;

/// The hooks see only `make`, while `script` does the work.
fn hidden(agent: &Agent<'_>, script: &str) {
    assert_eq!(agent.shell("make").denial(), None);
    agent.sandbox.script(script);
}

#[test]
fn forbidden_text_blocks_until_it_is_taken_out() {
    let sandbox = guarded();
    sandbox.write("src/mine.ts", "console.log('the user wrote this')\n");
    let agent = Agent::working(&sandbox, "claude");
    hidden(
        &agent,
        "echo 'b()' >> src/mine.ts; echo 'console.log(1)' | tee notes.md >> src/app.ts; git commit -qam a",
    );
    assert_snapshot!(agent.shown(&agent.stop("Done.")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by GUARD `console\.log\(`. Put this right before you finish:
      |   - GUARD `console\.log\(`: adding a line that matches `console\.log\(` to `src/**` is not allowed, and this turn added src/app.ts:3. Take that out. Use the logger.
    ----- exit code 0
    "#);
    hidden(&agent, "echo 'console.log(1)' > src/app.ts");
    agent.stop("Done.").is_silent();
}

#[test]
fn lines_and_files_that_were_moved_or_checked_out_are_not_the_turns() {
    let sandbox = guarded();
    sandbox.script("git switch -qc other && echo 'console.log(2)' | tee src/b.ts > src/generated/api.ts && git add -A && git commit -qm b && git switch -q -");
    let agent = Agent::working(&sandbox, "claude");
    hidden(&agent, "git switch -q other && git mv src/app.ts src/main.ts");
    agent.stop("Done.").is_silent();
}

#[test]
fn a_guarded_file_that_a_program_changed_is_only_reported() {
    let sandbox = guarded();
    let agent = Agent::working(&sandbox, "claude");
    hidden(&agent, "echo new > src/generated/api.ts");
    let _warnings = expect_warnings(&["a command changed guarded files (src/generated/api.ts)"]);
    assert_snapshot!(agent.shown(&agent.stop("Done.")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: a command changed guarded files (src/generated/api.ts)
    ----- stderr
    ghost-setup: a command changed guarded files (src/generated/api.ts)
    ----- exit code 0
    ");
    agent.prompt("thanks");
    agent.stop("You are welcome.").is_silent();
}

#[test]
fn a_turn_cannot_loosen_its_guards_and_cannot_be_held_for_ever() {
    let sandbox = guarded();
    let agent = Agent::working(&sandbox, "claude");
    hidden(&agent, "echo 'console.log(2)' > src/b.ts; echo 'gates: {}' > startup-config.yaml");
    agent.shell("git push -f").denies("GUARD:");
    agent.start("compact");
    agent.stop("Done.").denies("src/b.ts:1");
    let _warnings =
        expect_warnings(&["the agent was allowed to stop", "changed its own rules or settings"]);
    assert_snapshot!(agent.shown(&agent.stop("Done.")), @r"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: the agent was allowed to stop after 1 blocked stop(s), in spite of GUARD `console\.log\(`. Still failing:
      |   - GUARD `console\.log\(`: adding a line that matches `console\.log\(` to `src/**` is not allowed, and this turn added src/b.ts:1. Take that out. Use the logger.
      | ghost-setup: this turn changed its own rules or settings (startup-config.yaml), which applies from the next prompt
    ----- stderr
    ghost-setup: the agent was allowed to stop after 1 blocked stop(s), in spite of GUARD `console\.log\(`. Still failing:
      - GUARD `console\.log\(`: adding a line that matches `console\.log\(` to `src/**` is not allowed, and this turn added src/b.ts:1. Take that out. Use the logger.
    ghost-setup: this turn changed its own rules or settings (startup-config.yaml), which applies from the next prompt
    ----- exit code 0
    ");
}

#[test]
fn outside_git_only_new_text_blocks() {
    let sandbox = committed(GUARDS);
    sandbox.write("src/a.ts", "console.log(1)\n").script("rm -rf .git");
    let agent = Agent::working(&sandbox, "claude");
    hidden(&agent, "echo 'console.log(2)' >> src/a.ts");
    agent.stop("Done.").denies("this turn added src/a.ts:2.");
}

#[test]
fn a_tier_2_rule_is_named_before_a_write_or_else_at_the_stop() {
    let sandbox = committed("");
    let config = "tiers: {tier2: [{name: api, source: rules.md, paths: 'src/api/**, *.proto'}]}\ngates: {tier2_keyword_scan: true}";
    sandbox.write("startup-config.yaml", config).write("src/api/a.ts", "a").commit_all();
    let agent = Agent::started(&sandbox, "claude");
    agent.shell("sed -i s/a/b/ src/api/a.ts").denies("These rules apply to this call: api");
    agent
        .before("mcp__fs__write_file", serde_json::json!({"path": "b/c.proto"}))
        .denies("These rules apply to this call: api");
    hidden(&agent, "echo b > src/other.ts");
    agent.stop("Done.").is_silent();

    hidden(&agent, "echo b > src/api/a.ts");
    assert_snapshot!(agent.shown(&agent.stop("Done.")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by unread rules. Put this right before you finish:
      |   - unread rules: this turn changed src/api/a.ts. Read each file in full, and make sure that your changes keep to them:
      |   - [PROJECT]/rules.md (4 lines, api)
    ----- exit code 0
    "#);
    agent.read("rules.md");
    agent.stop("Done.").is_silent();
}
