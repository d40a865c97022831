//! Puts a copy of this executable in place as the runtime.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::limits;
use ghost_runtime::base::process::{self, RunFailure};
use semver::Version;

const ANSWER_TIME: Duration = Duration::from_secs(20);

/// Runs `program --version`. The error says why that gave no version.
pub fn version_of(program: &Path, environment: &Environment) -> Result<Version, String> {
    let ask = || {
        let mut command = Command::new(program);
        command.arg("--version").env_clear().envs(environment.variables.iter().cloned());
        process::run(command, ANSWER_TIME, limits::COMMAND_OUTPUT_BYTES)
    };
    let mut answer = ask();
    // A file that was just written can be busy for a moment, as under a virus scanner.
    for _ in 0..3 {
        if matches!(answer, Err(RunFailure::CannotRun(_))) {
            std::thread::sleep(Duration::from_millis(50));
            answer = ask();
        }
    }
    let said = answer.map_err(|failure| failure.to_string())?.stdout;
    let version =
        said.trim().strip_prefix("ghost-runtime ").and_then(|version| Version::parse(version).ok());
    version.ok_or_else(|| "it does not answer `--version` as ghost-runtime does".to_owned())
}
