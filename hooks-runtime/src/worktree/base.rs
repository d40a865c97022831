//! What has changed since a branch left its base.

use std::collections::HashMap;
use std::sync::Arc;

use super::snapshot::{Naming, Snapshot, Tracking, Version};
use super::{Baseline, Diff, Worktree, stored};
use crate::base::problem::{Problem, Result};
use crate::base::{checkout, git, names, text};

const SUBMODULE: &str = "160000";
const LINK: &str = "120000";
const EXECUTABLE: &str = "100755";

/// A line of `git ls-tree`.
struct TreeEntry<'a> {
    name: String,
    mode: &'a str,
    id: &'a str,
}

/// Where the checked-out branch left another.
pub struct MergeBase {
    /// When it was committed, in microseconds since the Unix epoch.
    pub time: i64,
    /// From there to the present files, committed or not.
    pub diff: Diff,
}

impl MergeBase {
    /// `commit` is from [`Self::find`].
    pub fn at(worktree: &Worktree<'_>, commit: &str) -> Result<Self> {
        let seconds = worktree
            .ask_git(&["rev-list", "-1", "--no-commit-header", "--format=%ct", commit], "")
            .map_err(|failure| worktree.git_problem(&failure))?;
        // Whatever was built after the start of time is then left out of a copy.
        let time = seconds.trim().parse::<i64>().unwrap_or(0).saturating_mul(1_000_000);

        let now = worktree.snapshot()?;
        let files = Arc::new(files_of(worktree, commit, &now)?);
        Ok(Self { time, diff: Diff::between(Baseline { files, ..Baseline::default() }, &now) })
    }

    /// The id of the last commit that `HEAD` and `reference` share.
    pub fn find(worktree: &Worktree<'_>, reference: &str) -> Result<String> {
        let shown = text::code_span(reference);
        if !worktree.is_in_git() {
            let cause = format!("the base {shown} cannot be found outside a git repository");
            return Err(Problem::new(cause, "Leave out `--base`."));
        }
        let commit = format!("{reference}^{{commit}}");
        let Ok(id) = worktree.ask_git(&["rev-parse", "--verify", "--end-of-options", &commit], "")
        else {
            let next_step = "Name a branch or a commit that is here, or `git fetch` it first.";
            return Err(Problem::new(format!("git cannot find the commit {shown}"), next_step));
        };
        match worktree.ask_git(&["merge-base", id.trim(), "HEAD"], "") {
            Ok(base) => Ok(base.trim().to_owned()),
            Err(_) => Err(Problem::new(
                format!("{shown} and HEAD have no commit in common"),
                "In a shallow clone, run `git fetch --unshallow`.",
            )),
        }
    }
}

/// The files of `commit`. One that has not changed gets the content that it has `now`, which holds its size too.
/// A submodule that has changed is one file of unknown content, beside those that it has now.
fn files_of(worktree: &Worktree<'_>, commit: &str, now: &Snapshot) -> Result<Snapshot> {
    let project = &worktree.project.root;
    let root = checkout::root(project).unwrap_or(project);
    let listing = worktree
        .ask_git(&["ls-tree", "-r", "-z", "--full-tree", commit], "")
        .map_err(|failure| worktree.git_problem(&failure))?;
    let naming = Naming::new(root, project);
    let entries: Vec<_> =
        listing.split_terminator('\0').filter_map(|line| TreeEntry::of(line, &naming)).collect();

    let mut link_hashes = HashMap::new();
    let links = entries.iter().filter(|entry| entry.mode == LINK).map(|entry| entry.id);
    stored::read_blobs(worktree.environment, root, links, |id, _, source| {
        let mut target = Vec::new();
        source.read_to_end(&mut target)?;
        link_hashes.insert(id.to_owned(), text::path_digest(&names::path_of_bytes(&target)));
        Ok(())
    })?;

    let present: HashMap<_, _> = now.files().map(|file| (file.name, file)).collect();
    let mut contents = Vec::new();
    for TreeEntry { name, mode, id } in &entries {
        let mark = if *mode == EXECUTABLE && cfg!(unix) { "x" } else { "" };
        let same = present.get(name.as_str()).filter(|file| file.hash() == *id);
        match (*mode, same) {
            (SUBMODULE, _) => {
                let folder = format!("{name}/");
                let inside: Vec<_> =
                    now.files().filter(|file| file.name.starts_with(&folder)).collect();
                contents.extend(inside.iter().map(|file| (file.name, file.content.to_owned())));
                let head = git::answer(
                    worktree.environment,
                    &worktree.project.path(name),
                    &["rev-parse", "HEAD"],
                    "",
                );
                let is_as_it_was = head.is_ok_and(|head| head.trim() == *id)
                    && inside.iter().all(|file| file.tracking == Tracking::Stored);
                if !inside.is_empty() && !is_as_it_was {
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

impl<'a> TreeEntry<'a> {
    /// The line has a mode, a kind, an id, a tab and a name.
    fn of(line: &'a str, naming: &Naming) -> Option<Self> {
        let (fields, name_in_repository) = line.split_once('\t')?;
        let mut name = String::new();
        naming.write(name_in_repository, &mut name);
        Some(Self { name, mode: fields.split(' ').next()?, id: fields.rsplit(' ').next()? })
    }
}
