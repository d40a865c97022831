//! Holds the source to the layers that `docs/architecture.md` shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::files_under;

const RUNTIME: &str = "hooks-runtime/src";
const INSTALLER: &str = "src";

const FOUNDATIONS: &str = "base patterns project shell protocol settings worktree session checks";
const FEATURES: &str = "rules guards proofs ledger reminders undo";
const COMPOSITION: &str = "agents hook report cli";
const INSTALLER_LAYERS: &str = "templates edit plan wiring takeover adopt install doctor cli";

type Module = Vec<String>;

fn folder_of(root: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(root)
}

/// The modules below `root`, each with the paths that its code names. Tests are left out.
fn modules(root: &str) -> BTreeMap<Module, Vec<Module>> {
    let mut found = BTreeMap::new();
    for file in files_under(&folder_of(root)) {
        let name = file.strip_prefix(folder_of(root)).unwrap().with_extension("");
        let mut module: Module =
            name.iter().map(|part| part.to_str().unwrap().to_owned()).collect();
        module.retain(|part| !["mod", "lib", "main"].contains(&part.as_str()));
        if file.extension() == Some("rs".as_ref()) && !name.ends_with("tests") {
            let text = fs::read_to_string(file).unwrap();
            let code = text.split("\nmod tests {").next().unwrap();
            found.insert(module.clone(), paths_in(code, &module));
        }
    }
    found
}

/// The paths that start with `crate` or `super`, spelled out from the crate's root.
fn paths_in(code: &str, module: &[String]) -> Vec<Module> {
    let pattern = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^;]*)\})?").unwrap();
    let mut paths = Vec::new();
    for found in pattern.captures_iter(code).filter(|found| found[0].contains("::")) {
        for item in found.get(2).map_or("", |list| list.as_str()).split(',') {
            let mut path = module.to_vec();
            for part in found[1].split("::").chain(item.trim().split("::")) {
                match part {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    _ => path.push(part.to_owned()),
                }
            }
            paths.push(path);
        }
    }
    paths
}

/// Each pair of modules with one parent in which the first uses the second.
fn uses_between_siblings(root: &str) -> BTreeSet<(Module, Module)> {
    let modules = modules(root);
    let mut uses = BTreeSet::new();
    for (module, paths) in &modules {
        for path in paths {
            let shared = module.iter().zip(path).take_while(|(own, other)| own == other).count();
            let siblings = module.get(..=shared).zip(path.get(..=shared));
            if let Some((user, used)) = siblings.filter(|(_, used)| modules.contains_key(*used)) {
                uses.insert((user.to_vec(), used.to_vec()));
            }
        }
    }
    uses
}

/// Each pair of top folders in which the first uses the second.
fn uses_between_folders(root: &str) -> Vec<(String, String)> {
    let mut uses = Vec::new();
    for (user, used) in uses_between_siblings(root) {
        if let ([user], [used]) = (user.as_slice(), used.as_slice()) {
            uses.push((user.clone(), used.clone()));
        }
    }
    uses
}

fn is_among(folder: &str, folders: &str) -> bool {
    folders.split(' ').any(|name| name == folder)
}

#[test]
fn each_folder_uses_only_the_layers_before_it() {
    let runtime_layers = [FOUNDATIONS, FEATURES, COMPOSITION].join(" ");
    for (root, layers) in [(RUNTIME, runtime_layers.as_str()), (INSTALLER, INSTALLER_LAYERS)] {
        let layers: Vec<_> = layers.split(' ').collect();
        let folders: BTreeSet<_> =
            modules(root).into_keys().filter_map(|module| module.into_iter().next()).collect();
        assert_eq!(folders, layers.iter().map(ToString::to_string).collect(), "in {root}");
        let depth = |folder: &str| layers.iter().position(|layer| *layer == folder);
        let mut upward = uses_between_folders(root);
        upward.retain(|(user, used)| depth(user) < depth(used));
        assert_eq!(upward, [], "in {root}");
    }
}

#[test]
fn no_feature_uses_another_and_no_agent_uses_any() {
    let mut uses = uses_between_folders(RUNTIME);
    uses.retain(|(_, used)| is_among(used, FEATURES));
    assert!(uses.contains(&("hook".into(), "proofs".into())), "the paths were not understood");
    uses.retain(|(user, _)| is_among(user, FEATURES) || user == "agents");
    assert_eq!(uses, []);
}

#[test]
fn a_type_has_its_methods_in_its_own_folder() {
    let definition = Regex::new(r"(?m)^(?:pub(?:\([^)]*\))? )?(?:struct|enum) (\w+)").unwrap();
    let methods = Regex::new(r"(?m)^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{").unwrap();
    for folder in [FOUNDATIONS, FEATURES, COMPOSITION].join(" ").split(' ') {
        let files = files_under(&folder_of(RUNTIME).join(folder));
        let code: String = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
        let own: BTreeSet<_> =
            definition.captures_iter(&code).map(|found| found[1].to_owned()).collect();
        for found in methods.captures_iter(&code) {
            assert!(own.contains(&found[1]), "{folder} adds methods to {}", &found[1]);
        }
    }
}

#[test]
fn no_modules_use_each_other_in_a_cycle() {
    for root in [RUNTIME, INSTALLER] {
        let mut uses = uses_between_siblings(root);
        assert!(uses.len() > 20, "the paths in {root} were not understood");
        // Taking away the modules that use nothing or that nothing uses, again and again, leaves only cycles.
        loop {
            let users: BTreeSet<_> = uses.iter().map(|(user, _)| user.clone()).collect();
            let used: BTreeSet<_> = uses.iter().map(|(_, used)| used.clone()).collect();
            let count = uses.len();
            uses.retain(|(from, to)| used.contains(from) && users.contains(to));
            if uses.len() == count {
                break;
            }
        }
        assert_eq!(uses, BTreeSet::new(), "in {root}");
    }
}

#[test]
fn paths_are_found_in_lists_and_in_expressions() {
    let code = "use super::{a, b::C};\nuse crate::d;\npub(super) fn f() { super::super::e::g() }";
    let paths = paths_in(code, &["x".to_owned(), "y".to_owned()]);
    let spelled: Vec<_> = paths.iter().map(|path| path.join(" ").trim().to_owned()).collect();
    assert_eq!(spelled, ["x a", "x b C", "d", "e g"]);
}
