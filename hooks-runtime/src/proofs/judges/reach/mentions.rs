//! The files and commands that a config or a program names.

use std::collections::BTreeSet;

use serde_yaml::Value;

use crate::base::text::is_among;
use crate::proofs::judges::names;
use crate::proofs::judges::tokens::{self, Kind, Language, Token, places};

const SCRIPT_EXTENSIONS: [&str; 6] = ["js", "ts", "mjs", "cjs", "mts", "cts"];
/// Under these keys, a config names code that runs with the tests.
const SETUP_KEYS: &str = "setupFiles setupFilesAfterEnv globalSetup globalTeardown testEnvironment environment \
    runner testRunner resolver transform reporters reporter testResultsProcessor testSequencer snapshotSerializers \
    snapshotResolver preset require import file extends";
/// Under these it names source as well as stand-ins for it.
const MAPPER_KEYS: &str = "moduleNameMapper alias";
const LAUNCHERS: &str =
    "sh bash node python python3 pytest coverage npm npx pnpm yarn make just cargo go";

/// What a script in Python or JavaScript uses.
#[derive(Default)]
pub struct Uses {
    /// Paths from its own folder, perhaps without an extension.
    pub modules: Vec<String>,
    pub commands: Vec<String>,
}

/// The files in which `program` looks for settings that may name more judges.
pub fn usual_configs(program: &str) -> Vec<String> {
    let (stems, others): (&[&str], &[&str]) = match program {
        "jest" => (&["jest.config"], &["jest.config.json", "package.json"]),
        "vitest" => (&["vitest.config", "vite.config"], &[]),
        "mocha" | "_mocha" => (
            &[".mocharc"],
            &[".mocharc.json", ".mocharc.jsonc", ".mocharc.yml", ".mocharc.yaml", "package.json"],
        ),
        "pytest" => (&[], &["pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini"]),
        _ => (&[], &[]),
    };
    let scripts =
        stems.iter().flat_map(|stem| SCRIPT_EXTENSIONS.map(|ending| format!("{stem}.{ending}")));
    scripts.chain(others.iter().map(|&name| name.to_owned())).collect()
}

/// Paths from the config's own folder.
pub fn in_config(name: &str, text: &str) -> Vec<String> {
    let language = Language::JavaScript { has_markup: false };
    let json = match names::extension(name) {
        "ini" | "cfg" | "toml" => return pytest_plugins(text),
        "yml" | "yaml" => {
            serde_yaml::from_str::<serde_json::Value>(text).ok().map(|value| value.to_string())
        }
        // Its `exports` have keys such as `require` too.
        _ if names::file(name) == "package.json" => serde_json::from_str::<serde_json::Value>(text)
            .ok()
            .map(|manifest| format!("{} {}", manifest["jest"], manifest["mocha"])),
        _ => None,
    };
    let Some(tokens) = tokens::read(json.as_deref().unwrap_or(text), language) else {
        return Vec::new();
    };

    let mut paths = Vec::new();
    for place in places(&tokens) {
        let key = place.token.unquoted();
        if place.precedes(":") {
            let value = place.after.split(|token| token.is(",")).next().unwrap_or(&[]);
            if is_among(key, SETUP_KEYS) {
                paths.extend(strings(value).filter(|path| path.contains(['/', '.'])));
            } else if is_among(key, MAPPER_KEYS) {
                paths.extend(strings(value).filter(|path| names::is_tooling(path)));
            }
        }
    }
    paths.extend(
        relative_imports(&tokens).filter(|path| names::is_tooling(path) || path.contains("config")),
    );
    paths.iter().map(|path| path.replace("<rootDir>", ".")).collect()
}

/// The modules after `-p` in pytest's `addopts`.
fn pytest_plugins(text: &str) -> Vec<String> {
    let words: Vec<_> =
        text.split([' ', '\n', '"', '\'', ',']).filter(|word| !word.is_empty()).collect();
    words.windows(2).filter(|pair| pair[0] == "-p").map(|pair| pair[1].replace('.', "/")).collect()
}

fn strings<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a str> {
    let literals = places(tokens).into_iter().filter(|place| place.token.kind == Kind::Literal);
    literals.map(|place| place.token.unquoted())
}

fn relative_imports<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a str> {
    let imports = places(tokens).into_iter().filter(|place| place.follows("from import require"));
    let paths = imports.flat_map(|place| strings(std::slice::from_ref(place.token)));
    paths.filter(|path| path.starts_with('.'))
}

pub fn in_program(text: &str, language: Language) -> Uses {
    let mut uses = Uses::default();
    let Some(tokens) = tokens::read(text, language) else { return uses };
    uses.modules.extend(relative_imports(&tokens).map(str::to_owned));
    for place in places(&tokens) {
        let token = place.token;
        if language == Language::Python && token.is("from import") && token.indent.is_some() {
            let line = text[token.end()..].split_whitespace().next();
            uses.modules
                .extend(line.map(|module| module.trim_matches(['.', ',']).replace('.', "/")));
        }
        let string = token.unquoted();
        let is_script = is_among(names::extension(string), "sh py js mjs cjs ts")
            && !string.contains([' ', '*']);
        if token.kind == Kind::Literal && (is_script || is_command(string)) {
            uses.commands.push(string.to_owned());
        }
    }
    uses
}

pub fn is_command(text: &str) -> bool {
    text.split_whitespace()
        .next()
        .is_some_and(|first| is_among(first, LAUNCHERS) || first.ends_with(".sh"))
}

pub fn language_of_shebang(line: &str) -> Option<Language> {
    let program = line.strip_prefix("#!")?;
    if program.contains("python") {
        Some(Language::Python)
    } else {
        program.contains("node").then_some(Language::JavaScript { has_markup: false })
    }
}

/// The commands of the tasks in a Taskfile that `words` name, and of those that they call.
pub fn in_tasks(text: &str, words: &[String]) -> Vec<String> {
    let Ok(file) = serde_yaml::from_str::<Value>(text) else { return Vec::new() };
    let names = if words.is_empty() { &["default".to_owned()] } else { words };
    let mut due: Vec<_> = names.iter().filter_map(|name| file["tasks"].get(name)).collect();
    let mut seen = BTreeSet::new();
    let mut commands = Vec::new();
    while let Some(value) = due.pop() {
        match value {
            Value::String(text) if seen.insert(text) => match file["tasks"].get(text) {
                Some(task) => due.push(task),
                None => commands.push(text.clone()),
            },
            Value::Sequence(steps) => due.extend(steps),
            Value::Mapping(step) => {
                due.extend(["cmds", "cmd", "deps", "task"].iter().filter_map(|key| step.get(key)))
            }
            _ => {}
        }
    }
    commands
}
