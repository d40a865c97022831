//! Reads old versions of the files that git stores through a filter, which may encrypt them.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader};

use crate::base::checkout::Checkout;
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::base::{files, git, names};
use crate::worktree::Worktree;

/// The filter of each of the files `names` that has one.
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
    let fields = Vec::from_iter(answer.split_terminator('\0'));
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
    let (environment, root) = (worktree.environment, &worktree.project.root);
    if filter != "lfs" {
        let prefix = git::answer(environment, root, &["rev-parse", "--show-prefix"], "").ok()?;
        let path = format!("--path={}{name}", prefix.trim_end_matches('\n'));
        return git::stream(environment, root, &["cat-file", "--filters", &path, id], "", read)
            .ok();
    }
    // The filter of git-lfs would download a version that it lacks.
    let pointer = git::answer(environment, root, &["cat-file", "blob", id], "").ok()?;
    let digest = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    if !digest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let objects = Checkout::around(root)?.common_dir.join("lfs/objects");
    let path = objects.join(digest.get(..2)?).join(digest.get(2..4)?).join(digest);
    read(&mut BufReader::new(files::open_to_read(&path).ok()?)).ok()
}
