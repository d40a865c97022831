//! What has changed since a branch left its base.

use std::collections::{HashMap, HashSet};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread;

use super::Branch;
use crate::base::problem::Result;
use crate::base::{checkout, git, names, text};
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
        let merge_base = &branch.range.merge_base;
        let (listings, now) = thread::scope(|scope| {
            let listing = scope.spawn(|| list(worktree, merge_base));
            let now = worktree.snapshot();
            (listing.join().unwrap_or_else(|panic| resume_unwind(panic)), now)
        });
        let Listings { at_merge_base, since } = listings?;
        let now = now?;

        let project = &worktree.project.root;
        let naming = Naming::new(checkout::root(project).unwrap_or(project), project);
        let committed = Entry::all_changed_in(&since, &naming);
        let earlier = Entry::all_in(&at_merge_base, &naming);
        let files = Arc::new(files_of(worktree, &earlier, &committed, &now)?);

        let mut diff = Diff::between(Baseline { files, ..Baseline::default() }, &now);
        diff.span = Span::Branch(branch.range.clone());
        for change in &mut diff.changes {
            // A submodule that has moved is still there, though no snapshot has a file of its name.
            let is_submodule = change.before.as_ref().is_some_and(|before| !before.is_known());
            if is_submodule && worktree.project.path(&change.name).is_dir() {
                change.after = Some(Version::unknown());
            }
        }
        Ok(Self { uncommitted: uncommitted(&diff.changes, &committed), diff })
    }
}

struct Listings {
    /// From `git ls-tree`.
    at_merge_base: String,
    /// From `git diff-tree`, up to `HEAD`.
    since: String,
}

fn list(worktree: &Worktree<'_>, merge_base: &str) -> Result<Listings> {
    let at_merge_base = worktree
        .ask_git(&["ls-tree", "-r", "-z", "--full-tree", merge_base], "")
        .map_err(|failure| worktree.git_problem(&failure))?;
    let listing =
        ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", merge_base, "HEAD"];
    let since = worktree.ask_git(&listing, "").map_err(|failure| worktree.git_problem(&failure))?;
    Ok(Listings { at_merge_base, since })
}

/// The `earlier` files. One that has not changed gets the content that it has `now`, which holds its size too.
/// A submodule that has changed is one file of unknown content, beside those that it has now.
fn files_of(
    worktree: &Worktree<'_>,
    earlier: &[Entry<'_>],
    committed: &HashMap<String, Entry<'_>>,
    now: &Snapshot,
) -> Result<Snapshot> {
    let link_hashes = link_hashes(worktree, earlier)?;
    let present: HashMap<_, _> = now.files().map(|file| (file.name, file)).collect();
    let mut contents = Vec::new();
    for Entry { name, mode, id } in earlier {
        let mark = if *mode == EXECUTABLE && cfg!(unix) { "x" } else { "" };
        let is_committed = committed.contains_key(name);
        // Not every file system keeps the run bit, so only a commit tells that it has changed.
        let same = present.get(name.as_str()).filter(|file| file.hash() == *id && !is_committed);
        match (*mode, same) {
            (SUBMODULE, _) => {
                let folder = format!("{name}/");
                let inside: Vec<_> =
                    now.files().filter(|file| file.name.starts_with(&folder)).collect();
                contents.extend(inside.iter().map(|file| (file.name, file.content.to_owned())));
                if is_committed || has_moved(worktree, name, id, &inside) {
                    contents.push((name, Version::unknown().content));
                }
            }
            // Where links cannot be made, git writes the target into a plain file.
            (_, Some(file)) => contents.push((file.name, file.content.to_owned())),
            (LINK, None) => {
                let hash = link_hashes.get(*id).map_or(*id, String::as_str);
                contents.push((name, format!("{hash}:0l")));
            }
            (_, None) => contents.push((name, format!("{id}:{mark}"))),
        }
    }
    Ok(Snapshot::of_contents(contents.iter().map(|(name, content)| (*name, content.as_str()))))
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

/// Whether the submodule `name`, which has the files `inside`, is checked out otherwise than at the commit `id`.
fn has_moved(worktree: &Worktree<'_>, name: &str, id: &str, inside: &[File<'_>]) -> bool {
    if inside.is_empty() {
        return false;
    }
    let folder = worktree.project.path(name);
    let head = git::answer(worktree.environment, &folder, &["rev-parse", "HEAD"], "");
    !head.is_ok_and(|head| head.trim() == id)
        || inside.iter().any(|file| file.tracking != Tracking::Stored && !file.is_link())
}

/// Where the present `changes` differ from the `committed` ones.
fn uncommitted(changes: &[Change], committed: &HashMap<String, Entry<'_>>) -> Vec<Uncommitted> {
    let mut found = Vec::new();
    for change in changes.iter().filter(|change| !is_committed(change, committed)) {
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
    found
}

fn is_committed(change: &Change, committed: &HashMap<String, Entry<'_>>) -> bool {
    let name = &change.name;
    match (committed.get(name), &change.after) {
        (Some(entry), None) => entry.mode == ABSENT,
        (Some(entry), Some(after)) => {
            entry.mode == SUBMODULE
                || (entry.mode == LINK && after.is_link())
                || entry.id == after.hash()
        }
        (None, _) => name.match_indices('/').any(|(slash, _)| {
            committed.get(&name[..slash]).is_some_and(|folder| folder.mode == SUBMODULE)
        }),
    }
}

impl<'a> Entry<'a> {
    /// Each line of the listing has a mode, a kind, an id, a tab and a name.
    fn all_in(listing: &'a str, naming: &Naming) -> Vec<Self> {
        let mut entries = Vec::new();
        for (fields, name) in
            listing.split_terminator('\0').filter_map(|line| line.split_once('\t'))
        {
            let mut fields = fields.split(' ');
            if let (Some(mode), Some(id)) = (fields.next(), fields.next_back()) {
                entries.push(Self::named(name, naming, mode, id));
            }
        }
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
                let entry = Self::named(name, naming, mode, id);
                entries.insert(entry.name.clone(), entry);
            }
        }
        entries
    }

    fn named(name_in_repository: &str, naming: &Naming, mode: &'a str, id: &'a str) -> Self {
        let mut name = String::new();
        naming.write(name_in_repository, &mut name);
        Self { name, mode, id }
    }
}
