//! Tells whether any part of a command writes.

use std::collections::HashSet;

use ghost_runtime::base::text::up_to;
use ghost_runtime::shell::{Access, Script};

use super::packages::Package;
use super::steps::{Run, Source, Step};
use super::writers;

pub fn writes(package: Package<'_>, command: &str) -> bool {
    run_writes(&Run::of(package, command))
}

pub fn run_writes(run: &Run<'_>) -> bool {
    run.is_cut_off
        || run.sources.iter().any(source_writes)
        || run.steps.iter().any(step_writes)
        || run.other_texts.iter().any(|text| any_line_writes(text))
}

fn source_writes(source: &Source<'_>) -> bool {
    writers::sets_updating_variable(&source.text)
        || (source.script.has_unparsed_part() && any_line_writes(&source.text))
        || changes_own_file(source.package, &source.script)
}

fn step_writes(step: &Step<'_>) -> bool {
    let program = step.command.program.as_str();
    let writes_by_config = match program {
        "ruff" => !step.has("--no-fix format") && fixes_by_config(step.package, program),
        "golangci-lint" => !step.has("--fix=false") && fixes_by_config(step.package, program),
        "pytest" => has_writing_pytest_option(step.package),
        "mvn" | "mvnw" | "gradle" | "gradlew" => formats_in_build(step.package),
        "hatch" => in_python_tasks(step.package, &step.command.words),
        _ => false,
    };
    writes_by_config || writers::writes(&step.command.words)
}

/// Whether the linter's own config tells it to fix what it finds.
pub fn fixes_by_config(package: Package<'_>, linter: &str) -> bool {
    let files: &[&str] = match linter {
        "ruff" => &["pyproject.toml", "ruff.toml", ".ruff.toml"],
        "golangci-lint" => &[".golangci.yml", ".golangci.yaml", ".golangci.toml"],
        _ => return false,
    };
    package
        .and_above()
        .any(|folder| files.iter().any(|file| folder.text(file).lines().any(turns_fixing_on)))
}

/// `line` is TOML or YAML.
fn turns_fixing_on(line: &str) -> bool {
    let setting = up_to(line, &['#']).replace(':', "=").replace(' ', "");
    ["fix=true", "fix-only=true"].contains(&setting.trim())
}

/// Whether a redirection, `cp`, `sed -i` or the like reaches a file that git does not ignore. An editor that
/// is given files which the script does not show may well.
fn changes_own_file(package: Package<'_>, script: &Script) -> bool {
    let mut edited_commands = HashSet::new();
    for used in script.files().filter(|used| used.access != Access::Read) {
        if !used.path.contains("{}") {
            edited_commands.insert(used.command);
        }
        if !used.path.starts_with(['/', '~'])
            && let Some(name) = package.resolve(&used.path)
            && !package.files.root().matching(&name).is_empty()
        {
            return true;
        }
    }
    script.commands.iter().enumerate().any(|(number, command)| {
        ["sed", "gsed", "perl"].contains(&command.program.as_str())
            && command.arguments().has("-i --in-place")
            && !edited_commands.contains(&number)
    })
}

/// For a text that is no shell, in which a command may be a list of strings.
fn any_line_writes(text: &str) -> bool {
    text.lines().any(|line| {
        let words = line.split(|character: char| {
            character.is_whitespace() || "\"'`,[](){}".contains(character)
        });
        let words: Vec<_> = words.filter(|word| !word.is_empty()).map(str::to_owned).collect();
        // A program's name alone is more likely a dependency.
        words.len() > 1
            && !line.trim_start().starts_with('#')
            && !words.iter().any(|word| word == "install")
            && writers::any_word_writes(&words)
    })
}

fn has_writing_pytest_option(package: Package<'_>) -> bool {
    ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"].iter().any(|file| {
        let text = package.text(file);
        let Some((_, after)) = text.split_once("addopts") else { return false };
        let setting = after.split_once("\n[").map_or(after, |(rest_of_table, _)| rest_of_table);
        setting.split([' ', '\n', '\r', '"', '\'', ',']).any(writers::is_writing_option)
    })
}

fn formats_in_build(package: Package<'_>) -> bool {
    let pom = package.text("pom.xml");
    if pom.contains("<goal>apply</goal>") || pom.contains("<goal>format</goal>") {
        return true;
    }
    ["build.gradle", "build.gradle.kts"]
        .iter()
        .any(|file| package.text(file).lines().any(depends_on_formatter))
}

fn depends_on_formatter(line: &str) -> bool {
    line.contains("dependsOn") && (line.contains("spotlessApply") || line.contains("ktlintFormat"))
}

/// Tasks that `pyproject.toml` defines by name, wherever its tool keeps them.
fn in_python_tasks(package: Package<'_>, words: &[String]) -> bool {
    let Ok(manifest) = package.text("pyproject.toml").parse::<toml::Table>() else { return false };
    let mut due = vec![("", &manifest)];
    while let Some((table_name, table)) = due.pop() {
        let holds_tasks = table_name == "scripts" || table_name == "tasks";
        for (name, value) in table {
            let is_wanted =
                holds_tasks && words.iter().any(|word| word.rsplit(':').next() == Some(name));
            // Each command of a list gets a line of its own.
            if is_wanted && any_line_writes(&value.to_string().replace("\", ", "\"\n")) {
                return true;
            }
            if let Some(inner) = value.as_table() {
                due.push((name, inner));
            }
        }
    }
    false
}
