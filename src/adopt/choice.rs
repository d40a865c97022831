//! Picks the commands of one package, so that each task is done once in each of its languages.

use std::collections::BTreeSet;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text::is_among;
use ghost_runtime::shell::node_scripts;

use super::candidates::{Candidate, Form, Origin};
use super::ci::{self, Jobs};
use super::guides::{self, Mention, Stance};
use super::obstacles::{self, Obstacle};
use super::packages::{Package, Task};
use super::steps::Run;
use super::tools::{Language, Tool};
use super::{guesses, node};

/// A command that reaches one of these recipes does its task, whichever tool that takes.
const RECIPES: [(&str, Task); 4] =
    [("test", Task::Test), ("tests", Task::Test), ("lint", Task::Lint), ("typecheck", Task::Types)];

/// What the project's own files say of its commands.
pub struct Hints<'a> {
    environment: &'a Environment,
    rules: Vec<Mention<'a>>,
    ci: Jobs<'a>,
    for_contributors: Vec<Mention<'a>>,
}

/// A command that can be a proof.
pub struct Chosen<'a> {
    pub command: String,
    pub origin: Origin,
    /// The one that it is named for.
    pub task: Task,
    /// All that it does.
    pub tasks: BTreeSet<Task>,
    pub run: Run<'a>,
    pub tools: BTreeSet<Tool>,
    /// Without any, it stands for all.
    languages: BTreeSet<Language>,
}

#[derive(Default)]
pub struct Choice<'a> {
    pub chosen: Vec<Chosen<'a>>,
    /// The best command for the tests that could not be taken.
    pub refused_tests: Option<(String, Obstacle)>,
}

impl<'a> Hints<'a> {
    pub fn of(environment: &'a Environment, root: Package<'a>, packages: &[Package<'a>]) -> Self {
        let folders = std::iter::once(root).chain(packages.iter().copied());
        Self {
            environment,
            rules: folders.flat_map(guides::in_rule_files).collect(),
            ci: ci::jobs(root),
            for_contributors: guides::for_contributors(root),
        }
    }

    /// `packages` are all of the project's.
    pub fn choose(&self, package: Package<'a>, packages: &[Package<'a>]) -> Choice<'a> {
        let mut choice = Choice::default();
        let mut usable = Vec::new();
        let mut due = self.candidates(package, packages);
        due.reverse();
        let mut tried = BTreeSet::new();
        while let Some(candidate) = due.pop() {
            if !tried.insert(candidate.command.clone()) {
                continue;
            }
            let command = obstacles::reworded(package, &candidate.command);
            let run = Run::of(package, &command);
            if self.forbids(package, &candidate, &run) {
                continue;
            }
            let obstacle = obstacles::first(self.environment, &run).or_else(|| {
                self.has_services_in_ci(package, &candidate).then_some(Obstacle::NeedsService)
            });
            let Some(obstacle) = obstacle else {
                usable.extend(
                    Chosen::new(package, &candidate, command, run)
                        .map(|chosen| (candidate, chosen)),
                );
                continue;
            };

            if obstacle == Obstacle::NeedsService {
                due.retain(|other| !is_bare_runner_of(&run, other));
            }
            due.extend(parts(package, &candidate, &run, &obstacle).into_iter().rev());
            if candidate.task() == Some(Task::Test) && obstacle != Obstacle::NoTests {
                choice.refused_tests.get_or_insert((candidate.command, obstacle));
            }
        }

        // A task of its own makes a better proof than a general one that does everything.
        usable.sort_by_key(|(candidate, _)| {
            (candidate.origin, candidate.task().is_none(), candidate.breadth)
        });
        for (_, chosen) in usable {
            choice.add(chosen);
        }
        choice.chosen.sort_by_key(|chosen| chosen.task);
        choice
    }

    fn candidates(&self, package: Package<'a>, packages: &[Package<'a>]) -> Vec<Candidate> {
        if let Some(only) = self.only_command(package) {
            return Vec::from_iter(only);
        }
        let guesses = guesses::of(package, packages);
        let mut candidates = named_in(&self.rules, package, Origin::Rules);
        candidates.extend(self.named_for_any_package(package, &guesses));
        for list in [&self.ci.plain, &self.for_contributors] {
            for mut candidate in named_in(list, package, Origin::CiTask) {
                // A general task, or one that is named for CI, often does what only CI needs.
                if candidate.task().is_none() || candidate.command.ends_with("ci") {
                    candidate.origin = Origin::CiTool;
                }
                candidates.push(candidate);
            }
        }
        let mut candidates: Vec<_> = candidates
            .into_iter()
            .map(|candidate| launched_as_guessed(candidate, &guesses))
            .collect();
        candidates
            .extend(guesses.into_iter().filter(|guess| !self.is_unused_in_ci(package, guess)));
        candidates.sort_by_key(|candidate| candidate.origin);
        candidates
    }

    /// `go vet` fails on much code that works, so a project whose CI tests without any linter may well not pass it.
    fn is_unused_in_ci(&self, package: Package<'a>, guess: &Candidate) -> bool {
        let is_vet = matches!(guess.form, Form::Tool(tool) if tool.start == "go vet");
        // CI mostly runs golangci-lint through an action, and that includes `go vet`.
        if !is_vet || package.names().any(|name| name.starts_with(".golangci.")) {
            return false;
        }
        let in_ci = named_in(&self.ci.plain, package, Origin::CiTask);
        !in_ci.is_empty() && in_ci.iter().all(|named| named.task() == Some(Task::Test))
    }

    /// What the root's rules name for a language that the root itself does not have.
    fn named_for_any_package(&self, package: Package<'a>, guesses: &[Candidate]) -> Vec<Candidate> {
        let root = package.files.root();
        let mut candidates = Vec::new();
        for mention in &self.rules {
            if !mention.package.folder.is_empty() || mention.stance == Stance::Forbidden {
                continue;
            }
            let Some(candidate) = Candidate::read(package, &mention.command, Origin::Rules) else {
                continue;
            };
            let Some(language) = candidate.language() else { continue };
            // A package without a guess is one module of a larger build.
            let stands_alone = guesses.iter().any(|guess| guess.language() == Some(language));
            if stands_alone && !language.has_manifest_in(root) {
                candidates.push(candidate);
            }
        }
        candidates
    }

    /// Where the rules say to run only a general task, this is that task. The packages below then have none.
    fn only_command(&self, package: Package<'a>) -> Option<Option<Candidate>> {
        for mention in self.rules.iter().filter(|mention| mention.stance == Stance::Only) {
            let Some(only) = Candidate::read(mention.package, &mention.command, Origin::Rules)
            else {
                continue;
            };
            if only.task().is_none() && package.folder.starts_with(mention.package.folder) {
                return Some((package.folder == mention.package.folder).then_some(only));
            }
        }
        None
    }

    /// The rules may name a longer form of a command that they forbid, as they do with "never without `--lib`".
    fn forbids(&self, package: Package<'_>, candidate: &Candidate, run: &Run<'_>) -> bool {
        let words = plain_words(&candidate.command);
        let tasks = run.steps.iter().filter(|step| step.is_followed);
        let tasks: Vec<_> = tasks.map(|step| step.command.words.join(" ")).collect();
        self.rules.iter().any(|mention| {
            if mention.stance != Stance::Forbidden
                || !package.folder.starts_with(mention.package.folder)
            {
                return false;
            }
            let forbidden = plain_words(&mention.command);
            let names_a_check = forbidden.len() > 1 || forbidden == ["pytest"];
            let comes_to_the_same = (names_a_check && words.starts_with(&forbidden))
                || (candidate.task() == Some(Task::Test)
                    && tasks
                        .iter()
                        .any(|task| plain_words(task) == forbidden && task.contains("test")));
            words == forbidden || (candidate.origin != Origin::Rules && comes_to_the_same)
        })
    }

    /// Whether CI runs these tests only beside a database or the like.
    fn has_services_in_ci(&self, package: Package<'a>, candidate: &Candidate) -> bool {
        if candidate.origin == Origin::Rules
            || candidate.task() != Some(Task::Test)
            || candidate.command.contains("unit")
        {
            return false;
        }
        let runs_tests = |list| {
            named_in(list, package, Origin::CiTask)
                .iter()
                .any(|named| named.task() == Some(Task::Test))
        };
        runs_tests(&self.ci.with_services) && !runs_tests(&self.ci.plain)
    }
}

fn named_in(mentions: &[Mention<'_>], package: Package<'_>, origin: Origin) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for mention in mentions {
        if mention.package.folder != package.folder || mention.stance == Stance::Forbidden {
            continue;
        }
        let words: Vec<_> = mention.command.split_whitespace().collect();
        let lines = match words[..] {
            ["make", ref targets @ ..] if !mention.command.contains(['=', '-']) => {
                targets.iter().map(|target| format!("make {target}")).collect()
            }
            _ => vec![mention.command.clone()],
        };
        candidates.extend(lines.iter().filter_map(|line| Candidate::read(package, line, origin)));
    }
    candidates
}

/// CI has installed what a Python tool needs in an earlier step. The guess for the same tool says what that takes.
fn launched_as_guessed(candidate: Candidate, guesses: &[Candidate]) -> Candidate {
    let Form::Tool(tool) = candidate.form else { return candidate };
    let Some(guess) = guesses.iter().find(|guess| guess.form == candidate.form) else {
        return candidate;
    };
    let is_bare = candidate.command.starts_with(tool.start);
    let has_manager = candidate.command.contains(" run ");
    if tool.language != Language::Python
        || !(is_bare || (has_manager && candidate.origin != Origin::Rules))
    {
        return candidate;
    }
    let start = format!(" {}", tool.start);
    let guessed = format!(" {}", guess.command);
    let named = format!(" {} ", candidate.command);
    match (guessed.rfind(&start), named.rfind(&format!("{start} "))) {
        (Some(end_of_launcher), Some(begin)) => {
            let command = format!("{}{}", &guessed[..end_of_launcher], &named[begin..]);
            Candidate { command: command.trim().to_owned(), ..candidate }
        }
        _ => candidate,
    }
}

/// The same for `npm test` and `npm run test`.
fn plain_words(command: &str) -> Vec<&str> {
    let mut words: Vec<_> =
        command.split_whitespace().filter(|word| !is_among(word, "--frozen --no-sync")).collect();
    if let [manager, "run", ..] = words[..]
        && is_among(manager, "npm pnpm yarn")
    {
        words.remove(1);
    }
    words
}

/// The service that a task starts for its tests is missing when their runner is started by itself.
fn is_bare_runner_of(run: &Run<'_>, candidate: &Candidate) -> bool {
    let Form::Tool(tool) = candidate.form else { return false };
    tool.task == Task::Test && candidate.origin > Origin::CiTool && tools_of(run).contains(&tool)
}

fn tools_of(run: &Run<'_>) -> BTreeSet<Tool> {
    run.workers().filter_map(|step| Tool::of(&step.command.words)).collect()
}

/// What may work of a command that does not: the tasks that it calls, and the tools that it runs.
fn parts(
    package: Package<'_>,
    whole: &Candidate,
    run: &Run<'_>,
    obstacle: &Obstacle,
) -> Vec<Candidate> {
    let origin =
        if whole.origin == Origin::Rules { Origin::Rules } else { whole.origin.max(Origin::Part) };
    let takes_tools = matches!(obstacle, Obstacle::Writes | Obstacle::NotInstalled(_));
    let manifest = package.package_json();
    let mut lines = Vec::new();
    for step in run.steps.iter().filter(|step| step.package.folder == package.folder) {
        let words = &step.command.words;
        if let Ok(line) = shlex::try_join(words.iter().map(String::as_str)) {
            lines.push(line.replace("cargo nextest run", "cargo test"));
        }
        if is_among(&step.command.program, "run-s run-p npm-run-all npm-run-all2") {
            let is_started =
                |name: &&str| words.iter().any(|word| node_scripts::starts(word, name));
            lines.extend(
                node::script_names(&manifest)
                    .filter(is_started)
                    .map(|name| format!("npm run {name}")),
            );
        }
    }

    let mut parts: Vec<_> =
        lines.iter().filter_map(|line| Candidate::read(package, line, Origin::Part)).collect();
    parts.retain(|part| takes_tools || matches!(part.form, Form::Named(_)));
    parts.into_iter().map(|part| Candidate { origin, ..part }).collect()
}

impl<'a> Chosen<'a> {
    /// `None` for a general task in which no check is to be seen, unless the rules name it.
    fn new(
        package: Package<'a>,
        candidate: &Candidate,
        command: String,
        run: Run<'a>,
    ) -> Option<Self> {
        let tools = tools_of(&run);
        let mut tasks: BTreeSet<_> =
            tools.iter().map(|tool| tool.task).chain(candidate.task()).collect();
        for step in run.steps.iter().filter(|step| step.is_followed) {
            let part =
                Candidate::read(step.package, &step.command.words.join(" "), Origin::UsualTask);
            tasks.extend(part.and_then(|part| part.task()));
        }
        for (name, task) in RECIPES {
            if run.reaches_recipe(package, name) {
                tasks.insert(task);
            }
        }
        let launcher =
            run.steps.first().and_then(|step| Language::of_launcher(&step.command.program));
        if tasks.is_empty()
            && (candidate.origin == Origin::Rules || launcher == Some(Language::JavaScript))
        {
            tasks.insert(Task::Lint);
        }

        let languages = tools.iter().map(|tool| tool.language).chain(launcher).collect();
        let task = candidate.task().or(tasks.first().copied())?;
        Some(Self { command, origin: candidate.origin, task, tasks, run, tools, languages })
    }

    pub fn shares_language_with(&self, other: &Self) -> bool {
        self.languages.is_empty()
            || other.languages.is_empty()
            || !self.languages.is_disjoint(&other.languages)
    }

    /// Whether it runs every step of `other`.
    pub fn includes(&self, other: &Self) -> bool {
        other.run.workers().next().is_some()
            && other.run.workers().all(|theirs| {
                self.run.workers().any(|ours| {
                    ours.package.folder == theirs.package.folder
                        && ours.command.words.starts_with(&theirs.command.words)
                })
            })
    }

    /// Whether a proof of `later`, which is no more trusted, would add nothing to this one for `task`.
    fn makes_needless(&self, later: &Self, task: Task) -> bool {
        if !self.tasks.contains(&task) || !self.shares_language_with(later) {
            return false;
        }
        // Tests that run `go vet` first do not stand for the project's own `lint`, which does more.
        let is_by_the_way =
            self.task != task && task != Task::Test && later.origin <= Origin::UsualTask;
        !is_by_the_way
            || self.includes(later)
            || later
                .tools
                .iter()
                .filter(|tool| tool.task == task)
                .all(|tool| self.tools.contains(tool))
    }
}

impl<'a> Choice<'a> {
    pub fn has_tests(&self) -> bool {
        self.chosen.iter().any(|chosen| chosen.tasks.contains(&Task::Test))
    }

    /// `new` is no more trusted than any that is chosen already.
    fn add(&mut self, new: Chosen<'a>) {
        let is_done = |task| self.chosen.iter().any(|chosen| chosen.makes_needless(&new, task));
        if new.tasks.iter().all(|task| is_done(*task)) {
            return;
        }
        let is_own_task_done = is_done(new.task);
        let repeated: Vec<_> = self
            .chosen
            .iter()
            .filter(|old| new.tasks.contains(&old.task) && new.shares_language_with(old))
            .collect();
        let replaces_all = repeated.iter().all(|old| new.includes(old));
        // Where the rules name a narrow command, a wider one that they do not name is not wanted.
        let overrules = new.origin != Origin::Rules
            && repeated.iter().any(|old| old.origin == Origin::Rules && old.task == new.task);
        let repeats_tests = new.tasks.contains(&Task::Test) && is_done(Task::Test);
        if overrules || repeats_tests || (is_own_task_done && !replaces_all) {
            return;
        }
        self.chosen.retain(|old| !new.includes(old));
        self.chosen.push(new);
    }
}
