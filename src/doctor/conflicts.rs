//! Looks for merge conflicts in every file of the install. Some of those still load, or only look edited.

use std::collections::BTreeSet;
use std::path::PathBuf;

use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::project::rule_files::body;
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::rules::imports::Imports;
use ghost_runtime::settings::store::{self, BACKLOG_FILE};
use ghost_runtime::settings::{Config, sqlite};

use super::install::Install;
use super::report::{Check, Finding, Status};

/// A conflict on which one of the `other` checks has failed is not named again.
pub fn examine(install: &Install, other: &[Finding]) -> Vec<Finding> {
    // A store that does not load has a check of its own, and the other files can still be looked at.
    let store = store::open(install.environment, &install.project).ok();
    let config = match store.as_ref().map(|store| store.load()) {
        Some(Ok(loaded)) => loaded.config,
        Some(Err(_)) | None => Config::default(),
    };

    let mut check = Check::new("merge");
    for path in text_files(install, &config) {
        if let Some(conflict) = body::conflict_in(&path) {
            check.problem(Status::Fail, conflict);
        }
    }
    if let Some(database) = store.and_then(|store| store.database())
        && let Err(conflict) = sqlite::require_merged(&database)
    {
        check.problem(Status::Fail, conflict);
    }

    let mut findings = check.faults();
    findings.retain(|finding| {
        !other.iter().any(|said| said.status == Status::Fail && said.message == finding.message)
    });
    findings
}

/// The files that the install wrote, and those that `config` names.
fn text_files(install: &Install, config: &Config) -> BTreeSet<PathBuf> {
    let Install { project, environment, record, .. } = install;
    let imports = Imports::read(&Tree::new(environment, project), &config.import);

    let mut names = vec![CONFIG_FILE, BACKLOG_FILE];
    names.extend(record.files.keys().map(String::as_str));
    names.extend(record.shared.keys().map(String::as_str));
    names.extend(config.rules().filter_map(|rule| rule.source.file()));
    names.extend(imports.rules.iter().map(|rule| rule.name.as_str()));
    names.extend(config.stop.audit_checks_path.as_deref());
    names.into_iter().map(|name| environment.resolve(&project.root, name)).collect()
}
