//! Notes the hits that are in uncommitted files as a turn begins.

use std::collections::BTreeMap;

use super::scanner::Scanner;
use crate::base::limits;
use crate::project::Project;
use crate::worktree::snapshot::{File, Snapshot, Tracking};

/// The identities of the hits in each uncommitted file, by a key for its content. Git cannot give such
/// content back once the turn has changed it.
pub type KnownHits = BTreeMap<String, Vec<String>>;

/// `earlier` is the last turn's result, which spares the files that have not changed since. Those that
/// the scanner has no time for are looked at next turn.
pub fn known_hits(
    project: &Project,
    scanner: &Scanner,
    snapshot: &Snapshot,
    mut earlier: KnownHits,
) -> KnownHits {
    let is_uncommitted =
        |file: &File| matches!(file.tracking, Tracking::Modified | Tracking::Untracked);
    let mut known = KnownHits::new();
    for file in snapshot.files().filter(is_uncommitted).filter(|file| scanner.concerns(file.name)) {
        let scan = || {
            let hits = scanner.file(file.name, &project.path(file.name), limits::FILE_BYTES);
            (!scanner.is_out_of_time()).then(|| hits.into_iter().map(|hit| hit.identity).collect())
        };
        let key = scanner.key_for(&file);
        if !known.contains_key(&key) {
            known.extend(earlier.remove(&key).or_else(scan).map(|hits| (key, hits)));
        }
    }
    known
}
