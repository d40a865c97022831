//! The report of a branch. It needs only git, so it serves a reviewer's clone, and work that left no session.
//!
//! [`Base`] holds the branch and the base's config. A [`Review`] then asks a stop's questions of all that has changed
//! since the merge base: `proof_results` about the proofs, `contents` about guards and secrets, and `settings` about the
//! files that judge the next branch. On the author's machine, `sessions` adds what the ledgers know.

mod base;
mod contents;
mod proof_results;
mod sessions;
mod settings;

use std::collections::HashSet;
use std::path::PathBuf;
use std::thread;

use super::changes::add_file;
use super::finding::{Finding, Kind, Weight};
use super::model::{BranchParts, Report};
use super::outline::SHORT_ID_CHARS;
use super::whole_diff::not_checked;
use crate::base::problem::{Problem, Result};
use crate::base::threads::result_of;
use crate::base::{files, names, text};
use crate::checks::Runner;
use crate::project::{CONFIG_FILE, STATE_ROOT};
use crate::proofs::comparison::{Copying, Start};
use crate::proofs::{Receipts, definition};
use crate::session::Session;
use crate::settings::audit_file;
use crate::worktree::branch::{Changes, Uncommitted};
use crate::worktree::snapshot::Tracking;
use crate::worktree::{Diff, Worktree};
use base::ConfigSource;

pub use base::Base;
pub use proof_results::Compared;

pub struct Review<'a> {
    base: &'a Base,
    runner: &'a Runner<'a>,
    start: Start,
    uncommitted: Vec<Uncommitted>,
}

/// Where this machine's sessions are.
pub struct Sessions {
    pub roots: Vec<PathBuf>,
    /// The one that may be at work now.
    pub current: Session,
}

impl<'a> Review<'a> {
    /// Of the files as they are now. `runner` is in the base's project.
    pub fn of(base: &'a Base, runner: &'a Runner<'a>) -> Result<Self> {
        let Changes { mut diff, mut uncommitted } = Changes::of(&runner.worktree, &base.branch)?;
        refuse_committed_results(&runner.worktree)?;

        // What the proofs write, such as a cache or a log, is not the branch's work.
        let receipts = Receipts::load(&base.project);
        let records =
            base.config.proofs.iter().filter_map(|proof| receipts.get(&definition(proof)));
        let written: HashSet<_> = records.flat_map(|record| &record.outputs).collect();
        let outputs =
            uncommitted.extract_if(.., |file| file.is_untracked && written.contains(&file.name));
        let outputs: HashSet<_> = outputs.map(|file| file.name).collect();
        diff.changes.retain(|change| change.before.is_some() || !outputs.contains(&change.name));
        Ok(Self { base, runner, start: Start::of_branch(diff, base.branch.time), uncommitted })
    }

    /// Compares each of the base's proofs, and judges the whole branch.
    pub fn judge(&self, copying: Copying<'_>, sessions: &Sessions) -> (Vec<Compared<'a>>, Report) {
        let mut report = Report::default();
        let mut findings = Vec::new();
        let (compared, parts) = thread::scope(|scope| {
            // It reads all changed files, which takes as long as the rest.
            let scan = scope.spawn(|| self.new_lines());
            let proofs = self.base.config.proofs.iter();
            let compared: Vec<_> = proofs.map(|proof| self.compare(proof, copying)).collect();
            self.add_branch(&mut report);
            findings = self.judge_proofs(&mut report, &compared);
            let parts = [
                self.changed_settings(&mut report),
                self.changes_beside_the_proofs(&report),
                result_of(scan),
            ];
            (compared, parts)
        });
        for judged in parts {
            match judged {
                Ok(found) => findings.extend(found),
                Err(problem) => report.missing.push(not_checked(&problem)),
            }
        }
        findings.extend(self.guarded_files());
        findings.extend(self.lack_of_config());
        let goals = self.add_sessions(&mut report, &mut findings, sessions);

        findings.sort_by_key(|finding| (finding.weight, finding.kind));
        let branch = &self.base.branch;
        report.branch = Some(BranchParts {
            base: branch.base_name.clone(),
            merge_base: branch.range.merge_base.clone(),
            findings,
            sessions: goals,
        });
        report.finish();
        (compared, report)
    }

    fn add_branch(&self, report: &mut Report) {
        let branch = &self.base.branch;
        for (id, message) in branch.range.commits.iter().zip(&branch.messages) {
            report.commits.push(format!("{id} {}", text::up_to(message, &['\n'])));
        }
        for change in &self.diff().changes {
            add_file(report, change, change.name.clone());
        }
        let judge = match self.base.source {
            ConfigSource::Base => ", and is judged by the base's config",
            ConfigSource::Branch(_) | ConfigSource::Nowhere(_) => "",
        };
        let merge_base = text::head(&branch.range.merge_base, SHORT_ID_CHARS);
        let note = format!("the branch left {} at {merge_base}{judge}", branch.base_name);
        report.details.notes.push(note);
    }

    fn lack_of_config(&self) -> Option<Finding> {
        let base = &self.base.branch.base_name;
        let (text, command) = match &self.base.source {
            ConfigSource::Base => return None,
            ConfigSource::Branch(why) => (
                format!(
                    "{base} has no config that loads ({why}), so the branch's own has judged it"
                ),
                None,
            ),
            ConfigSource::Nowhere(why) => match self.folder_with_config() {
                Some(folder) => (
                    "this folder has no config. Run this where the project is".to_owned(),
                    Some(format!("cd {}", text::shell_word(&folder))),
                ),
                None => (
                    format!(
                        "{base} has no config that loads ({why}), and nor has the branch. Make one, and commit it"
                    ),
                    Some("ghost-setup init".to_owned()),
                ),
            },
        };
        Some(Finding::new(Weight::Review, Kind::NoBaseConfig, text).with_command(command))
    }

    fn folder_with_config(&self) -> Option<String> {
        let now = self.worktree().snapshot().ok()?;
        let config = now.files().find(|file| names::file(file.name) == CONFIG_FILE)?;
        Some(names::folder(config.name).to_owned())
    }

    fn audit_path(&self) -> PathBuf {
        let Worktree { environment, project, .. } = self.worktree();
        audit_file::locate(environment, project, self.base.config.stop.audit_checks_path.as_deref())
    }

    fn worktree(&self) -> &Worktree<'_> {
        &self.runner.worktree
    }

    fn diff(&self) -> &Diff {
        &self.start.diff
    }
}

/// A branch that brings its own receipts would pass without a run.
fn refuse_committed_results(worktree: &Worktree<'_>) -> Result<()> {
    let project = worktree.project;
    let state = project.path(STATE_ROOT);
    let folder = format!("{}/", project.display(&files::canonical(&state)));
    let now = worktree.snapshot()?;
    if !now
        .files()
        .any(|file| file.name.starts_with(&folder) && file.tracking != Tracking::Untracked)
    {
        return Ok(());
    }
    Err(Problem::in_file(
        &state,
        "git tracks this folder, so the results of proofs in it are only the branch's word",
        format!("Run `git rm -r --cached {}`, and commit that.", text::shell_word(&folder)),
    ))
}
