//! Settings as dotted keys with JSON values: the form of the database and `ghost-runtime config`.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::config::{Config, ConsolidatedFiles, Loaded};
use super::document::{self, Document};
use super::file::{IMPORT, PROOFS, SECTIONS, UNDO};
use super::guard::GUARDS;
use super::resolve::resolve;
use crate::base::problem::{Problem, Result};
use crate::base::text;

pub type Settings = BTreeMap<String, Value>;

const CROSS_CHECK: &str = "cross_check";
const EXPECTED_COUNTS: &str = "cross_check.expected_counts";
const CONSOLIDATED_FILES: &str = "rule_zero.consolidated_files";
/// The maps whose keys the user chooses. Those keys may contain dots.
const OPEN_MAPS: [&str; 2] = [EXPECTED_COUNTS, CONSOLIDATED_FILES];
const SEE_LIST: &str = "See `ghost-runtime config list`.";
const COUNT_FIELDS: [&str; 4] = ["command", "expected", "auto_heal", "heal_command"];

/// Every setting of `config`, defaults included.
pub fn flatten(config: &Config) -> Settings {
    let mut settings = Settings::from([
        (PROOFS.to_owned(), json!(config.proofs)),
        (GUARDS.to_owned(), json!(config.guards)),
        (UNDO.to_owned(), json!(!config.is_undo_off)),
        (IMPORT.to_owned(), json!(config.import)),
        ("startup.parallel_checks".to_owned(), config.parallel_checks.into()),
        (CONSOLIDATED_FILES.to_owned(), consolidated_files(&config.rule_zero)),
    ]);
    insert_split(&mut settings, "gates".to_owned(), json!(config.gates));
    insert_split(&mut settings, "edits".to_owned(), json!(config.edits));
    insert_split(&mut settings, "stop".to_owned(), json!(config.stop));
    for check in &config.cross_check {
        let mut value = json!(check.expected_count());
        value["command"] = check.command.as_str().into();
        settings.insert(format!("{EXPECTED_COUNTS}.{}", check.name), value);
    }
    settings
}

fn consolidated_files(files: &[ConsolidatedFiles]) -> Value {
    if files.iter().any(|entry| entry.from_root) {
        files
            .iter()
            .map(|entry| json!({ "path": entry.glob, "keywords": entry.keywords }))
            .collect()
    } else {
        files.iter().map(|entry| (entry.glob.clone(), json!(entry.keywords))).collect()
    }
}

/// Parses a setting's value as JSON, or else as a one-line YAML list or map. Anything else is taken
/// as plain text.
pub fn parse_value(text: &str) -> Value {
    if let Ok(value) = serde_json::from_str(text) {
        return value;
    }
    if text.trim_start().starts_with(['[', '{'])
        && let Ok(value) = document::read_yaml(Path::new(""), text, |document| document.read())
    {
        return value;
    }
    text.into()
}

/// A config with these settings, and no rules or checks. `path` names the store in messages.
pub fn load(path: &Path, settings: &Settings) -> Result<Loaded> {
    let mut known = Settings::new();
    let mut warnings = Vec::new();
    for (key, value) in settings {
        if SECTIONS.contains(&steps(key)[0]) || key == IMPORT {
            known.insert(key.clone(), value.clone());
        } else {
            warnings.push(unknown(path, key));
        }
    }

    let tree = nested(&known);
    let document = Document::of_value(path, &tree)?;
    let config = resolve(&document, document.read()?)?;
    warnings.extend(document.take_warnings());
    Ok(Loaded { config, warnings })
}

/// The settings in the shape that they have in a config file.
pub fn nested(settings: &Settings) -> Value {
    let mut tree = Value::Object(Map::new());
    for (key, value) in settings {
        let mut node = &mut tree;
        for step in steps(key) {
            node = entry(node, step);
        }
        *node = value.clone();
    }
    tree
}

/// Splits a value that holds a whole section, or all of the expected counts, into one setting per
/// key, so that each can be changed alone.
pub fn one_per_key(settings: Settings) -> Settings {
    let mut split = Settings::new();
    for (key, value) in settings {
        insert_split(&mut split, key, value);
    }
    split
}

fn insert_split(settings: &mut Settings, key: String, value: Value) {
    let is_section =
        SECTIONS.contains(&key.as_str()) && ![PROOFS, GUARDS, UNDO].contains(&key.as_str());
    match value {
        Value::Object(parts) if is_section || key == EXPECTED_COUNTS => {
            for (name, part) in parts {
                insert_split(settings, format!("{key}.{name}"), part);
            }
        }
        value => {
            settings.insert(key, value);
        }
    }
}

/// Whether `stored` is `key` or lies below it.
pub fn is_within(stored: &str, key: &str) -> bool {
    stored.starts_with(key) && steps(stored).starts_with(&steps(key))
}

pub fn holds(settings: &Settings, key: &str) -> bool {
    settings.keys().any(|stored| is_within(stored, key))
}

/// The value of `key`, or an object of the settings below it.
pub fn get(mut settings: Settings, key: &str) -> Option<Value> {
    if let Some(value) = settings.remove(key) {
        return Some(value);
    }

    let prefix = format!("{key}.");
    let mut below = Map::new();
    for (stored, value) in settings {
        if let Some(rest) = stored.strip_prefix(&prefix) {
            below.insert(rest.to_owned(), value);
        }
    }
    // The counts have no setting of their own, so they are there even when there are none.
    if below.is_empty() && key != EXPECTED_COUNTS {
        return None;
    }
    Some(below.into())
}

/// Replaces `key` and all the settings below it, without checking that `value` is valid.
pub fn put(settings: &mut Settings, key: &str, value: Value) {
    settings.retain(|stored, _| !is_within(stored, key));
    insert_split(settings, key.to_owned(), value);
}

/// Like `put`, but refuses what would not load. Faults in other keys do not stand in the way, so
/// that they can be repaired one by one.
pub fn set(path: &Path, settings: &mut Settings, key: &str, value: Value) -> Result<()> {
    put(settings, key, value);

    let is_count = is_within(key, CROSS_CHECK);
    let mut related = settings.clone();
    related.retain(|stored, _| {
        is_within(stored, key)
            || (is_count && is_within(stored, CROSS_CHECK))
            || (key == GUARDS && stored == PROOFS)
    });
    let loaded = load(path, &related)?;
    if let Some(warning) = loaded.warnings.into_iter().next() {
        return Err(Problem { next_step: SEE_LIST.to_owned(), ..warning });
    }

    // The value is stored in its normal form: `yes` as `true`, and a lone value as a list.
    if !is_count && let Some(normal) = flatten(&loaded.config).remove(key) {
        put(settings, key, normal);
    }
    Ok(())
}

pub fn remove(path: &Path, settings: &mut Settings, key: &str) -> Result<()> {
    if !holds(settings, key) && !holds(&flatten(&Config::default()), key) {
        return Err(unknown(path, key));
    }

    let loaded_before = load(path, settings).is_ok();
    settings.retain(|stored, _| !is_within(stored, key));
    // A removal must not break settings that loaded before. An expected count may depend on what
    // was removed, such as `verify_command`.
    if loaded_before {
        load(path, settings)?;
    }
    Ok(())
}

pub fn unknown(path: &Path, key: &str) -> Problem {
    if ["store", "database"].contains(&key) {
        let cause = format!("`{key}` is set in startup-config.yaml, with either store");
        return Problem::new(cause, "Look there.");
    }
    let known = flatten(&Config::default());
    let nearest = text::nearest(key, known.keys().map(String::as_str)).unwrap_or("");
    let cause = format!("`{key}`: unknown key; the nearest valid one is `{nearest}`");
    Problem::in_file(path, cause, SEE_LIST)
}

/// The keys that lead to a setting in a config file.
fn steps(key: &str) -> Vec<&str> {
    for map in OPEN_MAPS {
        let Some(rest) = key.strip_prefix(map).and_then(|rest| rest.strip_prefix('.')) else {
            continue;
        };
        let mut steps: Vec<_> = map.split('.').collect();
        match rest.rsplit_once('.') {
            Some((name, field)) if COUNT_FIELDS.contains(&field) => steps.extend([name, field]),
            _ => steps.push(rest),
        }
        return steps;
    }
    key.split('.').collect()
}

fn entry<'a>(node: &'a mut Value, key: &str) -> &'a mut Value {
    if !node.is_object() {
        *node = Value::Object(Map::new());
    }
    &mut node[key]
}
