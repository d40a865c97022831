//! Built-ins that look through the project's files.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Fault, Finding, MB, Options, Subject, none_of, repository};
use crate::base::problem::{Problem, Result};
use crate::base::{files, limits};
use crate::patterns::globs::Globs;
use crate::project::generated::is_generated;

/// How many folder levels are searched for memory indexes and large temp files.
const SHALLOW: usize = 3;

pub fn no_todo_fixme(subject: &Subject, options: &Options) -> Finding {
    let is_marked = |text: String| {
        text.split(|it: char| !it.is_alphanumeric()).any(|word| ["TODO", "FIXME"].contains(&word))
    };
    let is_prose = |path: &Path| has_extension(path, &["md", "txt", "rst", "yaml", "yml", "json"]);
    let files = chosen(subject, options, project_files(subject)?)?.into_iter();
    let marked = files.filter(|(_, path)| !is_prose(path) && text_of(path).is_some_and(is_marked));
    none_of(marked.map(|(name, _)| name), "files with markers")
}

pub fn memory_index_under_limit(subject: &Subject, options: &Options) -> Finding {
    let limit = options.limit.unwrap_or(200);
    let is_long = |text: String| text.lines().count() as u64 > limit;
    let files =
        chosen(subject, options, walk(&subject.runner.worktree.project.root, SHALLOW))?.into_iter();
    let long =
        files.filter(|(_, it)| it.ends_with("MEMORY.md") && text_of(it).is_some_and(is_long));
    none_of(long.map(|(name, _)| name), &format!("over {limit} lines"))
}

pub fn no_large_temp_files(subject: &Subject, options: &Options) -> Finding {
    let limit = options.limit.unwrap_or(50);
    let is_large =
        |path: &Path| path.metadata().is_ok_and(|it| it.len() > limit.saturating_mul(MB));
    let files =
        chosen(subject, options, walk(&subject.runner.worktree.project.root, SHALLOW))?.into_iter();
    let large = files.filter(|(_, it)| has_extension(it, &["tmp", "log", "bak"]) && is_large(it));
    none_of(large.map(|(name, _)| name), &format!("over {limit} MB"))
}

pub fn disk_space_sufficient(subject: &Subject, options: &Options) -> Finding {
    let (root, limit) = (&subject.runner.worktree.project.root, options.limit.unwrap_or(500));
    let free =
        fs4::available_space(root).map_err(|it| Problem::io(root, "measure the disk", &it))?;
    match free / MB {
        free if free < limit => Err(Fault::Failed(format!("{free} MB free, under {limit} MB"))),
        free => Ok(format!("{free} MB free")),
    }
}

/// All the project's files that git does not ignore. Without git, the folders are walked instead.
pub(super) fn project_files(subject: &Subject) -> Result<Vec<PathBuf>, Fault> {
    let project = subject.runner.worktree.project;
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    match repository::ask(subject, &list) {
        Ok(names) => Ok(names.split_terminator('\0').map(|name| project.path(name)).collect()),
        Err(Fault::NothingToCheck(_)) => Ok(walk(&project.root, usize::MAX)),
        Err(failure) => Err(failure),
    }
}

/// The files among `paths` that are in the project and that `options` do not exclude. They are
/// sorted, and each comes with its name relative to the project's root.
pub(super) fn chosen(
    subject: &Subject,
    options: &Options,
    paths: Vec<PathBuf>,
) -> Result<Vec<(String, PathBuf)>, Fault> {
    let excluded = excluded_by(options)?;
    let project = subject.runner.worktree.project;
    let inside = paths.into_iter().filter(|path| path.starts_with(&project.root));
    let mut named: Vec<_> = inside.map(|path| (project.display(&path), path)).collect();
    named.retain(|(name, _)| !excluded.cover(name));
    named.sort();
    named.dedup();
    Ok(named)
}

/// Released audit files rely on a `*` here reaching into subfolders, as in `*/fixtures/*`.
pub(super) fn excluded_by(options: &Options) -> Result<Globs, Fault> {
    let reaching = |glob: &String| {
        let is_plain = glob.trim_end_matches('/').contains('/') && !glob.contains(['!', '\\', '[']);
        let parts = glob.split("**").map(|part| part.replace('*', "{*,*/**/*}"));
        is_plain.then(|| Vec::from_iter(parts).join("**"))
    };
    let globs = options.exclude.iter().flat_map(|it| [Some(it.clone()), reaching(it)]).flatten();
    Globs::new(&Vec::from_iter(globs))
        .map_err(|fault| Fault::Failed(format!("in `exclude`, {fault}")))
}

/// The text of a file, or `None` for a link, a binary file or a file over the size limit.
fn text_of(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    let bytes = files::read_bytes(path, limits::FILE_BYTES).ok()??;
    match files::utf16_units(&bytes) {
        Some(units) => Some(String::from_utf16_lossy(&units)),
        None => (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned()),
    }
}

fn walk(root: &Path, depth: usize) -> Vec<PathBuf> {
    let (mut found, mut folders) = (Vec::new(), vec![(root.to_owned(), 1)]);
    while let Some((folder, level)) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                found.push(entry.path());
            } else if level < depth && !is_left_out(&entry) {
                folders.push((entry.path(), level + 1));
            }
        }
    }
    found
}

fn is_left_out(folder: &fs::DirEntry) -> bool {
    folder.file_name() == ".agent" || is_generated(&folder.path())
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|it| found.eq_ignore_ascii_case(it)))
}
