//! Looks for merge conflicts in every file of the install. Some of those still load, or only look edited.

use std::collections::BTreeSet;
use std::path::PathBuf;

use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::project::rule_files::body;
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::rules::imports::Imports;
use ghost_runtime::settings::store::{self, BACKLOG_FILE};
use ghost_runtime::settings::{RuleSource, sqlite};

use super::install::Install;
use super::report::{Check, Finding, Status};

/// A conflict on which one of the `other` checks has failed is not named again.
pub fn examine(install: &Install, other: &[Finding]) -> Vec<Finding> {
    let Install { project, environment, record, .. } = install;
    let store = store::open(environment, project).ok();
    let config = store.as_ref().and_then(|store| store.load().ok()).unwrap_or_default().config;
    let sources = config.rules().filter_map(|rule| match &rule.source {
        RuleSource::File(name) => Some(name),
        _ => None,
    });
    let imports = Imports::read(&Tree::new(environment, project), &config.import).rules;
    let names = (record.files.keys().chain(record.shared.keys()).chain(sources))
        .chain(imports.iter().map(|rule| &rule.name))
        .chain(&config.stop.audit_checks_path)
        .map(String::as_str)
        .chain([CONFIG_FILE, BACKLOG_FILE]);
    let paths: BTreeSet<PathBuf> =
        names.map(|name| environment.resolve(&project.root, name)).collect();
    let in_texts = paths.iter().filter_map(|it| body::conflict_in(it));
    let in_database = store.and_then(|store| sqlite::require_merged(&store.database()?).err());

    let mut check = Check::new("merge");
    in_texts.chain(in_database).for_each(|problem| check.problem(Status::Fail, problem));
    let mut findings = check.faults();
    findings.retain(|it| {
        !other.iter().any(|said| said.status == Status::Fail && said.message == it.message)
    });
    findings
}
