//! Tells from a run whether it could not start.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Missing, Obstacle, PYTHON_TOOLS, lacks_node_modules, up_to_top};
use crate::base::files;
use crate::base::text::{self, is_among};
use crate::checks::python::Launch;
use crate::checks::said::Said;

/// A program that is missed earlier has not ended the run.
const LAST_LINES: usize = 5;
/// Package managers end a failure with many lines that begin so.
const EPILOGUES: [&str; 4] = ["npm ", "ELIFECYCLE", "info Visit", "WARN"];
/// A tool has started, and cannot get what it needs.
const OTHER_SIGNS: [&str; 8] = [
    "Failed to download",
    "error: Failed to fetch",
    "error: failed to download",
    "error: unrecognized arguments: --cov",
    "module lookup disabled",
    "go: -race requires cgo",
    "-race is not supported on",
    "cgo: C compiler ",
];

/// How shells, make, env, uv, Poetry, pnpm, Yarn and Cargo say so. One group of each pattern is the name.
static NO_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"(?:sh|: (?:line )?\d+): ([^\s:]+): (?:(?:command )?not found|No such file or directory)$",
        r"^(?:g?make(?:\[\d+\])?|(?:/usr/bin/)?env): ['‘]?([^\s:'’]+)['’]?: (?:No such file or directory|Command not found)$",
        r"^'([^']+)' is not recognized as an internal",
        r"Failed to spawn: `([^`]+)`",
        r"^[Cc]ommand not found: (\S+)$",
        r#"Command "([^"]+)" not found"#,
        r"^error: no such command: `([^`]+)`",
        r"^error: '([^']+)' is not installed for the toolchain",
    ];
    Regex::new(&patterns.join("|")).expect("the pattern is fixed, and tested")
});
static NO_MODULE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m): No module named '?(\w+)'?\)?$").expect("the pattern is fixed, and tested")
});
static NO_NODE_PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"Cannot find (?:module|package) '(?:[@\w]|[^']*node_modules)|node_modules state file",
    )
    .expect("the pattern is fixed, and tested")
});
static IDLE_MAKE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^g?make(?:\[\d+\])?: [`'‘](tests?|unit|spec)['’] is up to date")
        .expect("the pattern is fixed, and tested")
});

/// Make ends well without a test if a folder has its target's name.
pub fn in_idle_run(said: &Said, output: &str) -> Option<Obstacle> {
    let found = IDLE_MAKE.captures(output).filter(|_| said.tally().is_none())?;
    let target = &found[1];
    Some(Obstacle {
        missing: Missing::Other(format!(
            "make says that `{target}` is up to date, and runs no test"
        )),
        fix: format!("Add `.PHONY: {target}` to the Makefile"),
    })
}

/// `output` is the end of what the run printed. `refusal` is what the shell said, if it could not run something.
pub fn after_run(
    launch: &Launch,
    said: &Said,
    output: &str,
    refusal: Option<&str>,
) -> Option<Obstacle> {
    if said.failures().iter().any(|failure| failure.is_test) {
        return None;
    }
    if !launch.folder().is_dir() {
        return Some(Obstacle::new(Missing::Folder, launch));
    }

    let has_passed_test = said.tally().is_some_and(|tally| tally.passed > 0);
    let missing = match missing_program(output) {
        Some(program) => program,
        None if has_passed_test => return None,
        None => missing_package(launch, output)
            .or_else(|| Some(Missing::Other(other_sign(output).or(refusal)?.to_owned())))?,
    };
    Some(Obstacle::new(missing, launch))
}

fn missing_program(output: &str) -> Option<Missing> {
    let lines =
        output.lines().rev().map(str::trim).filter(|line| {
            !line.is_empty() && !EPILOGUES.iter().any(|start| line.starts_with(start))
        });
    let found = lines.take(LAST_LINES).find_map(|line| NO_PROGRAM.captures(line))?;
    let name = found.iter().skip(1).flatten().next()?;
    Some(Missing::Program(name.as_str().to_owned()))
}

fn missing_package(launch: &Launch, output: &str) -> Option<Missing> {
    if NO_NODE_PACKAGE.is_match(output) && lacks_node_modules(launch.folder()) {
        return Some(Missing::NodeModules);
    }
    // Any other may be a module that is yet to be written.
    let mut modules = NO_MODULE.captures_iter(output).map(|found| found[1].to_owned());
    let module = modules.find(|name| is_among(name, PYTHON_TOOLS) || is_declared(name, launch))?;
    Some(Missing::PythonPackage(module))
}

/// Whether the project names a package that seems to hold `module`, as `PyYAML` and `python-dateutil` do theirs.
fn is_declared(module: &str, launch: &Launch) -> bool {
    let is_manifest = |name: &str| {
        is_among(name, "pyproject.toml setup.py setup.cfg Pipfile")
            || (name.contains("requirements") && name.ends_with(".txt"))
    };
    let module = module.to_lowercase();
    let names = ["", "py", "python_"].map(|start| format!("{start}{module}"));
    let mut manifests =
        up_to_top(launch.folder()).flat_map(|folder| files::named_in(folder, is_manifest));
    manifests.any(|manifest| {
        let Ok(Some(text)) = files::read_text(&manifest) else { return false };
        let text = text.to_lowercase().replace('-', "_");
        // The project's own name counts only while it has such a module, which is then not installed.
        let has_module = [module.clone(), format!("src/{module}")]
            .iter()
            .any(|name| manifest.with_file_name(name).is_dir());
        let lines =
            text.lines().filter(|line| has_module || !line.trim_start().starts_with("name"));
        let mut words = lines
            .flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
        words.any(|word| names.iter().any(|name| name == word))
    })
}

fn other_sign(output: &str) -> Option<&str> {
    let line = output.lines().find(|line| OTHER_SIGNS.iter().any(|sign| line.contains(sign)))?;
    Some(text::head(line.trim(), 200))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_program_is_known_in_each_tools_words() {
        for output in [
            "/bin/sh: 1: tool: not found",
            "scripts/test: 3: tool: not found",
            "bash: line 1: tool: command not found",
            "make: tool: No such file or directory\nmake: *** [Makefile:2: test] Error 127",
            "/usr/bin/env: ‘tool’: No such file or directory",
            "'tool' is not recognized as an internal or external command,\noperable program",
            "error: Failed to spawn: `tool`\n  Caused by: No such file or directory (os error 2)",
            "Command not found: tool",
            "error: no such command: `tool`\n\nhelp: view all installed commands",
            &format!("sh: tool: command not found\n{}", "npm error code 127\n".repeat(9)),
        ] {
            assert_eq!(missing_program(output), Some(Missing::Program("tool".into())), "{output}");
        }
        for output in ["error: user: not found", "sh: 1: git: not found\n1\n2\n3\n4\na.c:1: error"]
        {
            assert_eq!(missing_program(output), None, "{output}");
        }
    }

    #[test]
    fn gos_race_detector_cannot_start_without_a_c_compiler() {
        for line in [
            "go: -race requires cgo; enable cgo by setting CGO_ENABLED=1",
            "-race is not supported on linux/386",
            r#"cgo: C compiler "gcc" not found: exec: "gcc": executable file not found in $PATH"#,
        ] {
            let output = format!("go test -race .\n{line}\nmake: *** [Makefile:2: test] Error 2");
            assert_eq!(other_sign(&output), Some(line));
        }
        assert_eq!(other_sign("WARNING: DATA RACE\nFAIL"), None);
    }
}
