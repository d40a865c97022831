//! `report` and `insights`, after sessions that were played through the stored commands.

mod branch;
mod checkouts;
mod damage;
mod forms;
mod insights;
mod privacy;
mod recorded;
mod report;
mod whole_session;

use serde_json::Value;

use crate::hooks::committed;
use crate::support::Sandbox;

const CONFIG: &str = "proofs: [{name: tests, command: sh suite, paths: [src, tests, suite]}]
guards: [{command: git push --force|-f}, {command: rm -r, action: warn}, {edit: uv.lock, action: ask}]
edits: {trace: true}
stop: {max_retries: 1}";

/// The suite passes unless `src/a.txt` holds `bad`. Its runs are counted in a file that git ignores.
fn with_suite() -> Sandbox {
    let sandbox = committed(CONFIG);
    sandbox
        .write("suite", "echo >> runs; ! grep -q bad src/a.txt")
        .write(".gitignore", "/runs\n/trees");
    sandbox
        .write("src/a.txt", "one")
        .write("tests/test_a.py", "one")
        .write("tests/test_b.py", "one")
        .commit_all();
    sandbox
}

#[track_caller]
fn report(sandbox: &Sandbox) -> Value {
    sandbox.runtime(&["report", "--json"]).success().json()
}

#[track_caller]
fn screen(sandbox: &Sandbox) -> String {
    sandbox.runtime(&["report"]).success().stdout
}

fn claim(id: &str) -> String {
    format!(
        "[completion-check]\n- claim-evidence-map:\n  - claim: it holds\n    criterion: {id}\n    \
         evidence: I read it\n    verdict: pass\n- unverified: none"
    )
}
