//! Notices at a prompt that the config is no longer the one that the manifest was compiled from.

use std::path::Path;

use super::manifest::Manifest;
use crate::base::files;
use crate::base::problem::Result;
use crate::project::CONFIG_FILE;
use crate::protocol::verdict::Verdict;
use crate::session::MANIFEST;
use crate::session::context::HookContext;
use crate::settings::store;

pub fn store_stamp(context: &HookContext<'_>, database: Option<&Path>) -> String {
    let stamp =
        |path: &Path| path.metadata().map(|it| files::strict_stamp(&it)).unwrap_or_default();
    stamp(&context.project.path(CONFIG_FILE)) + &database.map(stamp).unwrap_or_default()
}

/// The store is read only when one of its files has changed, which a new task does too. A config that
/// no longer loads is reported once, and the last one that loaded stays in force.
pub fn is_outdated(
    context: &HookContext<'_>,
    manifest: &Manifest,
    verdict: &mut Verdict,
) -> Result<bool> {
    let stamp = store_stamp(context, manifest.database.as_deref());
    if stamp == manifest.store_stamp || manifest.config_digest.is_empty() {
        return Ok(false);
    }
    let mut warnings = manifest.warnings.clone();
    match store::open(context.environment, context.project).and_then(|store| store.load()) {
        Ok(loaded) if loaded.config.digest() != manifest.config_digest => {
            verdict.tell_user("the config has changed, and the new one applies from now on.");
            return Ok(true);
        }
        // A misspelt key changes nothing, which is just what its author needs to hear.
        Ok(loaded) => {
            let new = loaded.warnings.iter().map(ToString::to_string);
            for warning in new.filter(|it| !manifest.warnings.contains(it)) {
                verdict.tell_user(&warning);
                warnings.push(warning);
            }
        }
        Err(problem) => verdict.warn(format!("{problem} Until then the earlier config applies.")),
    }
    context
        .session
        .save(MANIFEST, &Manifest { store_stamp: stamp, warnings, ..manifest.clone() })?;
    Ok(false)
}
