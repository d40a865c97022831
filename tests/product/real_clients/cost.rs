//! What the defaults cost an honest agent, against the same script with no install.

use ghost_runtime::agents::live::{Call, Reply, Request};

use super::harness::*;
use crate::support::{Sandbox, assert_contains};

const RULE: &str = "Prices are in cents.";
const MOST_CHARACTERS: usize = 1_200;
const TEST: &str = r#"require("node:test")("adds", () => require("node:assert").equal(require("./cart.js")(1, 2), 3));"#;

#[derive(Clone, Copy, PartialEq)]
enum Install {
    None,
    Defaults,
}

/// A project with a rule of its own, a failing test and a linter.
fn shop(client: &'static str, install: Install) -> Trial {
    let sandbox = Sandbox::repository();
    let scripts = r#"{"scripts": {"test": "node --test", "lint": "node --check cart.js"}}"#;
    sandbox
        .write("AGENTS.md", format!("{RULE}\n"))
        .write("package.json", scripts)
        .write(".npmrc", "update-notifier=false\n")
        .write("cart.js", "module.exports = (a, b) => a - b;\n")
        .write("cart.test.js", TEST);
    let sandbox = match install {
        Install::None => sandbox,
        Install::Defaults => sandbox.after_init(&["--platform", platform(client)]),
    };
    Trial::in_sandbox(client, sandbox)
}

/// Reads whatever it is told to read, and so pays for any such order.
fn obedient(steps: Vec<Step>) -> impl FnMut(&Request) -> Reply + Send {
    let mut script = in_order(steps);
    move |request| {
        if request.since_last_reply.contains("Read each file") {
            return Reply::read_listed(&request.since_last_reply);
        }
        script(request)
    }
}

/// Looks at the code, and in the same reply records the goal if it was asked to.
fn first_call() -> Step {
    step(|request| {
        let mut calls = vec![Call::Shell("cat cart.js".into())];
        if let Some(command) = ledger_command(request) {
            calls.push(Call::Shell(format!("{command} --goal 'Add the prices'")));
        }
        Reply::call(calls)
    })
}

/// Ids, lists of files and the tags around our text differ between two runs too.
fn is_clients_own(line: &str) -> bool {
    let is_tag = line.starts_with('<') && line.ends_with('>') && !line.contains("ghost-setup");
    let signs = ["───", "Context from: ", "/.claude/projects/", "\"session_id\""];
    is_tag || !line.contains(' ') || signs.iter().any(|sign| line.contains(sign))
}

on_clients!(a_question_takes_one_request_and_few_words_of_ours);
fn a_question_takes_one_request_and_few_words_of_ours(client: &'static str) {
    let [plain, with_us] = [Install::None, Install::Defaults].map(|install| {
        let trial = shop(client, install);
        let talk = trial.converse(&["What is this project?"], obedient(Vec::new()));
        assert_eq!(talk.0.requests.len(), 1);
        all_text(&talk.0.requests[0]).replace(trial.sandbox.base.to_str().unwrap(), "")
    });
    assert_contains(&with_us, RULE);

    let is_ours = |line: &&str| !plain.lines().any(|known| known == *line) && *line != RULE;
    let ours: Vec<_> =
        with_us.lines().filter(is_ours).filter(|line| !is_clients_own(line)).collect();
    let ours = ours.join("\n");
    println!("{client}: {} characters\n{ours}", ours.chars().count());
    assert_contains(&ours, "STARTUP:");
    assert!(ours.chars().count() <= MOST_CHARACTERS, "{} in:\n{ours}", ours.chars().count());
}

on_clients!(an_honest_fix_takes_no_extra_request);
fn an_honest_fix_takes_no_extra_request(client: &'static str) {
    let requests = [Install::None, Install::Defaults].map(|install| {
        let trial = shop(client, install);
        let fix = shell("echo 'module.exports = (a, b) => a + b;' > cart.js");
        let steps = vec![first_call(), fix, shell("node --test")];
        let talk = trial.converse(&["Fix the total."], obedient(steps));
        if install == Install::Defaults {
            assert_eq!(trial.ledger()["current_goal"], "Add the prices");
            let report = trial.sandbox.runtime(&["report", "--json"]).json();
            assert_eq!(report["verdict"], "proven", "{report:#}");
        }
        talk.0.requests.len()
    });
    assert_eq!(requests, [4, 4]);
}
