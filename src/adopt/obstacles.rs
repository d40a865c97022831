//! Tells why a command cannot be a proof, and rewords those that only need another spelling.

use std::collections::{BTreeMap, BTreeSet};

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text::{self, is_among, up_to};
use ghost_runtime::shell::recipes::TaskRunner;
use ghost_runtime::shell::testing;

use super::packages::{Package, Task, is_aside};
use super::steps::{Run, Step};
use super::tools::{Language, Tool};
use super::{node, python, writing};

pub const MAKE_OPTIONS: &str = "GNUMAKEFLAGS";
const WAITING_OPTIONS: &str = "--watch --watchAll --watch=true --watchAll=true --ui --looponfail";
const WATCHING_PROGRAMS: &str =
    "watch nodemon watchexec entr ptw pytest-watch bacon onchange chokidar tsc-watch";
const ENDING_OPTIONS: &str = "run --run --no-watch --watch=false --watchAll=false";
const SERVICE_PROGRAMS: &str = "docker podman docker-compose kubectl kind minikube vagrant psql pg_ctl createdb mysql \
    redis-server mongod supabase firebase playwright cypress karma wdio testcafe nightwatch web-test-runner wtr \
    test-storybook start-server-and-test wait-on wasm-pack detox vscode-test xvfb-run";
/// No manifest installs these, so they must be on this machine.
const OUTSIDE_PROGRAMS: &str = "just task mise nix nix-shell golangci-lint staticcheck gotestsum ginkgo richgo revive \
    gofumpt goimports govulncheck gosec shellcheck shfmt hadolint actionlint typos taplo dprint buf bats bazel deno";
/// These come with Cargo, or with every usual toolchain.
const CARGO_VERBS: &str = "test t clippy fmt check c build b run r doc bench clean metadata install fetch tree package \
    update rustc rustdoc locate-project pkgid";
const PYTHON_PROGRAMS: &str = "pytest coverage ruff flake8 pylint black isort mypy pyright basedpyright ty pyrefly poe \
    tox nox hatch";

#[derive(Debug, Clone, PartialEq)]
pub enum Obstacle {
    Writes,
    NeverEnds,
    NeedsService,
    NotInstalled(String),
    NoTests,
}

impl Obstacle {
    /// Words that follow the command.
    pub fn describe(&self) -> String {
        match self {
            Self::Writes => "changes files".to_owned(),
            Self::NeverEnds => "waits for changes and never ends".to_owned(),
            Self::NeedsService => "needs a browser, a container or a database".to_owned(),
            Self::NotInstalled(program) => {
                format!("needs {}, which is not installed", text::code_span(program))
            }
            Self::NoTests => "has no tests to run".to_owned(),
        }
    }
}

pub fn first(environment: &Environment, run: &Run<'_>) -> Option<Obstacle> {
    if run.steps.iter().any(needs_service) {
        Some(Obstacle::NeedsService)
    } else if never_ends(run) {
        Some(Obstacle::NeverEnds)
    } else if writing::run_writes(run) {
        Some(Obstacle::Writes)
    } else if let Some(program) = missing_program(environment, run) {
        Some(Obstacle::NotInstalled(program))
    } else {
        finds_no_tests(run).then_some(Obstacle::NoTests)
    }
}

/// `command` with what it takes for its recipes to run, and for its test runner to end.
pub fn reworded(package: Package<'_>, command: &str) -> String {
    let run = Run::of(package, command);
    let hidden = hidden_targets(&run);
    if !hidden.is_empty() && !command.contains(MAKE_OPTIONS) {
        // The variable reaches a make at any depth. `-B` would also remake files such as `.env`.
        let options: Vec<_> = hidden.iter().map(|name| format!("--eval=.PHONY:{name}")).collect();
        return format!("{MAKE_OPTIONS}='{}' {command}", options.join(" "));
    }

    let Some(option) = run.workers().find_map(option_to_end) else { return command.to_owned() };
    // Without the dashes, npm takes the option for its own.
    let dashes = if command.starts_with("npm ") { " --" } else { "" };
    let with_option = format!("{command}{dashes} {option}");
    let is_handed_on = run.workers().last().is_some_and(|last| option_to_end(last).is_some())
        && run.steps.iter().filter(|step| step.is_followed).count() <= 1;
    if is_handed_on && !never_ends(&Run::of(package, &with_option)) {
        with_option
    } else if never_ends(&run) {
        format!("CI=true {command}")
    } else {
        command.to_owned()
    }
}

/// Make takes a target for done if a file or folder has its name, unless it is listed under `.PHONY`.
fn hidden_targets(run: &Run<'_>) -> BTreeSet<&'static str> {
    if !run.steps.iter().any(|step| step.command.program == "make") {
        return BTreeSet::new();
    }
    let packages: BTreeMap<_, _> =
        run.sources.iter().map(|source| (source.package.folder, source.package)).collect();
    packages.into_values().flat_map(|package| hidden_in(package, run)).collect()
}

fn hidden_in<'a>(package: Package<'a>, run: &Run<'a>) -> Vec<&'static str> {
    let Some(recipes) = package.recipes(TaskRunner::Make) else { return Vec::new() };
    let mut makefiles = TaskRunner::Make.files().to_vec();
    makefiles.extend(package.matching("**/*.mk"));
    let text: String = makefiles.iter().map(|file| package.text(file) + "\n").collect();
    let text = text.replace("\\\r\n", " ").replace("\\\n", " ");
    let phony: Vec<_> = text
        .lines()
        .filter(|line| line.trim_start_matches('.').starts_with("PHONY"))
        .flat_map(|line| up_to(line, &['#']).split([' ', '\t', ':']))
        .collect();

    let mut targets = vec!["test", "tests", "unit", "lint", "check", "typecheck"];
    targets.retain(|target| {
        let is_hidden = package.has(target) || package.at(target).is_some();
        is_hidden
            && recipes.has(target)
            && !phony.contains(target)
            && run.reaches_recipe(package, target)
    });
    targets
}

fn never_ends(run: &Run<'_>) -> bool {
    let is_in_ci = run
        .sources
        .iter()
        .any(|source| source.text.split_whitespace().any(|word| is_among(word, "CI=true CI=1")));
    run.steps.iter().any(waits)
        || run
            .workers()
            .filter_map(option_to_end)
            .any(|option| !is_in_ci || option == "--watch=false")
}

fn waits(step: &Step<'_>) -> bool {
    let program = step.command.program.as_str();
    let verb = step.command.words.get(1).map_or("", String::as_str);
    step.has(WAITING_OPTIONS)
        || is_among(program, WATCHING_PROGRAMS)
        || (!step.is_followed && verb == "watch" && program != "echo")
        || (program == "vitest" && verb == "dev")
        // To Jest and to npm, `-w` means something else.
        || (is_among(program, "mocha vitest ava tsc") && step.has("-w"))
}

/// For a test runner that watches unless it is told otherwise, the option that tells it.
fn option_to_end(step: &Step<'_>) -> Option<&'static str> {
    if step.has(ENDING_OPTIONS) {
        return None;
    }
    match step.command.program.as_str() {
        // From version 3 it watches only on a terminal.
        "vitest" if node::major_version(step.package, "vitest").is_none_or(|major| major < 3) => {
            Some("--run")
        }
        "react-scripts" | "craco" | "react-app-rewired" if step.has("test") => {
            Some("--watchAll=false")
        }
        "ng" if step.has("test") => Some("--watch=false"),
        _ => None,
    }
}

fn needs_service(step: &Step<'_>) -> bool {
    let command = &step.command;
    if is_among(&command.program, SERVICE_PROGRAMS) {
        return true;
    }
    if command.program == "ng" && step.has("test") {
        return node::wanted_version(step.package, "karma").is_some();
    }
    if command.program == "vitest" && runs_in_browser(step) {
        return true;
    }
    let leaves_some_out = command.words.iter().any(|word| {
        ["exclude", "ignore", "skip", "not ", "!"]
            .iter()
            .any(|sign| word.to_lowercase().contains(sign))
    });
    (step.is_followed || testing::is_test_run(command))
        && !leaves_some_out
        && command.words.iter().any(|word| word.contains("e2e"))
}

fn runs_in_browser(vitest: &Step<'_>) -> bool {
    if vitest.command.words.iter().any(|word| word.starts_with("--project")) {
        return false;
    }
    let arguments = vitest.command.arguments();
    let named =
        vitest.command.words.iter().map(String::as_str).find(|word| word.contains("config."));
    let configs =
        named.map_or_else(|| vitest.package.matching("vite*.config.??"), |name| vec![name]);
    arguments.has("--browser")
        || configs.iter().any(|name| {
            let text = vitest.package.text(name);
            text.split("browser: {")
                .skip(1)
                .any(|block| up_to(block, &['}']).contains("enabled: true"))
        })
}

fn missing_program(environment: &Environment, run: &Run<'_>) -> Option<String> {
    // These fetch the program that they start.
    let mut is_fetched = false;
    for step in &run.steps {
        if !is_fetched
            && let Some(program) = program_from_outside(step)
            && environment.find_program(&program).is_none()
        {
            return Some(program);
        }
        is_fetched = step.command.runs_another()
            && (is_among(&step.command.program, "uvx pipx") || step.has("dlx --with tool"));
    }
    None
}

/// The program that `step` needs, if the project does not install it.
fn program_from_outside(step: &Step<'_>) -> Option<String> {
    let program = step.command.program.as_str();
    if program == "cargo" {
        let verb = step.command.words[1..].iter().find(|word| !word.starts_with(['-', '+']))?;
        let is_alias = step
            .package
            .and_above()
            .any(|folder| !folder.document(".cargo/config.toml")["alias"][verb].is_null());
        return (!is_among(verb, CARGO_VERBS) && !is_alias).then(|| format!("cargo-{verb}"));
    }

    let is_from_outside = if is_among(program, PYTHON_PROGRAMS) {
        let has_manifest = step.package.and_above().any(|folder| {
            folder.has_any(&["pyproject.toml", "setup.py", "requirements.txt", "Pipfile"])
        });
        // pytest is on many machines, and no other command finds its tests.
        has_manifest
            && !is_among(program, "pytest coverage")
            && !python::installs(step.package, python_package(program))
    } else if Tool::of(&step.command.words)
        .is_some_and(|tool| tool.language == Language::JavaScript)
    {
        !is_among(program, "node bun") && node::lacks(step.package, program)
    } else {
        is_among(program, OUTSIDE_PROGRAMS) && node::wanted_version(step.package, program).is_none()
    };
    is_from_outside.then(|| program.to_owned())
}

fn python_package(program: &str) -> &str {
    if program == "poe" { "poethepoet" } else { program }
}

/// A run in which no test ran is no pass, so it would block every turn.
fn finds_no_tests(run: &Run<'_>) -> bool {
    let mut has_runner = false;
    for step in run.workers() {
        match Tool::of(&step.command.words) {
            Some(tool) if tool.task == Task::Test && has_tests(step.package, tool.language) => {
                return false;
            }
            Some(tool) => has_runner |= tool.task == Task::Test,
            None => {}
        }
    }
    has_runner
}

fn has_tests(package: Package<'_>, language: Language) -> bool {
    let mut names = package.names();
    match language {
        Language::Go => names.any(|name| name.ends_with("_test.go")),
        Language::Rust => {
            names.filter(|name| name.ends_with(".rs") && !is_aside(name)).any(|name| {
                let signs = ["test]", "test(", "test_case", "/// ```", "//! ```"];
                let text = package.text(name);
                name.contains("tests/") || signs.iter().any(|sign| text.contains(sign))
            })
        }
        Language::Python => {
            python::command(package, Task::Test, &[]).is_some()
                || !python::own_tests(package, &[]).is_empty()
        }
        Language::JavaScript | Language::Java => names.any(|name| {
            let is_code =
                !name.ends_with(".md") && !name.ends_with("/.gitkeep") && !name.ends_with(".py");
            is_code && testing::is_test_file(name)
        }),
    }
}
