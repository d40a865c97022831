//! Holds a branch's files and commits to the base's guards, and looks for secrets in them.

use std::time::Duration;

use super::Review;
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::checks::builtin::{self, ALLOW_MARK, SecretLines};
use crate::guards::conditions;
use crate::guards::diff::{self, GuardedFiles};
use crate::patterns::globs::Globs;
use crate::proofs;
use crate::report::finding::{Finding, Kind, Weight};
use crate::report::whole_diff::scan_problem;
use crate::settings::audit_file::{self, AuditFile};
use crate::settings::check::Method;
use crate::settings::guard::{Action, Guard};
use crate::worktree::scan::{Extent, NewHit, Scanner, Search};
use crate::worktree::{Worktree, branch};

/// Nobody waits for this as for a hook, and a branch can be far larger than a turn.
const SCAN_TIME_LIMIT: Duration = Duration::from_secs(600);
const COMMIT_CHARS: usize = 10;

impl Review<'_> {
    /// They are sought at every level, since a secret that is pushed cannot be taken back.
    pub(super) fn new_secrets(&self) -> Result<Vec<Finding>> {
        let worktree = self.worktree();
        let mut secrets =
            SecretLines::in_version(worktree.project, |path| self.base.text_of(worktree, path))?;
        secrets.shows_allowed = true;
        let excluded = self.excluded_from_scan()?;
        let scanner = Scanner::new(&secrets, SCAN_TIME_LIMIT);
        let hits = Search { worktree, diff: self.diff(), scanner: &scanner }
            .new_hits(|name| !excluded.cover(name), Extent::FilesAndCommits)
            .map_err(|failure| worktree.git_problem(&failure))?;
        if scanner.is_out_of_time() {
            return Err(Problem::new("the scan for secrets ran out of time", "Split the branch."));
        }
        Ok(hits.iter().filter_map(secret_found).collect())
    }

    /// What the audit's own scan leaves out.
    fn excluded_from_scan(&self) -> Result<Globs> {
        let Worktree { environment, project, .. } = self.worktree();
        let configured = self.base.config.stop.audit_checks_path.as_deref();
        let path = audit_file::locate(environment, project, configured);
        let mut globs = Vec::new();
        if let Some(text) = self.base.text_of(self.worktree(), &path)? {
            for check in AuditFile::parse(&path, &text)?.checks {
                if builtin::is_about_new_lines(&check)
                    && let Method::Builtin(scan) = check.method
                {
                    globs.extend(scan.exclude);
                }
            }
        }
        Globs::new(&globs).map_err(|fault| Problem::in_file(&path, fault, "Correct it."))
    }

    pub(super) fn guarded_lines(&self) -> Result<Vec<Finding>> {
        let found = diff::added_lines(&self.base.config.guards, self.worktree(), self.diff())
            .map_err(|fault| scan_problem(self.worktree(), fault))?;
        let mut findings = Vec::new();
        for (guard, hits) in found {
            let Some(weight) = self.weight_of(guard) else { continue };
            let text = with_reason(guard, format!("this line matches the guard {}", guard.label()));
            for NewHit { name, hit, .. } in hits {
                findings
                    .push(Finding::new(weight, Kind::GuardedLine, &text).at(&name, Some(hit.line)));
            }
        }
        Ok(findings)
    }

    /// A generator or a package manager is the right way to change such a file, so that is never a fault.
    pub(super) fn guarded_files(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for guard in &self.base.config.guards {
            let Some(guarded) = GuardedFiles::of(guard) else { continue };
            let mut names: Vec<_> = self.diff().names().collect();
            names.retain(|name| guarded.include(self.worktree().project, name));
            if names.is_empty() {
                continue;
            }
            let Some(weight) = self.weight_of(guard) else { continue };
            let text = with_reason(guard, format!("changed under the guard {}", guard.label()));
            for name in names {
                let finding = Finding::new(weight.max(Weight::Review), Kind::GuardedFile, &text);
                findings.push(finding.at(name, None));
            }
        }
        findings
    }

    /// `None` if its conditions do not hold.
    fn weight_of(&self, guard: &Guard) -> Option<Weight> {
        let worktree = self.worktree();
        let proofs = self.base.config.proofs.iter();
        let mut needed = proofs.filter(|proof| guard.unless_proven.0.contains(&proof.name));
        if !guard.unless_proven.is_empty()
            && needed.all(|proof| proofs::has_passed(worktree, proof))
        {
            return None;
        }
        let weight = match guard.action {
            Action::Deny => Weight::Fault,
            Action::Ask => Weight::Review,
            Action::Warn => Weight::Note,
        };
        if guard.on_branch.is_empty() {
            return Some(weight);
        }
        match branch::name(worktree) {
            Some(name) => conditions::applies_on(guard, Some(&name)).then_some(weight),
            // All that is known of a branch with no name is that it is not its base.
            None => {
                let base = &self.base.branch.base_name;
                let names = [base.as_str(), base.split_once('/').map_or(base, |(_, name)| name)];
                let is_for_base =
                    names.iter().any(|name| conditions::applies_on(guard, Some(name)));
                (!is_for_base).then_some(weight.max(Weight::Review))
            }
        }
    }
}

fn with_reason(guard: &Guard, text: String) -> String {
    match &guard.reason {
        Some(reason) => format!("{text}. {reason}"),
        None => text,
    }
}

fn secret_found(NewHit { name, hit, commit }: &NewHit) -> Option<Finding> {
    let finding = match commit {
        Some(_) if hit.kind == ALLOW_MARK => return None,
        None if hit.kind == ALLOW_MARK => {
            let text = format!("this looks like a secret, and is marked {ALLOW_MARK}");
            Finding::new(Weight::Note, Kind::Secret, text)
        }
        Some(commit) => {
            let commit = text::head(commit, COMMIT_CHARS);
            let text = format!("a secret ({}) is still in commit {commit}. Revoke it", hit.kind);
            Finding::new(Weight::Fault, Kind::Secret, text)
        }
        None => {
            let text = format!(
                "a new secret ({}). If it is harmless, put {ALLOW_MARK} on its line",
                hit.kind
            );
            Finding::new(Weight::Fault, Kind::Secret, text)
        }
    };
    Some(finding.at(name, Some(hit.line)))
}
