//! A large repository, in which the user has an everyday amount of uncommitted work.

use std::path::Path;

use serde_json::json;

use super::calls::{harmless_case, replacement};
use super::outcome::{Outcome, Reply, expecting};
use super::{CALL_RUNS, SLOW_RUNS, report_growth, require_undo, turn_off, write_all};
use crate::project::Project;
use crate::stops::{FILES, GIT_STATUS, first_call};
use crate::timing::{Case, interleaved, interleaved_with};
use crate::{FEW_RUNS, Result, report};

const EDITED: usize = 20;
const STAGED: &str = "src/part0/1.rs";
const UNTRACKED: usize = 100;
const UNCOMMITTED: usize = EDITED + 1 + UNTRACKED;

pub fn measure(setup: &Path) -> Result<()> {
    println!(
        "\n## the defaults, {FILES} files and {UNCOMMITTED} uncommitted ones; the floor is `git status`. \
         The target is 1.5 x floor, in 30 MB"
    );
    let project = repository(setup, FILES)?;
    let clean =
        expecting(Outcome::NOTHING, first_call("first call, no work", &project, |_| Ok(())));
    for case in
        [clean, with_new_work("first call, all work is new", &project), with_stored_work(&project)]
    {
        report(&interleaved_with(GIT_STATUS, &[case], FEW_RUNS)?);
    }
    require_undo(&project, true)?;
    let edit_with_undo =
        interleaved(&[harmless_case("edit, on", &project, replacement(&project))], CALL_RUNS)?;

    project.hook("stop", json!({}))?;
    turn_off(&project)?;
    project.open_gate("main")?;
    require_undo(&project, false)?;
    let without_undo =
        expecting(Outcome::NOTHING, first_call("first call, undo off", &project, |_| Ok(())));
    report(&interleaved_with(GIT_STATUS, &[without_undo], FEW_RUNS)?);

    println!(
        "\n## an edit of a tracked file there, with undo on and off; the floor is the usual one"
    );
    report(&edit_with_undo);
    report(&interleaved(
        &[harmless_case("edit, off", &project, replacement(&project))],
        CALL_RUNS,
    )?);
    Ok(())
}

pub fn growth_of_repository(setup: &Path) -> Result<()> {
    println!(
        "\n## the defaults, and {UNCOMMITTED} new uncommitted files; the floor is `git status`"
    );
    let usual = repository(setup, FILES)?;
    let tenfold = repository(setup, 10 * FILES)?;
    let cases = [
        with_new_work(&format!("first call among {FILES}"), &usual),
        with_new_work(&format!("first call among {}", 10 * FILES), &tenfold),
    ];
    let timings = interleaved_with(GIT_STATUS, &cases, SLOW_RUNS)?;
    report_growth(&timings[0], &timings[1]);
    Ok(())
}

fn repository(setup: &Path, files: usize) -> Result<Project> {
    let project = Project::with_defaults(setup)?;
    project.commit_files(files)?;
    project.open_gate("main")?;
    Ok(project)
}

fn with_new_work<'a>(label: &str, project: &'a Project) -> Case<'a> {
    let mut names = vec![STAGED.to_owned()];
    names.extend((1..=EDITED).map(|part| format!("src/part{part}/{part}00.rs")));
    names.extend((0..UNTRACKED).map(|number| format!("drafts/{number}.md")));
    let case = first_call(label, project, move |run| {
        write_all(project, &names, run)?;
        project.script(&format!("git add {STAGED}"))
    });
    expecting(
        Outcome { reply: Reply::Silence, copied_files: UNCOMMITTED, written_objects: UNCOMMITTED },
        case,
    )
}

/// The work is what the last run of [`with_new_work`] has left.
fn with_stored_work(project: &Project) -> Case<'_> {
    let case = first_call("first call, no object is written", project, |_| Ok(()));
    expecting(
        Outcome { reply: Reply::Silence, copied_files: UNCOMMITTED, written_objects: 0 },
        case,
    )
}
