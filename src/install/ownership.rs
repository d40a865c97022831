//! Tells which of a project's content began with us, and so may be purged. Content is the config,
//! the starter files and the database. Looking like ours is not enough, since people copy these
//! files from one project to the next, so the first install also records which it found.

use std::collections::BTreeSet;

use ghost_runtime::project::install_record::{InstallRecord, fingerprint};
use ghost_runtime::project::{CONFIG_FILE, INSTALL_RECORD, Project};
use ghost_runtime::settings::sqlite::Database;
use ghost_runtime::settings::store::DEFAULT_DATABASE;

use super::database::SOURCE_CONFIG;
use super::{config_origin, content, whole_files};
use crate::plan::{Plan, backup_runs};
use crate::templates;

/// The install record that the last uninstall backed up.
pub fn last_record(project: &Project) -> Option<InstallRecord> {
    let runs = backup_runs(project);
    runs.iter().rev().find_map(|run| InstallRecord::read(&run.join(INSTALL_RECORD)).ok()?)
}

/// The content that is the user's own in a project without an install record. It is all that is
/// there, but for what an uninstalled or interrupted install has left.
pub fn found_without_record(plan: &Plan) -> BTreeSet<String> {
    let (project, runs) = (&plan.project, backup_runs(&plan.project));
    // The schema is the first file that an install writes, and `uninstall` leaves a backup.
    let was_installed = !runs.is_empty() || project.path(whole_files::SCHEMA_FILE).exists();
    let named_database = content::parsed(plan).ok().flatten().and_then(|parsed| parsed.database);
    let names = [CONFIG_FILE, SOURCE_CONFIG, DEFAULT_DATABASE].into_iter();
    let names = names.chain(content::starter_names()).map(str::to_owned).chain(named_database);
    let found = names.filter(|name| !(was_installed && looks_like_ours(plan, name)));
    let found = found.chain(last_record(project).into_iter().flat_map(|record| record.found));
    found.filter(|name| project.path(name).exists()).collect()
}

/// Whether the file's content shows that ghost-setup created it, here or in another project.
pub fn looks_like_ours(plan: &Plan, name: &str) -> bool {
    let text = || plan.read_text(name).ok().flatten().unwrap_or_default();
    if [CONFIG_FILE, SOURCE_CONFIG].contains(&name) {
        return config_origin::began_as_our_template(&text());
    }
    if content::starter_names().contains(&name) {
        let template = templates::text(name).unwrap_or_default();
        return fingerprint(text().as_bytes()) == fingerprint(template.as_bytes());
    }
    let database = Database::read(&plan.project.path(name));
    database.and_then(|database| database.was_created_by_us()).unwrap_or(false)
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
