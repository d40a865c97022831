//! Finds the files that a call names on the disk, and the names that globs are matched against.

use std::collections::HashMap;
use std::iter;
use std::path::{Path, PathBuf};

use super::expansion::matches_on_disk;
use crate::base::environment::Environment;
use crate::base::files;
use crate::patterns::limits::{Limit, MOST_FILE_USES, MOST_FILES};
use crate::project::Project;
use crate::shell::{FileUse, ROOT};

/// No system opens a longer path, and resolving one would take long.
const LONGEST_PATH: usize = 4_096;
/// No file has a longer name, so a word with one is no path.
const LONGEST_NAME: usize = 1_024;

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

/// What was found, and what kept anything more from being found.
pub struct Lookup<T> {
    pub found: Vec<T>,
    pub limit: Option<Limit>,
}

impl Site<'_> {
    pub fn file(&self, path: impl AsRef<Path>, command: Option<usize>) -> NamedFile {
        let given = self.place(path);
        NamedFile { real: files::canonical(&given), given: files::without_dots(&given), command }
    }

    /// The absolute form of a path in the call, found without a look at the disk.
    pub fn place(&self, path: impl AsRef<Path>) -> PathBuf {
        let (start, path) = self.start_of(path.as_ref());
        self.environment.resolve(start, path)
    }

    /// The folder that `path` starts from, and the rest of it.
    fn start_of<'p>(&self, path: &'p Path) -> (&Path, &'p Path) {
        match path.strip_prefix(ROOT.to_string()) {
            Ok(rest) => (&self.project.root, rest),
            Err(_) => (&self.folder, path),
        }
    }

    /// The files of each use. A path that is named again is not looked up again.
    pub(super) fn named_by_shell<'u>(
        &self,
        uses: &'u [FileUse],
    ) -> Lookup<(NamedFile, &'u FileUse)> {
        let mut lookup = Lookup { found: Vec::new(), limit: None };
        let mut known = HashMap::<&str, Vec<NamedFile>>::new();
        let mut count = 0;
        for used in uses {
            if used.path.len() > LONGEST_PATH {
                if used.path.split('/').all(|name| name.len() <= LONGEST_NAME) {
                    lookup.limit = Some(Limit::PathLength);
                }
                continue;
            }
            let files = known.entry(&used.path).or_insert_with(|| {
                let paths = self.expanded(&used.path).take(MOST_FILES + 1 - count);
                let files: Vec<_> = paths.map(|path| self.file(path, None)).collect();
                count += files.len();
                files
            });
            for file in files.iter() {
                let named = NamedFile { command: Some(used.command), ..file.clone() };
                lookup.found.push((named, used));
            }
            if count > MOST_FILES || lookup.found.len() > MOST_FILE_USES {
                lookup.limit = Some(Limit::Files);
                break;
            }
        }
        lookup
    }

    /// A word with wildcards stands for the files that match it. With none, it stands for itself.
    pub fn expanded(&self, word: &str) -> impl Iterator<Item = PathBuf> {
        let mut matches = None;
        if word.contains(['*', '?', '[']) {
            let (start, rest) = self.start_of(word.as_ref());
            let rest = self.environment.resolve(Path::new(""), rest);
            // Without an option of its own, a shell takes `**` for `*`.
            matches = Some(matches_on_disk(start, &rest.to_string_lossy().replace("**", "*")));
        }

        let mut matches = matches.into_iter().flatten();
        let first = matches.next().unwrap_or_else(|| PathBuf::from(word));
        iter::once(first).chain(matches)
    }

    /// The file's names relative to the project, in this checkout or in another worktree. A file outside
    /// has none.
    pub fn names_in_project(&self, file: &NamedFile) -> Vec<String> {
        let mut paths = vec![&file.real, &file.given];
        paths.dedup();

        let mut names = Vec::new();
        for path in paths {
            let worktree = path.parent().and_then(|folder| self.project.in_worktree_at(folder));
            let project = worktree.as_ref().unwrap_or(self.project);
            if path.starts_with(&project.root) {
                names.push(project.display(path));
            }
        }
        names
    }

    /// The file's name in the form `~/…`, if it lies in the home folder.
    pub fn name_in_home(&self, file: &NamedFile) -> Option<String> {
        let home = Project { root: self.environment.home()? };
        let inside =
            [&file.given, &file.real].into_iter().find(|path| path.starts_with(&home.root))?;
        Some(format!("~/{}", home.display(inside)))
    }
}

/// A name that only a glob for all of `folder` matches.
pub fn any_file_in(folder: &str) -> String {
    format!("{folder}/\u{1}")
}
