//! Two branches that changed the same file of ours.

use std::fs;

use serde_json::{Value, json};

use super::clone_of;
use crate::doctor::Report;
use crate::hooks::agent::Agent;
use crate::support::{Sandbox, assert_contains, expect_warnings};

const CONFLICT: &str = "unresolved merge conflict";

fn committed(options: &[&str]) -> Sandbox {
    let sandbox = Sandbox::repository().installed(options);
    sandbox.runtime(&["handoff", "--topic", "The start"]).success();
    sandbox.commit_all();
    sandbox
}

/// Adds a task on a new branch, and another on the present one.
fn add_on_two_branches(sandbox: &Sandbox) {
    sandbox.script(
        "git switch -qc other; ~/.local/bin/ghost-runtime backlog add Theirs; git commit -qam Theirs
         git switch -q -; ~/.local/bin/ghost-runtime backlog add Ours; git commit -qam Ours",
    );
}

fn tasks(sandbox: &Sandbox) -> Value {
    let listed = sandbox.runtime(&["backlog", "list", "--all", "--json"]).success().json();
    listed
        .as_array()
        .unwrap()
        .iter()
        .map(|task| json!([task["id"], task["item"], task["status"]]))
        .collect()
}

#[test]
fn doctor_names_a_conflict_in_each_file_once() {
    let sandbox = committed(&["--platform", "claude,gemini,opencode,aider", "--level", "4"]);
    for file in sandbox.git(&["ls-files"]).stdout.lines() {
        let text = sandbox.read(file);
        sandbox.write(file, format!("<<<<<<< HEAD\n{text}\n=======\n{text}\n>>>>>>> other\n"));
        let report = sandbox.setup(&["doctor", "--json"]).exits(1).json();
        let is_named = |check: &&Value| {
            check["status"] == "fail"
                && check["message"]
                    .as_str()
                    .unwrap()
                    .ends_with(&format!("{file}:1:1: the file has an {CONFLICT}"))
        };
        assert_eq!(
            report["checks"].as_array().unwrap().iter().filter(is_named).count(),
            1,
            "{file}: {report:#}"
        );
        sandbox.write(file, text);
    }
}

#[test]
fn a_session_is_told_of_a_conflict_and_no_command_writes_over_one() {
    let _warnings = expect_warnings(&[CONFLICT]);
    let sandbox = Sandbox::repository();
    sandbox.write("CLAUDE.md", "Be brief.\n");
    let sandbox = sandbox.installed(&["--platform", "claude", "--level", "4"]);
    for (file, refusing) in [
        ("startup-config.yaml", "upgrade --yes"),
        ("backlog.json", "runtime backlog add a"),
        (".agent/install.json", "init --yes"),
        ("CLAUDE.md", "uninstall --yes"),
        ("rules/core-rules.md", "doctor"),
    ] {
        let text = sandbox.read(file);
        let conflicted = format!("{text}<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n");
        sandbox.write(file, &conflicted);
        let notice = Agent::new(&sandbox, "claude")
            .in_session(&file.len().to_string())
            .start("startup")
            .notice();
        assert!(notice.contains(file) && notice.contains(CONFLICT), "{notice}");
        let ran = sandbox.setup(&Vec::from_iter(refusing.split(' '))).exits(1);
        assert_contains(
            &(ran.stdout + &ran.stderr).replace(char::is_whitespace, ""),
            &CONFLICT.replace(' ', ""),
        );
        assert_eq!(sandbox.read(file), conflicted);
        sandbox.write(file, text);
    }
}

#[test]
fn an_unmerged_database_is_named_and_left_alone_and_still_gates() {
    let _warnings = expect_warnings(&[CONFLICT]);
    let sandbox = committed(&["--platform", "claude", "--store", "sqlite", "--no-deliver-rules"]);
    add_on_two_branches(&sandbox);
    sandbox.git(&["merge", "other"]).exits(1);
    let database = fs::read(sandbox.path("project.db")).unwrap();
    let agent = Agent::new(&sandbox, "claude");
    assert_contains(
        &agent.start("startup").notice(),
        "project.db: the file has an unresolved merge conflict",
    );
    assert!(agent.is_locked());
    Report::of(&sandbox.setup(&["doctor", "--json"])).has("merge", "fail", "git checkout --ours");
    for line in [
        "runtime backlog add a",
        "runtime rule list",
        "upgrade --yes --store yaml",
        "upgrade --yes --level 4",
    ] {
        assert_contains(&sandbox.setup(&Vec::from_iter(line.split(' '))).exits(1).stderr, CONFLICT);
    }
    assert_eq!(fs::read(sandbox.path("project.db")).unwrap(), database);
    sandbox.script("git checkout --theirs project.db; git add project.db");
    assert_eq!(tasks(&sandbox), json!([[1, "Theirs", "active"]]));
}

#[test]
fn a_new_task_avoids_the_ids_on_other_branches() {
    let sandbox = committed(&[]);
    add_on_two_branches(&sandbox);
    assert_eq!(tasks(&sandbox), json!([[2, "Ours", "active"]]));
}

#[test]
fn keeping_both_sides_of_a_conflict_keeps_both_tasks() {
    let sandbox = committed(&[]);
    for expected in [2, 4] {
        add_on_two_branches(&sandbox);
        sandbox.git(&["merge", "other"]).exits(1);
        let text = sandbox.read("backlog.json");
        let kept = text.lines().filter(|line| !line.starts_with(['<', '=', '>']));
        sandbox.write(
            "backlog.json",
            Vec::from_iter(kept).join("\n").replace("}\n    {", "},\n    {"),
        );
        assert_eq!(tasks(&sandbox).as_array().unwrap().len(), expected);
        sandbox.script("git commit -qam Merge; git branch -qd other");
    }
}

#[test]
fn a_task_stays_on_one_line_when_it_is_done() {
    let sandbox = committed(&[]);
    sandbox.runtime(&["backlog", "add", "a, \"b\"\n}"]).success();
    let lines = sandbox.read("backlog.json").lines().count();
    sandbox.runtime(&["backlog", "done", "1"]).success();
    assert_eq!(sandbox.read("backlog.json").lines().count(), lines);
    assert_eq!(tasks(&sandbox)[0][2], "completed");
}

#[test]
fn markers_in_a_code_block_are_a_conflict_only_while_git_is_merging() {
    let sandbox = committed(&[]);
    let commit = |word| {
        format!("printf '```\\n{word}\\n```\\n' > rules/core-rules.md; git commit -qam {word}")
    };
    sandbox.script(&format!(
        "{}; git switch -qc other; {}; git switch -q -; {}",
        commit("a"),
        commit("b"),
        commit("c")
    ));
    sandbox.git(&["merge", "other"]).exits(1);
    let doctor = || Report::of(&sandbox.setup(&["doctor", "--json"]));
    doctor().has("merge", "fail", "core-rules.md:2:1");
    sandbox.script("git commit -qam Example");
    doctor().lacks("merge");
}

#[test]
fn tasks_from_two_clones_get_ids_of_their_own_after_the_merge() {
    let ours = committed(&[]);
    let theirs = clone_of(&ours).installed(&[]);
    let added = [(&ours, "Ours"), (&theirs, "Theirs")]
        .map(|(sandbox, item)| sandbox.runtime(&["backlog", "add", item, "--json"]).json());
    assert_eq!(added[0]["id"], added[1]["id"]);
    ours.write("backlog.json", json!({"tasks": added}).to_string());
    assert_eq!(tasks(&ours), json!([[1, "Ours", "active"], [2, "Theirs", "active"]]));
    ours.runtime(&["backlog", "add", "Third"]).success();
    ours.runtime(&["backlog", "done", "2"]).success();
    assert_eq!(
        tasks(&ours),
        json!([[1, "Ours", "active"], [2, "Theirs", "completed"], [3, "Third", "active"]])
    );
    assert_eq!(ours.read_json("backlog.json")["tasks"][1]["id"], 2);
}
