//! What someone else writes while the installer waits or works is kept, or one of the two refuses.

use std::thread;

use super::wizard::Terminal;
use super::*;
use crate::support::{assert_contains, write_at, write_script};

/// Does `meanwhile` while `line` waits at its question, and expects the run to stop.
fn assert_stopped_by(sandbox: &Sandbox, line: &str, meanwhile: impl FnOnce(), file: &str) {
    let mut terminal = Terminal::start(sandbox, line);
    terminal.wait_for("Go ahead?");
    meanwhile();
    let before = snapshot(sandbox);
    assert_contains(&terminal.press("y").exits(1), &format!("{file}: another program changed"));
    assert_eq!(snapshot(sandbox), before);
}

fn tasks(sandbox: &Sandbox) -> Vec<String> {
    let listed = sandbox.runtime(&["backlog", "list", "--json"]).success().json();
    listed.as_array().unwrap().iter().map(|task| task["item"].as_str().unwrap().into()).collect()
}

/// How to install, the upgrade that follows, and the file that holds the tasks before it.
const UPGRADES: [(&str, &str, &str); 3] = [
    ("init", "upgrade --store sqlite", "backlog.json"),
    ("init --no-backlog", "upgrade --store sqlite", "backlog.json"),
    ("init --store sqlite", "upgrade --level 4", "project.db"),
];

#[test]
fn a_task_that_is_added_while_upgrade_waits_at_its_question_is_kept() {
    for (init, upgrade, file) in UPGRADES {
        let sandbox = sandbox();
        setup(&sandbox, init).success();
        let add = || drop(sandbox.runtime(&["backlog", "add", "late"]).success());
        assert_stopped_by(&sandbox, upgrade, add, file);
        setup(&sandbox, upgrade).success();
        assert_eq!(tasks(&sandbox), ["late"]);
    }
}

#[test]
fn every_task_that_was_reported_as_added_outlasts_an_upgrade_that_runs_alongside() {
    for (init, upgrade, _) in UPGRADES.repeat(3) {
        let sandbox = sandbox();
        setup(&sandbox, init).success();
        let mut added = Vec::new();
        let is_upgraded = thread::scope(|scope| {
            let installer = scope.spawn(|| setup(&sandbox, upgrade).code == Some(0));
            while !installer.is_finished() {
                let item = format!("task {}", added.len());
                let ran = sandbox.runtime(&["backlog", "add", &item]);
                added.extend((ran.code == Some(0)).then_some(item));
            }
            installer.join().unwrap()
        });
        assert_eq!(tasks(&sandbox), added, "{upgrade}, which succeeded: {is_upgraded}");
    }
}

#[test]
fn a_task_that_waited_for_the_move_to_sqlite_is_refused_rather_than_lost() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    let project = ghost_runtime::project::Project::at(&sandbox.project);
    let opened_before =
        ghost_runtime::settings::store::open(&Default::default(), &project).unwrap();
    setup(&sandbox, "upgrade --store sqlite").success();
    let refusal = opened_before.add_task(Default::default()).unwrap_err();
    assert_contains(&refusal.cause, "has just moved to the SQLite store");
}

#[test]
fn a_database_is_not_replaced_under_another_programs_transaction() {
    for mode in ["DELETE", "WAL"] {
        let sandbox = sandbox();
        setup(&sandbox, "init --store sqlite").success();
        let connect = || rusqlite::Connection::open(sandbox.path("project.db")).unwrap();
        connect().pragma_update(None, "journal_mode", mode).unwrap();
        let mut terminal = Terminal::start(&sandbox, "upgrade --level 4");
        terminal.wait_for("Go ahead?");
        let other = connect();
        other.execute_batch("BEGIN; INSERT INTO backlog (item) VALUES ('by hand')").unwrap();
        assert_contains(&terminal.press("y").exits(1), "project.db: another process has kept");
        other.execute_batch("COMMIT").unwrap();
        drop(other);
        assert_eq!(tasks(&sandbox), ["by hand"]);
    }
}

#[test]
fn a_ledger_that_is_written_while_purge_waits_at_its_question_is_kept() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    let record = |goal| drop(sandbox.runtime(&["ledger", "--goal", goal]).success());
    record("first");
    assert_stopped_by(&sandbox, "uninstall --purge", || record("second"), ".jsonl");
}

#[test]
fn a_newer_runtime_that_arrives_while_init_waits_at_its_question_is_kept() {
    let sandbox = Sandbox::new();
    write_at(&sandbox.runtime_path(), "damaged");
    let install = || write_script(&sandbox.runtime_path(), "echo ghost-runtime 99.0.0");
    let init = "init --platform claude --level 2 --store yaml --no-adopt";
    assert_stopped_by(&sandbox, init, install, "ghost-runtime");
    assert_contains(&sandbox.runtime(&["--version"]).stdout, "99.0.0");
}
