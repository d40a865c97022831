//! The state root: the folder that holds a folder for each agent, and in that one for each session.

use std::path::{Path, PathBuf};

use super::IGNORE_EVERYTHING;
use crate::base::files;
use crate::base::problem::Result;

/// In an agent's folder, this file names the session that wrote last.
pub const POINTER_FILE: &str = "current-session.json";
/// In a session's folder, this file holds the ledger's state. The pointer names it.
pub const STATE_FILE: &str = "intent-state.json";
/// In a session's folder, the gates keep their own state here, beside the ledger.
pub const GATE_FOLDER: &str = "gate";
/// In the state root, this folder holds what a checkout's sessions share, such as receipts.
pub const SHARED_FOLDER: &str = ".ghost-shared";

/// Creates the [`SHARED_FOLDER`] of a state root, and returns it.
pub fn prepare_shared_folder(root: &Path) -> Result<PathBuf> {
    let folder = root.join(SHARED_FOLDER);
    if !folder.is_dir() {
        prepare_state_root(root)?;
        files::create_private_dir(&folder)?;
    }
    Ok(folder)
}

/// Creates the folder that holds all sessions. It ignores itself in git unless it already held
/// other people's files, which a `.gitignore` of ours would hide.
pub fn prepare_state_root(root: &Path) -> Result<()> {
    let ignore_file = root.join(".gitignore");
    if ignore_file.exists() {
        return Ok(());
    }
    files::create_private_dir(root)?;
    // A folder that cannot be listed may hold other people's files.
    if entries_of(root).is_ok_and(|entries| entries.iter().all(|entry| is_ours(entry))) {
        files::write_private(&ignore_file, IGNORE_EVERYTHING.as_bytes())?;
    }
    Ok(())
}

fn entries_of(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

/// An agent's folder of sessions, or a parallel hook's write in progress.
fn is_ours(entry: &Path) -> bool {
    let Some(name) = entry.file_name() else { return false };
    let name = name.to_string_lossy();
    files::is_temporary(&name) || name == ".gitignore" || entry.join(POINTER_FILE).is_file()
}

/// Whether `folder` holds sessions and nothing else, wherever it lies.
pub fn is_state_root(folder: &Path) -> bool {
    if !folder.join(".gitignore").is_file() {
        return false;
    }
    let Ok(paths) = entries_of(folder) else { return false };
    paths.iter().any(|path| path.join(POINTER_FILE).is_file())
        && paths.iter().all(|path| is_ours(path) || path.ends_with(SHARED_FOLDER))
}
