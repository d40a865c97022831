//! The one walk down a tree of folders. It heeds no ignore file, since git is asked wherever those count.
//! Like git, it passes over a folder that it may not list.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

/// Unless it is told otherwise, it follows no link below its top and keeps no order.
pub struct Walk(WalkBuilder);

impl Walk {
    pub fn below(top: &Path) -> Self {
        let mut builder = WalkBuilder::new(top);
        builder.standard_filters(false);
        Self(builder)
    }

    /// What lies directly in the top is on level 1.
    pub fn down_to_level(mut self, level: usize) -> Self {
        self.0.max_depth(Some(level));
        self
    }

    /// Leaves out these folders, with all that they hold.
    pub fn skipping(mut self, is_skipped: fn(&Path) -> bool) -> Self {
        self.0.filter_entry(move |entry| !is_folder(entry) || !is_skipped(entry.path()));
        self
    }

    /// Goes as a shell's `**` does: in the order of the names, and through links that form no loop.
    pub fn in_order_through_links(mut self) -> Self {
        self.0.sort_by_file_name(OsStr::cmp).follow_links(true);
        self
    }

    /// The files, links and folders. A folder comes before what it holds.
    pub fn entries(self) -> impl Iterator<Item = DirEntry> {
        self.0.build().filter_map(Result::ok).filter(|entry| entry.depth() > 0)
    }

    /// Everything that is not a folder itself.
    pub fn files(self) -> impl Iterator<Item = DirEntry> {
        self.entries().filter(|entry| !is_folder(entry))
    }

    /// The paths of [`Self::files`].
    pub fn paths(self) -> Vec<PathBuf> {
        self.files().map(DirEntry::into_path).collect()
    }
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_the_level_and_the_skipped_folders_hold_a_walk_back() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path();
        for name in [".ignore", "a/b/deep", "a/skip", "skip/file"] {
            fs::create_dir_all(top.join(name).parent().unwrap()).unwrap();
            fs::write(top.join(name), "*").unwrap();
        }

        assert_eq!(Walk::below(top).paths().len(), 4);
        assert_eq!(Walk::below(&top.join(".ignore")).paths().len(), 0);
        assert_eq!(Walk::below(&top.join("absent")).paths().len(), 0);

        let walk = Walk::below(top).down_to_level(2).skipping(|folder| folder.ends_with("skip"));
        let mut found = walk.paths();
        found.sort();
        assert_eq!(found, [top.join(".ignore"), top.join("a/skip")]);
    }
}
