//! How each step grows with the amount of uncommitted work. Half of it is edits, and half untracked files.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::outcome::{Outcome, Reply, expecting};
use super::{COMMITTED, SLOW_RUNS, content, report_growth, write_all};
use crate::guards::shell;
use crate::project::Project;
use crate::stops::{first_call, next_turn};
use crate::timing::{Case, Timing, interleaved};
use crate::{Result, report, shell_call};

const FILES: usize = 500;
const FOLDER: &str = "work";
/// The version of the files that are lost and brought back.
const LOST: usize = 0;

pub fn growth(setup: &Path) -> Result<()> {
    println!(
        "\n## the defaults, with {FILES} uncommitted files of 1 KB, and with ten times as many"
    );
    let usual = steps(setup, FILES)?;
    let tenfold = steps(setup, 10 * FILES)?;
    for (small, large) in usual.iter().zip(&tenfold) {
        report_growth(small, large);
    }
    Ok(())
}

fn steps(setup: &Path, count: usize) -> Result<Vec<Timing>> {
    let project = Project::with_defaults(setup)?;
    let names: Vec<_> =
        (0..count).map(|number| format!("{FOLDER}/part{}/{number}.rs", number / 100)).collect();
    write_all(&project, &names[..count / 2], COMMITTED)?;
    project.commit_files(0)?;
    project.open_gate("main")?;

    let work = Work { project: &project, names };
    let mut timings = Vec::new();
    // Each goes on from where the one before has left off.
    for case in [work.first_call(), work.sweep(), work.stop(), work.undo()] {
        let timing = interleaved(&[case], SLOW_RUNS)?;
        report(&timing);
        timings.extend(timing);
    }
    Ok(timings)
}

struct Work<'a> {
    project: &'a Project,
    names: Vec<String>,
}

impl Work<'_> {
    fn label(&self, step: &str) -> String {
        format!("{step}, {} files", self.names.len())
    }

    fn first_call(&self) -> Case<'_> {
        let count = self.names.len();
        let case = first_call(&self.label("first call"), self.project, |run| {
            write_all(self.project, &self.names, run)
        });
        expecting(
            Outcome { reply: Reply::Silence, copied_files: count, written_objects: count },
            case,
        )
    }

    fn sweep(&self) -> Case<'_> {
        let case = self
            .project
            .case(&self.label("held sweep"), "before-tool", |_| shell(&format!("rm -rf {FOLDER}")));
        expecting(
            Outcome { reply: Reply::Held, copied_files: self.names.len(), written_objects: 0 },
            case,
        )
    }

    fn stop(&self) -> Case<'_> {
        let mut case = self.project.case(&self.label("stop after the loss"), "stop", |_| json!({}));
        case.before_each = Some(Box::new(|_| self.lose_unseen()));
        expecting(Outcome { reply: Reply::Loss, ..Outcome::NOTHING }, case)
    }

    fn undo(&self) -> Case<'_> {
        Case {
            label: self.label("undo"),
            project: self.project,
            script: "~/.local/bin/ghost-runtime undo --yes".to_owned(),
            input: Box::new(|_| String::new()),
            before_each: Some(Box::new(|_| {
                self.lose_unseen()?;
                self.project.hook_despite_warnings("stop", json!({}))?;
                Ok(())
            })),
            check: Some(Box::new(|_| self.require_all_back())),
        }
    }

    /// A new turn deletes all the work, as a script would that no hook can read.
    fn lose_unseen(&self) -> Result<()> {
        next_turn(self.project, || write_all(self.project, &self.names, LOST))?;
        self.project.hook("before-tool", shell_call())?;
        fs::remove_dir_all(self.project.root.join(FOLDER))?;
        Ok(())
    }

    fn require_all_back(&self) -> Result<()> {
        for name in &self.names {
            let found = fs::read_to_string(self.project.root.join(name))
                .map_err(|error| format!("{name}: {error}"))?;
            if found != content(name, LOST) {
                return Err(format!("{name} came back with other bytes").into());
            }
        }
        Ok(())
    }
}
