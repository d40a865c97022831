//! Chooses the file for our block. A client loads some files only while others are absent, so a file
//! that we create could take the team's own instructions away from it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ghost_runtime::agents::common::setup::SHARED_INSTRUCTIONS;
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::project::rule_files::body;
use ghost_runtime::project::rule_files::launch::{Launch, Supposition};
use ghost_runtime::project::rule_files::scope::{FOLDER_FILES, Place};
use ghost_runtime::project::rule_files::search::Tree;

/// The first of `files` that `agent` loads, and whose writing hides nothing from an agent `in_use`, or from
/// the most used one. One that has the block already stays. If only a personal file keeps the agent from loading the first, that
/// one still serves the rest of the team.
pub fn choose(
    agent: &Agent,
    files: &[&'static str],
    in_use: &[&Agent],
    environment: &Environment,
    tree: &Tree<'_>,
) -> Option<&'static str> {
    let project = tree.project;
    let is_loaded = |file: &&&str| {
        let path = project.path(file);
        loaded(
            agent,
            &Launch::new(environment, project, &project.root)
                .supposing(Supposition::Written(&path)),
        )
        .contains(&path)
    };
    let has_block = |file: &&&str| body::text_at(&project.path(file)).contains(body::BLOCK_BEGIN);
    let is_harmless =
        |file: &&&str| !hides_something(&project.path(file), in_use, environment, tree);
    let loadable = || files.iter().filter(is_loaded);
    // An agent whose own file imports the shared one would otherwise get the block from both.
    let is_shared = |file: &&&str| **file == SHARED_INSTRUCTIONS && project.path(file).is_file();
    let chosen = loadable()
        .find(has_block)
        .or_else(|| loadable().filter(is_shared).find(is_harmless))
        .or_else(|| loadable().find(is_harmless));
    chosen.or_else(|| files.first().filter(is_harmless)).copied()
}

fn loaded(agent: &Agent, launch: &Launch<'_>) -> Vec<PathBuf> {
    let files = agent.dialect.map(|dialect| (dialect.capabilities().own_rules.at_start)(launch));
    files.into_iter().flatten().map(|file| file.path).collect()
}

/// People also start their client in a subfolder that has instructions of its own.
fn hides_something(
    path: &Path,
    in_use: &[&Agent],
    environment: &Environment,
    tree: &Tree<'_>,
) -> bool {
    let project = tree.project;
    if !body::text_at(path).trim().is_empty() {
        return false;
    }
    let nested = tree.names().filter(|name| FOLDER_FILES.iter().any(|file| name.ends_with(file)));
    let folders = BTreeSet::from_iter(nested.map(|name| Place::of(name).owner).chain([""]));
    folders.into_iter().any(|folder| {
        let before = Launch::new(environment, project, &project.path(folder));
        let after = before.supposing(Supposition::Written(path));
        in_use.iter().chain([&agents::DEFAULT]).any(|agent| {
            let kept = loaded(agent, &after);
            loaded(agent, &before).iter().any(|file| !kept.contains(file))
        })
    })
}
