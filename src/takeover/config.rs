//! Edits a Python harness's YAML config, so that it keeps its meaning without the scripts.

use ghost_runtime::base::checkout;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::settings::{Config, RuleSource, keys};
use serde_yaml::Value;

use super::settings::KEYS_WITH_OWN_TEXT;
use super::{Harness, PATHS, PATHS_KEYS, SHUTDOWN_STEPS, STEP_VALIDATOR};
use crate::edit::{Document, Step, keys, yaml};
use crate::plan::{Plan, Stage, Target};
use crate::templates::SCHEMA_FILE;

/// The wizard named this generator and never wrote it.
const BACKLOG_GENERATOR: &str = "scripts/gen_backlog.sh";
/// The command of the wizard's one check. Outside git it prints nothing, which the harness took for a pass.
const GIT_CHECK: &str = "git status --porcelain";
/// The loader passes over keys that start so.
const UNUSED: &str = "x-unused-";
const PURPOSE: &str = "keeps its meaning without the scripts";

pub fn carry_over_config(harness: &Harness, plan: &mut Plan, config: &Config) -> Result<()> {
    let has_generator = plan.project.path(BACKLOG_GENERATOR).exists();
    let is_in_git = checkout::root(&plan.project.root).is_some();
    plan.edit(Target::new(CONFIG_FILE, PURPOSE, Stage::Config), |document| {
        let written = yaml::value(document)?;
        write_settings(document, &written, harness, config)?;
        if !has_generator {
            use_built_in_backlog(document, config)?;
        }
        write_step_validators(document)?;
        if !is_in_git {
            remove_git_check(document)?;
        }
        if has_key(&written, PATHS) {
            yaml::prefix_key(document, &keys([PATHS]), UNUSED)?;
        }
        point_to_schema(document);
        Ok(())
    })
}

fn has_key(written: &Value, dotted_key: &str) -> bool {
    yaml::get(written, &keys(dotted_key.split('.'))).is_some()
}

fn write_settings(
    document: &mut Document,
    written: &Value,
    harness: &Harness,
    config: &Config,
) -> Result<()> {
    let mut changes =
        harness.settings_to_write(&keys::flatten(config), |key| has_key(written, key));
    for key in KEYS_WITH_OWN_TEXT {
        if has_key(written, key) && changes.remove(key).is_some() {
            yaml::prefix_key(document, &keys(key.split('.')), UNUSED)?;
        }
    }
    yaml::set_all(document, &changes)
}

/// Replaces the rule that names the wizard's backlog generator, if there is one.
fn use_built_in_backlog(document: &mut Document, config: &Config) -> Result<()> {
    let generated = RuleSource::Generated(BACKLOG_GENERATOR.to_owned());
    let Some(index) = config.tier1.iter().position(|rule| rule.source == generated) else {
        return Ok(());
    };
    yaml::set(document, &tier1_field(index, "type"), &"backlog".into())?;
    yaml::remove(document, &tier1_field(index, "source"))
}

fn tier1_field(index: usize, key: &str) -> [Step<'_>; 4] {
    [Step::Key("tiers"), Step::Key("tier1"), Step::Index(index), Step::Key(key)]
}

/// Sets the harness's `paths` aside. Any other key of that name is a mistake, and keeps its warning.
pub fn mend_config(plan: &mut Plan) -> Result<()> {
    // A config that the editor cannot read, such as one in UTF-16, keeps the warning too.
    let Ok(written) = plan.document(CONFIG_FILE).and_then(|document| yaml::value(&document)) else {
        return Ok(());
    };
    if PATHS_KEYS.iter().all(|key| yaml::get(&written, &keys([PATHS, key])).is_none()) {
        return Ok(());
    }
    plan.edit(Target::new(CONFIG_FILE, PURPOSE, Stage::Config), |document| {
        yaml::prefix_key(document, &keys([PATHS]), UNUSED)
    })
}

fn write_step_validators(document: &mut Document) -> Result<()> {
    for (mut path, step) in entries_at(document, SHUTDOWN_STEPS)? {
        if step.get("validator").is_some_and(|validator| !validator.is_null()) {
            continue;
        }
        path.push(Step::Key("validator"));
        yaml::set(document, &path, &STEP_VALIDATOR.into())?;
    }
    Ok(())
}

fn remove_git_check(document: &mut Document) -> Result<()> {
    for (path, check) in entries_at(document, "checks")?.into_iter().rev() {
        if check["command"] == GIT_CHECK && check.get("cwd").is_none() {
            yaml::remove(document, &path)?;
        }
    }
    Ok(())
}

/// Each entry of the list at the dotted `key`, with its path and with the keys that it inherits. The
/// config takes a lone entry for a list of one.
fn entries_at<'a>(document: &Document, key: &'a str) -> Result<Vec<(Vec<Step<'a>>, Value)>> {
    let mut root = yaml::value(document)?;
    root.apply_merge().map_err(|error| {
        document.problem_at(0, error.to_string(), "Correct the `<<` key, then run this again.")
    })?;

    let list = keys(key.split('.'));
    let mut entries = Vec::new();
    match yaml::get(&root, &list) {
        Some(Value::Sequence(items)) => {
            for (index, item) in items.iter().enumerate() {
                let mut path = list.clone();
                path.push(Step::Index(index));
                entries.push((path, item.clone()));
            }
        }
        Some(lone) => entries.push((list, lone.clone())),
        None => {}
    }
    entries.retain(|(_, entry)| entry.get("command").is_some());
    Ok(entries)
}

/// A config that is JSON stays JSON, and so gets no comment.
fn point_to_schema(document: &mut Document) {
    let is_json = document.text.trim_start().starts_with('{');
    if is_json || document.text.contains("yaml-language-server") {
        return;
    }
    let comment = format!("# yaml-language-server: $schema={SCHEMA_FILE}{}", document.newline());
    document.text.insert_str(0, &comment);
}
