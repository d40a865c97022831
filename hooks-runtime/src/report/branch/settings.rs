//! Finds a branch's changes to the settings, the rules and the wiring. They do not judge it, but they will judge the
//! next one.

use std::collections::HashSet;

use super::Review;
use super::base::{ConfigSource, config_in, in_words};
use crate::agents;
use crate::base::problem::Result;
use crate::base::{files, names, text};
use crate::checks::ProofState;
use crate::checks::builtin::PATTERN_FILES;
use crate::patterns::globs::Globs;
use crate::project::rule_files::search::Tree;
use crate::project::{CONFIG_FILE, INSTALL_RECORD, OUR_NAMES};
use crate::report::finding::{Finding, Kind, Weight};
use crate::report::model::Report;
use crate::rules::imports::{self, Imports};
use crate::settings::{Config, store};
use crate::worktree::Worktree;
use crate::worktree::earlier::EarlierFiles;
use crate::worktree::snapshot::Change;

const MOST_NAMED: usize = 4;
/// The others are only named, since each line costs a reading of both versions.
const MOST_WITH_LINES: usize = 20;
const WORKFLOWS: &str = ".github/workflows/";

impl Review<'_> {
    pub(super) fn changed_settings(&self, report: &mut Report) -> Result<Vec<Finding>> {
        // A first config is all new, and the report says so once.
        if !matches!(self.base.source, ConfigSource::Base) {
            return Ok(Vec::new());
        }
        let before = self.config_at_merge_base();
        let mut findings = Vec::from_iter(self.later_settings(before.as_ref(), report));
        let mut changed = Vec::from_iter(self.change_of_config(before));
        let wiring = self.wiring();
        let rules = self.changed_rules()?;
        for change in &self.diff().changes {
            let name = &change.name;
            let words = if rules.contains(name) {
                "a rule for the agents"
            } else if wiring.contains(name) {
                "a file with the hooks or their settings"
            } else if self.brings_this_report(change) {
                "a file by which CI runs ghost-setup"
            } else {
                continue;
            };
            let verb = match change {
                Change { before: None, .. } => "adds",
                Change { after: None, .. } => "deletes",
                _ => "changes",
            };
            changed.push((name.clone(), format!("the branch {verb} {words}")));
        }

        for (name, text) in changed {
            let finding = Finding::new(Weight::Review, Kind::Settings, text);
            let has_line = findings.len() < MOST_WITH_LINES;
            findings.push(if has_line {
                self.in_changed_file(finding, &name)
            } else {
                finding.at(&name, None)
            });
            report.changed_settings.push(name);
        }
        Ok(findings)
    }

    /// It is `None` if there was none that loads.
    fn config_at_merge_base(&self) -> Option<Config> {
        let merge_base = &self.base.branch.range.merge_base;
        if *merge_base == self.base.branch.base_tip {
            return Some(self.base.config.clone());
        }
        config_in(self.worktree(), merge_base).ok().map(|loaded| loaded.config)
    }

    /// A proof that the base has gained may need files that the branch lacks.
    fn later_settings(&self, before: Option<&Config>, report: &Report) -> Option<Finding> {
        let mut failed = self.base.config.proofs.iter().zip(&report.proofs);
        let (proof, _) = failed.find(|(proof, result)| {
            result.standing.state == ProofState::Failed
                && before.is_none_or(|before| !before.proofs.contains(proof))
        })?;
        let base = &self.base.branch.base_name;
        let text = format!("the proof \"{}\" is newer in {base} than this branch", proof.name);
        let command = format!("git merge {}", text::shell_word(base));
        Some(Finding::new(Weight::Note, Kind::Settings, text).with_command(Some(command)))
    }

    /// The file and the words for what differs from `before`. A comment, a task or a fact is no setting.
    fn change_of_config(&self, before: Option<Config>) -> Option<(String, String)> {
        let Worktree { environment, project, .. } = self.worktree();
        let opened = store::open(environment, project);
        let paths = opened.as_ref().map_or_else(|_| Vec::new(), |store| store.settings_files());
        let mut names: Vec<_> = paths.iter().map(|path| project.display(path)).collect();
        names.retain(|name| self.diff().names().any(|changed| changed == name));
        let is_changed = self.diff().names().any(|name| name == CONFIG_FILE);

        let words = match (before, opened.and_then(|store| store.load())) {
            (Some(before), Ok(now)) if before == now.config => return None,
            (Some(before), Ok(now)) => {
                text::some_of(&differences(&before, &now.config), MOST_NAMED)
            }
            (None, _) if !is_changed => return None,
            (None, Ok(_)) => "has a config of its own".to_owned(),
            (_, Err(_)) if !project.path(CONFIG_FILE).exists() => "deletes the config".to_owned(),
            (_, Err(problem)) => format!("breaks the config ({})", in_words(project, &problem)),
        };
        Some((names.pop().unwrap_or_else(|| CONFIG_FILE.to_owned()), format!("the branch {words}")))
    }

    fn wiring(&self) -> HashSet<String> {
        let names = agents::wiring_files().into_iter().chain([INSTALL_RECORD]).chain(PATTERN_FILES);
        let mut names: HashSet<_> = names.map(str::to_owned).collect();
        names.insert(self.worktree().project.display(&files::without_dots(&self.audit_path())));
        names
    }

    /// The names of the rule files. Any that has not changed may be among them too.
    fn changed_rules(&self) -> Result<HashSet<String>> {
        let Worktree { environment, project, .. } = self.worktree();
        let config = &self.base.config;
        let mut found = HashSet::new();
        for name in config.rules().filter_map(|rule| rule.source.file()) {
            let path = files::without_dots(&project.path(name));
            found.extend([project.display(&files::canonical(&path)), project.display(&path)]);
        }
        if config.import.is_empty() {
            return Ok(found);
        }

        let now = self.worktree().snapshot()?;
        let tree = Tree::new(environment, project).with_names(now.files().map(|file| file.name));
        for rule in Imports::read(&tree, &config.import).rules {
            // A rule may point at a manifest, which does not make that a rule.
            if rule.name == rule.origin || imports::has_text_extension(&rule.path) {
                found.extend([project.display(&rule.path), rule.name]);
            }
        }
        // An entry that is not valid was reported when it was loaded.
        if let Ok(entries) = Globs::new(&config.import) {
            let deleted = self.diff().changes.iter().filter(|change| change.after.is_none());
            found.extend(
                deleted.map(|change| change.name.clone()).filter(|name| entries.cover(name)),
            );
        }
        Ok(found)
    }

    /// A package of ours, or a workflow that runs it.
    fn brings_this_report(&self, change: &Change) -> bool {
        let name = &change.name;
        let file = names::file(name);
        if ["whl", "tgz"].contains(&names::extension(name)) {
            return OUR_NAMES.iter().any(|ours| file.starts_with(ours));
        }
        if !name.trim_start_matches("../").starts_with(WORKFLOWS) {
            return false;
        }
        let (before, now) = self.texts_of(change);
        let runs_us = OUR_NAMES.iter().any(|ours| before.contains(ours) || now.contains(ours));
        runs_us && steps_in(&before) != steps_in(&now)
    }

    /// Places the finding at the first changed line of the file `name`.
    pub(super) fn in_changed_file(&self, finding: Finding, name: &str) -> Finding {
        let change = self.diff().changes.iter().find(|change| change.name == name);
        let line = change.filter(|change| change.after.is_some()).and_then(|change| {
            let (before, now) = self.texts_of(change);
            text::first_changed_line(&before, &now)
        });
        finding.at(name, line)
    }

    /// The file before and after. A version that is absent or is not text is empty.
    fn texts_of(&self, change: &Change) -> (String, String) {
        let name = change.name.as_str();
        let path = self.worktree().project.path(name);
        let earlier = EarlierFiles { worktree: self.worktree(), kept_copies: &|_, _| Vec::new() };
        let versions = Vec::from_iter(change.before.as_ref().map(|version| (name, version)));
        let before =
            earlier.read(&versions).remove(name).and_then(|bytes| files::decode(&path, bytes).ok());
        let now = files::read_text(&path).ok().flatten();
        (before.unwrap_or_default(), now.unwrap_or_default())
    }
}

/// The lines of a workflow, without its comments and the versions of its actions.
fn steps_in(workflow: &str) -> Vec<&str> {
    let mut steps = Vec::new();
    for line in workflow.lines().map(str::trim_end) {
        if line.contains("uses:") {
            steps.push(text::up_to(line, &['@']));
        } else if !line.is_empty() && !line.trim_start().starts_with('#') {
            steps.push(line);
        }
    }
    steps
}

/// What was done to the config, in words that follow "the branch". What weakens it comes first.
fn differences(before: &Config, now: &Config) -> Vec<String> {
    let mut found = Vec::new();
    for old in before.proofs.iter().filter(|old| !now.proofs.contains(old)) {
        let is_kept = now.proofs.iter().any(|proof| proof.name == old.name);
        found.push(format!("{} the proof \"{}\"", verb(is_kept), old.name));
    }
    for old in before.guards.iter().filter(|old| !now.guards.contains(old)) {
        let is_kept = now.guards.iter().any(|guard| guard.label() == old.label());
        found.push(format!("{} the guard \"{}\"", verb(is_kept), old.label()));
    }
    for old in before.rules().filter(|old| !now.rules().any(|rule| rule == *old)) {
        let is_kept = now.rules().any(|rule| rule.name == old.name && rule.active);
        found.push(format!("{} the rule \"{}\"", verb(is_kept), old.name));
    }

    let proofs = now.proofs.iter().map(|proof| &proof.name);
    let added = proofs.filter(|name| before.proofs.iter().all(|old| old.name != **name));
    found.extend(added.map(|name| format!("adds the proof \"{name}\"")));
    let labels = now.guards.iter().map(|guard| guard.label());
    let added = labels.filter(|label| before.guards.iter().all(|old| old.label() != *label));
    found.extend(added.map(|label| format!("adds the guard \"{label}\"")));

    let rest_as_before = Config {
        proofs: now.proofs.clone(),
        guards: now.guards.clone(),
        tier1: now.tier1.clone(),
        tier2: now.tier2.clone(),
        ..before.clone()
    };
    if found.is_empty() || rest_as_before != *now {
        found.push("changes settings".to_owned());
    }
    found
}

fn verb(is_kept: bool) -> &'static str {
    if is_kept { "changes" } else { "removes" }
}
