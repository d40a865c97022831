//! A client's own search tool is held just when it may print from a guarded file.

use serde_json::{Value, json};

use super::answer;
use crate::hooks::committed;
use crate::support::{Sandbox, assert_contains, assert_lacks};

const HELD: bool = true;
const PASSES: bool = false;

/// `.env` and `local.key` are ignored, and the others are tracked.
fn with_secrets() -> Sandbox {
    let sandbox = committed("guards: [{read: ['.env*', '*.key', '**/secret/**']}]");
    sandbox.write(".gitignore", ".env\nlocal.key\n.tmp\n").write("src/a.ts", "use(TOKEN, PIN)\n");
    sandbox.write("conf/secret/deep/a.yml", "PIN: hunter2\nnext(line\n").write("conf/b.md", "b\n");
    sandbox.write("app/[id]/secret/a", "ROUTE\n").write("app/i/a", "").commit_all();
    sandbox.write(".env", "TOKEN=hunter2\n").write("local.key", "KEY=hunter2\n");
    sandbox
}

#[track_caller]
fn assert_judged(sandbox: &Sandbox, client: &str, tool: &str, calls: &[(bool, Value)]) {
    for (is_held, input) in calls {
        let answer = answer(sandbox, client, (tool, input.clone()));
        assert_eq!(answer.contains("GUARD: reading"), *is_held, "{client} {input}: {answer}");
    }
}

/// With the argument that makes a tool like Claude Code's print lines.
fn content(mut input: Value) -> Value {
    input["output_mode"] = "content".into();
    input
}

#[test]
fn claude_and_copilot_print_lines_only_when_asked_to() {
    let sandbox = with_secrets();
    let both = [
        (HELD, content(json!({"pattern": "PIN"}))),
        (PASSES, json!({"pattern": "PIN"})),
        (PASSES, json!({"pattern": "TOKEN", "path": ".env", "output_mode": "count"})),
        (PASSES, content(json!({"pattern": "TOKEN"}))),
        (HELD, content(json!({"pattern": "TOKEN", "glob": ".env"}))),
        (HELD, content(json!({"pattern": "TOKEN", "glob": "**/*"}))),
        (HELD, content(json!({"pattern": "TOKEN", "path": ".env"}))),
        (PASSES, content(json!({"pattern": "NOWHERE", "glob": ".env"}))),
        (PASSES, content(json!({"pattern": "pin"}))),
        (HELD, content(json!({"pattern": "pin", "-i": true}))),
        (PASSES, content(json!({"pattern": "PIN.*next"}))),
        (HELD, content(json!({"pattern": "PIN.*next", "multiline": true}))),
        (PASSES, content(json!({"pattern": "PIN", "type": "ts"}))),
        (HELD, content(json!({"pattern": "PIN", "type": "yaml"}))),
        (PASSES, content(json!({"pattern": "PIN", "path": "src"}))),
        (PASSES, content(json!({"pattern": "PIN", "glob": "!a.yml"}))),
        (HELD, content(json!({"pattern": "PIN", "glob": "./conf/**"}))),
        (HELD, content(json!({"pattern": "PIN", "path": "conf", "glob": "secret/**"}))),
        (HELD, content(json!({"pattern": "PIN", "path": "conf", "glob": "conf/secret/**"}))),
        (HELD, content(json!({"pattern": "ROUTE", "path": "app/[id]"}))),
    ];
    assert_judged(&sandbox, "claude", "Grep", &both);
    assert_judged(&sandbox, "copilot", "grep", &both);

    let lists = [
        (HELD, content(json!({"pattern": "KEY", "glob": "*.ts *.key"}))),
        (HELD, content(json!({"pattern": "KEY", "glob": "*.{ts,js},*.key"}))),
        (PASSES, content(json!({"pattern": "KEY", "glob": "*.ts,*.js"}))),
    ];
    assert_judged(&sandbox, "claude", "Grep", &lists);
    let paths = [
        (HELD, content(json!({"pattern": "PIN", "paths": ["src", "conf"]}))),
        (PASSES, content(json!({"pattern": "PIN", "paths": ["src", "app"]}))),
    ];
    assert_judged(&sandbox, "copilot", "rg", &paths);
}

#[test]
fn no_glob_of_geminis_brings_back_an_ignored_file() {
    let sandbox = with_secrets();
    let calls = [
        (HELD, json!({"pattern": "pin", "dir_path": "conf/secret"})),
        (HELD, json!({"pattern": "pin", "dir_path": "con%66"})),
        (PASSES, json!({"pattern": "pin", "names_only": true})),
        (PASSES, json!({"pattern": "pin", "include_pattern": "*.ts"})),
        (HELD, json!({"pattern": "pin", "include_pattern": "conf"})),
        (HELD, json!({"pattern": "pin", "include_pattern": "conf/*.yml"})),
        (PASSES, json!({"pattern": "TOKEN", "include_pattern": "**/*"})),
        (HELD, json!({"pattern": "TOKEN", "no_ignore": true})),
        (HELD, json!({"pattern": "(?:NOWHERE|KEY)"})),
        (HELD, json!({"pattern": "next(", "fixed_strings": true})),
        (PASSES, json!({"pattern": "use(", "fixed_strings": true})),
    ];
    assert_judged(&sandbox, "gemini", "grep_search", &calls);
    assert_judged(&sandbox, "gemini", "search_file_content", &calls[..1]);
}

#[test]
fn reading_many_files_is_held_if_one_is_guarded() {
    let sandbox = with_secrets();
    let with_ignored = json!({"respect_git_ignore": false});
    let calls = [
        (HELD, json!({"include": ["src/a.ts", "local.key"]})),
        (HELD, json!({"include": ["**/*.YML"]})),
        (HELD, json!({"include": ["./conf/"]})),
        (PASSES, json!({"include": ["*.yml", "src/**"]})),
        (PASSES, json!({"include": ["conf/**"], "exclude": ["conf/secret/**"]})),
        (PASSES, json!({"include": ["*.key"]})),
        (HELD, json!({"include": ["*.key"], "file_filtering_options": with_ignored})),
        (PASSES, json!({"include": []})),
    ];
    assert_judged(&sandbox, "gemini", "read_many_files", &calls);
}

#[test]
fn the_other_tools_are_read_by_their_own_arguments() {
    let sandbox = with_secrets();
    let qwen = [
        (HELD, json!({"pattern": "token", "glob": ".env"})),
        (HELD, json!({"pattern": "route", "path": r"app/\[id\]"})),
        (PASSES, json!({"pattern": "token"})),
    ];
    assert_judged(&sandbox, "qwen", "grep_search", &qwen);

    let pi = [
        (HELD, json!({"pattern": "PIN", "path": "@conf"})),
        (HELD, json!({"pattern": "pin", "ignoreCase": true})),
        (PASSES, json!({"pattern": "P.N", "literal": true})),
        (PASSES, json!({"pattern": "PIN", "path": "conf/b.md"})),
    ];
    assert_judged(&sandbox, "pi", "grep", &pi);

    let opencode = [
        (HELD, json!({"pattern": "KEY", "include": "*.key"})),
        (HELD, json!({"pattern": "pin", "caseSensitive": false})),
        (HELD, json!({"pattern": "pin", "ignoreCase": true})),
        (HELD, json!({"pattern": "PIN", "path": "conf/b.md"})),
        (PASSES, json!({"pattern": "pin"})),
        (PASSES, json!({"pattern": "use(", "literal": true})),
    ];
    assert_judged(&sandbox, "opencode", "grep", &opencode);
    assert_judged(&sandbox, "kilo", "grep", &opencode[..3]);

    let custom = [
        (HELD, json!({"pattern": "PIN"})),
        (PASSES, json!({"pattern": "PIN", "output_mode": "count"})),
    ];
    assert_judged(&sandbox, "custom", "Grep", &custom);

    let cursor = [
        (HELD, json!({"pattern": "pin", "file_path": sandbox.path("conf")})),
        (HELD, json!({"pattern": "KEY", "glob": "*.KEY"})),
        (PASSES, json!({"pattern": "PIN", "file_path": sandbox.path("src")})),
        (PASSES, json!({"pattern": "PIN", "output_mode": "files_with_matches"})),
    ];
    assert_judged(&sandbox, "cursor", "Grep", &cursor);

    let vscode = [
        (HELD, json!({"query": "p.n", "isRegexp": false, "includePattern": "deep/"})),
        (HELD, json!({"query": "PIN", "includePattern": sandbox.path("conf")})),
        (HELD, json!({"query": "TOKEN", "includeIgnoredFiles": true})),
        (PASSES, json!({"query": "TOKEN"})),
        (PASSES, json!({"query": "PIN", "includePattern": "src/**"})),
    ];
    assert_judged(&sandbox, "vscode", "grep_search", &vscode);
}

#[test]
fn the_denial_names_the_files_and_no_flag() {
    let sandbox = with_secrets();
    let denial =
        answer(&sandbox, "pi", ("grep", json!({"pattern": "=|: ", "glob": "*.{key,yml}"})));
    assert_contains(&denial, "with a narrower path or glob, which leaves out a.yml, local.key");
    assert_lacks(&denial, "--glob");
    assert_lacks(&denial, "hunter2");
}
