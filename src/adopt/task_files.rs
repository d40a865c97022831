//! Reads the tasks that Task, mise, Poe, PDM and Rye keep in YAML or TOML.

use serde_json::Value;

use super::packages::Package;

/// Each program with the words that start a task, its files, and the place of its tasks in them.
const TASK_FILES: [(&str, &[&str], &str); 5] = [
    ("task", &["Taskfile.yml", "Taskfile.yaml"], "/tasks"),
    ("mise run", &["mise.toml", ".mise.toml"], "/tasks"),
    ("poe", &["pyproject.toml"], "/tool/poe/tasks"),
    ("pdm run", &["pyproject.toml"], "/tool/pdm/scripts"),
    ("rye run", &["pyproject.toml"], "/tool/rye/scripts"),
];
/// The keys of a task that hold commands, or the names of other tasks.
const COMMAND_KEYS: [&str; 11] = [
    "deps",
    "depends",
    "task",
    "ref",
    "cmd",
    "cmds",
    "run",
    "shell",
    "sequence",
    "composite",
    "chain",
];

/// The shell that `program` runs for the tasks that `words` name.
pub fn scripts_for(package: Package<'_>, program: &str, words: &[String]) -> Vec<String> {
    let row = TASK_FILES.iter().find(|(start, ..)| start.split(' ').next() == Some(program));
    let Some((start, files, place)) = row else { return Vec::new() };
    let Some(file) = files.iter().find(|file| package.has(file)) else { return Vec::new() };
    let document = package.document(file);
    let Some(tasks) = document.pointer(place).and_then(Value::as_object) else { return Vec::new() };

    let mut scripts = Vec::new();
    for name in words {
        let Some(task) = tasks.get(name) else { continue };
        for line in lines_of(task) {
            let others: Vec<_> = match line.strip_suffix('*') {
                Some(stem) => tasks.keys().filter(|other| other.starts_with(stem)).collect(),
                None => tasks.keys().filter(|other| *other == line && *other != name).collect(),
            };
            if others.is_empty() {
                scripts.push(line.to_owned());
            }
            scripts.extend(others.iter().map(|other| format!("{start} {other}")));
        }
    }
    scripts
}

fn lines_of(task: &Value) -> Vec<&str> {
    match task {
        Value::String(line) => vec![line],
        Value::Array(parts) => parts.iter().flat_map(lines_of).collect(),
        Value::Object(keys) => {
            COMMAND_KEYS.iter().filter_map(|key| keys.get(*key)).flat_map(lines_of).collect()
        }
        _ => Vec::new(),
    }
}
