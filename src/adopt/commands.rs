//! Finds the commands with which a project's contributors test and lint it.

use std::collections::BTreeSet;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text;
use ghost_runtime::settings::check::with_folder;
use ghost_runtime::settings::{Check, CheckKind, UniqueNames};

use super::packages::{Files, GRADLE_FILES, PYTHON_FILES, Package, Task, is_aside, is_for_tests};
use super::recipes::{Recipes, TaskRunner};
use super::workspace::Workspace;
use super::{Addition, Offer, node, writing};

/// Where a team writes down its commands. These only choose among commands that we know.
const GUIDES: [&str; 5] = [
    "AGENTS.md",
    "CLAUDE.md",
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    ".github/copilot-instructions.md",
];
/// The words by which a root script shows that it only runs the scripts of the packages.
const DELEGATING_WORDS: [&str; 11] = [
    "turbo",
    "lerna",
    "nx",
    "--recursive",
    "--filter",
    "workspaces",
    "workspace",
    "--workspaces",
    "--workspace",
    "--ws",
    "-ws",
];
/// Up to this many packages each get a line of their own in the wizard.
const MOST_LISTED: usize = 5;

pub struct Finder<'a> {
    environment: &'a Environment,
    guides: String,
    packages: Vec<Package<'a>>,
    workspace: Workspace<'a>,
}

/// The root's tests and lint, and those of each package, less what `present` has.
pub fn offers<'a>(
    environment: &'a Environment,
    files: &'a Files<'a>,
    present: &[Check],
) -> Vec<Offer> {
    let root = files.root();
    let finder = Finder::new(environment, files);
    let mut names = UniqueNames::default();
    let mut proofs = |package: Package<'a>, task| {
        let mut proofs = Vec::new();
        for command in finder.commands(package, task) {
            let name = names.claim(&name_for(package, task));
            proofs.push(Check { name, ..finder.proof(package, &command) });
        }
        proofs
    };
    let mut of_packages =
        Vec::from_iter(finder.packages.iter().flat_map(|it| proofs(*it, Task::Test)));
    let has_own_tests = of_packages.is_empty() || !finder.only_delegates(root, of_packages.len());
    let mut of_root = if has_own_tests { proofs(root, Task::Test) } else { Vec::new() };
    let root_lint = proofs(root, Task::Lint);
    // A linter in the root looks at the packages too.
    if root_lint.is_empty() {
        of_packages.extend(finder.packages.iter().flat_map(|it| proofs(*it, Task::Lint)));
    }
    of_root.extend(root_lint);
    let is_new = |new: &Check| {
        let folder = |proof: &Check| {
            proof.cwd.clone().unwrap_or_default().trim_matches(['.', '/']).to_owned()
        };
        !present.iter().any(|it| {
            it.name == new.name || (it.command == new.command && folder(it) == folder(new))
        })
    };
    of_root.retain(is_new);
    of_packages.retain(is_new);
    if of_packages.len() <= MOST_LISTED {
        of_root.append(&mut of_packages);
    }
    let groups = of_root.into_iter().map(|proof| vec![proof]).chain([of_packages]);
    groups.filter_map(offer).collect()
}

fn offer(proofs: Vec<Check>) -> Option<Offer> {
    let mut commands = Vec::from_iter(proofs.iter().map(|proof| last_step(&proof.command)));
    commands.sort_unstable();
    commands.dedup();
    let mut detail = match proofs.as_slice() {
        [] => return None,
        [Check { cwd: None, .. }] => "must pass after a change".to_owned(),
        [Check { cwd: Some(folder), .. }] => {
            format!("after a change in {} or what it uses", text::printable(folder))
        }
        many => {
            let folders = BTreeSet::from_iter(many.iter().map(|proof| &proof.cwd));
            format!("in each of {} packages, after a change that reaches it", folders.len())
        }
    };
    if proofs.iter().any(|proof| last_step(&proof.command) != proof.command) {
        detail += "; builds first";
    }
    Some(Offer { title: text::some_of(&commands, 2), detail, addition: Addition::Proofs(proofs) })
}

/// An adopted command without the builds that come before it.
pub fn last_step(command: &str) -> &str {
    command.rsplit(" && ").next().unwrap_or(command)
}

/// Where this is taken, a number follows it.
pub fn name_for(package: Package<'_>, task: Task) -> String {
    let word = if task == Task::Test { "tests" } else { "lint" };
    text::safe_name(&format!("{word} {}", package.folder.trim_end_matches('/')), word)
}

impl<'a> Finder<'a> {
    pub fn new(environment: &'a Environment, files: &'a Files<'a>) -> Self {
        let guides = GUIDES.map(|name| files.root().text(name)).join("\n");
        Self { environment, guides, packages: files.packages(), workspace: Workspace::of(files) }
    }

    /// The proof that runs `command` in `package`, as yet without a name.
    pub fn proof(&self, package: Package<'a>, command: &str) -> Check {
        let Some(folder) = package.folder.strip_suffix('/') else {
            return Check { command: command.to_owned(), ..Check::of_kind(CheckKind::Proof) };
        };
        let mut steps = self.workspace.builds(package);
        steps.push(command.to_owned());
        Check {
            command: steps.join(" && "),
            paths: self.workspace.paths(package),
            cwd: Some(folder.to_owned()),
            ..Check::of_kind(CheckKind::Proof)
        }
    }

    /// A task runner's target stands for all the languages of its folder. No command writes.
    pub fn commands(&self, package: Package<'_>, task: Task) -> Vec<String> {
        if let Some(command) = by_task_runner(package, task) {
            return vec![command];
        }
        let by_language = [
            self.cargo(package, task),
            go(package, task),
            self.gradle(package, task),
            maven(package, task),
            node::command(package, task),
        ];
        let mut commands = Vec::from_iter(by_language.into_iter().flatten());
        commands.extend(self.python(package, task));
        commands.retain(|command| !writing::writes(package, command));
        commands
    }

    /// Whether the root's test command would add nothing to the `count` commands of the packages.
    fn only_delegates(&self, root: Package<'_>, count: usize) -> bool {
        let is_outside = |name: &&str| self.packages.iter().all(|it| !name.starts_with(it.folder));
        let mut unowned = root.names().filter(|name| !is_aside(name)).filter(is_outside);
        if !root.has_manifest() {
            return count > 1 && !unowned.any(|name| name.split('/').any(is_for_tests));
        }
        let delegates = |command: &str| {
            let words = Vec::from_iter(command.split([' ', '=']));
            (words.contains(&"pnpm") && words.contains(&"-r"))
                || words.iter().any(|word| DELEGATING_WORDS.contains(word))
        };
        let manifest = root.package_json();
        let script = manifest["scripts"]["test"].as_str().unwrap_or_default();
        let is_python_workspace = root.text("pyproject.toml").contains("[tool.uv.workspace");
        // Nx also runs projects that have no `package.json`.
        (delegates(script)
            && script.split("&&").all(|it| delegates(it) || it.contains("build"))
            && !unowned.any(|name| name.ends_with("/project.json")))
            || (is_python_workspace && self.python_tests(root).is_empty())
    }

    /// The first of `commands` that the guides mention, or else `usual`.
    fn as_in_guides(&self, commands: &[&str], usual: &str) -> String {
        (*commands.iter().find(|it| self.guides.contains(*it)).unwrap_or(&usual)).to_owned()
    }

    fn cargo(&self, package: Package<'_>, task: Task) -> Option<String> {
        let manifest =
            is_top_of_build(package, &["Cargo.toml"]).then(|| package.text("Cargo.toml"))?;
        // In a workspace that is a package too, Cargo takes that package alone unless it is told otherwise.
        let all = if manifest.contains("[workspace") && manifest.contains("[package") {
            " --workspace"
        } else {
            ""
        };
        let has_nextest = self.guides.contains("cargo nextest run")
            && self.environment.find_program("cargo-nextest").is_some();
        Some(match task {
            Task::Test if has_nextest => format!("cargo nextest run{all}"),
            Task::Test => format!("cargo test{all}"),
            Task::Lint => self.as_in_guides(
                &[
                    "cargo clippy --workspace --all-targets --all-features -- -D warnings",
                    "cargo clippy --workspace --all-targets -- -D warnings",
                    "cargo clippy --all-targets --all-features -- -D warnings",
                    "cargo clippy --all-targets -- -D warnings",
                    "cargo clippy -- -D warnings",
                ],
                &format!("cargo clippy{all}"),
            ),
        })
    }

    fn gradle(&self, package: Package<'_>, task: Task) -> Option<String> {
        let program = if package.has("gradlew") { "./gradlew" } else { "gradle" };
        let [test, check] = ["test", "check"].map(|task| format!("{program} {task}"));
        (task == Task::Test && is_top_of_build(package, &GRADLE_FILES))
            .then(|| self.as_in_guides(&[&test, &check], &test))
    }

    fn python(&self, package: Package<'_>, task: Task) -> Option<String> {
        let manifest = package.text("pyproject.toml");
        let names_pytest = package.has_any(&["pytest.ini", "conftest.py"])
            || PYTHON_FILES.iter().any(|name| package.text(name).contains("pytest"));
        let tests = self.python_tests(package);
        let has_tests = !tests.is_empty();
        let has_other_language =
            package.has_any(&["Cargo.toml", "go.mod", "pom.xml", "package.json"])
                || package.has_any(&GRADLE_FILES);
        // Projects in other languages keep a manifest for their Python tools.
        let is_tested = match (has_other_language, package.folder.is_empty()) {
            (true, _) => has_tests && names_pytest,
            (false, true) => has_tests || names_pytest,
            // A stray test file does not tell a package from the sample project that a test works on.
            (false, false) => {
                manifest.contains("[tool.pytest")
                    || (has_tests && names_pytest)
                    || tests.iter().any(|name| name.split('/').any(is_for_tests))
            }
        };
        let has_ruff =
            manifest.contains("[tool.ruff") || package.has_any(&["ruff.toml", ".ruff.toml"]);
        let is_unittest = |name: &&str| {
            let text = package.text(name);
            text.contains("unittest") && !text.contains("pytest")
        };
        let tool = match task {
            Task::Test if !names_pytest && package.has("manage.py") => "python manage.py test",
            // Its search does not enter a folder that is no Python package.
            Task::Test
                if is_tested && !names_pytest && has_tests && tests.iter().all(is_unittest) =>
            {
                match package.has("tests/__init__.py") || !tests[0].starts_with("tests/") {
                    true => "python -m unittest",
                    false => "python -m unittest discover -s tests",
                }
            }
            Task::Test if is_tested && (names_pytest || package.has_any(&PYTHON_FILES)) => "pytest",
            Task::Lint if has_ruff && (is_tested || !has_other_language) => {
                match writing::fixes_by_config(package, "ruff") {
                    true => "ruff check --no-fix --no-fix-only",
                    false => "ruff check",
                }
            }
            _ => return None,
        };
        let manager = package.and_above().find_map(Package::python_manager);
        Some(manager.map_or(tool.to_owned(), |manager| format!("{manager} run {tool}")))
    }

    /// Those in side folders and in the packages inside it do not count.
    fn python_tests<'b>(&self, package: Package<'b>) -> Vec<&'b str> {
        let inner = self.packages.iter().filter_map(|it| it.folder.strip_prefix(package.folder));
        let inner = Vec::from_iter(inner.filter(|folder| !folder.is_empty()));
        let is_own_test = |name: &&str| {
            let (folders, file) = name.rsplit_once('/').unwrap_or(("", name));
            ((file.starts_with("test_") && file.ends_with(".py")) || file.ends_with("_test.py"))
                && !is_aside(folders)
                && !inner.iter().any(|folder| name.starts_with(folder))
        };
        package.names().filter(is_own_test).collect()
    }
}

/// The modules of a Cargo, Gradle or Maven build depend on each other, so it is tested as a whole.
fn is_top_of_build(package: Package<'_>, manifests: &[&str]) -> bool {
    package.has_any(manifests) && !package.and_above().skip(1).any(|outer| outer.has_any(manifests))
}

fn by_task_runner(package: Package<'_>, task: Task) -> Option<String> {
    let targets: &[&str] = if task == Task::Test { &["test", "tests"] } else { &["lint"] };
    let mut commands = Vec::new();
    for runner in TaskRunner::ALL {
        let Some(recipes) = Recipes::of(package, runner) else { continue };
        let defined = targets.iter().filter(|target| recipes.has(target));
        commands.extend(defined.map(|target| format!("{} {target}", runner.program())));
    }
    let scripts = ["script", "scripts"].map(|folder| format!("{folder}/{}", targets[0]));
    commands.extend(
        scripts.into_iter().filter(|script| package.has(script) && package.can_run(script)),
    );
    commands.into_iter().find(|command| !writing::writes(package, command))
}

fn go(package: Package<'_>, task: Task) -> Option<String> {
    let command = match task {
        Task::Test
            if package.folder.is_empty() || package.names().any(|it| it.ends_with("_test.go")) =>
        {
            "go test ./..."
        }
        Task::Test => return None,
        Task::Lint if writing::fixes_by_config(package, "golangci-lint") => {
            "golangci-lint run --fix=false"
        }
        Task::Lint if package.names().any(|name| name.starts_with(".golangci.")) => {
            "golangci-lint run"
        }
        Task::Lint => "go vet ./...",
    };
    package.has("go.mod").then(|| command.to_owned())
}

fn maven(package: Package<'_>, task: Task) -> Option<String> {
    let program = if package.has("mvnw") { "./mvnw" } else { "mvn" };
    (task == Task::Test && is_top_of_build(package, &["pom.xml"]))
        .then(|| format!("{program} test"))
}

/// What the user is told of each package whose tests get no proof because their command writes.
pub fn left_out(environment: &Environment, files: &Files<'_>) -> Vec<String> {
    let finder = Finder::new(environment, files);
    let mut notes = Vec::new();
    for package in finder.packages.iter().copied().chain([files.root()]) {
        // The root's command most likely writes because it runs that of a package.
        if package.folder.is_empty() && !notes.is_empty() {
            break;
        }
        let mut usual = ["npm test", "make test", "just test"].into_iter();
        if let Some(command) = usual.find(|command| writing::writes(package, command))
            && finder.commands(package, Task::Test).is_empty()
        {
            let command = with_folder(command, Some(package.folder.trim_end_matches('/')));
            notes.push(format!(
                "{} changes files, so it is not adopted, and nothing proves those tests. Add a proof that only checks.",
                text::code_span(&command)
            ));
        }
    }
    notes
}
