//! Follows a command through the project's scripts and recipes, to tell whether any part of it writes.

use std::collections::HashSet;

use ghost_runtime::shell::{Access, Command, Script, Syntax};

use super::packages::{NODE_MANAGERS, Package};
use super::recipes::{Recipes, TaskRunner};
use super::writers;

/// These run the scripts that their operands name, in one package.
const SCRIPT_RUNNERS: [&str; 5] = ["run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently"];
/// These run them in any package, as a package manager does with one of the words that follow.
const WORKSPACE_RUNNERS: [&str; 5] = ["turbo", "lerna", "nx", "moon", "wsrun"];
const WORKSPACE_WORDS: [&str; 14] = [
    "-r",
    "--recursive",
    "-F",
    "--filter",
    "workspace",
    "workspaces",
    "--workspace",
    "--workspaces",
    "-w",
    "-ws",
    "--ws",
    "--prefix",
    "--cwd",
    "-C",
];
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
    let is_switch = |line: &str| {
        let setting = line.split('#').next().unwrap_or_default().replace(':', "=").replace(' ', "");
        ["fix=true", "fix-only=true"].contains(&setting.trim())
    };
    package
        .and_above()
        .any(|folder| files.iter().any(|file| folder.text(file).lines().any(is_switch)))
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
        let words = command.words.get(1..).unwrap_or_default();
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        if let Some(runner) = TaskRunner::ALL.into_iter().find(|runner| runner.program() == program)
        {
            return self.in_recipes(package, runner, words);
        }
        if let Some((_, files)) = CONFIGURED_RUNNERS.iter().find(|(name, _)| *name == program) {
            return files.iter().any(|file| any_line_writes(&package.text(file)));
        }
        let is_manager = NODE_MANAGERS.iter().any(|(name, _)| *name == program);
        if WORKSPACE_RUNNERS.contains(&program)
            || (is_manager && WORKSPACE_WORDS.into_iter().any(has))
        {
            let mut packages = package.files.packages();
            packages.push(package);
            return packages.into_iter().any(|package| self.in_node_scripts(package, words));
        }
        if (is_manager || SCRIPT_RUNNERS.contains(&program) || has("--run"))
            && self.in_node_scripts(package, words)
        {
            return true;
        }
        match program {
            "docker" | "podman" | "docker-compose" => {
                words.iter().any(|word| word.contains(' ') && self.in_script(package, word))
            }
            "ruff" => !has("--no-fix") && !has("format") && fixes_by_config(package, program),
            "golangci-lint" => !has("--fix=false") && fixes_by_config(package, program),
            "pytest" => has_writing_pytest_option(package),
            "mvn" | "mvnw" | "gradle" | "gradlew" => formats_in_build(package),
            "poe" | "pdm" | "hatch" | "rye" if in_python_tasks(package, words) => true,
            _ => command.words.iter().take(3).any(|word| self.in_file(package, word)),
        }
    }

    /// A script may name others by a glob, and npm runs those with `pre` and `post` before their names too.
    fn in_node_scripts(&mut self, package: Package<'_>, words: &[String]) -> bool {
        let manifest = package.package_json();
        let Some(scripts) = manifest["scripts"].as_object() else { return false };
        for word in words {
            // `concurrently` takes whole commands, and `npm:NAME`.
            if word.contains(' ') && self.in_script(package, word) {
                return true;
            }
            let wanted = NODE_MANAGERS
                .iter()
                .find_map(|(name, _)| word.strip_prefix(name)?.strip_prefix(':'));
            let wanted = wanted.or(word.strip_prefix("--target=")).unwrap_or(word);
            for (name, script) in scripts {
                let mut names =
                    ["", "pre", "post"].into_iter().filter_map(|hook| name.strip_prefix(hook));
                if names.any(|name| names_script(wanted, name))
                    && (self.in_script(package, script.as_str().unwrap_or_default())
                        || self.in_wireit(package, &manifest["wireit"][name]))
                {
                    return true;
                }
            }
        }
        false
    }

    fn in_wireit(&mut self, package: Package<'_>, task: &serde_json::Value) -> bool {
        let before =
            task["dependencies"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
        let mut scripts = Vec::from_iter(before.map(|name| format!("npm run {name}")));
        scripts.extend(task["command"].as_str().map(str::to_owned));
        scripts.iter().any(|script| self.in_script(package, script))
    }

    fn in_recipes(&mut self, package: Package<'_>, runner: TaskRunner, words: &[String]) -> bool {
        let value_of = |options: [&str; 2]| {
            let pair = words.windows(2).find(|pair| options.contains(&pair[0].as_str()));
            pair.map(|pair| pair[1].as_str())
        };
        let package = match value_of(["-C", "--directory"]) {
            None => package,
            Some(folder) => match package.at(folder) {
                Some(named) => named,
                // A loop over folders may reach any of them.
                None => return self.in_any_folders_recipes(package, runner, words),
            },
        };
        let recipes = match value_of(["-f", "--file"]) {
            Some(file) => Some(Recipes::in_file(package, runner, file)),
            None => Recipes::of(package, runner),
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
            Recipes::of(folder, runner)
                .is_some_and(|recipes| self.in_targets(folder, &recipes, words))
        })
    }

    fn in_targets(&mut self, package: Package<'_>, recipes: &Recipes, words: &[String]) -> bool {
        let mut due = Vec::from_iter(words.iter().filter(|word| recipes.defines(word)).cloned());
        if due.is_empty() {
            due.extend(recipes.first.clone());
        }
        let mut done = HashSet::new();
        while let Some(name) = due.pop() {
            if !done.insert(name.clone()) {
                continue;
            }
            if self.in_script(package, &recipes.script(&name)) {
                return true;
            }
            due.extend(recipes.prerequisites(&name));
        }
        false
    }

    /// `word` may name a script of the project's.
    fn in_file(&mut self, package: Package<'_>, word: &str) -> bool {
        if word.starts_with('-') || !word.contains(['/', '.']) || !package.has(word) {
            return false;
        }
        let text = package.text(word);
        let is_shell = word.ends_with(".sh")
            || text
                .lines()
                .next()
                .is_some_and(|line| line.starts_with("#!") && line.trim_end().ends_with("sh"));
        if is_shell {
            return self.in_script(package, &text);
        }
        let is_helper = text.starts_with("#!") || word.contains("script") || word.contains("tool");
        is_helper && any_line_writes(&text)
    }
}

/// Whether a redirection, `cp`, `sed -i` or the like reaches a file that git does not ignore. An editor that
/// is given files which the script does not show may well.
fn changes_own_file(package: Package<'_>, script: &Script) -> bool {
    let mut edited_commands = HashSet::new();
    for used in script.files().filter(|used| used.access != Access::Read) {
        if !used.path.contains("{}") {
            edited_commands.insert(used.command);
        }
        let name = package.resolve(&used.path).filter(|_| !used.path.starts_with(['/', '~']));
        if name.is_some_and(|name| !package.files.root().matching(&name).is_empty()) {
            return true;
        }
    }
    script.commands.iter().enumerate().any(|(number, command)| {
        ["sed", "gsed", "perl"].contains(&command.program.as_str())
            && command.arguments().has("-i --in-place")
            && !edited_commands.contains(&number)
    })
}

/// `wanted` is a name, a list of names, a glob, or pnpm's `/regex/`.
fn names_script(wanted: &str, name: &str) -> bool {
    let start = wanted
        .trim_start_matches(['/', '^'])
        .split(['*', '.', '(', '/'])
        .next()
        .unwrap_or_default();
    let is_pattern = wanted.contains('*') || wanted.starts_with('/');
    wanted.split(',').any(|one| one == name)
        || (is_pattern && !start.is_empty() && name.starts_with(start))
}

/// For a text that is no shell, in which a command may be a list of strings.
fn any_line_writes(text: &str) -> bool {
    text.lines().any(|line| {
        let words = line.split(|character: char| {
            character.is_whitespace() || "\"'`,[](){}".contains(character)
        });
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_owned));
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
        let setting = after.split("\n[").next().unwrap_or_default();
        setting.split([' ', '\n', '\r', '"', '\'', ',']).any(writers::is_writing_option)
    })
}

fn formats_in_build(package: Package<'_>) -> bool {
    let pom = package.text("pom.xml");
    let is_hooked = |line: &str| {
        line.contains("dependsOn")
            && (line.contains("spotlessApply") || line.contains("ktlintFormat"))
    };
    ["<goal>apply</goal>", "<goal>format</goal>"].iter().any(|goal| pom.contains(goal))
        || ["build.gradle", "build.gradle.kts"]
            .iter()
            .any(|file| package.text(file).lines().any(is_hooked))
}

/// Tasks that `pyproject.toml` defines by name, wherever its tool keeps them.
fn in_python_tasks(package: Package<'_>, words: &[String]) -> bool {
    let Ok(manifest) = package.text("pyproject.toml").parse::<toml::Table>() else { return false };
    let mut due = vec![(&manifest, false)];
    while let Some((table, holds_tasks)) = due.pop() {
        for (name, value) in table {
            let is_wanted =
                holds_tasks && words.iter().any(|word| word.rsplit(':').next() == Some(name));
            if is_wanted && any_line_writes(&value.to_string().replace("\", ", "\"\n")) {
                return true;
            }
            due.extend(value.as_table().map(|inner| (inner, name == "scripts" || name == "tasks")));
        }
    }
    false
}
