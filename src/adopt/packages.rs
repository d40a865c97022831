//! A project's packages, which are the folders that have a language's manifest.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::PathBuf;

use ghost_runtime::base::problem::Problem;
use ghost_runtime::base::text::up_to;
use ghost_runtime::base::{files, limits};
use ghost_runtime::patterns::wildcards::{Options, Pattern};
use ghost_runtime::project::Project;
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::shell::recipes::{Recipes, TaskRunner};

pub const GRADLE_FILES: [&str; 4] =
    ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
pub const PYTHON_FILES: [&str; 6] =
    ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"];
/// A Python service often has no manifest.
const PYTHON_MARKS: [&str; 4] = ["pytest.ini", "manage.py", "Pipfile", "requirements.txt"];
const OTHER_MANIFESTS: [&str; 6] =
    ["pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml"];
const PYTHON_MANAGERS: [&str; 3] = ["uv", "poetry", "pdm"];
/// Each of the JavaScript package managers, with its lock files.
pub const NODE_MANAGERS: [(&str, &[&str]); 4] = [
    ("pnpm", &["pnpm-lock.yaml"]),
    ("yarn", &["yarn.lock"]),
    ("bun", &["bun.lock", "bun.lockb"]),
    ("npm", &["package-lock.json", "npm-shrinkwrap.json"]),
];
/// A manifest below a folder whose name ends in one of these words belongs to no package of the project.
const SIDE_WORDS: [&str; 7] =
    ["example", "sample", "demo", "fixture", "testdata", "playground", "e2e"];
/// The same holds for these whole names, unless the folder is one of the [`PACKAGE_HOLDERS`]' own.
const SIDE_FOLDERS: [&str; 7] =
    ["template", "vendor", "third_party", "node_module", "resource", "bench", "benchmark"];
const SITE_FOLDERS: [&str; 5] = ["docs", "doc", "website", "site", "www"];
const PACKAGE_HOLDERS: [&str; 4] = ["packages", "apps", "libs", "services"];

/// What a package can have a command for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    Test,
    Lint,
    Types,
}

impl Task {
    pub const ALL: [Self; 3] = [Self::Test, Self::Lint, Self::Types];
}

/// The files that git does not ignore.
pub struct Files<'a> {
    pub project: &'a Project,
    pub names: BTreeSet<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Package<'a> {
    pub files: &'a Files<'a>,
    /// It ends in `/`, or is empty for the project's root.
    pub folder: &'a str,
}

impl<'a> Files<'a> {
    pub fn of(tree: &'a Tree<'a>) -> Self {
        Self { project: tree.project, names: tree.names().collect() }
    }

    pub fn root(&'a self) -> Package<'a> {
        Package { files: self, folder: "" }
    }

    /// The names in order, beginning at `first`.
    fn names_from(&self, first: &str) -> impl Iterator<Item = &'a str> {
        self.names.range::<str, _>((Bound::Included(first), Bound::Unbounded)).copied()
    }

    /// Every folder that holds a file of this name, the root and side folders too.
    pub fn folders_with(&'a self, file: &str) -> Vec<Package<'a>> {
        let folders = self.names.iter().filter_map(|name| name.strip_suffix(file));
        let whole = folders.filter(|folder| folder.is_empty() || folder.ends_with('/'));
        whole.map(|folder| Package { files: self, folder }).collect()
    }

    /// The packages below the root, in order.
    pub fn packages(&'a self) -> Vec<Package<'a>> {
        let mut folders = BTreeSet::new();
        for name in &self.names {
            let (folder, file) = split_folder(name);
            let marks_package = is_manifest(file) || PYTHON_MARKS.contains(&file);
            if marks_package
                && !folder.is_empty()
                && !is_aside(folder)
                && !is_in_test_folder(folder)
            {
                folders.insert(folder);
            }
        }
        folders.into_iter().map(|folder| Package { files: self, folder }).collect()
    }
}

/// Splits a name into its folder, which ends in `/` or is empty, and its file.
pub fn split_folder(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('/').map_or(0, |slash| slash + 1))
}

/// Whether the folder at this path holds what is no part of the project's own code.
pub fn is_aside(folder: &str) -> bool {
    let path = folder.to_lowercase();
    let mut parent = "";
    for name in path.split('/') {
        let singular = name.trim_end_matches('s');
        if name.starts_with('.')
            || SIDE_WORDS.iter().any(|word| singular.ends_with(word))
            || (SIDE_FOLDERS.contains(&singular) && !PACKAGE_HOLDERS.contains(&parent))
        {
            return true;
        }
        parent = name;
    }
    false
}

pub fn is_in_test_folder(path: &str) -> bool {
    path.split('/')
        .any(|name| name.eq_ignore_ascii_case("test") || name.eq_ignore_ascii_case("tests"))
}

pub fn is_manifest(file: &str) -> bool {
    GRADLE_FILES.contains(&file) || OTHER_MANIFESTS.contains(&file)
}

impl<'a> Package<'a> {
    fn path(self, name: &str) -> PathBuf {
        self.files.project.path(&[self.folder, name].concat())
    }

    /// Whether it lies in the project's documentation or website.
    pub fn is_site(self) -> bool {
        self.folder.split('/').any(|name| SITE_FOLDERS.contains(&name))
    }

    /// A lock file counts even where git ignores it.
    pub fn has(self, name: &str) -> bool {
        self.path(name).is_file()
    }

    pub fn can_run(self, name: &str) -> bool {
        // Windows keeps no such mark.
        cfg!(windows) || which::which(self.path(name)).is_ok()
    }

    pub fn has_any(self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn has_manifest(self) -> bool {
        self.names().any(is_manifest)
    }

    /// The file's text, which is empty if it cannot be read. Make reads a file in any encoding, so this does too.
    pub fn text(self, name: &str) -> String {
        let path = self.path(name);
        let Ok(Some(bytes)) = files::read_bytes(&path, limits::FILE_BYTES) else {
            return String::new();
        };
        files::decode(&path, bytes.clone())
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A TOML or YAML file. It is `Null` if the file is missing or damaged, and so declares nothing.
    pub fn document(self, name: &str) -> serde_json::Value {
        let text = self.text(name);
        let parsed = if name.ends_with(".toml") {
            toml::from_str(&text).ok()
        } else {
            serde_yaml::from_str(&text).ok()
        };
        parsed.unwrap_or(serde_json::Value::Null)
    }

    pub fn recipes(self, runner: TaskRunner) -> Option<Recipes> {
        let file = runner.files().into_iter().find(|file| self.has(file))?;
        Some(self.recipes_in(runner, file))
    }

    pub fn recipes_in(self, runner: TaskRunner, file: &str) -> Recipes {
        Recipes::in_file(runner, file, |name| {
            let names = if name == file { vec![name] } else { self.matching(name) };
            names.into_iter().map(|name| self.text(name)).collect()
        })
    }

    /// The names below this folder, relative to it.
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.files.names.range(self.folder..).map_while(move |name| name.strip_prefix(self.folder))
    }

    /// The names below this folder that `glob` matches, as a shell would.
    pub fn matching(self, glob: &str) -> Vec<&'a str> {
        let glob = glob.trim_start_matches("./");
        let options = Options { ignores_case: true, ..Options::default() };
        let Ok(pattern) = Pattern::new(glob, options) else {
            return Vec::new();
        };

        // Only the names that begin with the glob's fixed part can match.
        let start = up_to(glob, &['*', '?', '[']);
        let first = format!("{}{start}", self.folder);
        let near = self.files.names_from(&first).take_while(|name| name.starts_with(&first));
        let near = near.map(|name| &name[self.folder.len()..]);
        near.filter(|name| pattern.matches(name)).collect()
    }

    /// The name from the project's root for `path`, which is relative to this folder. `None` if it leads
    /// out of the project.
    pub fn resolve(self, path: &str) -> Option<String> {
        let mut parts: Vec<_> = self.folder.split_terminator('/').collect();
        for part in path.split('/') {
            match part {
                "" | "." => {}
                ".." => {
                    parts.pop()?;
                }
                name => parts.push(name),
            }
        }
        Some(parts.join("/"))
    }

    /// The folder at `path`, if it holds a file.
    pub fn at(self, path: &str) -> Option<Self> {
        let folder = match self.resolve(path)? {
            root if root.is_empty() => return Some(self.files.root()),
            name => name + "/",
        };
        let first = self.files.names_from(&folder).next()?;
        first.starts_with(&folder).then(|| Self { folder: &first[..folder.len()], ..self })
    }

    /// This folder, and then each one above it up to the root.
    pub fn and_above(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |inner| {
            let end = inner.folder.strip_suffix('/')?.rfind('/').map_or(0, |slash| slash + 1);
            Some(Self { folder: &inner.folder[..end], ..*inner })
        })
    }

    /// It is `Null` if the file is missing or damaged, and so declares nothing.
    pub fn package_json(self) -> serde_json::Value {
        serde_json::from_str(&self.text("package.json")).unwrap_or(serde_json::Value::Null)
    }

    /// A note for each manifest of this folder that does not parse, and so declares nothing.
    pub fn damaged_manifests(self) -> Vec<String> {
        let mut notes = Vec::new();
        for name in ["package.json", "pyproject.toml"].into_iter().filter(|name| self.has(name)) {
            let text = self.text(name);
            let cause = if name.ends_with(".json") {
                serde_json::from_str::<serde_json::Value>(&text)
                    .err()
                    .map(|error| error.to_string())
            } else {
                text.parse::<toml::Table>().err().map(|error| error.message().to_owned())
            };
            let Some(cause) = cause else { continue };
            let cause =
                format!("this file does not parse, so its commands are not adopted: {cause}");
            let next_step = "Correct it, and run `ghost-setup upgrade --adopt`.";
            notes.push(Problem::in_file(&self.path(name), cause, next_step).to_string());
        }
        notes
    }

    /// The JavaScript package manager that this very folder declares, or else has the lock file of.
    pub fn node_manager(self) -> Option<&'static str> {
        let manifest = self.package_json();
        let declared =
            manifest["packageManager"].as_str().map(|with_version| up_to(with_version, &['@']));
        let (name, _) = NODE_MANAGERS
            .iter()
            .find(|(name, _)| Some(*name) == declared)
            .or_else(|| NODE_MANAGERS.iter().find(|(_, locks)| self.has_any(locks)))?;
        Some(name)
    }

    /// The package manager that runs this folder's scripts.
    pub fn nearest_node_manager(self) -> &'static str {
        self.and_above().find_map(Self::node_manager).unwrap_or("npm")
    }

    /// The Python package manager that this very folder has the lock file of.
    pub fn locked_python_manager(self) -> Option<&'static str> {
        PYTHON_MANAGERS.into_iter().find(|name| self.has(&format!("{name}.lock")))
    }
}
