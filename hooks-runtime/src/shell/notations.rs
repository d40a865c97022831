//! Reads a command pattern that was copied from prose as it was meant, and refuses one that is written
//! in another tool's notation. Either would never match, and nobody would notice.

use super::is_among;
use super::option_tables::known_programs;
use crate::patterns::typography::{self, CURLY_DOUBLE_QUOTES, CURLY_SINGLE_QUOTES, DASHES};

const PROMPTS: [&str; 5] = ["$ ", "% ", "> ", "❯ ", "PS> "];

/// The pattern as it would be typed in a shell, apart from its dashes.
pub(super) fn as_typed(written: &str) -> String {
    let text = written.replace(typography::INVISIBLE, "");
    let mut text =
        text.replace(|character: char| character.is_whitespace() && character != '\n', " ");
    // Between straight quotes, a curly one is a part of the text.
    if !typography::unwrapped(&text).contains(['\'', '"']) {
        text = text.replace(CURLY_SINGLE_QUOTES, "'").replace(CURLY_DOUBLE_QUOTES, "\"");
    }

    let text = text.trim();
    let first_word = text.split(' ').next().unwrap_or(text);
    let is_quoted_path = text.starts_with(['\'', '"']) && first_word.contains(['/', '\\']);
    let mut text = if is_quoted_path && !first_word.contains("./") {
        text
    } else {
        typography::unwrapped(text)
    };
    if let Some(command) = PROMPTS.iter().find_map(|prompt| text.strip_prefix(prompt)) {
        text = typography::unwrapped(command);
    }

    // Further arguments are always allowed.
    let text = text.strip_suffix(" …").or(text.strip_suffix(" ...")).unwrap_or(text);
    text.replace("${HOME}", "~").replace("$HOME", "~")
}

/// Outside quotes, a backslash before a name separates folders, as in `scripts\deploy.ps1`.
pub(super) fn with_slashes(typed: &str) -> String {
    let mut converted = String::new();
    let mut quote = None;
    let mut characters = typed.chars().peekable();
    while let Some(character) = characters.next() {
        let separates = character == '\\'
            && quote.is_none()
            && !converted.is_empty()
            && !converted.ends_with(' ')
            && characters.peek().is_none_or(|&next| begins_name(next));
        if quote == Some(character) {
            quote = None;
        } else if quote.is_none() && matches!(character, '\'' | '"') {
            quote = Some(character);
        }
        converted.push(if separates { '/' } else { character });
    }
    converted
}

fn begins_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.' | '*')
}

/// What a word with a typographic dash can stand for. Editors put one dash in the place of `--` as
/// well as of `-`, and in a message it can be meant as it is.
pub(super) fn spellings(word: &str) -> Vec<String> {
    if !word.contains(DASHES) {
        return vec![word.to_owned()];
    }
    let plain = word.replace(DASHES, "-");
    let may_be_long = word.starts_with(DASHES) && !plain.starts_with("--") && plain.len() != 2;
    let mut spellings = Vec::new();
    if may_be_long {
        spellings.push(format!("-{plain}"));
    }
    spellings.extend([plain, word.to_owned()]);
    spellings
}

/// The error says how to write the pattern instead. `words` are those of `written`, from the
/// program on.
pub(super) fn refuse(written: &str, words: &[String]) -> Result<(), &'static str> {
    let Some(first) = words.first() else { return Err("it is empty") };
    let is_sql = words.len() > 1 && is_among(first, "DROP DELETE TRUNCATE ALTER UPDATE INSERT");

    let advice = if written.trim().contains('\n') || words.iter().any(|word| is_operator(word)) {
        "a pattern is one command, with no `&&`, `;`, pipe or redirection"
    } else if words.iter().any(|word| word.starts_with('`') || word.ends_with('`')) {
        "write just the command, with no backticks"
    } else if words.iter().any(|word| is_variable(word)) {
        "a guard does not see the value of a `$` variable; write the value, or `*`"
    } else if written.starts_with("Bash(") || has_prefix_mark(words) {
        "write just the command, as in `git push`; it also matches with more arguments"
    } else if is_regex(written) {
        "a pattern is not a regex; use `a|b` for alternatives and `*` within a word"
    } else if lists_commands(words) {
        "it lists several commands; give each its own pattern"
    } else if words.iter().any(|word| is_placeholder(word)) {
        "write `*` for a word that can be anything"
    } else if is_sql {
        "it must begin with the program, as in `psql -c '*DROP TABLE*'`"
    } else if first.split('|').any(is_no_program) {
        "it must begin with the program, or with `*` for any"
    } else {
        return Ok(());
    };
    Err(advice)
}

fn is_operator(word: &str) -> bool {
    is_among(word, "&& || | ; & > >> <") || word.ends_with(';')
}

/// As in `<branch>`.
fn is_placeholder(word: &str) -> bool {
    word.starts_with('<') && word.ends_with('>')
}

fn is_regex(written: &str) -> bool {
    const SIGNS: [&str; 6] = ["\\s", "\\b", " .* ", ".*-", "(", "["];
    written.starts_with('^') || SIGNS.iter().any(|sign| written.contains(sign))
}

fn is_variable(word: &str) -> bool {
    word.strip_prefix('$').is_some_and(|name| {
        name.is_empty() || name.starts_with(|first: char| first.is_alphabetic() || first == '{')
    })
}

fn is_no_program(word: &str) -> bool {
    let start = word.trim_start_matches('*');
    start.starts_with(['-', '•']) || start.starts_with(DASHES) || word.contains('=')
}

/// Claude Code's permission rules end in `:*`. So can the name of a task, an image or a branch.
fn has_prefix_mark(words: &[String]) -> bool {
    const TAKING_NAMES: &str = "run pull push make gmake just pnpm yarn bun";
    let Some((last, before)) = words.split_last() else { return false };
    // One that also begins with a wildcard is meant as a glob.
    if !last.ends_with(":*") || last.starts_with('*') {
        return false;
    }
    if before.is_empty() || last.starts_with('-') {
        return true;
    }
    known_programs().any(|known| known == words[0])
        && !before.iter().any(|word| is_among(word, TAKING_NAMES))
}

/// As in `git push|git tag` and `npm install, yarn add`.
fn lists_commands(words: &[String]) -> bool {
    let before_last = &words[..words.len() - 1];
    before_last.iter().any(|word| word.ends_with(','))
        || before_last.iter().skip(1).any(|word| begins_another_command(word, &words[0]))
}

/// As `push|git` does, in a pattern for `program`.
fn begins_another_command(word: &str, program: &str) -> bool {
    let is_program = |name: &str| name == program || is_among(name, "git npm pnpm yarn pip docker");
    word.split_once('|').is_some_and(|(own, next)| !is_program(own) && is_program(next))
}
