//! Single calls, in a turn that has already begun to work.

use std::path::Path;

use serde_json::{Value, json};

use super::outcome::{Outcome, Reply, expecting};
use super::{CALL_RUNS, COMMITTED, require_undo, turn_off, write_all};
use crate::guards::shell;
use crate::project::Project;
use crate::stops::next_turn;
use crate::timing::{Case, interleaved};
use crate::{RULES, Result, edit_call, report, shell_call};

const TEN: usize = 10;

pub fn harmless(setup: &Path) -> Result<()> {
    println!(
        "\n## level 4, {RULES} tier 2 rules; calls that destroy nothing, with undo on and off"
    );
    let with_undo = Project::new(setup, "yaml", RULES)?;
    let without_undo = Project::new(setup, "yaml", RULES)?;
    turn_off(&without_undo)?;

    let mut cases = Vec::new();
    for (project, is_on) in [(&with_undo, true), (&without_undo, false)] {
        project.open_gate("main")?;
        require_undo(project, is_on)?;
        let calls = [
            ("command", shell_call()),
            ("redirection to a new file", shell("cargo test > results.txt")),
            ("edit of a tracked file", replacement(project)),
            ("rewrite of a tracked file", edit_call(project, "fn main() { run() }\n")),
            ("rm of a committed file", shell("rm src/main.rs")),
        ];
        for (label, call) in calls {
            let label = format!("{label}, {}", if is_on { "on" } else { "off" });
            cases.push(harmless_case(&label, project, call));
        }
    }
    report(&interleaved(&cases, CALL_RUNS)?);
    Ok(())
}

pub fn harmless_case<'a>(label: &str, project: &'a Project, call: Value) -> Case<'a> {
    expecting(Outcome::NOTHING, project.case(label, "before-tool", move |_| call.clone()))
}

pub fn replacement(project: &Project) -> Value {
    let input = json!({"file_path": project.root.join("src/main.rs"), "old_string": "{}", "new_string": "{ run() }"});
    json!({"tool_name": "Edit", "tool_input": input})
}

#[derive(Clone, Copy, PartialEq)]
enum InGit {
    Tracked,
    Untracked,
    Ignored,
}

/// When the ten files get the content that the call would destroy. It is new at each run.
#[derive(Clone, Copy, PartialEq)]
enum Written {
    InTheTurn,
    BeforeTheTurn,
}

pub fn destroying_ten_files(setup: &Path) -> Result<()> {
    println!(
        "\n## level 4, {RULES} tier 2 rules; calls that destroy ten files of 1 KB. The target is 5 x floor"
    );
    for (label, in_git, written) in [
        ("rm, the turn's own", InGit::Untracked, Written::InTheTurn),
        ("rm, older and untracked", InGit::Untracked, Written::BeforeTheTurn),
        ("rm, older and ignored", InGit::Ignored, Written::BeforeTheTurn),
        ("git checkout, the turn's edits", InGit::Tracked, Written::InTheTurn),
        ("git checkout, older edits", InGit::Tracked, Written::BeforeTheTurn),
    ] {
        let project = Project::new(setup, "yaml", RULES)?;
        let case = ten_files(label, &project, in_git, written)?;
        report(&interleaved(&[case], CALL_RUNS / 2)?);
    }
    Ok(())
}

fn ten_files<'a>(
    label: &str,
    project: &'a Project,
    in_git: InGit,
    written: Written,
) -> Result<Case<'a>> {
    let names: Vec<_> = (0..TEN).map(|number| format!("src/draft{number}.rs")).collect();
    match in_git {
        InGit::Tracked => {
            write_all(project, &names, COMMITTED)?;
            project.commit_files(0)?;
        }
        InGit::Ignored => project.write(".git/info/exclude", "draft*\n")?,
        InGit::Untracked => {}
    }
    project.open_gate("main")?;

    let program = if in_git == InGit::Tracked { "git checkout --" } else { "rm" };
    let call = shell(&format!("{program} {}", names.join(" ")));
    let mut case = project.case(label, "before-tool", move |_| call.clone());
    case.before_each = Some(Box::new(move |run| match written {
        Written::InTheTurn => write_all(project, &names, run),
        Written::BeforeTheTurn => {
            next_turn(project, || write_all(project, &names, run))?;
            project.hook("before-tool", shell_call())?;
            Ok(())
        }
    }));

    let is_older = written == Written::BeforeTheTurn;
    let is_stored_at_start = is_older && in_git != InGit::Ignored;
    let expected = Outcome {
        reply: if is_older { Reply::Copied } else { Reply::Silence },
        copied_files: TEN,
        written_objects: if is_stored_at_start { 0 } else { TEN },
    };
    Ok(expecting(expected, case))
}
