//! What holds for any script. The cases are generated from a fixed seed.

use proptest::prelude::*;
use proptest::sample::select;

use super::parse;
use super::patterns::matches_in;
use crate::shell::{Access, Purpose, Script, Syntax};

const PIECES: [&str; 44] = [
    " ",
    "\n",
    "'",
    "\"",
    "\\",
    ";",
    "&&",
    "|",
    "&",
    "#",
    "$",
    "$(",
    "(",
    ")",
    "`",
    "<<",
    "'EOF'",
    "\nEOF\n",
    "EOF",
    "\"$(cat <<'EOF'\n",
    "\nEOF\n)\"",
    ">",
    "<",
    "2>&1",
    "é",
    "x",
    "work",
    " git push",
    "{",
    "}",
    "${x:-",
    "$((",
    "[[ ",
    " ]]",
    "=",
    ",",
    " -",
    "@",
    "sh -c ",
    "env ",
    "$'",
    "*",
    "\r",
    "!",
];

#[cfg(unix)]
const WORD_PIECES: [&str; 20] = [
    " ",
    " ",
    "a",
    "é",
    "'",
    "\"",
    "\"",
    "\\\\",
    "\\'",
    "\\\"",
    "\\ ",
    "\\$",
    "\\\n",
    "\nx ",
    "; x ",
    "#",
    "$'a'",
    "$(x b)",
    "`x c`",
    "${u:-$(x d)}",
];

fn shell_like_text() -> impl Strategy<Value = String> {
    proptest::collection::vec(select(PIECES.as_slice()), 0..10).prop_map(|pieces| pieces.concat())
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Each of these puts a script into another that runs it.
const SURROUNDINGS: [fn(&str) -> String; 8] = [
    |inner| format!("true && {inner}"),
    |inner| format!("if a; then\n{inner}\nfi"),
    |inner| format!("(\n{inner}\n) 2>&1 | tail"),
    |inner| format!("echo \"$(\n{inner}\n)\""),
    |inner| format!("for a in 1 2; do\n{inner}\ndone"),
    |inner| format!("sudo bash -lc {}", quoted(inner)),
    |inner| format!("timeout 5 sh <<'END{0}'\n{inner}\nEND{0}", inner.len()),
    |inner| format!("cat <<'END{0}'\nit's (\nEND{0}\n{inner}", inner.len()),
];

fn surrounded(script: &str, layers: &[usize]) -> String {
    layers.iter().fold(script.to_owned(), |script, &layer| SURROUNDINGS[layer](&script))
}

fn forces_a_push(script: &str) -> bool {
    matches_in(Syntax::Posix, "git push --force|-f", script)
}

fn words_and_assignments(text: &str) -> Vec<(Vec<String>, Vec<String>)> {
    parse(text).commands.into_iter().map(|command| (command.words, command.assignments)).collect()
}

/// A command to run `script` in a real bash that knows no programs, but only the functions in `stubs`.
#[cfg(unix)]
fn bash(stubs: &str, script: &str) -> std::process::Command {
    let mut shell = std::process::Command::new("/bin/bash");
    shell.env_clear().arg("-c").arg(format!("{stubs}; PATH=/nonexistent\n{script}"));
    shell
}

/// The words of each call of `x`. A substitution prints nothing in these tests, so it counts as empty.
#[cfg(unix)]
fn words_of_x(script: &Script) -> Vec<String> {
    let calls = script.commands.iter().filter(|command| command.program == "x");
    calls
        .flat_map(|command| &command.words)
        .map(|word| word.replace(crate::shell::UNKNOWN, ""))
        .filter(|word| !word.is_empty())
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..crate::seeded() })]

    #[test]
    fn a_quoted_message_never_changes_the_purpose(message in shell_like_text()) {
        let script = format!("git commit -m {}", quoted(&message));
        prop_assert_eq!(parse(&script).purpose(), Purpose::Saving);
        prop_assert_eq!(parse(&format!("{script} && work")).purpose(), Purpose::Work);
    }

    #[test]
    fn a_command_is_matched_in_any_surroundings_and_its_mention_in_none(
        layers in proptest::collection::vec(0..SURROUNDINGS.len(), 0..5),
        command in select(vec!["git push -f", "git -C a push b -uf", "A=1 /bin/git push --force"]),
    ) {
        let run = surrounded(command, &layers);
        prop_assert!(forces_a_push(&run), "{}", run);

        let mention = surrounded(&format!("echo {}", quoted(command)), &layers);
        prop_assert!(!forces_a_push(&mention), "{}", mention);
    }

    #[test]
    fn plain_words_mean_what_the_parser_says(text in "( ?(a|cd|if|time|in|env|sh -c|-b|c=d|1|@|:|,|\\+e|\\.)){1,5}") {
        // A line break keeps the script from counting as plain words.
        let for_the_parser = format!("{text}\n");
        prop_assert_eq!(words_and_assignments(&text), words_and_assignments(&for_the_parser));
    }

    #[test]
    fn no_text_makes_the_parse_crash(text in shell_like_text(), times in 1..4_usize) {
        for syntax in [Syntax::Posix, Syntax::PowerShell] {
            let script = Script::parse(&text.repeat(times), syntax);
            let is_work = script.purpose() == Purpose::Work;
            let writes = script.files().any(|used| used.access != Access::Read);
            prop_assert!(is_work || !(writes || script.has_unparsed_part()));
            prop_assert!(script.subjects().len() <= 3 * text.len() * times);
        }
    }

    /// A real bash runs the script, in which the only command is a function that prints its words.
    #[cfg(unix)]
    #[test]
    fn words_are_what_bash_makes_of_them(pieces in proptest::collection::vec(select(WORD_PIECES.as_slice()), 0..9)) {
        let text = format!("x {} z", pieces.concat());
        let script = parse(&text);
        if !script.has_unparsed_part() {
            let stub = "x() { printf '%s\\0' x \"$@\" >&3; }; exec 3>&1";
            let output = bash(stub, &text).output().unwrap();
            if output.stderr.is_empty() {
                let printed = String::from_utf8(output.stdout).unwrap();
                let theirs: Vec<_> = printed.split('\0').filter(|word| !word.is_empty()).collect();
                prop_assert_eq!(words_of_x(&script), theirs, "{:?}", text);
            }
        }
    }

    /// Checks with a real bash that any script classified as saving runs nothing but git.
    #[cfg(unix)]
    #[test]
    fn what_passes_as_saving_runs_only_git(tail in shell_like_text()) {
        let script = format!("git commit {tail}");
        if parse(&script).purpose() == Purpose::Saving {
            let folder = tempfile::tempdir().unwrap();
            let stubs = "git() { :; }; cat() { :; }; env() { :; }; sh() { :; }; \
                         work() { echo ran; }; x() { echo ran; }";
            let output = bash(stubs, &script).current_dir(&folder).output().unwrap();
            let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            prop_assert!(!said.contains("ran\n") && !said.contains("not found"), "{}", said);
            prop_assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
        }
    }
}

#[test]
fn a_script_that_would_grow_without_end_is_cut_short() {
    let doubling = format!("a=x; {}", "a=$a$a; ".repeat(60));
    let loops = format!("{}b{}", "for a in 1 2 3 4; do ".repeat(30), "; done".repeat(30));
    for text in [
        doubling,
        "env ".repeat(5_000),
        "$(".repeat(20_000),
        "{a,".repeat(20_000),
        "cd aaaa;".repeat(20_000),
    ] {
        assert!(parse(&text).has_unparsed_part(), "{}", &text[..20]);
    }
    assert!(matches_in(Syntax::Posix, "git push", &format!("{loops}; git push")));
}
