//! The text of a plugin: the pipe that all share, and then the part that knows one client.

use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::setup::{Scope, TIMEOUT_SECONDS};

const PIPE: &str = include_str!("../../templates/plugins/pipe.js");
const CLIENTS: [(&str, &str); 2] = [
    ("opencode.js", include_str!("../../templates/plugins/opencode.js")),
    ("pi.js", include_str!("../../templates/plugins/pi.js")),
];

/// `None` for an agent that is not wired by a plugin.
pub fn text(agent: &Agent, scope: Scope) -> Option<String> {
    let plugin = agent.setup.plugin()?;
    let (_, client) = CLIENTS.iter().find(|(name, _)| *name == plugin.template)?;
    // The two become one file, and a client may take anything that it exports for a plugin.
    let (_import_of_pipe, client) = client.split_once('\n')?;
    let pipe = PIPE
        .replace("\nexport ", "\n")
        .replace("{{agent}}", agent.id)
        .replace("{{options}}", &scope.options().join(" "))
        .replace("Number(\"{{deadline}}\")", &TIMEOUT_SECONDS.to_string());
    let code = without_annotations(&(pipe + client));
    // No project's lint settings were written for this file.
    Some(format!("/* eslint-disable */\n{code}"))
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
