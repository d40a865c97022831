//! Finds the commands with which unittest runs all of a package's tests. It passes over any other in silence.

use std::collections::BTreeSet;

use ghost_runtime::base::text::shell_word;

use crate::adopt::packages::{Package, split_folder};

const MOST_COMMANDS: usize = 4;

/// `None` if unittest would miss some of `tests`, which are files.
pub fn commands(package: Package<'_>, tests: &[&str]) -> Option<Vec<String>> {
    let texts: Vec<_> = tests.iter().map(|name| package.text(name)).collect();
    let code = texts.join("\n");
    let uses_unittest = code.contains("unittest") || code.contains("TestCase");
    if !uses_unittest || code.lines().any(|line| needs_pytest(line, &code)) {
        return None;
    }

    let starts: BTreeSet<_> = tests.iter().map(|name| start_for(package, name)).collect();
    if starts.len() > MOST_COMMANDS {
        return None;
    }
    let commands = starts.into_iter().map(|start| {
        let found = tests.iter().filter(|name| start_for(package, name) == start);
        let files: Vec<_> = found.map(|name| split_folder(name).1).collect();
        discovery(start, &files)
    });
    Some(commands.collect())
}

/// Whether the line imports pytest, or begins a test that is in no `TestCase`. `code` is that of all the tests.
fn needs_pytest(line: &str, code: &str) -> bool {
    const STARTS: [&str; 4] = ["def test", "async def test", "import pytest", "from pytest"];
    if STARTS.iter().any(|start| line.starts_with(start)) {
        return true;
    }
    let Some((class, _)) = line.strip_prefix("class ").and_then(|rest| rest.split_once(':')) else {
        return false;
    };
    let name = class.trim_end_matches("(object)").trim_end_matches("()");
    // One that is named again is a mixin or a helper.
    name.starts_with("Test") && !name.contains('(') && code.matches(name).count() == 1
}

/// The highest folder from which the search reaches the file. It enters only folders that are Python packages.
fn start_for<'a>(package: Package<'_>, name: &'a str) -> &'a str {
    let (mut folder, _) = split_folder(name);
    while !folder.is_empty() && package.has(&format!("{folder}__init__.py")) {
        (folder, _) = split_folder(folder.trim_end_matches('/'));
    }
    folder.trim_end_matches('/')
}

fn discovery(start: &str, files: &[&str]) -> String {
    let mut options = String::new();
    if !start.is_empty() {
        options += &format!(" -s {}", shell_word(start));
    }
    if !files.iter().all(|file| file.starts_with("test")) {
        let has_one_form = files.iter().all(|file| file.ends_with("_test.py"));
        options += if has_one_form { r#" -p "*_test.py""# } else { r#" -p "*test*.py""# };
    }
    if options.is_empty() {
        "python -m unittest".to_owned()
    } else {
        format!("python -m unittest discover{options}")
    }
}
