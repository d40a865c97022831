//! Finds what a package's own files refer to elsewhere in the project.
//!
//! Manifests alone would not do. A workspace lets a package import another without saying so, and each
//! tool has its own key for a path. A reference too many only costs a run.

use std::collections::{BTreeMap, BTreeSet};

use ghost_runtime::base::names;
use ghost_runtime::base::text::up_to;
use ghost_runtime::project::manifests::{Manifests, Registry};
use serde_json::Value;

use super::packages::{Files, Package, is_manifest, split_folder};

const JAVASCRIPT: [&str; 11] =
    ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"];
/// With JavaScript and the manifests, these are the files that are read.
const OTHER_SOURCES: [&str; 14] = [
    "py", "go", "rs", "json", "toml", "yaml", "yml", "ini", "cfg", "txt", "sh", "mk", "css", "scss",
];

/// The names by which a project's packages are depended on.
pub struct Names<'a> {
    files: &'a Files<'a>,
    pub manifests: Manifests,
    typescript_aliases: BTreeMap<String, Vec<&'a str>>,
    python_modules: BTreeMap<&'a str, Vec<&'a str>>,
    /// The folders that have a manifest.
    folders: BTreeSet<&'a str>,
}

impl<'a> Names<'a> {
    pub fn of(files: &'a Files<'a>) -> Self {
        let mut names = Self {
            files,
            manifests: Manifests::among(files.project, files.names.iter().copied()),
            typescript_aliases: BTreeMap::new(),
            python_modules: BTreeMap::new(),
            folders: BTreeSet::new(),
        };
        for name in &files.names {
            let (folder, file) = split_folder(name);
            if is_manifest(file) {
                names.folders.insert(folder);
            }
            if ["pyproject.toml", "setup.py"].contains(&file) {
                for module in python_modules(Package { files, folder }) {
                    names.python_modules.entry(module).or_default().push(folder);
                }
            }
        }
        names.add_typescript_aliases(files.root());
        names
    }

    fn add_typescript_aliases(&mut self, root: Package<'a>) {
        for file in root.matching("tsconfig*.json") {
            // A config that is damaged gives TypeScript no aliases either.
            let Some(config) = parse_with_comments(&root.text(file)) else { continue };
            let options = &config["compilerOptions"];
            let base = options["baseUrl"].as_str().unwrap_or(".");
            for (alias, targets) in options["paths"].as_object().into_iter().flatten() {
                let targets = targets.as_array().into_iter().flatten();
                for target in targets.filter_map(Value::as_str) {
                    let path = format!("{base}/{}", up_to(target, &['*']));
                    if let Some(place) = root.resolve(&path).and_then(|name| self.place_of(&name)) {
                        let alias = alias.trim_end_matches("/*").to_owned();
                        self.typescript_aliases.entry(alias).or_default().push(place);
                    }
                }
            }
        }
    }

    /// The places that the files below `package` refer to. Each is a file, or a folder that ends in `/`, or
    /// is empty for the project's root.
    pub fn referred_to_by(&self, package: Package<'a>) -> BTreeSet<&'a str> {
        let mut places = BTreeSet::new();
        for name in package.names() {
            let (inner, file) = name.rsplit_once('/').unwrap_or(("", name));
            let extension = names::extension(file);
            let lists_dependencies =
                is_manifest(file) || file == "Pipfile" || name.contains("requirements");
            let is_read = lists_dependencies
                || JAVASCRIPT.contains(&extension)
                || OTHER_SOURCES.contains(&extension)
                || ["Makefile", "justfile"].contains(&file);
            if !is_read || file.contains("-lock.") {
                continue;
            }
            let Some(folder) = package.at(inner) else { continue };

            let text = folder.text(file);
            places.extend(self.by_path(folder, &text, lists_dependencies));
            if lists_dependencies {
                places.extend(self.known(self.manifests.declared_in(folder.folder)));
            } else if extension == "go" {
                places.extend(words(&text).flat_map(|path| self.imported(Registry::Go, path)));
            } else if extension == "py" {
                places.extend(self.imported_by_python(package, &text));
            } else if JAVASCRIPT.contains(&extension) {
                places.extend(self.imported_by_javascript(&text));
            }
        }
        places.retain(|place| !place.starts_with(package.folder));
        places
    }

    /// What a script that belongs to no package loads, as a shared test config does its setup. The folders that
    /// such a file names are more likely those that it serves.
    pub fn loaded_by(&self, name: &str) -> BTreeSet<&'a str> {
        let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
        if !JAVASCRIPT.contains(&names::extension(file)) {
            return BTreeSet::new();
        }
        let Some(folder) = self.files.root().at(folder) else { return BTreeSet::new() };

        let text = folder.text(file).replace("<rootDir>", ".");
        let mut places = BTreeSet::new();
        for path in words(&text).filter(|word| word.starts_with("./") || word.starts_with("../")) {
            places.extend(folder.resolve(path).and_then(|name| file_named(self.files, &name)));
        }
        places.extend(self.imported_by_javascript(&text));
        places
    }

    /// The same folders, as the list of files spells them.
    pub fn known<'b>(&self, folders: impl IntoIterator<Item = &'b str>) -> Vec<&'a str> {
        let root = self.files.root();
        folders
            .into_iter()
            .filter_map(|folder| root.at(folder))
            .map(|package| package.folder)
            .collect()
    }

    /// The folders for `path` or for the nearest name above it, as `lib` is for `lib/parse`.
    fn imported(&self, registry: Registry, path: &str) -> Vec<&'a str> {
        for name in std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0)) {
            let mut folders =
                self.known(self.manifests.folders_named(registry, name).iter().map(String::as_str));
            if registry == Registry::JavaScript {
                folders.extend(self.typescript_aliases.get(name).into_iter().flatten());
            }
            if !folders.is_empty() {
                return folders;
            }
        }
        Vec::new()
    }

    /// Outside a manifest, a path to a folder above is mostly where other paths start from.
    fn by_path(&self, folder: Package<'a>, text: &str, is_manifest: bool) -> Vec<&'a str> {
        let mut places = Vec::new();
        for word in words(text) {
            let Some(path) = word.find("..").map(|start| &word[start..]) else { continue };
            let path = up_to(path, &['*']);
            if path != ".." && !path.starts_with("../") {
                continue;
            }
            let Some(name) = folder.resolve(path) else { continue };

            let is_above = name.is_empty() || folder.folder.starts_with(&format!("{name}/"));
            if is_manifest || !is_above {
                places.extend(self.place_of(&name));
            }
        }
        places
    }

    fn imported_by_javascript(&self, text: &str) -> Vec<&'a str> {
        javascript_imports(text)
            .flat_map(|path| self.imported(Registry::JavaScript, path))
            .collect()
    }

    fn imported_by_python(&self, package: Package<'_>, text: &str) -> Vec<&'a str> {
        let modules = text.lines().filter_map(python_import);
        let providers = modules.filter_map(|module| self.python_modules.get(module));
        providers.filter(|folders| !folders.contains(&package.folder)).flatten().copied().collect()
    }

    /// The package that holds `name`. Outside any but the root's, it is the folder or the file itself.
    fn place_of(&self, name: &str) -> Option<&'a str> {
        let as_folder = format!("{name}/");
        let owner = self
            .folders
            .iter()
            .rfind(|folder| !folder.is_empty() && as_folder.starts_with(**folder));
        if let Some(owner) = owner {
            return Some(owner);
        }
        file_named(self.files, name).or_else(|| Some(self.files.root().at(name)?.folder))
    }
}

fn parse_with_comments(text: &str) -> Option<Value> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    parsed.ok()?.value.map(Value::from)
}

/// The top-level module that a line of Python imports.
fn python_import(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let rest = line.strip_prefix("from ").or(line.strip_prefix("import "))?;
    Some(up_to(rest, &[' ', '.', ',']))
}

/// An import leaves out the file's ending, or gives the one that it has once it is compiled.
fn file_named<'a>(files: &Files<'a>, name: &str) -> Option<&'a str> {
    if let Some(exact) = files.names.get(name) {
        return Some(exact);
    }
    let stem = match name.rsplit_once('.') {
        Some((stem, ending)) if JAVASCRIPT.contains(&ending) => stem,
        _ => name,
    };
    let mut endings = JAVASCRIPT.into_iter().chain(["json"]);
    endings.find_map(|ending| files.names.get(format!("{stem}.{ending}").as_str()).copied())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_whitespace() || "\"'`,;()[]{}<>=".contains(character))
}

/// What stands in quotes after `from`, `import`, `require(` or the like.
fn javascript_imports(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['"', '\'', '`']).filter_map(|(quote, _)| {
        let before = text[..quote].trim_end().trim_end_matches('(');
        let is_import = ["from", "import", "require", "resolve", "mock"]
            .iter()
            .any(|word| before.ends_with(word));
        is_import.then(|| up_to(&text[quote + 1..], &['"', '\'', '`', '\n']))
    })
}

fn python_modules(package: Package<'_>) -> Vec<&str> {
    let inits = [package.matching("*/__init__.py"), package.matching("src/*/__init__.py")].concat();
    let modules = inits.into_iter().filter_map(|name| name.rsplit('/').nth(1));
    modules.filter(|module| !module.starts_with("test")).collect()
}
