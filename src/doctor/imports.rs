//! Checks that the team's own rule files reach the agents.

use std::collections::HashSet;
use std::path::Path;

use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::setup::Instructions;
use ghost_runtime::base::text::{self, counted};
use ghost_runtime::project::rule_files::body;
use ghost_runtime::project::rule_files::launch::{Launch, Loaded};
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::rules::imports::{self, Imports};
use ghost_runtime::settings::Config;

use super::install::{Install, is_chosen};
use super::report::{Check, Finding, Status};
use crate::adopt;

const MOST_NAMED: usize = 20;

pub fn examine(install: &Install, config: &Config) -> Vec<Finding> {
    let tree = Tree::new(install.environment, &install.project);
    [
        imported(&tree, config),
        unimported(install, &tree, config),
        cut_files(install),
        hidden_block(install),
    ]
    .concat()
}

fn imported(tree: &Tree<'_>, config: &Config) -> Vec<Finding> {
    let mut check = Check::new("rules.import");
    let Imports { rules, problems, passed_over, .. } = Imports::read(tree, &config.import);
    for problem in problems.into_iter().chain(passed_over) {
        check.problem(Status::Warn, problem);
    }
    match imports::distinct(rules, &HashSet::new()).len() {
        0 => check.faults(),
        count => check.or_ok(format!("{} imported", counted(count, "rule file"))),
    }
}

/// It is no fault to leave out a file that every chosen agent loads by itself.
fn unimported(install: &Install, tree: &Tree<'_>, config: &Config) -> Vec<Finding> {
    let mut check = Check::new("rules.unimported");
    let sources = adopt::rules::unimported(install.environment, tree, config);
    let mut names = Vec::new();
    for source in &sources {
        if source.rules.is_empty() {
            names.push(&source.entry);
        }
        names.extend(source.rules.iter().map(|rule| &rule.name));
    }
    if names.is_empty() {
        return check.faults();
    }

    let message = format!("not imported: {}", text::some_of(&names, MOST_NAMED));
    let mut chosen = install.agents.iter().filter(|agent| is_chosen(&install.record, agent));
    if chosen.any(|agent| !loads_all(install, agent, &sources)) {
        check.warn(&message, "Run `ghost-setup upgrade --adopt`, or leave a file out on purpose with `!FILE` in `tiers.import`.");
    }
    check.or_ok(format!("{message}; the agents here load them by themselves"))
}

/// Whether the agent loads each of these rules by itself, from whichever file.
fn loads_all(install: &Install, agent: &Agent, sources: &[adopt::rules::Source]) -> bool {
    let files = loaded(install, agent);
    let bodies: Vec<_> = files.iter().map(|file| body::of(&body::text_at(&file.path))).collect();
    sources.iter().all(|source| {
        !source.rules.is_empty() && source.rules.iter().all(|rule| bodies.contains(&rule.body))
    })
}

fn cut_files(install: &Install) -> Vec<Finding> {
    let mut check = Check::new("rules.cut");
    for agent in &install.agents {
        for Loaded { path, cut } in loaded(install, agent) {
            let Some(cut) = cut else { continue };
            let text = body::text_at(&path);
            let name = install.project.display(&path);
            if text.contains(body::BLOCK_BEGIN)
                && body::without_our_block(&text).trim_end().len() <= cut.at_byte
            {
                check.warn(
                    format!(
                        "our block takes {name} past the {} bytes that {} loads",
                        cut.at_byte, agent.title
                    ),
                    "Delete the block from that file. The hooks work without it.",
                );
                continue;
            }

            let loses_block = text.rfind(body::BLOCK_END).is_some_and(|end| end > cut.at_byte);
            let message = format!(
                "{name} is too large: {} loads only its first {} bytes{}",
                agent.title,
                cut.at_byte,
                if loses_block { ", and our block is past that cut" } else { "" },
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

/// A file such as AGENTS.override.md can take the place of the one that has our block.
fn hidden_block(install: &Install) -> Vec<Finding> {
    let mut check = Check::new("rules.block");
    let has_block = |path: &Path| body::text_at(path).contains(body::BLOCK_BEGIN);
    for agent in install.agents.iter().filter(|agent| is_chosen(&install.record, agent)) {
        let Instructions::Block(files) = agent.setup.instructions else { continue };
        let Some(usual) = files.iter().find(|file| install.project.path(file).is_file()) else {
            continue;
        };
        let loaded = loaded(install, agent);
        if !has_block(&install.project.path(usual))
            || loaded.iter().any(|file| has_block(&file.path))
        {
            continue;
        }
        let Some(other) =
            loaded.iter().find(|file| file.path.parent() == Some(&install.project.root))
        else {
            continue;
        };
        let other = install.project.display(&other.path);
        check.warn(
            format!("{} loads {other} instead of {usual}, so it does not see our block", agent.title),
            format!("Copy the block into {other}, so that the agent can tell you when the hooks are off. They work without it."),
        );
    }
    check.faults()
}

fn loaded(install: &Install, agent: &Agent) -> Vec<Loaded> {
    let Some(dialect) = agent.dialect else { return Vec::new() };
    let launch = Launch::new(install.environment, &install.project, &install.project.root);
    (dialect.capabilities().own_rules.at_start)(&launch)
}
