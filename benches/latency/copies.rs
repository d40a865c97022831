//! What a stop costs in a large repository when it runs a proof again in the scratch copy, and that most stops do not.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::project::Project;
use crate::stops::{FILES, GIT_STATUS, next_turn};
use crate::timing::{Case, interleaved_with};
use crate::{FEW_RUNS, Result, report, shell_call};

/// It stands in for Cargo, so that only our own time is measured. It notes each run in the home folder.
const CARGO: &str = r#"#!/bin/sh
echo >> ~/runs
printf '\nrunning 1 test\ntest adds ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n'
"#;
const TESTS: &str = "#[test]\nfn adds() {\n    assert_eq!(1 + 1, 2);\n}\n";
const COPIES: &str = "../.local/state/ghost-setup/scratch";

/// In each, `$RUN` is the number of the run.
const EDIT_SOURCE: &str =
    "for n in 1 2 3 4 5; do echo \"const C$RUN: u8 = 1;\" >> src/part$n/${n}00.rs; done";
const ADD_TEST: &str =
    r"printf '\n#[test]\nfn new_%s() {\n    assert_eq!(2 + 2, 4);\n}\n' $RUN >> tests/sums.rs";
const CHANGE_TEST: &str = r#"sed -i "3s/.*/    assert_eq!($RUN + 0, $RUN);/" tests/sums.rs"#;

#[derive(Debug, Clone, Copy, PartialEq)]
struct Effort {
    runs: usize,
    has_copy: bool,
}

pub fn measure(setup: &Path) -> Result<()> {
    println!(
        "\n## the defaults, a test proof, a `read` guard and {FILES} files; the floor is `git status`. \
         The target for a stop with a warm copy is 10 x floor, in 50 MB"
    );
    let project = Project::with_defaults(setup)?;
    project.write("../bin/cargo", CARGO)?;
    project.write("Cargo.toml", "[package]\nname = \"sums\"\n")?;
    project.write("tests/sums.rs", TESTS)?;
    project.script(
        "chmod +x ~/bin/cargo && echo 'proofs: [{name: tests, command: ~/bin/cargo test}]' >> startup-config.yaml",
    )?;
    project.set_guards("yaml", &json!([{"read": [".env", "**/*.pem"]}]))?;
    project.commit_files(FILES)?;
    project.open_gate("main")?;

    let once = Effort { runs: 1, has_copy: false };
    let twice = Effort { runs: 2, has_copy: true };
    for (label, work, effort) in [
        ("stop, source: 1 run, no copy", EDIT_SOURCE.to_owned(), once),
        ("stop, new test: 1 run, no copy", format!("{EDIT_SOURCE}; {ADD_TEST}"), once),
        ("stop, changed test: warm copy", format!("{EDIT_SOURCE}; {CHANGE_TEST}"), twice),
    ] {
        report(&interleaved_with(
            GIT_STATUS,
            &[stop(label, &project, work, effort)],
            FEW_RUNS / 2,
        )?);
    }

    let work = format!("{EDIT_SOURCE}; {CHANGE_TEST}; rm -r {COPIES}");
    report(&interleaved_with(
        GIT_STATUS,
        &[stop("stop, changed test: cold copy", &project, work, twice)],
        3,
    )?);
    Ok(())
}

/// Times the stop of a turn that ran `work`, and fails unless it takes just the `expected` effort.
fn stop<'a>(label: &str, project: &'a Project, work: String, expected: Effort) -> Case<'a> {
    let mut case = project.case(label, "stop", |_| json!({"last_assistant_message": "Done."}));
    case.before_each = Some(Box::new(move |run| {
        next_turn(project, || Ok(()))?;
        project.hook("before-tool", shell_call())?;
        project.script(&format!("RUN={run}; {work}; : > ~/runs"))
    }));
    case.check = Some(Box::new(move |sample| {
        let effort = Effort {
            runs: fs::read_to_string(project.root.join("../runs"))?.lines().count(),
            has_copy: project.root.join(COPIES).exists(),
        };
        if effort == expected && sample.stdout.contains("tests passed") {
            return Ok(());
        }
        Err(format!("{effort:?}: {}{}", sample.stdout, sample.stderr).into())
    }));
    case
}
