//! `backlog.json` as people and agents write it by hand.

use serde_json::json;

use super::{moved_to_sqlite, open, yaml_store};
use crate::support::assert_contains;

const BY_HAND: &str = r#"{
	"owner": "team a",
	"tasks": [
		{ "item": "No id", "ticket": 1.50 },
		{ "id": "T-9", "item": "Own id", "status": "deferred", "priority": "2" },
		{ "id": 1, "item": "Numbered", "priority": 4 }
	],
	"last_session": { "topic": "Old", "mood": "good", "completed": "One thing" }
}
"#;

#[test]
fn a_change_keeps_the_rest_of_the_text() {
    let sandbox = yaml_store("");
    sandbox.write("backlog.json", BY_HAND.replace('\n', "\r\n"));
    assert_eq!(
        sandbox.runtime(&["backlog"]).success().stdout,
        "1  active  [task] Numbered (priority 4)\n2  active  [task] No id\n"
    );
    sandbox.runtime(&["backlog", "add", "New"]).success();
    sandbox.runtime(&["backlog", "done", "2"]).success();
    sandbox.runtime(&["handoff", "--topic", "Now"]).success();

    let text = sandbox.read("backlog.json");
    assert!(text.starts_with("{\r\n\t\"owner\": \"team a\",\r\n"), "{text}");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    assert_contains(&text, "\"ticket\": 1.50");
    assert_contains(
        &text,
        r#"{ "id": "T-9", "item": "Own id", "status": "deferred", "priority": "2" }"#,
    );
    let file = sandbox.read_json("backlog.json");
    assert_eq!(
        (&file["tasks"][0]["status"], &file["tasks"][3]["id"]),
        (&json!("completed"), &json!(3))
    );
    assert_eq!(file["earlier_sessions"][0]["mood"], "good");
    assert_eq!(file["last_session"]["topic"], "Now");
}

#[test]
fn odd_but_clear_files_take_a_task() {
    for (text, tasks) in [
        ("", 1),
        ("\u{feff}{}", 1),
        (r#"{"tasks": null, "last_session": "2026-01-02"}"#, 1),
        ("{\"tasks\": [ // none yet\n],}", 1),
        (r#"{"tasks": {"item": "Lone", "id": null}}"#, 2),
    ] {
        let sandbox = yaml_store("");
        sandbox.write("backlog.json", text).runtime(&["backlog", "add", "New"]).success();
        assert_eq!(open(&sandbox).tasks().unwrap().len(), tasks, "{text}");
    }
}

#[test]
fn a_task_with_a_made_up_status_is_not_hidden_silently() {
    let sandbox = yaml_store("");
    sandbox.write("backlog.json", r#"{"tasks": [{"id": 1.0, "item": "a", "status": "doing"}]}"#);
    assert_contains(&open(&sandbox).backlog_text().unwrap(), "such as `doing`: 1.");
    assert_contains(&sandbox.runtime(&["backlog"]).success().stderr, "such as `doing`: 1.");
    sandbox.runtime(&["backlog", "done", "1"]).success();
}

#[test]
fn a_file_that_cannot_be_read_is_left_alone() {
    for (text, wanted) in [
        ("{\"tasks\": [\n{\"item\": \"a\"} {\"item\": \"b\"}]}", "backlog.json:2:"),
        (
            "{\"tasks\": [\n{\"item\": \"a\", \"priority\": \"high\"}]}",
            ":2:15: `tasks[0].priority`",
        ),
        ("[{\"item\": \"a\"}]", "expected keys with values"),
    ] {
        let sandbox = yaml_store("");
        let ran = sandbox.write("backlog.json", text).runtime(&["backlog", "add", "New"]).exits(1);
        assert_contains(&ran.stderr, wanted);
        assert_eq!(sandbox.read("backlog.json"), text);
    }
}

#[test]
fn a_move_to_sqlite_keeps_tasks_their_numbers_and_handoffs() {
    let sandbox = yaml_store("");
    sandbox.write("backlog.json", BY_HAND).runtime(&["handoff", "--topic", "Now"]).success();
    let (text, handoffs) = (open(&sandbox).backlog_text(), open(&sandbox).handoffs());
    let sandbox = moved_to_sqlite(sandbox);
    assert_eq!((open(&sandbox).backlog_text(), open(&sandbox).handoffs()), (text, handoffs));
    let items = open(&sandbox).tasks().unwrap().into_iter().map(|task| task.item);
    assert!(items.eq(["Numbered", "No id", "Own id"]));
}

#[test]
fn tasks_that_no_session_would_see_are_not_passed_over_in_silence() {
    let sandbox = yaml_store("{}");
    assert_contains(
        &sandbox.runtime(&["backlog", "add", "a"]).success().stderr,
        "sessions will not see this",
    );
    sandbox.write("backlog.json", r#"{"Tasks": [{"item": "a"}]}"#);
    assert_contains(
        &sandbox.runtime(&["backlog"]).exits(1).stderr,
        "the nearest valid one is `tasks`",
    );
}

#[cfg(unix)]
#[test]
fn an_old_handoff_is_dropped_only_once_git_holds_it() {
    let sandbox = yaml_store("");
    let earlier = Vec::from_iter((1..=100).map(|number| json!({"topic": format!("Old {number}")})));
    let backlog = json!({"last_session": {"topic": "Last"}, "earlier_sessions": earlier});
    sandbox.write("backlog.json", backlog.to_string());
    let count_after_one_more = || {
        sandbox.runtime(&["handoff", "--topic", "New"]).success();
        open(&sandbox).handoffs().unwrap().len()
    };
    assert_eq!(count_after_one_more(), 102, "outside git");
    sandbox.script("git init -q; git add -A");
    assert_eq!(count_after_one_more(), 103, "only staged");
    sandbox.commit_all();
    sandbox.edit_json("backlog.json", |file| file["earlier_sessions"][101]["note"] = "new".into());
    assert_eq!(count_after_one_more(), 102, "all but the edited one are committed");
    assert_contains(&sandbox.read("backlog.json"), "Old 100");
    sandbox.commit_all();
    assert_eq!(count_after_one_more(), 101);
}
