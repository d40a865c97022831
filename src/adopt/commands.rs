//! Finds the commands with which a project's contributors test and lint it.

use std::collections::BTreeSet;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text;
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::settings::check::with_folder;
use ghost_runtime::settings::{Check, CheckKind, UniqueNames};
use ghost_runtime::shell::recipes::TaskRunner;

use super::packages::{Files, GRADLE_FILES, Package, Task, is_aside, is_in_test_folder};
use super::workspace::Workspace;
use super::{Addition, Offer, node, python, writing};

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
/// The stricter ways to run Clippy that a guide may ask for, the most specific first.
const CLIPPY_COMMANDS: [&str; 5] = [
    "cargo clippy --workspace --all-targets --all-features -- -D warnings",
    "cargo clippy --workspace --all-targets -- -D warnings",
    "cargo clippy --all-targets --all-features -- -D warnings",
    "cargo clippy --all-targets -- -D warnings",
    "cargo clippy -- -D warnings",
];
/// Up to this many packages each get a line of their own in the wizard.
const MOST_LISTED: usize = 5;

pub struct Finder<'a> {
    environment: &'a Environment,
    root: Package<'a>,
    guides: String,
    packages: Vec<Package<'a>>,
    workspace: Workspace<'a>,
}

/// Runs `search` with a finder for the project's files as they are now.
pub fn with_finder<T>(
    environment: &Environment,
    tree: &Tree<'_>,
    search: impl FnOnce(&Finder<'_>) -> T,
) -> T {
    let files = Files::of(tree);
    let root = files.root();
    search(&Finder {
        environment,
        root,
        guides: GUIDES.map(|name| root.text(name)).join("\n"),
        packages: files.packages(),
        workspace: Workspace::of(&files),
    })
}

/// The root's tests and lint, and those of each package, less what `present` has.
pub fn offers(finder: &Finder<'_>, present: &[Check]) -> Vec<Offer> {
    let root = finder.root;
    let mut names = UniqueNames::default();
    let mut of_packages = finder.proofs(&finder.packages, Task::Test, &mut names);
    let mut of_root = Vec::new();
    if of_packages.is_empty() || !finder.root_only_delegates(of_packages.len()) {
        of_root = finder.proofs(&[root], Task::Test, &mut names);
    }

    // A linter in the root looks at the packages too.
    let root_lint = finder.proofs(&[root], Task::Lint, &mut names);
    if root_lint.is_empty() {
        of_packages.extend(finder.proofs(&finder.packages, Task::Lint, &mut names));
    }
    of_root.extend(root_lint);

    of_root.retain(|proof| !is_present(proof, present));
    of_packages.retain(|proof| !is_present(proof, present));

    let mut groups: Vec<_> = of_root.into_iter().map(|proof| vec![proof]).collect();
    if of_packages.len() <= MOST_LISTED {
        groups.extend(of_packages.into_iter().map(|proof| vec![proof]));
    } else {
        groups.push(of_packages);
    }
    groups.into_iter().filter_map(offer).collect()
}

fn is_present(new: &Check, present: &[Check]) -> bool {
    present.iter().any(|old| {
        old.name == new.name || (old.command == new.command && folder_of(old) == folder_of(new))
    })
}

/// The same for `web`, `./web` and `web/`.
fn folder_of(proof: &Check) -> &str {
    proof.cwd.as_deref().unwrap_or("").trim_matches(['.', '/'])
}

fn offer(proofs: Vec<Check>) -> Option<Offer> {
    let mut commands: Vec<_> = proofs.iter().map(|proof| last_step(&proof.command)).collect();
    commands.sort_unstable();
    commands.dedup();

    let mut detail = match proofs.as_slice() {
        [] => return None,
        [Check { cwd: None, .. }] => "must pass after a change".to_owned(),
        [Check { cwd: Some(folder), .. }] => {
            format!("after a change in {} or what it uses", text::printable(folder))
        }
        many => {
            let folders: BTreeSet<_> = many.iter().map(|proof| &proof.cwd).collect();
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

/// The name of a proof. Where the name is taken already, a number is put after it.
pub fn name_for(package: Package<'_>, task: Task) -> String {
    let word = if task == Task::Test { "tests" } else { "lint" };
    text::safe_name(&format!("{word} {}", package.folder.trim_end_matches('/')), word)
}

impl<'a> Finder<'a> {
    pub fn root(&self) -> Package<'a> {
        self.root
    }

    fn proofs(&self, packages: &[Package<'a>], task: Task, names: &mut UniqueNames) -> Vec<Check> {
        let mut proofs = Vec::new();
        for &package in packages {
            for command in self.commands(package, task) {
                let name = names.claim(&name_for(package, task));
                proofs.push(Check { name, ..self.proof(package, &command) });
            }
        }
        proofs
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
            python::command(package, task, &self.packages),
        ];
        let mut commands: Vec<_> = by_language.into_iter().flatten().collect();
        commands.retain(|command| !writing::writes(package, command));
        commands
    }

    /// Whether the root's test command would add nothing to the `count` commands of the packages.
    fn root_only_delegates(&self, count: usize) -> bool {
        let root = self.root;
        let mut unowned = root
            .names()
            .filter(|name| !is_aside(name))
            .filter(|name| !self.packages.iter().any(|package| name.starts_with(package.folder)));
        if !root.has_manifest() {
            return count > 1 && !unowned.any(is_in_test_folder);
        }

        let manifest = root.package_json();
        let script = manifest["scripts"]["test"].as_str().unwrap_or("");
        let script_only_delegates = delegates(script)
            && script.split("&&").all(|step| delegates(step) || step.contains("build"));
        // Nx also runs projects that have no `package.json`.
        if script_only_delegates && !unowned.any(|name| name.ends_with("/project.json")) {
            return true;
        }

        let is_python_workspace = root.text("pyproject.toml").contains("[tool.uv.workspace");
        is_python_workspace && python::own_tests(root, &self.packages).is_empty()
    }

    /// The first of `commands` that the guides mention, or else `usual`.
    fn as_in_guides(&self, commands: &[&str], usual: &str) -> String {
        let mentioned = commands.iter().copied().find(|command| self.guides.contains(command));
        mentioned.unwrap_or(usual).to_owned()
    }

    fn cargo(&self, package: Package<'_>, task: Task) -> Option<String> {
        if !is_top_of_build(package, &["Cargo.toml"]) {
            return None;
        }

        // In a workspace that is a package too, Cargo takes that package alone unless it is told otherwise.
        let manifest = package.text("Cargo.toml");
        let is_both = manifest.contains("[workspace") && manifest.contains("[package");
        let scope = if is_both { " --workspace" } else { "" };
        let has_nextest = self.guides.contains("cargo nextest run")
            && self.environment.find_program("cargo-nextest").is_some();
        Some(match task {
            Task::Test if has_nextest => format!("cargo nextest run{scope}"),
            Task::Test => format!("cargo test{scope}"),
            Task::Lint => self.as_in_guides(&CLIPPY_COMMANDS, &format!("cargo clippy{scope}")),
        })
    }

    fn gradle(&self, package: Package<'_>, task: Task) -> Option<String> {
        if task != Task::Test || !is_top_of_build(package, &GRADLE_FILES) {
            return None;
        }
        let program = if package.has("gradlew") { "./gradlew" } else { "gradle" };
        let test = format!("{program} test");
        let check = format!("{program} check");
        Some(self.as_in_guides(&[&test, &check], &test))
    }
}

/// Whether a root script runs the scripts of the packages.
fn delegates(command: &str) -> bool {
    let words: Vec<_> = command.split([' ', '=']).collect();
    (words.contains(&"pnpm") && words.contains(&"-r"))
        || words.iter().any(|word| DELEGATING_WORDS.contains(word))
}

/// The modules of a Cargo, Gradle or Maven build depend on each other, so it is tested as a whole.
fn is_top_of_build(package: Package<'_>, manifests: &[&str]) -> bool {
    package.has_any(manifests) && !package.and_above().skip(1).any(|outer| outer.has_any(manifests))
}

fn by_task_runner(package: Package<'_>, task: Task) -> Option<String> {
    let targets: &[&str] = if task == Task::Test { &["test", "tests"] } else { &["lint"] };
    let mut commands = Vec::new();
    for runner in TaskRunner::ALL {
        let Some(recipes) = package.recipes(runner) else { continue };
        let defined = targets.iter().filter(|target| recipes.has(target));
        commands.extend(defined.map(|target| format!("{} {target}", runner.program())));
    }
    for folder in ["script", "scripts"] {
        let script = format!("{folder}/{}", targets[0]);
        if package.has(&script) && package.can_run(&script) {
            commands.push(script);
        }
    }
    commands.into_iter().find(|command| !writing::writes(package, command))
}

fn go(package: Package<'_>, task: Task) -> Option<String> {
    if !package.has("go.mod") {
        return None;
    }

    let is_tested =
        package.folder.is_empty() || package.names().any(|name| name.ends_with("_test.go"));
    let command = match task {
        Task::Test if is_tested => "go test ./...",
        Task::Test => return None,
        Task::Lint if writing::fixes_by_config(package, "golangci-lint") => {
            "golangci-lint run --fix=false"
        }
        Task::Lint if package.names().any(|name| name.starts_with(".golangci.")) => {
            "golangci-lint run"
        }
        Task::Lint => "go vet ./...",
    };
    Some(command.to_owned())
}

fn maven(package: Package<'_>, task: Task) -> Option<String> {
    if task != Task::Test || !is_top_of_build(package, &["pom.xml"]) {
        return None;
    }
    let program = if package.has("mvnw") { "./mvnw" } else { "mvn" };
    Some(format!("{program} test"))
}

/// What the user is told of each package whose tests get no proof because their command writes.
pub fn left_out(finder: &Finder<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    for package in finder.packages.iter().copied().chain([finder.root]) {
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
