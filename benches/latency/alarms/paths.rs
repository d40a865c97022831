//! The paths in the repository that a command names, as the product's own parser reads it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use ghost_runtime::shell::destruction::{Depth, Destruction, GitStep};
use ghost_runtime::shell::{ROOT, Script, Syntax, UNKNOWN, within};

/// Where a command names a path in two ways, the later of these counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    File,
    Folder,
    /// Git is asked to restore it.
    Restored,
}

/// Each is relative to the repository, which the command knows as `root`.
pub fn named_in(command: &str, root: &Path) -> BTreeMap<PathBuf, Kind> {
    let script = Script::parse(command, Syntax::Posix);
    let mut words = Vec::new();
    words.extend(script.commands.iter().map(|command| (command.working_folder(), Kind::Folder)));
    words.extend(script.files().map(|file| (file.path, Kind::File)));
    for step in script.destructions() {
        let (paths, kind) = destroyed_by(step.destruction);
        words.extend(paths.iter().map(|path| (within(&step.folder, path), kind)));
    }

    let mut paths = BTreeMap::new();
    for (word, kind) in words {
        let Some(mut path) = in_repository(&word, root) else { continue };
        let kind = match kind {
            Kind::Restored if word.ends_with('/') => {
                path.push("source.txt");
                kind
            }
            Kind::File if word.ends_with('/') => Kind::Folder,
            _ => kind,
        };
        let known = paths.entry(path).or_insert(kind);
        *known = kind.max(*known);
    }
    paths
}

/// What [`Script::files`] leaves out, or does not tell from a plain file.
fn destroyed_by(destruction: Destruction) -> (Vec<String>, Kind) {
    match destruction {
        Destruction::Remove { path, depth: Depth::Trees }
            if Path::new(&path).extension().is_none() =>
        {
            (vec![path], Kind::Folder)
        }
        Destruction::Find { roots, .. } => (roots, Kind::Folder),
        Destruction::Git(GitStep::Clean(clean)) => (clean.paths, Kind::Folder),
        Destruction::Git(GitStep::RemoveWorktree { path, .. }) => (vec![path], Kind::Folder),
        Destruction::Git(
            GitStep::RestoreFromIndex(paths)
            | GitStep::RestoreFromCommit(paths)
            | GitStep::Checkout { words: paths, .. },
        ) => (paths, Kind::Restored),
        _ => (Vec::new(), Kind::File),
    }
}

/// `None` for a path that is elsewhere or unknown, so that nothing is written outside. A glob gets one match.
fn in_repository(word: &str, root: &Path) -> Option<PathBuf> {
    if word.starts_with('~') || word.contains(UNKNOWN) {
        return None;
    }
    let word = word.replace(ROOT, ".").replace(['*', '?'], "x");
    let whole = root.join(word);
    let mut path = PathBuf::new();
    for component in whole.strip_prefix(root).ok()?.components() {
        match component {
            Component::Normal(name) => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    Some(path)
}
