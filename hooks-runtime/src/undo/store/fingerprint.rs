//! Describes what is at a path now, in the terms of a point, without copying it.

use std::fs::Metadata;
use std::path::Path;

use super::hashing::{Hashed, hash_file};
use super::point::{ABSENT, Content, NoCopyReason};
use crate::base::files::Stamp;
use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::names;
use crate::base::problem::Problem;
use crate::undo::IsGuarded;
use crate::undo::paths::look_at;

/// The [`Content::fingerprint`] of what is at `path` now. What cannot or may not be read goes by its stamp.
pub fn fingerprint_of(path: &Path, is_guarded: IsGuarded<'_>) -> String {
    let metadata = match look_at(path) {
        Ok(Some(metadata)) => metadata,
        Ok(None) => return ABSENT.to_owned(),
        Err(error) => return format!("unknown {}", error.kind()),
    };
    let content = if !metadata.is_file() {
        link_or_folder(path, &metadata)
    } else if metadata.len() <= COPIED_FILE_BYTES
        && !is_guarded(path)
        && let Ok(Hashed { sha256, size }) = hash_file(path)
    {
        Some(Content::Copied { sha256, size, mode: mode_of(&metadata) })
    } else {
        None
    };
    content
        .and_then(|content| content.fingerprint())
        .unwrap_or_else(|| format!("stamp {}", Stamp::of(&metadata)))
}

/// `None` for anything else.
pub fn link_or_folder(path: &Path, metadata: &Metadata) -> Option<Content> {
    if !metadata.is_symlink() {
        return metadata.is_dir().then_some(Content::Folder);
    }
    Some(match path.read_link() {
        Ok(target) => Content::Link { target: names::from_path(&target).into_owned() },
        Err(error) => {
            Content::NotCopied(NoCopyReason::failed(&Problem::io(path, "read it", &error)))
        }
    })
}

/// The mode for a file of which only git's run bit is known.
pub fn usual_mode(is_executable: bool) -> u32 {
    if is_executable { 0o755 } else { 0o644 }
}

#[cfg(unix)]
pub fn mode_of(metadata: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o777
}

#[cfg(not(unix))]
pub fn mode_of(_: &Metadata) -> u32 {
    0o644
}
