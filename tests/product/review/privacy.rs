//! Canaries in everything that an agent's client hands us.

use serde_json::json;

use super::claim;
use crate::hooks::agent::Agent;
use crate::support::{Sandbox, expect_warnings, files_under};

const PROOFS: &str = "proofs:\n  - {name: tests, command: cat output; false}";
const GUARDS: &str = "guards:
  - {command: git push}
  - {command: ls, action: warn}
  - {text: forbidden}
  - {read: .env}
  - {tool: 'mcp__db__drop*'}";

#[test]
fn only_a_proven_command_and_a_checks_output_reach_a_file() {
    let _warnings =
        expect_warnings(&["needs commands approved", "tests failed", "was allowed to stop"]);
    for platform in ["claude", "codex", "gemini", "copilot", "cursor", "custom"] {
        let sandbox = Sandbox::repository().installed(&[
            "--platform",
            platform,
            "--level",
            "4",
            "--no-deliver-rules",
        ]);
        let config = sandbox.read("startup-config.yaml");
        let config = config.replace("\nguards:", &format!("\n{GUARDS}")) + PROOFS;
        sandbox
            .write("startup-config.yaml", config)
            .write("output", "canary-of-check")
            .commit_all();
        sandbox.setup(&["trust", "--yes"]).success();

        let agent = Agent::started(&sandbox, platform);
        agent.prompt("canary-prompt");
        agent.shell("make canary-locked");
        agent.shell("~/.local/bin/ghost-runtime show");
        agent.ledger(&[
            "--goal",
            "Ship",
            "--criterion",
            "AC1=works",
            "--criterion",
            "AC2=reads well",
        ]);
        for command in [
            "git push canary-denied",
            "ls canary-warned",
            "pytest -k canary-test",
            "canary-program 'unclosed",
        ] {
            agent.shell(command);
            agent.after(
                agent.shell_tool(),
                json!({"command": command, "description": "canary-why"}),
                agent.result("canary-output"),
            );
        }
        agent.ask_to_write("src/a.py", "forbidden canary-guarded").denies("GUARD");
        agent.edit("src/a.py", "canary-edit");
        agent.read("src/a.py");
        agent.before("mcp__db__drop_all", json!({"table": "canary-argument"}));
        agent.after(
            "mcp__db__list",
            json!({"table": "canary-argument"}),
            agent.result("canary-rows"),
        );
        agent.runs("git add -A; git commit -qm canary-subject");
        sandbox.runtime(&["prove", "--criterion", "AC1", "--", "true", "canary-proven"]).success();
        agent.prompt("canary-interruption");
        agent.edit("src/b.py", "canary-edit");
        while agent
            .stop(&format!("canary-reply\n{}", claim("AC2").replace("it holds", "canary-claim")))
            .denial()
            .is_some()
        {}
        assert!(sandbox.runtime(&["report"]).success().stdout.contains("canary-subject"));
        assert_ne!(sandbox.runtime(&["insights", "--json"]).success().json()["event_count"], 0);
        agent.in_session("next").start("clear");

        let mut files = [&sandbox.project, &sandbox.home, &sandbox.base.join("tmp")]
            .map(|folder| files_under(folder))
            .concat();
        let is_agents_own = |file: &std::path::Path| {
            ["src", ".git", "output"].iter().any(|name| file.starts_with(sandbox.path(name)))
        };
        files.retain(|file| !is_agents_own(file) && !file.is_symlink());
        let stored: String = files
            .iter()
            .map(|file| {
                format!("{file:?}{}", String::from_utf8_lossy(&std::fs::read(file).unwrap()))
            })
            .collect();
        let after_marks = stored.split("canary-").skip(1);
        let found = std::collections::BTreeSet::from_iter(
            after_marks.map(|rest| rest.get(..6).unwrap_or(rest)),
        );
        assert_eq!(Vec::from_iter(found), ["of-che", "proven"], "{platform}");
    }
}
