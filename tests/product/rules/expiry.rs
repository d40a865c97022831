use serde_json::{Value, json};

use super::asked_for;
use crate::hooks::agent::Agent;
use crate::hooks::{LOCKED, RULES, gated, installed};
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

#[test]
fn a_rule_that_changes_is_read_again_from_the_next_prompt() {
    let sandbox = installed(
        "tiers: {tier1: [{name: core, source: rules.md}, {name: report, type: checks}], import: api/AGENTS.md}\n\
         gates: {block_until_tier1: true}",
    );
    sandbox.write("api/AGENTS.md", "Api");
    let agent = Agent::new(&sandbox, "codex");
    agent.read_listed(&agent.start("startup").context());
    agent.read("api/AGENTS.md");
    sandbox.write("rules.md", RULES);
    agent.start("resume");
    assert_lacks(&agent.prompt("the same text").context(), "CHANGED");

    sandbox.write("rules.md", RULES.replace("two", "2!!")).write("api/AGENTS.md", "Ipa");
    agent.ask_to_edit("api/a").is_silent();
    assert_eq!(
        asked_for(&sandbox, agent.prompt("next").says("core, api/AGENTS.md is out of date")),
        "rules.md"
    );
    agent.shell("make").denies(LOCKED);
    agent.read("rules.md");
    agent.ask_to_edit("api/a").denies("api/AGENTS.md");
}

#[test]
fn a_rule_that_the_client_loaded_is_read_once_it_changes() {
    let sandbox = installed("{tiers: {import: CLAUDE.md}, gates: {block_until_tier1: true}}");
    sandbox.write("CLAUDE.md", "Old");
    let agent = Agent::started(&sandbox, "claude");
    assert_eq!(asked_for(&sandbox, &agent.prompt("one")), "");
    sandbox.write("CLAUDE.md", "Newer");
    assert_eq!(asked_for(&sandbox, &agent.prompt("two")), "CLAUDE.md");
    agent.read("CLAUDE.md");
    assert_eq!(asked_for(&sandbox, &agent.prompt("three")), "");
}

#[test]
fn a_key_that_is_misspelt_during_a_session_is_named_once() {
    let _warnings = expect_warnings(&["unknown key"]);
    let sandbox = installed("gates: {block_until_tier1: true}");
    let agent = Agent::started(&sandbox, "claude");
    let config = "gates: {block_until_tier1: true}\nguard: [{command: git tag}]\n";
    sandbox.write("startup-config.yaml", config);
    assert!(agent.prompt("one").notice().contains("nearest valid one is `guards`"));
    sandbox.write("startup-config.yaml", format!("{config}# A note.\n"));
    assert_eq!(agent.prompt("two").notice(), "");
}

#[test]
fn a_rule_that_changes_in_the_database_is_read_again() {
    let _warnings = expect_warnings(&["the config has changed"]);
    let sandbox = crate::support::Sandbox::new().installed(&[
        "--platform",
        "claude",
        "--store",
        "sqlite",
        "--no-deliver-rules",
    ]);
    let agent = Agent::new(&sandbox, "claude");
    agent.read_listed(&agent.start("startup").context());
    sandbox.runtime(&["rule", "set", "core-rules", "--text", "New"]).success();
    let asked = asked_for(&sandbox, &agent.prompt("next"));
    assert!(asked.ends_with("core-rules.md") && !asked.contains(' '), "{asked}");
}

#[test]
fn a_rewind_locks_the_gate_only_if_it_goes_back_before_the_reading() {
    let record = |id: &str, parent: &str, kind: &str, content: Value| {
        format!(
            "{}\n",
            json!({"parentUuid": parent, "uuid": id, "type": kind, "message": {"content": content}})
        )
    };
    let sandbox = gated("");
    let result = json!([{"type": "tool_result"}]);
    let history = [
        record("prompt", "", "user", "Go".into()),
        record("other", "prompt", "assistant", json!([{"input": {"file_path": "a.txt"}}])),
        record("read", "other", "assistant", json!([{"input": {"file_path": "rules.md"}}])),
        record("parallel", "other", "user", result.clone()),
        record("result", "read", "user", result),
        record("reply", "result", "assistant", "Done".into()),
    ];
    for (parent, is_locked) in [("reply", false), ("result", false), ("prompt", true)] {
        let path = sandbox.base.join(parent);
        let agent =
            Agent::new(&sandbox, "claude").in_session(parent).with("transcript_path", json!(path));
        agent.prompt("Go");
        agent.read("rules.md");
        let after = [
            record("hook", parent, "attachment", Value::Null),
            record("next", "hook", "user", "Again".into()),
        ];
        std::fs::write(&path, history.concat() + &after.concat()).unwrap();
        agent.prompt("Again");
        assert_eq!(agent.is_locked(), is_locked, "{parent}");
        agent.read("rules.md");
        agent.prompt("Once more");
        assert!(!agent.is_locked());
    }
}

#[test]
fn codex_is_locked_from_its_compaction_on_and_reads_once() {
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "codex");
    agent.send("compact", json!({"trigger": "auto"}));
    agent.shell("make").says("CONTEXT RESET").denies(LOCKED);
    agent.read("rules.md");
    agent.start("compact");
    assert!(!agent.is_locked());
    agent.start("compact");
    assert!(agent.is_locked());
}

#[test]
fn numbered_lines_of_a_file_with_a_byte_order_mark_are_credited() {
    let sandbox = gated("");
    sandbox.write("rules.md", "\u{feff}one\ntwo\n");
    let agent = Agent::started(&sandbox, "codex");
    agent.after(
        "Bash",
        json!({"command": "nl -ba rules.md"}),
        "     1\t\u{feff}one\n     2\ttwo\n".into(),
    );
    assert!(!agent.is_locked());
}

/// `rules.md` is one that the agent has read, and `CLAUDE.md` one that its client has loaded.
fn with_both_kinds() -> Sandbox {
    let config = "tiers: {tier1: [{name: core, source: rules.md}], import: [CLAUDE.md, api/AGENTS.md]}\n\
         gates: {block_until_tier1: true}";
    // Without git the rules are uncommitted work, which an edit would lose.
    let sandbox = installed(&format!("{config}\nundo: {}", cfg!(unix)));
    sandbox
        .write("rules.md", "Old\n")
        .write("CLAUDE.md", "Older\n")
        .write("api/AGENTS.md", "Api\n");
    #[cfg(unix)]
    {
        sandbox.script("git init -q");
        sandbox.commit_all();
    }
    sandbox
}

fn at_work(sandbox: &Sandbox) -> Agent<'_> {
    let agent = Agent::started(sandbox, "claude");
    agent.read("rules.md");
    agent.read("api/AGENTS.md");
    agent.prompt("Update the rules");
    agent
}

#[test]
fn an_agent_is_credited_with_its_own_edit_and_the_user_hears_of_it() {
    let _warnings = expect_warnings(&["changed its own rules"]);
    for name in ["rules.md", "CLAUDE.md", "api/AGENTS.md"] {
        let sandbox = with_both_kinds();
        let agent = at_work(&sandbox);
        agent.edit(name, "New\n");
        agent.edit(name, "Newer\n");
        assert_contains(&agent.stop("Done").notice(), name);
        assert_lacks(&agent.prompt("Next").context(), "out of date");
        assert!(!agent.is_locked());
    }
}

#[test]
fn a_change_by_someone_else_is_read_even_beside_the_agents_own() {
    let cases: [fn(&Sandbox, &Agent<'_>, &str); 4] = [
        |sandbox, agent, name| {
            sandbox.write(name, "Theirs\n");
            agent.edit(name, "Theirs\nOurs\n");
        },
        |sandbox, agent, name| {
            agent.edit(name, "Ours\n");
            sandbox.write(name, "Ours\nTheirs\n");
        },
        |sandbox, agent, name| {
            agent.ask_to_edit(name);
            sandbox.write(name, "Theirs\n");
            agent.edit("a.txt", "Ours\n");
        },
        |_, agent, name| {
            let subagent = agent.subagent("one");
            subagent.read("rules.md");
            subagent.edit(name, "Theirs\n");
        },
    ];
    for name in ["rules.md", "CLAUDE.md"] {
        for case in cases {
            let sandbox = with_both_kinds();
            let agent = at_work(&sandbox);
            case(&sandbox, &agent, name);
            assert_eq!(asked_for(&sandbox, &agent.prompt("Next")), name);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_is_credited_only_with_text_that_it_shows() {
    for (script, asked) in [
        ("echo 'One more' >> CLAUDE.md", ""),
        ("cat > CLAUDE.md <<'END'\nAll new\nEND", ""),
        ("sed -i s/Older/Newer/ CLAUDE.md", ""),
        ("sed -i s/Older/Newer/ CLAUDE.md && git status", ""),
        ("sed -i '1a - One more' CLAUDE.md", ""),
        ("cat other.txt | tee CLAUDE.md", "CLAUDE.md"),
        ("cp other.txt CLAUDE.md", "CLAUDE.md"),
        ("sed s/a/b/ other.txt > CLAUDE.md", "CLAUDE.md"),
        ("sed -i '1r other.txt' CLAUDE.md", "CLAUDE.md"),
        ("cat other.txt >> CLAUDE.md; echo Mine >> CLAUDE.md", "CLAUDE.md"),
    ] {
        let sandbox = with_both_kinds();
        sandbox.write("other.txt", "Unseen\n");
        let agent = at_work(&sandbox);
        agent.runs(script);
        agent.reports(script, 0);
        assert_eq!(asked_for(&sandbox, &agent.prompt("Next")), asked, "{script}");
    }
}
