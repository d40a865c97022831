//! What a command of git's would throw away. Git is asked, with the command's own pathspecs.

use std::path::{Path, PathBuf};

use super::{DroppedStash, Effect, Finder, Reach, Saved};
use crate::base::checkout::{self, Checkout};
use crate::base::problem::Result;
use crate::base::{files, names};
use crate::shell::destruction::{Clean, Depth, GitStep, Ignored, Stash};
use crate::shell::{ROOT, UNKNOWN};
use crate::undo::repository::Repository;
use crate::undo::stashes;

/// What the script's earlier commands have done.
#[derive(Default)]
pub(super) struct EarlierSteps {
    added: Places,
    committed: Places,
    /// It has committed all that was staged.
    has_committed: bool,
    /// It is `None` while the newest stash is not the script's own.
    stashed: Option<Places>,
    /// How many stashes from before the script it has popped.
    popped: usize,
    has_applied: bool,
}

/// The files and folders whose changes, and whose untracked files, are meant.
#[derive(Default)]
struct Places {
    changes: Vec<PathBuf>,
    untracked: Vec<PathBuf>,
}

impl EarlierSteps {
    fn note_stash(&mut self, run: &Run<'_>, stash: &Stash) {
        let stashed = self.stashed.get_or_insert_default();
        if !stash.is_partial {
            stashed.add(run.places_of(&stash.paths), stash.takes_untracked);
        }
    }

    /// The work is in its files again, so the script's own stash no longer counts as saving it.
    fn note_apply(&mut self) {
        self.has_applied = true;
        if let Some(stashed) = &mut self.stashed {
            *stashed = Places::default();
        }
    }

    fn note_pop(&mut self) {
        let own_stash = self.stashed.take();
        if own_stash.is_none() {
            self.popped += 1;
        }
    }

    /// `paths` are as in [`GitStep::Commit`].
    fn note_commit(&mut self, run: &Run<'_>, paths: Option<&[String]>) {
        self.committed.changes.append(&mut self.added.changes);
        self.committed.untracked.append(&mut self.added.untracked);
        self.has_committed |= paths.is_none_or(<[String]>::is_empty);
        if let Some(paths) = paths {
            self.committed.changes.extend(run.places_of(paths));
        }
    }

    pub fn saved_at(&self, path: &Path) -> Saved {
        let mut saved = Saved::default();
        for places in self.stashed.iter().chain([&self.committed]) {
            saved.changes |= places.changes.iter().any(|place| path.starts_with(place));
            saved.untracked |= places.untracked.iter().any(|place| path.starts_with(place));
        }
        saved
    }
}

impl Places {
    fn add(&mut self, paths: Vec<PathBuf>, takes_untracked: bool) {
        if takes_untracked {
            self.untracked.extend_from_slice(&paths);
        }
        self.changes.extend(paths);
    }
}

/// What takes the place of a file's changes.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Index,
    Commit,
}

/// Where a step runs.
struct Run<'a> {
    repository: Repository<'a>,
    folder: PathBuf,
}

impl Run<'_> {
    fn paths_of(&self, words: &[String]) -> Vec<PathBuf> {
        words.iter().map(|word| files::without_dots(&self.folder.join(word))).collect()
    }

    /// With no `words`, a step is about the whole checkout.
    fn places_of(&self, words: &[String]) -> Vec<PathBuf> {
        if words.is_empty() { vec![self.repository.root.clone()] } else { self.paths_of(words) }
    }
}

impl Finder<'_> {
    pub(super) fn add_git_step(&mut self, step: &GitStep) {
        if self.folder.contains(UNKNOWN) {
            return;
        }
        let folder = files::canonical(&self.place("."));
        let Some(root) = checkout::root(&folder) else { return };
        if !folder.is_dir() {
            return;
        }
        let repository = Repository { environment: self.site.environment, root: root.to_owned() };

        if let Err(problem) = self.add_run(&Run { repository, folder }, step) {
            self.targets
                .beyond_copies
                .push(format!("files that could not be listed ({})", problem.cause));
        }
    }

    fn add_run(&mut self, run: &Run<'_>, step: &GitStep) -> Result<()> {
        match step {
            GitStep::Reset => self.add_reverted(run, &[], Source::Commit)?,
            GitStep::RestoreFromIndex(paths) => self.add_reverted(run, paths, Source::Index)?,
            GitStep::RestoreFromCommit(paths) => self.add_reverted(run, paths, Source::Commit)?,
            GitStep::Checkout { words, is_forced } => self.add_checkout(run, words, *is_forced)?,
            GitStep::Clean(clean) => self.add_cleaned(run, clean)?,
            GitStep::RemoveWorktree { path, is_forced } => {
                self.add_worktree(run, path, *is_forced)?
            }
            GitStep::ResetSubmodules(paths) => self.add_submodules(run, paths)?,
            GitStep::ResetWithSubmodules => {
                self.add_reverted(run, &[], Source::Commit)?;
                self.add_submodules(run, &[":/".to_owned()])?;
            }
            GitStep::DropStash(name) => self.add_dropped(run, name)?,
            GitStep::ClearStashes => {
                self.add_stashed_and_dropped(run)?;
                self.add_stashes(run, stashes::all(&run.repository)?);
            }
            GitStep::Stash(stash) => self.git.note_stash(run, stash),
            GitStep::ApplyStash => self.git.note_apply(),
            GitStep::PopStash => self.git.note_pop(),
            GitStep::Add { paths, takes_untracked } => {
                self.git.added.add(run.places_of(paths), *takes_untracked);
            }
            GitStep::Commit { paths } => self.git.note_commit(run, paths.as_deref()),
        }
        Ok(())
    }

    /// Git takes the first word for a commit if it can.
    fn add_checkout(&mut self, run: &Run<'_>, words: &[String], is_forced: bool) -> Result<()> {
        let Some((first, rest)) = words.split_first() else { return Ok(()) };
        let place = self.place(first);
        let is_commit = if place.is_dir() {
            run.repository.commit_named(first)?.is_some()
        } else {
            place.symlink_metadata().is_err()
                && !first.contains(['*', '?', '['])
                && !first.starts_with(':')
        };

        if !is_commit {
            self.add_reverted(run, words, Source::Index)
        } else if !rest.is_empty() || is_forced {
            self.add_reverted(run, rest, Source::Commit)
        } else {
            Ok(())
        }
    }

    fn add_reverted(&mut self, run: &Run<'_>, words: &[String], source: Source) -> Result<()> {
        let Some(pathspecs) = self.pathspecs(words) else { return Ok(()) };
        let named = run.paths_of(&pathspecs);
        let pathspecs: Vec<_> = pathspecs.iter().map(String::as_str).collect();

        for changed in run.repository.changed(&run.folder, &pathspecs)? {
            let is_safe =
                changed.is_only_staged && (source == Source::Index || self.git.has_committed);
            let is_added = source == Source::Index
                && self.git.added.changes.iter().any(|place| changed.path.starts_with(place));
            if !is_safe
                && !is_added
                && let Ok(metadata) = changed.path.symlink_metadata()
                && !metadata.is_dir()
            {
                let reach = if named.contains(&changed.path) { Reach::Named } else { Reach::Swept };
                self.push(changed.path, metadata, reach, Effect::Removed);
            }
        }
        Ok(())
    }

    /// The words as git would get them. It is `None` if only running the script could tell any of them.
    fn pathspecs(&self, words: &[String]) -> Option<Vec<String>> {
        let mut pathspecs = Vec::new();
        for word in words.iter().filter(|word| !word.contains(UNKNOWN)) {
            if word.starts_with(['~', ROOT]) {
                pathspecs.push(self.place(word).to_string_lossy().into_owned());
            } else {
                pathspecs.push(word.clone());
            }
        }
        (words.is_empty() || !pathspecs.is_empty()).then_some(pathspecs)
    }

    fn add_cleaned(&mut self, run: &Run<'_>, clean: &Clean) -> Result<()> {
        let Some(pathspecs) = self.pathspecs(&clean.paths) else { return Ok(()) };
        let named = run.paths_of(&pathspecs);

        let mut arguments = vec!["ls-files", "-z", "--others"];
        match clean.ignored {
            // A folder may hold ignored files, which stay. So where folders go, their files are listed.
            Ignored::Kept if clean.takes_folders => arguments.push("--exclude-standard"),
            Ignored::Kept => arguments.extend(["--exclude-standard", "--directory"]),
            Ignored::AlsoRemoved => arguments.push("--directory"),
            Ignored::OnlyRemoved => {
                arguments.extend(["--exclude-standard", "--ignored", "--directory"])
            }
        }
        for pattern in &clean.excluded {
            arguments.extend(["--exclude", pattern]);
        }
        arguments.push("--");
        arguments.extend(pathspecs.iter().map(String::as_str));

        let depth = if clean.takes_folders { Depth::Trees } else { Depth::Files };
        for name in run.repository.ask_in(&run.folder, &arguments, "")?.split_terminator('\0') {
            let path = files::without_dots(&run.folder.join(names::to_path(name)));
            if clean.takes_repositories || !path.join(".git").exists() {
                let reach = if named.contains(&path) { Reach::Named } else { Reach::Swept };
                self.add_removed(&path, reach, depth);
            }
        }
        Ok(())
    }

    /// Without force, git removes only a worktree that has no changes. Its ignored files go all the same.
    fn add_worktree(&mut self, run: &Run<'_>, word: &str, is_forced: bool) -> Result<()> {
        let Some(root) = worktree_named(&run.folder, &self.place(word), word) else {
            return Ok(());
        };
        if is_forced {
            self.add_removed(&root, Reach::Swept, Depth::Trees);
            return Ok(());
        }
        let repository = Repository { environment: self.site.environment, root: root.clone() };
        let ignored = clean_with_folders(Vec::new(), Ignored::OnlyRemoved);
        self.add_cleaned(&Run { repository, folder: root }, &ignored)
    }

    fn add_submodules(&mut self, run: &Run<'_>, words: &[String]) -> Result<()> {
        let pathspecs: Vec<_> = words.iter().map(String::as_str).collect();
        for repository in run.repository.submodules(&run.folder, &pathspecs)? {
            let inner = Run { folder: repository.root.clone(), repository };
            self.add_reverted(&inner, &[], Source::Commit)?;
        }
        Ok(())
    }

    fn add_dropped(&mut self, run: &Run<'_>, name: &str) -> Result<()> {
        let Some(position) = stashes::position_named(name) else { return Ok(()) };
        if self.git.has_applied && position == 0 {
            return Ok(());
        }
        let own_stashes = usize::from(self.git.stashed.is_some());
        match (position + self.git.popped).checked_sub(own_stashes) {
            Some(position) => {
                self.add_stashes(run, stashes::all(&run.repository)?.into_iter().nth(position))
            }
            None => self.add_stashed_and_dropped(run)?,
        }
        Ok(())
    }

    /// As in `git stash && git stash drop`, which is a way to discard all.
    fn add_stashed_and_dropped(&mut self, run: &Run<'_>) -> Result<()> {
        let Some(Places { changes, untracked }) = self.git.stashed.take() else { return Ok(()) };
        if !changes.is_empty() {
            self.add_reverted(run, &as_words(&changes), Source::Commit)?;
        }
        if !untracked.is_empty() {
            self.add_cleaned(run, &clean_with_folders(as_words(&untracked), Ignored::Kept))?;
        }
        Ok(())
    }

    fn add_stashes(&mut self, run: &Run<'_>, commits: impl IntoIterator<Item = String>) {
        for commit in commits {
            self.targets
                .stashes
                .push(DroppedStash { repository: run.repository.root.clone(), commit });
        }
    }
}

/// The `git clean -d` that removes the same files as some other command.
fn clean_with_folders(paths: Vec<String>, ignored: Ignored) -> Clean {
    Clean { paths, excluded: Vec::new(), ignored, takes_folders: true, takes_repositories: false }
}

/// Git takes a worktree by its path, or by the end of that.
fn worktree_named(folder: &Path, place: &Path, word: &str) -> Option<PathBuf> {
    let checkout = Checkout::around(folder)?;
    let place = files::canonical(place);
    let mut roots = checkout.others();
    roots.push(checkout.root);
    roots.retain(|root| root.join(".git").is_file());
    let by_path = roots.iter().find(|root| **root == place);
    by_path.or_else(|| roots.iter().find(|root| !word.is_empty() && root.ends_with(word))).cloned()
}

fn as_words(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}
