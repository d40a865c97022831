//! What `doctor` says of undo's copies, and of the starter guard that undo replaces.

use serde_json::json;

use super::*;
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::files_under;

const STORES: &str = ".local/state/ghost-setup/undo";
const CONFIG: &str = "startup-config.yaml";

/// A project in which one turn has had a copy made of a file of 2 MB.
fn with_one_point() -> Sandbox {
    let sandbox = committed("");
    sandbox.write("notes.txt", "n".repeat(2 << 20));
    Agent::working(&sandbox, "claude").runs("touch made");
    sandbox
}

fn only_store(sandbox: &Sandbox) -> PathBuf {
    let entries = fs::read_dir(sandbox.home.join(STORES)).unwrap();
    let folders: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert_eq!(folders.len(), 1);
    folders[0].clone()
}

fn place(sandbox: &Sandbox) -> String {
    format!("~/{}/", only_store(sandbox).strip_prefix(&sandbox.home).unwrap().display())
}

fn has_undo_warning(report: &Report) -> bool {
    report.checks().iter().any(|check| check["id"] == "undo" && check["status"] != "ok")
}

fn former_starter_guard() -> Value {
    json!({
        "command": ["git reset --hard", "git clean --force|-f"],
        "action": "ask",
        "reason": "It discards uncommitted work.",
    })
}

#[test]
fn the_place_and_the_size_are_shown_also_once_undo_is_off() {
    let sandbox = with_one_point();
    let kept = format!("1 point, 2 MB, in {}", place(&sandbox));
    let before = snapshot(&sandbox);
    let report = doctor(&sandbox);
    assert!(!has_undo_warning(report.has("undo", "ok", &kept)));
    assert_eq!(snapshot(&sandbox), before);

    sandbox.write(CONFIG, sandbox.read(CONFIG) + "undo: false\n");
    doctor(&sandbox).has("undo", "ok", "turned off by `undo: false`").has("undo", "ok", &kept);
    doctor_with(&sandbox, &["--ci"], &[]).lacks("undo");
}

#[test]
fn no_probe_leaves_anything_in_the_place_of_the_copies() {
    let sandbox = installed("claude,codex,gemini,copilot,cursor,qwen,opencode,pi");
    doctor(&sandbox).passes().has(
        "undo",
        "ok",
        &format!("no copies yet; they will be in ~/{STORES}/"),
    );
    assert!(!sandbox.home.join(STORES).exists());
}

#[test]
fn a_place_that_cannot_be_written_is_a_warning_unless_undo_is_off() {
    let sandbox = installed("claude");
    let stores = sandbox.home.join(STORES);
    write_at(&stores, "in the way");
    doctor(&sandbox).passes().has("undo", "warn", &format!("~/{STORES} is not a folder"));

    fs::remove_file(&stores).unwrap();
    fs::create_dir(&stores).unwrap();
    fs::set_permissions(&stores, fs::Permissions::from_mode(0o500)).unwrap();
    doctor(&sandbox).passes().has("undo", "warn", &format!("~/{STORES} is not writable")).has(
        "undo",
        "warn",
        "Make it yours and writable",
    );
    assert_eq!(fs::read_dir(&stores).unwrap().count(), 0);

    sandbox.write(CONFIG, sandbox.read(CONFIG) + "undo: false\n");
    assert!(!has_undo_warning(doctor(&sandbox).has("undo", "ok", "there are no copies")));
}

#[test]
fn a_part_of_the_store_that_cannot_be_written_is_named() {
    let sandbox = with_one_point();
    let objects = only_store(&sandbox).join("objects");
    fs::set_permissions(&objects, fs::Permissions::from_mode(0o500)).unwrap();
    let report = doctor(&sandbox);
    fs::set_permissions(&objects, fs::Permissions::from_mode(0o700)).unwrap();
    report.has("undo", "warn", "/objects is not writable");
}

#[test]
fn a_damaged_point_is_named() {
    let sandbox = with_one_point();
    let point = files_under(&only_store(&sandbox).join("turns")).remove(0);
    fs::write(&point, "{").unwrap();
    doctor(&sandbox)
        .passes()
        .has("undo", "warn", point.to_str().unwrap())
        .has("undo", "warn", "ghost-runtime undo list")
        .has("undo", "ok", &place(&sandbox));
}

#[test]
fn the_former_starter_guard_gets_advice_that_fits_the_store() {
    let guards = json!([{"command": "make deploy"}, former_starter_guard()]).to_string();

    let on_yaml = installed("custom");
    on_yaml.write(
        CONFIG,
        format!("{}guards: {guards}\n", on_yaml.read(CONFIG).replace("guards:", "x-guards:")),
    );
    doctor(&on_yaml).has("undo.advice", "ok", "delete it from `guards` in startup-config.yaml");

    let on_sqlite = Sandbox::repository().installed(&["--platform", "custom", "--store", "sqlite"]);
    doctor(&on_sqlite).lacks("undo.advice");
    on_sqlite.runtime(&["config", "set", "guards", &guards]).success();
    doctor(&on_sqlite).has("undo.advice", "ok", "`ghost-runtime config set guards`");
    on_sqlite.runtime(&["config", "set", "undo", "false"]).success();
    doctor(&on_sqlite).lacks("undo.advice");
}

#[test]
fn a_guard_that_the_user_has_changed_gets_no_advice() {
    let sandbox = Sandbox::repository().installed(&["--platform", "custom", "--store", "sqlite"]);
    for (key, value) in [
        ("action", "deny"),
        ("reason", "We never do that."),
        ("command", "git reset --hard"),
        ("on_branch", "*"),
    ] {
        let mut guard = former_starter_guard();
        guard[key] = value.into();
        sandbox.runtime(&["config", "set", "guards", &json!([guard]).to_string()]).success();
        doctor(&sandbox).lacks("undo.advice");
    }
}
