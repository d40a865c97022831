//! The record of a session's work: the files and commits of all its turns, for the report.
//!
//! A turn's baseline is gone once the turn has ended, so what it changed is noted here first. Only names,
//! hashes and the ids of commits are kept, since a commit's message is part of a command.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::changes::Changes;
use crate::base::files;
use crate::base::problem::Result;
use crate::checks::audit::{TurnChanges, TurnStart};
use crate::guards::own_files::ProtectedFiles;
use crate::project::Project;
use crate::session::locked::LockedSession;
use crate::session::state::Since;
use crate::session::tally::Tally;
use crate::session::{Session, Stored};
use crate::worktree::Worktree;
use crate::worktree::snapshot::{Snapshot, UNKNOWN_CONTENT};

pub const FILE: &str = "record.json";
const MOST_FILES: usize = 20_000;
const MOST_COMMITS: usize = 1_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// By the root of the project in each checkout.
    pub checkouts: BTreeMap<PathBuf, Work>,
    /// Some of the session's work is not known exactly.
    #[serde(default)]
    pub has_gap: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// Each file with its content before the session first changed it, which is `None` for a new file.
    pub files: BTreeMap<String, Option<String>>,
    /// Oldest first.
    pub commits: Vec<String>,
    /// Settings and rules. One stays here even if a later turn restores it, as it applied in between.
    pub settings: BTreeSet<String>,
    /// What tells the session's own lines from those that it found.
    pub start: TurnStart,
}

/// What one turn did in one checkout.
#[derive(Debug, Default)]
pub struct TurnWork {
    root: PathBuf,
    /// Each name with its content before and after.
    files: Vec<(String, [Option<String>; 2])>,
    commits: Vec<String>,
    settings: Vec<String>,
    start: TurnStart,
    has_gap: bool,
}

impl TurnWork {
    /// An interrupted turn gives nothing, since it was recorded at the prompt that followed it.
    pub fn of(changes: &Changes, worktree: &Worktree<'_>) -> Option<Self> {
        if !changes.any {
            return None;
        }
        let (project, is_exact) = (worktree.project, changes.since == Some(Since::Baseline));
        let own: HashSet<_> = changes.surely_own.iter().collect();
        let is_own =
            |name: &&String| !is_exact || own.contains(&files::without_dots(&project.path(name)));
        let names = changes.content.files.iter().filter(is_own).cloned().collect();
        let (names, commits) = changes.content.written_and_committed(worktree, names);

        let now = worktree.snapshot().unwrap_or_default();
        let wanted: HashSet<_> = names.iter().map(String::as_str).collect();
        let contents_in = |snapshot: &Snapshot| -> HashMap<String, String> {
            let chosen = snapshot.files().filter(|file| wanted.contains(file.name));
            chosen.map(|file| (file.name.to_owned(), file.content.to_owned())).collect()
        };
        let (mut before, mut after) = (contents_in(&changes.content.before), contents_in(&now));
        let with_contents = |name: String| {
            let before =
                if is_exact { before.remove(&name) } else { Some(UNKNOWN_CONTENT.to_owned()) };
            let after = after.remove(&name);
            (name, [before, after])
        };
        Some(Self {
            root: project.root.clone(),
            files: names.into_iter().map(with_contents).collect(),
            commits,
            settings: [changes.settings.as_slice(), &changes.rules].concat(),
            start: changes.content.start.clone(),
            has_gap: !is_exact,
        })
    }
}

impl Work {
    /// All the session's turns as one, which has changed `files`.
    pub fn as_one_turn(&self, files: Vec<String>) -> TurnChanges {
        let existing = self
            .files
            .iter()
            .filter_map(|(name, content)| Some((name.as_str(), content.as_deref()?)));
        TurnChanges {
            files,
            before: Snapshot::of_contents(existing),
            start: self.start.clone(),
            own_commits: Some(self.commits.clone()),
        }
    }
}

impl Record {
    /// A record that was lost is an empty one with a gap.
    pub fn load(session: &Session, tally: &Tally) -> Self {
        match session.load(FILE) {
            Stored::Found(record) => record,
            Stored::Absent if !tally.has_record => Self::default(),
            _ => Self { has_gap: true, ..Self::default() },
        }
    }

    /// Adding a turn twice, as after a blocked stop, does no harm.
    pub fn add(&mut self, turn: TurnWork) {
        let work = self.checkouts.entry(turn.root).or_default();
        self.has_gap |= turn.has_gap;
        for (name, [before, after]) in turn.files {
            match work.files.get(&name) {
                Some(first) if *first == after => drop(work.files.remove(&name)),
                Some(_) => {}
                None if work.files.len() < MOST_FILES => drop(work.files.insert(name, before)),
                None => self.has_gap = true,
            }
        }
        for commit in turn.commits {
            if !work.commits.contains(&commit) {
                work.commits.push(commit);
            }
        }
        self.has_gap |= work.commits.len() > MOST_COMMITS;
        work.commits.truncate(MOST_COMMITS);
        work.settings.extend(turn.settings);
        work.start.extend(turn.start);
    }
}

pub fn add(session: &mut LockedSession<'_>, turns: Vec<TurnWork>) -> Result<()> {
    if turns.is_empty() {
        return Ok(());
    }
    let mut record = Record::load(session.context.session, &session.state.tally);
    turns.into_iter().for_each(|turn| record.add(turn));
    session.state.tally.has_record = true;
    session.context.session.save(FILE, &record)
}

/// Records a turn that ends without any check looking at its changes. Returns the settings and the rules
/// that it has changed.
pub fn add_unchecked_turn(session: &mut LockedSession<'_>) -> Result<Vec<String>> {
    let context = session.context;
    let state = session.state.clone();
    let mut turns = Vec::new();
    let mut settings = Vec::new();
    session.unlocked(|_| {
        for root in state.turn.checkouts.keys().filter(|root| root.is_dir()) {
            let project = Project { root: root.clone() };

            let protected = ProtectedFiles { project: &project, ..context.protected_files() };
            let worktree = Worktree::new(context.environment, &project);
            let changes = Changes::find(context.session, &state, &protected, &worktree);
            turns.extend(TurnWork::of(&changes, &worktree));
            settings.extend(changes.settings.into_iter().chain(changes.rules));
        }
    })?;
    add(session, turns)?;
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each turn is the content of one file before and after it, where `-` is no file.
    fn first_content(turns: &[&str]) -> Option<Option<String>> {
        let mut record = Record::default();
        for turn in turns {
            let contents = [&turn[..1], &turn[1..]].map(|it| (it != "-").then(|| it.to_owned()));
            record.add(TurnWork { files: vec![("a".into(), contents)], ..TurnWork::default() });
        }
        record.checkouts[&PathBuf::new()].files.get("a").cloned()
    }

    #[test]
    fn a_file_is_recorded_as_it_first_was_until_it_is_that_way_again() {
        assert_eq!(first_content(&["12", "23"]), Some(Some("1".into())));
        assert_eq!(first_content(&["12", "12"]), Some(Some("1".into())));
        assert_eq!(first_content(&["-1", "12"]), Some(None));
        assert_eq!(first_content(&["12", "21"]), None);
        assert_eq!(first_content(&["-1", "1-"]), None);
    }
}
