//! What a turn's baseline and its stop cost in a large repository, against one `git status` there.

use std::path::Path;

use serde_json::json;

use crate::project::Project;
use crate::timing::{Case, interleaved_with};
use crate::{FEW_RUNS, RULES, Result, report, shell_call};

pub const FILES: usize = 50_000;
pub const GIT_STATUS: &str = "git --no-optional-locks status";
const PROOFS: &str = "proofs:
  - {name: tests, command: 'true'}
  - {name: lint, command: 'true', paths: ['**/*.rs', 'Cargo.*']}";

pub fn measure(setup: &Path) -> Result<()> {
    println!("\n## level 4 with two proofs and {FILES} files; the floor is `git status`");
    let project = Project::new(setup, "yaml", RULES)?;
    project.script(&format!("cat >> startup-config.yaml <<'END'\n{PROOFS}\nEND"))?;
    project.commit_files(FILES)?;
    project.open_gate("main")?;
    project.hook("stop", json!({}))?;
    let first_tool = first_call("a turn's first working tool", &project, |_| Ok(()));
    report(&interleaved_with(GIT_STATUS, &[first_tool], FEW_RUNS)?);
    let edit_and_prove = "for n in 1 2 3 4 5; do echo // $RUN >> src/part$n/${n}00.rs; done; ~/.local/bin/ghost-runtime prove";
    report(&interleaved_with(
        GIT_STATUS,
        &[stop_after("stop, fresh receipts", &project, edit_and_prove)],
        FEW_RUNS,
    )?);
    large_changes(setup)
}

/// Times a turn's first working call. `users_work` is done before each turn, and gets the number of the run.
pub fn first_call<'a>(
    label: &str,
    project: &'a Project,
    users_work: impl Fn(usize) -> Result<()> + 'a,
) -> Case<'a> {
    let mut case = project.case(label, "before-tool", |_| shell_call());
    case.before_each = Some(Box::new(move |run| next_turn(project, || users_work(run))));
    case
}

/// Ends the turn, lets the user work, and sends the next prompt.
pub fn next_turn(project: &Project, users_work: impl FnOnce() -> Result<()>) -> Result<()> {
    project.hook("stop", json!({}))?;
    users_work()?;
    project.hook(
        "prompt",
        json!({"prompt_id": fastrand::u64(..).to_string(), "prompt": "Add an export."}),
    )?;
    Ok(())
}

/// Times the stop of a turn that ran `script`, in which `$RUN` is the number of the run.
fn stop_after<'a>(label: &str, project: &'a Project, script: &'a str) -> Case<'a> {
    let mut case = project.case(label, "stop", |_| json!({"last_assistant_message": "Done."}));
    case.before_each = Some(Box::new(move |run| {
        project.hook("before-tool", shell_call())?;
        project.script(&format!("RUN={run}; {script}"))
    }));
    case
}

/// The secret scan has to read the old versions here, since each moved file holds an old token.
fn large_changes(setup: &Path) -> Result<()> {
    println!("\n## level 4, with old tokens in the files that a turn moves");
    for (files, megabytes) in [(200, 0), (2_000, 0), (20_000, 0), (200, 200)] {
        let project = Project::new(setup, "yaml", 0)?;
        project.script(&format!(
            "mkdir at0 images && for n in $(seq {files}); do echo key ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5$n > at0/$n; done \
             && for n in $(seq {megabytes}); do head -c 1000000 /dev/urandom > images/$n.png; done"
        ))?;
        project.commit_files(0)?;
        project.open_gate("main")?;
        let script = "git mv at$RUN at$((RUN + 1)) && rm -rf images";
        let mut case =
            stop_after(&format!("stop, {files} moved, {megabytes} MB deleted"), &project, script);
        let work = case.before_each.take().ok_or("the case has no work")?;
        let project = &project;
        case.before_each = Some(Box::new(move |run| {
            project.script("git checkout -q HEAD -- images 2>/dev/null; git -c gc.auto=0 -c user.name=b -c user.email=b@example.invalid commit -qm Moved --allow-empty")?;
            project.hook("prompt", json!({"prompt_id": run, "prompt": "Move them."}))?;
            work(run)
        }));
        report(&interleaved_with(GIT_STATUS, &[case], 5)?);
    }
    Ok(())
}
