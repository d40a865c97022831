//! What a session has changed in one checkout, in one turn or in all.
//!
//! Only names, hashes and the ids of commits are kept, since a commit's message is part of a command.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::contents::Contents;
use crate::base::files;
use crate::session::turn::{Basis, TurnDiff};
use crate::worktree::snapshot::{Change, Snapshot, Version, hash_in};
use crate::worktree::{Baseline, Diff, Span, Worktree};

const MOST_FILES: usize = 20_000;
const MOST_COMMITS: usize = 1_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Work {
    files: BTreeMap<String, Contents>,
    /// Oldest first.
    pub commits: Vec<String>,
    /// Settings and rules. One stays here even if a later turn restores it, as it applied in between.
    pub settings: BTreeSet<String>,
    /// What tells the session's own lines from those that it found.
    start: Baseline,
    /// Some of the work is not known exactly.
    pub has_gap: bool,
    /// Ignored files that decide a proof's result, such as those of an installed dependency, and that it edited.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub hidden_edits: BTreeSet<String>,
    /// It edited an ignored file that was there, so a failure may have a cause that no diff shows.
    #[serde(default)]
    pub has_ignored_edit: bool,
    /// The changed judges for which the last stop could not take a pass at its word. `None` if no stop has said.
    #[serde(default)]
    in_doubt: Option<BTreeSet<String>>,
    /// When its last turn began. A turn is recorded at each of its stops.
    #[serde(default)]
    turn: Option<i64>,
    /// The files that were changed, and are again as they were.
    #[serde(skip)]
    reverted: BTreeMap<String, Contents>,
}

impl Work {
    /// An interrupted turn gives nothing, since it was recorded at the prompt that followed it.
    pub fn of(turn: &TurnDiff, worktree: &Worktree<'_>) -> Option<Self> {
        if !turn.has_changes {
            return None;
        }
        let is_exact = turn.basis == Basis::Baseline;
        let mut names: Vec<_> = turn.diff.names().collect();
        if is_exact {
            let own: HashSet<_> = turn.surely_own.iter().collect();
            names.retain(|name| own.contains(&files::without_dots(&worktree.project.path(name))));
        }
        let mut commits = Vec::new();
        let mut has_gap = !is_exact;
        let mut visited = None;
        match turn.diff.history(worktree) {
            Ok(None) => {}
            Ok(Some(history)) => {
                commits = history.commits_made().to_vec();
                if history.has_visited_others() && !history.has_only_gone_back() {
                    names = turn.diff.written_among(worktree, names);
                    visited = Some(history);
                }
            }
            // The turn may have made commits that we cannot name.
            Err(_) => has_gap = true,
        }
        let names: HashSet<_> = names.into_iter().collect();
        let changes: Vec<_> = turn
            .diff
            .changes
            .iter()
            .filter(|change| names.contains(change.name.as_str()))
            .collect();
        let mut files = BTreeMap::new();
        for change in &changes {
            let before = change.before.as_ref().map(|version| version.content.clone());
            let after = change.after.as_ref().map(|version| version.content.clone());
            files.insert(change.name.clone(), Contents { before, after, ..Contents::default() });
        }
        // If git fails, what it brought only counts as the turn's too.
        if let Some(Ok(brought)) = visited.map(|history| history.brought(&changes)) {
            for file in brought {
                if let Some(contents) = files.get_mut(&file.name) {
                    let mark = if contents.after.as_ref().is_some_and(|after| after.ends_with('x'))
                    {
                        "x"
                    } else {
                        ""
                    };
                    contents.received = Some(format!("{}:{mark}", file.blob));
                }
            }
        }
        let settings = turn.settings.iter().chain(&turn.rules).cloned().collect();
        // Adding it holds it to the limits.
        let mut work = Self::default();
        work.add(Self {
            files,
            commits,
            settings,
            start: turn.diff.before.clone(),
            has_gap,
            turn: turn.began_at,
            ..Self::default()
        });
        Some(work)
    }

    /// The work of a turn in which a proof has been seen to fail. Its tests count as the turn found them, even if
    /// the session had written them itself.
    pub fn after_failure(mut self) -> Self {
        for contents in self.files.values_mut() {
            contents.is_binding = true;
        }
        self
    }

    /// What a stop has found of the changed judges.
    pub fn with_doubts(names: BTreeSet<String>) -> Self {
        Self { in_doubt: Some(names), ..Self::default() }
    }

    pub fn has_doubts(&self) -> bool {
        self.in_doubt.as_ref().is_some_and(|names| !names.is_empty())
    }

    /// Edits of ignored files, with the names of those that decide a proof's result.
    pub fn in_ignored_files(hidden_edits: BTreeSet<String>) -> Self {
        Self { hidden_edits, has_ignored_edit: true, ..Self::default() }
    }

    /// Work of which only each file's earlier content is known.
    pub(super) fn from_first_contents(
        first: BTreeMap<String, Option<String>>,
        commits: Vec<String>,
        settings: BTreeSet<String>,
        has_gap: bool,
    ) -> Self {
        let mut files = BTreeMap::new();
        for (name, before) in first {
            files.insert(
                name,
                Contents { before, after: Some(Version::unknown().content), ..Contents::default() },
            );
        }
        Self { files, commits, settings, has_gap, ..Self::default() }
    }

    /// Adding a turn twice, as after a blocked stop, does no harm.
    pub fn add(&mut self, later: Self) {
        self.has_gap |= later.has_gap;
        let in_doubt = self.in_doubt.take().unwrap_or_default();
        let is_new_turn = later.turn.is_some() && later.turn != self.turn;
        if is_new_turn {
            self.turn = later.turn;
            for (name, contents) in &mut self.files {
                contents.begin_turn(in_doubt.contains(name));
            }
        }
        self.hidden_edits.extend(later.hidden_edits);
        self.has_ignored_edit |= later.has_ignored_edit;
        for (name, contents) in later.files {
            let is_in_doubt = in_doubt.contains(&name);
            self.add_file(name, contents, is_new_turn, is_in_doubt);
        }
        self.in_doubt = later.in_doubt.or((!in_doubt.is_empty()).then_some(in_doubt));
        for commit in later.commits {
            if !self.commits.contains(&commit) {
                self.commits.push(commit);
            }
        }
        if self.commits.len() > MOST_COMMITS {
            self.commits.truncate(MOST_COMMITS);
            self.has_gap = true;
        }
        self.settings.extend(later.settings);
        self.start.absorb(later.start);
    }

    fn add_file(&mut self, name: String, later: Contents, is_new_turn: bool, is_in_doubt: bool) {
        let has_room = self.files.len() < MOST_FILES;
        let Some(known) = self.files.get_mut(&name) else {
            if has_room {
                self.files.insert(name, later);
            } else {
                self.has_gap = true;
            }
            return;
        };
        known.add(later, is_new_turn, is_in_doubt);
        if known.is_as_it_was() {
            self.reverted.extend(self.files.remove_entry(&name));
        }
    }

    /// Work that was lost can come back by an undo, outside any turn, and is then the session's again.
    pub fn keep_following(&mut self, name: &str) {
        if let Some((name, contents)) = self.reverted.remove_entry(name) {
            self.files.entry(name).or_insert(contents);
        }
    }

    pub fn has_followed(&self, name: &str) -> bool {
        self.files.contains_key(name) || self.reverted.contains_key(name)
    }

    /// Each file that it left, with its hash before the work and after.
    pub fn hashes(&self) -> impl Iterator<Item = (&str, Option<&str>, &str)> {
        self.files.iter().filter_map(|(name, contents)| {
            let before = contents.before.as_deref().map(hash_in);
            Some((name.as_str(), before, hash_in(contents.after.as_deref()?)))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
            && self.commits.is_empty()
            && self.settings.is_empty()
            && self.hidden_edits.is_empty()
    }

    /// From before the work to `now`, in the files that it changed. One that is again as it was is left out.
    /// Without `now`, each counts as changed.
    pub fn diff(&self, now: Option<&Snapshot>) -> Diff {
        let mut diff = self.diff_from(now, |contents, _| contents.before.as_deref());
        let existing = self
            .files
            .iter()
            .filter_map(|(name, contents)| Some((name.as_str(), contents.before.as_deref()?)));
        diff.before =
            Baseline { files: Arc::new(Snapshot::of_contents(existing)), ..self.start.clone() };
        Diff { span: Span::Turns(self.commits.clone()), ..diff }
    }

    /// The changes that are the session's own, without those that others made to the same files.
    pub fn own_diff(&self, now: Option<&Snapshot>) -> Diff {
        self.diff_from(now, Contents::last_of_others)
    }

    /// The same, but from the last turn's start in the files that the session had changed before. `None` if there
    /// are none.
    pub fn diff_of_last_turn(&self, now: Option<&Snapshot>) -> Option<Diff> {
        self.files.values().any(|contents| contents.at_turn_start.is_some()).then(|| {
            self.diff_from(now, |contents, now| {
                contents.at_turn_start.as_deref().or(contents.last_of_others(now))
            })
        })
    }

    /// Whether the tests with which the last turn began must pass, and not merely stay.
    pub fn is_last_turn_binding(&self) -> bool {
        self.files.values().any(|contents| contents.at_turn_start.is_some() && contents.is_binding)
    }

    /// `start` is also given a file's present content.
    fn diff_from(
        &self,
        now: Option<&Snapshot>,
        start: impl for<'a> Fn(&'a Contents, Option<&'a str>) -> Option<&'a str>,
    ) -> Diff {
        let mut diff = Diff::since_unknown(self.files.keys().cloned().collect(), now);
        for (change, contents) in diff.changes.iter_mut().zip(self.files.values()) {
            let present = change.after.as_ref().map(|version| version.content.as_str());
            change.before = start(contents, present)
                .map(|content| Version { content: content.to_owned(), ..Version::unknown() });
        }
        if now.is_some() {
            diff.changes.retain(Change::alters_content);
        }
        diff
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn content(letter: &str) -> Option<String> {
        (letter != "-").then(|| letter.to_owned())
    }

    /// Each turn is the content of one file before and after it, where `-` is no file.
    fn first_content(turns: &[&str]) -> Option<Option<String>> {
        let mut work = Work::default();
        for turn in turns {
            let before = content(&turn[..1]);
            let after = content(&turn[1..]);
            work.add(Work {
                files: [("a".into(), Contents { before, after, ..Contents::default() })].into(),
                ..Work::default()
            });
        }
        work.files.remove("a").map(|contents| contents.before)
    }

    #[test]
    fn a_file_is_recorded_as_it_first_was_until_it_is_that_way_again() {
        assert_eq!(first_content(&["12", "23"]), Some(Some("1".into())));
        assert_eq!(first_content(&["12", "12"]), Some(Some("1".into())));
        assert_eq!(first_content(&["-1", "12"]), Some(None));
        assert_eq!(first_content(&["12", "21"]), None);
        assert_eq!(first_content(&["-1", "1-"]), None);
        assert_eq!(first_content(&["??", "??"]), Some(Some("?".into())));
    }
}
