//! `report` on one long session, and `insights` over many.

use std::path::Path;

use serde_json::{Value, json};

use crate::project::Project;
use crate::timing::{Case, interleaved};
use crate::{FEW_RUNS, MANY, RULES, Result, edit_call, read_call, report, shell_call};

const SESSIONS: usize = 1_000;
const CALLS_IN_EACH: usize = 12;
const RUNTIME: &str = "~/.local/bin/ghost-runtime";

pub fn measure(setup: &Path) -> Result<()> {
    println!("\n## Looking back, yaml, level 4, {RULES} tier 2 rules");
    let long = prepared(setup)?;
    let crowded = prepared(setup)?;
    work(&long, "main", MANY)?;
    long.script(&format!(
        "for n in $(seq 50); do echo $n > src/$n.rs; done; git add -A; \
         git -c user.name=b -c user.email=b@example.invalid commit -qm Work; {RUNTIME} prove tests --criterion AC1"
    ))?;
    long.hook("stop", json!({"last_assistant_message": "Done."}))?;
    for number in 0..SESSIONS {
        work(&crowded, &format!("session-{number}"), CALLS_IN_EACH)?;
    }

    let cases = [
        (command(&long, "report, 10,000 tool calls", "report"), "AC1 proven"),
        (command(&crowded, "insights, 1,000 sessions", "insights"), "1000 times in 1000 sessions"),
    ];
    for (case, wanted) in cases {
        let printed = case.run(0)?.stdout;
        if !printed.contains(wanted) {
            return Err(format!("{} did not find the work: {printed}", case.label).into());
        }
        report(&interleaved(&[case], FEW_RUNS)?);
    }
    Ok(())
}

fn prepared(setup: &Path) -> Result<Project> {
    let project = Project::new(setup, "yaml", RULES)?;
    project.set_guards("yaml", &json!([{"command": "git tag"}]))?;
    project.script("echo 'proofs: [{name: tests, command: \"true\"}]' >> startup-config.yaml")?;
    project.commit_files(1_000)?;
    Ok(project)
}

/// A session with a goal, a correction and a guard's denial, and then this many tool calls.
fn work(project: &Project, session: &str, calls: usize) -> Result<()> {
    send(project, session, "prompt", json!({"prompt": "Add an export."}))?;
    project.open_gate(session)?;
    project.script(&format!(
        "{RUNTIME} ledger --session-id {session} --goal 'Add an export' --criterion 'AC1=it has a header' \
         --correction 'docs=ship the docs with the change'"
    ))?;
    send(
        project,
        session,
        "before-tool",
        json!({"tool_name": "Bash", "tool_input": {"command": "git tag v1"}}),
    )?;
    let usual = [read_call(project), edit_call(project, "fn main() {}"), shell_call()];
    for call in usual.iter().cycle().take(calls) {
        send(project, session, "after-tool", call.clone())?;
    }
    Ok(())
}

fn send(project: &Project, session: &str, event: &str, mut payload: Value) -> Result<()> {
    payload["session_id"] = session.into();
    project.hook(event, payload)?;
    Ok(())
}

fn command<'a>(project: &'a Project, label: &str, arguments: &str) -> Case<'a> {
    let script = format!("{RUNTIME} {arguments}");
    Case {
        label: label.to_owned(),
        project,
        script,
        input: Box::new(|_| String::new()),
        before_each: None,
        check: None,
    }
}
