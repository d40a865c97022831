//! How each step grows with the amount of uncommitted work. Half of it is edits, and half untracked files.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::outcome::{Outcome, Reply, expecting};
use super::{COMMITTED, SLOW_RUNS, content, report_growth, write_all};
use crate::guards::shell;
use crate::project::Project;
use crate::stops::{first_call, next_turn};
use crate::timing::{Case, interleaved};
use crate::{Result, shell_call};

const FILES: usize = 500;
const FOLDER: &str = "work";
/// The version of the files that are lost and brought back.
const LOST: usize = 0;

pub fn growth(setup: &Path) -> Result<()> {
    println!(
        "\n## the defaults, with {FILES} uncommitted files of 1 KB, and with ten times as many"
    );
    let usual = Work::new(setup, FILES)?;
    let tenfold = Work::new(setup, 10 * FILES)?;
    // Each step goes on from where the one before has left off.
    for step in [Work::first_call, Work::sweep, Work::stop, Work::undo] {
        let timings = interleaved(&[step(&usual), step(&tenfold)], SLOW_RUNS)?;
        report_growth(&timings[0], &timings[1]);
    }
    Ok(())
}

struct Work {
    project: Project,
    names: Vec<String>,
}

impl Work {
    fn new(setup: &Path, count: usize) -> Result<Self> {
        let project = Project::with_defaults(setup)?;
        let names: Vec<_> =
            (0..count).map(|number| format!("{FOLDER}/part{}/{number}.rs", number / 100)).collect();
        write_all(&project, &names[..count / 2], COMMITTED)?;
        project.commit_files(0)?;
        project.open_gate("main")?;
        Ok(Self { project, names })
    }

    fn label(&self, step: &str) -> String {
        format!("{step}, {} files", self.names.len())
    }

    fn first_call(&self) -> Case<'_> {
        let count = self.names.len();
        let case = first_call(&self.label("first call"), &self.project, |run| {
            write_all(&self.project, &self.names, run)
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
            project: &self.project,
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
        next_turn(&self.project, || write_all(&self.project, &self.names, LOST))?;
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
