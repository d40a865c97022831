//! Makes proofs of the commands with which a project's contributors check it.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text::{self, is_among};
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::settings::check::with_folder;
use ghost_runtime::settings::{Check, CheckKind, UniqueNames};

use super::candidates::Origin;
use super::choice::{Choice, Chosen, Hints};
use super::obstacles::Obstacle;
use super::packages::{Files, Package, Task, is_aside, is_in_test_folder};
use super::prose::Prose;
use super::tools::Language;
use super::workspace::Workspace;
use super::{Addition, Offer, node, python};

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
/// What the packages in these run is too slow for every turn, or needs the outside world.
const SLOW_FOLDERS: &str = "integration bench benches scripts";
/// Up to this many packages each get a line of their own in the wizard.
const MOST_LISTED: usize = 5;

pub struct Finder<'a> {
    pub environment: &'a Environment,
    root: Package<'a>,
    packages: Vec<Package<'a>>,
    hints: OnceCell<Hints<'a>>,
    workspace: Workspace<'a>,
    prose: Prose<'a>,
}

/// Runs `search` with a finder for the project's files as they are now.
pub fn with_finder<T>(
    environment: &Environment,
    tree: &Tree<'_>,
    search: impl FnOnce(&Finder<'_>) -> T,
) -> T {
    let files = Files::of(tree);
    search(&Finder {
        environment,
        root: files.root(),
        packages: files.packages(),
        hints: OnceCell::new(),
        workspace: Workspace::of(&files),
        prose: Prose::default(),
    })
}

/// The root's proofs and those of each package, less what `present` has.
pub fn offers(finder: &Finder<'_>, present: &[Check]) -> Vec<Offer> {
    let mut names = UniqueNames::default();
    let mut of_root = Vec::new();
    let mut of_packages = Vec::new();
    let choices = finder.choices();
    for task in Task::ALL {
        for (package, choice) in &choices {
            for chosen in choice.chosen.iter().filter(|chosen| chosen.task == task) {
                let name = names.claim(&name_for(*package, task));
                let list = if package.folder.is_empty() { &mut of_root } else { &mut of_packages };
                list.push(Check { name, ..finder.new_proof(*package, chosen) });
            }
        }
    }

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
    command.rsplit(" build && ").next().unwrap_or(command)
}

/// The name of a proof. Where the name is taken already, a number is put after it.
pub fn name_for(package: Package<'_>, task: Task) -> String {
    let word = match task {
        Task::Test => "tests",
        Task::Lint => "lint",
        Task::Types => "types",
    };
    text::safe_name(&format!("{word} {}", package.folder.trim_end_matches('/')), word)
}

impl<'a> Finder<'a> {
    pub fn root(&self) -> Package<'a> {
        self.root
    }

    /// What `package` would get, were it the only one.
    pub fn choose(&self, package: Package<'a>) -> Choice<'a> {
        let hints =
            self.hints.get_or_init(|| Hints::of(self.environment, self.root, &self.packages));
        hints.choose(package, &self.packages)
    }

    /// What each package gets, and last the root, with nothing that another of them runs too.
    fn choices(&self) -> Vec<(Package<'a>, Choice<'a>)> {
        let members = node::members(self.root);
        let mut choices = Vec::new();
        for &package in &self.packages {
            if is_slow(package) {
                continue;
            }
            let mut choice = self.choose(package);
            // Few contributors install what a site needs.
            let is_site = package.is_site();
            let is_left_out_of_workspace = members.is_some()
                && package.has("package.json")
                && package.node_manager().is_none()
                && !is_among_folders(package, members.as_deref());
            choice.chosen.retain(|chosen| {
                !is_left_out_of_workspace && (!is_site || chosen.task == Task::Test)
            });
            choices.push((package, choice));
        }

        let mut of_root = self.choose(self.root);
        let tested = choices.iter().flat_map(|(_, choice)| &choice.chosen);
        let count = tested.filter(|chosen| chosen.task == Task::Test).count();
        if count > 0 {
            of_root.chosen.retain(|chosen| !self.only_delegates(chosen, count));
        }
        for (package, choice) in &mut choices {
            let is_member = is_among_folders(*package, members.as_deref());
            if is_member && of_root.has_tests() {
                choice.refused_tests = None;
                // Where the root checks the whole workspace, a private package is mostly a helper that nobody compiles alone.
                if package.package_json()["private"] == true {
                    choice.chosen.retain(|own| own.origin != Origin::Ecosystem);
                }
            }
            choice
                .chosen
                .retain(|own| !of_root.chosen.iter().any(|wide| covers(wide, own, is_member)));
        }
        choices.push((self.root, of_root));
        choices
    }

    fn new_proof(&self, package: Package<'a>, chosen: &Chosen<'_>) -> Check {
        let mut proof = self.proof(package, &chosen.command);
        // Linters often read prose too.
        if !chosen.tasks.contains(&Task::Lint) || chosen.task == Task::Test {
            proof.paths.extend(self.prose.exceptions(package, &chosen.run, &proof.paths));
        }
        proof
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

    /// Whether one of the root's commands would add nothing to the `count` test commands of the packages, which each
    /// run only after a change that reaches them. One that the rules name is kept all the same.
    fn only_delegates(&self, chosen: &Chosen<'_>, count: usize) -> bool {
        if chosen.task != Task::Test || chosen.origin == Origin::Rules {
            return false;
        }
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
        let is_script = chosen.run.sources.iter().any(|source| source.text == script);
        let script_only_delegates = is_script
            && delegates(script)
            && script.split("&&").all(|step| delegates(step) || step.contains("build"));
        // Nx also runs projects that have no `package.json`.
        if script_only_delegates && !unowned.any(|name| name.ends_with("/project.json")) {
            return true;
        }

        let is_python_workspace = root.text("pyproject.toml").contains("[tool.uv.workspace");
        is_python_workspace && python::own_tests(root, &self.packages).is_empty()
    }
}

fn is_slow(package: Package<'_>) -> bool {
    let mut names = package.folder.split('/');
    names.any(|name| {
        is_among(name, SLOW_FOLDERS) || name.ends_with("-tests") || name.ends_with("_tests")
    })
}

fn is_among_folders(package: Package<'_>, folders: Option<&[Package<'_>]>) -> bool {
    folders.is_some_and(|folders| folders.iter().any(|other| other.folder == package.folder))
}

/// Whether the root's command `wide` does the work of a package's `own`. `is_member` says that the package belongs to
/// the root's JavaScript workspace.
fn covers(wide: &Chosen<'_>, own: &Chosen<'_>, is_member: bool) -> bool {
    if !wide.tasks.contains(&own.task) || !wide.shares_language_with(own) {
        return false;
    }
    // A linter or a type checker in the root looks at the packages too, but TypeScript only within its workspace.
    let is_typescript = own.tools.iter().any(|tool| tool.language == Language::JavaScript);
    if own.task == Task::Lint || (own.task == Task::Types && (is_member || !is_typescript)) {
        return true;
    }
    // So does a test runner, as far as its own kind of workspace reaches.
    let has_same_runner =
        wide.run.workers().filter(|step| step.package.folder.is_empty()).any(|step| {
            own.tools.iter().any(|tool| {
                let is_in_reach = is_member || tool.language == Language::Rust;
                is_in_reach && tool.task == Task::Test && tool.program() == step.command.program
            })
        });
    has_same_runner || wide.includes(own)
}

/// Whether a root script runs the scripts of the packages.
fn delegates(command: &str) -> bool {
    let words: Vec<_> = command.split([' ', '=']).collect();
    (words.contains(&"pnpm") && words.contains(&"-r"))
        || words.iter().any(|word| DELEGATING_WORDS.contains(word))
}

/// What the user is told of each package whose tests get no proof, though it has a command for them, and of each
/// manifest that cannot be read.
pub fn left_out(finder: &Finder<'_>) -> Vec<String> {
    let choices = finder.choices();

    let mut notes = Vec::new();
    for (package, choice) in &choices {
        let Some((command, obstacle)) = &choice.refused_tests else { continue };
        // The root's command most likely has its fault from that of a package.
        let is_explained = package.folder.is_empty()
            && (!notes.is_empty() || choices.iter().any(|(_, other)| other.has_tests()));
        if choice.has_tests() || is_explained {
            continue;
        }
        let command = with_folder(command, Some(package.folder.trim_end_matches('/')));
        let advice = match obstacle {
            Obstacle::Writes => "Add a proof that only checks.",
            _ => "Add a proof that can run here.",
        };
        notes.push(format!(
            "{} {}, so it is not adopted, and nothing proves those tests. {advice}",
            text::code_span(&command),
            obstacle.describe(),
        ));
    }
    notes.extend(choices.iter().flat_map(|(package, _)| package.damaged_manifests()));
    notes
}
