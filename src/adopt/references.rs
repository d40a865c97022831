//! Finds what a package's own files refer to elsewhere in the project.
//!
//! Manifests alone would not do. A workspace lets a package import another without saying so, and each
//! tool has its own key for a path. A reference too many only costs a run.

use std::collections::{BTreeMap, BTreeSet};

use super::packages::{Files, Package, is_manifest};

const JAVASCRIPT: [&str; 11] =
    ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"];
/// With JavaScript and the manifests, these are the files that are read.
const OTHER_SOURCES: [&str; 14] = [
    "py", "go", "rs", "json", "toml", "yaml", "yml", "ini", "cfg", "txt", "sh", "mk", "css", "scss",
];
const DEPENDENCY_TABLES: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

/// The names by which a project's packages are depended on, each with its folders.
#[derive(Default)]
pub struct Names<'a> {
    javascript: BTreeMap<String, Vec<&'a str>>,
    go: BTreeMap<String, Vec<&'a str>>,
    /// The names of Python and Rust packages, as [`normal`] spells them.
    in_manifests: BTreeMap<String, Vec<&'a str>>,
    python_modules: BTreeMap<String, Vec<&'a str>>,
    /// The folders that have a manifest.
    folders: BTreeSet<&'a str>,
}

impl<'a> Names<'a> {
    pub fn of(files: &'a Files<'a>) -> Self {
        let mut names = Self::default();
        for name in &files.names {
            let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
            if is_manifest(file) {
                names.add(Package { files, folder }, file);
            }
        }
        names.add_typescript_aliases(files.root());
        names
    }

    fn add(&mut self, package: Package<'a>, manifest: &str) {
        self.folders.insert(package.folder);
        let text = package.text(manifest);
        let (names, name) = match manifest {
            "package.json" => {
                (&mut self.javascript, package.package_json()["name"].as_str().map(str::to_owned))
            }
            "go.mod" => {
                let module = text.lines().find_map(|line| line.strip_prefix("module "));
                (&mut self.go, module.map(|name| name.trim().trim_matches('"').to_owned()))
            }
            _ => (&mut self.in_manifests, text.lines().find_map(name_in)),
        };
        if let Some(name) = name {
            names.entry(name).or_default().push(package.folder);
        }
        if ["pyproject.toml", "setup.py"].contains(&manifest) {
            for module in python_modules(package) {
                self.python_modules.entry(module.to_owned()).or_default().push(package.folder);
            }
        }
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
                    let folders =
                        self.javascript.entry(alias.trim_end_matches("/*").to_owned()).or_default();
                    folders
                        .extend(place.and_then(|place| self_or_owner(&self.folders, root, &place)));
                }
            }
        }
    }

    /// The packages that the `package.json` in `package` declares, in any table.
    pub fn declared_by(&self, package: Package<'_>) -> BTreeSet<&'a str> {
        let manifest = package.package_json();
        let mut folders = BTreeSet::new();
        for (name, version) in
            DEPENDENCY_TABLES.iter().filter_map(|table| manifest[table].as_object()).flatten()
        {
            // An alias is written `npm:NAME@VERSION` or `workspace:NAME@VERSION`.
            let aliased =
                version.as_str().and_then(|version| version.split_once(':')).map(|(_, rest)| rest);
            let aliased = aliased.map(|rest| {
                rest.rsplit_once('@')
                    .filter(|(name, _)| !name.is_empty())
                    .map_or(rest, |(name, _)| name)
            });
            for name in [name.as_str()].into_iter().chain(aliased) {
                folders.extend(self.javascript.get(name).into_iter().flatten());
            }
        }
        folders
    }

    /// The places that the files below `package` refer to. Each is a file, or a folder that ends in `/`, or
    /// is empty for the project's root.
    pub fn referred_to_by(&self, package: Package<'a>) -> BTreeSet<&'a str> {
        let mut places = BTreeSet::new();
        for name in package.names() {
            let (inner, file) = name.rsplit_once('/').unwrap_or(("", name));
            let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
            let lists_dependencies = is_manifest(file)
                || file == "Pipfile"
                || file == "setup.cfg"
                || name.contains("requirements");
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
            match extension {
                _ if file == "package.json" => places.extend(self.declared_by(folder)),
                "go" | "mod" => {
                    places.extend(words(&text).flat_map(|word| by_prefix(&self.go, word)))
                }
                _ if lists_dependencies => {
                    let named = text.split(|character| !is_in_name(character)).map(normal);
                    places.extend(named.filter_map(|name| self.in_manifests.get(&name)).flatten());
                }
                "py" => places.extend(self.imported_by_python(package, &text)),
                _ if JAVASCRIPT.contains(&extension) => places.extend(
                    imported_by_javascript(&text)
                        .flat_map(|name| by_prefix(&self.javascript, name)),
                ),
                _ => {}
            }
        }
        places.retain(|place| !place.starts_with(package.folder));
        places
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
    // An import leaves out the file's ending, or gives the one that it has once it is compiled.
    let stem = name
        .rsplit_once('.')
        .filter(|(_, ending)| JAVASCRIPT.contains(ending))
        .map_or(name, |(stem, _)| stem);
    let spellings = [name.to_owned()]
        .into_iter()
        .chain(JAVASCRIPT.iter().chain(&["json"]).map(|ending| format!("{stem}.{ending}")));
    let file =
        spellings.into_iter().find_map(|spelling| root.files.names.get(spelling.as_str()).copied());
    let as_folder = format!("{name}/");
    let owner =
        packages.iter().rfind(|folder| !folder.is_empty() && as_folder.starts_with(**folder));
    owner.copied().or(file).or(root.at(name).map(|folder| folder.folder))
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

/// The folders for `path` or for the nearest name above it, as `lib` is for `lib/parse`.
fn by_prefix<'a>(names: &BTreeMap<String, Vec<&'a str>>, path: &str) -> Vec<&'a str> {
    let mut prefixes = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
    prefixes.find_map(|prefix| names.get(prefix)).into_iter().flatten().copied().collect()
}

/// The value in a line such as `name = "lib"`.
fn name_in(line: &str) -> Option<String> {
    let line = line.trim_start().trim_start_matches("setup(");
    let value = line
        .strip_prefix("name")?
        .trim_start()
        .strip_prefix('=')?
        .trim_start_matches([' ', '"', '\'']);
    value
        .split(|character| !is_in_name(character))
        .next()
        .filter(|name| !name.is_empty())
        .map(normal)
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "-_.".contains(character)
}

/// Cargo also writes `NAME.workspace = true`.
fn normal(name: &str) -> String {
    name.trim_end_matches(".workspace").to_lowercase().replace(['_', '.'], "-")
}

fn python_modules(package: Package<'_>) -> Vec<&str> {
    let inits = [package.matching("*/__init__.py"), package.matching("src/*/__init__.py")].concat();
    let modules = inits.into_iter().filter_map(|name| name.rsplit('/').nth(1));
    modules.filter(|module| !module.starts_with("test")).collect()
}
