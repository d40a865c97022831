//! Goes down the folders as a search would, and stops at each guarded file that it would take up.
//!
//! `files::Walk` cannot do this. Whether a folder is entered depends on the search's options, on the ignore
//! files on the way and on each name that links give it, and the time is checked at every entry.

use std::collections::HashSet;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::ignores::IgnoreFiles;
use crate::base::problem::Result;
use crate::base::{checkout, files};
use crate::patterns::globs::Globs;
use crate::patterns::limits::Limit;
use crate::protocol::call::{NamedFile, Site};
use crate::shell::UNKNOWN;
use crate::shell::searches::{Entry, Selection};

/// A guarded file that the search takes up.
pub(super) struct Found<'a> {
    pub path: &'a Path,
    /// As the search would print it.
    pub shown: &'a str,
    /// The root that it lies below.
    pub root: &'a Path,
}

/// A file or folder on the way.
struct Step {
    /// It leads through any link that was followed.
    path: PathBuf,
    shown: String,
    /// What the guards call it, if it lies in the project.
    names: Vec<String>,
    depth: usize,
}

type Visitor<'v> = dyn FnMut(&Found<'_>) -> Result<(), Limit> + 'v;

pub(super) struct Walk<'a> {
    site: &'a Site<'a>,
    selection: &'a Selection,
    guarded: &'a [Globs],
    deadline: Instant,
    ignore_files: IgnoreFiles<'a>,
    /// The project's checkouts. Outside them, only the folders on the way to a guarded place are entered.
    checkouts: Vec<PathBuf>,
    places_in_home: Vec<PathBuf>,
    /// The targets of the links that were followed, since links can form a loop.
    followed: HashSet<PathBuf>,
    root: PathBuf,
}

impl<'a> Walk<'a> {
    pub fn new(
        site: &'a Site<'a>,
        selection: &'a Selection,
        guarded: &'a [Globs],
        deadline: Instant,
    ) -> Self {
        let mut checkouts = checkout::in_other_checkouts(&site.project.root);
        checkouts.push(site.project.root.clone());
        let in_home = guarded.iter().flat_map(Globs::places).filter(|place| place.starts_with('~'));
        Self {
            site,
            selection,
            guarded,
            deadline,
            ignore_files: IgnoreFiles::new(site, selection),
            checkouts,
            places_in_home: in_home.map(|place| site.file(place, None).real).collect(),
            followed: HashSet::new(),
            root: PathBuf::new(),
        }
    }

    pub fn run(
        mut self,
        roots: &[String],
        mut visit: impl FnMut(&Found<'_>) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        let site = self.site;
        for written in roots.iter().filter(|root| !root.starts_with(UNKNOWN)) {
            if self.selection.has_literal_roots {
                let shown = with_slashes(written.as_ref());
                self.start_at(&site.file(written, None), shown, &mut visit)?;
                continue;
            }
            for path in site.expanded(written) {
                // A glob's matches are absolute, and the search would print them as the shell gives them.
                let shown = match path.strip_prefix(&site.folder) {
                    Ok(relative) if path != Path::new(written) => with_slashes(relative),
                    _ => with_slashes(&path),
                };
                self.start_at(&site.file(&path, None), shown, &mut visit)?;
            }
        }
        Ok(())
    }

    fn start_at(
        &mut self,
        root: &NamedFile,
        shown: String,
        visit: &mut Visitor<'_>,
    ) -> Result<(), Limit> {
        self.check_time()?;
        let is_folder = root.real.is_dir();
        let names = self.site.names_in_project(root);
        let path = if is_folder { root.real.clone() } else { root.given.clone() };
        let step = Step { path, shown, names, depth: 0 };

        // No rule is tried on `.`, or on a folder that is written with a last slash.
        let has_own_name =
            Path::new(&step.shown).file_name().is_some() && !step.shown.ends_with('/');
        if self.selection.rules_apply_to_roots && has_own_name && !self.admits(&step, is_folder) {
            return Ok(());
        }

        self.root = step.path.clone();
        if is_folder {
            self.ignore_files.start_at(&step.path);
            self.enter(step, visit)
        } else if self.is_guarded(&step) {
            visit(&Found { path: &step.path, shown: &step.shown, root: &self.root })
        } else {
            Ok(())
        }
    }

    fn enter(&mut self, mut folder: Step, visit: &mut Visitor<'_>) -> Result<(), Limit> {
        if self.selection.depth.is_some_and(|deepest| folder.depth >= deepest) {
            return Ok(());
        }
        // What we cannot list, the search cannot list either.
        let Ok(entries) = fs::read_dir(&folder.path) else { return Ok(()) };
        let mut entries: Vec<_> = entries.filter_map(io::Result::ok).collect();
        entries.sort_by_cached_key(DirEntry::file_name);

        // A worktree can lie within the project, and names its files from its own root.
        if self.checkouts.contains(&folder.path) {
            folder.names = vec![String::new()];
        }
        self.ignore_files.enter(&folder.path);
        for entry in entries {
            self.check_time()?;
            self.take_up(&folder, &entry, visit)?;
        }
        self.ignore_files.leave();
        Ok(())
    }

    fn take_up(
        &mut self,
        folder: &Step,
        entry: &DirEntry,
        visit: &mut Visitor<'_>,
    ) -> Result<(), Limit> {
        // It has gone since the folder was listed.
        let Ok(kind) = entry.file_type() else { return Ok(()) };
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let mut step = Step {
            path: entry.path(),
            shown: joined(&folder.shown, &name),
            names: folder.names.iter().map(|folder| joined(folder, &name)).collect(),
            depth: folder.depth + 1,
        };

        let mut is_folder = kind.is_dir();
        if kind.is_symlink() {
            let target = self.site.file(&step.path, None);
            is_folder = target.real.is_dir();
            if !self.selection.follows_links
                || (is_folder && !self.followed.insert(target.real.clone()))
            {
                return Ok(());
            }
            step.names.extend(self.site.names_in_project(&target));
            step.names.sort();
            step.names.dedup();
        }

        if is_folder && self.may_hold_guarded(&step) && self.admits(&step, true) {
            self.enter(step, visit)
        } else if !is_folder && self.is_guarded(&step) && self.admits(&step, false) {
            visit(&Found { path: &step.path, shown: &step.shown, root: &self.root })
        } else {
            Ok(())
        }
    }

    fn admits(&self, step: &Step, is_folder: bool) -> bool {
        let path = files::without_dots(&step.path);
        let below = path.strip_prefix(&self.site.folder).map(with_slashes);
        self.selection.admits(&Entry {
            path: &step.shown,
            relative: below.as_deref().unwrap_or(&step.shown),
            is_folder,
            by_ignore_files: self.ignore_files.effect_on(&step.path, is_folder),
        })
    }

    fn may_hold_guarded(&self, folder: &Step) -> bool {
        let mut places = self.checkouts.iter().chain(&self.places_in_home);
        !folder.names.is_empty()
            || places.any(|place| place.starts_with(&folder.path) || folder.path.starts_with(place))
    }

    fn is_guarded(&self, file: &Step) -> bool {
        if file.names.iter().any(|name| self.guarded.iter().any(|globs| globs.cover(name))) {
            return true;
        }
        if !self.places_in_home.iter().any(|place| file.path.starts_with(place)) {
            return false;
        }
        let name = self.site.name_in_home(&self.site.file(&file.path, None));
        name.is_some_and(|name| self.guarded.iter().any(|globs| globs.cover_in_home(&name)))
    }

    fn check_time(&self) -> Result<(), Limit> {
        if Instant::now() > self.deadline { Err(Limit::SearchTime) } else { Ok(()) }
    }
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{}/{name}", folder.trim_end_matches('/'))
    }
}
