//! What a `package.json` declares, and how its scripts and tools are started.

use ghost_runtime::base::text::{is_among, up_to};
use serde_json::Value;

use super::packages::{NODE_MANAGERS, Package, split_folder};

/// The programs whose package has another name.
const PACKAGE_NAMES: [(&str, &str); 4] = [
    ("tsc", "typescript"),
    ("tsgo", "@typescript/native-preview"),
    ("biome", "@biomejs/biome"),
    ("nuxi", "nuxt"),
];

pub fn is_manager(program: &str) -> bool {
    NODE_MANAGERS.iter().any(|(name, _)| *name == program)
}

pub fn script_names(manifest: &Value) -> impl Iterator<Item = &str> {
    manifest["scripts"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
}

/// Whether the script is there, and does more than print, as the one that `npm init` writes does.
pub fn has_script(package: Package<'_>, name: &str) -> bool {
    let manifest = package.package_json();
    let Some(script) = manifest["scripts"][name].as_str() else { return false };
    let only_prints = script.starts_with("echo ") && !script.replace("&& exit", "").contains("&&");
    !script.trim().is_empty() && !only_prints
}

pub fn only_checks_types(package: Package<'_>, name: &str) -> bool {
    let manifest = package.package_json();
    let words: Vec<_> = manifest["scripts"][name].as_str().unwrap_or("").split(' ').collect();
    is_among(words[0], "tsc tsgo vue-tsc") && words.contains(&"--noEmit") && !words.contains(&"&&")
}

/// The command for one of the package's scripts, as people type it.
pub fn run_script(package: Package<'_>, name: &str) -> String {
    let manager = package.nearest_node_manager();
    let needs_run = match manager {
        // These are also commands of the package manager's own.
        "pnpm" | "yarn" => name == "ci" || (manager == "yarn" && name == "check"),
        "npm" => name != "test",
        _ => true,
    };
    if needs_run { format!("{manager} run {name}") } else { format!("{manager} {name}") }
}

/// What stands before a program that the package installs.
pub fn launcher(package: Package<'_>) -> &'static str {
    match package.nearest_node_manager() {
        "pnpm" => "pnpm exec",
        "yarn" => "yarn",
        "bun" => "bun run",
        // Without the option, npx would download whichever package has the program's name.
        _ => "npx --no-install",
    }
}

pub fn package_name(program: &str) -> &str {
    PACKAGE_NAMES.iter().find(|(name, _)| *name == program).map_or(program, |(_, package)| package)
}

/// The version of the package with `program` that this folder, or the nearest above it, asks for.
pub fn wanted_version(package: Package<'_>, program: &str) -> Option<String> {
    package.and_above().find_map(|folder| {
        dependency_version(&folder.package_json(), package_name(program)).map(str::to_owned)
    })
}

/// The version of the package `name` that a `package.json` asks for.
pub fn dependency_version<'m>(manifest: &'m Value, name: &str) -> Option<&'m str> {
    ["devDependencies", "dependencies"].iter().find_map(|list| manifest[list][name].as_str())
}

/// The first number of that version. pnpm may keep it in one of the workspace's catalogs.
pub fn major_version(package: Package<'_>, program: &str) -> Option<u32> {
    let mut version = wanted_version(package, program)?;
    if let Some(catalog) = version.strip_prefix("catalog:") {
        let workspace = package.files.root().document("pnpm-workspace.yaml");
        let entries = match catalog {
            "" => &workspace["catalog"],
            name => &workspace["catalogs"][name],
        };
        version = entries[package_name(program)].as_str()?.to_owned();
    }
    up_to(version.trim_start_matches(['^', '~', '>', '=', ' ']), &['.']).parse().ok()
}

/// Whether the package lists what it develops with, and nothing in that list brings `program`.
pub fn lacks(package: Package<'_>, program: &str) -> bool {
    let is_locked = |folder: Package<'_>| {
        let mut locks = NODE_MANAGERS.iter().flat_map(|(_, locks)| locks.iter());
        locks.any(|lock| folder.has(lock) && may_be_in_lock(folder, lock, package_name(program)))
    };
    package.and_above().any(|folder| folder.package_json()["devDependencies"].is_object())
        && wanted_version(package, program).is_none()
        && !package.and_above().any(is_locked)
}

fn may_be_in_lock(folder: Package<'_>, lock: &str, name: &str) -> bool {
    let text = folder.text(lock);
    text.contains(&format!("{name}@")) || text.contains(&format!("node_modules/{name}\""))
}

/// The packages of the workspace that `root` declares, if it declares one.
pub fn members(root: Package<'_>) -> Option<Vec<Package<'_>>> {
    let manifest = root.package_json();
    let pnpm = root.document("pnpm-workspace.yaml");
    let lists = [&pnpm["packages"], &manifest["workspaces"], &manifest["workspaces"]["packages"]];
    let globs = lists.into_iter().find_map(Value::as_array)?;

    let mut folders = Vec::new();
    for glob in globs.iter().filter_map(Value::as_str) {
        let folder = glob.trim_start_matches('!').trim_end_matches('/');
        let matches = root.matching(&format!("{folder}/package.json"));
        if glob.starts_with('!') {
            folders.retain(|manifest| !matches.contains(manifest));
        } else {
            folders.extend(matches);
        }
    }
    Some(folders.into_iter().filter_map(|manifest| root.at(split_folder(manifest).0)).collect())
}
