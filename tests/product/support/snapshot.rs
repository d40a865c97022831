//! Renders all that a command or a hook printed, for `insta::assert_snapshot!`.
//!
//! What differs between runs becomes a placeholder in brackets. A pattern replaces only the value,
//! so that a change of wording or of format still shows.
//!
//! After a change of wording, run `cargo insta test --review` (from `cargo install cargo-insta`), or correct the text
//! in the test from the diff that the failure prints.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde_json::{Value, json};

use super::{Ran, Sandbox};

const PLACEHOLDERS: &[(&str, &str)] = &[
    (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "[UTC TIME]"),
    (r"/\d{4}-\d\d-\d\dT\d{6}Z(-\d+)?/", "/[RUN]/"),
    (r"Time: \d{4}-\d\d-\d\d \d\d:\d\d", "Time: [LOCAL TIME]"),
    (r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "[LOCAL TIME]"),
    (r"\d{4}-\d\d-\d\d", "[DATE]"),
    (r"\b[0-9a-f]{13}\b", "[POINT]"),
    (r#""tied_at": \d{16}"#, r#""tied_at": [MICROSECONDS]"#),
    (r"\d+\.\d s\)", "[N] s)"),
    (r", \d+\.\d s each", ", [N] s each"),
    (r#""seconds": \d+\.\d+"#, r#""seconds": [N]"#),
    (r"\d+ MB free", "[N] MB free"),
    (r"\b[0-9a-f]{64}\b", "[SHA-256]"),
    (r"\b[0-9a-f]{40}\b", "[COMMIT]"),
    (r"\b[0-9a-f]{7}(  |\*\*:)", "[SHORT COMMIT]$1"),
    (r"-[0-9a-f]{16}/", "-[PATH DIGEST]/"),
    (concat!("(version|runtime) ", env!("CARGO_PKG_VERSION")), "$1 [VERSION]"),
];

static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    PLACEHOLDERS
        .iter()
        .map(|(pattern, placeholder)| (Regex::new(pattern).unwrap(), *placeholder))
        .collect()
});

impl Sandbox {
    /// Standard output, standard error and the exit code. An empty stream is left out.
    pub fn shown(&self, ran: &Ran) -> String {
        let stdout = stream("stdout", &ran.stdout);
        let stderr = stream("stderr", &ran.stderr);
        self.masked(&format!("{stdout}{stderr}----- exit code {}\n", ran.code.unwrap()))
    }

    /// As [`Self::shown`], with a JSON reply laid out so that its texts can be read.
    pub fn shown_as_reply(&self, ran: &Ran) -> String {
        let Ok(reply @ Value::Object(_)) = serde_json::from_str(&ran.stdout) else {
            return self.shown(ran);
        };
        let fields = self.masked(&fields_of("", &reply));
        let rest = Ran { stdout: String::new(), ..ran.clone() };
        format!("----- stdout, as JSON\n{fields}{}", self.shown(&rest))
    }

    /// Runs each line as a command of the runtime, and shows it with its outcome.
    #[track_caller]
    pub fn transcript(&self, lines: &[&str]) -> String {
        let mut parts = Vec::new();
        for line in lines {
            let words = shlex::split(line).unwrap();
            let arguments: Vec<&str> = words.iter().map(String::as_str).collect();
            let ran = self.runtime(&arguments);
            parts.push(format!("$ ghost-runtime {line}\n{}", self.shown(&ran)));
        }
        parts.join("\n")
    }

    /// `text` with a placeholder for all that differs between runs.
    pub fn masked(&self, text: &str) -> String {
        let mut text = with_placeholder(text, &self.project, "[PROJECT]");
        text = with_placeholder(&text, &self.home, "[HOME]");
        if cfg!(windows) {
            text = with_forward_slashes(&text);
        }
        for (pattern, placeholder) in PATTERNS.iter() {
            text = pattern.replace_all(&text, *placeholder).into_owned();
        }
        text
    }
}

fn stream(name: &str, text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else if text.ends_with('\n') {
        format!("----- {name}\n{text}")
    } else {
        format!("----- {name}, with no final newline\n{text}\n")
    }
}

/// One entry for each value, under its dotted key. A text that holds a space is written out below.
fn fields_of(key: &str, value: &Value) -> String {
    let mut shown = String::new();
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (name, field) in fields {
                let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
                shown += &fields_of(&key, field);
            }
        }
        Value::String(text) if text.contains(char::is_whitespace) => {
            shown += &format!("{key}:\n");
            for line in text.split('\n') {
                let gap = if line.is_empty() { "" } else { " " };
                shown += &format!("  |{gap}{line}\n");
            }
        }
        _ => shown += &format!("{key}: {value}\n"),
    }
    shown
}

/// Also replaces the folder as JSON spells it.
fn with_placeholder(text: &str, folder: &Path, placeholder: &str) -> String {
    let in_json = json!(folder).to_string();
    text.replace(folder.to_str().unwrap(), placeholder)
        .replace(in_json.trim_matches('"'), placeholder)
}

/// Changes only the paths that begin with a placeholder.
fn with_forward_slashes(text: &str) -> String {
    let paths = Regex::new(r#"\[(PROJECT|HOME)\][^\s"]*"#).unwrap();
    paths
        .replace_all(text, |path: &Captures| path[0].replace(r"\\", "/").replace('\\', "/"))
        .into_owned()
}

#[test]
fn only_the_backslashes_of_a_scratch_path_are_turned() {
    assert_eq!(
        with_forward_slashes(r#"[PROJECT]\a\b.md, "[HOME]\\c" and log\("#),
        r#"[PROJECT]/a/b.md, "[HOME]/c" and log\("#
    );
}
