//! Notes the hits that are in uncommitted files as a turn begins.

use std::collections::btree_map::Entry;
use std::time::Duration;

use super::scanner::{Scanner, Sought};
use crate::base::limits;
use crate::project::Project;
use crate::worktree::baseline::KnownHits;
use crate::worktree::snapshot::{Snapshot, Tracking};

/// A tool call waits for each look at the uncommitted files.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// `earlier` is the last turn's result, which spares the files that have not changed since. Those that there is
/// no time for are looked at next turn.
pub fn known_hits(
    project: &Project,
    sought: &dyn Sought,
    snapshot: &Snapshot,
    earlier: &KnownHits,
) -> KnownHits {
    let scanner = Scanner::new(sought, TIME_LIMIT);
    let mut known = KnownHits::new();
    for file in snapshot.files() {
        if file.tracking == Tracking::Stored || !sought.concerns(file.name) {
            continue;
        }
        let key = sought.key_for(&file);
        if let Some(identities) = earlier.get(&key) {
            known.insert(key, identities.clone());
        } else if let Entry::Vacant(entry) = known.entry(key) {
            let hits = scanner.file(file.name, &project.path(file.name), limits::FILE_BYTES);
            if !scanner.is_out_of_time() {
                entry.insert(hits.into_iter().map(|hit| hit.identity).collect());
            }
        }
    }
    known
}
