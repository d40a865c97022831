//! Follows a command through the project's scripts and recipes, to list all that it would run.

use std::collections::HashSet;

use ghost_runtime::base::text::{self, is_among, up_to};
use ghost_runtime::shell::node_scripts::{self, Scope};
use ghost_runtime::shell::recipes::TaskRunner;
use ghost_runtime::shell::{Command, Script, Syntax};

use super::packages::Package;
use super::{node, task_files};

/// These take their commands from one of the files beside them, in a form that is not followed.
const CONFIGURED_RUNNERS: [(&str, &[&str]); 5] = [
    ("tox", &["tox.ini", "tox.toml"]),
    ("nox", &["noxfile.py"]),
    ("invoke", &["tasks.py"]),
    ("inv", &["tasks.py"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
];
/// The word after one of these names the only package in which a script runs.
const PACKAGE_CHOOSERS: &str = "--filter -F --workspace -w workspace --prefix --cwd -C --dir";
const MOST_SCRIPTS: usize = 5_000;

/// All that one command would run.
#[derive(Default)]
pub struct Run<'a> {
    pub sources: Vec<Source<'a>>,
    pub steps: Vec<Step<'a>>,
    /// The programs and configs that it runs, and that are no shell.
    pub other_texts: Vec<String>,
    /// More runs than is listed.
    pub is_cut_off: bool,
    /// The scripts that have been looked at, each with its folder.
    seen: HashSet<(&'a str, String)>,
}

/// The command itself, or a script or recipe that it reaches.
pub struct Source<'a> {
    pub package: Package<'a>,
    pub text: String,
    pub script: Script,
}

pub struct Step<'a> {
    pub package: Package<'a>,
    pub command: Command,
    /// It only starts a script or a recipe, whose steps are listed too.
    pub is_followed: bool,
}

impl Step<'_> {
    pub fn has(&self, wanted: &str) -> bool {
        self.command.words.iter().any(|word| is_among(word, wanted))
    }
}

impl<'a> Run<'a> {
    pub fn of(package: Package<'a>, command: &str) -> Self {
        let mut run = Self::default();
        run.add_script(package, command);
        run
    }

    /// The steps that do the work themselves.
    pub fn workers(&self) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().filter(|step| {
            !step.is_followed && !step.command.runs_another() && !step.command.words.is_empty()
        })
    }

    /// Whether the recipe `name` of `package` is among what runs, if only as another's prerequisite.
    pub fn reaches_recipe(&self, package: Package<'a>, name: &str) -> bool {
        let recipes = TaskRunner::ALL.into_iter().filter_map(|runner| package.recipes(runner));
        recipes.filter(|recipes| recipes.has(name)).any(|recipes| {
            let scripts = recipes.scripts_for(&[name.to_owned()]);
            scripts.iter().any(|script| !script.trim().is_empty())
                && scripts
                    .iter()
                    .all(|script| self.seen.contains(&(package.folder, script.clone())))
        })
    }

    fn add_script(&mut self, package: Package<'a>, text: &str) {
        if !self.seen.insert((package.folder, text.to_owned())) {
            return;
        }
        if self.seen.len() > MOST_SCRIPTS {
            self.is_cut_off = true;
            return;
        }

        let script = Script::parse(text, Syntax::Posix);
        // The parser takes the `lint` of `pnpm lint` for a program, since it knows no scripts.
        let mut is_name_of_script = false;
        for command in &script.commands {
            if is_name_of_script {
                is_name_of_script = command.runs_another();
                continue;
            }
            let package = package.at(&command.folder).unwrap_or(package);
            let place = self.steps.len();
            self.steps.push(Step { package, command: command.clone(), is_followed: false });
            let is_followed = self.follow(package, command);
            self.steps[place].is_followed = is_followed;
            is_name_of_script =
                is_followed && command.runs_another() && node_scripts::scope(command).is_some();
        }
        self.sources.push(Source { package, text: text.to_owned(), script });
    }

    /// Returns whether there was any.
    fn add_scripts(&mut self, package: Package<'a>, scripts: &[String]) -> bool {
        for script in scripts {
            self.add_script(package, script);
        }
        !scripts.is_empty()
    }

    /// Adds what `command` calls, and returns whether that was found.
    fn follow(&mut self, package: Package<'a>, command: &Command) -> bool {
        let program = command.program.as_str();
        let words = command.words.get(1..).unwrap_or(&[]);
        if let Some(runner) = TaskRunner::ALL.into_iter().find(|runner| runner.program() == program)
        {
            return self.follow_recipes(package, runner, words);
        }
        if self.add_scripts(package, &task_files::scripts_for(package, program, words)) {
            return true;
        }
        if let Some((_, files)) = CONFIGURED_RUNNERS.iter().find(|(name, _)| *name == program) {
            self.other_texts.extend(files.iter().map(|file| package.text(file)));
            return false;
        }
        if self.follow_node_scripts(package, command) {
            return true;
        }

        if is_among(program, "docker podman docker-compose") {
            for script in words.iter().filter(|word| word.contains(' ')) {
                self.add_script(package, script);
            }
            return false;
        }
        command.words.iter().take(3).any(|word| self.follow_file(package, word))
    }

    fn follow_node_scripts(&mut self, package: Package<'a>, command: &Command) -> bool {
        let Some(scope) = node_scripts::scope(command) else { return false };
        let words = command.words.get(1..).unwrap_or(&[]);
        let names_program = words.first().is_some_and(|verb| is_among(verb, "exec dlx x"))
            || (command.program == "bun" && command.arguments().operand(0) == "test")
            || command.program == "vitest";
        if names_program {
            return false;
        }

        let packages = match scope {
            Scope::Package => vec![package],
            Scope::Workspace => chosen_packages(package, words),
        };
        let mut is_found = false;
        for package in packages {
            let scripts = if node::is_manager(&command.program) {
                scripts_of_manager(package, words)
            } else {
                scripts_of_runner(package, words)
            };
            is_found |= self.add_scripts(package, &scripts);
        }
        is_found
    }

    fn follow_recipes(
        &mut self,
        package: Package<'a>,
        runner: TaskRunner,
        words: &[String],
    ) -> bool {
        let folders = match option_value(words, ["-C", "--directory"]) {
            None => vec![package],
            Some(folder) => match package.at(folder) {
                Some(named) => vec![named],
                // A loop over folders may reach any of them.
                None => package.files.folders_with("Makefile"),
            },
        };
        let mut is_found = false;
        for folder in folders {
            let recipes = match option_value(words, ["-f", "--file"]) {
                Some(file) => Some(folder.recipes_in(runner, file)),
                None => folder.recipes(runner),
            };
            if let Some(recipes) = recipes {
                is_found |= self.add_scripts(folder, &recipes.scripts_for(words));
            }
        }
        is_found
    }

    /// `word` may name a script of the project's.
    fn follow_file(&mut self, package: Package<'a>, word: &str) -> bool {
        if word.starts_with('-') || !word.contains(['/', '.']) || !package.has(word) {
            return false;
        }
        let text = package.text(word);
        if word.ends_with(".sh") || has_shell_shebang(&text) {
            self.add_script(package, &text);
            return true;
        }
        if text.starts_with("#!") || word.contains("script") || word.contains("tool") {
            self.other_texts.push(text);
        }
        false
    }
}

/// The packages in which a command for a workspace may run. A filter that is no plain name or folder may mean any.
fn chosen_packages<'a>(package: Package<'a>, words: &[String]) -> Vec<Package<'a>> {
    let mut all = node::members(package.files.root()).unwrap_or_else(|| package.files.packages());
    let parts: Vec<_> = words.iter().flat_map(|word| word.split('=')).collect();
    let mut chosen = Vec::new();
    for pair in parts.windows(2).filter(|pair| is_among(pair[0], PACKAGE_CHOOSERS)) {
        let named = all.iter().copied().find(|member| member.package_json()["name"] == pair[1]);
        match named.or_else(|| package.at(pair[1])) {
            Some(one) => chosen.push(one),
            None => return [all, vec![package]].concat(),
        }
    }
    if !chosen.is_empty() {
        return chosen;
    }
    if !package.folder.is_empty() {
        all.push(package);
    }
    all
}

/// A package manager runs one script, and hands it the words that follow its name.
fn scripts_of_manager(package: Package<'_>, words: &[String]) -> Vec<String> {
    let manifest = package.package_json();
    for (place, word) in words.iter().enumerate() {
        let is_chooser_value = place > 0 && is_among(&words[place - 1], "--filter -F workspace");
        let mut scripts = Vec::new();
        for name in node::script_names(&manifest).filter(|name| node_scripts::starts(word, name)) {
            let mut commands = node_scripts::commands(&manifest, name);
            if name == word
                && let Some(last) = commands.last_mut()
            {
                for argument in handed_on(&words[place + 1..]) {
                    *last += &format!(" {}", text::shell_word(argument));
                }
            }
            scripts.extend(commands);
        }
        if !scripts.is_empty() && !is_chooser_value {
            return scripts;
        }
    }
    Vec::new()
}

/// Those of the words after a script's name that the package manager does not take for itself.
fn handed_on(words: &[String]) -> &[String] {
    if let Some(dashes) = words.iter().position(|word| word == "--") {
        return &words[dashes + 1..];
    }
    let is_for_manager = |word: &String| {
        let name = up_to(word, &['=']);
        is_among(name, PACKAGE_CHOOSERS) || is_among(name, "--workspaces --ws -ws --if-present -r")
    };
    if words.iter().any(is_for_manager) { &[] } else { words }
}

/// A program such as `run-s` or `turbo` runs each script that it is given, and `concurrently` takes whole commands.
fn scripts_of_runner(package: Package<'_>, words: &[String]) -> Vec<String> {
    let manifest = package.package_json();
    let mut scripts = Vec::new();
    for word in words {
        if word.contains(' ') {
            scripts.push(word.clone());
        }
        let wanted = word.trim_start_matches("--targets=");
        for name in node::script_names(&manifest).filter(|name| node_scripts::starts(wanted, name))
        {
            scripts.extend(node_scripts::commands(&manifest, name));
        }
    }
    scripts
}

/// The word after the first option that has one of these spellings.
fn option_value<'a>(words: &'a [String], spellings: [&str; 2]) -> Option<&'a str> {
    let option = words.iter().position(|word| spellings.contains(&word.as_str()))?;
    words.get(option + 1).map(String::as_str)
}

fn has_shell_shebang(text: &str) -> bool {
    let first_line = up_to(text, &['\n']);
    first_line.starts_with("#!") && first_line.split_whitespace().any(|word| word.ends_with("sh"))
}
