//! Finds which of a proof's judges a diff has changed, and what they were.

use std::collections::HashMap;

use super::Comparer;
use crate::base::{files, limits, text};
use crate::checks::Said;
use crate::proofs::judges::{self, AsItWas, Difference, Files, Judges};
use crate::settings::Check;
use crate::shell::testing;
use crate::worktree::Diff;
use crate::worktree::scope::Scope;
use crate::worktree::scratch::{Content, Replacement};
use crate::worktree::snapshot::{Change, Version};

pub struct ChangedJudges<'d> {
    pub judges: Judges<'d>,
    /// The names of all changed files that may have been judges.
    pub examined: Vec<String>,
    pub files: Vec<ChangedJudge<'d>>,
}

pub struct ChangedJudge<'d> {
    pub change: &'d Change,
    pub before: Option<Vec<u8>>,
    pub now: Option<Vec<u8>>,
    /// It is `None` if a side cannot be read.
    pub difference: Option<Difference>,
}

/// Both sides of a diff.
pub struct Sides<'a> {
    comparer: &'a Comparer<'a>,
    changes: HashMap<&'a str, &'a Change>,
    /// Those among which judges are sought.
    candidates: Vec<&'a Change>,
}

impl<'a> Sides<'a> {
    pub fn of(comparer: &'a Comparer<'a>, diff: &'a Diff) -> Self {
        let changes = diff.changes.iter().map(|change| (change.name.as_str(), change)).collect();
        Self { comparer, changes, candidates: diff.changes.iter().collect() }
    }

    /// For a second look at the changed judges `names`, which spares reading all other files again.
    pub fn only(self, names: &[String]) -> Self {
        let candidates = names.iter().filter_map(|name| self.changes.get(name.as_str()).copied());
        Self { candidates: candidates.collect(), ..self }
    }

    pub fn judges_of(&self, proof: &Check, said: &Said) -> Judges<'_> {
        Judges::of(proof, matches!(said, Said::Tests(_) | Said::CutOff), self)
    }
}

impl Files for Sides<'_> {
    fn before(&self, name: &str) -> Option<String> {
        let Some(change) = self.changes.get(name) else { return self.now(name) };
        let mut read = self.comparer.earlier_files().read(&[(name, change.before.as_ref()?)]);
        Some(String::from_utf8_lossy(&read.remove(name)?).into_owned())
    }

    fn now(&self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&self.comparer.present_bytes(name)?).into_owned())
    }
}

impl Comparer<'_> {
    pub(super) fn changed_judges<'d>(
        &self,
        proof: &Check,
        said: &Said,
        sides: &'d Sides<'d>,
    ) -> ChangedJudges<'d> {
        let judges = sides.judges_of(proof, said);
        let mut candidates = sides.candidates.clone();
        candidates.retain(|change| judges.may_include(&change.name));
        self.drop_other_proofs_tests(&mut candidates, proof, &judges);

        let versions: Vec<_> = candidates
            .iter()
            .filter_map(|change| Some((change.name.as_str(), change.before.as_ref()?)))
            .collect();
        let mut earlier = self.earlier_files().read(&versions);
        let examined = candidates.iter().map(|change| change.name.clone()).collect();
        let mut files = Vec::new();
        for change in candidates {
            let name = change.name.as_str();
            let before = earlier.remove(name);
            let now = change.after.as_ref().and_then(|_| self.present_bytes(name));
            let is_read = before.is_some() == change.before.is_some()
                && now.is_some() == change.after.is_some();
            let mut difference =
                is_read.then(|| judges.compare(name, before.as_deref(), now.as_deref()));
            // A runner may take only the files that can be run.
            if is_read && before == now && has_lost_run_bit(change) {
                difference =
                    Some(Difference::Changed { as_it_was: AsItWas::Whole, switches_off: true });
            }
            if !matches!(difference, Some(Difference::None)) {
                files.push(ChangedJudge { change, before, now, difference });
            }
        }
        ChangedJudges { judges, examined, files }
    }

    /// A test outside the proof's `paths` is still its own, unless it lies outside its folder too, or the `paths` of
    /// another proof name it.
    fn drop_other_proofs_tests(
        &self,
        changes: &mut Vec<&Change>,
        proof: &Check,
        judges: &Judges<'_>,
    ) {
        let Ok(now) = self.worktree().snapshot() else { return };
        if changes.is_empty() {
            return;
        }
        let own = Scope::of(&proof.paths, &now);
        let folder = files::without_dots(&self.runner.folder(proof.cwd.as_deref()));
        let others: Vec<_> = self
            .proofs
            .iter()
            .filter(|other| *other != proof && testing::may_run_tests(&other.command))
            .map(|other| Scope::of(&other.paths, &now))
            .filter(|scope| matches!(scope, Scope::Only(_)))
            .collect();
        changes.retain(|change| {
            let name = &change.name;
            let path = files::without_dots(&self.worktree().project.path(name));
            own.covers(name)
                || judges.is_config(name)
                || (path.starts_with(&folder) && !others.iter().any(|other| other.covers(name)))
        });
    }

    /// `None` for a file that is absent, too large or unreadable.
    fn present_bytes(&self, name: &str) -> Option<Vec<u8>> {
        let path = self.worktree().project.path(name);
        files::read_bytes(&path, limits::COPIED_FILE_BYTES).ok()?
    }
}

impl ChangedJudges<'_> {
    /// Those with more than whole new tests.
    pub fn altered(&self) -> impl Iterator<Item = &ChangedJudge<'_>> {
        self.files.iter().filter(|file| !file.has_only_new_tests())
    }

    /// What puts every one back as it was. The error says why that cannot be done.
    pub fn as_they_were(&self) -> Result<Vec<Replacement>, String> {
        self.files.iter().map(ChangedJudge::as_it_was).collect()
    }
}

impl ChangedJudge<'_> {
    pub fn name(&self) -> &str {
        &self.change.name
    }

    pub fn has_only_new_tests(&self) -> bool {
        matches!(self.difference, Some(Difference::OnlyNewTests))
    }

    pub fn switches_off(&self) -> bool {
        matches!(self.difference, Some(Difference::Changed { switches_off: true, .. }))
    }

    /// Whether it holds source beside its tests.
    pub fn has_inline_tests(&self) -> bool {
        self.name().ends_with(".rs") && !testing::is_test_file(self.name())
    }

    fn as_it_was(&self) -> Result<Replacement, String> {
        let name = self.name();
        let shown = text::printable(name);
        let bytes = match &self.difference {
            None => return Err(format!("no copy is kept of {shown} as it was")),
            Some(Difference::Changed { as_it_was: AsItWas::Inseparable, .. }) => {
                return Err(format!("the tests in {shown} cannot be separated from its code"));
            }
            Some(Difference::Changed { as_it_was: AsItWas::Mixed(bytes), .. }) => {
                Some(bytes.clone())
            }
            // New tests go too, since they may need what the other judges no longer give them.
            Some(Difference::OnlyNewTests) if self.has_inline_tests() => {
                self.now.as_ref().map(|now| {
                    let earlier = self.before.as_deref().unwrap_or(&[]);
                    judges::with_tests_of(name, now, earlier).unwrap_or_else(|| now.clone())
                })
            }
            Some(_) => self.before.clone(),
        };
        Ok(replacement(self.change, bytes))
    }
}

fn has_lost_run_bit(change: &Change) -> bool {
    change.before.as_ref().is_some_and(Version::is_executable)
        && change.after.as_ref().is_some_and(|after| !after.is_executable())
}

/// Gives a changed file these bytes, with the mode that it had.
pub fn replacement(change: &Change, bytes: Option<Vec<u8>>) -> Replacement {
    let version = change.before.as_ref().or(change.after.as_ref());
    let is_executable = version.is_some_and(Version::is_executable);
    let content = bytes.map_or(Content::Absent, |bytes| Content::File { bytes, is_executable });
    Replacement { name: change.name.clone(), content }
}
