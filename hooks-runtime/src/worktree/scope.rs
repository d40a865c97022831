//! The files that a proof depends on.

use super::snapshot::Snapshot;
use crate::patterns::globs::Globs;

pub struct Scope(Option<Globs>);

impl Scope {
    /// A glob that matches no file may be a slip of the hand, and would make a pass last for ever. So then
    /// the proof depends on every file.
    pub fn of(paths: &[String], snapshot: &Snapshot) -> Self {
        if paths.is_empty() || !unused_globs(paths, snapshot).is_empty() {
            return Self(None);
        }
        let is_used = |globs: &Globs| snapshot.files().any(|file| globs.cover(file.name));
        Self(Globs::new(paths).ok().filter(is_used))
    }

    pub fn covers(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|globs| globs.cover(name))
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

pub fn fingerprint(paths: &[String], snapshot: &Snapshot) -> String {
    let scope = Scope::of(paths, snapshot);
    snapshot.fingerprint(|name| scope.covers(name)).unwrap_or_default()
}
