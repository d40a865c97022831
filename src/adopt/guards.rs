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

fn for_commands(patterns: &[&str]) -> Guard {
    Guard { command: texts(patterns), ..Guard::default() }
}

/// The guards that suit the project, less those whose patterns `present` has.
pub fn offers<'a>(files: &'a Files<'a>, present: &[Guard]) -> Vec<Offer> {
    let mut offers = Vec::new();
    if checkout::root(&files.project.root).is_some() {
        offers.extend(for_git());
    }
    // Some people keep a Python environment in a folder of that name.
    if !files.project.path(".env").is_dir() {
        offers.push(for_secrets());
    }
    offers.extend(against_other_managers(
        files,
        &NODE_COMMANDS,
        &["package.json"],
        locked_node_manager,
    ));
    offers.extend(against_other_managers(files, &PYTHON_COMMANDS, &PIP_FILES, |package| {
        package.locked_python_manager()
    }));

    offers.retain(|offer| match &offer.addition {
        Addition::Guard(new) => !present.iter().any(|old| overlap(old, new)),
        _ => true,
    });
    offers
}

fn overlap(old: &Guard, new: &Guard) -> bool {
    share_pattern(&old.command, &new.command) || share_pattern(&old.read, &new.read)
}

/// A shared exception does not count.
fn share_pattern(Texts(old): &Texts, Texts(new): &Texts) -> bool {
    old.iter().any(|pattern| !pattern.starts_with('!') && new.contains(pattern))
}

fn locked_node_manager(package: Package<'_>) -> Option<&'static str> {
    let has_lock_file = NODE_MANAGERS.iter().any(|(_, locks)| package.has_any(locks));
    if has_lock_file { package.node_manager() } else { None }
}

fn for_secrets() -> Offer {
    let guard = Guard { read: texts(&[".env", ".env.local", ".env.*.local"]), ..Guard::default() };
    offer(
        "reading .env",
        "is denied",
        "It holds secrets. Ask the user for what you need of it.",
        guard,
    )
}

/// The starter guard that releases without undo offered, exactly as they wrote it.
pub fn guard_replaced_by_undo() -> Guard {
    Guard {
        action: Action::Ask,
        reason: Some("It discards uncommitted work.".to_owned()),
        ..for_commands(&["git reset --hard", "git clean --force|-f"])
    }
}

fn for_git() -> [Offer; 2] {
    [
        offer(
            "git push --force",
            "is denied",
            "Use --force-with-lease.",
            for_commands(&["git push --force|-f"]),
        ),
        offer(
            "git commit --no-verify",
            "is denied",
            "Fix what the git hook reports, and do not skip it.",
            for_commands(&[
                "git commit --no-verify|-n",
                "git push --no-verify",
                "git config core.hooksPath /dev/null",
            ]),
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
    let mut packages = files.packages();
    packages.push(files.root());
    let mut used: Vec<_> = packages.iter().copied().filter_map(&manager_of).collect();
    if used.is_empty() {
        return None;
    }

    let has_unlocked_package = packages.iter().any(|package| {
        package.has_any(manifests) && package.and_above().find_map(&manager_of).is_none()
    });
    if has_unlocked_package {
        let (default_manager, _) = commands[0];
        used.push(default_manager);
    }
    used.sort_unstable();
    used.dedup();

    let mut others = Vec::new();
    let mut patterns = Vec::new();
    for (manager, its_patterns) in commands {
        if !used.contains(manager) {
            others.push(*manager);
            patterns.extend_from_slice(its_patterns);
        }
    }
    if others.is_empty() {
        return None;
    }

    let used = used.join(" and ");
    Some(offer(
        &format!("installing with {}", others.join(", ")),
        &format!("is denied: this uses {used}"),
        &format!("This project uses {used}."),
        for_commands(&patterns),
    ))
}
