//! `doctor --live`, and what plain `doctor` says about real clients.

use std::fs;

use super::harness::*;
use crate::doctor::Report;
use crate::support::{SETUP, run, wiring_file};

/// With the client on `PATH`.
fn doctor(trial: &Trial, arguments: &[&str]) -> Report {
    let folder = program(trial.client).parent().unwrap().to_owned();
    let inherited = ghost_runtime::base::environment::Environment::of_process();
    let inherited = std::env::split_paths(inherited.get_os("PATH").unwrap());
    let mut command = trial.sandbox.command(SETUP);
    command.env("PATH", std::env::join_paths([folder].into_iter().chain(inherited)).unwrap());
    Report::of(&run(command.args(["doctor", "--json"]).args(arguments), ""))
}

on_clients!(live_passes_and_leaves_nothing_behind);
fn live_passes_and_leaves_nothing_behind(client: &'static str) {
    let trial = Trial::new(client);
    let before = crate::doctor::snapshot(&trial.sandbox);
    doctor(&trial, &["--live"]).passes().has(
        &format!("{}.live", platform(client)),
        "ok",
        "refused",
    );
    assert_eq!(crate::doctor::snapshot(&trial.sandbox), before);
}

on_clients!(live_fails_when_the_tool_hook_is_gone: claude, codex, gemini, copilot, qwen);
fn live_fails_when_the_tool_hook_is_gone(client: &'static str) {
    let trial = Trial::new(client);
    trial.sandbox.edit_json(wiring_file(client), |settings| {
        let hooks = settings["hooks"].as_object_mut().unwrap();
        hooks.retain(|_, entries| !entries.to_string().contains("before-tool"));
    });
    doctor(&trial, &["--live"]).has(
        &format!("{}.live", platform(client)),
        "fail",
        "ran before the rules were read",
    );
}

on_clients!(live_fails_when_the_runtime_is_gone: claude, opencode, opencode2, pi);
fn live_fails_when_the_runtime_is_gone(client: &'static str) {
    let trial = Trial::new(client);
    fs::remove_file(trial.sandbox.runtime_path()).unwrap();
    doctor(&trial, &["--live"]).has(
        &format!("{}.live", platform(client)),
        "fail",
        "ran before the rules were read",
    );
}

on_clients!(doctor_sees_the_trust_and_the_calls_of_a_real_session: claude, codex, gemini, copilot, pi);
fn doctor_sees_the_trust_and_the_calls_of_a_real_session(client: &'static str) {
    let trial = Trial::new(client);
    let trust = format!("{client}.trust");
    let last_call = format!("{client}.last-call");
    doctor(&trial, &[]).has(&trust, "warn", "not trusted").has(&last_call, "warn", "never");
    let _talk = trial.run([]);
    doctor(&trial, &[]).has(&trust, "ok", "").has(&last_call, "ok", "last ran our hooks");
}
