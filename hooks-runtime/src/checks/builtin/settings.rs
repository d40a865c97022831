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
    let absolute = subject.config()?.rules().filter_map(file_name).filter(|name| is_absolute(name));
    none_of(absolute.map(String::from), "rule files named by an absolute path")
}

/// The absolute paths of every operating system count, since a team shares the config.
fn is_absolute(name: &str) -> bool {
    name.starts_with(['/', '\\']) || name.get(1..2) == Some(":")
}

pub fn rules_not_empty(subject: &Subject, _: &Options) -> Finding {
    let empty = subject.config()?.rules().filter(|rule| is_empty(subject, rule));
    none_of(empty.map(|rule| rule.name.clone()), "empty rules")
}

/// A file that is missing is not empty, and has a check of its own.
fn is_empty(subject: &Subject, rule: &Rule) -> bool {
    match &rule.source {
        RuleSource::Text(text) => text.trim().is_empty(),
        RuleSource::File(name) => {
            matches!(files::read_text(&locate(subject, name)), Ok(Some(text)) if text.trim().is_empty())
        }
        _ => false,
    }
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
