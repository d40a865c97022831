//! `--constraint`, with the flags that have one enforced. They are read by hand, because each of those
//! belongs to the constraint before it, and clap's derived form forgets the order.

use std::path::Path;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use serde_json::{Value, json};

use crate::base::environment::Environment;
use crate::base::files;
use crate::base::problem::Result;
use crate::patterns::typography;
use crate::project::Project;

#[derive(Debug, Default, PartialEq)]
pub struct Constraints {
    pub texts: Vec<String>,
    pub forbidden: Vec<Forbidden>,
}

#[derive(Debug, PartialEq)]
pub struct Forbidden {
    /// The number of its constraint in `texts`.
    constraint: usize,
    target: Target,
}

#[derive(Debug, PartialEq)]
enum Target {
    Command(String),
    Edit(String),
}

const CONSTRAINT: &str = "constraint";
const FORBID: &str = "forbid";
const FORBID_EDIT: &str = "forbid-edit";

impl Forbidden {
    /// Its entry in a delta. `texts` are those of all the constraints.
    pub fn entry(&self, texts: &[String], environment: &Environment, project: &Project) -> Value {
        let constraint = texts.get(self.constraint);
        match &self.target {
            Target::Command(command) => json!({"constraint": constraint, "command": command}),
            Target::Edit(path) => {
                json!({"constraint": constraint, "edit": as_glob(environment, project, path)})
            }
        }
    }
}

/// Agents give absolute paths out of habit, and a glob would take the leading `/` for the project's root.
fn as_glob(environment: &Environment, project: &Project, given: &str) -> String {
    let given = typography::unwrapped(given);
    if !Path::new(given).is_absolute() {
        return given.to_owned();
    }
    let path = files::canonical(given.as_ref());
    if path == project.root {
        "*".to_owned()
    } else if path.starts_with(&project.root) {
        format!("/{}", project.display(&path))
    } else if environment.home().is_some_and(|home| path.starts_with(home)) {
        environment.display(&path)
    } else {
        given.to_owned()
    }
}

impl Args for Constraints {
    fn augment_args(command: Command) -> Command {
        let constraint = repeatable(CONSTRAINT, "TEXT")
            .help("Add a constraint: something that the work must respect")
            .allow_hyphen_values(true);
        let forbid = repeatable(FORBID, "COMMAND")
            .help("Deny this command until the constraint before it is withdrawn")
            .requires(CONSTRAINT);
        let forbid_edit = repeatable(FORBID_EDIT, "GLOB")
            .help("Deny changes to these files until the constraint before it is withdrawn")
            .requires(CONSTRAINT);
        command.args([constraint, forbid, forbid_edit])
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Constraints {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (positions, texts): (Vec<_>, _) = values_of(matches, CONSTRAINT).into_iter().unzip();
        let mut forbidden = Vec::new();
        for (position, command) in values_of(matches, FORBID) {
            let constraint = constraint_before(position, &positions);
            forbidden.push(Forbidden { constraint, target: Target::Command(command) });
        }
        for (position, glob) in values_of(matches, FORBID_EDIT) {
            let constraint = constraint_before(position, &positions);
            forbidden.push(Forbidden { constraint, target: Target::Edit(glob) });
        }
        Ok(Self { texts, forbidden })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn repeatable(name: &'static str, value_name: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value_name).action(ArgAction::Append)
}

/// Each value of a flag, after its position on the command line.
fn values_of(matches: &ArgMatches, flag: &str) -> Vec<(usize, String)> {
    match (matches.indices_of(flag), matches.get_many::<String>(flag)) {
        (Some(positions), Some(values)) => positions.zip(values.cloned()).collect(),
        _ => Vec::new(),
    }
}

/// The number of the last constraint before `position`. A flag that precedes them all goes with the first.
fn constraint_before(position: usize, constraint_positions: &[usize]) -> usize {
    constraint_positions.partition_point(|&other| other < position).saturating_sub(1)
}
