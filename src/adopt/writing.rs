//! Follows a command through the project's scripts and recipes, to tell whether any part of it writes.

use std::collections::HashSet;

use ghost_runtime::base::text::up_to;
use ghost_runtime::shell::node_scripts::{self, Scope};
use ghost_runtime::shell::recipes::{Recipes, TaskRunner};
use ghost_runtime::shell::{Access, Command, Script, Syntax};

use super::packages::Package;
use super::writers;

/// These take their commands from one of the files beside them, which is searched whole.
const CONFIGURED_RUNNERS: [(&str, &[&str]); 5] = [
    ("tox", &["tox.ini", "tox.toml"]),
    ("nox", &["noxfile.py"]),
    ("invoke", &["tasks.py"]),
    ("inv", &["tasks.py"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
];
const MOST_STEPS: usize = 5_000;

pub fn writes(package: Package<'_>, command: &str) -> bool {
    Search::default().in_script(package, command)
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

#[derive(Default)]
struct Search {
    /// The scripts that have been looked at, each with its folder.
    seen: HashSet<(String, String)>,
}

impl Search {
    fn in_script(&mut self, package: Package<'_>, text: &str) -> bool {
        if !self.seen.insert((package.folder.to_owned(), text.to_owned())) {
            return false;
        }
        if self.seen.len() > MOST_STEPS || writers::sets_updating_variable(text) {
            return true;
        }

        let script = Script::parse(text, Syntax::Posix);
        if script.has_unparsed_part() && any_line_writes(text) {
            return true;
        }
        if changes_own_file(package, &script) {
            return true;
        }
        script.commands.iter().any(|command| {
            let package = package.at(&command.folder).unwrap_or(package);
            writers::writes(&command.words) || self.in_what_it_calls(package, command)
        })
    }

    fn in_what_it_calls(&mut self, package: Package<'_>, command: &Command) -> bool {
        let program = command.program.as_str();
        let words = command.words.get(1..).unwrap_or(&[]);
        if let Some(runner) = TaskRunner::ALL.into_iter().find(|runner| runner.program() == program)
        {
            return self.in_recipes(package, runner, words);
        }
        if let Some((_, files)) = CONFIGURED_RUNNERS.iter().find(|(name, _)| *name == program) {
            return files.iter().any(|file| any_line_writes(&package.text(file)));
        }

        match node_scripts::scope(command) {
            Some(Scope::Workspace) => {
                let mut packages = package.files.packages();
                packages.push(package);
                return packages.into_iter().any(|package| self.in_node_scripts(package, words));
            }
            Some(Scope::Package) if self.in_node_scripts(package, words) => return true,
            Some(Scope::Package) | None => {}
        }

        match program {
            "docker" | "podman" | "docker-compose" => {
                words.iter().any(|word| word.contains(' ') && self.in_script(package, word))
            }
            "ruff" => {
                !has(words, "--no-fix")
                    && !has(words, "format")
                    && fixes_by_config(package, program)
            }
            "golangci-lint" => !has(words, "--fix=false") && fixes_by_config(package, program),
            "pytest" => has_writing_pytest_option(package),
            "mvn" | "mvnw" | "gradle" | "gradlew" => formats_in_build(package),
            "poe" | "pdm" | "hatch" | "rye" if in_python_tasks(package, words) => true,
            _ => command.words.iter().take(3).any(|word| self.in_file(package, word)),
        }
    }

    fn in_node_scripts(&mut self, package: Package<'_>, words: &[String]) -> bool {
        let manifest = package.package_json();
        let Some(scripts) = manifest["scripts"].as_object() else { return false };
        for word in words {
            // `concurrently` takes whole commands.
            if word.contains(' ') && self.in_script(package, word) {
                return true;
            }
            let names = scripts.keys().filter(|name| node_scripts::starts(word, name));
            let mut commands = names.flat_map(|name| node_scripts::commands(&manifest, name));
            if commands.any(|command| self.in_script(package, &command)) {
                return true;
            }
        }
        false
    }

    fn in_recipes(&mut self, package: Package<'_>, runner: TaskRunner, words: &[String]) -> bool {
        let package = match option_value(words, ["-C", "--directory"]) {
            None => package,
            Some(folder) => match package.at(folder) {
                Some(named) => named,
                // A loop over folders may reach any of them.
                None => return self.in_any_folders_recipes(package, runner, words),
            },
        };
        let recipes = match option_value(words, ["-f", "--file"]) {
            Some(file) => Some(package.recipes_in(runner, file)),
            None => package.recipes(runner),
        };
        recipes.is_some_and(|recipes| self.in_targets(package, &recipes, words))
    }

    fn in_any_folders_recipes(
        &mut self,
        package: Package<'_>,
        runner: TaskRunner,
        words: &[String],
    ) -> bool {
        package.files.folders_with("Makefile").into_iter().any(|folder| {
            folder.recipes(runner).is_some_and(|recipes| self.in_targets(folder, &recipes, words))
        })
    }

    fn in_targets(&mut self, package: Package<'_>, recipes: &Recipes, words: &[String]) -> bool {
        recipes.scripts_for(words).iter().any(|script| self.in_script(package, script))
    }

    /// `word` may name a script of the project's.
    fn in_file(&mut self, package: Package<'_>, word: &str) -> bool {
        if word.starts_with('-') || !word.contains(['/', '.']) || !package.has(word) {
            return false;
        }
        let text = package.text(word);
        if word.ends_with(".sh") || has_shell_shebang(&text) {
            return self.in_script(package, &text);
        }
        let is_helper = text.starts_with("#!") || word.contains("script") || word.contains("tool");
        is_helper && any_line_writes(&text)
    }
}

fn has(words: &[String], wanted: &str) -> bool {
    words.iter().any(|word| word == wanted)
}

/// The word after the first option that has one of these spellings.
fn option_value<'a>(words: &'a [String], spellings: [&str; 2]) -> Option<&'a str> {
    let option = words.iter().position(|word| spellings.contains(&word.as_str()))?;
    words.get(option + 1).map(String::as_str)
}

fn has_shell_shebang(text: &str) -> bool {
    let first_line = up_to(text, &['\n']);
    first_line.starts_with("#!") && first_line.trim_end().ends_with("sh")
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
