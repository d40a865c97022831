//! The names of a repository's files, as `git ls-files` gives them.

use std::io::{self, BufRead};
use std::path::Path;

use crate::base::environment::Environment;
use crate::base::process::RunFailure;
use crate::base::{git, names};
use crate::project::STATE_ROOT;

/// With more untracked folders than this, git is asked about the whole checkout.
const MOST_FOLDERS_ASKED: usize = 100;

/// The names of what git neither tracks nor ignores.
pub struct Untracked {
    /// A repository inside is among them, with a `/` at its end.
    pub files: Vec<Vec<u8>>,
    pub folders: Vec<Vec<u8>>,
}

fn listed_by_git(
    environment: &Environment,
    root: &Path,
    options: &[&str],
) -> Result<Vec<Vec<u8>>, RunFailure> {
    let arguments =
        [&["--literal-pathspecs", "ls-files", "-z", "--exclude-standard"], options].concat();
    git::stream(environment, root, &arguments, "", |output| {
        output.split(0).collect::<io::Result<_>>()
    })
}

/// Git names an empty folder only when it is told to name folders instead of their files. So it is then asked
/// again, for the files in those.
pub fn untracked(environment: &Environment, root: &Path) -> Result<Untracked, RunFailure> {
    let listed = listed_by_git(environment, root, &["--others", "--directory"])?;
    let (mut folders, mut files): (Vec<_>, Vec<_>) =
        listed.into_iter().partition(|name| name.ends_with(b"/"));
    folders.retain(|name| !holds_only_our_state(&root.join(names::path_of_bytes(name))));
    if folders.is_empty() {
        return Ok(Untracked { files, folders });
    }

    let names: Option<Vec<&str>> = folders.iter().map(|name| str::from_utf8(name).ok()).collect();
    match names {
        Some(names) if names.len() <= MOST_FOLDERS_ASKED => {
            let options = [&["--others", "--"], names.as_slice()].concat();
            files.extend(listed_by_git(environment, root, &options)?);
        }
        _ => files = untracked_files(environment, root)?,
    }
    Ok(Untracked { files, folders })
}

pub fn untracked_files(environment: &Environment, root: &Path) -> Result<Vec<Vec<u8>>, RunFailure> {
    listed_by_git(environment, root, &["--others"])
}

/// Each line is for [`id_and_name`]. A file with a conflict has several.
pub fn index_lines(environment: &Environment, root: &Path) -> Result<Vec<Vec<u8>>, RunFailure> {
    listed_by_git(environment, root, &["--stage"])
}

/// Every install has such a folder, and it should not cost each snapshot a second question.
fn holds_only_our_state(folder: &Path) -> bool {
    let Ok(mut entries) = folder.read_dir() else { return false };
    let is_our_state = entries
        .next()
        .is_some_and(|entry| entry.is_ok_and(|entry| entry.path().ends_with(STATE_ROOT)));
    is_our_state && entries.next().is_none()
}

/// A line of `git ls-files --stage` has a mode, an id, a stage, a tab and a name.
pub fn id_and_name(line: &[u8]) -> Option<(&str, &[u8])> {
    let tab = memchr::memchr(b'\t', line)?;
    Some((str::from_utf8(&line[..tab]).ok()?.split(' ').nth(1)?, &line[tab + 1..]))
}
