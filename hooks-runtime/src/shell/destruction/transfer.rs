//! The commands that copy, move or link files, and so overwrite what is in the way.

use super::{Destruction, MOST_COMMANDS_BACK, Transfer, owned};
use crate::shell::files::{paths_in, redirected_by};
use crate::shell::{Arguments, Command};

const RSYNC_FILTERS: &str =
    "--exclude --include --filter -f --exclude-from --include-from --files-from";

pub(super) fn by_git_mv(command: &Command) -> Option<Destruction> {
    let mut sources = owned(command.arguments().operands_from(1));
    let target = sources.pop()?;
    Some(Destruction::Transfer { sources, target, kind: Transfer::Move })
}

/// `earlier` are the commands before it.
pub(super) fn by_copy_or_move(command: &Command, earlier: &[Command]) -> Option<Destruction> {
    let program = command.program.as_str();
    let arguments = command.arguments();
    // We do not follow rsync's filters. What it would destroy has been copied before the turn.
    if keeps_target(program, &arguments) || (program == "rsync" && arguments.has(RSYNC_FILTERS)) {
        return None;
    }

    let mut sources = owned(paths_in(&arguments));
    let mut target = match arguments.values("-t --target-directory -destination").pop() {
        Some(named) => named.to_owned(),
        None => sources.pop()?,
    };
    if program == "rsync" {
        // To rsync, a final slash means the folder's content, as `/.` does to cp.
        for source in sources.iter_mut().filter(|source| source.ends_with('/')) {
            source.push('.');
        }
    }

    if program == "cp" && arguments.has("-T --no-target-directory") {
        // The target takes the source's content, and not the source itself.
        for source in &mut sources {
            source.push_str("/.");
        }
    }

    if is_made_from(&sources, &target, earlier) {
        return Some(Destruction::Alter { path: target });
    }
    if is_made_folder(&target, earlier) {
        target.push('/');
    }
    Some(Destruction::Transfer { sources, target, kind: kind_of(program, &arguments) })
}

fn keeps_target(program: &str, arguments: &Arguments<'_>) -> bool {
    match program {
        "ln" => !arguments.has("-f --force"),
        "install" => arguments.has("-d --directory"),
        "rsync" => arguments.has("--ignore-existing"),
        _ => arguments.has("-n --no-clobber -i --interactive -b --backup"),
    }
}

fn kind_of(program: &str, arguments: &Arguments<'_>) -> Transfer {
    let deletes = arguments.options.iter().any(|option| option.name.starts_with("--del"));
    match program {
        "mv" | "move-item" | "move" => Transfer::Move,
        "rsync" if deletes => Transfer::Mirror,
        _ => Transfer::Copy,
    }
}

/// As in `grep -v x file > new && mv new file`, which is an edit in place.
fn is_made_from(sources: &[String], target: &str, earlier: &[Command]) -> bool {
    let ([source], [.., filter]) = (sources, earlier) else { return false };
    filter.words.iter().any(|word| word == target)
        && redirected_by(filter).iter().any(|(path, _)| path == source)
}

fn is_made_folder(path: &str, earlier: &[Command]) -> bool {
    let mut recent = earlier.iter().rev().take(MOST_COMMANDS_BACK);
    recent.any(|command| {
        command.program == "mkdir"
            && command.words.iter().any(|word| word.trim_end_matches('/') == path)
    })
}
