//! Reads old versions of the files that git stores through a filter, which may encrypt them.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};

use crate::base::checkout::Checkout;
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::base::{files, git, names};
use crate::worktree::Worktree;

/// The filter of each of the `files` that has one.
pub fn of<'a>(
    worktree: &Worktree<'_>,
    files: impl Iterator<Item = &'a str>,
) -> Result<HashMap<String, String>, RunFailure> {
    let mut asked = Vec::new();
    for name in files {
        asked.extend(names::to_path(name).as_os_str().as_encoded_bytes());
        asked.push(0);
    }
    let arguments = ["check-attr", "-z", "--stdin", "filter"];
    let answer = worktree.ask_git(&arguments, asked)?;
    let fields: Vec<_> = answer.split_terminator('\0').collect();
    let mut filters = HashMap::new();
    for [name, _attribute, filter] in fields.as_chunks().0 {
        if !["unspecified", "unset", "set"].contains(filter) {
            filters.insert((*name).to_owned(), (*filter).to_owned());
        }
    }
    Ok(filters)
}

/// Hands `read` the blob `id` as a checkout of `name` would have it. `None` if it cannot be had.
pub fn read_checked_out<T>(
    worktree: &Worktree<'_>,
    name: &str,
    filter: &str,
    id: &str,
    read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
) -> Option<T> {
    // The filter of git-lfs would download a version that it lacks.
    if filter == "lfs" {
        return read(&mut BufReader::new(lfs_object(worktree, id)?)).ok();
    }

    let prefix = worktree.ask_git(&["rev-parse", "--show-prefix"], "").ok()?;
    let path = format!("--path={}{name}", prefix.trim_end_matches('\n'));
    let arguments = ["cat-file", "--filters", &path, id];
    git::stream(worktree.environment, &worktree.project.root, &arguments, "", read).ok()
}

/// The file in the store of git-lfs that the blob `id` points to.
fn lfs_object(worktree: &Worktree<'_>, id: &str) -> Option<File> {
    let pointer = worktree.ask_git(&["cat-file", "blob", id], "").ok()?;
    let digest = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    if !digest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let objects = Checkout::around(&worktree.project.root)?.common_dir.join("lfs/objects");
    let path = objects.join(digest.get(..2)?).join(digest.get(2..4)?).join(digest);
    files::open_to_read(&path).ok()
}
