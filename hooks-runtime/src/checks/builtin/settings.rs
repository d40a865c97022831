//! Built-ins about the config and the rules that it names.

use std::path::PathBuf;

use super::{Fault, Finding, Options, Subject, none_of};
use crate::base::{files, text};
use crate::checks::outcome::Ending;
use crate::project::INSTALL_RECORD;
use crate::project::install_record::InstallRecord;
use crate::settings::{Rule, RuleSource};

pub fn config_valid(subject: &Subject, _: &Options) -> Finding {
    Ok(match subject.loaded()?.warnings.first() {
        None => "it loads".to_owned(),
        Some(warning) => format!("it loads, with a warning: {warning}"),
    })
}

pub fn install_valid(subject: &Subject, _: &Options) -> Finding {
    match InstallRecord::load(subject.runner.worktree.project)? {
        None => Err(Fault::Failed(format!("{INSTALL_RECORD} is missing"))),
        Some(record) if record.needs_newer_runtime() => {
            Err(Fault::Failed(format!("the project needs runtime {}", record.runtime_version)))
        }
        Some(record) => Ok(format!("level {}", record.level)),
    }
}

pub fn tier1_files_exist(subject: &Subject, _: &Options) -> Finding {
    files_exist(subject, subject.config()?.tier1.iter())
}

pub fn no_dead_file_paths(subject: &Subject, _: &Options) -> Finding {
    files_exist(subject, subject.config()?.rules())
}

fn files_exist<'a>(subject: &Subject, rules: impl Iterator<Item = &'a Rule>) -> Finding {
    let missing = rules.filter_map(file_name).filter(|name| !locate(subject, name).is_file());
    none_of(missing.map(String::from), "missing rule files")
}

pub fn no_hardcoded_paths(subject: &Subject, _: &Options) -> Finding {
    // The absolute paths of every operating system count, since a team shares the config.
    let is_absolute = |name: &&str| name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
    let absolute = subject.config()?.rules().filter_map(file_name).filter(is_absolute);
    none_of(absolute.map(String::from), "rule files named by an absolute path")
}

pub fn rules_not_empty(subject: &Subject, _: &Options) -> Finding {
    let is_empty = |rule: &&Rule| match &rule.source {
        RuleSource::Text(text) => text.trim().is_empty(),
        RuleSource::File(name) => files::read_text(&locate(subject, name))
            .is_ok_and(|text| text.is_some_and(|text| text.trim().is_empty())),
        _ => false,
    };
    let empty = subject.config()?.rules().filter(is_empty);
    none_of(empty.map(|rule| rule.name.clone()), "empty rules")
}

/// Measures the expected counts, and never runs a `heal_command`.
pub fn cross_check_clean(subject: &Subject, _: &Options) -> Finding {
    let counts = &subject.config()?.cross_check;
    if counts.is_empty() {
        return Err(Fault::NothingToCheck("no counts are configured".to_owned()));
    }
    let mut drifted = Vec::new();
    for check in counts {
        let Some(count) = check.expected_count() else { continue };
        let outcome = subject.runner.check(check);
        let found = match outcome.ending {
            Ending::Passed => continue,
            Ending::Failed => format!("got `{}`", text::head(&outcome.detail, 40)),
            Ending::NotRun(why) if why.is_skip() => {
                return Err(Fault::NothingToCheck(outcome.detail));
            }
            _ => outcome.detail,
        };
        drifted.push(format!("{} (expected {}, {found})", check.name, count.expected));
    }
    none_of(drifted, "drift")
}

fn file_name(rule: &Rule) -> Option<&str> {
    match &rule.source {
        RuleSource::File(name) => Some(name),
        _ => None,
    }
}

fn locate(subject: &Subject, name: &str) -> PathBuf {
    subject.runner.worktree.environment.resolve(&subject.runner.worktree.project.root, name)
}
