//! Gathers all the rules that a team has written, by whichever way they reach an agent.

use std::collections::HashSet;

use include_dir::Dir;

use crate::agents;
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::{files, output};
use crate::project::install_record::{InstallRecord, fingerprint};
use crate::project::rule_files::body;
use crate::project::rule_files::launch::Launch;
use crate::project::rule_files::scope::Applies;
use crate::project::rule_files::search::Tree;
use crate::project::{Project, TEMPLATES};
use crate::rules::imports::{self, Imports};
use crate::settings::store::Store;
use crate::settings::{Config, RuleSource};

pub struct RuleText {
    /// The file, or `rule NAME` for a text that the database holds.
    pub place: String,
    /// The globs of the files that it is about, if it is not about all.
    pub paths: Vec<String>,
    pub text: String,
}

/// What cannot be read is reported, and left out. A rule that a command generates is left out too, since
/// nothing is to be run.
pub fn gather(
    environment: &Environment,
    project: &Project,
    store: &dyn Store,
    config: &Config,
) -> Result<Vec<RuleText>> {
    let record = InstallRecord::load(project)?;
    let mut texts = Vec::new();
    let mut rule_files = Vec::new();
    for rule in store.rules()?.into_iter().filter(|rule| rule.active) {
        match rule.source {
            RuleSource::File(name) => {
                rule_files.push((environment.resolve(&project.root, &name), rule.paths));
            }
            RuleSource::Text(text) => {
                let place = format!("rule {}", rule.name);
                texts.push(RuleText { place, paths: rule.paths, text });
            }
            RuleSource::Generated(_) | RuleSource::Checks | RuleSource::Backlog => {}
        }
    }

    let imports = undeclared(environment, project, config, record.as_ref());
    output::warnings(&imports.problems);
    for rule in imports::distinct(imports.rules, &HashSet::new()) {
        let paths = match rule.applies {
            Applies::ToPaths(globs) => globs,
            Applies::Always | Applies::OnRequest => Vec::new(),
        };
        rule_files.push((rule.path, paths));
    }

    for (path, paths) in rule_files {
        match files::read_text(&path) {
            Ok(Some(text)) => texts.push(RuleText { place: project.display(&path), paths, text }),
            Ok(None) => output::warnings(&[Problem::in_file(
                &path,
                "the file is missing",
                "Put the rule there, or correct its `source` in the config.",
            )]),
            Err(problem) => output::warnings(&[problem]),
        }
    }

    texts.retain(|rule| {
        let as_installed = record.as_ref().and_then(|record| record.files.get(&rule.place));
        as_installed != Some(&fingerprint(rule.text.as_bytes()))
    });
    for rule in &mut texts {
        rule.text = without_starter_lines(&rule.text);
    }
    texts.retain(|rule| !body::of(&rule.text).is_empty());
    Ok(texts)
}

/// The imported files, those in the usual places, and those that the project's agents load by themselves.
fn undeclared(
    environment: &Environment,
    project: &Project,
    config: &Config,
    record: Option<&InstallRecord>,
) -> Imports {
    let tree = Tree::new(environment, project);
    let mut imports = Imports::read(&tree, &[config.import.clone(), tree.usual_entries()].concat());

    let is_excepted = imports::exceptions(&config.import);
    let launch = Launch::new(environment, project, &project.root);
    let platforms = record.into_iter().flat_map(|record| &record.platforms);
    for dialect in platforms.filter_map(|id| agents::named(id)?.dialect) {
        for file in (dialect.capabilities().own_rules.at_start)(&launch) {
            let name = project.display(&file.path);
            let is_known = imports.rules.iter().any(|rule| rule.name == name);
            if file.path.starts_with(&project.root) && !is_known && !is_excepted(&name) {
                imports.add(&tree, &name, Some(Applies::Always));
            }
        }
    }
    imports
}

/// Teams add their rules to a starter's. Its own lines are emptied, so that the others keep their numbers.
fn without_starter_lines(text: &str) -> String {
    let files = TEMPLATES.get_dir("rules").into_iter().flat_map(Dir::files);
    let mut starters = files.filter_map(|file| file.contents_utf8());
    let Some(starter) = starters.find(|starter| starter.lines().next() == text.lines().next())
    else {
        return text.to_owned();
    };
    let ours: HashSet<_> = starter.lines().collect();
    let lines: Vec<_> =
        text.lines().map(|line| if ours.contains(line) { "" } else { line }).collect();
    lines.join("\n")
}
