//! `--constraint`, with the flags that have one enforced. They are read by hand, because each of those
//! belongs to the constraint before it, and clap's derived form forgets the order.

use std::path::Path;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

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
    pub constraint: usize,
    /// `command` or `edit`.
    pub kind: &'static str,
    pub pattern: String,
}

const CONSTRAINT: &str = "constraint";
/// Each flag, its kind of guard, the name of its value and its help.
const FLAGS: [[&str; 4]; 2] = [
    [
        "forbid",
        "command",
        "COMMAND",
        "Deny this command until the constraint before it is withdrawn",
    ],
    [
        "forbid-edit",
        "edit",
        "GLOB",
        "Deny changes to these files until the constraint before it is withdrawn",
    ],
];

/// Agents give absolute paths out of habit, and a glob would take the leading `/` for the project's root.
pub fn as_glob(environment: &Environment, project: &Project, given: &str) -> String {
    let given = typography::unwrapped(given);
    let path = Path::new(given).is_absolute().then(|| files::canonical(given.as_ref()));
    match path {
        Some(path) if path == project.root => "*".to_owned(),
        Some(path) if path.starts_with(&project.root) => format!("/{}", project.display(&path)),
        Some(path) if environment.home().is_some_and(|home| path.starts_with(home)) => {
            environment.display(&path)
        }
        _ => given.to_owned(),
    }
}

impl Args for Constraints {
    fn augment_args(command: Command) -> Command {
        let flag = |name, value, help| {
            Arg::new(name).long(name).value_name(value).help(help).action(ArgAction::Append)
        };
        let constraint = flag(CONSTRAINT, "TEXT", "Add a limit that the work must keep to");
        let forbidding =
            FLAGS.map(|[name, _, value, help]| flag(name, value, help).requires(CONSTRAINT));
        command.arg(constraint.allow_hyphen_values(true)).args(forbidding)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Constraints {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name| {
            let values = matches.get_many::<String>(name).into_iter().flatten().cloned();
            matches.indices_of(name).into_iter().flatten().zip(values)
        };
        let (positions, texts): (Vec<_>, _) = given(CONSTRAINT).unzip();
        let mut forbidden = Vec::new();
        for [name, kind, ..] in FLAGS {
            forbidden.extend(given(name).map(|(position, pattern)| {
                let constraint = positions.partition_point(|it| *it < position).saturating_sub(1);
                Forbidden { constraint, kind, pattern }
            }));
        }
        Ok(Self { texts, forbidden })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|read| *self = read)
    }
}
