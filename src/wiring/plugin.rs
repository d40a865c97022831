//! The text of a plugin: a client's template and the parts that it imports, joined into one file.

use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::setup::{Scope, TIMEOUT_SECONDS};

const PARTS: [(&str, &str); 7] = [
    ("pipe.js", include_str!("../../templates/plugins/pipe.js")),
    ("copies.js", include_str!("../../templates/plugins/copies.js")),
    ("opencode1.js", include_str!("../../templates/plugins/opencode1.js")),
    ("opencode2.js", include_str!("../../templates/plugins/opencode2.js")),
    ("opencode.js", include_str!("../../templates/plugins/opencode.js")),
    ("kilo.js", include_str!("../../templates/plugins/kilo.js")),
    ("pi.js", include_str!("../../templates/plugins/pi.js")),
];

/// `None` for an agent that is not wired by a plugin.
pub fn text(agent: &Agent, scope: Scope) -> Option<String> {
    let mut source = String::new();
    append_part(agent.setup.plugin()?.template, &mut Vec::new(), &mut source)?;
    let source = source
        .replace("{{agent}}", agent.id)
        .replace("{{options}}", &scope.options().join(" "))
        .replace("Number(\"{{deadline}}\")", &TIMEOUT_SECONDS.to_string());
    // No project's lint settings were written for this file.
    Some(format!("/* eslint-disable */\n{}", without_annotations(&source).trim_end()) + "\n")
}

/// Appends the part `name` after the parts that it imports, and each only once.
fn append_part(name: &str, appended: &mut Vec<String>, source: &mut String) -> Option<()> {
    if appended.iter().any(|earlier| earlier == name) {
        return Some(());
    }
    appended.push(name.to_owned());
    let (_, part) = PARTS.iter().find(|(known, _)| *known == name)?;
    for line in part.lines() {
        if let Some((_, imported)) = line.split_once(" from \"./") {
            append_part(imported.strip_suffix("\";")?, appended, source)?;
            continue;
        }
        // A client may take anything that the file exports for a plugin.
        let unexported = line.strip_prefix("export ").filter(|rest| !rest.starts_with("default "));
        *source += unexported.unwrap_or(line);
        source.push('\n');
    }
    source.push('\n');
    Some(())
}

/// The comments that give types are for our own checks, and would only lengthen a team's diff.
fn without_annotations(source: &str) -> String {
    let mut code = String::new();
    let mut is_in_annotation = false;
    for line in source.lines() {
        is_in_annotation |= line.trim_start().starts_with("/**");
        if is_in_annotation {
            is_in_annotation = !line.ends_with("*/");
        } else if !(line.is_empty() && code.ends_with("\n\n")) {
            code += line;
            code.push('\n');
        }
    }
    code
}

/// Whether the two differ at most in what a project's formatter changes.
pub fn is_same_code(one: &[u8], other: &[u8]) -> bool {
    code_bytes(one).eq(code_bytes(other))
}

fn code_bytes(source: &[u8]) -> impl Iterator<Item = &u8> {
    source.iter().filter(|byte| !byte.is_ascii_whitespace() && !b";,'\"()".contains(byte))
}
