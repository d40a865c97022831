//! The config loader, both stores, their commands, and the audit.

mod audit;
mod backlog_file;
mod both_stores;
mod database;
mod editing;

use std::fs;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::project::Project;
use ghost_runtime::settings::keys::Settings;
use ghost_runtime::settings::sqlite::{database_bytes, refilled_bytes};
use ghost_runtime::settings::store::{self, Store};
use ghost_runtime::settings::{self, Config, Contents, schema, yaml};

use crate::support::{Sandbox, fixture};

fn every_key() -> String {
    fs::read_to_string(fixture("config/every-key.yaml")).unwrap()
}

fn parsed(text: &str) -> Config {
    settings::parse("startup-config.yaml".as_ref(), text).unwrap().config
}

fn open(sandbox: &Sandbox) -> Box<dyn Store> {
    store::open(&Environment::default(), &Project::at(&sandbox.project)).unwrap()
}

fn yaml_store(config: &str) -> Sandbox {
    Sandbox::new().with_runtime(config)
}

fn sqlite_store(config: &str) -> Sandbox {
    moved_to_sqlite(yaml_store(config))
}

fn planned(
    path: &std::path::Path,
    defaults: &Contents,
    settings: &Settings,
) -> ghost_runtime::base::problem::Result<Vec<u8>> {
    database_bytes(path, fs::read(path).ok().as_deref(), defaults, settings)
}

fn moved_to_sqlite(sandbox: Sandbox) -> Sandbox {
    let backlog = sandbox.path("backlog.json");
    let text = fs::read_to_string(&backlog).unwrap_or_default();
    let contents = Contents::of_config(&open(&sandbox).load().unwrap().config);
    let contents = yaml::with_backlog(contents, &backlog, &text).unwrap();
    let bytes = refilled_bytes(&sandbox.path("project.db"), None, &contents);
    sandbox.write("project.db", bytes.unwrap()).write("startup-config.yaml", "store: sqlite\n");
    sandbox
}

fn connect(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(sandbox.path("project.db")).unwrap()
}

/// A database as the Python harness left it.
fn old_database() -> Sandbox {
    let sandbox = yaml_store("store: sqlite\n");
    let tables = include_str!("../../../hooks-runtime/src/settings/sqlite/schema.sql");
    let rows = fs::read_to_string(fixture("store/old-rows.sql")).unwrap();
    connect(&sandbox).execute_batch(&format!("BEGIN; {tables} {rows} COMMIT;")).unwrap();
    sandbox
}

#[test]
fn the_committed_schema_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/schema/startup-config.schema.json");
    if Environment::of_process().get("UPDATE_GENERATED").is_some() {
        fs::write(path, schema::json_schema()).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap() == schema::json_schema();
    assert!(is_current, "run `UPDATE_GENERATED=1 cargo test`");
}

#[test]
fn the_manual_names_every_setting() {
    let manual = include_str!("../../../docs/settings.md");
    for key in settings::keys::flatten(&Config::default()).keys() {
        assert!(manual.contains(&format!("`{key}`")), "docs/settings.md lacks {key}");
    }
}

#[test]
fn a_config_saved_by_powershell_loads() {
    let text = format!("\u{feff}{}", every_key().replace('\n', "\r\n"));
    let sandbox = yaml_store("");
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("startup-config.yaml", bytes);
    assert_eq!(open(&sandbox).load().unwrap().config, parsed(&every_key()));
}

#[test]
fn an_emptied_config_does_not_open_the_gates_silently() {
    let warnings = open(&yaml_store("\n")).load().unwrap().warnings;
    assert_eq!(warnings[0].cause, "the file is empty, so rules, guards and proofs are off");
}
