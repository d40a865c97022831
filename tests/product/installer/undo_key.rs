//! The key `undo`, on both stores and through the moves between them.

use super::*;

const TO_SQLITE: &str = "upgrade --store sqlite";
const TO_YAML: &str = "upgrade --store yaml";

/// As the hooks load it, and as `config get` and `config list` show it.
#[track_caller]
fn assert_undo_is(sandbox: &Sandbox, is_on: bool) {
    assert_eq!(loaded(sandbox).is_undo_off, !is_on);
    assert_eq!(sandbox.runtime(&["config", "get", "undo"]).success().json(), is_on);
    assert_eq!(sandbox.runtime(&["config", "list", "--json"]).success().json()["undo"], is_on);
}

#[test]
fn the_key_turns_it_off_and_survives_every_move() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    assert_undo_is(&sandbox, true);
    sandbox.write(CONFIG, sandbox.read(CONFIG) + "undo: false\n");
    for line in ["upgrade --level 4", TO_SQLITE, "upgrade --level 2", TO_YAML, TO_SQLITE, TO_YAML] {
        setup(&sandbox, line).success();
        assert_undo_is(&sandbox, false);
    }
}

#[test]
fn a_change_in_the_database_is_not_undone_by_the_config_that_was_set_aside() {
    for (written, change, is_on) in [
        ("# undo: false", "config set undo no", false),
        ("undo: false", "config set undo true", true),
        ("undo: false", "config remove undo", true),
    ] {
        let sandbox = sandbox();
        setup(&sandbox, "init").success();
        sandbox.write(CONFIG, sandbox.read(CONFIG) + written);
        setup(&sandbox, TO_SQLITE).success();
        run_lines(&sandbox, change);
        assert_undo_is(&sandbox, is_on);
        setup(&sandbox, TO_YAML).success();
        assert_undo_is(&sandbox, is_on);
    }
}

#[test]
fn a_value_that_is_no_switch_is_refused() {
    let sandbox = sandbox();
    setup(&sandbox, "init --store sqlite").success();
    for (key, value) in [("undo", "sometimes"), ("undo", "{days: 3}"), ("undo.days", "3")] {
        sandbox.runtime(&["config", "set", key, value]).exits(1);
    }
    assert_undo_is(&sandbox, true);
}

#[test]
fn a_left_database_differs_only_once_the_key_is_changed_there() {
    let sandbox = sandbox();
    setup(&sandbox, "init --store sqlite").success();
    // An earlier release stored no such row.
    execute(&sandbox, "DELETE FROM config WHERE key = 'undo'");
    setup(&sandbox, TO_YAML).success();
    execute(&sandbox, "INSERT INTO config (key, value) VALUES ('undo', 'true')");
    setup(&sandbox, &format!("{TO_SQLITE} --dry-run")).success();

    execute(&sandbox, "UPDATE config SET value = 'false' WHERE key = 'undo'");
    assert_refused(&sandbox, TO_SQLITE, "setting `undo` is only there");
}
