//! Finds the files that a call names on the disk, and the names that globs are matched against.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::base::environment::Environment;
use crate::base::files;
use crate::matching::lines::LinePattern;
use crate::matching::patch;
use crate::matching::shell::{Access, FileUse, ROOT};
use crate::project::Project;
use crate::protocol::event::{Added, FileEdit};

/// Each file costs a look at the disk. The stop finds what one call changes beyond these.
const MOST_FILES: usize = 2_000;
/// No system opens a longer path, and resolving one would take long.
const LONGEST_PATH: usize = 4_096;

/// Where a call is made.
pub struct Site<'a> {
    pub environment: &'a Environment,
    pub project: &'a Project,
    /// Relative paths start here.
    pub folder: PathBuf,
}

#[derive(Debug, Clone)]
pub struct NamedFile {
    /// With links resolved.
    pub real: PathBuf,
    /// The absolute path as the call gave it, since a guard may name a link.
    pub given: PathBuf,
    /// In a script, the number of the command that names it.
    pub command: Option<usize>,
}

pub struct Written<'a> {
    pub file: NamedFile,
    /// The path is a folder, which is deleted or moved with all that it holds.
    pub removes_folder: bool,
    change: Change<'a>,
}

enum Change<'a> {
    ByTool(Added<'a>),
    ByShell(Access),
}

impl Site<'_> {
    pub fn file(&self, path: impl AsRef<Path>, command: Option<usize>) -> NamedFile {
        let (start, path) = self.start_of(path.as_ref());
        let given = self.environment.resolve(start, path);
        NamedFile { real: files::canonical(&given), given: files::without_dots(&given), command }
    }

    /// The folder that `path` starts from, and the rest of it.
    fn start_of<'p>(&self, path: &'p Path) -> (&Path, &'p Path) {
        let below_root = path.strip_prefix(ROOT.to_string());
        below_root.map_or((&self.folder, path), |rest| (&self.project.root, rest))
    }

    pub(super) fn written_by_tool<'a>(&self, edit: &FileEdit<'a>) -> Written<'a> {
        let file = self.file(edit.path, None);
        let removes_folder = edit.added == Added::Unknown && file.real.is_dir();
        Written { file, removes_folder, change: Change::ByTool(edit.added.clone()) }
    }

    pub(super) fn written_by_shell(&self, uses: Vec<FileUse>) -> Vec<Written<'static>> {
        let written = |(mut file, used): (NamedFile, &FileUse)| {
            let is_link = || file.given.is_symlink();
            let removes_folder =
                used.access == Access::Remove && !file.real.is_file() && !is_link();
            match &used.access {
                Access::Receive(name) if used.path.ends_with('/') || file.real.is_dir() => {
                    file = self.file(file.given.join(name), file.command);
                }
                // Removing a link leaves its target alone.
                Access::Remove if is_link() => file.real = file.given.clone(),
                _ => {}
            }
            Written { file, removes_folder, change: Change::ByShell(used.access.clone()) }
        };
        self.named_by_shell(&uses).into_iter().map(written).collect()
    }

    /// A word with wildcards stands for the files that match it. With none, it stands for itself.
    pub(super) fn named_by_shell<'u>(&self, uses: &'u [FileUse]) -> Vec<(NamedFile, &'u FileUse)> {
        let paths_of = |used: &'u FileUse| {
            let is_glob = used.path.contains(['*', '?', '[']);
            let found = is_glob.then(|| {
                let (start, rest) = self.start_of(used.path.as_ref());
                // Without an option of its own, a shell takes `**` for `*`.
                matches_on_disk(start, &rest.to_string_lossy().replace("**", "*"))
            });
            let mut found = Vec::from_iter(found.into_iter().flatten().take(MOST_FILES));
            found.extend(found.is_empty().then(|| PathBuf::from(&used.path)));
            found.into_iter().map(move |path| (self.file(path, Some(used.command)), used))
        };
        uses.iter()
            .filter(|it| it.path.len() <= LONGEST_PATH)
            .flat_map(paths_of)
            .take(MOST_FILES)
            .collect()
    }

    /// The file's names relative to the project, in this checkout or in another worktree. A file outside
    /// has none.
    pub fn names_in_project(&self, file: &NamedFile) -> Vec<String> {
        let mut paths = vec![&file.real, &file.given];
        paths.dedup();
        let name_of = |path: &PathBuf| {
            let worktree = path.parent().and_then(|folder| self.project.in_worktree_at(folder));
            let project = worktree.as_ref().unwrap_or(self.project);
            path.starts_with(&project.root).then(|| project.display(path))
        };
        paths.into_iter().filter_map(name_of).collect()
    }

    /// The file's name in the form `~/…`, if it lies in the home folder.
    pub fn name_in_home(&self, file: &NamedFile) -> Option<String> {
        let home = Project { root: self.environment.home()? };
        let inside = [&file.given, &file.real].into_iter().find(|it| it.starts_with(&home.root))?;
        Some(format!("~/{}", home.display(inside)))
    }
}

impl Written<'_> {
    /// As much of the text that goes into the file as the call shows.
    pub fn added(&self) -> Cow<'_, str> {
        match &self.change {
            Change::ByTool(Added::Text(new) | Added::Replacement { new, .. }) => (*new).into(),
            Change::ByTool(Added::Hunks(hunks)) => {
                Vec::from_iter(patch::lines(hunks, '+')).join("\n").into()
            }
            Change::ByShell(Access::Replace(text) | Access::Add(text)) => text.into(),
            _ => "".into(),
        }
    }

    /// The first line that the call adds and one of `patterns` matches. A replacement may begin or end
    /// within a line, so it is made in a copy of the file.
    pub fn first_line_matching(&self, patterns: &[LinePattern]) -> Option<String> {
        let first = |new: &str, old: &dyn Fn() -> String| {
            patterns.iter().find_map(|it| it.first_added(new, old)).map(str::to_owned)
        };
        if let Change::ByTool(Added::Replacement { old, new }) = self.change
            && let Ok(Some(before)) = files::read_text(&self.file.real)
            && !old.is_empty()
            && before.contains(old)
        {
            return first(&before.replacen(old, new, 1), &|| before.clone());
        }
        first(&self.added(), &|| self.replaced())
    }

    /// The text whose place the added text takes. For a file that is written whole, this reads the file.
    fn replaced(&self) -> String {
        match &self.change {
            Change::ByTool(Added::Replacement { old, .. }) => (*old).to_owned(),
            Change::ByTool(Added::Hunks(hunks)) => {
                Vec::from_iter(patch::lines(hunks, '-')).join("\n")
            }
            Change::ByTool(Added::Text(_)) | Change::ByShell(Access::Replace(_)) => {
                files::read_text(&self.file.real).ok().flatten().unwrap_or_default()
            }
            _ => String::new(),
        }
    }
}

/// A name that only a glob for all of `folder` matches.
pub fn any_file_in(folder: &str) -> String {
    format!("{folder}/\u{1}")
}

/// The files and folders that `glob` names, starting from `folder`. As in a shell, a wildcard does not
/// match a leading dot.
pub fn matches_on_disk(folder: &Path, glob: &str) -> impl Iterator<Item = PathBuf> + use<> {
    // The search looks at every folder from the root down, which a plain name does not need.
    if !glob.contains(['*', '?', '[', '/', '\\']) && folder.join(glob).symlink_metadata().is_err() {
        return None.into_iter().flatten().flatten();
    }
    let start = if Path::new(glob).has_root() {
        String::new()
    } else {
        Pattern::escape(&folder.to_string_lossy()) + "/"
    };
    let names_dot_files = glob.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
    let options =
        MatchOptions { require_literal_leading_dot: !names_dot_files, ..MatchOptions::new() };
    glob::glob_with(&(start + glob), options).ok().into_iter().flatten().flatten()
}
