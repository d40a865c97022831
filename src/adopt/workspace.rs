//! What the result of one package's tests depends on, in a project that has several.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use ghost_runtime::base::text;
use ghost_runtime::base::text::up_to;
use ghost_runtime::patterns::globs;
use ghost_runtime::shell::testing;
use serde_json::Value;

use super::packages::{Files, Package};
use super::references::Names;
use super::writing;

/// For each language, the files that show it, and those that a folder above shares with its packages.
const SHARED_FILES: [(&[&str], &str); 4] = [
    (
        &["package.json"],
        "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock \
         bun.lock bun.lockb bunfig.toml .npmrc .yarnrc* turbo.json nx.json lerna.json tsconfig*.json \
         jest.* vitest.* vite.config.* babel.config.* .babelrc* .mocharc* eslint.config.* .eslintrc* biome.json*",
    ),
    (
        &["pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "manage.py", "pytest.ini"],
        "pyproject.toml uv.lock uv.toml poetry.lock pdm.lock Pipfile Pipfile.lock requirements*.txt setup.cfg \
         tox.ini pytest.ini conftest.py ruff.toml .ruff.toml",
    ),
    (&["go.mod"], "go.work go.work.sum go.mod go.sum .golangci.*"),
    (&["Cargo.toml"], "Cargo.toml Cargo.lock rust-toolchain* .cargo/config.toml"),
];

pub struct Workspace<'a> {
    files: &'a Files<'a>,
    names: Names<'a>,
    /// What each folder and file refers to, once it has been read.
    references: RefCell<BTreeMap<&'a str, BTreeSet<&'a str>>>,
}

impl<'a> Workspace<'a> {
    pub fn of(files: &'a Files<'a>) -> Self {
        Self { files, names: Names::of(files), references: RefCell::default() }
    }

    /// The `paths` of a proof in `package`. There are none if it depends on the whole project.
    pub fn paths(&self, package: Package<'a>) -> Vec<String> {
        let places = self.all_needed_by(package);
        if places.contains("") {
            return Vec::new();
        }

        let folders: Vec<_> = places.iter().copied().filter(|place| place.ends_with('/')).collect();
        let mut paths = vec![glob_for(package.folder)];
        for place in places {
            let is_inside_another =
                folders.iter().any(|outer| *outer != place && place.starts_with(outer));
            if place != package.folder && !is_inside_another {
                paths.push(glob_for(place));
            }
        }
        paths
    }

    /// The commands that build what `package` imports from a build's output, in order. Without them its
    /// tests would pass on an old build.
    pub fn builds(&self, package: Package<'a>) -> Vec<String> {
        let manager = package.nearest_node_manager();
        let mut commands = Vec::new();
        for folder in self.names.known(self.names.manifests.needed_by(package.folder)) {
            if is_used_through_its_build(Package { files: self.files, folder }) {
                commands.push(build_command(manager, &relative_path(package.folder, folder)));
            }
        }
        if is_used_through_its_build(package) && tests_own_old_build(package) {
            commands.push(format!("{manager} run build"));
        }
        commands
    }

    fn all_needed_by(&self, package: Package<'a>) -> BTreeSet<&'a str> {
        let mut references = self.references.borrow_mut();
        let mut needed = BTreeSet::new();
        let mut due = vec![package.folder];
        while let Some(place) = due.pop() {
            if !needed.insert(place) || place.is_empty() {
                continue;
            }
            let referred = references.entry(place).or_insert_with(|| self.read_references(place));
            due.extend(referred.iter());
        }
        needed
    }

    /// `place` is a file, or a folder that ends in `/`.
    fn read_references(&self, place: &'a str) -> BTreeSet<&'a str> {
        if !place.ends_with('/') {
            return self.names.loaded_by(place);
        }
        let package = Package { files: self.files, folder: place };
        let mut places = self.names.referred_to_by(package);
        places.extend(shared_files(package));
        places
    }
}

/// The command that builds the package at `path`.
fn build_command(manager: &str, path: &str) -> String {
    let path = text::shell_word(path);
    match manager {
        "pnpm" => format!("pnpm -C {path} run build"),
        "yarn" => format!("yarn --cwd {path} run build"),
        "bun" => format!("bun run --cwd {path} build"),
        _ => format!("npm --prefix {path} run build"),
    }
}

/// The path that leads from one of the project's folders to another.
fn relative_path(from: &str, to: &str) -> String {
    let from: Vec<_> = from.split_terminator('/').collect();
    let to: Vec<_> = to.split_terminator('/').collect();
    let shared = from.iter().zip(&to).take_while(|(ours, theirs)| ours == theirs).count();

    let mut parts = vec![".."; from.len() - shared];
    parts.extend(&to[shared..]);
    parts.join("/")
}

fn shared_files(package: Package<'_>) -> Vec<&str> {
    let mut shared = Vec::new();
    for (_, patterns) in SHARED_FILES.iter().filter(|(marks, _)| package.has_any(marks)) {
        for above in package.and_above().skip(1) {
            for name in patterns.split_whitespace().flat_map(|pattern| above.matching(pattern)) {
                let from_root = format!("{}{name}", above.folder);
                shared.extend(package.files.names.get(from_root.as_str()).copied());
            }
        }
    }
    shared
}

fn glob_for(place: &str) -> String {
    let literal = globs::literal(place);
    if place.ends_with('/') {
        literal + "**"
    } else if place.contains('/') {
        literal
    } else {
        // Without the slash, the name would match at any depth.
        format!("/{literal}")
    }
}

/// Whether the files that the package offers are made by its `build` script, and ignored by git.
fn is_used_through_its_build(package: Package<'_>) -> bool {
    package.package_json()["scripts"]["build"].is_string()
        && !built_entries(package).is_empty()
        && !writing::writes(package, "npm run build")
}

/// Whether the package's tests load its build, which its own scripts do not make first.
fn tests_own_old_build(package: Package<'_>) -> bool {
    let manifest = package.package_json();
    let builds_first = ["pretest", "test"]
        .iter()
        .filter_map(|name| manifest["scripts"][name].as_str())
        .any(|script| script.contains("build") || script.contains("tsc"));
    if builds_first {
        return false;
    }

    // A test reaches the build through the package's folder, its name, or the folder of an entry point.
    let mut signs = ["'..'", "\"..\"", "'../'", "\"../\""].map(str::to_owned).to_vec();
    if let Some(name) = manifest["name"].as_str() {
        signs.push(format!("'{name}'"));
        signs.push(format!("\"{name}\""));
    }
    for entry in built_entries(package) {
        if let Some((folder, _)) = entry.split_once('/') {
            signs.push(format!("./{folder}"));
        }
    }

    let mut tests = package.names().filter(|name| testing::is_test_file(name));
    tests.any(|name| package.text(name).lines().any(|line| imports_any(line, &signs)))
}

fn imports_any(line: &str, signs: &[String]) -> bool {
    ["from", "require", "import"].iter().any(|word| line.contains(word))
        && signs.iter().any(|sign| line.contains(sign))
}

/// The entry points in `package.json` that git does not have.
fn built_entries(package: Package<'_>) -> Vec<String> {
    let manifest = package.package_json();
    let mut entries: Vec<_> =
        ["main", "module", "exports", "bin"].iter().map(|key| &manifest[key]).collect();
    let mut built = Vec::new();
    while let Some(entry) = entries.pop() {
        match entry {
            Value::Object(conditions) => entries.extend(conditions.values()),
            Value::Array(choices) => entries.extend(choices),
            Value::String(path) => {
                let start = up_to(path.trim_start_matches("./"), &['*']);
                if !package.names().any(|name| name.starts_with(start)) {
                    built.push(start.to_owned());
                }
            }
            _ => {}
        }
    }
    built
}
