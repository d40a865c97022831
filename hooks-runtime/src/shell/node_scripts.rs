//! Which scripts of a `package.json` a command runs.

use serde_json::Value;

use super::{Command, is_among};
use crate::base::text::up_to;

const MANAGERS: &str = "npm pnpm yarn bun";
/// These run the scripts that their operands name, in one package.
const SCRIPT_RUNNERS: &str = "run-s run-p npm-run-all npm-run-all2 concurrently";
/// These run them in any package, as a package manager does with one of the words that follow.
const WORKSPACE_RUNNERS: &str = "turbo lerna nx moon wsrun";
const WORKSPACE_WORDS: &str = "-r --recursive -F --filter workspace workspaces --workspace --workspaces -w -ws --ws --prefix --cwd -C";

/// Whose scripts the words of a command may name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Package,
    Workspace,
}

pub fn scope(command: &Command) -> Option<Scope> {
    let has =
        |list| command.words_after_program().iter().any(|word| is_among(up_to(word, &['=']), list));
    let is_manager = is_among(&command.program, MANAGERS);
    if is_among(&command.program, WORKSPACE_RUNNERS) || (is_manager && has(WORKSPACE_WORDS)) {
        Some(Scope::Workspace)
    } else if is_manager || is_among(&command.program, SCRIPT_RUNNERS) || has("--run") {
        Some(Scope::Package)
    } else {
        None
    }
}

/// Whether a command for a workspace may run in several packages, and stop at the first that fails. npm goes on.
pub fn stops_among_packages(command: &Command) -> bool {
    let is_for_many = |word: &String| {
        is_among(word, "-r --recursive workspaces") || word.contains('*') || word.contains("...")
    };
    is_among(&command.program, WORKSPACE_RUNNERS)
        || (command.program != "npm" && command.words_after_program().iter().any(is_for_many))
}

/// Whether `word` makes the script `name` run. It may be a glob, and npm runs those with `pre` and `post` before their
/// names too.
pub fn starts(word: &str, name: &str) -> bool {
    let wanted = script_name(word);
    let mut names = ["", "pre", "post"].into_iter().filter_map(|hook| name.strip_prefix(hook));
    names.any(|name| names_script(wanted, name))
}

/// The shell that the script `name` of a manifest runs, with what Wireit does for it.
pub fn commands(manifest: &Value, name: &str) -> Vec<String> {
    let task = &manifest["wireit"][name];
    let before = task["dependencies"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut commands: Vec<_> = before.map(|name| format!("npm run {name}")).collect();
    commands.extend(task["command"].as_str().map(str::to_owned));
    commands.extend(manifest["scripts"][name].as_str().map(str::to_owned));
    commands
}

/// The name in `npm:NAME`, as `concurrently` takes it, or in Nx's `--target=NAME`, or else the word itself.
fn script_name(word: &str) -> &str {
    MANAGERS
        .split(' ')
        .find_map(|manager| word.strip_prefix(manager)?.strip_prefix(':'))
        .or(word.strip_prefix("--target="))
        .unwrap_or(word)
}

/// `wanted` is a name, a list of names, a glob, or pnpm's `/regex/`.
fn names_script(wanted: &str, name: &str) -> bool {
    let start = up_to(wanted.trim_start_matches(['/', '^']), &['*', '.', '(', '/']);
    let is_pattern = wanted.contains('*') || wanted.starts_with('/');
    wanted.split(',').any(|one| one == name)
        || (is_pattern && !start.is_empty() && name.starts_with(start))
}
