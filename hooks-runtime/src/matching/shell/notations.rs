//! Refuses a command pattern that is written in another tool's notation. It would never match, and
//! nobody would notice.

use super::is_among;
use super::option_tables::known_programs;

/// The error says how to write the pattern instead. `words` are those of `written`.
pub(super) fn refuse(written: &str, words: &[String]) -> Result<(), &'static str> {
    let Some(first) = words.first() else { return Err("it is empty") };
    let is_operator = |word: &String| is_among(word, "&& || | ; & > >> <") || word.ends_with(';');
    let is_placeholder = |word: &String| word.starts_with('<') && word.ends_with('>');
    let is_regex = written.starts_with('^')
        || ["\\s", "\\b", " .* ", ".*-", "(", "["].iter().any(|it| written.contains(it));
    let is_sql = words.len() > 1 && is_among(first, "DROP DELETE TRUNCATE ALTER UPDATE INSERT");
    Err(if written.trim().contains('\n') || words.iter().any(is_operator) {
        "a pattern is one command, with no `&&`, `;`, pipe or redirection"
    } else if written.starts_with("Bash(") || has_prefix_mark(words) {
        "write just the command, as in `git push`; further arguments are always allowed"
    } else if is_regex {
        "a pattern is not a regex; use `a|b` for alternatives and `*` within a word"
    } else if lists_commands(words) {
        "it lists several commands; give each its own pattern"
    } else if words.iter().any(is_placeholder) {
        "write `*` for a word that can be anything"
    } else if is_sql {
        "it must begin with the program, as in `psql -c '*DROP TABLE*'`"
    } else if first
        .split('|')
        .any(|it| it.trim_start_matches('*').starts_with('-') || it.contains('='))
    {
        "it must begin with the program, or with `*` for any"
    } else if words.iter().all(|word| word == "*") {
        "it matches every command"
    } else {
        return Ok(());
    })
}

/// Claude Code's permission rules end in `:*`. So can the name of a task, an image or a branch.
fn has_prefix_mark(words: &[String]) -> bool {
    let Some((last, before)) = words.split_last().filter(|it| it.0.ends_with(":*")) else {
        return false;
    };
    let takes_names = |word: &String| is_among(word, "run pull push make gmake just pnpm yarn bun");
    before.is_empty()
        || last.starts_with('-')
        || (known_programs().any(|it| it == words[0]) && !before.iter().any(takes_names))
}

/// As in `git push|git tag` and `npm install, yarn add`.
fn lists_commands(words: &[String]) -> bool {
    let is_program =
        |word: &str| word == words[0] || is_among(word, "git npm pnpm yarn pip docker");
    let begins_another = |word: &String| {
        word.split_once('|').is_some_and(|(own, next)| !is_program(own) && is_program(next))
    };
    let before_last = &words[..words.len() - 1];
    before_last.iter().any(|it| it.ends_with(',')) || before_last.iter().skip(1).any(begins_another)
}
