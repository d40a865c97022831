//! What an agent's folder needs in order to say which rule files its client loads by itself.
//!
//! A wrong "loaded" loses a rule, and a wrong "not loaded" only repeats one. So where a client was
//! not measured, the answer is "not loaded".

use std::path::{Path, PathBuf};

use super::front_matter::FrontMatter;
use super::references::{self, Reach};
use super::scope::{Applies, Place};
use super::{body, search};
use crate::base::environment::Environment;
use crate::base::{checkout, files};
use crate::project::Project;

/// The room that our block is given, which allows for the team's command to install us.
const BLOCK_BYTES: u64 = 600;

/// The rule files that a client loads without us.
#[derive(Debug)]
pub struct OwnRules {
    pub at_start: fn(&Launch<'_>) -> Vec<Loaded>,
    /// Given a rule that applies to some paths, the files that the client adds when its read tool
    /// opens one of those paths.
    pub on_read: fn(&Launch<'_>, Place<'_>) -> Vec<Loaded>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Loaded {
    pub path: PathBuf,
    /// Where the client stops reading, if that is before the file's end.
    pub cut: Option<Cut>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cut {
    pub at_byte: usize,
    /// How the user can have the client load more, as a sentence.
    pub remedy: &'static str,
}

/// A client that is started in `folder`.
#[derive(Clone)]
pub struct Launch<'a> {
    pub environment: &'a Environment,
    pub project: &'a Project,
    pub folder: PathBuf,
    supposing: Supposition<'a>,
}

/// Some files take the place of others. Supposing a change shows which.
#[derive(Clone, Copy)]
pub enum Supposition<'a> {
    Nothing,
    /// Our block has been added to this file, which need not exist yet.
    Written(&'a Path),
    /// The files that hold only our block are gone.
    OursAbsent,
}

impl OwnRules {
    pub const NONE: Self = Self { at_start: |_| Vec::new(), on_read: |_, _| Vec::new() };
}

impl<'a> Launch<'a> {
    /// A folder outside the project counts as its root.
    pub fn new(environment: &'a Environment, project: &'a Project, folder: &Path) -> Self {
        let folder = if folder.starts_with(&project.root) { folder } else { &project.root };
        Self { environment, project, folder: folder.to_owned(), supposing: Supposition::Nothing }
    }

    pub fn supposing(&self, supposing: Supposition<'a>) -> Self {
        Self { supposing, ..self.clone() }
    }

    /// The folders from the repository's root down to the one of the launch.
    pub fn folders(&self) -> Vec<&Path> {
        let top = checkout::root(&self.project.root).unwrap_or(&self.project.root);
        let mut folders: Vec<_> =
            self.folder.ancestors().filter(|folder| folder.starts_with(top)).collect();
        folders.reverse();
        folders
    }

    pub fn exists(&self, path: &Path) -> bool {
        match self.supposing {
            Supposition::Written(written) if written == path => true,
            Supposition::OursAbsent if body::is_only_our_block(&body::text_at(path)) => false,
            _ => path.is_file(),
        }
    }

    pub fn has_text(&self, path: &Path) -> bool {
        matches!(self.supposing, Supposition::Written(written) if written == path)
            || (self.exists(path) && !body::text_at(path).trim().is_empty())
    }

    pub fn size(&self, path: &Path) -> u64 {
        // A file that is only supposed is not on the disk.
        let on_disk = path.metadata().map_or(0, |metadata| metadata.len());
        match self.supposing {
            // Teams link CLAUDE.md to AGENTS.md, so the block reaches a file under either name.
            Supposition::Written(written)
                if files::canonical(written) == files::canonical(path) =>
            {
                on_disk + BLOCK_BYTES
            }
            _ => on_disk,
        }
    }

    /// The files with one of these names, in each of [`Self::folders`].
    pub fn named(&self, names: &[&str]) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for folder in self.folders() {
            let paths = names.iter().map(|name| folder.join(name));
            found.extend(paths.filter(|path| self.exists(path)));
        }
        found
    }

    /// The files that always apply, among those in the rule folder `place` of each of
    /// [`Self::folders`] whose names have this `ending`.
    pub fn always_in(&self, place: &str, ending: &str) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for folder in self.folders() {
            for path in search::walk(self.project, &folder.join(place)) {
                if path.to_string_lossy().ends_with(ending)
                    && always_applies(&path, Place::of(place))
                {
                    found.push(path);
                }
            }
        }
        found
    }
}

fn always_applies(path: &Path, place: Place<'_>) -> bool {
    let text = body::text_at(path);
    let (front_matter, _) = FrontMatter::split(&text);
    place.applies(&front_matter) == Ok(Applies::Always)
}

impl Loaded {
    pub fn whole(path: PathBuf) -> Self {
        Self { path, cut: None }
    }

    /// Each of the files, and those that it imports.
    pub fn with_imports(paths: impl IntoIterator<Item = PathBuf>, reach: Reach) -> Vec<Self> {
        let mut loaded = Vec::new();
        for path in paths {
            let imports = reach.imports(&path, references::beside);
            loaded.push(Self::whole(path));
            loaded.extend(imports.into_iter().map(Self::whole));
        }
        loaded
    }
}
