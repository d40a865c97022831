//! Compares the record of a session's work in one checkout with that checkout as it is now.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::model::{ProofResult, Report};
use super::whole_diff::WholeDiff;
use crate::base::files;
use crate::checks::{Runner, with_folder};
use crate::patterns::secrets;
use crate::proofs::{self, Receipts, ReceiptsFault, Scope, definition};
use crate::session::turn::record::Work;
use crate::settings::Config;
use crate::settings::guard::{Action, Guard, Matcher};
use crate::shell::testing;
use crate::worktree::Worktree;
use crate::worktree::commits::Commits;
use crate::worktree::snapshot::{Snapshot, Tracking, UNKNOWN_CONTENT};

#[derive(Debug, Clone, Copy)]
struct FileChange {
    existed: bool,
    is_deleted: bool,
}

pub struct Checkout<'a> {
    pub work: &'a Work,
    pub config: &'a Config,
    /// The guards from the user's constraints.
    pub forbidden: &'a [Guard],
    /// The checkout's folder and a `/`, if the report is about several.
    pub prefix: &'a str,
    /// The worktree was removed, so the worktree looks at another checkout.
    pub is_gone: bool,
    /// Any file may have been changed without being in the record.
    pub has_gap: bool,
    /// A proof has been due, so there should be receipts.
    pub expects_receipts: bool,
}

impl Checkout<'_> {
    pub fn add_to(&self, report: &mut Report, worktree: &Worktree<'_>) {
        let now = worktree
            .snapshot()
            .map_err(|problem| {
                report.missing.push(format!("The files are not known: {}.", problem.cause))
            })
            .ok();
        let mut changes = self.changes_in(now.as_deref().filter(|_| !self.is_gone));
        if !self.is_gone && (!changes.is_empty() || !self.work.commits.is_empty()) {
            let changes = self.work.as_one_turn(changes.keys().cloned().collect());
            WholeDiff {
                runner: &Runner::new(worktree.environment, worktree.project),
                config: self.config,
                changes,
            }
            .add_to(report);
        }
        self.add_commits(report, worktree, &mut changes);
        self.add_files(report, &changes);
        self.add_proofs(report, worktree, &now.unwrap_or_default(), &changes);
    }

    /// A file that is again as the session found it has not been changed.
    fn changes_in(&self, now: Option<&Snapshot>) -> BTreeMap<String, FileChange> {
        let files = now
            .iter()
            .flat_map(|now| now.files())
            .filter(|file| self.work.files.contains_key(file.name));
        let present: HashMap<_, _> = files.map(|file| (file.name, file)).collect();
        let change = |(name, before): (&String, &Option<String>)| {
            let file = present.get(name.as_str());
            let is_untracked = file.is_some_and(|it| it.tracking == Tracking::Untracked);
            let existed = before.as_ref().is_some_and(|it| it != UNKNOWN_CONTENT || !is_untracked);
            let is_restored = now.is_some() && file.map(|it| it.content) == before.as_deref();
            (!is_restored).then(|| {
                (name.clone(), FileChange { existed, is_deleted: now.is_some() && file.is_none() })
            })
        };
        self.work.files.iter().filter_map(change).collect()
    }

    fn add_commits(
        &self,
        report: &mut Report,
        worktree: &Worktree<'_>,
        changes: &mut BTreeMap<String, FileChange>,
    ) {
        let commits = match Commits::look_up(worktree, &self.work.commits) {
            Ok(commits) => commits,
            Err(failure) => {
                return report
                    .missing
                    .push(format!("The commits are not shown, as git failed: {failure}."));
            }
        };
        report.details.dropped_commits +=
            self.work.commits.len().saturating_sub(commits.kept.len());
        report.details.commits_elsewhere += commits.elsewhere;
        for commit in commits.kept {
            if !report.commits.contains(&commit) {
                report.commits.push(commit);
            }
        }
        for (name, letter) in commits.files_elsewhere {
            changes
                .entry(name)
                .or_insert(FileChange { existed: letter != 'A', is_deleted: letter == 'D' });
        }
    }

    fn add_files(&self, report: &mut Report, changes: &BTreeMap<String, FileChange>) {
        let always_denies =
            |guard: &&Guard| guard.action == Action::Deny && guard.conditions().is_empty();
        let guards = self
            .config
            .guards
            .iter()
            .chain(self.forbidden)
            .filter(|it| !it.edit.is_empty())
            .filter(always_denies);
        let matchers = Vec::from_iter(guards.filter_map(|guard| guard.matcher().ok()));
        for (name, change) in changes {
            let is_guarded =
                matchers.iter().any(|it| matches!(it, Matcher::Edit(globs) if globs.cover(name)));
            for (list, belongs) in [
                (&mut report.changed_files, true),
                (&mut report.changed_tests, change.existed && testing::is_test_file(name)),
                (&mut report.details.deleted_files, change.is_deleted),
                (&mut report.details.guarded_files, is_guarded),
            ] {
                list.extend(belongs.then(|| format!("{}{name}", self.prefix)));
            }
        }
        report
            .changed_settings
            .extend(self.work.settings.iter().map(|name| format!("{}{name}", self.prefix)));
    }

    fn add_proofs(
        &self,
        report: &mut Report,
        worktree: &Worktree<'_>,
        now: &Snapshot,
        changes: &BTreeMap<String, FileChange>,
    ) {
        let project = worktree.project;
        let fault = match Receipts::fault(project) {
            Some(ReceiptsFault::Damaged) => Some("damaged"),
            Some(ReceiptsFault::Absent) if self.expects_receipts => Some("missing"),
            _ => None,
        };
        report.missing.extend(fault.map(|fault| {
            let path = project.display(&files::without_dots(&Receipts::path(project)));
            format!("The receipts are {fault} ({}{path}), so no proof counts as run. `ghost-runtime prove` earns new ones.", self.prefix)
        }));
        let changed = Vec::from_iter(changes.keys().cloned());
        let all_missed = proofs::missed_dependencies(worktree, &self.config.proofs, &changed);
        for proof in &self.config.proofs {
            let missed =
                all_missed.iter().find(|(other, _)| *other == proof).map(|(_, package)| package);
            report.missing.extend(missed.iter().map(|missed| {
                format!("The `paths` of {} miss {missed}, which it depends on, so its receipt may be out of date.", proof.name)
            }));
            let scope = Scope::of(&proof.paths, now);
            let place = self
                .prefix
                .strip_suffix('/')
                .map(|folder| format!(" in {folder}"))
                .unwrap_or_default();
            report.proofs.push(ProofResult {
                name: format!("{}{place}", proof.name),
                standing: proofs::standing(worktree, &definition(proof)),
                command: secrets::redact(
                    &with_folder(&proof.command, proof.cwd.as_deref()),
                    &mut BTreeSet::new(),
                ),
                is_concerned: self.has_gap
                    || missed.is_some()
                    || changes.keys().any(|name| scope.covers(name)),
                is_optional: proof.optional,
            });
        }
    }
}
