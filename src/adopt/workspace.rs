//! What the result of one package's tests depends on, in a project that has several.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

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
        let folders = Vec::from_iter(places.iter().copied().filter(|place| place.ends_with('/')));
        let mut others = places.clone();
        others.retain(|place| {
            *place != package.folder
                && !folders.iter().any(|outer| outer != place && place.starts_with(outer))
        });
        [package.folder].into_iter().chain(others).map(glob_for).collect()
    }

    /// The commands that build what `package` imports from a build's output, in order. Without them its
    /// tests would pass on an old build.
    pub fn builds(&self, package: Package<'a>) -> Vec<String> {
        let needed = self.names.known(self.names.manifests.needed_by(package.folder));
        let needed =
            needed.into_iter().map(|folder| Package { files: self.files, folder }).collect();
        let mut commands = builds_of(needed, package);
        if is_used_through_its_build(package) && tests_own_old_build(package) {
            let manager = package.and_above().find_map(Package::node_manager).unwrap_or("npm");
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
            let read = || match place.ends_with('/') {
                true => {
                    let package = Package { files: self.files, folder: place };
                    self.names
                        .referred_to_by(package)
                        .into_iter()
                        .chain(shared_files(package))
                        .collect()
                }
                false => self.names.loaded_by(place),
            };
            due.extend(references.entry(place).or_insert_with(read).iter());
        }
        needed
    }
}

/// The commands that build `needed`, as they are typed in `package`.
fn builds_of(needed: Vec<Package<'_>>, package: Package<'_>) -> Vec<String> {
    let way_up = "../".repeat(package.folder.matches('/').count());
    let mut commands = Vec::new();
    for dependency in needed.into_iter().filter(|dependency| is_used_through_its_build(*dependency))
    {
        let shared =
            package.folder.split_inclusive('/').zip(dependency.folder.split_inclusive('/'));
        let shared = Vec::from_iter(
            shared.take_while(|(ours, theirs)| ours == theirs).map(|(part, _)| part),
        );
        let way = format!(
            "{}{}",
            &way_up[3 * shared.len()..],
            &dependency.folder[shared.concat().len()..]
        );
        let Ok(way) = shlex::try_quote(way.trim_end_matches('/')) else { continue };
        commands.push(match package.and_above().find_map(Package::node_manager) {
            Some("pnpm") => format!("pnpm -C {way} run build"),
            Some("yarn") => format!("yarn --cwd {way} run build"),
            Some("bun") => format!("bun run --cwd {way} build"),
            _ => format!("npm --prefix {way} run build"),
        });
    }
    commands
}

fn shared_files(package: Package<'_>) -> Vec<&str> {
    let mut shared = Vec::new();
    for (_, patterns) in SHARED_FILES.iter().filter(|(marks, _)| package.has_any(marks)) {
        for above in package.and_above().skip(1) {
            for pattern in patterns.split_whitespace() {
                let names = above
                    .matching(pattern)
                    .into_iter()
                    .map(|name| format!("{}{name}", above.folder));
                shared.extend(
                    names.filter_map(|name| package.files.names.get(name.as_str()).copied()),
                );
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
    let builds = |script: &str| {
        manifest["scripts"][script]
            .as_str()
            .is_some_and(|text| text.contains("build") || text.contains("tsc"))
    };
    if builds("pretest") || builds("test") {
        return false;
    }
    let mut signs = Vec::from_iter(
        manifest["name"]
            .as_str()
            .into_iter()
            .flat_map(|name| [format!("'{name}'"), format!("\"{name}\"")]),
    );
    for entry in built_entries(package) {
        signs.extend(entry.split_once('/').map(|(folder, _)| format!("./{folder}")));
    }
    signs.extend(["'..'", "\"..\"", "'../'", "\"../\""].map(str::to_owned));
    let loads_build = |line: &str| {
        ["from", "require", "import"].iter().any(|word| line.contains(word))
            && signs.iter().any(|sign| line.contains(sign))
    };
    let mut tests = package.names().filter(|name| testing::is_test_file(name));
    tests.any(|name| package.text(name).lines().any(loads_build))
}

/// The entry points in `package.json` that git does not have.
fn built_entries(package: Package<'_>) -> Vec<String> {
    let manifest = package.package_json();
    let mut entries =
        Vec::from_iter(["main", "module", "exports", "bin"].map(|key| &manifest[key]));
    let mut built = Vec::new();
    while let Some(entry) = entries.pop() {
        match entry {
            Value::Object(conditions) => entries.extend(conditions.values()),
            Value::Array(choices) => entries.extend(choices),
            Value::String(path) => {
                let start = path.trim_start_matches("./").split('*').next().unwrap_or_default();
                if !package.names().any(|name| name.starts_with(start)) {
                    built.push(start.to_owned());
                }
            }
            _ => {}
        }
    }
    built
}
