//! Built-ins that look through the project's files.

use std::path::{Path, PathBuf};

use super::{Fault, Finding, MB, Options, Subject, none_of, repository};
use crate::base::files::{self, Walk};
use crate::base::limits;
use crate::base::problem::{Problem, Result};
use crate::patterns::globs::Globs;
use crate::project::generated::is_generated;

/// How many folder levels are searched for memory indexes and large temp files.
const SHALLOW: usize = 3;

pub fn no_todo_fixme(subject: &Subject, options: &Options) -> Finding {
    let mut marked = Vec::new();
    for (name, path) in chosen(subject, options, project_files(subject)?)? {
        let is_prose = has_extension(&path, &["md", "txt", "rst", "yaml", "yml", "json"]);
        if !is_prose && text_of(&path).is_some_and(|text| has_marker(&text)) {
            marked.push(name);
        }
    }
    none_of(marked, "files with TODO or FIXME")
}

fn has_marker(text: &str) -> bool {
    let mut words = text.split(|character: char| !character.is_alphanumeric());
    words.any(|word| word == "TODO" || word == "FIXME")
}

pub fn memory_index_under_limit(subject: &Subject, options: &Options) -> Finding {
    let limit = options.limit.unwrap_or(200);
    let mut long = Vec::new();
    for (name, path) in chosen(subject, options, shallow_files(subject))? {
        if path.ends_with("MEMORY.md")
            && text_of(&path).is_some_and(|text| text.lines().count() as u64 > limit)
        {
            long.push(name);
        }
    }
    none_of(long, &format!("over {limit} lines"))
}

pub fn no_large_temp_files(subject: &Subject, options: &Options) -> Finding {
    let limit = options.limit.unwrap_or(50);
    let mut large = Vec::new();
    for (name, path) in chosen(subject, options, shallow_files(subject))? {
        if has_extension(&path, &["tmp", "log", "bak"])
            && path.metadata().is_ok_and(|file| file.len() > limit.saturating_mul(MB))
        {
            large.push(name);
        }
    }
    none_of(large, &format!("over {limit} MB"))
}

pub fn disk_space_sufficient(subject: &Subject, options: &Options) -> Finding {
    let root = &subject.runner.worktree.project.root;
    let limit = options.limit.unwrap_or(500);
    let bytes = fs4::available_space(root)
        .map_err(|error| Problem::io(root, "measure the disk", &error))?;

    let free = bytes / MB;
    if free < limit {
        return Err(Fault::Failed(format!("{free} MB free, under {limit} MB")));
    }
    Ok(format!("{free} MB free"))
}

/// All the project's files that git does not ignore. Without git, the folders are walked instead.
pub(super) fn project_files(subject: &Subject) -> Result<Vec<PathBuf>, Fault> {
    let project = subject.runner.worktree.project;
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    match repository::ask(subject, &list) {
        Ok(names) => Ok(names.split_terminator('\0').map(|name| project.path(name)).collect()),
        Err(Fault::NothingToCheck(_)) => Ok(walk(subject).paths()),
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

pub(super) fn excluded_by(options: &Options) -> Result<Globs, Fault> {
    Globs::new(options.exclude).map_err(|fault| Fault::Failed(format!("in `exclude`, {fault}")))
}

/// The text of a file. It is `None` for a link, and for a file that is binary, over the size limit or
/// not readable.
fn text_of(path: &Path) -> Option<String> {
    if path.is_symlink() {
        return None;
    }
    let Ok(Some(bytes)) = files::read_bytes(path, limits::FILE_BYTES) else { return None };
    match files::utf16_units(&bytes) {
        Some(units) => Some(String::from_utf16_lossy(&units)),
        None if bytes.contains(&0) => None,
        None => Some(String::from_utf8_lossy(&bytes).into_owned()),
    }
}

/// The files near the project's root, whether or not git ignores them.
fn shallow_files(subject: &Subject) -> Vec<PathBuf> {
    walk(subject).down_to_level(SHALLOW).paths()
}

fn walk(subject: &Subject) -> Walk {
    Walk::below(&subject.runner.worktree.project.root)
        .skipping(|folder| folder.ends_with(".agent") || is_generated(folder))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let Some(found) = path.extension() else { return false };
    extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension))
}
