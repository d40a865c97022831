//! The packages of a workspace, and which of them each one's manifest depends on.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Project;
use crate::base::{files, limits};

const MANIFESTS: [&str; 5] = ["package.json", "go.mod", "pyproject.toml", "setup.py", "Cargo.toml"];
const DEPENDENCY_TABLES: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

/// Folders end in `/`, and the project's root is empty.
#[derive(Debug, Default)]
pub struct Manifests {
    /// The folders of the packages with each name.
    folders: BTreeMap<(Registry, String), Vec<String>>,
    /// What the manifests in each folder may depend on.
    wanted: BTreeMap<String, Vec<(Registry, String)>>,
}

/// Where a name has its meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Registry {
    JavaScript,
    Go,
    /// Python's and Rust's, whose packages build on each other.
    Other,
}

/// What one manifest says.
struct Manifest {
    registry: Registry,
    name: Option<String>,
    /// The names that it may depend on.
    dependencies: Vec<String>,
}

impl Manifest {
    fn parse(file: &str, text: &str) -> Option<Self> {
        Some(match file {
            "package.json" => {
                let manifest: Value = serde_json::from_str(text).ok()?;
                Self {
                    registry: Registry::JavaScript,
                    name: manifest["name"].as_str().map(str::to_owned),
                    dependencies: javascript_dependencies(&manifest),
                }
            }
            "go.mod" => {
                let module = text.lines().find_map(|line| line.strip_prefix("module "));
                Self {
                    registry: Registry::Go,
                    name: module.map(|name| name.trim().trim_matches('"').to_owned()),
                    dependencies: text.split_whitespace().map(str::to_owned).collect(),
                }
            }
            // Each tool has its own tables, so any word may be a dependency.
            _ => Self {
                registry: Registry::Other,
                name: text.lines().find_map(name_in),
                dependencies: text
                    .split(|character| !is_in_name(character))
                    .map(normalized)
                    .collect(),
            },
        })
    }
}

impl Manifests {
    /// `names` are the project's files. A manifest that cannot be read declares nothing.
    pub fn among<'a>(project: &Project, names: impl Iterator<Item = &'a str>) -> Self {
        let mut manifests = Self::default();
        for name in names {
            let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
            let is_manifest = MANIFESTS.contains(&file)
                || (file.starts_with("requirements") && file.ends_with(".txt"));
            if is_manifest
                && let Ok(Some(bytes)) = files::read_bytes(&project.path(name), limits::FILE_BYTES)
            {
                let text = String::from_utf8_lossy(&bytes);
                if let Some(manifest) = Manifest::parse(file, text.trim_start_matches('\u{feff}')) {
                    manifests.add(folder, manifest);
                }
            }
        }
        manifests
    }

    fn add(&mut self, folder: &str, manifest: Manifest) {
        let Manifest { registry, name, dependencies } = manifest;
        if let Some(name) = name {
            self.folders.entry((registry, name)).or_default().push(folder.to_owned());
        }
        let wanted = self.wanted.entry(folder.to_owned()).or_default();
        wanted.extend(dependencies.into_iter().map(|name| (registry, name)));
    }

    pub fn folders_named(&self, registry: Registry, name: &str) -> &[String] {
        self.folders.get(&(registry, name.to_owned())).map_or(&[], Vec::as_slice)
    }

    /// The other packages that the manifests in `folder` name.
    pub fn declared_in(&self, folder: &str) -> BTreeSet<&str> {
        let wanted = self.wanted.get(folder).into_iter().flatten();
        let folders = wanted.filter_map(|name| self.folders.get(name)).flatten();
        folders.map(String::as_str).filter(|other| *other != folder).collect()
    }

    /// All that the package in `folder` depends on, each after its own dependencies.
    pub fn needed_by(&self, folder: &str) -> Vec<&str> {
        let mut needed = Vec::new();
        self.add_needed(folder, &mut BTreeSet::from([folder.to_owned()]), &mut needed);
        needed
    }

    fn add_needed<'a>(
        &'a self,
        folder: &str,
        seen: &mut BTreeSet<String>,
        needed: &mut Vec<&'a str>,
    ) {
        for dependency in self.declared_in(folder) {
            if seen.insert(dependency.to_owned()) {
                self.add_needed(dependency, seen, needed);
                needed.push(dependency);
            }
        }
    }
}

fn javascript_dependencies(manifest: &Value) -> Vec<String> {
    let mut names = Vec::new();
    let tables = DEPENDENCY_TABLES.iter().filter_map(|table| manifest[table].as_object());
    for (name, version) in tables.flatten() {
        names.push(name.clone());
        // An alias is written `npm:NAME@VERSION` or `workspace:NAME@VERSION`.
        if let Some((_, aliased)) = version.as_str().and_then(|version| version.split_once(':')) {
            let without_version = aliased.rsplit_once('@').filter(|(name, _)| !name.is_empty());
            names.push(without_version.map_or(aliased, |(name, _)| name).to_owned());
        }
    }
    names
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
        .map(normalized)
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "-_.".contains(character)
}

/// Cargo also writes `NAME.workspace = true`.
fn normalized(name: &str) -> String {
    name.trim_end_matches(".workspace").to_lowercase().replace(['_', '.'], "-")
}
