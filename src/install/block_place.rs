//! Chooses the file for our block. A client loads some files only while others are absent, so a file
//! that we create could take the team's own instructions away from it. So could one that we make too long.

use std::collections::BTreeSet;
use std::path::Path;

use ghost_runtime::agents::common::setup::SHARED_INSTRUCTIONS;
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::project::Project;
use ghost_runtime::project::rule_files::body;
use ghost_runtime::project::rule_files::launch::{Launch, Loaded, Supposition};
use ghost_runtime::project::rule_files::scope::{FOLDER_FILES, Place};
use ghost_runtime::project::rule_files::search::Tree;

/// Chooses among the `files` that `agent` loads. One that has the block already keeps it. Otherwise it
/// is the first whose writing hides nothing from an agent `in_use`, or from the most used one.
pub fn choose(
    agent: &Agent,
    files: &[&'static str],
    in_use: &[&Agent],
    environment: &Environment,
    tree: &Tree<'_>,
) -> Option<&'static str> {
    let project = tree.project;
    let loadable: Vec<_> = files
        .iter()
        .copied()
        .filter(|file| would_load(agent, &project.path(file), environment, project))
        .collect();
    for &file in &loadable {
        if body::text_at(&project.path(file)).contains(body::BLOCK_BEGIN) {
            return Some(file);
        }
    }

    let mut candidates = Vec::new();
    // An agent whose own file imports the shared one would otherwise get the block from both.
    if loadable.contains(&SHARED_INSTRUCTIONS) && project.path(SHARED_INSTRUCTIONS).is_file() {
        candidates.push(SHARED_INSTRUCTIONS);
    }
    candidates.extend(loadable);
    // If only a personal file keeps the agent from loading the first, that one still serves the rest
    // of the team.
    candidates.extend(files.first());
    candidates
        .into_iter()
        .find(|file| !hides_something(&project.path(file), in_use, environment, tree))
}

/// Whether the agent loads the file at `path` once that is written.
fn would_load(agent: &Agent, path: &Path, environment: &Environment, project: &Project) -> bool {
    let launch = Launch::new(environment, project, &project.root);
    let files = loaded(agent, &launch.supposing(Supposition::Written(path)));
    files.iter().any(|file| file.path == path)
}

fn loaded(agent: &Agent, launch: &Launch<'_>) -> Vec<Loaded> {
    let Some(dialect) = agent.dialect else { return Vec::new() };
    (dialect.capabilities().own_rules.at_start)(launch)
}

/// Whether writing the file at `path` makes an agent stop loading another, or load less than all of one.
fn hides_something(
    path: &Path,
    in_use: &[&Agent],
    environment: &Environment,
    tree: &Tree<'_>,
) -> bool {
    let project = tree.project;

    // People also start their client in a subfolder that has instructions of its own.
    let mut folders = BTreeSet::from([""]);
    for name in tree.names() {
        if FOLDER_FILES.iter().any(|file| name.ends_with(file)) {
            folders.insert(Place::of(name).owner);
        }
    }

    for folder in folders {
        let before = Launch::new(environment, project, &project.path(folder));
        let after = before.supposing(Supposition::Written(path));
        for agent in in_use.iter().chain([&agents::DEFAULT]) {
            // A file that is cut at a new place no longer equals what it was.
            let still_loaded = loaded(agent, &after);
            if loaded(agent, &before).iter().any(|file| !still_loaded.contains(file)) {
                return true;
            }
        }
    }
    false
}
