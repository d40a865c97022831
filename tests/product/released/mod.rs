//! What users stored with an earlier release opens whole, and still gates.
//!
//! Each folder in `tests/fixtures/released/` is named after the commit that made it. Such a folder
//! is never changed or made again: `recording.rs` adds one for a new release.

mod pinned;
mod recording;
mod wiring;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::hooks::HOOKED;
use crate::hooks::agent::{Agent, listed};
use crate::support::{Sandbox, assert_contains, expect_warnings, fixture};
use pinned::Pinned;

const STORES: [&str; 2] = ["yaml", "sqlite"];
/// The sessions that every agent with hooks has in a pinned project.
const MID_TURN: &str = "mid-turn";
const HALF_READ: &str = "half-read";
/// Claude Code also has a session with prohibitions, and with a criterion that a proof has settled.
const PROVEN: &str = "proven";
/// The first release that stored receipts and prohibitions.
const WITH_PROOFS: &str = "released/40257e4";
const MADE_ANEW: &str = "the gate state is from another version";
const PROOF: &str = "[completion-check]\n- claim-evidence-map:\n  - claim: it exports\n    \
                     criterion: AC1\n    evidence: ran the export\n    verdict: pass\n- unverified: none";

/// Calls `check` on each pinned project, once with only the runtime replaced and once upgraded.
fn on_each_install(check: impl Fn(&Sandbox, &Pinned, bool)) {
    let releases: Vec<_> = fs::read_dir(fixture("released")).unwrap().map(Result::unwrap).collect();
    assert!(!releases.is_empty());
    for release in releases {
        on_each_install_of(&release.path(), &check);
    }
}

fn on_each_install_of(release: &Path, check: &dyn Fn(&Sandbox, &Pinned, bool)) {
    for store in STORES {
        let pinned = Pinned::load(release, store);
        for is_upgraded in [false, true] {
            println!("{}, {store}, upgraded: {is_upgraded}", release.display());
            let sandbox = pinned.restore();
            if is_upgraded {
                let config = sandbox.read("startup-config.yaml");
                sandbox.setup(&["upgrade", "--yes"]).success();
                assert_eq!(sandbox.read("startup-config.yaml"), config);
            }
            check(&sandbox, &pinned, is_upgraded);
        }
    }
}

/// A later release may add keys to an answer, and must keep all that was there.
#[track_caller]
fn assert_keeps(released: &Value, now: &Value, place: &str) {
    match (released, now) {
        (Value::Object(fields), Value::Object(_)) => {
            for (key, value) in fields {
                let found = now.get(key).unwrap_or_else(|| panic!("{place}: `{key}` is gone"));
                assert_keeps(value, found, &format!("{place}.{key}"));
            }
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            for (item, other) in items.iter().zip(others) {
                assert_keeps(item, other, place);
            }
        }
        _ => assert_eq!(now, released, "{place}"),
    }
}

/// The answer of `command` about Claude Code's session [`PROVEN`].
fn ask_about_proven(sandbox: &Sandbox, command: &str) -> Value {
    let arguments = [command, "--platform", "claude", "--session-id", PROVEN, "--json"];
    sandbox.runtime(&arguments).success().json()
}

fn calls_counted(sandbox: &Sandbox) -> Value {
    sandbox.runtime(&["insights", "--json"]).success().json()["event_count"].take()
}

#[test]
fn every_command_gives_the_answer_that_the_release_gave() {
    on_each_install(|sandbox, pinned, _| {
        for (line, released) in pinned.answers(sandbox) {
            // This describes the gate state, which is a cache.
            if line.starts_with("status") {
                continue;
            }
            let arguments: Vec<&str> = line.split(' ').collect();
            let now = sandbox.runtime(&arguments).success().json();
            assert_keeps(&released, &now, &line);
        }
    });
}

#[test]
fn an_open_session_is_gated_anew() {
    let _warnings = expect_warnings(&[MADE_ANEW]);
    on_each_install(|sandbox, _, _| {
        for name in HOOKED {
            let agent = Agent::new(sandbox, name).in_session(HALF_READ);
            let denial = agent.shell("make").denies("Read the project's rules first");
            agent.read_listed(&denial);
            assert!(!agent.is_locked());
        }
    });
}

#[test]
fn what_a_released_session_did_is_kept_when_it_goes_on() {
    let _warnings = expect_warnings(&[MADE_ANEW]);
    on_each_install_of(&fixture(WITH_PROOFS), &|sandbox, _, _| {
        let agent = Agent::new(sandbox, "claude").in_session(PROVEN);
        // No pinned session has ended a turn, so its record and its count of a guard are added as that release wrote them.
        let work = json!({"files": {"src/export.txt": "0123:4"}, "commits": [], "settings": []});
        let record =
            json!({"checkouts": {sandbox.project.to_str().unwrap(): work}, "has_gap": false});
        fs::write(agent.state_path("gate/record.json"), record.to_string()).unwrap();
        let hits = json!([{"guard": "make deploy", "action": "deny", "count": 2}]);
        let sentinel = format!(".tmp/session-intent/claude/{PROVEN}/gate/sentinel.json");
        sandbox.edit_json(&sentinel, |state| state["tally"]["guards"] = hits.clone());

        let report = ask_about_proven(sandbox, "report");
        let log = ask_about_proven(sandbox, "log");
        let calls_before = calls_counted(sandbox);
        assert_eq!(report["changed_files"], json!(["src/export.txt"]));
        assert_eq!(report["guards"], hits);
        assert_ne!(calls_before, 0);

        agent.start("resume");
        assert!(!agent.state_path("gate/record.json").exists());
        assert_eq!(ask_about_proven(sandbox, "report")["changed_files"], report["changed_files"]);
        assert_eq!(ask_about_proven(sandbox, "report")["guards"], report["guards"]);
        let later_log = ask_about_proven(sandbox, "log");
        let entries = later_log["entries"].as_array().unwrap();
        assert!(entries.starts_with(log["entries"].as_array().unwrap()));
        assert_eq!(calls_counted(sandbox), calls_before);
    });
}

#[test]
fn a_session_in_mid_turn_keeps_its_criteria_and_its_changes_are_checked() {
    let _warnings =
        expect_warnings(&[MADE_ANEW, "every uncommitted file was checked", "on the agent's word"]);
    on_each_install(|sandbox, _, _| {
        sandbox.write("src/header.txt", "written through the shell\n");
        for name in HOOKED {
            let agent = Agent::new(sandbox, name).in_session(MID_TURN);
            agent.stop("Done.").denies("AC1: the export has a header");
            assert_eq!(agent.stop(PROOF).denial(), None);
            let criteria = &agent.ledger(&["--json"]).json()["acceptance_criteria"];
            assert_eq!(criteria[0]["status"], "met");
        }
    });
}

#[test]
fn prohibitions_and_guards_hold_in_an_open_session() {
    let _warnings = expect_warnings(&[MADE_ANEW]);
    on_each_install_of(&fixture(WITH_PROOFS), &|sandbox, _, _| {
        let agent = Agent::new(sandbox, "claude").in_session(PROVEN);
        agent.shell("git commit -m x").denies("do not commit");
        agent.ask_to_edit("CLAUDE.md").denies("leave the notes alone");
        agent.shell("make deploy").denies("Ask first.");
    });
}

#[test]
fn a_receipt_spares_a_run_and_settles_its_criterion_until_an_edit() {
    on_each_install_of(&fixture(WITH_PROOFS), &|sandbox, _, _| {
        let proof = &sandbox.runtime(&["prove", "tests", "--json"]).success().json()["proofs"][0];
        assert_eq!((&proof["state"], &proof["ran"]), (&json!("passed"), &json!(false)));
        assert_eq!(ask_about_proven(sandbox, "report")["criteria"][0]["state"], "proven");
        sandbox.write("src/export.txt", "broken\n");
        assert_eq!(ask_about_proven(sandbox, "report")["criteria"][0]["state"], "stale");
    });
}

#[test]
fn a_released_pass_that_may_hide_a_failure_is_not_believed() {
    on_each_install_of(&fixture(WITH_PROOFS), &|sandbox, _, _| {
        let proof = &sandbox.runtime(&["prove", "piped", "--json"]).json()["proofs"][0];
        assert_eq!(proof["state"], "failed");
    });
}

#[test]
fn a_new_session_is_gated_and_is_given_the_backlog() {
    on_each_install(|sandbox, _, _| {
        for name in HOOKED {
            let agent = Agent::new(sandbox, name).in_session("new");
            // A warning here would also tell of a command that lost its approval for Codex.
            let files = listed(&agent.start("startup").context());
            assert!(agent.is_locked());
            let texts: String =
                files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
            assert_contains(&texts, "[bug] Retry “failed” uploads (priority 2)");
            assert_contains(&texts, "Topic: The export");
            for file in &files {
                agent.read(file);
            }
            assert!(!agent.is_locked());
        }
    });
}

#[test]
fn the_store_takes_changes_and_doctor_and_uninstall_know_the_install() {
    on_each_install(|sandbox, _, is_upgraded| {
        let added = sandbox.runtime(&["backlog", "add", "Later work", "--json"]).success().json();
        assert_eq!(added["id"], json!(3));
        if !is_upgraded {
            sandbox.setup(&["doctor", "--fix"]).success();
        }
        sandbox.setup(&["doctor"]).success();
        sandbox.setup(&["uninstall", "--purge", "--yes"]).success();
        let left = sandbox.git(&["ls-files", "--others", "--cached"]).stdout;
        let mut left: Vec<_> = left.lines().filter(|name| sandbox.path(name).exists()).collect();
        // Only some of the pinned projects have this file of their own.
        left.retain(|name| *name != "AGENTS.md" || sandbox.read(name) != "# Notes for all\n");
        assert_eq!(left, ["CLAUDE.md", "src/export.txt"]);
        assert_eq!(sandbox.read("CLAUDE.md"), "# Our own notes\n");
    });
}

#[test]
fn a_released_database_takes_the_new_keys_and_keeps_its_checks() {
    let pinned = Pinned::load(&fixture("released/3395f81"), "sqlite");
    let sandbox = pinned.restore();
    let checks = || sandbox.runtime(&["check", "list", "--json"]).success().json();
    let mut wanted = checks();
    sandbox.runtime(&["check", "set", "git-clean", "--cwd", "src", "--timeout", "2m"]).success();
    wanted[0]["cwd"] = "src".into();
    wanted[0]["timeout"] = "2m".into();
    assert_eq!(checks(), wanted);
}
