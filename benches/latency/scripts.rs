//! Fuzzes the shell parser's wrapper for crashes, and for scripts whose time outgrows their length.

use std::time::{Duration, Instant};

use ghost_runtime::matching::shell::{CommandPatterns, Script, Syntax};

use crate::Result;

const PIECES: [&str; 64] = [
    " ",
    "\n",
    "'",
    "\"",
    "\\",
    ";",
    "&&",
    "||",
    "|",
    "&",
    "#",
    "$",
    "$(",
    "(",
    ")",
    "`",
    "<<",
    "<<<",
    "EOF",
    "<<EOF\n",
    "\nEOF\n",
    ">",
    "<",
    "<(",
    "é",
    "a",
    "git push ",
    "-f",
    "{",
    "}",
    "${",
    "${a:-",
    "$((",
    "))",
    "[[ ",
    " ]]",
    "[",
    "]",
    "=",
    "a=",
    ",",
    "..",
    "@",
    "@(",
    "sh -c ",
    "env ",
    "eval ",
    "$'",
    "$a",
    "*",
    "!",
    "if ",
    "then ",
    "fi",
    "for a in ",
    "do ",
    "done",
    "case a in ",
    "esac",
    "cd a",
    "echo ",
    "tee a ",
    "rm ",
    "/",
];
const SHORT_SCRIPTS: usize = 500_000;
const REPEATED_SCRIPTS: usize = 4_000;
const LENGTHS: [usize; 2] = [8_000, 64_000];

pub fn fuzz() -> Result<()> {
    println!(
        "\n## {SHORT_SCRIPTS} random scripts, and {REPEATED_SCRIPTS} made of one repeated piece"
    );
    let (mut random, pattern) = (
        fastrand::Rng::with_seed(1),
        CommandPatterns::parse(&["git push -f"]).map_err(|(_, why)| why)?,
    );
    let mut text = |most: usize| {
        String::from_iter((0..random.usize(1..=most)).map(|_| PIECES[random.usize(..PIECES.len())]))
    };
    let judge = |text: &str, number: usize| {
        let started = Instant::now();
        let script = Script::parse(
            text,
            if number.is_multiple_of(4) { Syntax::PowerShell } else { Syntax::Posix },
        );
        let matches = pattern.find_in(&script);
        std::hint::black_box((script.purpose(), script.files(), script.subjects(), matches));
        started.elapsed()
    };
    let short = (0..SHORT_SCRIPTS).map(|number| {
        let script = text(40);
        (judge(&script, number), script)
    });
    let (time, script) = short.max().unwrap_or_default();
    println!("slowest short script: {time:.1?} for {script:?}");
    let mut long = Vec::from_iter((0..REPEATED_SCRIPTS).map(|number| {
        let (start, piece) = (text(2), text(3));
        let times = LENGTHS
            .map(|length| judge(&(start.clone() + &piece.repeat(length / piece.len())), number));
        (times[1], times[0], start, piece)
    }));
    long.sort();
    println!(
        "median at {} bytes: {:.1?}",
        LENGTHS[1],
        long.get(long.len() / 2).map_or(Duration::ZERO, |it| it.0)
    );
    for (longer, shorter, start, piece) in long.iter().rev().take(10) {
        println!(
            "{longer:.1?}, and {shorter:.1?} at {} bytes, for {start:?} and then {piece:?}",
            LENGTHS[0]
        );
    }
    Ok(())
}
