//! Holds the source to the layers that `docs/architecture.md` shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::files_under;

/// Each folder may use only the folders before it.
const LAYERS: [(&str, &str); 1] = [("src", "edit plan wiring import adopt install doctor cli")];

type Module = Vec<String>;

fn folder_of(root: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(root)
}

/// The modules below `root`, each with the paths that its code names. Tests are left out.
fn modules(root: &str) -> BTreeMap<Module, Vec<Module>> {
    let mut found = BTreeMap::new();
    for file in files_under(&folder_of(root)) {
        let name = file.strip_prefix(folder_of(root)).unwrap().with_extension("");
        let mut module: Module = name.iter().map(|it| it.to_str().unwrap().to_owned()).collect();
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
            let shared = module.iter().zip(path).take_while(|(a, b)| a == b).count();
            let siblings = module.get(..=shared).zip(path.get(..=shared));
            if let Some((user, used)) = siblings.filter(|(_, used)| modules.contains_key(*used)) {
                uses.insert((user.to_vec(), used.to_vec()));
            }
        }
    }
    uses
}

#[test]
fn each_folder_uses_only_the_layers_before_it() {
    for (root, layers) in LAYERS {
        let layers: Vec<_> = layers.split(' ').collect();
        let folders: BTreeSet<_> =
            modules(root).into_keys().flat_map(|it| it.into_iter().next()).collect();
        assert_eq!(folders, layers.iter().map(ToString::to_string).collect(), "in {root}");
        let depth = |module: &Module| layers.iter().position(|layer| *layer == module[0]);
        let mut upward = uses_between_siblings(root);
        upward.retain(|(user, used)| depth(user) < depth(used));
        assert_eq!(upward, BTreeSet::new(), "in {root}");
    }
}

#[test]
fn no_modules_use_each_other_in_a_cycle() {
    for (root, _) in LAYERS {
        let mut uses = uses_between_siblings(root);
        assert!(uses.len() > 20, "the paths in {root} were not understood");
        // Taking away the modules that use nothing, again and again, leaves only cycles.
        loop {
            let users: BTreeSet<_> = uses.iter().map(|(user, _)| user.clone()).collect();
            if uses.extract_if(.., |(_, used)| !users.contains(used)).count() == 0 {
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
