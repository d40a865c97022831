//! Changes that a merge brings to the store that a move left behind.

use ghost_runtime::base::text::sha256_hex;
use serde_json::json;

use super::*;
use crate::support::{assert_contains, assert_lacks, expect_warnings};

const TO_SQLITE: &str = "upgrade --store sqlite";
const TO_YAML: &str = "upgrade --store yaml";

fn filled_database() -> Sandbox {
    let sandbox = sandbox();
    setup(&sandbox, "init --store sqlite --no-adopt").success();
    run_lines(
        &sandbox,
        "rule add small --text 'Commit small steps.' --category git --description 'One; two'
        rule add signed --text 'Sign them.' --category git
        rule add pay --text 'In cents.' --trigger invoice --path 'pay/**'
        check add node --command 'node -v' --validator contains:v
        config set stop.max_retries 3
        backlog add Retry --priority 2
        handoff --topic Uploads --next Timeouts",
    );
    sandbox
}

fn moved_to_yaml() -> Sandbox {
    let sandbox = filled_database();
    setup(&sandbox, TO_YAML).success();
    sandbox
}

/// Makes the record what version 0.1.0 wrote for the database as it is now.
fn record_old_digest(sandbox: &Sandbox) {
    let path = sandbox.path("project.db");
    let bytes = fs::read(&path).unwrap();
    let stored = ghost_runtime::settings::sqlite::contents_of_bytes(&path, &bytes).unwrap();
    let mut parts = Vec::new();
    for rule in stored.rules {
        parts.push(json!([
            rule.name,
            rule.written_source(),
            rule.written_content(),
            rule.triggers,
            rule.active
        ]));
    }
    parts.push(json!(["node", "node -v", true]));
    parts.push(json!(["Retry", "active"]));
    parts.push(json!([stored.settings, 1]));
    sandbox.edit_json(RECORD, |record| {
        record.as_object_mut().unwrap().remove("left_store").unwrap();
        record["left_database"] = sha256_hex(json!(parts).to_string()).into();
    });
}

/// Changes of fields that the digest of version 0.1.0 left out, and how each is listed.
const SUBTLE_CHANGES: [(&str, &str); 9] = [
    (
        "UPDATE rules SET tier = 2 WHERE name = 'small'",
        "rule `small`: `tier` is 2 there, and 1 here",
    ),
    ("UPDATE rules SET paths = '[\"x\"]' WHERE name = 'pay'", "rule `pay`: `paths`"),
    ("UPDATE rules SET description = 'New' WHERE name = 'signed'", "rule `signed`: `description`"),
    ("UPDATE checks SET validator = 'not_empty'", "check `node`: `validator`"),
    ("UPDATE checks SET optional = 1", "check `node`: `optional`"),
    ("UPDATE checks SET cwd = 'web', timeout = '9'", "check `node`: `timeout`"),
    ("UPDATE backlog SET priority = 1", "task `Retry`: `priority` is 1 there, and 2 here"),
    ("UPDATE backlog SET category = 'bug'", "task `Retry`: `category`"),
    ("UPDATE session_summaries SET next_items = '[\"More\"]'", "handoff `Uploads`: `next_items`"),
];

fn assert_each_is_listed(sandbox: &Sandbox, changes: &[(&str, &str)]) {
    let at_the_move = fs::read(sandbox.path("project.db")).unwrap();
    assert_eq!(faults_of(sandbox, "store"), "");
    for (statement, listed) in changes {
        execute(sandbox, statement);
        let said = faults_of(sandbox, "store");
        assert_contains(&said, listed);
        assert_lacks(&said, "--store");
        assert_refused(sandbox, TO_SQLITE, listed);
        sandbox.write("project.db", &at_the_move);
    }
}

#[test]
fn every_change_of_the_database_is_listed_and_stops_the_move_back() {
    let sandbox = moved_to_yaml();
    assert_each_is_listed(&sandbox, &SUBTLE_CHANGES);
    assert_each_is_listed(
        &sandbox,
        &[
            ("UPDATE rules SET content = 'Commit' WHERE name = 'small'", "rule `small`: `content`"),
            ("UPDATE rules SET category = 'x' WHERE name = 'pay'", "rule `pay`: `category`"),
            ("UPDATE rules SET active = 0 WHERE name = 'pay'", "rule `pay`: `active`"),
            ("DELETE FROM rules WHERE name = 'signed'", "rule `signed` is not there"),
            (
                "DELETE FROM config WHERE key = 'stop.max_retries'",
                "`stop.max_retries` is at its default",
            ),
            ("INSERT INTO backlog (item) VALUES ('Retry')", "task `Retry` (2) is only there"),
        ],
    );
    execute(&sandbox, "INSERT INTO system_facts (fact_key, fact_value) VALUES ('port', '80')");
    assert_contains(&faults_of(&sandbox, "store"), "Add `database: project.db`");
}

#[test]
fn following_the_advice_keeps_the_changes_of_both_stores() {
    let sandbox = moved_to_yaml();
    run_lines(&sandbox, "backlog add Ours");
    edit(&sandbox, CONFIG, "max_retries: 3", "max_retries: 5");
    execute(
        &sandbox,
        "INSERT INTO backlog (item) VALUES ('Theirs'); UPDATE checks SET validator = 'min:1'",
    );
    let said = faults_of(&sandbox, "store");
    assert!(
        said.contains("Theirs") && !said.contains("Ours") && !said.contains("retries"),
        "{said}"
    );

    run_lines(&sandbox, "backlog add Theirs");
    edit(&sandbox, CONFIG, "contains:v", "min:1");
    assert_eq!(faults_of(&sandbox, "store"), "");
    setup(&sandbox, TO_SQLITE).success();
    let config = loaded(&sandbox);
    assert_eq!(config.stop.max_retries, 5);
    assert_eq!(config.checks[0].validator.as_deref(), Some("min:1"));
    let tasks = sandbox.runtime(&["backlog", "--json"]).json();
    assert_eq!([0, 1, 2].map(|index| tasks[index]["item"].clone()), ["Retry", "Ours", "Theirs"]);
}

#[test]
fn a_digest_from_the_last_release_still_tells_a_change_from_none() {
    let sandbox = moved_to_yaml();
    record_old_digest(&sandbox);
    run_lines(&sandbox, "backlog add Ours\nbacklog done 1\nhandoff --topic Later");
    edit(&sandbox, CONFIG, "max_retries: 3", "max_retries: 5");
    sandbox.write("rules/pay.md", "Reworded.");
    assert_each_is_listed(&sandbox, &SUBTLE_CHANGES);
    assert_each_is_listed(&sandbox, &[("INSERT INTO backlog (item) VALUES ('New')", "task `New`")]);
    setup(&sandbox, &format!("{TO_SQLITE} --dry-run")).success();

    setup(&sandbox, "upgrade").success();
    let record = sandbox.read_json(RECORD);
    assert!(record["left_database"].is_null() && record["left_store"]["file"] == "project.db");
}

#[cfg(unix)]
#[test]
fn git_settles_which_side_changed_a_field_that_the_old_digest_leaves_out() {
    let sandbox = moved_to_yaml();
    record_old_digest(&sandbox);
    sandbox.git(&["init", "-q"]).success();
    sandbox.commit_all();
    edit(&sandbox, CONFIG, "contains:v", "min:1");
    let arguments = ["upgrade", "--store", "sqlite", "--dry-run"];
    sandbox.setup(&arguments).success();
    execute(&sandbox, "UPDATE backlog SET priority = 1");
    sandbox.commit_all();
    assert_contains(&sandbox.setup(&arguments).exits(1).stderr, "task `Retry`: `priority`");
}

#[test]
fn a_database_that_was_never_moved_out_of_is_not_written_over() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    sandbox.write("project.db", fs::read(filled_database().path("project.db")).unwrap());
    assert_refused(&sandbox, TO_SQLITE, "rule `pay` is only there");
}

#[test]
fn a_database_with_a_name_of_its_own_is_watched_too() {
    let sandbox = filled_database();
    fs::rename(sandbox.path("project.db"), sandbox.path("team.db")).unwrap();
    edit(&sandbox, CONFIG, "project.db", "team.db");
    setup(&sandbox, TO_YAML).success();
    let database = rusqlite::Connection::open(sandbox.path("team.db")).unwrap();
    database.execute_batch("UPDATE backlog SET priority = 1").unwrap();
    assert_contains(&faults_of(&sandbox, "store"), "team.db has changed");
    assert_refused(&sandbox, TO_SQLITE, "task `Retry`");
}

#[test]
fn a_change_of_the_backlog_file_after_a_move_to_sqlite_stops_the_move_back() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    run_lines(&sandbox, "backlog add One\nbacklog add Two");
    setup(&sandbox, TO_SQLITE).success();
    run_lines(&sandbox, "backlog done 1");
    assert_eq!(faults_of(&sandbox, "store"), "");
    let at_the_move = sandbox.read("backlog.json");
    for (pointer, value, listed) in [
        ("/tasks/1/priority", json!(1), "task `Two`: `priority`"),
        ("/tasks/1/item", json!("Three"), "task `Three` is only there"),
        ("/last_session", json!({"topic": "Theirs"}), "handoff `Theirs` is only there"),
    ] {
        sandbox.edit_json("backlog.json", |backlog| *backlog.pointer_mut(pointer).unwrap() = value);
        assert_contains(&faults_of(&sandbox, "store"), listed);
        assert_refused(&sandbox, TO_YAML, listed);
        sandbox.write("backlog.json", &at_the_move);
    }
    setup(&sandbox, TO_YAML).success();
}

#[test]
fn what_a_merge_left_in_the_config_that_names_the_database_stops_the_move() {
    let sandbox = filled_database();
    sandbox.write(CONFIG, sandbox.read(CONFIG) + "checks: [{name: theirs, command: make}]\n");
    assert_refused(&sandbox, TO_YAML, "check `theirs` is only there");
}

#[test]
fn tasks_with_one_text_and_handoffs_keep_their_own_keys_through_both_stores() {
    let _warnings = expect_warnings(&["has no column", "get a new id"]);
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    let tasks = json!([
        {"id": "T-1", "item": "Same", "ticket": "a"},
        {"id": 2, "item": "Same", "ticket": "b"},
        {"id": 1, "item": "Same", "ticket": "c"},
        {"item": "Same", "ticket": "d"},
    ]);
    let earlier: Vec<_> = (0..120).map(|number| json!({"topic": "Same", "mood": number})).collect();
    sandbox.write("backlog.json", json!({"tasks": tasks, "earlier_sessions": earlier}).to_string());
    setup(&sandbox, TO_SQLITE).success();
    run_lines(&sandbox, "backlog done 2\nbacklog add Same\nhandoff --topic Same");
    setup(&sandbox, TO_YAML).success();
    let backlog = sandbox.read_json("backlog.json");
    let tasks = backlog["tasks"].as_array().unwrap();
    assert_eq!(
        Value::from_iter(tasks.iter().map(|task| json!([task["id"], task["ticket"]]))),
        json!([[1, "c"], [2, "b"], [3, "d"], [4, "a"], [5, null]])
    );
    assert_eq!(tasks[1]["status"], "completed");
    let earlier = backlog["earlier_sessions"].as_array().unwrap();
    assert!(earlier.iter().map(|handoff| handoff["mood"].as_i64().unwrap()).eq(0..120));
}
