//! The ignore files that are in force at one point of a walk.

use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::checkout::{self, Checkout};
use crate::base::files;
use crate::protocol::call::Site;
use crate::shell::searches::{Effect, Ignores, Selection};

pub(super) struct IgnoreFiles<'a> {
    site: &'a Site<'a>,
    heeded: &'a Ignores,
    /// The first holds the rules of the files that the command names.
    levels: Vec<Level>,
}

/// The rules that start from one folder. Those of a later level override them.
struct Level {
    folder: PathBuf,
    rules: Gitignore,
}

impl<'a> IgnoreFiles<'a> {
    pub fn new(site: &'a Site<'a>, selection: &'a Selection) -> Self {
        let named: Vec<_> =
            selection.exclusion_files.iter().map(|path| site.file(path, None).real).collect();
        let mut ignore_files = Self { site, heeded: &selection.ignores, levels: Vec::new() };
        ignore_files.add_level(PathBuf::new(), &named);
        ignore_files
    }

    /// Loads what applies to `root` from outside it.
    pub fn start_at(&mut self, root: &Path) {
        self.levels.truncate(1);
        if self.heeded.of_git
            && let Some(checkout) = Checkout::around(root)
        {
            let mut lists = Vec::new();
            lists.extend(self.users_list());
            lists.push(checkout.common_dir.join("info").join("exclude"));
            self.add_level(checkout.root, &lists);
        }

        if self.heeded.of_parents {
            let repository = checkout::root(root);
            let parents: Vec<_> = root.ancestors().skip(1).collect();
            for parent in parents.into_iter().rev() {
                let is_in_repository = repository.is_some_and(|top| parent.starts_with(top));
                self.load(parent, is_in_repository);
            }
        }
    }

    pub fn enter(&mut self, folder: &Path) {
        let heeds_gitignore = self.heeded.of_git
            && folder.join(".gitignore").exists()
            && (self.heeded.of_git_anywhere || checkout::root(folder).is_some());
        self.load(folder, heeds_gitignore);
    }

    pub fn leave(&mut self) {
        self.levels.pop();
    }

    /// It is `None` if no line matches.
    pub fn effect_on(&self, path: &Path, is_folder: bool) -> Option<Effect> {
        for level in self.levels.iter().rev().filter(|level| !level.rules.is_empty()) {
            let Ok(relative) = path.strip_prefix(&level.folder) else { continue };
            match level.rules.matched(relative, is_folder) {
                Match::Ignore(_) => return Some(Effect::Exclude),
                Match::Whitelist(_) => return Some(Effect::Include),
                Match::None => {}
            }
        }
        None
    }

    fn load(&mut self, folder: &Path, is_in_repository: bool) {
        let mut lists = Vec::new();
        if self.heeded.of_git && is_in_repository {
            lists.push(folder.join(".gitignore"));
        }
        lists.extend(self.heeded.names.iter().map(|name| folder.join(name)));
        self.add_level(folder.to_owned(), &lists);
    }

    fn add_level(&mut self, folder: PathBuf, lists: &[PathBuf]) {
        self.levels.push(Level { folder, rules: rules_in(lists, self.heeded) });
    }

    /// The user's own list for all repositories. Search programs find it without asking git.
    fn users_list(&self) -> Option<PathBuf> {
        let environment = self.site.environment;
        let home = environment.home()?;
        let settings =
            environment.get_os("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
        for config in [home.join(".gitconfig"), settings.join("git").join("config")] {
            let Ok(Some(text)) = files::read_text(&config) else { continue };
            for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
                if key.trim().eq_ignore_ascii_case("excludesfile") {
                    return Some(environment.resolve(&home, value.trim().trim_matches('"')));
                }
            }
        }
        Some(settings.join("git").join("ignore"))
    }
}

/// A file that cannot be read, or a line that is not valid, hides nothing from the guards. The files are
/// read here because the builder would wait for ever on a named pipe.
fn rules_in(lists: &[PathBuf], heeded: &Ignores) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for list in lists {
        let Ok(Some(mut text)) = files::read_text(list) else { continue };
        if !heeded.expands_braces {
            text = text.replace('{', "[{]").replace('}', "[}]");
        }
        for line in text.lines() {
            let _ = builder.add_line(None, line);
        }
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_search_that_expands_braces_ignores_their_alternatives() {
        let folder = tempfile::tempdir().unwrap();
        let lists = [folder.path().join("list")];
        std::fs::write(&lists[0], "# a\r\n[z-a\r\n*.{key,pem}\r\n.env*\r\n!.env.example\r\n")
            .unwrap();

        for expands_braces in [false, true] {
            let rules = rules_in(&lists, &Ignores { expands_braces, ..Ignores::default() });
            assert_eq!(rules.matched("a/b.key", false).is_ignore(), expands_braces);
            assert!(rules.matched("web/.env", false).is_ignore());
            assert!(rules.matched(".env.example", false).is_whitelist());
        }
    }
}
