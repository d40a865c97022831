//! `report --base` and `prove --base` on a large branch, against `git diff` of the same range.

use std::fmt::Write;
use std::path::Path;

use crate::project::{GIT, Project};
use crate::timing::{Case, interleaved_with, time};
use crate::{Result, report};

const FILES: usize = 50_000;
const COMMITS: usize = 500;
const FILES_IN_COMMIT: usize = 10;
const FUNCTIONS_IN_FILE: usize = 25;
const RUNS: usize = 11;
const FLOOR: &str = "git diff main...HEAD > /dev/null";
/// Each fifth file is Rust, in which any line may belong to a test.
const ENDINGS: [&str; 5] = ["py", "ts", "go", "js", "rs"];
/// The proof takes no time.
const CONFIG: &str = "proofs: [{name: tests, command: \"true\"}]
guards: [{edit: \"*.lock\"}, {text: \"debugger;\"}]
tiers: {import: [\"**/AGENTS.md\", \"**/CLAUDE.md\"]}
";

pub fn measure(setup: &Path) -> Result<()> {
    println!("\n## A branch of {COMMITS} commits, in {FILES} files; the floor is `git diff`");
    let project = Project::with_defaults(setup)?;
    project.write("startup-config.yaml", CONFIG)?;
    project.script(&format!("{GIT} commit -qam Config && git branch -M main"))?;
    time(project.shell("git fast-import --quiet"), &history()?)?;
    // As in a clone, all objects are in one pack. Git reads again every file that is as new as its index.
    project.script(&format!(
        "git symbolic-ref HEAD refs/heads/work && git reset -q --hard && {GIT} repack -adfq && sleep 1 && git status -s"
    ))?;
    project.script("\"$SETUP\" runtime prove --base main")?;

    let cases = ["prove", "report"].map(|verb| Case {
        label: format!("{verb} --base"),
        project: &project,
        script: format!("\"$SETUP\" runtime {verb} --base main --markdown"),
        input: Box::new(|_| String::new()),
        before_each: None,
        check: Some(Box::new(|sample| {
            let extent = format!("{COMMITS} commits, {} changed files", COMMITS * FILES_IN_COMMIT);
            if sample.stdout.starts_with("### ✅ PROVEN") && sample.stdout.contains(&extent) {
                Ok(())
            } else {
                Err(sample.stdout.clone().into())
            }
        })),
    });
    report(&interleaved_with(FLOOR, &cases, RUNS)?);
    Ok(())
}

/// For `git fast-import`: all files on `main`, and then the branch, which changes one line in each tenth of them.
fn history() -> Result<String> {
    let mut stream = String::new();
    begin_commit(&mut stream, "main", "from refs/heads/main^0\n")?;
    for number in 0..FILES {
        add_file(&mut stream, number, "+")?;
    }
    let step = FILES / (COMMITS * FILES_IN_COMMIT);
    for commit in 0..COMMITS {
        begin_commit(&mut stream, "work", if commit == 0 { "from refs/heads/main\n" } else { "" })?;
        for index in commit * FILES_IN_COMMIT..(commit + 1) * FILES_IN_COMMIT {
            add_file(&mut stream, index * step + index % ENDINGS.len(), "-")?;
        }
    }
    Ok(stream)
}

fn begin_commit(stream: &mut String, branch: &str, parent: &str) -> Result<()> {
    let author = "b <b@example.invalid> 1700000000 +0000";
    write!(stream, "commit refs/heads/{branch}\ncommitter {author}\ndata 4\nWork\n{parent}")?;
    Ok(())
}

/// It has 100 lines, and its first function has this `sign`.
fn add_file(stream: &mut String, number: usize, sign: &str) -> Result<()> {
    let ending = ENDINGS[number % ENDINGS.len()];
    let mut text = String::new();
    for function in 0..FUNCTIONS_IN_FILE {
        let name = format!("price_{number}_{function}");
        let sum =
            format!("amount {} {}", if function == 0 { sign } else { "*" }, number + function);
        text += &match ending {
            "py" => format!("def {name}(amount):\n    total = {sum}\n    return total\n\n"),
            "go" => format!("func {name}(amount int) int {{\n\treturn {sum}\n}}\n\n"),
            "rs" => format!("pub fn {name}(amount: u64) -> u64 {{\n    {sum}\n}}\n\n"),
            _ => format!("export function {name}(amount) {{\n  return {sum};\n}}\n\n"),
        };
    }
    let path = format!("src/area{}/part{}/file{number}.{ending}", number / 2_500, number / 50);
    write!(stream, "M 100644 inline {path}\ndata {}\n{text}\n", text.len())?;
    Ok(())
}
