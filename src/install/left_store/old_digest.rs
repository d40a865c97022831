//! Reads the `left_database` of an install record that version 0.1.0 wrote.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::git;
use ghost_runtime::base::text::sha256_hex;
use ghost_runtime::project::{INSTALL_RECORD, Project};
use ghost_runtime::settings::store::Contents;
use serde_json::{Value, json};

use super::entries::Kind;

/// `contents` has the settings as the database stores them.
pub fn of(contents: &Contents) -> String {
    let mut parts = Vec::new();
    for rule in &contents.rules {
        parts.push(json!([rule.name, rule.source, rule.content, rule.triggers, rule.active]));
    }
    for stored in &contents.checks {
        parts.push(json!([stored.check.name, stored.check.command, stored.active]));
    }
    for task in &contents.tasks {
        parts.push(json!([task.item, task.status]));
    }
    parts.push(json!([contents.settings, contents.handoffs.len()]));
    sha256_hex(Value::from(parts).to_string())
}

/// The fields that the digest covers, and those that follow from them or have no YAML form.
pub fn settled_fields(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Rule => &["source", "content", "triggers", "active", "category"],
        Kind::Check => &["command", "active"],
        Kind::Setting => &["value"],
        Kind::Task => &["status", "completed_at"],
        Kind::Handoff => &[],
    }
}

/// Whether git shows the database to be what it was in the commit that recorded `digest`.
pub fn is_as_committed(
    environment: &Environment,
    project: &Project,
    database: &str,
    digest: &str,
) -> bool {
    let ask = |arguments: &[&str]| {
        let answer = git::answer(environment, &project.root, arguments, "").ok()?;
        answer.lines().next().map(str::to_owned)
    };
    let search = format!("-S{digest}");
    let Some(commit) = ask(&["log", "-1", "--format=%H", &search, "--", INSTALL_RECORD]) else {
        return false;
    };
    // In a shallow clone, the oldest commit seems to have brought everything.
    if ask(&["rev-parse", "--is-shallow-repository"]).as_deref() != Some("false") {
        return false;
    }
    let at_the_move = ask(&["rev-parse", "--verify", &format!("{commit}:./{database}")]);
    at_the_move.is_some() && at_the_move == ask(&["hash-object", "--no-filters", "--", database])
}
