//! Looks for guards that are valid, and still can never match in this project.

use std::cell::OnceCell;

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
    let git_verbs = OnceCell::new();
    for guard in &config.guards {
        let Ok(matcher) = guard.verified(&config.proofs) else {
            let message =
                format!("the guard `{}` can never match, as it is not valid", guard.label());
            check.fail(message, "Correct it; the warning about the config says how.");
            continue;
        };

        // Examples show that its writer knows what it matches.
        if guard.allows.is_empty()
            && let Some(why) = matcher.doubt()
        {
            let message =
                format!("the guard `{}` may match less than it seems to: {why}", guard.label());
            check.warn(message, "Remove that, or give an `allows` example of what it spares.");
        }

        let reasons =
            [pattern_fault(install, &matcher, &git_verbs), missing_branch(install, guard)];
        for why in reasons.into_iter().flatten() {
            let message = format!("the guard `{}` may never match: {why}", guard.label());
            check.warn(message, "Correct it, unless that is yet to come.");
        }
    }

    if config.guards.is_empty() {
        return check.faults();
    }
    check.or_ok(format!("{} in force", counted(config.guards.len(), "guard")))
}

/// Why the pattern may never match. `git_verbs` is filled when it is first needed.
fn pattern_fault(
    install: &Install,
    matcher: &Matcher,
    git_verbs: &OnceCell<Option<String>>,
) -> Option<String> {
    let patterns = match matcher {
        Matcher::Command(patterns) => patterns,
        Matcher::Edit(globs) | Matcher::Read(globs) | Matcher::Text(_, globs) => {
            return missing_folder(install, globs);
        }
        Matcher::Tool(_) => return None,
    };
    for pattern in &patterns.wanted {
        for program in pattern.programs() {
            if let Some(why) = misspelt_program(install, program) {
                return Some(why);
            }
        }
        if pattern.programs() != ["git"] {
            continue;
        }
        for verb in pattern.verbs() {
            let known = git_verbs.get_or_init(|| install.git(&["--list-cmds=main,others,alias"]));
            if let Some(known) = known
                && let Some(why) = misspelt_git_verb(known, verb)
            {
                return Some(why);
            }
        }
    }
    None
}

/// A missing file is no fault, since a guard may be there to keep it from being made. Neither is a
/// folder that git ignores, which a build makes.
fn missing_folder(install: &Install, globs: &Globs) -> Option<String> {
    let folder = globs.folders().find(|folder| {
        !folder.starts_with('~')
            && !install.environment.resolve(&install.project.root, folder).exists()
            && !install.git_ignores(&format!("{folder}/x"))
    })?;
    Some(format!("the project has no folder {folder}, and globs start at its root"))
}

fn misspelt_program(install: &Install, program: &str) -> Option<String> {
    // Only the user's own machine shows which programs there are.
    if !install.is_personal() || program.contains('*') {
        return None;
    }
    let is_real = known_programs().any(|known| known == without_version(program))
        || install.environment.find_program(program).is_some();
    if is_real {
        return None;
    }
    let meant = known_programs().find(|known| is_typo_of(program, known))?;
    Some(format!("there is no program `{program}`; is `{meant}` meant?"))
}

/// Many short names differ in one letter, so in those only two swapped letters count.
fn is_typo_of(word: &str, known: &str) -> bool {
    strsim::osa_distance(word, known) == 1
        && (known.len() > 5 || sorted_letters(word) == sorted_letters(known))
}

fn sorted_letters(word: &str) -> Vec<char> {
    let mut letters: Vec<_> = word.chars().collect();
    letters.sort_unstable();
    letters
}

/// `known_verbs` has one on each line.
fn misspelt_git_verb(known_verbs: &str, verb: &str) -> Option<String> {
    if verb.contains('*') || known_verbs.lines().any(|known| known == verb) {
        return None;
    }
    let meant = known_verbs.lines().find(|known| strsim::osa_distance(known, verb) == 1)?;
    Some(format!("git has no command `{verb}`; is `{meant}` meant?"))
}

fn missing_branch(install: &Install, guard: &Guard) -> Option<String> {
    // A CI job often fetches only one branch.
    if !install.is_personal()
        || guard.on_branch.is_empty()
        || guard.on_branch.0.iter().any(|branch| branch.contains('*'))
    {
        return None;
    }

    let listings: [&[&str]; 3] = [
        &["branch", "--show-current"],
        &["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"],
        &["for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes"],
    ];
    for arguments in listings {
        // Outside a repository git fails, and there the guard has no branch to match either.
        let Some(branches) = install.git(arguments) else { continue };
        if branches.lines().any(|branch| applies_on(guard, Some(branch))) {
            return None;
        }
    }
    Some(format!("the repository has no branch {}", guard.on_branch))
}
