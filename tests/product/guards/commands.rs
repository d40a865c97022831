//! Command and tool guards, their three actions, and the commands that explain them.

use insta::assert_snapshot;
use serde_json::json;

use super::guarded;
use crate::hooks::HOOKED;
use crate::hooks::agent::Agent;
use crate::support::{assert_contains, assert_lacks, expect_warnings, files_under};

const FORCE: &str =
    "GUARD: `git push --force|-f` is not allowed. Use --force-with-lease.\nIt matched: git push -f";

#[test]
fn each_action_has_its_reply() {
    let sandbox = guarded();
    let agent = Agent::working(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.shell("git push -f")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: `git push --force|-f` is not allowed. Use --force-with-lease.
      | It matched: git push -f
      | Nothing in this call was run. Do not try to get around this. If the task needs it, tell the user.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.shell("npm publish")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "ask"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: `npm publish` needs the user's approval. A release needs a person.
      | It matched: npm publish
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.shell("npm i left-pad")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | GUARD WARNING: `npm install|i` is discouraged. We prefer pnpm.
    hookSpecificOutput.hookEventName: "PreToolUse"
    ----- exit code 0
    "#);

    let cannot_ask = Agent::working(&sandbox, "codex");
    assert_snapshot!(cannot_ask.shown(&cannot_ask.shell("npm publish")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | GUARD: `npm publish` needs the user's approval. A release needs a person.
      | It matched: npm publish
      | Nothing in this call was run. No approval prompt can be shown here, so ask the user to do it themselves.
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: `npm publish` needs the user's approval. A release needs a person.
      | It matched: npm publish
      | Nothing in this call was run. No approval prompt can be shown here, so ask the user to do it themselves.
    ----- exit code 0
    "#);
}

#[test]
fn each_kind_of_guard_says_what_it_matched() {
    let sandbox = guarded();
    let agent = Agent::working(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.ask_to_write("src/generated/api.ts", "console.log(2)")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: changing `src/generated/**`, `uv.lock` is not allowed. Run make gen.
      | It matched: src/generated/api.ts
      | GUARD: adding a line that matches `console\.log\(` to `src/**` is not allowed. Use the logger.
      | It matched: src/generated/api.ts: console.log(2)
      | Nothing in this call was run. Do not try to get around this. If the task needs it, tell the user.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.ask_to_read(".env")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: reading `.env*`, `~/.ssh/**` (except `.env.example`) is not allowed.
      | It matched: .env
      | Nothing in this call was run. Do not try to get around this. If the task needs it, tell the user.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.shell("grep -r A= .")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: reading `.env*`, `~/.ssh/**` (except `.env.example`) is not allowed.
      | It matched: .env
      | Nothing in this call was run. The search would print from a guarded file. Run it again with --exclude=.env
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.before("mcp__db__drop_table", json!({}))), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: the tool `mcp__db__drop*` (keep-data) is not allowed.
      | It matched: mcp__db__drop_table
      | Nothing in this call was run. Do not try to get around this. If the task needs it, tell the user.
    ----- exit code 0
    "#);
}

#[test]
fn every_agent_is_denied_and_told_why_whatever_it_has_read() {
    let sandbox = guarded();
    for platform in HOOKED {
        // This session has had no start, and its gate is locked.
        let agent = Agent::new(&sandbox, platform);
        assert!(agent.shell("git add . && git push -f").denies(FORCE).starts_with("GUARD:"));
        let agent = Agent::working(&sandbox, platform);
        agent.shell("bash -lc 'git push -f'").denies(FORCE);
        agent.subagent("helper").shell("git push -f").denies(FORCE);
        assert_eq!(agent.shell("git commit -m 'never git push -f' && git push").denial(), None);
    }
}

#[test]
fn ask_denies_where_the_client_cannot_ask_and_warn_only_tells() {
    let sandbox = guarded();
    for platform in HOOKED {
        let agent = Agent::working(&sandbox, platform);
        let asked = agent.shell("npm publish");
        if ["claude", "copilot"].contains(&platform) {
            assert_eq!(asked.decision().as_deref(), Some("ask"));
            assert_contains(
                &asked.0.stdout,
                "needs the user's approval. A release needs a person.",
            );
        } else {
            assert_contains(
                &asked.denies("A release needs a person."),
                "ask the user to do it themselves",
            );
        }
        agent.shell("npm publish; git push -f").denies(FORCE);

        let warned = agent.shell("npm i left-pad");
        assert_eq!(warned.decision(), None);
        // Some agents pass on no text before a tool.
        let afterwards =
            agent.after(agent.shell_tool(), json!({"command": "npm i"}), agent.result("ok"));
        assert_contains(
            &(warned.context() + &afterwards.context()),
            "GUARD WARNING: `npm install|i` is discouraged. We prefer pnpm.",
        );
    }
}

#[test]
fn one_tool_guard_fits_each_agents_spelling() {
    let sandbox = guarded();
    for (platform, prefix) in
        [("claude", "mcp__db__"), ("codex", "mcp__db__"), ("gemini", "mcp_db_"), ("copilot", "db-")]
    {
        let agent = Agent::working(&sandbox, platform);
        agent
            .before(&format!("{prefix}drop_table"), json!({}))
            .denies("the tool `mcp__db__drop*` (keep-data)");
        assert_eq!(agent.before(&format!("{prefix}query"), json!({"sql": "drop"})).denial(), None);
    }
}

#[test]
fn a_powershell_tool_is_read_as_powershell() {
    let sandbox = guarded();
    let run = |command| {
        Agent::working(&sandbox, "claude").before("PowerShell", json!({ "command": command }))
    };
    run("cd C:\\shop\\; if ($?) { git push -f }").denies(FORCE);
    run("git commit -m \"no `\"; git push -f; `\"\"").is_silent();
}

#[test]
fn the_log_names_guards_and_unparsed_commands_and_keeps_nothing_of_a_call() {
    let sandbox = guarded();
    let agent = Agent::working(&sandbox, "gemini");
    for command in [
        "git push -f CANARY",
        "npm i CANARY",
        "echo 'console.log(CANARY)' > src/CANARY.ts",
        "echo 'CANARY",
    ] {
        agent.shell(command);
    }
    let log = sandbox.runtime(&["log", "--platform", "gemini"]).success().stdout;
    assert_contains(&log, "GUARD: `git push --force|-f` is not allowed");
    assert_contains(&log, "could not be parsed");
    for file in files_under(&sandbox.path(".tmp")) {
        assert_lacks(&String::from_utf8_lossy(&std::fs::read(file).unwrap()), "CANARY");
    }
}

#[test]
fn guard_test_and_list_explain_them_on_both_stores() {
    let sandbox = guarded();
    for store in ["yaml", "sqlite"] {
        sandbox.setup(&["upgrade", "--store", store, "--yes"]).success();
        let tests = [
            "guard test -- rm uv.lock",
            "guard test 'npm publish'",
            "guard test 'touch made'",
            "guard test 'touch made' --json",
            "guard test 'make && git push -f' --json",
        ];
        insta::allow_duplicates! {
            assert_snapshot!(sandbox.transcript(&["guard list"]), @r"
            $ ghost-runtime guard list
            ----- stdout
            deny  `git push --force|-f`
                  Use --force-with-lease.
            ask   `npm publish`
                  A release needs a person.
            warn  `npm install|i`
                  We prefer pnpm.
            deny  changing `src/generated/**`, `uv.lock`
                  Run make gen.
            deny  reading `.env*`, `~/.ssh/**` (except `.env.example`)
            deny  adding a line that matches `console\.log\(` to `src/**`
                  Use the logger.
            deny  the tool `mcp__db__drop*` (keep-data)
            ----- exit code 0
            ");
            assert_snapshot!(sandbox.transcript(&tests), @r#"
            $ ghost-runtime guard test -- rm uv.lock
            ----- stdout
            deny
            GUARD: changing `src/generated/**`, `uv.lock` is not allowed. Run make gen.
            It matched: uv.lock
            ----- exit code 1

            $ ghost-runtime guard test 'npm publish'
            ----- stdout
            ask
            GUARD: `npm publish` needs the user's approval. A release needs a person.
            It matched: npm publish
            ----- exit code 0

            $ ghost-runtime guard test 'touch made'
            ----- stdout
            allow: no guard matches.
            ----- exit code 0

            $ ghost-runtime guard test 'touch made' --json
            ----- stdout
            {
              "decision": "allow",
              "guards": [],
              "parsed": true
            }
            ----- exit code 0

            $ ghost-runtime guard test 'make && git push -f' --json
            ----- stdout
            {
              "decision": "deny",
              "guards": [
                {
                  "action": "deny",
                  "command": "git push --force|-f",
                  "constraint": null,
                  "guard": "git push --force|-f",
                  "kind": "command",
                  "matched": "git push -f",
                  "reason": "Use --force-with-lease."
                }
              ],
              "parsed": true
            }
            ----- exit code 1
            "#);
        }
        assert!(!sandbox.path("made").exists());
        let asked = sandbox.runtime(&["guard", "test", "npm publish", "--json"]).success().json();
        assert_eq!(asked["decision"], "ask");
        let listed = sandbox.runtime(&["guard", "list", "--json"]).success().json();
        assert_eq!(listed.as_array().unwrap().len(), 7);
        assert_eq!(listed[6]["guard"], "keep-data");
        Agent::started(&sandbox, "claude").in_session(store).shell("git push -f").denies(FORCE);
    }
}

#[test]
fn the_database_takes_guards_that_work_and_applies_them_from_the_next_prompt() {
    let sandbox = guarded();
    sandbox.setup(&["upgrade", "--store", "sqlite", "--yes"]).success();
    let agent = Agent::working(&sandbox, "claude");
    let set = |key, value| sandbox.runtime(&["config", "set", key, value]);
    assert_contains(&set("guards", "[{text: 'a('}]").exits(1).stderr, "not a valid regex");
    set("proofs", "[{name: tests, command: 'true'}]").success();
    set("guards", "[{command: git tag, unless_proven: tests}]").success();
    agent.shell("git push -f").denies(FORCE);
    let _warnings = expect_warnings(&["the config has changed"]);
    agent.prompt("go on");
    agent.shell("git tag v1").denies("GUARD: `git tag`");
    assert_lacks(&agent.shell("git push -f").0.stdout, "GUARD");
}
