//! Finds the commands with which a project's contributors test and lint it.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text;
use ghost_runtime::config::{Proof, UniqueNames};
use ghost_runtime::matching::globs;

use super::packages::{Files, GRADLE_FILES, PYTHON_FILES, Package, is_aside, is_for_tests};
use super::{Addition, Offer};

/// Where a team writes down its commands. These only choose among commands that we know.
const GUIDES: [&str; 5] = [
    "AGENTS.md",
    "CLAUDE.md",
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    ".github/copilot-instructions.md",
];
const TASK_RUNNERS: [(&str, &[&str]); 2] = [
    ("just", &["justfile", "Justfile", ".justfile"]),
    ("make", &["GNUmakefile", "Makefile", "makefile"]),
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

#[derive(Debug, Clone, Copy, PartialEq)]
enum Task {
    Test,
    Lint,
}

struct Finder<'a> {
    environment: &'a Environment,
    guides: String,
    packages: Vec<Package<'a>>,
}

/// The root's tests and lint, and the tests of each package, less what `present` has.
pub fn offers<'a>(
    environment: &'a Environment,
    files: &'a Files<'a>,
    present: &[Proof],
) -> Vec<Offer> {
    let root = files.root();
    let guides = GUIDES.map(|name| root.text(name)).join("\n");
    let finder = Finder { environment, guides, packages: files.packages() };
    let mut names = UniqueNames::default();
    let mut proofs = |package: Package<'a>, task| {
        let folder = package.folder.trim_end_matches('/');
        let word = if task == Task::Test { "tests" } else { "lint" };
        let proof = |command| Proof {
            name: names.claim(&text::safe_name(&format!("{word} {folder}"), word)),
            command,
            paths: Vec::from_iter(
                (!folder.is_empty()).then(|| globs::literal(package.folder) + "**"),
            ),
            cwd: (!folder.is_empty()).then(|| folder.to_owned()),
            ..Proof::default()
        };
        Vec::from_iter(finder.commands(package, task).into_iter().map(proof))
    };
    let mut of_packages =
        Vec::from_iter(finder.packages.iter().flat_map(|it| proofs(*it, Task::Test)));
    let has_own_tests = of_packages.is_empty() || !finder.only_delegates(root);
    let mut of_root = if has_own_tests { proofs(root, Task::Test) } else { Vec::new() };
    of_root.extend(proofs(root, Task::Lint));
    let is_new = |new: &Proof| {
        let folder = |proof: &Proof| {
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

fn offer(proofs: Vec<Proof>) -> Option<Offer> {
    let mut commands = Vec::from_iter(proofs.iter().map(|proof| proof.command.as_str()));
    commands.sort_unstable();
    commands.dedup();
    let detail = match proofs.as_slice() {
        [] => return None,
        [Proof { cwd: None, .. }] => "must pass after a change".to_owned(),
        [Proof { cwd: Some(folder), .. }] => {
            format!("after a change in {}", text::printable(folder))
        }
        many => format!("in each of {} packages, after a change there", many.len()),
    };
    Some(Offer { title: text::some_of(&commands, 2), detail, addition: Addition::Proofs(proofs) })
}

impl Finder<'_> {
    /// A task runner's target stands for all the languages of its folder.
    fn commands(&self, package: Package<'_>, task: Task) -> Vec<String> {
        if let Some(command) = by_task_runner(package, task) {
            return vec![command];
        }
        let by_language = [
            self.cargo(package, task),
            go(package, task),
            self.gradle(package, task),
            maven(package, task),
            node(package, task),
        ];
        let mut commands = Vec::from_iter(by_language.into_iter().flatten());
        commands.extend(self.python(package, task));
        commands
    }

    fn only_delegates(&self, root: Package<'_>) -> bool {
        let manifest = root.package_json();
        let words = Vec::from_iter(
            manifest["scripts"]["test"].as_str().unwrap_or_default().split([' ', '=']),
        );
        let is_recursive = words.contains(&"pnpm") && words.contains(&"-r");
        let is_python_workspace = root.text("pyproject.toml").contains("[tool.uv.workspace");
        !root.has_manifest()
            || is_recursive
            || words.iter().any(|word| DELEGATING_WORDS.contains(word))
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
        let tool = match task {
            Task::Test if is_tested && (names_pytest || package.has_any(&PYTHON_FILES)) => "pytest",
            Task::Lint if has_ruff && (is_tested || !has_other_language) => "ruff check",
            _ => return None,
        };
        let manager = package.and_above().find_map(Package::python_manager);
        Some(manager.map_or(tool.to_owned(), |manager| format!("{manager} run {tool}")))
    }

    /// Those in side folders and in the packages inside it do not count.
    fn python_tests<'a>(&self, package: Package<'a>) -> Vec<&'a str> {
        let inner = self.packages.iter().filter_map(|it| it.folder.strip_prefix(package.folder));
        let inner = Vec::from_iter(inner.filter(|folder| !folder.is_empty()));
        let is_own_test = |name: &&str| {
            let (folders, file) = name.rsplit_once('/').unwrap_or(("", name));
            ((file.starts_with("test_") && file.ends_with(".py")) || file.ends_with("_test.py"))
                && !folders.split('/').any(is_aside)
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
    let by_runner = TASK_RUNNERS.iter().find_map(|(program, files)| {
        let text = package.text(files.iter().find(|file| package.has(file))?);
        Some(format!("{program} {}", targets.iter().find(|target| defines(&text, target))?))
    });
    let scripts = ["script", "scripts"].map(|folder| format!("{folder}/{}", targets[0]));
    by_runner.or_else(|| scripts.into_iter().find(|script| package.has(script)))
}

/// Whether a Makefile or a justfile has this target, and it needs no argument.
fn defines(text: &str, target: &str) -> bool {
    text.lines().any(|line| {
        let parts =
            line.trim_start_matches('@').strip_prefix(target).and_then(|rest| rest.split_once(':'));
        parts.is_some_and(|(parameters, after)| {
            let is_optional =
                |it: &str| it.starts_with('*') || it.find('=').is_some_and(|at| at > 0);
            (parameters.is_empty() || parameters.starts_with(' '))
                && parameters.split_whitespace().all(is_optional)
                && !after.starts_with('=')
        })
    })
}

fn go(package: Package<'_>, task: Task) -> Option<String> {
    let command = match task {
        Task::Test
            if package.folder.is_empty() || package.names().any(|it| it.ends_with("_test.go")) =>
        {
            "go test ./..."
        }
        Task::Test => return None,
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

fn node(package: Package<'_>, task: Task) -> Option<String> {
    let manifest = package.package_json();
    let names: &[&str] = match task {
        Task::Test => &["test", "test:ci", "test:run", "test:unit"],
        Task::Lint => &["lint", "lint:check", "check"],
    };
    // A proof must end by itself, and must judge the files without mending them.
    let is_usable = |script: &str| {
        let is_unfit =
            |word| ["--watch", "--watchAll", "watch", "--fix", "--write"].contains(&word);
        let only_prints =
            script.starts_with("echo ") && !script.replace("&& exit", "").contains("&&");
        !script.trim().is_empty() && !only_prints && !script.split(' ').any(is_unfit)
    };
    let script_of = |name: &str| manifest["scripts"][name].as_str().filter(|it| is_usable(it));
    let (name, script) = names.iter().find_map(|name| Some((*name, script_of(name)?)))?;
    let manager = package.and_above().find_map(Package::node_manager).unwrap_or("npm");
    let is_short = matches!((manager, name), ("pnpm", _) | ("npm", "test"))
        || (manager == "yarn" && name != "check");
    let once = match (script.contains("react-scripts test"), manager) {
        (false, _) => "",
        (true, "npm") => " -- --watchAll=false",
        (true, _) => " --watchAll=false",
    };
    Some(format!("{manager}{} {name}{once}", if is_short { "" } else { " run" }))
}
