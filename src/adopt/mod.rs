//! Finds what a project has that the config can take up: its rules, the commands that check it, and
//! guards that suit it. Nothing that is found is run.
//!
//! Commands come from three places: `guides` reads the rule files, `ci` the workflows, and `guesses` goes by each
//! ecosystem's custom. `candidates` keeps the lines that check a whole package, and `steps` follows each through the
//! project's scripts. `obstacles` tells which cannot be a proof, and `choice` picks among the rest. `commands` makes
//! proofs of them, with `paths` from `workspace` and `prose`.

mod candidates;
mod choice;
mod ci;
mod commands;
mod guards;
mod guesses;
mod guides;
mod node;
mod obstacles;
mod outdated;
mod packages;
mod prose;
mod python;
mod references;
pub mod rules;
mod steps;
mod task_files;
#[cfg(test)]
mod tests;
mod tools;
mod workspace;
mod writers;
mod writing;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::project::Project;
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::settings::guard::{GUARDS, Guard};
use ghost_runtime::settings::{Check, CheckKind, Config, IMPORT};
use serde_yaml::Value;

pub use guards::guard_replaced_by_undo;
pub use node::dependency_version;
pub use outdated::{Outdated, Remedy, outdated};

pub const DELIVER_RULES: &str = "gates.deliver_rules";

/// One line of the wizard's step.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    pub title: String,
    pub detail: String,
    pub addition: Addition,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Addition {
    Import(String),
    Proofs(Vec<Check>),
    Guard(Box<Guard>),
    Delivery,
}

/// All that `config` lacks.
pub fn offers(environment: &Environment, project: &Project, config: &Config) -> Vec<Offer> {
    let tree = Tree::new(environment, project);
    let sources = rules::unimported(environment, &tree, config);
    let mut offers: Vec<_> = sources.into_iter().map(rules::Source::offer).collect();
    commands::with_finder(environment, &tree, |finder| {
        offers.extend(commands::offers(finder, &config.proofs));
        offers.extend(guards::offers(finder.root().files, &config.guards));
    });
    if !config.gates.deliver_rules {
        offers.push(Offer::delivery());
    }
    offers
}

/// A note for each package whose tests get no proof though it has a command for them, or may have.
pub fn left_out(environment: &Environment, project: &Project) -> Vec<String> {
    commands::with_finder(environment, &Tree::new(environment, project), commands::left_out)
}

impl Offer {
    pub fn delivery() -> Self {
        Self {
            title: "send rules as text".to_owned(),
            detail: "saves a model request at each start".to_owned(),
            addition: Addition::Delivery,
        }
    }

    /// Its kind, its title and its detail.
    pub fn row(&self) -> [String; 3] {
        let kind = match self.addition {
            Addition::Import(_) => "rules",
            Addition::Proofs(_) => "proof",
            Addition::Guard(_) => "guard",
            Addition::Delivery => "speed",
        };
        [kind.to_owned(), self.title.clone(), self.detail.clone()]
    }

    /// Whether it comes from the project's own files, and would not be offered to any other project.
    pub fn is_projects_own(&self) -> bool {
        matches!(self.addition, Addition::Import(_) | Addition::Proofs(_))
    }
}

impl Addition {
    /// The dotted key of the list that this adds to, and the items. Delivery is a switch, and has none.
    pub fn items(&self) -> Option<(&'static str, Vec<Value>)> {
        Some(match self {
            Self::Import(entry) => (IMPORT, vec![entry.as_str().into()]),
            Self::Proofs(proofs) => ("proofs", proofs.iter().map(proof_as_written).collect()),
            Self::Guard(guard) => {
                (GUARDS, vec![without_defaults(guard.as_ref(), &Guard::default())])
            }
            Self::Delivery => return None,
        })
    }
}

pub fn proof_as_written(proof: &Check) -> Value {
    without_defaults(proof, &Check::of_kind(CheckKind::Proof))
}

/// The value as a person would write it.
fn without_defaults<T: serde::Serialize>(value: &T, default: &T) -> Value {
    // Checks and guards hold only texts, numbers, switches and lists, so neither conversion can fail.
    let mut value = serde_yaml::to_value(value).unwrap_or(Value::Null);
    let default = serde_yaml::to_value(default).unwrap_or(Value::Null);
    if let Some(keys) = value.as_mapping_mut() {
        keys.retain(|key, value| default.get(key) != Some(value));
    }
    value
}
