//! Follows shell through the scripts, recipes and programs that it starts, as they were and as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::{Reach, RunnerCall, mentions};
use crate::base::text::{is_among, up_to};
use crate::proofs::judges::tokens::Language;
use crate::proofs::judges::{Files, names};
use crate::shell::node_scripts::{self, Scope};
use crate::shell::recipes::{Recipes, TaskRunner};
use crate::shell::{Command, ROOT, Script, Syntax, UNKNOWN, entered, testing, without_version};

const MOST_SCRIPTS: usize = 500;
const DEEPEST: usize = 20;
const RUNNERS: &str =
    "pytest py.test coverage tox nox jest vitest mocha _mocha node tsx c8 nyc ava playwright";
const LINTERS: &str = "ruff flake8 mypy pyright ty pylint black isort pre-commit eslint biome oxlint prettier \
    stylelint xo standard tsc remark type-coverage golangci-lint staticcheck shellcheck rubocop";
const CONFIG_OPTIONS: &str = "-c -r -p --config --config-file --rcfile --require --import --loader --project \
    --experimental-loader --file --setupFiles --setupFilesAfterEnv --globalSetup --env-file --reporter \
    --test-reporter --ignore-path";
/// The shell's parser lists what these run as a command of its own.
const WRAPPING_INTERPRETERS: &str = "sh bash zsh dash ksh source . python node";
/// Nobody counts on these to find a fault.
const CHORES: &str = "cd pushd popd pwd echo printf set export unset source . exit true : rm mkdir cp mv touch cat \
    tail head tee dirname sleep trap";
const OTHER_INTERPRETERS: &str = "ruby perl php tsx ts-node zx bats deno pwsh";

/// Where a piece of shell stands.
#[derive(Clone, Copy)]
struct Origin<'a> {
    folder: &'a str,
    /// The script file that it is from, if any.
    file: Option<&'a str>,
}

pub struct Search<'a> {
    pub reach: Reach,
    files: &'a dyn Files,
    /// The texts that a file had and has, where they differ.
    versions: BTreeMap<String, Vec<String>>,
    /// Each is a folder, and what has been followed from it.
    followed: BTreeSet<(String, String)>,
    depth: usize,
}

impl<'a> Search<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self {
            reach: Reach::default(),
            files,
            versions: BTreeMap::new(),
            followed: BTreeSet::new(),
            depth: 0,
        }
    }

    pub fn follow_proof(&mut self, folder: &str, command: &str) {
        self.reach.folders.insert(folder.to_owned());
        self.follow(Origin { folder, file: None }, command);
    }

    fn versions(&mut self, name: &str) -> Vec<String> {
        let versions = self.versions.entry(name.to_owned()).or_insert_with(|| {
            let mut texts: Vec<_> =
                self.files.before(name).into_iter().chain(self.files.now(name)).collect();
            texts.dedup();
            texts.iter().map(|text| text.replace("\r\n", "\n")).collect()
        });
        versions.clone()
    }

    /// For a file that is only looked for. Asking what it was would start git for each of dozens of names.
    fn versions_if_present(&mut self, name: &str) -> Vec<String> {
        if self.files.now(name).is_some() { self.versions(name) } else { Vec::new() }
    }

    fn is_new(&mut self, folder: &str, what: &str) -> bool {
        self.depth < DEEPEST
            && self.followed.len() < MOST_SCRIPTS
            && self.followed.insert((folder.to_owned(), what.to_owned()))
    }

    fn follow(&mut self, origin: Origin<'_>, text: &str) {
        if !self.is_new(origin.folder, text) {
            return;
        }
        let script = Script::parse(text, Syntax::Posix);
        self.reach.runs_tests |= testing::runs_tests(&script);
        self.reach.runs_doctests |= text.contains("doctest");

        self.depth += 1;
        let mut counts = vec![self.reach.steps.count()];
        let mut previous: Option<&Command> = None;
        for command in &script.commands {
            let steps_before = self.reach.steps.count();
            for folder in resolved(origin, origin.folder, &command.folder) {
                self.follow_command(Origin { folder: &folder, ..origin }, command, previous);
            }
            let is_chore = command.program.is_empty() || is_among(&command.program, CHORES);
            if self.reach.steps.count() == steps_before && !is_chore && !command.runs_another() {
                self.reach.steps.add(testing::is_test_run(command));
            }
            counts.push(self.reach.steps.count());
            previous = Some(command);
        }
        self.reach.steps.note_script(origin.folder, text, &counts);
        self.depth -= 1;
    }

    fn follow_command(
        &mut self,
        origin: Origin<'_>,
        command: &Command,
        previous: Option<&Command>,
    ) {
        let Some((first, words)) = command.words.split_first() else { return };
        let program = command.program.as_str();
        let arguments = command.arguments();
        let folder = origin.folder;
        if !is_among(program, "cd pushd popd") && !command.folder.contains(UNKNOWN) {
            self.reach.folders.insert(folder.to_owned());
        }

        let takes_files = is_among(program, "pytest jest vitest mocha")
            || (is_among(program, "node tsx") && arguments.has("--test"));
        // The proof's own flags can be taken away for a run in the copy.
        let is_in_script = self.depth > 1;
        let bails = words.iter().any(|word| is_among(word, "--bail -failfast --failfast"))
            || (program == "mocha" && arguments.has("-b"))
            || (program == "unittest" && arguments.has("-f"));
        self.reach.bails |= is_in_script && bails;
        if takes_files && self.reach.runner_call.is_none() {
            let wrapper = previous.filter(|previous| previous.words.ends_with(&command.words));
            let words = wrapper.unwrap_or(command).words.clone();
            self.reach.runner_call = Some(RunnerCall { folder: folder.to_owned(), words });
        }

        let is_linter = is_among(program, LINTERS)
            || (program == "cargo" && is_among(arguments.operand(0), "clippy fmt"));
        self.reach.runs_linter |= is_linter;
        self.reach.programs.insert(program.to_owned());
        if is_linter || is_among(program, RUNNERS) {
            for value in arguments.values(CONFIG_OPTIONS) {
                // pytest's `-p` takes a module.
                let is_module = program == "pytest"
                    && !value.contains('/')
                    && !is_among(names::extension(value), "ini toml cfg");
                // Any other plain word is a package or a setting, as in `--reporter json`.
                if !is_module && !value.contains(['/', '.']) {
                    continue;
                }
                let path = if is_module { value.replace('.', "/") } else { value.to_owned() };
                for name in resolved(origin, folder, &path) {
                    self.follow_config(&name);
                }
            }
            for config in mentions::usual_configs(program) {
                self.follow_mentions(&entered(folder, &config));
            }
        }
        for word in words.iter().filter(|word| word.contains("expected") || word.contains("golden"))
        {
            self.reach.files.extend(resolved(origin, folder, word));
        }

        match node_scripts::scope(command) {
            Some(Scope::Workspace) => {
                self.reach.bails |= node_scripts::stops_among_packages(command);
                self.reach.workspace_words.extend(words.iter().cloned());
                // The root's script of that name is followed in case it runs too, and is most often no step.
                let steps = mem::take(&mut self.reach.steps);
                self.follow_node_scripts(folder, words);
                self.reach.steps = steps;
                for package in arguments.values("--prefix --cwd -C --dir") {
                    let package = entered(folder, package);
                    self.follow_node_scripts(&package, words);
                }
            }
            Some(Scope::Package) => self.follow_node_scripts(folder, words),
            None => {}
        }
        match program {
            "make" | "gmake" => self.follow_recipes(folder, TaskRunner::Make, command),
            "just" => self.follow_recipes(folder, TaskRunner::Just, command),
            "task" => self.follow_tasks(folder, words),
            "tox" => self.follow_tox(folder),
            "nox" => self.follow_program(origin, "noxfile.py"),
            "invoke" | "inv" => self.follow_program(origin, "tasks.py"),
            "rake" => self.follow_program(origin, "Rakefile"),
            "go" if arguments.operand(0) == "run" && names::is_tooling(arguments.operand(1)) => {
                self.reach.files.insert(entered(folder, arguments.operand(1)) + "*");
            }
            _ if is_among(program, OTHER_INTERPRETERS) => {
                let mut operands = arguments.operands_from(0).into_iter();
                if let Some(path) = operands.find(|operand| !names::extension(operand).is_empty()) {
                    self.follow_program(origin, path);
                }
            }
            _ => self.follow_own_program(origin, first, previous),
        }
    }

    /// `word` is the first of a command, which `previous` may be the interpreter of.
    fn follow_own_program(&mut self, origin: Origin<'_>, word: &str, previous: Option<&Command>) {
        let interpreter = previous.filter(|previous| {
            is_among(without_version(&previous.program), WRAPPING_INTERPRETERS)
                && previous.words.iter().any(|other| other == word)
        });
        let is_module =
            interpreter.is_some_and(|python| python.arguments().values("-m").contains(&word));
        if is_module {
            // Any other module is an installed tool, or the project itself.
            if names::is_tooling(word) && !is_among(word, "pytest unittest doctest") {
                let path = word.replace('.', "/");
                self.follow_program(origin, &format!("{path}.py"));
                self.follow_program(origin, &format!("{path}/__main__.py"));
            }
        } else if word.contains(['/', '.']) || interpreter.is_some() {
            self.follow_program(origin, word);
        }
    }

    fn follow_program(&mut self, origin: Origin<'_>, path: &str) {
        for name in resolved(origin, origin.folder, path) {
            let language = Language::of(&name);
            // What a script runs in another language is more often what it tests than a part of itself.
            let is_subject =
                origin.file.is_some() && language.is_some() && !names::is_tooling(&name);
            if is_subject
                || names::is_product(&name)
                || name.contains("node_modules/")
                || !self.is_new(origin.folder, &format!("<{name}"))
            {
                continue;
            }
            self.reach.files.insert(name.clone());
            let inside = Origin { file: Some(&name), ..origin };
            for text in self.versions(&name) {
                let first_line = up_to(&text, &['\n']);
                let language = language.or(mentions::language_of_shebang(first_line));
                let is_shell = is_among(names::extension(&name), "sh bash zsh bats")
                    || first_line.contains("sh")
                    || (names::extension(&name).is_empty() && !first_line.starts_with("#!"));
                match language {
                    Some(language) => self.follow_code(inside, &name, &text, language),
                    None if is_shell => self.follow(inside, &text),
                    None => {}
                }
            }
        }
    }

    fn follow_code(&mut self, origin: Origin<'_>, name: &str, text: &str, language: Language) {
        self.reach.runs_doctests |= text.contains("doctest");
        self.reach.runs_tests |= ["pytest", "unittest", "node:test", "jest", "vitest", "mocha"]
            .iter()
            .any(|runner| text.contains(runner));
        let found = mentions::in_program(text, language);
        for module in found.modules {
            let module = entered(names::folder(name), &module);
            if names::is_tooling(&module) {
                self.reach.files.insert(module);
            }
        }
        for command in found.commands {
            self.follow(origin, &command);
        }
    }

    fn follow_config(&mut self, name: &str) {
        let is_code = names::is_entry_point(name) && !names::is_tooling(name);
        if !name.is_empty() && !is_code {
            self.reach.files.insert(name.to_owned());
            self.follow_mentions(name);
        }
    }

    fn follow_mentions(&mut self, config: &str) {
        if !self.is_new("", &format!(">{config}")) {
            return;
        }
        self.depth += 1;
        for text in self.versions_if_present(config) {
            self.reach.runs_doctests |= text.contains("--doctest");
            self.reach.runs_in_source_tests |= text.contains("includeSource");
            self.reach.bails |= config.contains("mocha") && text.contains("bail");
            for path in mentions::in_config(config, &text) {
                self.follow_config(&entered(names::folder(config), &path));
            }
        }
        self.depth -= 1;
    }

    pub fn follow_node_scripts(&mut self, folder: &str, words: &[String]) {
        let name = entered(folder, "package.json");
        let versions = self.versions(&name);
        // A package manager takes the nearest manifest above.
        if versions.is_empty() && !folder.is_empty() && !folder.ends_with("..") {
            return self.follow_node_scripts(names::folder(folder), words);
        }

        let origin = Origin { folder, file: None };
        let words = words.iter().map(|word| if is_among(word, "t tst") { "test" } else { word });
        for word in words {
            // `concurrently` takes whole commands.
            if word.contains(' ') {
                self.follow(origin, word);
            }
            for manifest in versions
                .iter()
                .filter_map(|text| serde_json::from_str::<serde_json::Value>(text).ok())
            {
                let scripts =
                    manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys());
                for script in scripts.filter(|script| node_scripts::starts(word, script)) {
                    self.reach.scripts.insert((name.clone(), script.clone()));
                    for command in node_scripts::commands(&manifest, script) {
                        self.follow(origin, &command);
                    }
                }
            }
        }
    }

    fn follow_recipes(&mut self, folder: &str, runner: TaskRunner, command: &Command) {
        let arguments = command.arguments();
        let named_folder = arguments.values("-C --directory --working-directory").pop();
        let folder = entered(folder, named_folder.unwrap_or(""));
        if folder.contains(UNKNOWN) {
            // A loop over folders may reach any of them.
            self.reach.files.extend(runner.files().map(|file| format!("*/{file}")));
            return;
        }
        let mut files = arguments.values("-f --file --makefile --justfile");
        if files.is_empty() {
            files.extend(runner.files());
        }

        for file in files {
            for version in [<[String]>::first, <[String]>::last] {
                let recipes = Recipes::in_file(runner, file, |path| {
                    let name = entered(&folder, path);
                    let versions = self.versions(&name);
                    self.reach.files.insert(name);
                    version(&versions).into_iter().cloned().collect()
                });
                for script in recipes.scripts_for(&command.words[1..]) {
                    self.follow(Origin { folder: &folder, file: None }, &script);
                }
            }
        }
    }

    fn follow_tasks(&mut self, folder: &str, words: &[String]) {
        self.reach.files.extend(["*Taskfile*.y*ml", "*taskfile*.y*ml"].map(str::to_owned));
        for file in ["Taskfile.yml", "Taskfile.yaml"] {
            for text in self.versions(&entered(folder, file)) {
                for command in mentions::in_tasks(&text, words) {
                    self.follow(Origin { folder, file: None }, &command);
                }
            }
        }
    }

    /// Each line is taken for a command. One that is a setting starts nothing.
    fn follow_tox(&mut self, folder: &str) {
        for text in self.versions(&entered(folder, "tox.ini")) {
            for line in text.lines() {
                let command = line.strip_prefix("commands").and_then(|rest| rest.split_once('='));
                let command =
                    command.map_or(line, |(_, command)| command).replace("{toxinidir}", ".");
                if mentions::is_command(&command) {
                    self.follow(Origin { folder, file: None }, &command);
                }
            }
        }
    }
}

/// The names that `path` may stand for in `folder`. A start that the shell works out, as in `$(dirname "$0")/a.sh`, is
/// most often the script's own folder or the one above.
fn resolved(origin: Origin<'_>, folder: &str, path: &str) -> Vec<String> {
    let mut bases = vec![folder];
    let mut rest = path;
    if let Some(after) = path.strip_prefix(ROOT) {
        bases = vec![""];
        rest = after.trim_start_matches('/');
    } else if let Some(after) = path.strip_prefix(UNKNOWN) {
        let own = origin.file.map_or("", names::folder);
        bases.extend([own, names::folder(own)]);
        rest = after.trim_start_matches('/');
    }
    if rest.starts_with(['/', '~']) || rest.contains([UNKNOWN, '\n']) {
        return Vec::new();
    }
    let names: BTreeSet<_> = bases.into_iter().map(|base| entered(base, rest)).collect();
    names.into_iter().collect()
}
