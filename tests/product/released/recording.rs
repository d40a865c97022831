//! Pins a release: uses its executable as a team would, and saves all that it stored. Before you raise the version, run:
//!
//! ```sh
//! RELEASE_COMMIT=abc1234 RELEASE_EXECUTABLE=/path/to/ghost-setup cargo test -- --ignored pin_a_release
//! ```

use std::path::Path;

use ghost_runtime::base::environment::Environment;

use super::pinned::Pinned;
use super::{HALF_READ, MID_TURN, PROVEN, STORES};
use crate::hooks::HOOKED;
use crate::hooks::agent::{Agent, listed};
use crate::support::{Sandbox, fixture, run};

const EVERY_AGENT: &str =
    "claude,codex,gemini,copilot,qwen,opencode,kilo,pi,cursor,custom,windsurf,aider";
const PROOFS: &str =
    "[{name: tests, command: 'echo >> ../runs && grep -q a,b src/export.txt', paths: [src]},
  {name: piped, command: 'false | cat', paths: [src], optional: true}]";
const GUARD: &str = "{command: make deploy, reason: Ask first.}";

#[test]
#[ignore = "run by hand, with RELEASE_COMMIT and RELEASE_EXECUTABLE set"]
fn pin_a_release() {
    let environment = Environment::of_process();
    let folder = fixture("released").join(environment.get("RELEASE_COMMIT").unwrap());
    assert!(!folder.exists(), "a pinned release is never made again");
    for store in STORES {
        let sandbox = install(Path::new(environment.get("RELEASE_EXECUTABLE").unwrap()), store);
        fill_the_store(&sandbox, store);
        add_proofs_and_guards(&sandbox, store);
        sandbox.commit_all();
        begin_sessions(&sandbox);
        let answer = |line: String| {
            let printed = sandbox.runtime(&Vec::from_iter(line.split(' '))).success().json();
            (line, printed)
        };
        let answers = questions(store).into_iter().map(answer).collect();
        Pinned::capture(&sandbox, answers).save(&folder, store);
    }
}

fn install(executable: &Path, store: &str) -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write("AGENTS.md", "# Notes for all\n");
    sandbox.write("CLAUDE.md", "# Our own notes\n").write("src/export.txt", "a,b\n");
    let init = ["init", "--yes", "--level", "4", "--store", store, "--platform", EVERY_AGENT];
    run(sandbox.command(executable).args(init), "").success();
    sandbox
}

fn fill_the_store(sandbox: &Sandbox, store: &str) {
    let mut lines = vec![
        "backlog add 'Retry “failed” uploads' --priority 2 --category bug",
        "backlog add 'Write the manual'",
        "backlog done 2",
        "handoff --topic 'The importer' --completed Parsing --session-id first",
        "handoff --topic 'The export' --next 'Add a header' --session-id second",
    ];
    if store == "sqlite" {
        lines.extend([
            "rule add billing --text 'Amounts are in cents.' --trigger invoice --path 'pay/**'",
            "check add unused --command false --disable",
            "check add sources --command ls --cwd src --timeout 2m",
            "config set gates.prompt_health_warnings '[30, 50]'",
            "fact add separator , --form a,b --file src/export.txt",
        ]);
    }
    for line in lines {
        let words = shlex::split(line).unwrap();
        sandbox.runtime(&Vec::from_iter(words.iter().map(String::as_str))).success();
    }
}

fn add_proofs_and_guards(sandbox: &Sandbox, store: &str) {
    if store == "sqlite" {
        sandbox.runtime(&["config", "set", "proofs", PROOFS]).success();
        sandbox.runtime(&["config", "set", "guards", &format!("[{GUARD}]")]).success();
    } else {
        let config = sandbox.read("startup-config.yaml");
        let config = config.replace("\nguards:\n", &format!("\nguards:\n  - {GUARD}\n"));
        sandbox.write("startup-config.yaml", format!("{config}\nproofs: {PROOFS}\n"));
    }
    sandbox.setup(&["trust", "--yes"]).success();
}

fn begin_sessions(sandbox: &Sandbox) {
    for name in HOOKED {
        let half_read = Agent::new(sandbox, name).in_session(HALF_READ);
        let files = listed(&half_read.start("startup").context());
        half_read.prompt("Look around.");
        half_read.read(&files[0]);
        begin_a_turn(&Agent::new(sandbox, name).in_session(MID_TURN));
    }
    let proven = Agent::new(sandbox, "claude").in_session(PROVEN);
    begin_a_turn(&proven);
    proven.ledger(&["--constraint", "do not commit", "--forbid", "git commit"]);
    proven.ledger(&["--constraint", "leave the notes alone", "--forbid-edit", "CLAUDE.md"]);
    let tie =
        ["prove", "tests", "--criterion", "AC1", "--platform", "claude", "--session-id", PROVEN];
    sandbox.runtime(&tie).success();
    sandbox.runtime(&["prove"]).success();
}

/// Leaves the agent with the rules read, its intent recorded and a command let through.
fn begin_a_turn(agent: &Agent) {
    agent.read_listed(&agent.start("startup").context());
    agent.prompt("Add a header to the export.");
    let intent = "--goal 'Export CSV' --constraint 'no new crates' --non-goal 'Excel files' \
                  --question 'Which locale?' --criterion 'AC1=the export has a header' \
                  --decision 'quote=quote every field' --correction 'ask=ask before deleting'";
    agent.ledger(&Vec::from_iter(shlex::split(intent).unwrap().iter().map(String::as_str)));
    assert!(!agent.is_locked());
}

/// The command lines whose answers are pinned.
fn questions(store: &str) -> Vec<String> {
    let mut lines = vec!["backlog list --all", "handoff", "rule list", "check list", "config list"];
    lines.extend(["ledger feedback --now 2030-01-01T00:00:00Z", "ledger list"]);
    lines.extend((store == "sqlite").then_some("fact list"));
    let mut lines: Vec<_> = lines.into_iter().map(|line| format!("{line} --json")).collect();
    for (name, session) in HOOKED.iter().flat_map(|name| [(name, HALF_READ), (name, MID_TURN)]) {
        let about = |command| format!("{command} --platform {name} --session-id {session} --json");
        lines.extend(["log", "ledger --snapshot"].map(about));
    }
    for command in ["ledger", "guard list"] {
        lines.push(format!("{command} --platform claude --session-id {PROVEN} --json"));
    }
    lines
}
