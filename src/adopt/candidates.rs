//! Tells whether a line from a rule file or from CI checks a whole package.
//!
//! Only two forms count: one of the project's own tasks, under a name that says so, and a tool that we know. So no
//! text can bring in a command of another kind, and an example with a placeholder or a single test is none.

use ghost_runtime::base::names;
use ghost_runtime::base::text::{is_among, shell_word, up_to};
use ghost_runtime::shell::recipes::TaskRunner;
use ghost_runtime::shell::{Command, Script, Syntax};

use super::packages::{Package, Task, is_in_test_folder};
use super::tools::{Language, Tool};
use super::{node, task_files, writers};

/// The words of a task's name that say what it does. An earlier row wins, as in `test:types`.
const TASK_WORDS: [(Task, &str); 3] = [
    (
        Task::Types,
        "typecheck typechecks typechecking type types typing tsc ts typescript mypy pyright",
    ),
    (Task::Lint, "lint linter linting eslint clippy vet ruff"),
    (Task::Test, "test tests unit unittest unittests pytest vitest jest"),
];
/// A name with only these leaves it to the steps to say what it does.
const GENERAL_WORDS: &str = "check checks verify validate ci qa precommit preflight";
const MODIFIERS: &str = "all packages run once fast quick short";

/// These count too in the name of a task that the project's own `test` runs.
const MODIFIERS_OF_PARTS: &str = "coverage cov api spec node js src core lib";

const HARMLESS_VARIABLES: &str = "CI TZ NODE_ENV PYTHONPATH CGO_ENABLED RUST_BACKTRACE";
/// With one of these, a run is of some tests, of none, or for another machine.
const NARROWING_OPTIONS: &str = "-t --testNamePattern -g --grep -run --run-ignored -list --list -bench --bench \
    --benches --package --test --bin --example --doc --no-run --ignored --include-ignored --lf --last-failed --ff \
    --co --collect-only --pdb --changed --onlyChanged --shard --partition --target --manifest-path --release \
    --no-default-features --init --help -h --version --showConfig --print-config -fuzz -args -E --filter \
    --python --directory --project-dir --install-types";
/// These only make reports, and often leave a file.
const REPORTING_STARTS: [&str; 8] = [
    "--cov",
    "-cover",
    "--junit",
    "--reporter",
    "--output-format",
    "--profile",
    "--message-format",
    "--color",
];
const OPTIONS_WITH_VALUE: &str = "--features -F --exclude -D -W -A --deny -tags -m -k -n -p --project --ignore \
    --config --config-file -c -timeout --timeout -count --tb --dist --ext --cov-report -coverprofile -covermode \
    --junitxml --reporter --output-format --profile --color --dir";
/// Any other option that CI passes is for CI's own sake.
const OPTIONS_TAKEN_FROM_CI: &str = "--workspace --all --all-features --all-targets --features -F --exclude --tests \
    --lib --bins --examples --  --deny -race -short -tags -m -k --ignore --doctest-modules --noEmit \
    -p --project -b --build --strict --config --config-file -c --ext --max-warnings --run --ignore-missing-imports -s";

/// Where a command was found, the most trusted first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Rules,
    /// One of the project's tasks, which CI or the guide for contributors runs.
    CiTask,
    /// A task with the usual name. It may set up what the bare tool needs.
    UsualTask,
    CiTool,
    /// A part of a task that cannot be adopted whole.
    Part,
    Ecosystem,
    /// A task such as `make check`, which nothing speaks for.
    LastResort,
}

/// How much of its task a command does, the best for a proof first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breadth {
    /// It leaves out tests that are marked as slow, or as needing something.
    WithoutMarked,
    Whole,
    Part,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    /// One of the project's scripts or recipes, with the task that its name says, unless the name is general.
    Named(Option<Task>),
    Tool(Tool),
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub command: String,
    pub origin: Origin,
    pub form: Form,
    pub breadth: Breadth,
}

impl Candidate {
    /// `None` if `line` is no command that checks the whole of `package`.
    pub fn read(package: Package<'_>, line: &str, origin: Origin) -> Option<Self> {
        let is_plain =
            |letter: char| letter.is_ascii_alphanumeric() || " _./:=,+-'\"".contains(letter);
        if !line.chars().all(is_plain) {
            return None;
        }
        let words = shlex::split(line)?;
        let variable_count = words.iter().take_while(|word| word.contains('=')).count();
        let (variables, words) = words.split_at(variable_count);
        if !variables.iter().all(|variable| is_among(up_to(variable, &['=']), HARMLESS_VARIABLES)) {
            return None;
        }

        let script = Script::parse(&joined(words), Syntax::Posix);
        let mut candidate = as_script(package, words, origin)
            .or_else(|| as_task(package, words, &script, origin))
            .or_else(|| as_tool(package, words, &script, origin))?;
        if !variables.is_empty() {
            candidate.command = format!("{} {}", joined(variables), candidate.command);
        }
        Some(candidate)
    }

    /// What it is meant for. A general name does not say.
    pub fn task(&self) -> Option<Task> {
        match self.form {
            Form::Named(task) => task,
            Form::Tool(tool) => Some(tool.task),
        }
    }

    /// A recipe or a script file has none of its own.
    pub fn language(&self) -> Option<Language> {
        match self.form {
            Form::Named(_) => Language::of_launcher(up_to(&self.command, &[' '])),
            Form::Tool(tool) => Some(tool.language),
        }
    }

    fn named(name: &str, command: String, origin: Origin) -> Option<Self> {
        let name = name.to_lowercase();
        let words: Vec<_> = name.split([':', '-', '_']).collect();
        let has = |list| words.iter().any(|word| is_among(word, list));
        let task = TASK_WORDS.iter().find(|(_, list)| has(list)).map(|(task, _)| *task);
        let is_known = |word: &&str| {
            let lists = TASK_WORDS.iter().map(|(_, list)| *list);
            lists.chain([GENERAL_WORDS, MODIFIERS]).any(|list| is_among(word, list))
                || (origin == Origin::Part && is_among(word, MODIFIERS_OF_PARTS))
        };
        if !words.iter().all(is_known) || (task.is_none() && !has(GENERAL_WORDS)) {
            return None;
        }
        let breadth = if words.len() == 1 { Breadth::Whole } else { Breadth::Part };
        Some(Self { command, origin, form: Form::Named(task), breadth })
    }
}

fn joined(words: &[String]) -> String {
    let needs_quotes = |word: &str| word.contains([' ', '"', '\'']) || word.is_empty();
    let words =
        words.iter().map(|word| if needs_quotes(word) { shell_word(word) } else { word.clone() });
    words.collect::<Vec<_>>().join(" ")
}

/// A script of `package.json`, spelled for the package manager that the project uses.
fn as_script(package: Package<'_>, words: &[String], origin: Origin) -> Option<Candidate> {
    let (manager, rest) = words.split_first()?;
    if !node::is_manager(manager) || (manager == "bun" && rest.first()? == "test") {
        return None;
    }
    let rest: Vec<_> = rest
        .iter()
        .map(String::as_str)
        .filter(|word| !is_among(word, "run -- --run --silent -s --if-present"))
        .collect();
    match rest[..] {
        // `npm ci` installs.
        ["ci"] if words[1] != "run" => None,
        [name] if node::has_script(package, name) => {
            Candidate::named(meaning(package, name), node::run_script(package, name), origin)
        }
        ["-r" | "--recursive", name] | [name, "--workspaces"] => {
            let members = node::members(package)?;
            let member = members.into_iter().find(|member| node::has_script(*member, name))?;
            Candidate::named(meaning(member, name), joined(words), origin)
        }
        _ => None,
    }
}

/// The name that says what a script does. One that only runs the compiler's check is the type check by any name.
fn meaning<'n>(package: Package<'_>, name: &'n str) -> &'n str {
    if node::only_checks_types(package, name) { "typecheck" } else { name }
}

/// A recipe, a task or a script file.
fn as_task(
    package: Package<'_>,
    words: &[String],
    script: &Script,
    origin: Origin,
) -> Option<Candidate> {
    let inner = innermost(package, script)?;
    // PDM and Rye start a task as they do a program.
    let outer = &script.commands[0];
    let is_task = |command: &Command| {
        !task_files::scripts_for(package, &command.program, &command.words[1..]).is_empty()
    };
    let name = match &inner.words[..] {
        [name] if outer.words.len() == 3 && is_task(outer) => name,
        [_, name] if is_task(inner) => name,
        [_, verb, name] if is_among(verb, "run r") && is_task(inner) => name,
        [program, name] => {
            let runner = TaskRunner::ALL.into_iter().find(|runner| runner.program() == program)?;
            package.recipes(runner).filter(|recipes| recipes.has(name))?;
            name
        }
        [file]
            if package.has(file) && package.resolve(file).is_some() && !file.starts_with('/') =>
        {
            let is_for_ci = file.split('/').any(|part| is_among(part, "ci .ci .github"));
            let can_start = words.len() > 1 || (file.contains('/') && package.can_run(file));
            if !can_start || (is_for_ci && origin != Origin::Rules) {
                return None;
            }
            names::file(file).trim_end_matches(".sh")
        }
        _ => return None,
    };
    Candidate::named(name, joined(words), origin)
}

/// The command that does the work, if only the package's own launchers stand before it.
fn innermost<'s>(package: Package<'_>, script: &'s Script) -> Option<&'s Command> {
    let (inner, launchers) = script.commands.split_last()?;
    let is_launcher = |command: &Command| {
        let language = Language::of_launcher(&command.program);
        command.runs_another()
            && (is_among(&command.program, "sh bash")
                || language.is_some_and(|language| language.has_manifest_in(package)))
    };
    (launchers.iter().all(is_launcher) && !inner.words.is_empty()).then_some(inner)
}

fn as_tool(
    package: Package<'_>,
    words: &[String],
    script: &Script,
    origin: Origin,
) -> Option<Candidate> {
    let inner = innermost(package, script)?;
    let tool = Tool::of(&inner.words)?;
    let launcher = words.strip_suffix(&inner.words[..])?;
    let (start, arguments) = inner.words.split_at(tool.start.split(' ').count());
    let is_unusual =
        launcher.iter().any(|word| is_narrowing(word) || is_among(word, "dlx -r -F --with"))
            || inner.words.iter().any(|word| word.starts_with('+'))
            || (start[0].contains('/') && !package.has(&start[0]));
    if is_unusual || !tool.language.has_manifest_in(package) {
        return None;
    }

    let origin = if origin == Origin::CiTask { Origin::CiTool } else { origin };
    let arguments = Arguments::read(package, tool, arguments, origin)?;
    let mut command = joined(&[launcher, start, &arguments.kept].concat());
    if tool.language == Language::JavaScript && !is_among(tool.program(), "bun node") {
        node::wanted_version(package, tool.program())?;
        if launcher.is_empty() {
            command = format!("{} {command}", node::launcher(package));
        }
    }
    Some(Candidate { command, origin, form: Form::Tool(tool), breadth: arguments.breadth })
}

fn is_narrowing(option: &str) -> bool {
    is_among(up_to(option, &['=']), NARROWING_OPTIONS)
}

/// What a tool is given.
struct Arguments {
    kept: Vec<String>,
    breadth: Breadth,
}

impl Arguments {
    /// `None` if they make the run a narrow one, or name what is not there.
    fn read(package: Package<'_>, tool: Tool, words: &[String], origin: Origin) -> Option<Self> {
        let mut arguments = Self { kept: Vec::new(), breadth: Breadth::Whole };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                arguments.add_operand(package, tool, word)?;
                continue;
            }
            let value = if is_among(word, OPTIONS_WITH_VALUE) { words.next() } else { None };
            arguments.add_option(tool, word, value, origin)?;
        }

        arguments.kept.pop_if(|last| last == "--");
        let has = |wanted| arguments.kept.iter().any(|word| is_among(word, wanted));
        let is_complete = match tool.start {
            "go test" | "go vet" => has("./..."),
            // These would write JavaScript.
            "tsc" | "tsgo" | "vue-tsc" => has("--noEmit"),
            _ => true,
        };
        let is_part_in_ci = arguments.breadth == Breadth::Part && origin != Origin::Rules;
        (is_complete && !is_part_in_ci).then_some(arguments)
    }

    fn add_option(
        &mut self,
        tool: Tool,
        option: &str,
        value: Option<&String>,
        origin: Origin,
    ) -> Option<()> {
        let name = up_to(option, &['=']);
        let is_cargo = tool.language == Language::Rust;
        if is_narrowing(option) || (is_cargo && name == "-p") {
            return None;
        }
        if tool.task == Task::Test && is_among(name, "-m -k") {
            value.filter(|expression| expression.starts_with("not "))?;
            self.breadth = Breadth::WithoutMarked;
        } else if name == "-short" {
            self.breadth = Breadth::WithoutMarked;
        } else if tool.task == Task::Test
            && is_among(name, "--lib --bins --project --features -F -tags")
        {
            self.breadth = Breadth::Part;
        }

        let only_reports = REPORTING_STARTS.iter().any(|start| name.starts_with(start));
        // A command that would write must stay one, so that it is refused.
        let is_kept = origin == Origin::Rules
            || is_among(name, OPTIONS_TAKEN_FROM_CI)
            || (is_cargo && ["-A", "-D", "-W"].iter().any(|level| name.starts_with(level)))
            || writers::is_writing_option(option);
        if is_kept && !only_reports {
            self.kept.push(option.to_owned());
            self.kept.extend(value.cloned());
        }
        Some(())
    }

    fn add_operand(&mut self, package: Package<'_>, tool: Tool, word: &str) -> Option<()> {
        let path = word.trim_start_matches("./").trim_end_matches('/');
        let is_value = word.parse::<u32>().is_ok();
        let is_whole = match tool.language {
            Language::Rust | Language::Java => false,
            Language::Go => word == "./...",
            _ if word.starts_with('/') => false,
            _ if tool.task != Task::Test => package.at(path).is_some(),
            _ if package.at(path).is_none() => false,
            _ if path == "." || (is_in_test_folder(path) && !path.contains('/')) => true,
            _ => {
                self.breadth = Breadth::Part;
                path.ends_with("/unit") || path.ends_with("/unit_tests") || path == "src"
            }
        };
        let follows_option = self.kept.last().is_some_and(|last| last.starts_with('-'));
        if is_whole || (is_value && follows_option) {
            self.kept.push(word.to_owned());
        }
        (is_whole || is_value).then_some(())
    }
}
