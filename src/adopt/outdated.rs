//! Finds the adopted proofs that are not, or no longer, what we would adopt: those that miss a package's
//! dependencies, and those that write, never end, run nothing or cannot start.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text;
use ghost_runtime::patterns::globs::{self, Globs};
use ghost_runtime::project::Project;
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::settings::{Check, Config};

use super::commands::{Finder, last_step, name_for, with_finder};
use super::obstacles::{self, Obstacle};
use super::packages::{Package, Task};
use super::steps::Run;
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
    with_finder(environment, &Tree::new(environment, project), |finder| {
        (0..config.proofs.len()).filter_map(|index| review(finder, config, index)).collect()
    })
}

/// What is wrong with the proof at `index`, if it is ours and anything is.
fn review(finder: &Finder<'_>, config: &Config, index: usize) -> Option<Outdated> {
    let proof = &config.proofs[index];
    let package = finder.root().at(proof.cwd.as_deref().unwrap_or(""))?;
    let task = Task::ALL.into_iter().find(|task| is_named_for(proof, package, *task))?;
    let chosen = finder.choose(package).chosen.into_iter().filter(|chosen| chosen.task == task);
    let adoptable: Vec<_> = chosen.map(|chosen| chosen.command).collect();
    let command = last_step(&proof.command);

    if let Some(obstacle) = obstacle_to(finder, package, command) {
        let fault =
            format!("runs {}, which {}", text::code_span(&proof.command), obstacle.describe());
        let remedy = match adoptable.iter().find(|other| !is_taken(config, proof, other)) {
            Some(other) => replacement(finder, package, proof, other),
            // A teammate may have the program.
            None if matches!(obstacle, Obstacle::NotInstalled(_)) => return None,
            None if is_needed_by_guard(config, proof) => Remedy::ByHand,
            None => Remedy::Remove,
        };
        return Some(Outdated { index, fault, remedy });
    }

    let reworded = obstacles::reworded(package, command);
    if is_plain_task(command) && reworded != command {
        let fault = if reworded.starts_with(obstacles::MAKE_OPTIONS) {
            "runs nothing, since make takes a file or folder with its target's name for the result"
        } else {
            "waits for changes and never ends"
        };
        let remedy = replacement(finder, package, proof, &reworded);
        return Some(Outdated { index, fault: fault.to_owned(), remedy });
    }

    let wanted = finder.proof(package, command);
    let is_our_command =
        adoptable.iter().any(|ours| ours == command) && has_only_steps_of(proof, &wanted);
    let whole_command = if is_our_command { &wanted.command } else { &proof.command };
    let new = updated(proof, whole_command, &wanted);
    if new != *proof {
        let fault = "misses some of what its package depends on".to_owned();
        return Some(Outdated { index, fault, remedy: Remedy::Replace(Box::new(new)) });
    }

    let missed = text::code_span(first_missed(proof, &wanted)?);
    let fault = format!("leaves {missed} out of its `paths`, though its package uses that");
    Some(Outdated { index, fault, remedy: Remedy::ByHand })
}

/// What keeps an adopted `command` from being a proof. Whoever keeps one that needs a service has that service.
fn obstacle_to(finder: &Finder<'_>, package: Package<'_>, command: &str) -> Option<Obstacle> {
    if is_of_our_form(command) && writing::writes(package, command) {
        return Some(Obstacle::Writes);
    }
    let was_guessed = is_plain_task(command)
        || ["golangci-lint run", "cargo nextest run"].iter().any(|tool| command.starts_with(tool));
    if !was_guessed {
        return None;
    }
    let run = Run::of(package, &obstacles::reworded(package, command));
    obstacles::first(finder.environment, &run).filter(|obstacle| match obstacle {
        Obstacle::NeverEnds => true,
        // Only the runner itself is looked for in the same place by a proof and by us.
        Obstacle::NotInstalled(program) => command.replace(' ', "-").starts_with(program),
        Obstacle::Writes | Obstacle::NeedsService | Obstacle::NoTests => false,
    })
}

/// Whether it runs one script or recipe, with nothing that the user may have added.
fn is_plain_task(command: &str) -> bool {
    let words: Vec<_> = command.split(' ').filter(|word| *word != "run").collect();
    matches!(words[..], [runner, _] if text::is_among(runner, "make just npm pnpm yarn bun"))
}

fn replacement<'a>(
    finder: &Finder<'a>,
    package: Package<'a>,
    proof: &Check,
    command: &str,
) -> Remedy {
    let wanted = finder.proof(package, command);
    Remedy::Replace(Box::new(updated(proof, &wanted.command, &wanted)))
}

/// Whether the proof has the name that we would give it, with or without a number.
fn is_named_for(proof: &Check, package: Package<'_>, task: Task) -> bool {
    let Some(rest) = proof.name.strip_prefix(&name_for(package, task)) else { return false };
    rest.is_empty() || rest.strip_prefix('-').is_some_and(|number| number.parse::<u8>().is_ok())
}

/// Whether any proof runs `command` in the folder of `proof`.
fn is_taken(config: &Config, proof: &Check, command: &str) -> bool {
    config.proofs.iter().any(|other| other.cwd == proof.cwd && last_step(&other.command) == command)
}

fn is_needed_by_guard(config: &Config, proof: &Check) -> bool {
    config.guards.iter().any(|guard| guard.unless_proven.0.contains(&proof.name))
}

fn has_only_steps_of(proof: &Check, wanted: &Check) -> bool {
    proof.command.split(" && ").all(|step| wanted.command.split(" && ").any(|ours| ours == step))
}

fn updated(proof: &Check, command: &str, wanted: &Check) -> Check {
    Check { command: command.to_owned(), paths: paths_for(proof, wanted), ..proof.clone() }
}

/// We never adopt a command that says itself that it writes. Whoever typed one meant it.
fn is_of_our_form(command: &str) -> bool {
    let words: Vec<_> = command.split(' ').map(str::to_owned).collect();
    !command.contains([';', '|', '&', '\n']) && !writers::writes(&words)
}

/// `paths` that hold anything which we would not write are the user's, and stay. So do the exceptions for prose.
fn paths_for(proof: &Check, wanted: &Check) -> Vec<String> {
    let own_folder = globs::literal(proof.cwd.as_deref().unwrap_or("")) + "/**";
    let (exceptions, places): (Vec<_>, Vec<_>) =
        proof.paths.iter().cloned().partition(|path| path.starts_with("!/"));
    let are_ours = places.contains(&own_folder)
        && places.iter().all(|path| *path == own_folder || wanted.paths.contains(path));
    if are_ours && places != wanted.paths {
        [wanted.paths.clone(), exceptions].concat()
    } else {
        proof.paths.clone()
    }
}

/// Another package that the proof's own depends on, and that its `paths` do not reach.
fn first_missed<'a>(proof: &Check, wanted: &'a Check) -> Option<&'a str> {
    // Without `paths` a proof depends on every file.  Of faulty ones nothing can be said.
    if proof.paths.is_empty() {
        return None;
    }
    let globs = Globs::new(&proof.paths).ok()?;

    // The first path is the package's own folder.
    let mut folders = wanted.paths.iter().skip(1).filter_map(|path| path.strip_suffix("/**"));
    folders.find(|folder| {
        !globs.cover(&format!("{folder}/any"))
            && !proof.paths.iter().any(|path| path.starts_with(folder))
    })
}
