//! What a shell command is for, as far as a gate needs to know.

mod reads;
mod searches;
mod syntax;

pub use reads::FileRead;
use syntax::Command;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Purpose {
    /// Prints files and does nothing else.
    Reading(Vec<FileRead>),
    /// Only `git add`, `git commit` and `git push`, named here in order.
    Saving(Vec<&'static str>),
    /// Searches, listings and reads, which may be mixed with the git verbs of `Saving`. Any such
    /// verbs are named here.
    Searching(Vec<&'static str>),
    /// `ghost-runtime show`, which the hook answers itself.
    Show,
    /// `ghost-runtime ledger` or `status`, which only record and report.
    Bookkeeping,
    /// Anything else, and anything that we cannot parse with certainty.
    Work,
}

pub fn purpose(script: &str) -> Purpose {
    let Some(commands) = syntax::parse(script) else { return Purpose::Work };
    let doing: Vec<&Command> =
        commands.iter().filter(|command| command.changes_folder_to().is_none()).collect();
    let runtime_verbs: Option<Vec<&str>> =
        doing.iter().map(|command| runtime_verb(command)).collect();
    match runtime_verbs.as_deref() {
        Some([]) => Purpose::Work,
        Some(["show"]) => Purpose::Show,
        Some(verbs) if verbs.iter().all(|verb| matches!(*verb, "ledger" | "status")) => {
            Purpose::Bookkeeping
        }
        _ => {
            let (mut verbs, mut others) = (Vec::new(), Vec::new());
            for command in &doing {
                match saving_verb(command) {
                    Some(verb) => verbs.push(verb),
                    None => others.push(command),
                }
            }
            if others.is_empty() {
                Purpose::Saving(verbs)
            } else if let Some(reads) = reads::files_printed(&commands) {
                Purpose::Reading(reads)
            } else if others.iter().all(|command| searches::only_looks(command)) {
                Purpose::Searching(verbs)
            } else {
                Purpose::Work
            }
        }
    }
}

/// If `script` runs exactly `command` and ends with its exit code, this gives the folder in which it
/// runs, relative to where the script begins. Only a leading `cd` and a final `2>&1` may be added.
pub fn folder_of_run(script: &str, command: &str) -> Option<String> {
    let command = command.trim();
    let is_command = |text: &str| {
        let text = text.trim();
        // Outside quotes, the amount of space between words makes no difference.
        let is_plain = |it: &str| !it.contains(['\'', '"', '\\', '\n']);
        [text, text.strip_suffix(" 2>&1").unwrap_or(text)].into_iter().any(|it| {
            it == command
                || (is_plain(it)
                    && is_plain(command)
                    && it.split_ascii_whitespace().eq(command.split_ascii_whitespace()))
        })
    };
    if is_command(script) {
        return Some(".".to_owned());
    }
    let (first, _) = script.split_once("&&").filter(|(_, rest)| is_command(rest))?;
    let commands = syntax::parse(&format!("{first}&& true"))?;
    let [entering, _] = commands.as_slice() else { return None };
    let is_literal = |folder: &&str| !folder.starts_with('-') && !folder.contains(['*', '?', '[']);
    entering
        .changes_folder_to()
        .filter(is_literal)
        .filter(|_| !first.contains(['#', '\n']))
        .map(str::to_owned)
}

fn runtime_verb(command: &Command) -> Option<&str> {
    let [program, verb, ..] = command.words.as_slice() else { return None };
    let name = program.rsplit(['/', '\\']).next()?;
    matches!(name, "ghost-runtime" | "ghost-runtime.exe").then_some(verb)
}

fn saving_verb(command: &Command) -> Option<&'static str> {
    let (verb, options) = command.git_verb()?;
    let verb = ["add", "commit", "push"].into_iter().find(|known| *known == verb)?;
    // `push --receive-pack` and `--exec` run a program of the caller's choosing, and git accepts
    // these options abbreviated.
    let runs_program =
        |option: &String| ["--rece", "--e"].iter().any(|start| option.starts_with(start));
    (verb != "push" || !options.iter().any(runs_program)).then_some(verb)
}

#[cfg(test)]
mod tests;
