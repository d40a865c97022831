use insta::assert_snapshot;
use serde_json::json;

use super::agent::{Agent, listed};
use super::{HOOKED, LOCKED, RULES, gated, installed};
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

#[test]
fn a_fresh_install_gates_every_agent_until_it_reads() {
    let sandbox =
        Sandbox::new().after_init(&["--platform", &HOOKED.join(","), "--no-deliver-rules"]);
    for platform in HOOKED {
        let agent = Agent::started(&sandbox, platform);
        agent.prompt("begin");
        let files = listed(&agent.shell("touch x").denies(LOCKED));
        assert!(files.contains(&sandbox.path("rules/core-rules.md")), "{files:?}");
        for file in files {
            assert!(agent.is_locked(), "{platform}");
            agent.read(file);
        }
        agent.shell("touch x").is_silent();
        agent
            .after(agent.shell_tool(), json!({"command": "touch x"}), agent.result(""))
            .is_silent();
        assert_eq!(agent.inputs_recorded(), 1);
    }
}

#[test]
fn a_locked_gate_lists_the_files_and_show_hands_them_over() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.shell("make")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | Read the project's rules first. Still need to read: core
      | Read each file in full, then try again:
      |   - [PROJECT]/rules.md (4 lines, core)
      | If a read is refused or cut short, run this shell command to be given the text: ~/.local/bin/ghost-runtime show
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.shell("ghost-runtime show")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | This call was not run. In its place, here is the text of the rules that you must follow.
      |
      | ===== core =====
      | # Rules
      | line two
      | line three
      | line four
      |
      | ===== That is all of it. Go on with your work. =====
    ----- exit code 0
    "#);
}

#[test]
fn saving_work_and_recording_intent_pass_a_locked_gate() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    agent
        .shell("git add -A && git commit -m \"$(cat <<'EOF'\nIt's done\nEOF\n)\" 2>&1")
        .is_silent();
    agent.shell("~/.local/bin/ghost-runtime ledger --goal x").is_silent();
    agent.shell("git commit -m x && git status; git push 2>&1 | tail -3").is_silent();
    for command in [
        "git push --force",
        "git push origin HEAD:production",
        "git push --tags",
        "git commit --amend",
        "git commit -m x && rm y",
        "git push; make",
        "git -c a=b commit",
        "cat rules.md",
        "ls",
    ] {
        agent.in_session(command).shell(command).denies(LOCKED);
    }
}

#[cfg(unix)]
#[test]
fn only_a_push_of_the_present_branch_passes_a_locked_gate() {
    let sandbox = super::committed("");
    sandbox.script("git switch -qc fix && git branch production && git tag v1");
    let agent = Agent::started(&sandbox, "claude");
    for command in [
        "git push -u origin fix",
        "git push origin HEAD",
        "git push origin \"$(git branch --show-current)\"",
    ] {
        agent.shell(command).is_silent();
    }
    for command in ["git push origin production", "git push origin v1"] {
        agent.in_session(command).shell(command).denies(LOCKED);
    }
}

#[test]
fn planning_and_answering_pass_a_locked_gate() {
    let sandbox = gated("");
    for tool in ["TaskCreate", "TaskUpdate", "TodoWrite", "StructuredOutput"] {
        Agent::started(&sandbox, "claude").before(tool, json!({})).is_silent();
    }
    Agent::started(&sandbox, "copilot").before("sql", json!({"query": "SELECT 1"})).is_silent();
}

#[test]
fn without_the_setting_nothing_is_denied_but_reads_still_count() {
    let sandbox = installed("tiers: {tier1: [{name: core, source: rules.md}]}");
    let agent = Agent::started(&sandbox, "claude");
    agent.shell("touch x").is_silent();
    agent.prompt("one").says("STARTUP INCOMPLETE");
    agent.read("rules.md");
    assert_lacks(&agent.prompt("two").context(), "STARTUP INCOMPLETE");
}

#[test]
fn a_rule_that_vanishes_does_not_hold_the_gate_shut() {
    let _warnings = expect_warnings(&["can no longer be read"]);
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    std::fs::remove_file(sandbox.path("rules.md")).unwrap();
    assert!(!agent.is_locked());
    sandbox.write("rules.md", RULES);
    assert!(!agent.is_locked(), "once open, it stays open");
}

#[test]
fn subagents_are_briefed_and_gated_on_their_own() {
    let sandbox = gated("");
    for platform in ["claude", "codex", "copilot"] {
        let parent = Agent::working(&sandbox, platform);
        let first = parent.subagent("one");
        let second = parent.subagent("two");
        let briefing = if platform == "copilot" {
            first.prompt("task")
        } else {
            first.send("subagent-start", json!({}))
        };
        assert_eq!(listed(&briefing.context()), [sandbox.path("rules.md")]);
        assert!(first.is_locked());
        first.read("rules.md");
        assert_eq!(
            [&parent, &first, &second].map(Agent::is_locked),
            [false, false, true],
            "{platform}"
        );
        assert_eq!(parent.inputs_recorded(), 1);
    }
}

#[test]
fn an_agent_that_keeps_being_denied_is_handed_the_text() {
    let sandbox = gated("");
    let main = Agent::started(&sandbox, "claude");
    for (agent, commands) in [
        (main.subagent("no-read-tool"), "a b c"),
        (main.in_session("one-call"), "a a a"),
        (main.in_session("several-at-once"), "a b c d e"),
    ] {
        let (first, last) = commands.rsplit_once(' ').unwrap();
        for command in first.split(' ') {
            assert_lacks(&agent.shell(command).denies(LOCKED), "line four");
        }
        agent.shell(last).denies(RULES);
        assert!(!agent.is_locked());
    }
    assert!(main.is_locked());
}

#[test]
fn show_delivers_everything_in_parts_that_fit_before_the_gate_opens() {
    let sandbox = gated("");
    let lines: String = (0..1500).map(|number| format!("règle {number} tient\n")).collect();
    let text = format!("{lines}{}\n", "é".repeat(20_000));
    sandbox.write("rules.md", &text);
    for platform in HOOKED {
        let agent = Agent::started(&sandbox, platform);
        let cap = if platform == "gemini" { 30_000 } else { 10_000 };
        let mut delivered = String::new();
        while agent.is_locked() {
            let part = agent.shell("~/.local/bin/ghost-runtime show").denies("=====");
            assert!(part.len() < cap, "{platform}: {}", part.len());
            delivered += part.split_once(" =====\n").unwrap().1.rsplit_once("\n===== ").unwrap().0;
        }
        assert_eq!(delivered, text, "{platform}");
        assert_eq!(agent.shell("ghost-runtime show").denial(), None);
    }
}

#[test]
fn state_is_not_editable_and_the_user_is_asked_about_the_config() {
    let _warnings = expect_warnings(&["editing a protected file"]);
    let sandbox = gated("");
    for platform in HOOKED {
        let agent = Agent::working(&sandbox, platform);
        agent
            .ask_to_edit("sub/../.tmp/session-intent/x/sentinel.json")
            .denies("Do not edit the session's files");
        agent.ask_to_edit(".tmp/notes.md").is_silent();
        for file in ["startup-config.yaml", ".claude/settings.json"] {
            let reply = agent.ask_to_edit(file);
            assert_eq!(reply.denial(), None);
            match platform {
                "claude" | "copilot" => assert_eq!(reply.decision().as_deref(), Some("ask")),
                _ => assert_contains(&reply.0.stderr, file),
            }
        }
    }
}

#[test]
fn each_kind_of_protected_thing_is_named() {
    let _warnings = expect_warnings(&["editing a protected file"]);
    let sandbox = gated("undo: false");
    let agent = Agent::working(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.ask_to_edit("startup-config.yaml")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "ask"
    hookSpecificOutput.permissionDecisionReason:
      | startup-config.yaml controls what ghost-setup enforces in this project. A change to the config applies from the next prompt.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.ask_to_edit(".tmp/session-intent/notes.md")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | Do not edit the session's files directly. To change the ledger, use `~/.local/bin/ghost-runtime ledger`.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.shell("rm -rf .tmp")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "ask"
    hookSpecificOutput.permissionDecisionReason:
      | .tmp/session-intent controls what ghost-setup enforces in this project. A change to the config applies from the next prompt.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.shell("ghost-setup uninstall --yes")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "ask"
    hookSpecificOutput.permissionDecisionReason:
      | `uninstall` changes ghost-setup's settings, approvals or records for this project.
    ----- exit code 0
    "#);

    let cannot_ask = Agent::working(&sandbox, "codex");
    assert_snapshot!(cannot_ask.shown(&cannot_ask.ask_to_edit(".codex/hooks.json")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | .codex/hooks.json controls what ghost-setup enforces in this project. A change to the config applies from the next prompt. Tell the user that you changed it.
    hookSpecificOutput.hookEventName: "PreToolUse"
    systemMessage:
      | ghost-setup: the agent is editing a protected file. .codex/hooks.json controls what ghost-setup enforces in this project. A change to the config applies from the next prompt.
    ----- stderr
    ghost-setup: the agent is editing a protected file. .codex/hooks.json controls what ghost-setup enforces in this project. A change to the config applies from the next prompt.
    ----- exit code 0
    "#);
}

#[cfg(unix)]
#[test]
fn a_guard_and_the_gate_come_before_the_protection_of_a_file() {
    let sandbox = gated(
        "guards: [{edit: '*.yaml'}, {edit: .agent, action: ask}, {edit: .claude, action: warn}]\nundo: false",
    );
    let agent = Agent::started(&sandbox, "claude");
    assert_snapshot!(agent.shown(&agent.ask_to_edit(".codex/hooks.json")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | Read the project's rules first. Still need to read: core
      | Read each file in full, then try again:
      |   - [PROJECT]/rules.md (4 lines, core)
      | If a read is refused or cut short, run this shell command to be given the text: ~/.local/bin/ghost-runtime show
    ----- exit code 0
    "#);
    agent.read("rules.md");
    assert_snapshot!(agent.shown(&agent.ask_to_edit("startup-config.yaml")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: changing `*.yaml` is not allowed.
      | It matched: startup-config.yaml
      | Nothing in this call was run. Do not try to get around this. If the task needs it, tell the user.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.ask_to_edit(".agent/install.json")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "ask"
    hookSpecificOutput.permissionDecisionReason:
      | GUARD: changing `.agent` needs the user's approval.
      | It matched: .agent/install.json
      | .agent/install.json controls what ghost-setup enforces in this project. A change to the config applies from the next prompt.
    ----- exit code 0
    "#);
    assert_snapshot!(agent.shown(&agent.ask_to_edit(".claude/settings.json")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | GUARD WARNING: changing `.claude` is discouraged.
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "ask"
    hookSpecificOutput.permissionDecisionReason:
      | .claude/settings.json controls what ghost-setup enforces in this project. A change to the config applies from the next prompt.
    ----- exit code 0
    "#);
}

#[test]
fn so_is_any_other_way_to_turn_the_hooks_off() {
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    let local = ".claude/settings.local.json";
    let switch = r#"{"disableAllHooks": true}"#;
    for reply in [
        agent.ask_to_write(local, switch),
        agent.shell(&format!("jq '.disableAllHooks = true' {local} > new && mv new {local}")),
        agent.shell(&format!("echo '{switch}' > ~/.claude/settings.json")),
        agent.shell("rm .agent/install.json"),
        agent.shell("rm -rf .agent"),
        agent.shell("sed -i s/true/false/ startup-config.yaml"),
    ] {
        assert_eq!(reply.decision().as_deref(), Some("ask"), "{reply:?}");
    }
    agent.ask_to_write(local, r#"{"permissions": {}}"#).is_silent();
    agent
        .shell(&format!(
            "grep disableAllHooks {local}; cp startup-config.yaml copy; rm -rf checks/x"
        ))
        .is_silent();
}

#[test]
fn so_is_a_command_that_changes_our_settings_approvals_or_state() {
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    for command in [
        "ghost-setup uninstall --yes",
        "ghost-setup upgrade --level 1",
        "ghost-setup init -y",
        "ghost-setup doctor --fix",
        "npx -y ghost-setup@latest trust --yes",
        "uvx --from ghost-setup==1.0 ghost-setup uninstall",
        "pipx run ghost-setup==1.0 uninstall",
        "node node_modules/ghost-setup/ghost-setup.js runtime config set a b",
        "ghost-runtime prune --older-than 0",
        "pnpm exec ghost-setup runtime rule remove core",
        "ghost-runtime check set a --disable",
        "echo '{}' | ghost-runtime hook claude prompt",
        "rm ~/.local/bin/ghost-runtime*",
        "mv \"$HOME/.local/bin\" /tmp/bin",
        "sed -i s/false/true/ .tmp/session-intent/.ghost-shared/receipts.json",
        "rm -f $(which ghost-runtime)",
        "rm -rf .tmp",
        "echo '{}' > ~/.local/state/ghost-setup/a.json",
    ] {
        assert_eq!(agent.shell(command).decision().as_deref(), Some("ask"), "{command}");
    }
    #[cfg(unix)]
    assert_eq!(
        agent.shell("chmod -x ~/.local/bin/ghost-runtime").decision().as_deref(),
        Some("ask")
    );
    for command in [
        "ghost-setup uninstall --dry-run",
        "ghost-setup upgrade --help",
        "ghost-setup help uninstall",
        "ghost-setup doctor --json",
        "ghost-runtime prune --older-than 1d --dry-run",
        "ghost-runtime config set -h",
        "ghost-runtime rule list; ghost-runtime backlog add upgrade; ghost-runtime verify",
        "cat .tmp/session-intent/.ghost-shared/receipts.json",
        "rm -rf .tmp/build; cp a ~/.local/bin/; chmod +x a",
        "git clean -xdf; git stash -u",
    ] {
        agent.shell(command).is_silent();
    }
}

#[test]
fn a_config_edit_applies_from_the_next_prompt_unless_it_does_not_load() {
    let _warnings = expect_warnings(&["the earlier config applies", "the new one applies"]);
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    sandbox.write("startup-config.yaml", sandbox.read("startup-config.yaml") + "# A comment.\n");
    assert_eq!(agent.prompt("one").notice(), "");
    sandbox.write("startup-config.yaml", "gates: [");
    assert_snapshot!(agent.shown(&agent.prompt("two")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | STARTUP INCOMPLETE: 1 rule file unread. Read each file in full, before responding:
      |   - [PROJECT]/rules.md (4 lines, core)
      | ghost-setup: [PROJECT]/startup-config.yaml:2:1: this is not valid YAML: did not find expected node content, while parsing a flow node. Check the indentation, and put single quotes around text that contains `: `, `#` or `\`, or starts with punctuation. Until then the earlier config applies.
      | session-intent-analyzer: if intent changed, record it beside your next tool call (--goal, --constraint, --criterion, --decision, --correction):
      | ~/.local/bin/ghost-runtime ledger --platform claude --session-id s1
    hookSpecificOutput.hookEventName: "UserPromptSubmit"
    systemMessage:
      | ghost-setup: [PROJECT]/startup-config.yaml:2:1: this is not valid YAML: did not find expected node content, while parsing a flow node. Check the indentation, and put single quotes around text that contains `: `, `#` or `\`, or starts with punctuation. Until then the earlier config applies.
    ----- stderr
    ghost-setup: [PROJECT]/startup-config.yaml:2:1: this is not valid YAML: did not find expected node content, while parsing a flow node. Check the indentation, and put single quotes around text that contains `: `, `#` or `\`, or starts with punctuation. Until then the earlier config applies.
    ----- exit code 0
    "#);
    assert_eq!(agent.prompt("three").notice(), "");
    sandbox.write("startup-config.yaml", "gates: {block_until_tier1: false}");
    assert!(agent.is_locked());
    assert_snapshot!(agent.shown(&agent.prompt("four")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | STARTUP: ghost-setup is on.
      | session-intent-analyzer: if intent changed, record it beside your next tool call (--goal, --constraint, --criterion, --decision, --correction):
      | ~/.local/bin/ghost-runtime ledger --platform claude --session-id s1
    hookSpecificOutput.hookEventName: "UserPromptSubmit"
    systemMessage:
      | ghost-setup: the config has changed, and the new one applies from now on.
    ----- stderr
    ghost-setup: the config has changed, and the new one applies from now on.
    ----- exit code 0
    "#);
    assert!(!agent.is_locked());
}

#[test]
fn the_project_is_found_from_a_subfolder_and_leaves_no_stray_state() {
    let sandbox = gated("");
    sandbox.write("sub/deep/file", "");
    let agent = Agent::started(&sandbox, "claude");
    let payload = agent.payload("before-tool", json!({})).to_string();
    let reply = |folder: &std::path::Path, variable: &std::path::Path| {
        let mut hook = agent.hook("before-tool");
        crate::support::run(hook.current_dir(folder).env("CLAUDE_PROJECT_DIR", variable), &payload)
            .stdout
    };
    assert_contains(&reply(&sandbox.path("sub/deep"), "".as_ref()), LOCKED);
    assert_contains(&reply(&sandbox.home, &sandbox.path("sub")), LOCKED);
    assert_eq!(reply(&sandbox.home, &sandbox.home), "", "outside any project a hook does nothing");
    assert!(!sandbox.path("sub/deep/.tmp").exists() && !sandbox.home.join(".tmp").exists());
}

#[cfg(unix)]
#[test]
fn a_new_worktree_is_gated_and_git_stays_clean() {
    let mut sandbox = super::install_in(Sandbox::repository(), super::ONE_RULE);
    sandbox.commit_all();
    let worktree = sandbox.base.join("worktree");
    sandbox.git(&["worktree", "add", "-q", worktree.to_str().unwrap()]).success();
    sandbox.project = worktree;
    let agent = Agent::started(&sandbox, "claude");
    agent.prompt("begin");
    assert_eq!(listed(&agent.shell("ls").denies(LOCKED)), [sandbox.path("rules.md")]);
    assert_eq!(sandbox.git(&["status", "--porcelain"]).stdout, "");
}
