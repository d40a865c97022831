//! Tells which of a project's content began with us, and so may be purged. Content is the config,
//! the starter files and the database. Looking like ours is not enough, since people copy these
//! files from one project to the next, so the first install also records which it found.

use std::collections::BTreeSet;

use ghost_runtime::project::install_record::{InstallRecord, fingerprint};
use ghost_runtime::project::{CONFIG_FILE, INSTALL_RECORD, Project};
use ghost_runtime::settings::sqlite::Database;
use ghost_runtime::settings::store::DEFAULT_DATABASE;

use super::database::SOURCE_CONFIG;
use super::{config_origin, content};
use crate::plan::{Plan, backup_runs};
use crate::templates;

/// The install record that the last uninstall backed up. A copy that is damaged is passed over.
pub fn last_record(project: &Project) -> Option<InstallRecord> {
    let runs = backup_runs(project);
    runs.iter().rev().find_map(|run| InstallRecord::read(&run.join(INSTALL_RECORD)).ok()?)
}

/// The content that is the user's own in a project without an install record. It is all that is
/// there, but for what an uninstalled or interrupted install has left.
pub fn found_without_record(plan: &Plan) -> BTreeSet<String> {
    let project = &plan.project;
    let mut found = content_names(plan);

    // `uninstall` leaves a backup.
    if !backup_runs(project).is_empty() {
        found.retain(|name| !looks_like_ours(plan, name));
    }
    if let Some(record) = last_record(project) {
        found.extend(record.found);
    }

    found.retain(|name| project.path(name).exists());
    found
}

/// Every name that the project's content can have.
fn content_names(plan: &Plan) -> BTreeSet<String> {
    let mut names: BTreeSet<_> = [CONFIG_FILE, SOURCE_CONFIG, DEFAULT_DATABASE]
        .into_iter()
        .chain(content::starter_names())
        .map(str::to_owned)
        .collect();
    // A config that does not load names no database, and must not hold up an uninstall.
    if let Ok(Some(parsed)) = content::parsed(plan) {
        names.extend(parsed.database);
    }
    names
}

/// Whether the file's content shows that ghost-setup created it, here or in another project. A file
/// that cannot be read counts as the user's.
pub fn looks_like_ours(plan: &Plan, name: &str) -> bool {
    let is_config = name == CONFIG_FILE || name == SOURCE_CONFIG;
    if !is_config && !content::starter_names().contains(&name) {
        let database = Database::read(&plan.project.path(name));
        return database.and_then(|database| database.was_created_by_us()).unwrap_or(false);
    }

    let Ok(Some(text)) = plan.read_text(name) else { return false };
    if is_config {
        return config_origin::began_as_our_template(&text);
    }
    templates::text(name)
        .is_some_and(|template| fingerprint(text.as_bytes()) == fingerprint(template.as_bytes()))
}

/// Whether the file that now has this name is among the `found` ones. The move to SQLite gives
/// the config another name, and puts one of ours in its place.
pub fn was_found(plan: &Plan, found: &BTreeSet<String>, name: &str) -> bool {
    let was_moved = !found.contains(SOURCE_CONFIG) && plan.project.path(SOURCE_CONFIG).exists();
    match name {
        CONFIG_FILE if was_moved => false,
        SOURCE_CONFIG if was_moved => found.contains(CONFIG_FILE),
        _ => found.contains(name),
    }
}
