//! The git commands that only keep work from being lost.

use super::{Arguments, Command, UNKNOWN, is_among, looking, rehearsal};

/// None of these changes what a push sends, or where to.
const PLAIN_PUSH_OPTIONS: &str = "-u -q -v -4 -6 -- --set-upstream --quiet --verbose --progress \
                                  --no-progress --porcelain --atomic --verify --no-follow-tags";

/// Whether a git command adds, commits or pushes, in a form that destroys nothing, skips no check and
/// releases nothing.
pub(super) fn saves(arguments: &Arguments<'_>) -> bool {
    let is_plain = match arguments.operand(0) {
        "add" => true,
        "commit" => !arguments.options.iter().any(|option| amends_or_skips_hooks(&option.name)),
        "push" => is_plain_push(arguments),
        _ => false,
    };
    is_plain && looking::has_harmless_git_settings(arguments)
}

/// Git accepts a long option abbreviated.
fn amends_or_skips_hooks(option: &str) -> bool {
    let is_abbreviation =
        option.len() > 2 && ("--amend".starts_with(option) || "--no-verify".starts_with(option));
    option == "-n" || is_abbreviation
}

/// A plain push sends one branch, under its own name, to a remote that the repository knows.
fn is_plain_push(arguments: &Arguments<'_>) -> bool {
    let has_plain_target = match arguments.operands_from(1)[..] {
        [] => true,
        [remote] => is_remote_name(remote),
        [remote, refspec] => is_remote_name(remote) && branch_in(refspec).is_some(),
        _ => false,
    };
    if !has_plain_target {
        return false;
    }

    let is_dry_run = !rehearsal::signs("git", arguments).is_empty();
    let verb_at = arguments.operands[0].position;
    let mut options = arguments.options.iter().filter(|option| option.position > verb_at);
    options.all(|option| {
        is_among(&option.name, PLAIN_PUSH_OPTIONS)
            || (is_dry_run && is_among(&option.name, "-n --dry-run --tags --follow-tags --all"))
    })
}

/// An address or a path is no name.
fn is_remote_name(remote: &str) -> bool {
    !remote.contains([':', '/', UNKNOWN]) && remote != "."
}

/// The name that a refspec gives to both its source and its target, if it forces and deletes nothing.
fn branch_in(refspec: &str) -> Option<&str> {
    let (source, target) = refspec.split_once(':').unwrap_or((refspec, refspec));
    let name = source.strip_prefix("refs/heads/").unwrap_or(source);
    let is_plain = !name.is_empty()
        && !name.starts_with("refs/")
        && !name.contains(['+', '*', '~', '^', UNKNOWN]);
    (source == target && is_plain).then_some(name)
}

impl Command {
    /// What a plain push names. Only the repository can tell whether that is its present branch.
    pub fn pushed_name(&self) -> Option<&str> {
        if self.program != "git" {
            return None;
        }
        match self.arguments().operands_from(0)[..] {
            ["push", _, refspec] => branch_in(refspec).filter(|name| !is_among(name, "HEAD @")),
            _ => None,
        }
    }
}
