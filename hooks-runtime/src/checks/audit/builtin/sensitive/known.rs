//! Notes the sensitive data that is in uncommitted files as a turn begins.

use std::collections::BTreeMap;
use std::time::Duration;

use super::scanner::Scanner;
use crate::base::limits;
use crate::project::Project;
use crate::project::snapshot::{File, Snapshot, Tracking};

/// A tool call waits for the look at the uncommitted files. What is left is looked at next turn.
const LOOK_TIME_LIMIT: Duration = Duration::from_secs(2);

/// The identities of the hits in each uncommitted file, by the hash of its content. Git cannot give
/// such content back once the turn has changed it.
pub type KnownSecrets = BTreeMap<String, Vec<String>>;

/// `earlier` is the last turn's result, which spares the files that have not changed since.
pub fn known_secrets(
    project: &Project,
    snapshot: &Snapshot,
    mut earlier: KnownSecrets,
) -> KnownSecrets {
    let Ok(scanner) = Scanner::new(project, LOOK_TIME_LIMIT) else { return KnownSecrets::new() };
    let is_uncommitted =
        |file: &File| matches!(file.tracking, Tracking::Modified | Tracking::Untracked);
    let mut known = KnownSecrets::new();
    for file in snapshot.files().filter(is_uncommitted) {
        let scan = || {
            let hits = scanner.file(file.name, &project.path(file.name), limits::FILE_BYTES);
            (!scanner.is_out_of_time()).then(|| hits.into_iter().map(|hit| hit.identity).collect())
        };
        if !known.contains_key(file.hash()) {
            known.extend(
                earlier.remove(file.hash()).or_else(scan).map(|it| (file.hash().into(), it)),
            );
        }
    }
    known
}
