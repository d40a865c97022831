//! The files that a proof depends on.

use super::snapshot::Snapshot;
use crate::patterns::globs::Globs;

pub enum Scope {
    AllFiles,
    Only(Globs),
}

impl Scope {
    /// A glob that matches no file may be a typing error, and would make a pass last for ever. So then
    /// the proof depends on every file.
    pub fn of(paths: &[String], snapshot: &Snapshot) -> Self {
        if paths.is_empty() || !unused_globs(paths, snapshot).is_empty() {
            return Self::AllFiles;
        }
        match Globs::new(paths) {
            Ok(globs) if snapshot.files().any(|file| globs.cover(file.name)) => Self::Only(globs),
            _ => Self::AllFiles,
        }
    }

    /// What the `paths` name, before their exceptions take anything out.
    pub fn without_exceptions(paths: &[String], snapshot: &Snapshot) -> Self {
        let named: Vec<_> = paths.iter().filter(|glob| !glob.starts_with('!')).cloned().collect();
        Self::of(&named, snapshot)
    }

    pub fn covers(&self, name: &str) -> bool {
        match self {
            Self::AllFiles => true,
            Self::Only(globs) => globs.cover(name),
        }
    }
}

/// An exception is never among them, since one that takes nothing back hides nothing.
pub fn unused_globs<'a>(paths: &'a [String], snapshot: &Snapshot) -> Vec<&'a str> {
    let mut unused = Vec::new();
    for path in paths.iter().filter(|path| !path.trim_start().starts_with('!')) {
        let is_used = Globs::new(&[path])
            .is_ok_and(|glob| snapshot.files().any(|file| glob.cover(file.name)));
        if !is_used {
            unused.push(path.as_str());
        }
    }
    unused
}

/// A digest of the names and contents of the files in the scope. It is empty in a checkout with no files.
pub fn fingerprint(paths: &[String], snapshot: &Snapshot) -> String {
    let scope = Scope::of(paths, snapshot);
    snapshot.fingerprint(|name| scope.covers(name))
}
