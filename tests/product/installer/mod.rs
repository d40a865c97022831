//! `init`, `upgrade`, `uninstall`, `trust` and `completions`.

#[cfg(unix)]
mod adopted_proofs;
mod adoption;
#[cfg(unix)]
mod client_versions;
mod escapes;
mod ignore_files;
mod init;
mod left_store;
#[cfg(unix)]
mod other_writers;
#[cfg(unix)]
mod output;
mod ownership;
mod plugins;
mod purge;
mod python_systems;
mod runtime;
mod settings;
#[cfg(unix)]
mod stored_command;
#[cfg(unix)]
mod subfolders;
mod taken_over;
#[cfg(unix)]
mod trust;
mod uninstall;
mod upgrade;
#[cfg(unix)]
mod wizard;
mod yaml_move;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Ran, Sandbox, files_under, run};

const EVERY_AGENT: &str = "claude,codex,gemini,copilot,cursor,qwen,opencode,kilo,pi,windsurf,aider";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const CONFIG: &str = "startup-config.yaml";
const HOME_BACKUPS: &str = ".local/state/ghost-setup/backups";
const RECORD: &str = ".agent/install.json";

fn sandbox() -> Sandbox {
    Sandbox::new().with_linked_runtime()
}

/// Runs `ghost-setup` with `--yes`, and with no agent on `PATH`.
fn setup(sandbox: &Sandbox, line: &str) -> Ran {
    setup_with(sandbox, line, &[])
}

fn setup_with(sandbox: &Sandbox, line: &str, variables: &[(&str, &Path)]) -> Ran {
    let mut command = sandbox.command(crate::support::SETUP);
    run(
        command
            .args(line.split(' '))
            .arg("--yes")
            .env_remove("PATH")
            .envs(variables.iter().copied()),
        "",
    )
}

/// Every file of the project outside `.git`, by its name.
fn snapshot(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let entry = |path: std::path::PathBuf| {
        let name =
            path.strip_prefix(&sandbox.project).unwrap().to_string_lossy().replace('\\', "/");
        (name, String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned())
    };
    files_under(&sandbox.project)
        .into_iter()
        .map(entry)
        .filter(|(name, _)| !name.starts_with(".git/"))
        .collect()
}

/// Exits with 1, says `wanted`, and changes nothing.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, line: &str, wanted: &str) {
    let before = snapshot(sandbox);
    crate::support::assert_contains(
        &setup(sandbox, line).exits(1).stderr.replace('\\', "/"),
        wanted,
    );
    assert_eq!(snapshot(sandbox), before);
}

fn edit(sandbox: &Sandbox, name: &str, from: &str, to: &str) {
    let text = sandbox.read(name);
    crate::support::assert_contains(&text, from);
    sandbox.write(name, text.replacen(from, to, 1));
}

/// The project's settings as its hooks load them, which must be without a warning.
fn loaded(sandbox: &Sandbox) -> ghost_runtime::settings::Config {
    let project = ghost_runtime::project::Project::at(&sandbox.project);
    let loaded = ghost_runtime::settings::store::open(&Default::default(), &project)
        .unwrap()
        .load()
        .unwrap();
    assert_eq!(loaded.warnings, []);
    loaded.config
}

fn tier1_names(sandbox: &Sandbox) -> Vec<String> {
    loaded(sandbox).tier1.into_iter().map(|rule| rule.name).collect()
}

/// The texts of the backups in the home folder.
fn kept_in_home(sandbox: &Sandbox) -> Vec<String> {
    let copies = files_under(&sandbox.home.join(HOME_BACKUPS));
    copies.iter().map(|path| String::from_utf8_lossy(&fs::read(path).unwrap()).into()).collect()
}

fn execute(sandbox: &Sandbox, statements: &str) {
    let database = rusqlite::Connection::open(sandbox.path("project.db")).unwrap();
    database.execute_batch(statements).unwrap();
}

/// Runs each line as a command of the runtime.
fn run_lines(sandbox: &Sandbox, lines: &str) {
    for line in lines.lines() {
        let words = shlex::split(line).unwrap();
        sandbox.runtime(&Vec::from_iter(words.iter().map(String::as_str))).success();
    }
}

/// The messages and fixes of `doctor`'s check `id`, apart from a pass.
fn faults_of(sandbox: &Sandbox, id: &str) -> String {
    let report = setup(sandbox, "doctor --json").json();
    let mut said = String::new();
    for check in report["checks"].as_array().unwrap() {
        if check["id"] == id && check["status"] != "ok" {
            said.extend([check["message"].as_str().unwrap(), " ", check["fix"].as_str().unwrap()]);
        }
    }
    said
}
