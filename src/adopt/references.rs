//! Finds what a package's own files refer to elsewhere in the project.
//!
//! Manifests alone would not do. A workspace lets a package import another without saying so, and each
//! tool has its own key for a path. A reference too many only costs a run.

use std::collections::{BTreeMap, BTreeSet};

use ghost_runtime::project::manifests::{Manifests, Registry};

use super::packages::{Files, Package, is_manifest};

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
            let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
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
            let text = root.text(file);
            let Ok(parsed) =
                jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default())
            else {
                continue;
            };
            let Some(config) = parsed.value.map(serde_json::Value::from) else { continue };
            let options = &config["compilerOptions"];
            let base = options["baseUrl"].as_str().unwrap_or(".");
            for (alias, targets) in options["paths"].as_object().into_iter().flatten() {
                for target in
                    targets.as_array().into_iter().flatten().filter_map(|target| target.as_str())
                {
                    let fixed_part = target.split('*').next().unwrap_or_default();
                    let place = root.resolve(&format!("{base}/{fixed_part}"));
                    let folders = self
                        .typescript_aliases
                        .entry(alias.trim_end_matches("/*").to_owned())
                        .or_default();
                    folders
                        .extend(place.and_then(|place| self_or_owner(&self.folders, root, &place)));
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
            let extension = extension_of(file);
            let lists_dependencies =
                is_manifest(file) || file == "Pipfile" || name.contains("requirements");
            let is_read = lists_dependencies
                || JAVASCRIPT.contains(&extension)
                || OTHER_SOURCES.contains(&extension)
                || ["Makefile", "justfile"].contains(&file);
            let Some(folder) = package.at(inner).filter(|_| is_read && !file.contains("-lock."))
            else {
                continue;
            };
            let text = folder.text(file);
            places.extend(self.by_path(folder, &text, lists_dependencies));
            if lists_dependencies {
                places.extend(self.known(self.manifests.declared_in(folder.folder)));
            } else if extension == "go" {
                places.extend(words(&text).flat_map(|path| self.imported(Registry::Go, path)));
            } else if extension == "py" {
                places.extend(self.imported_by_python(package, &text));
            } else if JAVASCRIPT.contains(&extension) {
                places.extend(
                    imported_by_javascript(&text)
                        .flat_map(|path| self.imported(Registry::JavaScript, path)),
                );
            }
        }
        places.retain(|place| !place.starts_with(package.folder));
        places
    }

    /// What a script that belongs to no package loads, as a shared test config does its setup. The folders that
    /// such a file names are more likely those that it serves.
    pub fn loaded_by(&self, name: &str) -> BTreeSet<&'a str> {
        let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
        let Some(folder) =
            self.files.root().at(folder).filter(|_| JAVASCRIPT.contains(&extension_of(file)))
        else {
            return BTreeSet::new();
        };
        let text = folder.text(file).replace("<rootDir>", ".");
        let mut places = BTreeSet::new();
        for path in words(&text).filter(|word| word.starts_with("./") || word.starts_with("../")) {
            places.extend(folder.resolve(path).and_then(|name| file_named(self.files, &name)));
        }
        places.extend(
            imported_by_javascript(&text)
                .flat_map(|path| self.imported(Registry::JavaScript, path)),
        );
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
            let path = path.split('*').next().unwrap_or_default();
            let Some(name) =
                folder.resolve(path).filter(|_| path == ".." || path.starts_with("../"))
            else {
                continue;
            };
            let is_above = name.is_empty() || folder.folder.starts_with(&format!("{name}/"));
            if is_manifest || !is_above {
                places.extend(self_or_owner(&self.folders, folder.files.root(), &name));
            }
        }
        places
    }

    fn imported_by_python(&self, package: Package<'_>, text: &str) -> Vec<&'a str> {
        let imports = text.lines().filter_map(|line| {
            let line = line.trim_start();
            line.strip_prefix("from ")
                .or(line.strip_prefix("import "))?
                .split([' ', '.', ','])
                .next()
        });
        let providers = imports.filter_map(|module| self.python_modules.get(module));
        providers.filter(|folders| !folders.contains(&package.folder)).flatten().copied().collect()
    }
}

/// The package that holds `name`. Outside any but the root's, it is the folder or the file itself.
fn self_or_owner<'a>(
    packages: &BTreeSet<&'a str>,
    root: Package<'a>,
    name: &str,
) -> Option<&'a str> {
    let file = file_named(root.files, name);
    let as_folder = format!("{name}/");
    let owner =
        packages.iter().rfind(|folder| !folder.is_empty() && as_folder.starts_with(**folder));
    owner.copied().or(file).or(root.at(name).map(|folder| folder.folder))
}

/// An import leaves out the file's ending, or gives the one that it has once it is compiled.
fn file_named<'a>(files: &Files<'a>, name: &str) -> Option<&'a str> {
    let stem = name
        .rsplit_once('.')
        .filter(|(_, ending)| JAVASCRIPT.contains(ending))
        .map_or(name, |(stem, _)| stem);
    let endings = JAVASCRIPT.iter().chain(&["json"]);
    let mut spellings =
        [name.to_owned()].into_iter().chain(endings.map(|ending| format!("{stem}.{ending}")));
    spellings.find_map(|spelling| files.names.get(spelling.as_str()).copied())
}

fn extension_of(file: &str) -> &str {
    file.rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_whitespace() || "\"'`,;()[]{}<>=".contains(character))
}

/// What stands in quotes after `from`, `import`, `require(` or the like.
fn imported_by_javascript(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['"', '\'', '`']).filter_map(|(quote, _)| {
        let before = text[..quote].trim_end().trim_end_matches('(');
        let is_import = ["from", "import", "require", "resolve", "mock"]
            .iter()
            .any(|word| before.ends_with(word));
        text[quote + 1..].split(['"', '\'', '`', '\n']).next().filter(|_| is_import)
    })
}

fn python_modules(package: Package<'_>) -> Vec<&str> {
    let inits = [package.matching("*/__init__.py"), package.matching("src/*/__init__.py")].concat();
    let modules = inits.into_iter().filter_map(|name| name.rsplit('/').nth(1));
    modules.filter(|module| !module.starts_with("test")).collect()
}
