//! `init`, `upgrade`, `uninstall`, `trust` and `completions`.

#[cfg(unix)]
mod adopted_proofs;
mod adoption;
#[cfg(unix)]
mod client_versions;
#[cfg(unix)]
mod defaults;
mod escapes;
mod formatters;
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
#[cfg(unix)]
mod undo_copies;
mod undo_key;
mod uninstall;
mod upgrade;
#[cfg(unix)]
mod wizard;
mod yaml_move;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Ran, SETUP, Sandbox, assert_contains, files_under, run};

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
    let mut command = sandbox.command(SETUP);
    command.args(line.split(' ')).arg("--yes");
    command.env_remove("PATH").envs(variables.iter().copied());
    run(&mut command, "")
}

/// Every file of the project outside `.git`, by its name.
fn snapshot(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for path in files_under(&sandbox.project) {
        let relative = path.strip_prefix(&sandbox.project).unwrap();
        let name = relative.to_string_lossy().replace('\\', "/");
        if !name.starts_with(".git/") {
            files.insert(name, read_lossy(&path));
        }
    }
    files
}

fn read_lossy(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

/// Exits with 1, says `wanted`, and changes nothing.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, line: &str, wanted: &str) {
    let before = snapshot(sandbox);
    let refused = setup(sandbox, line).exits(1);
    assert_contains(&refused.stderr.replace('\\', "/"), wanted);
    assert_eq!(snapshot(sandbox), before);
}

fn edit(sandbox: &Sandbox, name: &str, from: &str, to: &str) {
    let text = sandbox.read(name);
    assert_contains(&text, from);
    sandbox.write(name, text.replacen(from, to, 1));
}

/// The project's settings as its hooks load them, which must be without a warning.
fn loaded(sandbox: &Sandbox) -> ghost_runtime::settings::Config {
    let project = ghost_runtime::project::Project::at(&sandbox.project);
    let store = ghost_runtime::settings::store::open(&Default::default(), &project);
    let loaded = store.unwrap().load().unwrap();
    assert_eq!(loaded.warnings, []);
    loaded.config
}

fn tier1_names(sandbox: &Sandbox) -> Vec<String> {
    loaded(sandbox).tier1.into_iter().map(|rule| rule.name).collect()
}

/// The texts of the backups in the home folder.
fn kept_in_home(sandbox: &Sandbox) -> Vec<String> {
    let copies = files_under(&sandbox.home.join(HOME_BACKUPS));
    copies.iter().map(|path| read_lossy(path)).collect()
}

fn execute(sandbox: &Sandbox, statements: &str) {
    let database = rusqlite::Connection::open(sandbox.path("project.db")).unwrap();
    database.execute_batch(statements).unwrap();
}

/// Runs each line as a command of the runtime.
fn run_lines(sandbox: &Sandbox, lines: &str) {
    for line in lines.lines() {
        let words = shlex::split(line).unwrap();
        let arguments: Vec<&str> = words.iter().map(String::as_str).collect();
        sandbox.runtime(&arguments).success();
    }
}

/// The messages and fixes of `doctor`'s check `id`, apart from a pass.
fn faults_of(sandbox: &Sandbox, id: &str) -> String {
    let report = setup(sandbox, "doctor --json").json();
    let mut said = String::new();
    for check in report["checks"].as_array().unwrap() {
        if check["id"] == id && check["status"] != "ok" {
            let message = check["message"].as_str().unwrap();
            let fix = check["fix"].as_str().unwrap();
            said += &format!("{message} {fix}");
        }
    }
    said
}
