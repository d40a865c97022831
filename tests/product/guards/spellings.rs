//! A guard holds for every file that a client may take a tool's path to mean.

use serde_json::{Value, json};

use super::answer;
use crate::hooks::committed;
use crate::support::Sandbox;

const GUARDS: &str = "guards:
  - edit: ['@types/**', gen/**, 'my docs/**', '*.lock']
  - read: ['.env*', '@keys/**', 'Ann\u{2019}s key', \"at 1\u{202f}PM.txt\"]
";

fn guarded() -> Sandbox {
    let sandbox = committed(GUARDS);
    for name in [".env", "@keys/id", "Ann\u{2019}s key", "at 1\u{202f}PM.txt", "gen/deep/api.ts"] {
        sandbox.write(name, "old\n");
    }
    sandbox.commit_all();
    sandbox
}

fn write(client: &str, path: &str) -> (&'static str, Value) {
    match client {
        "claude" => ("Write", json!({"file_path": path, "content": "new"})),
        "gemini" | "qwen" => ("write_file", json!({"file_path": path, "content": "new"})),
        "copilot" => ("create", json!({"path": path, "file_text": "new"})),
        _ => ("write", json!({"path": path, "content": "new"})),
    }
}

#[test]
fn an_edit_is_held_under_each_spelling_that_its_client_understands() {
    let sandbox = guarded();
    let url = format!("file://{}", sandbox.project.display());
    for (client, path, is_held) in [
        ("pi", "@types/a.d.ts", true),
        ("pi", "@gen/a", true),
        ("pi", "./@gen/a", false),
        ("pi", "@src/a", false),
        ("pi", "my\u{a0}docs/a", true),
        ("pi", &format!("{url}/my%20docs/a"), true),
        ("pi", &format!("@{url}/gen/a"), true),
        ("pi", &format!("{url}/src/a"), false),
        ("pi", "~/uv.lock", false),
        ("claude", " gen/a\n", true),
        ("claude", "@gen/a", false),
        ("claude", "my%20docs/a", false),
        ("claude", "~/uv.lock", false),
        ("copilot", "~/../gen/a", true),
        ("qwen", r" my\ docs/a", true),
        ("qwen", r"\gen/a", false),
        ("gemini", "@gen/a", true),
        ("gemini", "@/gen/a", true),
        ("gemini", "@types/a.d.ts", true),
        ("gemini", "my%20docs/a", true),
        ("gemini", "g\0en/a", true),
        ("gemini", "api.ts", false),
    ] {
        let answer = answer(&sandbox, client, write(client, path));
        assert_eq!(answer.contains("GUARD:"), is_held, "{client} {path:?}: {answer}");
    }
}

#[test]
fn gemini_keeps_the_at_sign_of_a_folder_that_has_one() {
    let sandbox = guarded();
    sandbox.write("@gen/keep", "");
    assert!(!answer(&sandbox, "gemini", write("gemini", "@gen/a")).contains("GUARD:"));
}

#[test]
fn a_replacement_is_held_for_the_file_that_gemini_would_find() {
    let sandbox = guarded();
    let is_held = |path: &str| {
        let input = json!({"file_path": path, "old_string": "old", "new_string": "new"});
        answer(&sandbox, "gemini", ("replace", input)).contains("It matched: gen/deep/api.ts")
    };
    assert!(is_held("api.ts"));
    assert!(is_held("@deep/api.ts"));
    assert!(!is_held("pi.ts"));

    sandbox.write("api.ts", "old\n");
    assert!(!is_held("api.ts"));
}

#[test]
fn a_read_is_held_for_the_meanings_that_exist() {
    let sandbox = guarded();
    sandbox.write("@.env.md", "About the variables.\n");
    for (path, is_held) in [
        ("@.env", true),
        ("@keys/id", true),
        ("Ann's key", true),
        ("at 1 PM.txt", true),
        ("@.env.md", false),
    ] {
        let answer = answer(&sandbox, "pi", ("read", json!({ "path": path })));
        assert_eq!(answer.contains("GUARD:"), is_held, "{path}: {answer}");
    }
}
