//! Holds a branch's files and commits to the base's guards, and looks for secrets in them.

use std::time::Duration;

use super::Review;
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::checks::builtin::{self, ALLOW_MARK, SecretLines};
use crate::guards::diff::GuardedFiles;
use crate::guards::{GuardedLines, conditions};
use crate::patterns::globs::Globs;
use crate::proofs;
use crate::report::finding::{Finding, Kind, Weight};
use crate::settings::audit_file::AuditFile;
use crate::settings::check::Method;
use crate::settings::guard::{Action, Guard};
use crate::worktree::branch;
use crate::worktree::scan::{Extent, NewHit, Scanner, Search, Several, Sought};

/// Nobody waits for this as for a hook, and a branch can be far larger than a turn.
const SCAN_TIME_LIMIT: Duration = Duration::from_secs(600);
const COMMIT_CHARS: usize = 10;

impl Review<'_> {
    /// The new secrets and the new lines that a guard matches. Secrets are sought at every level, since one that is
    /// pushed cannot be taken back.
    pub(super) fn new_lines(&self) -> Result<Vec<Finding>> {
        let worktree = self.worktree();
        let mut secrets =
            SecretLines::in_version(worktree.project, |path| self.base.text_of(worktree, path))?;
        secrets.shows_allowed = true;
        let guarded = GuardedLines::among(&self.base.config.guards);
        let mut sought = Several(vec![&secrets]);
        if let Some(guarded) = &guarded {
            sought.0.insert(0, guarded);
        }

        let scanner = Scanner::new(&sought, SCAN_TIME_LIMIT);
        let mut hits = Search { worktree, diff: self.diff(), scanner: &scanner }
            .new_hits(|_| true, Extent::FilesAndCommits)
            .map_err(|failure| worktree.git_problem(&failure))?;
        let mut findings = self.secrets_in_messages(&secrets);
        if scanner.is_out_of_time() {
            return Err(Problem::new(
                "the scan of the new lines ran out of time",
                "Split the branch.",
            ));
        }

        for (guard, hits) in guarded.iter().flat_map(|guarded| guarded.by_guard(&mut hits)) {
            findings.extend(self.guarded_lines(guard, &hits));
        }
        if !hits.is_empty() {
            let excluded = self.excluded_from_scan()?;
            findings.extend(
                hits.iter().filter(|new| !excluded.cover(&new.name)).filter_map(secret_found),
            );
        }
        Ok(findings)
    }

    fn secrets_in_messages(&self, secrets: &SecretLines) -> Vec<Finding> {
        let branch = &self.base.branch;
        let mut hits_in = secrets.matcher_for("");
        let mut findings = Vec::new();
        for (commit, message) in branch.range.commits.iter().zip(&branch.messages) {
            let mut hits = message.lines().flat_map(|line| hits_in(1, line));
            if let Some(hit) = hits.find(|hit| hit.kind != ALLOW_MARK) {
                let commit = text::head(commit, COMMIT_CHARS);
                let text = format!(
                    "a secret ({}) is in the message of commit {commit}. Revoke it",
                    hit.kind
                );
                findings.push(Finding::new(Weight::Fault, Kind::Secret, text));
            }
        }
        findings
    }

    /// What the audit's own scan leaves out.
    fn excluded_from_scan(&self) -> Result<Globs> {
        let path = self.audit_path();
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

    /// Unlike a secret, such a line does no harm once a later commit has taken it out, nor outside the project.
    fn guarded_lines(&self, guard: &Guard, hits: &[NewHit]) -> Vec<Finding> {
        let Some(weight) = self.weight_of(guard) else { return Vec::new() };
        let text = with_reason(guard, format!("this line matches the guard \"{}\"", guard.label()));
        let in_files =
            hits.iter().filter(|new| new.commit.is_none() && !new.name.starts_with("../"));
        in_files
            .map(|new| {
                Finding::new(weight, Kind::GuardedLine, &text).at(&new.name, Some(new.hit.line))
            })
            .collect()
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
            let text = with_reason(guard, format!("changed under the guard \"{}\"", guard.label()));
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
