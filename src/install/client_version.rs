//! Asks a client for its version, and compares it with the releases that we know.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use ghost_runtime::agents::common::versions::{Fault, Query, Versions};
use ghost_runtime::agents::{Agent, live};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Problem;
use ghost_runtime::base::{limits, process, threads};
use semver::Version;

const ANSWER_TIME: Duration = Duration::from_secs(20);

pub enum Support {
    /// There is no client to ask, or it names no version and none would be refused.
    NotInQuestion,
    /// Nothing is known against it.
    Supported {
        version: Version,
        tested: String,
    },
    /// It may be gated only in part, or not at all.
    InDoubt {
        version: Option<Version>,
        problem: Problem,
    },
    Unsupported(Problem),
}

impl Support {
    /// The major version of a client that may work.
    pub fn major(&self) -> Option<u64> {
        match self {
            Self::Supported { version, .. } | Self::InDoubt { version: Some(version), .. } => {
                Some(version.major)
            }
            _ => None,
        }
    }
}

/// The answers by agent id. A client can take seconds to start, so all are asked at once.
pub fn support_of_each(
    agents: &[&Agent],
    environment: &Environment,
) -> BTreeMap<&'static str, Support> {
    thread::scope(|scope| {
        let mut questions = Vec::new();
        for agent in agents {
            questions.push(scope.spawn(move || (agent.id, support(agent, environment))));
        }
        questions.into_iter().map(threads::result_of).collect()
    })
}

pub fn has_unsupported_releases(agent: &Agent) -> bool {
    agent.versions.is_some_and(|versions| !versions.unsupported.is_empty())
}

pub fn support(agent: &Agent, environment: &Environment) -> Support {
    let Some(versions @ Versions { query: Some(query), .. }) = agent.versions else {
        return Support::NotInQuestion;
    };
    let Some(program) = environment.find_program(query.command) else {
        return Support::NotInQuestion;
    };
    let title = agent.title;
    let Some(version) = version_of(&program, query, environment) else {
        if !has_unsupported_releases(agent) {
            return Support::NotInQuestion;
        }
        let cause =
            format!("`{}` names no release, and some of {title} are not supported", query.option);
        let next_step = format!("Check which version you have. We tested {}.", tested(versions));
        let problem = Problem::in_file(&program, cause, next_step);
        return Support::InDoubt { version: None, problem };
    };

    if let Some(fault) = fault_of(&version, versions.unsupported) {
        let cause = format!("this is {title} {version}, which {}", fault.cause);
        let next_step = format!("{} Or leave `{}` out of `--platform`.", fault.remedy, agent.id);
        return Support::Unsupported(Problem::in_file(&program, cause, next_step));
    }
    if let Some(fault) = fault_of(&version, versions.limited) {
        let cause = format!("this is {title} {version}, which {}", fault.cause);
        let problem = Problem::in_file(&program, cause, fault.remedy);
        return Support::InDoubt { version: Some(version), problem };
    }
    if versions.passed.iter().all(|passed| passed.major < version.major) {
        let cause = format!(
            "this is {title} {version}, a newer major version than we tested ({})",
            tested(versions)
        );
        let next_step =
            "Try its gate with `ghost-setup doctor --live`, and look for a newer ghost-setup.";
        let problem = Problem::in_file(&program, cause, next_step);
        return Support::InDoubt { version: Some(version), problem };
    }
    Support::Supported { version, tested: tested(versions) }
}

/// The releases that passed, as a phrase.
fn tested(versions: &Versions) -> String {
    let passed: Vec<_> = versions.passed.iter().map(Version::to_string).collect();
    passed.join(" and ")
}

/// A preview counts as the release that it leads to.
fn fault_of<'a>(version: &Version, faults: &'a [Fault]) -> Option<&'a Fault> {
    let release = Version::new(version.major, version.minor, version.patch);
    faults.iter().find(|fault| fault.releases.contains(&release))
}

/// Even this question makes a client write to its home folder, so it first gets a throwaway one. Only
/// a program that fails there gets the real one, which a version manager's shim needs.
fn version_of(program: &Path, query: &Query, environment: &Environment) -> Option<Version> {
    let home = tempfile::Builder::new().prefix("ghost-doctor-").tempdir().ok()?;
    let mut command = live::bare_command(program, environment, home.path());
    command.current_dir(home.path());
    for variable in ["TMPDIR", "TEMP", "TMP", "APPDATA", "LOCALAPPDATA"] {
        command.env(variable, home.path());
    }
    let mut answer = ask(command, query)?;

    if answer.exit_code != Some(0) {
        let mut command = Command::new(program);
        command.env_clear().envs(environment.variables.iter().cloned());
        answer = ask(command, query)?;
    }
    if answer.exit_code != Some(0) {
        return None;
    }
    version_in(&answer.stdout, query.label)
}

fn ask(mut command: Command, query: &Query) -> Option<process::Finished> {
    command.arg(query.option).envs(query.variables.iter().copied());
    process::run(command, ANSWER_TIME, limits::COMMAND_OUTPUT_BYTES).ok()
}

/// It reads `1.19.6` and `opencode v2.2.5`, after any lines that a shim has printed. A development
/// build calls itself 0.0.0, whichever version it is of.
fn version_in(output: &str, label: Option<&str>) -> Option<Version> {
    let plain = console::strip_ansi_codes(output);
    plain
        .lines()
        .rev()
        .filter(|line| is_clients_own(line, label))
        .flat_map(str::split_whitespace)
        .filter_map(|word| Version::parse(word.trim_start_matches('v')).ok())
        .find(|version| (version.major, version.minor, version.patch) != (0, 0, 0))
}

fn is_clients_own(line: &str, label: Option<&str>) -> bool {
    line.split_whitespace().count() == 1 || label.is_some_and(|label| line.contains(label))
}
