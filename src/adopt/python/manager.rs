//! Starts a tool through the project's package manager, if it has one.

use ghost_runtime::base::text::shell_word;
use ghost_runtime::shell::recipes::TaskRunner;
use toml::Value;

use super::requirements::{Source, sources_of};
use super::{setting, tool_table};
use crate::adopt::packages::Package;

/// These parts of `[tool.pdm]` are for its build backend, which works with any manager.
const PDM_BACKEND: [&str; 2] = ["build", "version"];
/// Where several groups or extras bring a tool, the first of these is the likeliest to bring all that it needs.
const FOR_TESTS: [&str; 4] = ["test", "tests", "testing", "dev"];
const FOR_CHECKS: [&str; 5] = ["typing", "types", "mypy", "lint", "dev"];

/// `command` as it must be run in `package`. `tool` is the dependency that it needs.
pub fn launch(package: Package<'_>, tool: &str, command: &str) -> String {
    // A workspace's lock file speaks for its members, whatever their own tables say.
    let locked = package.and_above().find_map(|top| Some((top.locked_python_manager()?, top)));
    let manager =
        locked.or_else(|| package.and_above().find_map(|top| Some((declared(top)?, top))));
    match manager {
        None => command.to_owned(),
        Some(("uv", top)) => format!("uv run{}{} {command}", locking(top), choosing(package, tool)),
        Some((name, _)) => format!("{name} run {command}"),
    }
}

fn declared(folder: Package<'_>) -> Option<&'static str> {
    if folder.has("Pipfile") {
        return Some("pipenv");
    }
    if let Some(name) = ["uv", "poetry"].into_iter().find(|name| tool_table(folder, name).is_some())
    {
        return Some(name);
    }
    let Value::Table(pdm) = tool_table(folder, "pdm")? else { return None };
    let is_only_backend =
        !pdm.is_empty() && pdm.keys().all(|key| PDM_BACKEND.contains(&key.as_str()));
    (!is_only_backend).then_some("pdm")
}

/// The option that keeps uv from writing a lock file that git would see. `top` is the folder for that file.
fn locking(top: Package<'_>) -> &'static str {
    if top.names().any(|name| name == "uv.lock") {
        return " --frozen";
    }
    let is_ignored = top.has("uv.lock")
        || top.and_above().any(|folder| {
            let rules = folder.text(".gitignore");
            rules.lines().any(|rule| ["uv.lock", "/uv.lock", "*.lock"].contains(&rule.trim()))
        });
    // `--frozen` fails without the file.
    if is_ignored { "" } else { " --no-sync" }
}

/// The options with which uv installs `tool`.
fn choosing(package: Package<'_>, tool: &str) -> String {
    for folder in package.and_above() {
        let sources = sources_of(folder, tool);
        let preferred: &[&str] = if tool == "pytest" { &FOR_TESTS } else { &FOR_CHECKS };
        let rank = |name: &str| {
            preferred.iter().position(|liked| *liked == name).unwrap_or(preferred.len())
        };
        let best = sources.iter().min_by_key(|source| match source {
            Source::Group(name) | Source::Extra(name) => rank(name),
            Source::Usual => 0,
        });
        let has_all_extras = tool == "pytest" && tests_with_all_extras(folder);
        let option = match best {
            None => continue,
            Some(_) if sources.iter().any(|source| is_default(folder, source)) => String::new(),
            Some(Source::Usual) => String::new(),
            Some(Source::Group(name)) => format!(" --group {}", shell_word(name)),
            // uv refuses `--extra` beside `--all-extras`.
            Some(Source::Extra(_)) if has_all_extras => String::new(),
            Some(Source::Extra(name)) => format!(" --extra {}", shell_word(name)),
        };
        // In a member of a workspace, uv leaves out the tools that the root asks for.
        let scope = if folder.folder == package.folder { "" } else { " --all-packages" };
        let extras = if has_all_extras { " --all-extras" } else { "" };
        return format!("{scope}{extras}{option}");
    }
    String::new()
}

/// Whether the project's own recipes or CI install every extra for the tests, which may then import any of them.
fn tests_with_all_extras(folder: Package<'_>) -> bool {
    let mut files = folder.matching(".github/workflows/*.y*ml");
    for runner in TaskRunner::ALL {
        files.extend(runner.files());
    }
    files.into_iter().any(|file| {
        let text = folder.text(file);
        text.contains("--all-extras") && text.contains("pytest")
    })
}

fn is_default(folder: Package<'_>, source: &Source) -> bool {
    let Source::Group(group) = source else { return *source == Source::Usual };
    match setting(folder, "pyproject.toml", &["tool", "uv", "default-groups"]) {
        None => group == "dev",
        Some(Value::Array(groups)) => groups.iter().any(|name| name.as_str() == Some(group)),
        Some(other) => other.as_str() == Some("all"),
    }
}
