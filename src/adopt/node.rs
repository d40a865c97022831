//! Chooses among the scripts of a `package.json`.

use serde_json::Value;

use super::packages::{Package, Task};
use super::writing;

/// A proof must end by itself.
const UNFIT_WORDS: [&str; 7] =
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
    let only_judges = |name: &str| !writing::writes(package, &format!("npm run {name}"));
    let name = *names.iter().find(|name| is_usable(scripts, name) && only_judges(name))?;
    let script = format!(" {}", scripts[name].as_str()?);
    let manager = package.and_above().find_map(Package::node_manager).unwrap_or("npm");
    let is_short = matches!((manager, name), ("pnpm", _) | ("npm", "test"))
        || (manager == "yarn" && name != "check");
    let watcher = WATCHERS.iter().find(|(runner, _)| script.contains(&format!(" {runner}")));
    let once = match (watcher.filter(|_| !script.contains("watch")), manager) {
        (None, _) => String::new(),
        (Some((_, flag)), "npm") => format!(" -- {flag}"),
        (Some((_, flag)), _) => format!(" {flag}"),
    };
    Some(format!("{manager}{} {name}{once}", if is_short { "" } else { " run" }))
}

fn is_usable(scripts: &Value, name: &str) -> bool {
    let script = scripts[name].as_str().unwrap_or_default();
    let only_prints = script.starts_with("echo ") && !script.replace("&& exit", "").contains("&&");
    !script.trim().is_empty() && !only_prints && !is_unfit(scripts, script, MOST_SCRIPTS_FOLLOWED)
}

fn is_unfit(scripts: &Value, script: &str, hops: usize) -> bool {
    let words = Vec::from_iter(script.split(' '));
    let runs_unfit_script = |pair: &[&str]| {
        let called =
            scripts[pair[1]].as_str().filter(|_| ["run", "pnpm", "yarn"].contains(&pair[0]));
        called.is_some_and(|called| hops > 0 && is_unfit(scripts, called, hops - 1))
    };
    words.iter().any(|word| UNFIT_WORDS.contains(word))
        // To Jest and to npm, `-w` means something else.
        || (words.contains(&"-w") && ["mocha", "vitest", "ava"].iter().any(|it| words.contains(it)))
        || words.windows(2).any(runs_unfit_script)
}
