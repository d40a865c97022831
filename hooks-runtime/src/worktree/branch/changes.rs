//! What has changed since a branch left its base.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::thread;

use super::Branch;
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::base::threads::result_of;
use crate::base::{git, names, text};
use crate::worktree::diff::Span;
use crate::worktree::snapshot::{Change, File, Naming, Snapshot, Tracking, Version};
use crate::worktree::{Baseline, Diff, Worktree, stored};

const SUBMODULE: &str = "160000";
const LINK: &str = "120000";
const EXECUTABLE: &str = "100755";
const ABSENT: &str = "000000";

pub struct Changes {
    /// From the merge base to the present files, committed or not.
    pub diff: Diff,
    /// The files that are not as in `HEAD`, in order.
    pub uncommitted: Vec<Uncommitted>,
}

pub struct Uncommitted {
    pub name: String,
    pub is_untracked: bool,
}

/// A file in a commit.
struct Entry<'a> {
    name: String,
    mode: &'a str,
    id: &'a str,
}

impl Changes {
    pub fn of(worktree: &Worktree<'_>, branch: &Branch) -> Result<Self> {
        let now = worktree.snapshot()?;
        let Listings { at_merge_base, since } = list(worktree, &branch.range.merge_base)
            .map_err(|failure| worktree.git_problem(&failure))?;

        let naming = Naming::from_checkout(&worktree.project.root);
        let committed = Entry::all_changed_in(&since, &naming);
        let earlier = Entry::all_in(&at_merge_base, &naming);
        let changes =
            Comparison { worktree, committed: &committed, now: &now }.changes(&earlier)?;

        let versions = changes.iter().filter_map(|change| {
            Some((change.name.as_str(), change.before.as_ref()?.content.as_str()))
        });
        let before =
            Baseline { files: Arc::new(Snapshot::of_contents(versions)), ..Baseline::default() };
        let diff = Diff { before, changes, span: Span::Branch(branch.range.clone()) };
        Ok(Self { uncommitted: uncommitted(worktree, &diff.changes, &committed)?, diff })
    }
}

struct Listings {
    /// From `git ls-tree`.
    at_merge_base: String,
    /// From `git diff-tree`, up to `HEAD`.
    since: String,
}

fn list(worktree: &Worktree<'_>, merge_base: &str) -> Result<Listings, RunFailure> {
    let all = ["ls-tree", "-r", "-z", "--full-tree", merge_base];
    let changed =
        ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", merge_base, "HEAD"];
    thread::scope(|scope| {
        let since = scope.spawn(|| worktree.ask_git(&changed, ""));
        let at_merge_base = worktree.ask_git(&all, "")?;
        let since = result_of(since)?;
        Ok(Listings { at_merge_base, since })
    })
}

struct Comparison<'a> {
    worktree: &'a Worktree<'a>,
    committed: &'a HashMap<String, Entry<'a>>,
    now: &'a Snapshot,
}

impl Comparison<'_> {
    /// From the `earlier` files to the present ones. Both are in the order of their names. A submodule that has moved
    /// is one change of unknown content, and its own files are none.
    fn changes(&self, earlier: &[Entry<'_>]) -> Result<Vec<Change>> {
        let link_hashes = link_hashes(self.worktree, earlier)?;
        let mut changes = Vec::new();
        let mut submodules = HashSet::new();
        let mut present = self.now.files().peekable();
        for entry in earlier {
            while let Some(file) = present.next_if(|file| file.name < entry.name.as_str()) {
                changes.push(added(file));
            }
            let file = present.next_if(|file| file.name == entry.name);
            if entry.mode == SUBMODULE {
                if self.committed.get(&entry.name).is_none_or(|now| now.mode == SUBMODULE) {
                    submodules.insert(entry.name.as_str());
                }
                changes.extend(self.of_submodule(entry));
            } else {
                changes.extend(self.of_file(entry, file, &link_hashes));
            }
        }
        changes.extend(present.map(added));
        changes
            .retain(|change| !folders_of(&change.name).any(|folder| submodules.contains(folder)));
        Ok(changes)
    }

    fn of_file(
        &self,
        Entry { name, mode, id }: &Entry<'_>,
        file: Option<File<'_>>,
        link_hashes: &HashMap<String, String>,
    ) -> Option<Change> {
        let hash = link_hashes.get(*id).filter(|_| *mode == LINK).map_or(*id, String::as_str);
        // Where links cannot be made, git writes the target into a plain file. Nor does every file system keep the
        // run bit, so only a commit tells that it has changed.
        let is_same = file.is_some_and(|file| file.hash() == *id || file.hash() == hash);
        if is_same && !self.committed.contains_key(name) {
            return None;
        }
        let content = match *mode {
            LINK => format!("{hash}:0l"),
            EXECUTABLE if cfg!(unix) => format!("{hash}:x"),
            _ => format!("{hash}:"),
        };
        let before = Some(Version { content, tracking: Tracking::Stored });
        let change = Change { name: name.clone(), before, after: file.map(Version::from) };
        // The checkout may have taken the commit's change back.
        let is_back = is_same && self.committed.get(name).is_some_and(|entry| entry.id != *id);
        (!is_back).then_some(change)
    }

    fn of_submodule(&self, Entry { name, id, .. }: &Entry<'_>) -> Option<Change> {
        let committed = self.committed.get(name);
        if committed.is_none() && !self.is_checked_out_otherwise(name, id) {
            return None;
        }
        let is_there = committed.is_none_or(|entry| entry.mode != ABSENT);
        let after = is_there.then(Version::unknown);
        Some(Change { name: name.clone(), before: Some(Version::unknown()), after })
    }

    fn is_checked_out_otherwise(&self, name: &str, id: &str) -> bool {
        let prefix = format!("{name}/");
        let mut inside = self.now.files().filter(|file| file.name.starts_with(&prefix)).peekable();
        if inside.peek().is_none() {
            return false;
        }
        let folder = self.worktree.project.path(name);
        let head = git::answer(self.worktree.environment, &folder, &["rev-parse", "HEAD"], "");
        !head.is_ok_and(|head| head.trim() == id)
            || inside.any(|file| file.tracking != Tracking::Stored && !file.is_link())
    }
}

fn added(file: File<'_>) -> Change {
    Change { name: file.name.to_owned(), before: None, after: Some(file.into()) }
}

fn folders_of(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(slash, _)| &name[..slash])
}

/// The hash that a snapshot has for each link, by the id of its blob.
fn link_hashes(worktree: &Worktree<'_>, entries: &[Entry<'_>]) -> Result<HashMap<String, String>> {
    let mut hashes = HashMap::new();
    let links = entries.iter().filter(|entry| entry.mode == LINK).map(|entry| entry.id);
    stored::read_blobs(worktree.environment, &worktree.project.root, links, |id, _, source| {
        let mut target = Vec::new();
        source.read_to_end(&mut target)?;
        hashes.insert(id.to_owned(), text::path_digest(&names::path_of_bytes(&target)));
        Ok(())
    })?;
    Ok(hashes)
}

/// Where the present `changes` differ from the `committed` ones.
fn uncommitted(
    worktree: &Worktree<'_>,
    changes: &[Change],
    committed: &HashMap<String, Entry<'_>>,
) -> Result<Vec<Uncommitted>> {
    let answers: Vec<_> = changes.iter().map(|change| is_committed(change, committed)).collect();
    let mut by_git = HashSet::new();
    if answers.contains(&None) {
        by_git.extend(worktree.uncommitted().map_err(|failure| worktree.git_problem(&failure))?);
    }

    let mut found = Vec::new();
    for (change, answer) in changes.iter().zip(answers) {
        if answer.unwrap_or_else(|| !by_git.contains(&change.name)) {
            continue;
        }
        let tracking = change.after.as_ref().map(|after| after.tracking);
        let is_untracked = tracking == Some(Tracking::Untracked);
        found.push(Uncommitted { name: change.name.clone(), is_untracked });
    }

    // The checkout may also take a committed change back.
    let changed: HashSet<_> = changes.iter().map(|change| change.name.as_str()).collect();
    for entry in committed.values().filter(|entry| entry.mode != SUBMODULE) {
        if !changed.contains(entry.name.as_str()) {
            found.push(Uncommitted { name: entry.name.clone(), is_untracked: false });
        }
    }
    found.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(found)
}

/// It is `None` where only git can tell, as it knows whether the file system keeps links and run bits.
fn is_committed(change: &Change, committed: &HashMap<String, Entry<'_>>) -> Option<bool> {
    let Some(entry) = committed.get(&change.name) else {
        let mut folders = folders_of(&change.name).filter_map(|folder| committed.get(folder));
        return Some(folders.any(|folder| folder.mode == SUBMODULE));
    };
    match &change.after {
        None => Some(entry.mode == ABSENT),
        Some(_) if entry.mode == SUBMODULE => Some(true),
        Some(after) if after.is_link() || after.is_executable() != (entry.mode == EXECUTABLE) => {
            None
        }
        Some(after) => Some(entry.id == after.hash()),
    }
}

impl<'a> Entry<'a> {
    /// In the order of their names. Each line of the listing has a mode, a kind, an id, a tab and a name.
    fn all_in(listing: &'a str, naming: &Naming) -> Vec<Self> {
        let mut entries = Vec::new();
        for (fields, name) in
            listing.split_terminator('\0').filter_map(|line| line.split_once('\t'))
        {
            let mut fields = fields.split(' ');
            if let (Some(mode), Some(id)) = (fields.next(), fields.next_back()) {
                entries.push(Self { name: naming.name_of(name), mode, id });
            }
        }
        // Names that begin with `../` change git's order.
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        entries
    }

    /// Each changed file as it has become, by its name. The listing gives both modes, both ids and a status, and then
    /// the name.
    fn all_changed_in(listing: &'a str, naming: &Naming) -> HashMap<String, Self> {
        let lines: Vec<_> = listing.split_terminator('\0').collect();
        let mut entries = HashMap::new();
        for [fields, name] in lines.as_chunks().0 {
            let fields: Vec<_> = fields.split(' ').collect();
            if let [_, mode, _, id, _] = fields[..] {
                let entry = Self { name: naming.name_of(name), mode, id };
                entries.insert(entry.name.clone(), entry);
            }
        }
        entries
    }
}
