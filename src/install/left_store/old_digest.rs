//! Reads the `left_database` of an install record that version 0.1.0 wrote.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::git;
use ghost_runtime::base::text::sha256_hex;
use ghost_runtime::project::{INSTALL_RECORD, Project};
use ghost_runtime::settings::Contents;
use serde_json::{Value, json};

use super::entries::Kind;

/// `contents` has the settings as the database stores them.
pub fn of(contents: &Contents) -> String {
    let mut parts = Vec::new();
    for rule in &contents.rules {
        parts.push(json!([
            rule.name,
            rule.written_source(),
            rule.written_content(),
            rule.triggers,
            rule.active
        ]));
    }
    for check in &contents.checks {
        parts.push(json!([check.name, check.command, check.active]));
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
    let search = format!("-S{digest}");
    let log = ["log", "-1", "--format=%H", &search, "--", INSTALL_RECORD];
    let Some(commit) = ask_git(environment, project, &log) else { return false };

    // In a shallow clone, the oldest commit seems to have brought everything.
    let is_shallow = ask_git(environment, project, &["rev-parse", "--is-shallow-repository"]);
    if is_shallow.as_deref() != Some("false") {
        return false;
    }

    let committed = format!("{commit}:./{database}");
    let Some(at_the_move) = ask_git(environment, project, &["rev-parse", "--verify", &committed])
    else {
        return false;
    };
    let now = ask_git(environment, project, &["hash-object", "--no-filters", "--", database]);
    now == Some(at_the_move)
}

/// The first line of git's answer. Without one nothing is shown, and the stores are compared entry by entry.
fn ask_git(environment: &Environment, project: &Project, arguments: &[&str]) -> Option<String> {
    let answer = git::answer(environment, &project.root, arguments, "").ok()?;
    answer.lines().next().map(str::to_owned)
}
