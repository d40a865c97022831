//! Shows that judging a script takes linear time, and fuzzes the shell parser's wrapper for crashes and
//! for scripts whose time outgrows their length.

use std::path::Path;
use std::time::{Duration, Instant};

use ghost_runtime::shell::{CommandPatterns, Script, Syntax};
use serde_json::json;

use crate::Result;
use crate::project::Project;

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
const SHORTER_BYTES: usize = 8_000;
const LONGER_BYTES: usize = 64_000;

/// Each is repeated, with a new number for `N`, and then a force push follows.
const REPEATED_LINES: [&str; 6] = [
    "cd packages/pN && npm test && cd ../..\n",
    "cd packages/pN && make && cd ../.. && ",
    "cd aN; ",
    "cd pN && git tag a && cd ..\n",
    "export AN=1; git commit -m a\n",
    "echo N >> src/log\n",
];
const KILOBYTES: [usize; 4] = [16, 64, 256, 1_024];
const RUNS_AT_EACH_SIZE: usize = 3;

/// With linear time, the cost of a kilobyte stays the same along each row.
pub fn growth(setup: &Path) -> Result<()> {
    println!("\n## the whole hook on a long script, in µs for each KB at {KILOBYTES:?} KB");
    let project = Project::new(setup, "yaml", 0)?;
    let guards = json!([
        {"command": "git push --force|-f"},
        {"command": "git commit --no-verify|-n"},
        {"command": "git tag", "on_branch": "release"},
        {"edit": "src/generated/**"},
        {"read": ".env"},
        {"text": "console\\.log\\("},
    ]);
    project.set_guards("yaml", &guards)?;
    project.open_gate("main")?;
    for line in REPEATED_LINES {
        for kilobytes in KILOBYTES {
            let time = time_to_deny(&project, &force_push_after(line, kilobytes * 1_024))?;
            print!("{:8}", time.as_micros() / kilobytes as u128);
        }
        println!("  {line:?}");
    }
    Ok(())
}

fn force_push_after(line: &str, bytes: usize) -> String {
    let mut script = String::new();
    let mut number = 0;
    while script.len() < bytes {
        number += 1;
        script += &line.replace('N', &number.to_string());
    }
    script + "git push -f"
}

/// The shortest of a few runs.
fn time_to_deny(project: &Project, script: &str) -> Result<Duration> {
    let mut shortest = Duration::MAX;
    for _ in 0..RUNS_AT_EACH_SIZE {
        let call = crate::guards::shell(script);
        let started = Instant::now();
        let reply = project.hook("before-tool", call)?;
        shortest = shortest.min(started.elapsed());
        if !reply.contains("It matched: git push -f") {
            return Err(format!("the force push was not denied: {reply}").into());
        }
    }
    Ok(shortest)
}

pub fn fuzz() -> Result<()> {
    println!(
        "\n## {SHORT_SCRIPTS} random scripts, and {REPEATED_SCRIPTS} made of one repeated piece"
    );
    let mut random = fastrand::Rng::with_seed(1);
    let patterns = CommandPatterns::parse(&["git push -f"]).map_err(|(_, why)| why)?;
    fuzz_short_scripts(&mut random, &patterns);
    fuzz_repeated_scripts(&mut random, &patterns);
    Ok(())
}

fn fuzz_short_scripts(random: &mut fastrand::Rng, patterns: &CommandPatterns) {
    let mut slowest = (Duration::ZERO, String::new());
    for number in 0..SHORT_SCRIPTS {
        let script = random_text(random, 40);
        let time = time_to_judge(&script, number, patterns);
        slowest = slowest.max((time, script));
    }
    let (time, script) = slowest;
    println!("slowest short script: {time:.1?} for {script:?}");
}

/// A script of `start` and then `piece` repeated, with its time at each length. The slowest sorts last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Repeated {
    longer: Duration,
    shorter: Duration,
    start: String,
    piece: String,
}

fn fuzz_repeated_scripts(random: &mut fastrand::Rng, patterns: &CommandPatterns) {
    let mut scripts = Vec::new();
    for number in 0..REPEATED_SCRIPTS {
        let start = random_text(random, 2);
        let piece = random_text(random, 3);
        let shorter = time_to_judge(&repeated(&start, &piece, SHORTER_BYTES), number, patterns);
        let longer = time_to_judge(&repeated(&start, &piece, LONGER_BYTES), number, patterns);
        scripts.push(Repeated { longer, shorter, start, piece });
    }
    scripts.sort();

    println!("median at {LONGER_BYTES} bytes: {:.1?}", scripts[scripts.len() / 2].longer);
    for Repeated { longer, shorter, start, piece } in scripts.iter().rev().take(10) {
        println!(
            "{longer:.1?}, and {shorter:.1?} at {SHORTER_BYTES} bytes, for {start:?} and then {piece:?}"
        );
    }
}

fn random_text(random: &mut fastrand::Rng, most_pieces: usize) -> String {
    let count = random.usize(1..=most_pieces);
    (0..count).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

fn repeated(start: &str, piece: &str, bytes: usize) -> String {
    start.to_owned() + &piece.repeat(bytes / piece.len())
}

/// Every fourth script, by its `number`, is read as PowerShell.
fn time_to_judge(text: &str, number: usize, patterns: &CommandPatterns) -> Duration {
    let syntax = if number.is_multiple_of(4) { Syntax::PowerShell } else { Syntax::Posix };
    let started = Instant::now();
    let script = Script::parse(text, syntax);
    let matches = patterns.find_in(&script);
    std::hint::black_box((script.purpose(), script.files().count(), script.subjects(), matches));
    started.elapsed()
}
