//! Asks a client for its version, where one that we do not support goes by the same command.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ghost_runtime::agents::{Agent, live};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Problem;
use ghost_runtime::base::{limits, process};
use semver::Version;

const ANSWER_TIME: Duration = Duration::from_secs(20);

pub enum Support {
    /// The agent has no such limit, or its client is not on `PATH`.
    NotInQuestion,
    Supported(Version),
    Unsupported(Problem),
    Unknown(Problem),
}

pub fn support(agent: &Agent, environment: &Environment) -> Support {
    let Some(limit) = agent.health.and_then(|health| health.version_limit()) else {
        return Support::NotInQuestion;
    };
    let Some(program) = environment.find_program(limit.program) else {
        return Support::NotInQuestion;
    };
    let title = agent.title;
    match version_of(&program, environment) {
        Some(version) if version.major < limit.first_unsupported => Support::Supported(version),
        Some(version) => Support::Unsupported(Problem::in_file(
            &program,
            format!(
                "this is {title} {version}, which is not supported: it loads none of our hooks, so nothing is enforced"
            ),
            format!("{} Or leave `{}` out of `--platform`.", limit.remedy, agent.id),
        )),
        None => Support::Unknown(Problem::in_file(
            &program,
            format!(
                "`--version` names no release, and from version {} on {title} loads none of our hooks",
                limit.first_unsupported
            ),
            "Check which version you have.",
        )),
    }
}

/// Even this question makes a client write to its home folder, so it first gets a throwaway one. A
/// version manager's shim works only with the real one.
fn version_of(program: &Path, environment: &Environment) -> Option<Version> {
    if let Ok(home) = tempfile::Builder::new().prefix("ghost-doctor-").tempdir() {
        let mut command = live::bare_command(program, environment, home.path());
        command.current_dir(home.path());
        for variable in ["TMPDIR", "TEMP", "TMP"] {
            command.env(variable, home.path());
        }
        if let Some(version) = ask(command) {
            return Some(version);
        }
    }
    let mut command = Command::new(program);
    command.env_clear().envs(environment.variables.iter().cloned());
    ask(command)
}

fn ask(mut command: Command) -> Option<Version> {
    command.arg("--version");
    let finished = process::run(command, ANSWER_TIME, limits::COMMAND_OUTPUT_BYTES).ok()?;
    if finished.exit_code != Some(0) {
        return None;
    }
    version_in(&finished.stdout)
}

/// It reads `1.19.5` and `opencode v2.2.5`, after any lines that a shim has printed. A development
/// build calls itself 0.0.0, whichever version it is of.
fn version_in(output: &str) -> Option<Version> {
    let plain = console::strip_ansi_codes(output);
    plain
        .lines()
        .rev()
        .flat_map(str::split_whitespace)
        .filter_map(|word| Version::parse(word.trim_start_matches('v')).ok())
        .find(|version| (version.major, version.minor, version.patch) != (0, 0, 0))
}
