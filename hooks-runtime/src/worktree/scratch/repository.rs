//! Gives a copy a `.git` of its own, for the builds and the tests that ask git.
//!
//! It has the checkout's `HEAD`, refs, index and settings, and borrows its objects. It has no hooks.

use std::fs;
use std::io;
use std::path::Path;

use super::disk::cannot_copy;
use super::relocation::Relocation;
use crate::base::checkout::{self, Checkout};
use crate::base::files::{self, Walk};
use crate::base::names;

/// What all checkouts of a repository share.
const SHARED: [&str; 5] = ["refs", "packed-refs", "reftable", "shallow", "info"];
/// These settings would lead git out of the copy, or start a process that outlives the run.
const DROPPED_SETTINGS: [&str; 4] = ["worktree", "bare", "fsmonitor", "worktreeconfig"];

/// `copied` has no `.git` yet.
pub fn make(original: &Path, copied: &Path, relocation: &Relocation) -> Result<(), String> {
    let own = checkout::git_dir(original);
    // Tests keep folders of this name that are no repositories, and a replacement may have taken the folder away.
    let is_wanted =
        own.join("HEAD").is_file() && copied.is_dir() && files::canonical(copied) == copied;
    match Checkout::around(original) {
        Some(checkout) if is_wanted => {
            write(&own, &checkout.common_dir, &copied.join(".git"), relocation)
                .map_err(cannot_copy(&own))
        }
        _ => Ok(()),
    }
}

fn write(own: &Path, shared: &Path, git_dir: &Path, relocation: &Relocation) -> io::Result<()> {
    fs::create_dir(git_dir)?;
    for folder in ["objects/info", "refs", "hooks"] {
        fs::create_dir_all(git_dir.join(folder))?;
    }
    let objects = names::from_path(&shared.join("objects")).into_owned();
    fs::write(git_dir.join("objects/info/alternates"), objects + "\n")?;

    for name in SHARED {
        copy_if_present(&shared.join(name), &git_dir.join(name))?;
    }
    let is_own = |name: &str| name == "HEAD" || name == "index" || name.starts_with("sharedindex.");
    for file in files::named_in(own, is_own) {
        copy_if_present(&file, &git_dir.join(super::kinds::name_of(&file)))?;
    }

    let settings = files::read_text(&shared.join("config")).map_err(io::Error::other)?;
    let lines = settings.iter().flat_map(|text| text.split_inclusive('\n'));
    let kept: String = lines.filter(|line| !is_dropped(line)).collect();
    fs::write(git_dir.join("config"), relocation.text(&kept).unwrap_or(kept))
}

fn is_dropped(line: &str) -> bool {
    let key = line.split_once('=').map_or(line, |(key, _)| key).trim();
    DROPPED_SETTINGS.iter().any(|dropped| key.eq_ignore_ascii_case(dropped))
}

/// A file or a folder.
fn copy_if_present(original: &Path, copied: &Path) -> io::Result<()> {
    if original.is_file() {
        fs::copy(original, copied)?;
    }
    for entry in Walk::below(original).files() {
        let Ok(name) = entry.path().strip_prefix(original) else { continue };
        let path = copied.join(name);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::copy(entry.path(), path)?;
    }
    Ok(())
}
