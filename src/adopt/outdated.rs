//! Finds the adopted proofs that are not, or no longer, what we would adopt: those that miss a package's
//! dependencies, and those that write.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text;
use ghost_runtime::patterns::globs::{self, Globs};
use ghost_runtime::project::Project;
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::settings::{Check, Config};

use super::commands::{Finder, last_step, name_for};
use super::packages::{Files, Package, Task};
use super::{writers, writing};

pub struct Outdated {
    /// Its place among the config's proofs.
    pub index: usize,
    /// What is wrong with it, in words that follow its name.
    pub fault: String,
    pub remedy: Remedy,
}

pub enum Remedy {
    Replace(Box<Check>),
    Remove,
    /// The user has edited it, or a guard needs it.
    ByHand,
}

/// A proof is taken for ours by its name and its folder. What the user has added to one is never dropped.
pub fn outdated(environment: &Environment, project: &Project, config: &Config) -> Vec<Outdated> {
    if config.proofs.is_empty() {
        return Vec::new();
    }
    let tree = Tree::new(environment, project);
    let files = Files::of(&tree);
    let finder = Finder::new(environment, &files);
    let mut found = Vec::new();
    for (index, proof) in config.proofs.iter().enumerate() {
        let Some(package) = files.root().at(proof.cwd.as_deref().unwrap_or_default()) else {
            continue;
        };
        let Some(task) = task_of(proof, package) else { continue };
        let fit = finder.commands(package, task);
        if is_of_our_form(last_step(&proof.command))
            && writing::writes(package, last_step(&proof.command))
        {
            let is_taken = |command: &str| {
                config
                    .proofs
                    .iter()
                    .any(|other| other.cwd == proof.cwd && last_step(&other.command) == command)
            };
            let is_needed =
                config.guards.iter().any(|guard| guard.unless_proven.0.contains(&proof.name));
            let remedy = match fit.iter().find(|command| !is_taken(command)) {
                Some(command) => {
                    let wanted = finder.proof(package, command);
                    let paths = paths_for(proof, &wanted).to_vec();
                    Remedy::Replace(Box::new(Check {
                        command: wanted.command,
                        paths,
                        ..proof.clone()
                    }))
                }
                None if is_needed => Remedy::ByHand,
                None => Remedy::Remove,
            };
            let fault = format!("runs {}, which changes files", text::code_span(&proof.command));
            found.push(Outdated { index, fault, remedy });
            continue;
        }

        let wanted = finder.proof(package, last_step(&proof.command));
        let is_our_command = fit.iter().any(|command| command == last_step(&proof.command))
            && proof
                .command
                .split(" && ")
                .all(|step| wanted.command.split(" && ").any(|ours| ours == step));
        let command = if is_our_command { &wanted.command } else { &proof.command };
        let updated = Check {
            command: command.clone(),
            paths: paths_for(proof, &wanted).to_vec(),
            ..proof.clone()
        };
        if updated != *proof {
            let fault = "misses some of what its package depends on".to_owned();
            found.push(Outdated { index, fault, remedy: Remedy::Replace(Box::new(updated)) });
        } else if let Some(missed) = first_missed(proof, &wanted) {
            let fault = format!(
                "leaves {} out of its `paths`, though its package uses that",
                text::code_span(missed)
            );
            found.push(Outdated { index, fault, remedy: Remedy::ByHand });
        }
    }
    found
}

fn task_of(proof: &Check, package: Package<'_>) -> Option<Task> {
    [Task::Test, Task::Lint].into_iter().find(|task| {
        match proof.name.strip_prefix(&name_for(package, *task)) {
            Some(rest) => {
                rest.is_empty()
                    || rest.strip_prefix('-').is_some_and(|number| number.parse::<u8>().is_ok())
            }
            None => false,
        }
    })
}

/// We never adopt a command that says itself that it writes. Whoever typed one meant it.
fn is_of_our_form(command: &str) -> bool {
    let words = Vec::from_iter(command.split(' ').map(str::to_owned));
    !command.contains([';', '|', '&', '\n']) && !writers::writes(&words)
}

/// `paths` that hold anything which we would not write are the user's, and stay.
fn paths_for<'a>(proof: &'a Check, wanted: &'a Check) -> &'a [String] {
    let own_folder = globs::literal(proof.cwd.as_deref().unwrap_or_default()) + "/**";
    let are_ours = proof.paths.contains(&own_folder)
        && proof.paths.iter().all(|path| *path == own_folder || wanted.paths.contains(path));
    if are_ours { &wanted.paths } else { &proof.paths }
}

/// Another package that the proof's own depends on, and that its `paths` do not reach.
fn first_missed<'a>(proof: &Check, wanted: &'a Check) -> Option<&'a str> {
    let globs = Globs::new(&proof.paths).ok().filter(|_| !proof.paths.is_empty())?;
    let folders = wanted.paths.iter().skip(1).filter_map(|path| path.strip_suffix("/**"));
    folders.into_iter().find(|folder| {
        !globs.cover(&format!("{folder}/any"))
            && !proof.paths.iter().any(|path| path.starts_with(folder))
    })
}
