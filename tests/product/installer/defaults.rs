//! What pressing Enter gives, and what it costs.

use serde_json::json;

use super::*;
use crate::hooks::agent::Agent;
use crate::support::{assert_lacks, digests_under};

const AGENTS: [&str; 9] =
    ["claude", "codex", "gemini", "copilot", "cursor", "qwen", "opencode", "kilo", "pi"];
const RULE: &str = "Prices are in cents.";

fn team_repository() -> Sandbox {
    let sandbox = Sandbox::repository().with_linked_runtime();
    let scripts =
        json!({"test": "node --test", "lint": "node lint.js", "typecheck": "node types.js"});
    sandbox
        .write("AGENTS.md", format!("{RULE}\n"))
        .write("package.json", json!({"scripts": scripts}).to_string())
        .write("package-lock.json", "{}")
        .write("test/cart.test.js", "")
        .commit_all();
    sandbox
}

/// With git on `PATH`.
fn setup(sandbox: &Sandbox, line: &str) -> Ran {
    sandbox.setup(&Vec::from_iter(line.split(' ').chain(["--yes"]))).success()
}

#[test]
fn one_agent_adds_at_most_9_files_and_500_lines() {
    for agent in AGENTS {
        let sandbox = team_repository();
        setup(&sandbox, &format!("init --platform {agent}"));
        sandbox.git(&["add", "--all"]).success();
        let changes = sandbox.git(&["diff", "--cached", "--numstat"]).stdout;
        let added = changes.lines().map(|line| line.split('\t').next().unwrap());
        let lines: usize = added.map(|count| count.parse::<usize>().unwrap()).sum();
        println!("{agent}: {} files, {lines} lines", changes.lines().count());
        // OpenCode's plugin serves two clients that share nothing but their name.
        let most_lines = if agent == "opencode" { 700 } else { 500 };
        assert!(
            changes.lines().count() <= 9 && lines <= most_lines,
            "{agent}: {lines} in\n{changes}"
        );
        for unwanted in ["rules/", "backlog", "skills", "schema"] {
            assert_lacks(&changes, unwanted);
        }
        assert_lacks(&sandbox.read(CONFIG), "false");
    }
}

#[test]
fn a_healthy_start_sends_the_rules_and_little_else() {
    for store in ["yaml", "sqlite"] {
        let sandbox = team_repository();
        sandbox.write("CLAUDE.md", "Be brief.\n");
        setup(&sandbox, &format!("init --platform claude --store {store}"));
        let agent = Agent::new(&sandbox, "claude");
        let said = agent.start("startup").context() + &agent.prompt("Round the total.").context();
        assert_contains(&said, RULE);
        assert_contains(&said, "same reply");
        for word in ["manifest", "tier", "report", "read each", "skill"] {
            assert_lacks(&said.to_lowercase(), word);
        }
        agent.shell("touch x").is_silent();
        agent.shell("git push --force").denies("--force-with-lease");
    }
}

#[test]
fn the_first_task_starts_the_backlog() {
    let sandbox = team_repository();
    setup(&sandbox, "init --platform claude");
    run_lines(&sandbox, "backlog add 'Retry failed uploads'");
    Agent::new(&sandbox, "claude").start("startup").says("Retry failed uploads");
}

#[test]
fn going_up_to_level_4_brings_all_that_a_fresh_one_has() {
    for store in ["yaml", "sqlite"] {
        let fresh = team_repository();
        setup(&fresh, &format!("init --platform claude --store {store} --level 4"));
        let raised = team_repository();
        setup(&raised, &format!("init --platform claude --store {store}"));
        setup(&raised, "upgrade --level 4");

        let mut missing = snapshot(&fresh);
        missing.retain(|name, _| !name.contains("backups") && !raised.path(name).exists());
        missing.remove(".agent/startup-config.schema.json");
        assert_eq!(Vec::from_iter(missing.keys()), [""; 0], "{store}");
        let names = tier1_names(&raised);
        assert!(names.contains(&"core-rules".into()) && names.contains(&"ah-rules".into()));
        assert_eq!(loaded(&raised).stop, loaded(&fresh).stop);
    }
}

#[test]
fn sending_the_rules_is_turned_off_and_on_again() {
    for store in ["yaml", "sqlite"] {
        let sandbox = sandbox();
        setup(&sandbox, &format!("init --platform claude --store {store}"));
        assert_refused(&sandbox, "init --no-deliver-rules", "upgrade --no-deliver-rules");
        for (line, is_on) in [
            ("upgrade", true),
            ("upgrade --no-deliver-rules", false),
            ("upgrade", false),
            ("upgrade --deliver-rules", true),
        ] {
            setup(&sandbox, line);
            assert_eq!(loaded(&sandbox).gates.deliver_rules, is_on, "{line}");
        }
    }
}

#[test]
fn the_schema_comes_once_the_config_names_it() {
    let sandbox = team_repository();
    setup(&sandbox, "init --platform claude");
    let line = "# yaml-language-server: $schema=.agent/startup-config.schema.json\n";
    sandbox.write(CONFIG, format!("{line}{}", sandbox.read(CONFIG)));
    setup(&sandbox, "upgrade");
    assert_contains(&sandbox.read(".agent/startup-config.schema.json"), "deliver_rules");
}

#[test]
fn subfolders_get_hooks_on_each_machine_unless_that_was_declined() {
    let has_hooks = |sandbox: &Sandbox| sandbox.home.join(".gemini/settings.json").exists();
    let lead = team_repository();
    setup(&lead, "init --platform gemini --level 1");
    assert!(!has_hooks(&lead));
    setup(&lead, "upgrade --level 2");
    lead.commit_all();

    let teammate = Sandbox::new().with_linked_runtime();
    teammate.git(&["clone", "-q", lead.project.to_str().unwrap(), "."]).success();
    setup(&teammate, "init");
    assert!(has_hooks(&teammate));
    assert_eq!(teammate.git(&["status", "--porcelain"]).stdout, "");

    setup(&teammate, "upgrade --no-subfolders");
    let declined = digests_under(&teammate.base);
    setup(&teammate, "init");
    assert!(!has_hooks(&teammate) && digests_under(&teammate.base) == declined);
    setup(&teammate, "init --subfolders");
    assert!(has_hooks(&teammate));
}

#[test]
fn a_monorepos_start_is_as_short_as_any() {
    let sandbox = Sandbox::repository().with_linked_runtime();
    sandbox.write("AGENTS.md", format!("{RULE}\n"));
    for number in 0..12 {
        let folder = format!("packages/a-package-with-a-rather-long-name-{number}");
        let manifest = json!({"scripts": {"test": "node --test"}}).to_string();
        sandbox.write(&format!("{folder}/package.json"), manifest);
        sandbox.write(&format!("{folder}/a.test.js"), "");
    }
    setup(&sandbox, "init --platform claude");

    let agent = Agent::new(&sandbox, "claude");
    let start = agent.start("startup").context();
    crate::support::assert_contains(&start, "and 9 more");
    let ours = start + &agent.prompt("Hello").context() + &sandbox.read("AGENTS.md");
    assert!(ours.chars().count() <= 1_200, "{} in:\n{ours}", ours.chars().count());
}
