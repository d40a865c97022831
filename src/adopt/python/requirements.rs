//! Finds where a folder's files ask for a Python package.

use toml::Value;

use super::setting;
use crate::adopt::packages::{Package, split_folder};

const MANIFEST: &str = "pyproject.toml";
/// Groups and extras can include each other, and a faulty manifest may do so in a circle.
const MOST_INCLUSIONS: usize = 5;
/// Lists of requirements, and tables of such lists or by name, that their manager installs for a contributor.
const USUAL_PLACES: [(&str, &[&str]); 8] = [
    (MANIFEST, &["project", "dependencies"]),
    (MANIFEST, &["tool", "uv", "dev-dependencies"]),
    (MANIFEST, &["tool", "rye", "dev-dependencies"]),
    (MANIFEST, &["tool", "pdm", "dev-dependencies"]),
    (MANIFEST, &["tool", "poetry", "dependencies"]),
    (MANIFEST, &["tool", "poetry", "dev-dependencies"]),
    ("Pipfile", &["packages"]),
    ("Pipfile", &["dev-packages"]),
];

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// It needs no option, or none that a command could give.
    Usual,
    Group(String),
    Extra(String),
}

/// Every place in this very folder that brings `tool`.
pub fn sources_of(folder: Package<'_>, tool: &str) -> Vec<Source> {
    let manifest = Manifest::of(folder);
    let mut sources = Vec::new();
    if is_in_usual_place(folder, tool) {
        sources.push(Source::Usual);
    }
    let groups = manifest.groups.keys().cloned().map(Source::Group);
    let extras = manifest.extras.keys().cloned().map(Source::Extra);
    sources.extend(groups.chain(extras).filter(|source| manifest.has(source, tool, 0)));
    if sources.is_empty() && is_in_text_file(folder, tool) {
        sources.push(Source::Usual);
    }
    sources
}

/// The standard lists of `pyproject.toml` that are installed by name.
struct Manifest {
    name: String,
    groups: toml::Table,
    extras: toml::Table,
}

impl Manifest {
    fn of(folder: Package<'_>) -> Self {
        let name = setting(folder, MANIFEST, &["project", "name"]);
        Self {
            name: name_in(name.as_ref().and_then(Value::as_str).unwrap_or("")),
            groups: table_at(folder, &["dependency-groups"]),
            extras: table_at(folder, &["project", "optional-dependencies"]),
        }
    }

    fn has(&self, source: &Source, tool: &str, depth: usize) -> bool {
        let list = match source {
            Source::Group(name) => self.groups.get(name),
            Source::Extra(name) => self.extras.get(name),
            Source::Usual => None,
        };
        let Some(Value::Array(entries)) = list else { return false };
        entries.iter().any(|entry| {
            entry.as_str().is_some_and(|requirement| brings(requirement, tool))
                || (depth < MOST_INCLUSIONS
                    && self.included_by(entry).iter().any(|inner| self.has(inner, tool, depth + 1)))
        })
    }

    /// An entry can be `{ include-group = "test" }`, or the project itself with extras, as `app[test,docs]`.
    fn included_by(&self, entry: &Value) -> Vec<Source> {
        if let Some(Value::String(group)) = entry.get("include-group") {
            return vec![Source::Group(group.clone())];
        }
        let own = entry.as_str().filter(|requirement| name_in(requirement) == self.name);
        let Some(extras) = own.and_then(|own| own.split(['[', ']']).nth(1)) else {
            return Vec::new();
        };
        extras.split(',').map(|extra| Source::Extra(extra.trim().to_owned())).collect()
    }
}

fn table_at(folder: Package<'_>, keys: &[&str]) -> toml::Table {
    match setting(folder, MANIFEST, keys) {
        Some(Value::Table(table)) => table,
        _ => toml::Table::new(),
    }
}

fn is_in_usual_place(folder: Package<'_>, tool: &str) -> bool {
    let poetry_groups = table_at(folder, &["tool", "poetry", "group"]);
    let of_poetry = poetry_groups.values().filter_map(|group| group.get("dependencies").cloned());
    let others = USUAL_PLACES.iter().filter_map(|(file, keys)| setting(folder, file, keys));
    of_poetry.chain(others).any(|requirements| lists(&requirements, tool))
}

fn lists(requirements: &Value, tool: &str) -> bool {
    match requirements {
        Value::String(requirement) => brings(requirement, tool),
        Value::Array(entries) => entries.iter().any(|entry| lists(entry, tool)),
        Value::Table(table) => table
            .iter()
            .any(|(name, value)| (value.is_array() && lists(value, tool)) || brings(name, tool)),
        _ => false,
    }
}

fn is_in_text_file(folder: Package<'_>, tool: &str) -> bool {
    let mut lists = folder.names().filter(|name| is_list_of_requirements(name));
    lists.any(|name| {
        folder.text(name).lines().any(|line| brings(line.trim_start_matches([' ', '-']), tool))
    }) || is_in_setup_cfg(&folder.text("setup.cfg"), tool)
        || folder.text("setup.py").split(['"', '\'']).any(|text| brings(text, tool))
}

/// Such as `requirements-dev.txt`, `requirements/test.in` and `tests/requirements.txt`.
fn is_list_of_requirements(name: &str) -> bool {
    let (folder, file) = split_folder(name);
    let is_list = file.ends_with(".txt") || file.ends_with(".in");
    match folder {
        "requirements/" => is_list,
        "" | "test/" | "tests/" => {
            (is_list && file.contains("requirements")) || file == "environment.yml"
        }
        _ => false,
    }
}

fn is_in_setup_cfg(text: &str, tool: &str) -> bool {
    let mut is_in_options = false;
    for line in text.lines() {
        if line.starts_with('[') {
            is_in_options = line.starts_with("[options");
        }
        // An entry is indented below its key, or follows it.
        let entries = match line.split_once('=') {
            Some((_, value)) if !line.starts_with([' ', '\t']) => value,
            _ => line,
        };
        if is_in_options && entries.split([',', ';']).any(|entry| brings(entry, tool)) {
            return true;
        }
    }
    false
}

/// Each of pytest's plugins depends on pytest.
fn brings(requirement: &str, tool: &str) -> bool {
    let name = name_in(requirement);
    let is_named = name == tool || (tool == "pytest" && name.starts_with("pytest-"));
    is_named && !is_for_one_python(requirement)
}

/// A teammate with another version of Python would not get it.
fn is_for_one_python(requirement: &str) -> bool {
    let Some((_, marker)) = requirement.split_once(';') else { return false };
    marker.replace(' ', "").contains("python_version==") && !marker.contains(" or ")
}

/// The package that a requirement such as `My_Lib[fast]>=2` names, in its normal form.
fn name_in(requirement: &str) -> String {
    let is_in_name = |character: &char| character.is_alphanumeric() || "-_.".contains(*character);
    let name: String = requirement.trim_start().chars().take_while(is_in_name).collect();
    name.to_lowercase().replace(['_', '.'], "-")
}
