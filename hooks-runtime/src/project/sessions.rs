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
    let mut entries = std::fs::read_dir(root).into_iter().flatten().flatten();
    if entries.all(|entry| is_ours(&entry.path())) {
        files::write_private(&ignore_file, IGNORE_EVERYTHING.as_bytes())?;
    }
    Ok(())
}

/// An agent's folder of sessions, or a parallel hook's write in progress.
fn is_ours(entry: &Path) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    files::is_temporary(&name) || name == ".gitignore" || entry.join(POINTER_FILE).is_file()
}

/// Whether `folder` holds sessions and nothing else, wherever it lies.
pub fn is_state_root(folder: &Path) -> bool {
    if !folder.join(".gitignore").is_file() {
        return false;
    }
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.iter().any(|path| path.join(POINTER_FILE).is_file())
        && paths.iter().all(|path| is_ours(path) || path.ends_with(SHARED_FOLDER))
}
