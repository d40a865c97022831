//! The team's own rules: their import, their delivery, and when they are due again.

mod delivery;
mod expiry;
mod importing;

use crate::hooks::agent::{Reply, listed};
use crate::support::Sandbox;

const CLIENTS: [&str; 4] = ["claude", "codex", "gemini", "copilot"];

/// The files that a reply lists, relative to the project.
fn asked_for(sandbox: &Sandbox, reply: &Reply) -> String {
    let message = reply.denial().unwrap_or_else(|| reply.context());
    let mut names = Vec::new();
    for path in listed(&message) {
        let relative = path.strip_prefix(&sandbox.project).unwrap();
        names.push(relative.to_string_lossy().replace('\\', "/"));
    }
    names.join(" ")
}
