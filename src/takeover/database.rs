//! Edits a Python harness's database, so that it keeps its meaning without the scripts.

use ghost_runtime::base::problem::Result;
use ghost_runtime::settings::keys::{self, Settings};
use ghost_runtime::settings::sqlite;
use serde_json::Value;

use super::{PATHS, SHUTDOWN_STEPS, STEP_VALIDATOR};
use crate::plan::{Plan, Stage, Target};

/// The shutdown steps with the harness's validator written out, if any of the `stored` ones has none.
pub fn steps_with_validators(stored: &Settings) -> Option<(String, Value)> {
    let before = stored.get(SHUTDOWN_STEPS)?;
    let mut after = before.clone();
    let steps = match &mut after {
        Value::Array(steps) => steps.as_mut_slice(),
        lone => std::slice::from_mut(lone),
    };
    for step in steps.iter_mut().filter_map(Value::as_object_mut) {
        if !step.is_empty() && step.get("validator").is_none_or(Value::is_null) {
            step.insert("validator".to_owned(), STEP_VALIDATOR.into());
        }
    }
    (after != *before).then(|| (SHUTDOWN_STEPS.to_owned(), after))
}

/// Removes the `paths` settings. No command of ours can have stored them.
pub fn mend_database(plan: &mut Plan, name: &str, stored: &Settings) -> Result<()> {
    if !keys::holds(stored, PATHS) {
        return Ok(());
    }
    let Some(bytes) = plan.read_large(name)? else { return Ok(()) };
    let bytes = sqlite::bytes_without_setting(&plan.project.path(name), &bytes, PATHS)?;
    plan.put(Target::new(name, "settings, without the unused `paths`", Stage::Content), Some(bytes))
}
