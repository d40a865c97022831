//! `prove --base` and `report --base`, in a reviewer's clone and on the author's machine.

mod clones;
mod contents;
mod forms;
mod proofs;
mod sessions;
mod settings;

use serde_json::Value;

use crate::hooks::committed;
use crate::proofs::calculator::{PROOF, with_files};
use crate::support::{Ran, SETUP, Sandbox, run};

const TRIPLE: &str = "printf '\\n\\ndef triple(a):\\n    return a * 3\\n' >> calc.py";

/// The calculator on `main`, with `more` in its config. The branch `work` is checked out.
fn author(more: &str) -> Sandbox {
    on_branch(with_files(committed(&format!("proofs: [{PROOF}]\n{more}"))))
}

fn on_branch(sandbox: Sandbox) -> Sandbox {
    sandbox.script("git branch -M main; git switch -qc work");
    sandbox
}

fn commit(sandbox: &Sandbox, script: &str) {
    sandbox.script(script);
    sandbox.commit_all();
}

/// A clone in a home where nothing is installed.
fn clone_with(author: &Sandbox, options: &[&str]) -> Sandbox {
    let clone = Sandbox::new();
    // Git takes no depth or filter for a plain path.
    let address = format!("file://{}", author.project.display());
    clone.git(&[&["clone", "-q", &address, "."], options].concat()).success();
    clone
}

fn reviewer(author: &Sandbox) -> Sandbox {
    clone_with(author, &[])
}

fn runtime(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    run(sandbox.command(SETUP).arg("runtime").args(arguments), "")
}

/// The report after `prove --base`, which must have given the same verdict, and the exit code for that.
#[track_caller]
fn judged_by(sandbox: &Sandbox, base: &str) -> Value {
    let proved = runtime(sandbox, &["prove", "--base", base, "--json"]);
    let report = runtime(sandbox, &["report", "--base", base, "--json"]).success().json();
    let proved = proved.exits(i32::from(report["verdict"] == "not-proven")).json();
    for key in ["verdict", "reasons", "findings"] {
        assert_eq!(proved[key], report[key]);
    }
    report
}

/// The verdict in a fresh clone, and after it the weight, kind and place of each finding.
#[track_caller]
fn reviewed(author: &Sandbox) -> String {
    summary(&judged_by(&reviewer(author), "origin/main"))
}

fn summary(report: &Value) -> String {
    let mut parts = vec![report["verdict"].to_string()];
    for finding in report["findings"].as_array().unwrap() {
        let [weight, kind, file, line] =
            ["weight", "kind", "file", "line"].map(|key| &finding[key]);
        parts.push(
            format!("{weight} {kind} {file}:{line}").replace(":null", "").replace(" null", ""),
        );
    }
    parts.join(", ").replace('"', "")
}

/// A token that no service has issued.
fn token() -> String {
    format!("ghp_{}", "k3Jd9sLq2ZxV7bNm4TyR8wEa1HcU6oPf5GiA")
}
