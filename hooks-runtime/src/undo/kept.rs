//! Lends the copies of uncommitted files to whoever needs a file as a turn found it.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use super::store::Store;
use super::store::point::Content;
use crate::worktree::Worktree;

pub struct KeptFiles {
    store: Option<Store>,
    /// The hashes of the copies for each name and size. Most callers find all that they need in git.
    index: OnceCell<HashMap<(String, u64), BTreeSet<String>>>,
}

impl KeptFiles {
    pub fn of(worktree: &Worktree<'_>) -> Self {
        Self { store: Store::of(worktree.environment, worktree.project), index: OnceCell::new() }
    }

    /// The bytes of each copy of this size that is kept of the file. A damaged one is as good as none.
    pub fn copies(&self, name: &str, size: u64) -> Vec<Vec<u8>> {
        let Some(store) = &self.store else { return Vec::new() };
        let hashes = self.index.get_or_init(|| index_of(store)).get(&(name.to_owned(), size));
        hashes.into_iter().flatten().filter_map(|sha256| store.bytes_of(sha256).ok()).collect()
    }
}

fn index_of(store: &Store) -> HashMap<(String, u64), BTreeSet<String>> {
    let mut index = HashMap::<_, BTreeSet<_>>::new();
    for point in store.turns().filter_map(|turn| store.first_point(&turn).ok()) {
        for entry in point.files {
            if let Content::Copied { sha256, size, .. } = entry.content {
                index.entry((entry.name, size)).or_default().insert(sha256);
            }
        }
    }
    index
}
