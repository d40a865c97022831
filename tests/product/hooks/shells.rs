//! The stored command in each shell that agents use, under a home and project with awkward names.

use ghost_runtime::base::environment::Environment;
use serde_json::json;

use super::agent::{Agent, Reply};
use super::{LOCKED, gated};
use crate::support::run;

fn holds_in(shell: &str, flags: &[&str]) {
    let program = Environment::of_process()
        .find_program(shell)
        .unwrap_or_else(|| panic!("{shell} is not on PATH"));
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    let ask = || {
        let mut command = sandbox.command(&program);
        command.args(flags).arg(agent.stored_command("before-tool")).env("PATH", "/usr/bin:/bin");
        command.envs([
            ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"),
            ("POWERSHELL_TELEMETRY_OPTOUT", "1"),
        ]);
        Reply(run(&mut command, agent.payload("before-tool", json!({})).to_string()).success())
    };
    ask().denies(LOCKED);
    std::fs::remove_file(sandbox.runtime_path()).unwrap();
    assert_eq!(ask().0.stdout, "", "a missing runtime objects to nothing");
}

#[test]
fn sh() {
    holds_in("sh", &["-c"]);
}

#[test]
fn bash() {
    holds_in("bash", &["-c"]);
}

#[test]
#[ignore = "needs pwsh"]
fn powershell() {
    holds_in("pwsh", &["-NoProfile", "-NonInteractive", "-Command"]);
}
