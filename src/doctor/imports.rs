//! Checks that the team's own rule files reach the agents.

use std::collections::HashSet;

use ghost_runtime::agents::Agent;
use ghost_runtime::base::text::{self, counted};
use ghost_runtime::project::rule_files::body;
use ghost_runtime::project::rule_files::launch::{Launch, Loaded};
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::rules::imports::{self, Imports};
use ghost_runtime::settings::Config;

use super::install::Install;
use super::report::{Check, Finding, Status};
use crate::adopt;

const MOST_NAMED: usize = 20;

pub fn examine(install: &Install, config: &Config) -> Vec<Finding> {
    let tree = Tree::new(install.environment, &install.project);
    [imported(&tree, config), unimported(install, &tree, config), cut_files(install)].concat()
}

fn imported(tree: &Tree<'_>, config: &Config) -> Vec<Finding> {
    let (mut check, Imports { rules, problems, passed_over, .. }) =
        (Check::new("rules.import"), Imports::read(tree, &config.import));
    problems
        .into_iter()
        .chain(passed_over)
        .for_each(|problem| check.problem(Status::Warn, problem));
    match imports::distinct(rules, &HashSet::new()).len() {
        0 => check.faults(),
        count => check.or_ok(format!("{} imported", counted(count, "rule file"))),
    }
}

/// It is no fault to leave out a file that every chosen agent loads by itself.
fn unimported(install: &Install, tree: &Tree<'_>, config: &Config) -> Vec<Finding> {
    let mut check = Check::new("rules.unimported");
    let sources = adopt::rules::unimported(install.environment, tree, config);
    let name = |source: &adopt::rules::Source| match source.rules.as_slice() {
        [] => vec![source.entry.clone()],
        rules => rules.iter().map(|rule| rule.name.clone()).collect(),
    };
    let names = Vec::from_iter(sources.iter().flat_map(name));
    if names.is_empty() {
        return check.faults();
    }
    let misses_one = |agent: &&Agent| {
        let bodies = Vec::from_iter(
            loaded(install, agent).iter().map(|it| body::of(&body::text_at(&it.path))),
        );
        sources.iter().any(|it| {
            it.rules.is_empty() || it.rules.iter().any(|rule| !bodies.contains(&rule.body))
        })
    };
    let mut chosen =
        install.agents.iter().filter(|it| install.record.platforms.iter().any(|id| id == it.id));
    let message = format!("not imported: {}", text::some_of(&names, MOST_NAMED));
    if chosen.any(misses_one) {
        check.warn(&message, "Run `ghost-setup upgrade --adopt`, or leave a file out on purpose with `!FILE` in `tiers.import`.");
    }
    check.or_ok(format!("{message}; the agents here load them by themselves"))
}

fn cut_files(install: &Install) -> Vec<Finding> {
    let mut check = Check::new("rules.cut");
    for agent in &install.agents {
        for Loaded { path, cut } in loaded(install, agent) {
            let Some(cut) = cut else { continue };
            let has_block =
                body::text_at(&path).rfind(body::BLOCK_END).is_some_and(|end| end > cut.at_byte);
            let message = format!(
                "{} is too large: {} loads only its first {} bytes{}",
                install.project.display(&path),
                agent.title,
                cut.at_byte,
                if has_block { ", and our block is past that cut" } else { "" },
            );
            check.warn(
                message,
                format!(
                    "{} Until then the agent gets the rest only if the file is imported.",
                    cut.remedy
                ),
            );
        }
    }
    check.faults()
}

fn loaded(install: &Install, agent: &Agent) -> Vec<Loaded> {
    let launch = Launch::new(install.environment, &install.project, &install.project.root);
    agent.dialect.map(|it| (it.capabilities().own_rules.at_start)(&launch)).unwrap_or_default()
}
