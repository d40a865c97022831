//! The judging parts of manifests. The rest stays as it is now, so a new version or dependency changes no judge.

use serde_yaml::{Mapping, Value};

use super::{AsItWas, Difference, Judges, names, texts};
use crate::base::text::{is_among, up_to};
use crate::shell::entered;

/// The keys that count for every proof, for one that runs tests, and for one that runs linters. `/` goes into a table.
struct Keys {
    always: &'static str,
    tests: &'static str,
    linters: &'static str,
}

const NODE_KEYS: Keys = Keys {
    always: "workspaces config",
    tests: "jest mocha vitest ava tap c8 nyc babel tsd",
    linters: "eslintConfig eslintIgnore prettier xo standard stylelint remarkConfig typeCoverage",
};
const PYTHON_KEYS: Keys = Keys {
    always: "",
    tests: "tool/pytest tool/coverage project/entry-points/pytest11 tool/poetry/plugins/pytest11",
    linters: "tool/ruff tool/mypy tool/pyright tool/basedpyright tool/ty tool/black tool/isort tool/pylint \
        tool/flake8 tool/bandit tool/codespell",
};
/// Each is a program, and where in `pyproject.toml` it finds its commands.
const PYTHON_TASKS: [(&str, &str); 7] = [
    ("tox", "tool/tox"),
    ("hatch", "tool/hatch/envs"),
    ("poe", "tool/poe"),
    ("pdm", "tool/pdm/scripts"),
    ("rye", "tool/rye/scripts"),
    ("task", "tool/taskipy"),
    ("pixi", "tool/pixi/tasks"),
];
const CARGO_KEYS: Keys = Keys {
    always: "workspace/default-members workspace/exclude",
    tests: "test package/autotests package/autolib package/autobins lib/test lib/doctest lib/harness \
        features/default profile/dev profile/test profile/release/debug-assertions profile/release/overflow-checks",
    linters: "lints workspace/lints",
};
/// These are the sections, up to a colon or a dash.
const SETUP_KEYS: Keys = Keys {
    always: "tox testenv aliases",
    tests: "tool pytest coverage nosetests",
    linters: "flake8 mypy isort pycodestyle pydocstyle pylint",
};
const TARGET_KEYS: [&str; 3] = ["test", "harness", "required-features"];

#[derive(Clone, Copy, PartialEq)]
pub enum Manifest {
    Node,
    Python,
    Cargo,
    SetupCfg,
}

impl Manifest {
    pub fn of(name: &str) -> Option<Self> {
        match names::file(name) {
            "package.json" => Some(Self::Node),
            "pyproject.toml" => Some(Self::Python),
            "Cargo.toml" => Some(Self::Cargo),
            "setup.cfg" => Some(Self::SetupCfg),
            _ => None,
        }
    }

    fn keys(self, judges: &Judges<'_>) -> String {
        let keys = match self {
            Self::Node => NODE_KEYS,
            Self::Python => PYTHON_KEYS,
            Self::Cargo => CARGO_KEYS,
            Self::SetupCfg => SETUP_KEYS,
        };
        let tests = if judges.runs_tests { keys.tests } else { "" };
        let linters = if judges.runs_linters() { keys.linters } else { "" };
        format!("{} {tests} {linters}", keys.always)
    }

    /// YAML's values keep the order of keys, which matters in a package's `exports`.
    fn parse(self, text: &str) -> Option<Value> {
        let text = text.trim_start_matches('\u{feff}');
        if self == Self::Node { serde_json::from_str(text).ok() } else { toml::from_str(text).ok() }
    }

    fn print(self, value: &Value) -> Option<String> {
        if self == Self::Node {
            serde_json::to_string_pretty(value).ok()
        } else {
            toml::to_string(value).ok()
        }
    }
}

pub fn compare(
    judges: &Judges<'_>,
    manifest: Manifest,
    name: &str,
    before: Option<&str>,
    now: Option<&str>,
) -> Difference {
    let Some(now) = now else { return Difference::whole() };
    // A new package brings its own ways, and rules no test that was there. But pytest takes the nearest config.
    let is_new_package = before.is_none() && !judges.reach.is_at_or_above(name);
    if is_new_package && matches!(manifest, Manifest::Node | Manifest::Cargo) {
        return Difference::None;
    }

    let keys = manifest.keys(judges);
    if manifest == Manifest::SetupCfg {
        return compare_sections(&keys, before.unwrap_or(""), now);
    }
    let old = before.map_or(Some(Value::Mapping(Mapping::new())), |text| manifest.parse(text));
    let (Some(old), Some(new)) = (old, manifest.parse(now)) else { return Difference::whole() };

    let mut mixed = new.clone();
    for key in keys.split_whitespace() {
        put_back_key(&mut mixed, &old, key);
    }
    if manifest == Manifest::Node {
        for script in judges.reach.scripts_of(name, judges.files) {
            put_back(&mut mixed, &old, &["scripts", &script]);
            put_back(&mut mixed, &old, &["wireit", &script]);
        }
        if judges.runs_tests {
            let exists =
                |path: &str| judges.files.now(&entered(names::folder(name), path)).is_some();
            put_back_entry_points(&mut mixed, &old, &exists);
        }
    }
    if manifest == Manifest::Python {
        for (_, key) in
            PYTHON_TASKS.iter().filter(|(program, _)| judges.reach.programs.contains(*program))
        {
            put_back_key(&mut mixed, &old, key);
        }
    }
    if manifest == Manifest::Cargo {
        put_back_members(&mut mixed, &old);
        if judges.runs_tests {
            put_back_features(&mut mixed, &old);
            put_back_targets(&mut mixed, &old);
        }
    }

    if mixed == new {
        return Difference::None;
    }
    manifest.print(&mixed).map_or(Difference::whole(), |mixed| changed(mixed, now))
}

fn changed(mixed: String, now: &str) -> Difference {
    let switches_off = texts::switches_off(&mixed, now);
    Difference::Changed { as_it_was: AsItWas::Mixed(mixed.into_bytes()), switches_off }
}

fn put_back_key(mixed: &mut Value, old: &Value, key: &str) {
    put_back(mixed, old, &key.split('/').collect::<Vec<_>>());
}

/// Gives `mixed` the value that `old` has at `path`, or none if that has none.
fn put_back(mixed: &mut Value, old: &Value, path: &[&str]) {
    let (Some((key, rest)), Some(table)) = (path.split_first(), mixed.as_mapping_mut()) else {
        return;
    };
    let old = &old[*key];
    if rest.is_empty() {
        if old.is_null() {
            table.shift_remove(*key);
        } else {
            table.insert((*key).into(), old.clone());
        }
        return;
    }

    let mut inner = table.get(*key).cloned().unwrap_or(Value::Mapping(Mapping::new()));
    put_back(&mut inner, old, rest);
    // pytest takes even an empty table for its config, so none is made up.
    if table.contains_key(*key) || inner.as_mapping().is_some_and(|inner| !inner.is_empty()) {
        table.insert((*key).into(), inner);
    }
}

/// An entry point that leads elsewhere, while its files are still there, keeps the tests away from those.
fn put_back_entry_points(mixed: &mut Value, old: &Value, exists: &dyn Fn(&str) -> bool) {
    for key in ["main", "exports", "imports"] {
        let subpaths = subpaths_in(&old[key]);
        if subpaths.is_empty() {
            if subpaths_in(&mixed[key]).is_empty() && leads_to_files(&old[key], exists) {
                put_back(mixed, old, &[key]);
            }
            continue;
        }
        for subpath in subpaths {
            if !mixed[key][subpath].is_null() && leads_to_files(&old[key][subpath], exists) {
                put_back(mixed, old, &[key, subpath]);
            }
        }
    }
}

/// The other keys of such a table are conditions.
fn subpaths_in(entries: &Value) -> Vec<&str> {
    let keys = entries.as_mapping().into_iter().flat_map(Mapping::keys).filter_map(Value::as_str);
    keys.filter(|key| key.starts_with(['.', '#'])).collect()
}

fn leads_to_files(entry: &Value, exists: &dyn Fn(&str) -> bool) -> bool {
    match entry {
        Value::String(path) => exists(path),
        Value::Mapping(conditions) => {
            conditions.values().all(|entry| leads_to_files(entry, exists))
        }
        _ => false,
    }
}

/// A new member of the workspace may stay.
fn put_back_members(mixed: &mut Value, old: &Value) {
    let Some(old_members) = old["workspace"]["members"].as_sequence() else { return };
    let members = mixed.get_mut("workspace").and_then(|workspace| workspace.get_mut("members"));
    let Some(Value::Sequence(members)) = members else {
        return put_back(mixed, old, &["workspace", "members"]);
    };
    for member in old_members {
        if !members.contains(member) {
            members.push(member.clone());
        }
    }
}

/// A feature that another no longer turns on may have tests behind it.
fn put_back_features(mixed: &mut Value, old: &Value) {
    let Some(Value::Mapping(features)) = mixed.get_mut("features") else { return };
    let names: Vec<_> = features.keys().cloned().collect();
    for (name, enabled) in features {
        let Value::Sequence(enabled) = enabled else { continue };
        for feature in old["features"][name].as_sequence().into_iter().flatten() {
            if names.contains(feature) && !enabled.contains(feature) {
                enabled.push(feature.clone());
            }
        }
    }
}

fn put_back_targets(mixed: &mut Value, old: &Value) {
    for kind in ["bin", "example"] {
        let Some(Value::Sequence(targets)) = mixed.get_mut(kind) else { continue };
        for target in targets {
            let mut old_targets = old[kind].as_sequence().into_iter().flatten();
            let old_target = old_targets.find(|old| old["name"] == target["name"]);
            // Cargo finds a program without an entry, so a new entry may switch off old tests. An example has none.
            if old_target.is_some() || kind == "bin" {
                for key in TARGET_KEYS {
                    put_back(target, old_target.unwrap_or(&Value::Null), &[key]);
                }
            }
        }
    }
}

fn compare_sections(keys: &str, before: &str, now: &str) -> Difference {
    let (old_judges, _) = split_sections(keys, before);
    let (new_judges, rest) = split_sections(keys, now);
    match texts::compare("setup.cfg", Some(&old_judges), Some(&new_judges)) {
        Difference::None => Difference::None,
        _ => changed(rest + &old_judges, now),
    }
}

/// The lines of the judging sections, and the others.
fn split_sections(keys: &str, text: &str) -> (String, String) {
    let mut judges = String::new();
    let mut rest = String::new();
    let mut is_judging = false;
    for line in text.lines() {
        if let Some(section) = line.strip_prefix('[') {
            is_judging = is_among(up_to(section, &[':', '-', ']']), keys);
        }
        let part = if is_judging { &mut judges } else { &mut rest };
        *part += &format!("{line}\n");
    }
    (judges, rest)
}
