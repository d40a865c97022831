//! Undo, on an install with the defaults and beside the user's uncommitted work.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use ghost_runtime::agents::live::Call;
use ghost_runtime::base::text::one_line;
use serde_json::json;

use super::harness::*;
use crate::support::{assert_contains, assert_lacks};

const EDITED: &str = "src/edited.txt";
const STAGED: &str = "src/staged.txt";
const UNTRACKED: &str = "src/tool";
const NOTES: &str = "notes.txt";
/// Committed, and not changed by the user.
const CLEAN: &str = "docs/clean.txt";

/// The committed script `tidy` destroys the work in `src`, which no hook can tell from `sh tidy`.
fn with_uncommitted_work(client: &'static str) -> Trial {
    let trial = Trial::new(client);
    let sandbox = &trial.sandbox;
    for name in [EDITED, STAGED, CLEAN] {
        sandbox.write(name, "committed\n");
    }
    let script = format!("git show HEAD:{EDITED} > {EDITED}; rm {STAGED} {UNTRACKED}");
    sandbox.write("tidy", script).commit_all();

    sandbox.write(EDITED, "committed\nan edit\r\nwith no last newline");
    sandbox.write(STAGED, "committed\na staged edit\n").git(&["add", STAGED]).success();
    sandbox
        .write(UNTRACKED, b"#!/bin/sh\n\xff\xfe\x00\x80")
        .script(&format!("chmod 755 {UNTRACKED}"));
    sandbox.write(NOTES, "Ask about the invoice.\n");
    trial
}

#[derive(Debug, PartialEq)]
struct Work {
    /// The mode and the bytes of each of the user's files that is there.
    files: BTreeMap<&'static str, (u32, Vec<u8>)>,
    status: String,
}

fn work_in(trial: &Trial) -> Work {
    let mut files = BTreeMap::new();
    for name in [EDITED, STAGED, UNTRACKED, NOTES] {
        let path = trial.sandbox.path(name);
        if path.exists() {
            let mode = path.metadata().unwrap().permissions().mode();
            files.insert(name, (mode, fs::read(path).unwrap()));
        }
    }
    Work { files, status: trial.sandbox.git(&["status", "--porcelain"]).success().stdout }
}

/// Some clients change no file that the model has not read.
fn read(trial: &Trial, name: &str) -> Step {
    call(Call::Read(trial.sandbox.path(name).display().to_string()))
}

/// Replaces the line `old` with the client's own tool.
fn edit(trial: &Trial, name: &str, old: &str, new: &str) -> Step {
    let path = trial.sandbox.path(name);
    let replacement = json!({"file_path": path, "old_string": old, "new_string": new});
    call(match trial.client {
        "claude" => Call::Tool("Edit", replacement),
        "codex" => patch(&format!("*** Update File: {name}\n@@\n-{old}\n+{new}")),
        "gemini" => Call::Tool(
            "replace",
            json!({"file_path": path, "old_string": old, "new_string": new, "instruction": "Edit"}),
        ),
        "qwen" => Call::Tool("edit", replacement),
        "opencode" | "kilo" => {
            Call::Tool("edit", json!({"filePath": name, "oldString": old, "newString": new}))
        }
        "opencode2" => {
            Call::Tool("edit", json!({"path": name, "oldString": old, "newString": new}))
        }
        "pi" => {
            Call::Tool("edit", json!({"path": name, "edits": [{"oldText": old, "newText": new}]}))
        }
        _ => Call::Tool("edit", json!({"path": path, "old_str": old, "new_str": new})),
    })
}

fn patch(body: &str) -> Call {
    Call::Tool("apply_patch", json!(format!("*** Begin Patch\n{body}\n*** End Patch")))
}

on_clients!(a_sweep_runs_over_the_agents_scraps_and_is_held_over_the_users_work);
fn a_sweep_runs_over_the_agents_scraps_and_is_held_over_the_users_work(client: &'static str) {
    let trial = with_uncommitted_work(client);
    let before = work_in(&trial);
    let talk = trial.run(through_the_gate([
        shell("mkdir scratch && echo one > scratch/by-shell"),
        write(&trial, "scratch/by-tool", "two"),
        read(&trial, CLEAN),
        edit(&trial, CLEAN, "committed", "an experiment"),
        shell(format!("grep -r . scratch {CLEAN}")),
        // Codex has a rule of its own against `rm -f`, which it applies after our hook.
        shell(if client == "codex" { "rm -r scratch" } else { "rm -rf scratch" }),
        shell(format!("git checkout -- {CLEAN}")),
        shell("git checkout -- ."),
        shell("rm -rf src"),
    ]));
    // The scraps were there, and now only the user's work is.
    for scrap in ["by-shell:one", "by-tool:two", "clean.txt:an experiment"] {
        assert_contains(talk.answer_to(6), scrap);
    }
    assert_eq!(work_in(&trial), before);

    // The two holds are all that we said, and there is one request for each step and for the stop.
    assert_eq!(talk.times_told("UNDO:"), 2);
    assert_eq!(talk.times_told("ghost-setup: "), 0);
    assert_eq!(talk.0.requests.len(), 12);
    assert_held(client, talk.answer_to(9), EDITED);
    assert_held(client, talk.answer_to(10), &[EDITED, STAGED, UNTRACKED].join(", "));
    assert_lacks(&trial.sandbox.runtime(&["log"]).success().stdout, "ghost-setup: ");
    assert_contains(&trial.sandbox.runtime(&["report"]).success().stdout, "NO CHANGES");
}

#[track_caller]
fn assert_held(client: &str, answer: &str, files: &str) {
    assert_contains(
        answer,
        "UNDO: this call would destroy uncommitted work from before this turn.",
    );
    assert_contains(answer, &format!("The work is in {files}."));
    let way_on = match client {
        // These ask the user. Headless there is nobody to say yes, and the model gets the question.
        "claude" | "copilot" | "qwen" => "If you allow it",
        _ => "Name the files that you mean one by one, or stash the work first",
    };
    assert_contains(answer, way_on);
}

on_clients!(work_lost_to_a_tool_or_a_script_is_named_and_comes_back);
fn work_lost_to_a_tool_or_a_script_is_named_and_comes_back(client: &'static str) {
    let trial = with_uncommitted_work(client);
    let before = work_in(&trial);
    let destroy_notes = match client {
        "codex" => call(patch(&format!("*** Delete File: {NOTES}"))),
        // Its `create` overwrites nothing.
        "copilot" => shell(format!("echo Nothing. > {NOTES}")),
        _ => write(&trial, NOTES, "Nothing."),
    };
    let talk = trial.run(through_the_gate([read(&trial, NOTES), destroy_notes, shell("sh tidy")]));
    assert_contains(talk.answer_to(3), &format!("this call destroys what was in {NOTES}"));
    assert_contains(talk.answer_to(3), "A copy is kept");
    assert_eq!(talk.0.requests.len(), 6, "a loss does not send the agent back");
    let after = work_in(&trial);
    for (name, file) in &before.files {
        assert_ne!(after.files.get(name), Some(file), "{name} was not destroyed");
    }

    // The staged edit is no loss, since the index still holds it.
    let loss = format!("uncommitted work in {NOTES}, {EDITED}, {UNTRACKED} is gone");
    let notice = format!("{loss}; \"ghost-runtime undo\" brings it back");
    assert_contains(&trial.sandbox.runtime(&["log"]).success().stdout, &notice);
    // `claude --print`, `codex exec` and the `run` of OpenCode 2 print no hook's notice.
    if !["claude", "codex", "opencode2"].contains(&client) {
        assert_contains(&one_line(&talk.0.output), &notice);
    }
    assert_contains(&trial.sandbox.runtime(&["report"]).success().stdout, &loss);

    trial.sandbox.runtime(&["undo", "--yes"]).success();
    assert_eq!(work_in(&trial), before);
    assert_lacks(&trial.sandbox.runtime(&["report"]).success().stdout, "is gone");
}
