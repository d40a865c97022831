//! Chooses among the scripts of a `package.json`.

use serde_json::Value;

use super::packages::{Package, Task};
use super::writing;

/// A proof must end by itself.
const WAITING_WORDS: [&str; 7] =
    ["--watch", "--watchAll", "--watch=true", "--watchAll=true", "watch", "open", "--ui"];
/// The test runners that watch unless they are told otherwise, each with the flag that tells it.
const WATCHERS: [(&str, &str); 3] = [
    ("react-scripts test", "--watchAll=false"),
    ("craco test", "--watchAll=false"),
    ("ng test", "--watch=false"),
];
const MOST_SCRIPTS_FOLLOWED: usize = 3;

pub fn command(package: Package<'_>, task: Task) -> Option<String> {
    let scripts = &package.package_json()["scripts"];
    let names: &[&str] = match task {
        Task::Test => &["test", "test:ci", "test:run", "test:unit"],
        Task::Lint => &["lint", "lint:check", "check"],
    };
    let name = *names.iter().find(|name| {
        is_usable(scripts, name) && !writing::writes(package, &format!("npm run {name}"))
    })?;

    let manager = package.nearest_node_manager();
    let needs_run = match manager {
        "pnpm" => false,
        "npm" => name != "test",
        "yarn" => name == "check",
        _ => true,
    };
    let mut words = vec![manager];
    if needs_run {
        words.push("run");
    }
    words.push(name);
    if let Some(flag) = flag_against_watching(scripts[name].as_str()?) {
        // Otherwise npm takes the flag for its own.
        if manager == "npm" {
            words.push("--");
        }
        words.push(flag);
    }
    Some(words.join(" "))
}

fn flag_against_watching(script: &str) -> Option<&'static str> {
    if script.contains("watch") {
        return None;
    }
    // The spaces make a runner's name match only from the start of a word.
    let script = format!(" {script}");
    let (_, flag) = WATCHERS.iter().find(|(runner, _)| script.contains(&format!(" {runner}")))?;
    Some(flag)
}

fn is_usable(scripts: &Value, name: &str) -> bool {
    let Some(script) = scripts[name].as_str() else { return false };
    let only_prints = script.starts_with("echo ") && !script.replace("&& exit", "").contains("&&");
    !script.trim().is_empty() && !only_prints && !never_ends(scripts, script, MOST_SCRIPTS_FOLLOWED)
}

/// Whether `script` waits for a person, or one that it calls within `hops` steps does.
fn never_ends(scripts: &Value, script: &str, hops: usize) -> bool {
    let words: Vec<_> = script.split(' ').collect();
    if words.iter().any(|word| WAITING_WORDS.contains(word)) {
        return true;
    }
    // To Jest and to npm, `-w` means something else.
    if words.contains(&"-w")
        && ["mocha", "vitest", "ava"].iter().any(|runner| words.contains(runner))
    {
        return true;
    }
    if hops == 0 {
        return false;
    }

    words
        .windows(2)
        .filter(|pair| ["run", "pnpm", "yarn"].contains(&pair[0]))
        .filter_map(|pair| scripts[pair[1]].as_str())
        .any(|called| never_ends(scripts, called, hops - 1))
}
