//! The files that a `read` guard covers, of which no copy may be made or shown.

use std::path::Path;

use super::cover::{Cover, Target};
use super::set::GuardSet;
use crate::patterns::globs::Globs;
use crate::protocol::call::{NamedFile, Site};
use crate::settings::guard::{Guard, Kind, Matcher};

pub struct Unreadable<'a> {
    site: Site<'a>,
    globs: Vec<Globs>,
}

impl<'a> Unreadable<'a> {
    /// A guard counts whatever its action and its conditions are, since a copy outlasts those.
    pub fn by(set: &GuardSet, more: &[Guard], site: Site<'a>) -> Self {
        Self { site, globs: globs_of(&[set.all(Kind::Read).as_slice(), more].concat()) }
    }

    /// No folder above `path` is a link.
    pub fn includes(&self, path: &Path) -> bool {
        if self.globs.is_empty() {
            return false;
        }
        let file = NamedFile { real: path.to_owned(), given: path.to_owned(), command: None };
        let names = self.site.names_in_project(&file);
        let name_in_home = self.site.name_in_home(&file);
        let target = Target {
            names: &names,
            name_in_home: name_in_home.as_deref(),
            path,
            is_removed_folder: false,
        };
        self.globs.iter().any(|globs| Cover::Globs(globs).includes(&target))
    }
}

/// The globs of the `read` guards among `guards`.
pub(super) fn globs_of(guards: &[Guard]) -> Vec<Globs> {
    let mut all = Vec::new();
    for guard in guards.iter().filter(|guard| Kind::Read.is_of(guard)) {
        if let Ok(Matcher::Read(globs)) = guard.matcher() {
            all.push(globs);
        }
    }
    all
}
