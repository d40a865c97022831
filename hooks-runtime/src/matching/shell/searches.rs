//! Commands that look around and change nothing, which is how agents with no search tool search.

use super::reads;
use super::syntax::Command;

const GIT_VERBS: [&str; 7] = ["status", "log", "diff", "show", "grep", "ls-files", "blame"];

pub fn only_looks(command: &Command) -> bool {
    // An option that starts with one of these prefixes writes a file or runs a program.
    let active_options: &[&str] = match (command.words[0].as_str(), command.git_verb()) {
        (_, Some((verb, _))) if GIT_VERBS.contains(&verb) => &["--ou", "--op", "--ext", "-O"],
        ("grep" | "ls" | "wc" | "pwd", _) => &[],
        ("rg", _) => &["--pre", "--hostname-bin"],
        ("find", _) => &["-delete", "-exec", "-ok", "-fprint", "-fls"],
        _ => return reads::files_printed(std::slice::from_ref(command)).is_some(),
    };
    !command.words.iter().any(|word| active_options.iter().any(|start| word.starts_with(start)))
}
