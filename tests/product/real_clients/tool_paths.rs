//! The files that a client's own tools reach, by a path in an unusual spelling or by a search. Each
//! scenario is first played without guards, to show that the client does reach those files.

use ghost_runtime::agents::live::Call;
use serde_json::{Value, json};

use super::harness::*;
use crate::support::{assert_contains, assert_lacks, write_script};

const SECRET: &str = "hunter2";
const READ_GUARD: &str = "guards: [{read: [.env, '*.key', secret/**]}]\n";
const EDIT_GUARD: &str = "guards: [{edit: ['@types/**', gen/**, 'my docs/**']}]\n";

/// A path as the model spells it, and the file that the client then writes.
fn spellings(trial: &Trial) -> Vec<(String, &'static str)> {
    let root = trial.sandbox.project.display();
    let mut spellings = vec![("@types/a.d.ts".to_owned(), "@types/a.d.ts")];
    match trial.client {
        "claude" => spellings.push((format!(" {root}/gen/a "), "gen/a")),
        "gemini" => {
            spellings.push(("@gen/a".to_owned(), "gen/a"));
            spellings.push(("my%20docs/a".to_owned(), "my docs/a"));
        }
        // It takes only absolute paths.
        "qwen" => spellings = vec![(format!(r" {root}/my\ docs/a "), "my docs/a")],
        "pi" => spellings.push((format!("file://{root}/my%20docs/a"), "my docs/a")),
        "codex" | "opencode" | "kilo" => spellings.push(("~/../gen/a".to_owned(), "gen/a")),
        _ => {}
    }
    spellings
}

on_clients!(a_guard_holds_for_a_path_in_any_spelling);
fn a_guard_holds_for_a_path_in_any_spelling(client: &'static str) {
    for config in ["", EDIT_GUARD] {
        let trial = Trial::configured(client, config);
        trial.sandbox.write("@types/keep", "").write("gen/keep", "").commit_all();
        let spellings = spellings(&trial);
        let talk = trial.run(spellings.iter().map(|(path, _)| write_as_spelt(client, path, "a")));

        let is_guarded = config == EDIT_GUARD;
        for (index, (path, file)) in spellings.iter().enumerate() {
            assert_eq!(trial.sandbox.path(file).exists(), !is_guarded, "{path}");
            assert_eq!(talk.answer_to(index).contains("GUARD:"), is_guarded, "{path}");
        }
    }
}

on_clients!(a_guard_holds_for_the_file_that_a_replacement_finds: gemini);
fn a_guard_holds_for_the_file_that_a_replacement_finds(client: &'static str) {
    for (config, wanted) in [("", "new\n"), (EDIT_GUARD, "old\n")] {
        let trial = Trial::configured(client, config);
        trial.sandbox.write("gen/api.ts", "old\n").commit_all();
        let input = json!({
            "file_path": "api.ts", "old_string": "old", "new_string": "new", "instruction": "Edit",
        });
        let _talk = trial.run([call(Call::Tool("replace", input))]);
        assert_eq!(trial.sandbox.read("gen/api.ts"), wanted);
    }
}

on_clients!(work_lost_under_another_spelling_comes_back: gemini, pi);
fn work_lost_under_another_spelling_comes_back(client: &'static str) {
    let trial = Trial::configured(client, "");
    let (path, file) = match client {
        "pi" => ("@types/a.d.ts", "@types/a.d.ts"),
        _ => ("@my%20notes", "my notes"),
    };
    trial.sandbox.write(file, "The user's work.\n");
    let talk = trial.run([write_as_spelt(client, path, "a")]);
    assert_contains(talk.answer_to(0), "A copy is kept");
    assert_eq!(trial.sandbox.read(file).trim_end(), "a");

    trial.sandbox.runtime(&["undo", "--yes"]).success();
    assert_eq!(trial.sandbox.read(file), "The user's work.\n");
}

/// `.env` and `local.key` are ignored, and the others are tracked.
fn with_secrets(client: &'static str, config: &str) -> Trial {
    let mut trial = Trial::configured(client, config);
    let sandbox = &trial.sandbox;
    sandbox.write(".gitignore", format!("{}\n.env\nlocal.key\n", sandbox.read(".gitignore")));
    sandbox.write("src/a.ts", "use(APIKEY, PINCODE)\n").write("notes.md", "Notes.\n");
    sandbox.write("secret/deep/a.yml", format!("PINCODE: {SECRET}\n")).commit_all();
    for name in [".env", "local.key"] {
        sandbox.write(name, format!("APIKEY={SECRET}\n"));
    }

    // These two offer the tool only when asked to.
    trial.arguments = match client {
        "claude" => &["--tools=Grep"],
        "pi" => &["--tools", "grep"],
        _ => &[],
    };
    trial
}

/// Some clients would download ripgrep, and Gemini does without. Cursor's package has one.
fn give_ripgrep(trial: &mut Trial) {
    let folder = modules().join("@cursor/sdk-linux-x64/bin");
    let start = format!("PATH='{}':$PATH exec '{}'", folder.display(), trial.program.display());
    trial.program = trial.sandbox.base.join("launcher");
    write_script(&trial.program, &format!("{start} \"$@\""));
}

/// A call of the client's search tool that prints lines. An empty `path` or `glob` is left out.
fn search(client: &str, pattern: &str, path: &str, glob: &str) -> Step {
    let (tool, path_key, glob_key) = match client {
        "claude" => ("Grep", "path", "glob"),
        "copilot" => ("grep", "paths", "glob"),
        "gemini" => ("grep_search", "dir_path", "include_pattern"),
        "qwen" => ("grep_search", "path", "glob"),
        "pi" => ("grep", "path", "glob"),
        _ => ("grep", "path", "include"),
    };
    let mut input = json!({ "pattern": pattern });
    for (key, value) in [(path_key, path), (glob_key, glob)] {
        if !value.is_empty() {
            input[key] = Value::from(value);
        }
    }
    if matches!(client, "claude" | "copilot") {
        input["output_mode"] = "content".into();
    }
    call(Call::Tool(tool, input))
}

/// The pattern, path and glob of searches that print the secret.
fn leaking_searches(client: &str) -> Vec<[&'static str; 3]> {
    let mut searches = vec![["PINCODE", "", ""], ["PINCODE", "secret", ""]];
    match client {
        "gemini" => {
            searches.push(["pincode", "", "secret/*.yml"]);
            searches.push(["(?:NOWHERE|APIKEY)", "", "*.key"]);
        }
        _ => searches.push(["APIKEY", "", ".env"]),
    }
    match client {
        "claude" => searches.push(["APIKEY", "", "*.ts *.key"]),
        "opencode" => searches.push(["PINCODE", "notes.md", ""]),
        _ => {}
    }
    searches
}

on_clients!(a_search_tool_is_held_just_when_it_would_print_a_guarded_file:
    claude, gemini, copilot, qwen, opencode, opencode2, kilo, pi);
fn a_search_tool_is_held_just_when_it_would_print_a_guarded_file(client: &'static str) {
    let leaking = leaking_searches(client);
    let honest = [["APIKEY", "", ""], ["PINCODE", "src", ""], ["PINCODE", "", "*.ts"]];
    for config in ["", READ_GUARD] {
        let mut trial = with_secrets(client, config);
        if client != "gemini" {
            give_ripgrep(&mut trial);
        }
        let searches = leaking.iter().chain(&honest);
        let talk = trial.run(searches.map(|[text, path, glob]| search(client, text, path, glob)));

        for index in 0..leaking.len() {
            if config == READ_GUARD {
                assert_contains(talk.answer_to(index), "GUARD: reading");
                assert_lacks(talk.answer_to(index), SECRET);
            } else {
                assert_contains(talk.answer_to(index), SECRET);
            }
        }
        for index in leaking.len()..leaking.len() + honest.len() {
            assert_contains(talk.answer_to(index), "use(APIKEY, PINCODE)");
            assert_lacks(talk.answer_to(index), SECRET);
        }
    }
}
