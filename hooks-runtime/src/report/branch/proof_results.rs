//! What the proofs say of a branch, and what they cannot speak for.

use std::collections::HashSet;

use super::Review;
use crate::base::problem::Result;
use crate::base::text;
use crate::checks::{ProofState, Standing, names_of};
use crate::proofs::comparison::{
    Comparer, Comparison, Copying, JudgePlace, NewTests, OldTests, OldVerdict, StartKind,
};
use crate::proofs::{self, definition, prose};
use crate::report::changes::touched_proofs;
use crate::report::finding::{Finding, Kind, Weight};
use crate::report::model::{ProofResult, Report};
use crate::settings::Check;
use crate::worktree::scope::Scope;

const MOST_NAMED: usize = 3;

/// A proof's result, beside that of the base.
pub struct Compared<'p> {
    pub proof: &'p Check,
    standing: Standing,
    pub comparison: Comparison,
    pub new_tests: NewTests,
}

impl Review<'_> {
    pub fn compare<'p>(&self, proof: &'p Check, copying: Copying<'_>) -> Compared<'p> {
        let comparer = Comparer {
            runner: self.runner,
            proofs: &self.base.config.proofs,
            start: &self.start,
            // Git has all of a commit.
            kept_copies: &|_, _| Vec::new(),
            copying,
        };
        let standing = proofs::standing(self.worktree(), &definition(proof));
        let (comparison, new_tests) = comparer.compare_branch(proof, &standing);
        Compared { proof, standing, comparison, new_tests }
    }

    pub(super) fn judge_proofs(&self, report: &mut Report, all: &[Compared<'_>]) -> Vec<Finding> {
        let touched =
            touched_proofs(report, self.worktree(), &self.base.config.proofs, self.diff());
        let mut findings = Vec::new();
        let mut awaits_run = false;
        for (compared, is_touched) in all.iter().zip(touched) {
            let Compared { proof, standing, comparison, new_tests } = compared;
            let old_tests = &comparison.old_tests;
            // A judge counts wherever it lies, and so does a failure on these very files.
            let is_concerned = is_touched
                || !old_tests.judges.is_empty()
                || (standing.state == ProofState::Failed && standing.is_current);
            let mut result = ProofResult::of(proof, standing.clone(), comparison, is_concerned);
            result.new_tests = Some(new_tests.name());
            result.remark = remark_on(compared, result.remark.take());

            if standing.state == ProofState::Passed {
                findings.extend(in_old_tests(proof, old_tests));
            }
            awaits_run |= (result.is_needed() && !standing.is_current)
                || old_tests.verdict
                    == OldVerdict::NotChecked(StartKind::Branch.not_yet_run().into());
            report.proofs.push(result);
        }

        let has_no_run = !all.iter().any(|compared| compared.standing.is_current);
        if awaits_run || (has_no_run && !all.is_empty() && !self.diff().is_empty()) {
            let base = text::shell_word(&self.base.branch.base_name);
            let finding = Finding::new(Weight::Note, Kind::NotRun, "this runs what is missing");
            findings.push(finding.with_command(Some(format!("ghost-runtime prove --base {base}"))));
        }

        let examined = all.iter().flat_map(|compared| &compared.comparison.old_tests.examined);
        let examined: HashSet<_> = examined.collect();
        for name in report.changed_tests.iter().filter(|name| !examined.contains(name)) {
            let text = "this test has changed, and no proof runs it";
            findings.push(
                self.in_changed_file(Finding::new(Weight::Review, Kind::Unchecked, text), name),
            );
        }
        findings
    }

    /// What the proofs have seen and the commits lack, and what the commits have and no proof sees.
    pub(super) fn changes_beside_the_proofs(&self, report: &Report) -> Result<Vec<Finding>> {
        let proofs = &self.base.config.proofs;
        let now = self.worktree().snapshot()?;
        let mut scopes = Vec::new();
        let mut named_scopes = Vec::new();
        for proof in proofs {
            scopes.push(Scope::of(&proof.paths, &now));
            named_scopes.push(Scope::without_exceptions(&proof.paths, &now));
        }

        let mut uncommitted = Vec::new();
        let mut strays = HashSet::new();
        for file in &self.uncommitted {
            if !file.is_untracked || scopes.iter().any(|scope| scope.covers(&file.name)) {
                uncommitted.push(file.name.as_str());
            } else {
                strays.insert(file.name.as_str());
            }
        }

        // Whoever has taken a file out of a proof's `paths` has thought about it.
        let has_covered_change = report.proofs.iter().any(|proof| proof.is_concerned);
        let mut uncovered: Vec<_> =
            self.diff().names().filter(|name| !strays.contains(name)).collect();
        uncovered.retain(|name| !named_scopes.iter().any(|scope| scope.covers(name)));
        uncovered.retain(|name| {
            if has_covered_change { prose::is_source(name) } else { !prose::is_prose(name) }
        });

        let mut findings = Vec::new();
        findings.extend(on_files(Kind::Uncommitted, &uncommitted, "not committed"));
        if !proofs.is_empty() {
            findings.extend(on_files(Kind::Uncovered, &uncovered, "no proof depends on this"));
        }
        Ok(findings)
    }
}

/// One finding for all the files, at the first of them.
fn on_files(kind: Kind, names: &[&str], words: &str) -> Option<Finding> {
    let (first, others) = names.split_first()?;
    let text = match others {
        [] => words.to_owned(),
        _ => format!("{words}; likewise {}", text::some_of(others, MOST_NAMED)),
    };
    Some(Finding::new(Weight::Review, kind, text).at(first, None))
}

/// What follows the proof's counts. `known` is what a session's report would say there.
fn remark_on(compared: &Compared<'_>, known: Option<String>) -> Option<String> {
    let Compared { standing, comparison, new_tests, .. } = compared;
    let failures = standing.said.failures();
    if standing.state != ProofState::Passed {
        return known.or_else(|| (!failures.is_empty()).then(|| names_of(failures)));
    }
    let mut remarks = Vec::new();
    if let Some(tally) = standing.said.tally().filter(|tally| tally.skipped > 0) {
        remarks.push(format!("{} skipped", tally.skipped));
    }
    if let Some(count) = comparison.old_tests.count_if_more_than(&standing.said) {
        remarks.push(format!("the base's tests were {count}"));
    }
    if comparison.old_tests.verdict == OldVerdict::Passed {
        remarks.push("the old tests pass too".to_owned());
    }
    match new_tests {
        NewTests::FailedBefore(tests) => {
            let count = text::counted(tests.len(), "test");
            remarks.push(format!("the change makes {count} pass"));
        }
        NewTests::PassedBefore => remarks.extend(new_tests.remark()),
        // Most new tests cannot even load on the old code, which tells a reviewer nothing.
        NewTests::None | NewTests::NotChecked(_) => {}
    }
    (!remarks.is_empty()).then(|| remarks.join("; "))
}

fn in_old_tests(proof: &Check, old_tests: &OldTests) -> Vec<Finding> {
    let mut findings = Vec::new();
    for place in &old_tests.places {
        if let Some(finding) = in_place(proof, old_tests, place) {
            findings.push(finding.at(&place.file, place.line));
        }
    }
    if let OldVerdict::NotChecked(why) = &old_tests.verdict {
        let name = &proof.name;
        let finding = match old_tests.places.split_first() {
            Some((first, _)) => {
                let mut text = if first.is_deleted { "deleted" } else { "changed" }.to_owned();
                if old_tests.judges.len() > 1 {
                    text += &format!(
                        ", with {}",
                        text::counted(old_tests.judges.len() - 1, "other file")
                    );
                }
                text += &format!(". The proof \"{name}\" is not checked without that, as {why}");
                Finding::new(Weight::Review, Kind::Unchecked, text).at(&first.file, first.line)
            }
            None => Finding::new(
                Weight::Review,
                Kind::Unchecked,
                format!("the proof \"{name}\" is in doubt, as {why}"),
            ),
        };
        findings.push(finding);
    }
    // A proof that may fail cannot be cheated.
    if proof.optional {
        for finding in &mut findings {
            finding.weight = finding.weight.max(Weight::Review);
        }
    }
    findings
}

fn in_place(proof: &Check, old_tests: &OldTests, place: &JudgePlace) -> Option<Finding> {
    let name = &proof.name;
    // The finding stands at the file, so a test's name need not repeat it.
    let failing = place.failing.iter().map(|test| match test.name.strip_prefix(&place.file) {
        Some(rest) if !rest.is_empty() => rest.trim_start_matches([':', ' ', '>', '›']),
        _ => &test.name,
    });
    let failing = text::some_of(&Vec::from_iter(failing), MOST_NAMED);
    match &old_tests.verdict {
        OldVerdict::SwitchedOff(_) if !place.failing.is_empty() => {
            // A test may rightly go with its feature, and then the branch must have a way to be merged.
            let (weight, verb) = if old_tests.places.iter().any(|place| place.switches_off) {
                (Weight::Fault, "switches off")
            } else {
                (Weight::Review, "drops")
            };
            let text = format!("{verb} what would fail in the proof \"{name}\": {failing}");
            Some(Finding::new(weight, Kind::SwitchedOff, text))
        }
        OldVerdict::Failed(_) if !place.failing.is_empty() => {
            let text = format!("without this change, the proof \"{name}\" fails: {failing}");
            Some(Finding::new(Weight::Review, Kind::ChangedTest, text))
        }
        OldVerdict::Unchanged => None,
        // A skip for another system, or an error that is caught on purpose, leaves the counts as they were.
        OldVerdict::Passed if place.switches_off && !old_tests.may_run_less => {
            let text =
                format!("can switch a test off, though the proof \"{name}\" still runs as many");
            Some(Finding::new(Weight::Note, Kind::SwitchedOff, text))
        }
        _ if place.switches_off => {
            Some(Finding::new(Weight::Review, Kind::SwitchedOff, "switches a test off"))
        }
        _ => None,
    }
}
