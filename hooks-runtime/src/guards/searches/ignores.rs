//! The ignore files that are in force at one point of a walk.

use std::path::{Path, PathBuf};

use crate::base::checkout::{self, Checkout};
use crate::base::files;
use crate::patterns::ignore_rules::{self, Rule};
use crate::protocol::call::Site;
use crate::shell::searches::{Ignores, Selection};

pub(super) struct IgnoreFiles<'a> {
    site: &'a Site<'a>,
    heeded: &'a Ignores,
    /// The first holds the rules of the files that the command names.
    levels: Vec<Level>,
}

/// The rules that start from one folder. Those of a later level override them.
struct Level {
    folder: PathBuf,
    rules: Vec<Rule>,
}

impl<'a> IgnoreFiles<'a> {
    pub fn new(site: &'a Site<'a>, selection: &'a Selection) -> Self {
        let named = selection.exclusion_files.iter();
        let rules = named.flat_map(|path| rules_in(&site.file(path, None).real)).collect();
        let first = Level { folder: PathBuf::new(), rules };
        Self { site, heeded: &selection.ignores, levels: vec![first] }
    }

    /// Loads what applies to `root` from outside it.
    pub fn start_at(&mut self, root: &Path) {
        self.levels.truncate(1);
        if let Some(checkout) = Checkout::around(root).filter(|_| self.heeded.of_git) {
            let mut rules = self.users_list().map_or_else(Vec::new, |path| rules_in(&path));
            rules.extend(rules_in(&checkout.common_dir.join("info").join("exclude")));
            self.levels.push(Level { folder: checkout.root, rules });
        }
        if self.heeded.of_parents {
            let repository = checkout::root(root);
            for parent in Vec::from_iter(root.ancestors().skip(1)).into_iter().rev() {
                self.load(parent, repository.is_some_and(|top| parent.starts_with(top)));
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
    pub fn admit(&self, path: &Path, is_folder: bool) -> Option<bool> {
        self.levels.iter().rev().filter(|level| !level.rules.is_empty()).find_map(|level| {
            let relative =
                path.strip_prefix(&level.folder).ok()?.to_string_lossy().replace('\\', "/");
            ignore_rules::admit(&level.rules, &relative, is_folder)
        })
    }

    fn load(&mut self, folder: &Path, is_in_repository: bool) {
        let of_git = (self.heeded.of_git && is_in_repository).then_some(".gitignore");
        let names = of_git.iter().chain(&self.heeded.names);
        let rules = names.flat_map(|name| rules_in(&folder.join(name))).collect();
        self.levels.push(Level { folder: folder.to_owned(), rules });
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

/// A file that cannot be read hides nothing from the guards.
fn rules_in(path: &Path) -> Vec<Rule> {
    match files::read_text(path) {
        Ok(Some(text)) => Rule::all_in(&text),
        _ => Vec::new(),
    }
}
