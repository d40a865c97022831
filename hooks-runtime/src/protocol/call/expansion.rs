//! Finds the files that a glob names on the disk, one name of its path at a time, as a shell does.

use std::ffi::OsStr;
use std::path::{self, Component, Path, PathBuf};
use std::rc::Rc;
use std::{fs, io, iter};

use crate::base::files::Walk;
use crate::patterns::wildcards::{Options, Pattern};

/// No path goes so deep, and each step takes room on the stack.
const MOST_STEPS: usize = 1_000;

type Paths = Box<dyn Iterator<Item = PathBuf>>;

/// What one name of a glob asks for.
enum Step {
    /// A name without wildcards needs no listing of its folder.
    Named(PathBuf),
    InFolder(Box<Wanted>),
    /// The name follows a `**`.
    AtAnyDepth(Rc<Wanted>),
}

struct Wanted {
    pattern: Pattern,
    begins_with_dot: bool,
    includes_hidden: bool,
}

/// The files and folders that `glob` names, starting from `folder`. As in a shell, a wildcard does not
/// match a leading dot, and a glob that is not valid matches nothing. A folder is listed only once the
/// matches before it have been taken.
pub fn matches_on_disk(folder: &Path, glob: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Paths = Box::new(iter::empty());
    if let Some(steps) = steps_of(glob) {
        paths = Box::new(iter::once(folder.to_owned()));
        for step in steps {
            paths = Box::new(paths.flat_map(move |folder| step.take_from(&folder)));
        }
    }
    let wants_folders = matches!(glob.rsplit(path::is_separator).next(), Some("" | "." | "**"));
    paths.filter(move |path| !wants_folders || path.is_dir())
}

/// It is `None` if the glob is not valid, or too long to match.
fn steps_of(glob: &str) -> Option<Vec<Step>> {
    let names_dot_files = glob.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
    let mut steps = Vec::new();
    let mut follows_stars = false;
    for component in Path::new(glob).components() {
        let name = component.as_os_str().to_string_lossy();
        let is_name = matches!(component, Component::Normal(_));
        if name == "**" {
            follows_stars = true;
        } else if follows_stars {
            steps.push(Step::AtAnyDepth(Rc::new(Wanted::new(&name, names_dot_files)?)));
            follows_stars = false;
        } else if is_name && name.contains(['*', '?', '[']) {
            steps.push(Step::InFolder(Box::new(Wanted::new(&name, names_dot_files)?)));
        } else if let Some(Step::Named(start)) = steps.last_mut() {
            // One look at the disk answers for a whole run of plain names.
            start.push(component);
        } else {
            steps.push(Step::Named(component.as_os_str().into()));
        }
    }
    if follows_stars {
        steps.push(Step::AtAnyDepth(Rc::new(Wanted::new("*", names_dot_files)?)));
    }
    if steps.len() > MOST_STEPS { None } else { Some(steps) }
}

impl Step {
    fn take_from(&self, folder: &Path) -> Paths {
        match self {
            Self::Named(name) => Box::new(
                iter::once(folder.join(name)).filter(|path| path.symlink_metadata().is_ok()),
            ),
            Self::InFolder(wanted) => Box::new(wanted.in_folder(folder).into_iter()),
            Self::AtAnyDepth(wanted) => {
                let mut walk = Walk::below(folder).in_order_through_links();
                if !wanted.includes_hidden {
                    walk = walk.skipping(|folder| folder.file_name().is_some_and(is_hidden));
                }
                let wanted = Rc::clone(wanted);
                let found = walk.entries().filter(move |entry| wanted.matches(entry.file_name()));
                Box::new(found.map(|entry| entry.into_path()))
            }
        }
    }
}

impl Wanted {
    fn new(name: &str, names_dot_files: bool) -> Option<Self> {
        // The shell has taken its escapes away, so a backslash that is left is part of the name.
        let pattern = Pattern::new(&name.replace('\\', r"\\"), Options::default()).ok()?;
        let begins_with_dot = name.starts_with('.');
        Some(Self { pattern, begins_with_dot, includes_hidden: begins_with_dot || names_dot_files })
    }

    fn matches(&self, name: &OsStr) -> bool {
        (self.includes_hidden || !is_hidden(name)) && self.pattern.matches(&name.to_string_lossy())
    }

    fn in_folder(&self, folder: &Path) -> Vec<PathBuf> {
        // What we cannot list, the shell cannot list either.
        let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
        let mut names: Vec<_> =
            entries.filter_map(io::Result::ok).map(|entry| entry.file_name()).collect();
        names.sort();
        if self.begins_with_dot {
            // In many shells, `.*` matches these two as well.
            names.splice(..0, ["..".into(), ".".into()]);
        }
        names.iter().filter(|name| self.matches(name)).map(|name| folder.join(name)).collect()
    }
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_names_what_it_would_in_a_shell() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().join("a[1]");
        for name in [".env", ".ssh/key", "b/c/d.md", "b/é.md", "c.md"] {
            fs::create_dir_all(top.join(name).parent().unwrap()).unwrap();
            fs::write(top.join(name), "").unwrap();
        }

        for (glob, names) in [
            ("*", "b c.md"),
            ("*/", "b"),
            ("b*/.", "b"),
            ("c*/.", ""),
            (".e*", ".env"),
            (".s*/key", ".ssh/key"),
            ("*/key", ""),
            ("b/?.md", "b/é.md"),
            ("b/../*.md", "b/../c.md"),
            ("**/*.md", "b/c/d.md b/é.md c.md"),
            ("**/key", ""),
            ("b/**", "b/c"),
            ("absent", ""),
            ("[", ""),
        ] {
            let wanted: Vec<_> = names.split_whitespace().map(|name| top.join(name)).collect();
            assert_eq!(matches_on_disk(&top, glob).collect::<Vec<_>>(), wanted, "{glob}");
        }
    }
}
