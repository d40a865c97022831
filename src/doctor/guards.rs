//! Looks for guards that are valid, and still can never match in this project.

use ghost_runtime::base::text::counted;
use ghost_runtime::guards::conditions::applies_on;
use ghost_runtime::patterns::globs::Globs;
use ghost_runtime::settings::Config;
use ghost_runtime::settings::guard::{Guard, Matcher};
use ghost_runtime::shell::{known_programs, without_version};

use super::install::Install;
use super::report::{Check, Finding};

/// The check of the config has already named the line of each guard that is not valid.
pub fn examine(install: &Install, config: &Config) -> Vec<Finding> {
    let mut check = Check::new("guards");
    let git_verbs = std::cell::LazyCell::new(|| {
        install.git(&["--list-cmds=main,others,alias"]).unwrap_or_default()
    });
    for guard in &config.guards {
        let Ok(matcher) = guard.verified(&config.proofs) else {
            let message =
                format!("the guard `{}` can never match, as it is not valid", guard.label());
            check.fail(message, "Correct it; the warning about the config says how.");
            continue;
        };
        let of_pattern = match &matcher {
            Matcher::Edit(globs) | Matcher::Read(globs) | Matcher::Text(_, globs) => {
                missing_folder(install, globs)
            }
            Matcher::Command(patterns) => patterns.wanted.iter().find_map(|it| {
                let program = it.programs().iter().find_map(|it| misspelt_program(install, it));
                let verbs = if it.programs() == ["git"] { it.verbs() } else { &[] };
                program.or_else(|| verbs.iter().find_map(|it| misspelt_git_verb(&git_verbs, it)))
            }),
            Matcher::Tool(_) => None,
        };
        // Examples show that its writer knows what it matches.
        if let Some(why) = matcher.doubt().filter(|_| guard.allows.is_empty()) {
            let message =
                format!("the guard `{}` may match less than it seems to: {why}", guard.label());
            check.warn(message, "Remove that, or give an `allows` example of what it spares.");
        }
        for why in of_pattern.into_iter().chain(missing_branch(install, guard)) {
            let message = format!("the guard `{}` may never match: {why}", guard.label());
            check.warn(message, "Correct it, unless that is yet to come.");
        }
    }
    if config.guards.is_empty() {
        return check.faults();
    }
    check.or_ok(format!("{} in force", counted(config.guards.len(), "guard")))
}

/// A missing file is no fault, since a guard may be there to keep it from being made. Neither is a
/// folder that git ignores, which a build makes.
fn missing_folder(install: &Install, globs: &Globs) -> Option<String> {
    let is_missing = |folder: &&str| {
        !install.environment.resolve(&install.project.root, folder).exists()
            && !folder.starts_with('~')
            && install
                .git(&["check-ignore", "--", &format!("{folder}/x")])
                .is_none_or(|it| it.is_empty())
    };
    let folder = globs.folders().find(is_missing)?;
    Some(format!("the project has no folder {folder}, and globs start at its root"))
}

fn misspelt_program(install: &Install, program: &str) -> Option<String> {
    let is_slip = |known: &&str| {
        let sorted = |word: &str| {
            let mut letters = Vec::from_iter(word.chars());
            letters.sort_unstable();
            letters
        };
        strsim::osa_distance(program, known) == 1
            && (known.len() > 5 || sorted(program) == sorted(known))
    };
    let is_real = known_programs().any(|it| it == without_version(program))
        || !install.is_personal()
        || install.environment.find_program(program).is_some();
    let meant = known_programs().find(is_slip).filter(|_| !is_real && !program.contains('*'))?;
    Some(format!("there is no program `{program}`; is `{meant}` meant?"))
}

fn misspelt_git_verb(verbs: &str, verb: &str) -> Option<String> {
    let is_real = verb.contains('*') || verbs.lines().any(|it| it == verb);
    let meant = verbs.lines().find(|it| !is_real && strsim::osa_distance(it, verb) == 1)?;
    Some(format!("git has no command `{verb}`; is `{meant}` meant?"))
}

fn missing_branch(install: &Install, guard: &Guard) -> Option<String> {
    // A CI job often fetches only one branch.
    if !install.is_personal()
        || guard.on_branch.is_empty()
        || guard.on_branch.0.iter().any(|it| it.contains('*'))
    {
        return None;
    }
    let listed = |arguments: &[&str]| install.git(arguments).unwrap_or_default();
    let branches = [
        listed(&["branch", "--show-current"]),
        listed(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]),
        listed(&["for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes"]),
    ];
    let exists =
        branches.iter().flat_map(|it| it.lines()).any(|branch| applies_on(guard, Some(branch)));
    (!exists).then(|| format!("the repository has no branch {}", guard.on_branch))
}
