//! The starter guards, and the one against the package managers that the project does not use.

use ghost_runtime::base::checkout;
use ghost_runtime::settings::guard::{Action, Guard, Texts};

use super::packages::{Files, NODE_MANAGERS, Package};
use super::{Addition, Offer};

/// Each package manager, with the commands by which it changes a project's dependencies. The first is the
/// one that comes with the language.
const NODE_COMMANDS: [(&str, &[&str]); 4] = [
    ("npm", &["npm install|i|ci|add|uninstall|remove|update", "!npm -g|--global"]),
    ("pnpm", &["pnpm install|i|add|remove|update", "!pnpm -g|--global"]),
    ("yarn", &["yarn install|add|remove|upgrade"]),
    ("bun", &["bun install|i|add|remove|update", "!bun -g|--global"]),
];
const PYTHON_COMMANDS: [(&str, &[&str]); 4] = [
    ("pip", &["pip|pip3 install|uninstall"]),
    ("uv", &["uv add|remove|sync|lock"]),
    ("poetry", &["poetry add|remove|install|update|lock"]),
    ("pdm", &["pdm add|remove|install|update|lock"]),
];
const PIP_FILES: [&str; 2] = ["requirements.txt", "setup.py"];

fn texts(items: &[&str]) -> Texts {
    Texts(items.iter().map(|&item| item.to_owned()).collect())
}

fn offer(title: &str, detail: &str, reason: &str, guard: Guard) -> Offer {
    let guard = Guard { reason: Some(reason.to_owned()), ..guard };
    Offer {
        title: title.to_owned(),
        detail: detail.to_owned(),
        addition: Addition::Guard(Box::new(guard)),
    }
}

fn of_commands(patterns: &[&str]) -> Guard {
    Guard { command: texts(patterns), ..Guard::default() }
}

/// The guards that suit the project, less those whose patterns `present` has.
pub fn offers<'a>(files: &'a Files<'a>, present: &[Guard]) -> Vec<Offer> {
    let mut offers = Vec::from_iter(
        checkout::root(&files.project.root).map(|_| for_git()).into_iter().flatten(),
    );
    let secrets =
        Guard { read: texts(&[".env", ".env.local", ".env.*.local"]), ..Guard::default() };
    // Some people keep a Python environment in a folder of that name.
    if !files.project.path(".env").is_dir() {
        offers.push(offer(
            "reading .env",
            "is denied",
            "It holds secrets. Ask the user for what you need of it.",
            secrets,
        ));
    }
    let locked_node = |package: Package<'_>| {
        package.node_manager().filter(|_| NODE_MANAGERS.iter().any(|it| package.has_any(it.1)))
    };
    let locked_python = |package: Package<'_>| {
        package.python_manager().filter(|it| package.has(&format!("{it}.lock")))
    };
    offers.extend(against_other_managers(files, &NODE_COMMANDS, &["package.json"], locked_node));
    offers.extend(against_other_managers(files, &PYTHON_COMMANDS, &PIP_FILES, locked_python));
    offers.retain(|offer| {
        let Addition::Guard(new) = &offer.addition else { return true };
        let overlap =
            |a: &Texts, b: &Texts| a.0.iter().any(|it| !it.starts_with('!') && b.0.contains(it));
        !present
            .iter()
            .any(|old| overlap(&old.command, &new.command) || overlap(&old.read, &new.read))
    });
    offers
}

fn for_git() -> [Offer; 3] {
    let discarding =
        Guard { action: Action::Ask, ..of_commands(&["git reset --hard", "git clean --force|-f"]) };
    [
        offer(
            "git push --force",
            "is denied",
            "Use --force-with-lease.",
            of_commands(&["git push --force|-f"]),
        ),
        offer(
            "git commit --no-verify",
            "is denied",
            "Mend what the git hook reports, and do not skip it.",
            of_commands(&[
                "git commit --no-verify|-n",
                "git push --no-verify",
                "git config core.hooksPath /dev/null",
            ]),
        ),
        offer(
            "git reset --hard, git clean",
            "are put to you",
            "It discards uncommitted work.",
            discarding,
        ),
    ]
}

/// A manager that any package has the lock file of stays allowed. So does the language's own, if a
/// package has one of `manifests` and no lock file at or above it.
fn against_other_managers<'a>(
    files: &'a Files<'a>,
    commands: &[(&'static str, &[&str])],
    manifests: &[&str],
    manager_of: impl Fn(Package<'_>) -> Option<&'static str>,
) -> Option<Offer> {
    let packages = Vec::from_iter(files.packages().into_iter().chain([files.root()]));
    let mut used = Vec::from_iter(packages.iter().copied().filter_map(&manager_of));
    let is_unlocked =
        |it: &Package<'_>| it.has_any(manifests) && it.and_above().find_map(&manager_of).is_none();
    if !used.is_empty() && packages.iter().any(is_unlocked) {
        used.push(commands[0].0);
    }
    used.sort_unstable();
    used.dedup();
    let others = Vec::from_iter(commands.iter().filter(|(name, _)| !used.contains(name)));
    let patterns = Vec::from_iter(others.iter().flat_map(|(_, patterns)| patterns.iter().copied()));
    let (names, used) =
        (Vec::from_iter(others.iter().map(|it| it.0)).join(", "), used.join(" and "));
    (!used.is_empty() && !others.is_empty()).then(|| {
        let (title, reason) =
            (format!("installing with {names}"), format!("This project uses {used}."));
        offer(&title, &format!("is denied: this uses {used}"), &reason, of_commands(&patterns))
    })
}
