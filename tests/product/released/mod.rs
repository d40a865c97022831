//! What users stored with an earlier release opens whole, and still gates.
//!
//! Each folder in `tests/fixtures/released/` is named after the commit that made it. Such a folder
//! is never changed or made again: `recording.rs` adds one for a new release.

mod pinned;
mod recording;

use std::fs;

use serde_json::{Value, json};

use crate::hooks::HOOKED;
use crate::hooks::agent::{Agent, listed};
use crate::support::{Sandbox, assert_contains, expect_warnings, fixture};
use pinned::Pinned;

const STORES: [&str; 2] = ["yaml", "sqlite"];
/// The sessions that every agent with hooks has in a pinned project.
const MID_TURN: &str = "mid-turn";
const HALF_READ: &str = "half-read";
/// Claude Code also has a session whose first stop was blocked.
const SENT_BACK: &str = "sent-back";
const PROOF: &str = "[completion-check]\n- claim-evidence-map:\n  - claim: it exports\n    \
                     criterion: AC1\n    evidence: ran the export\n    verdict: pass\n- unverified: none";
/// The one thing in a store that `upgrade` is meant to change.
const CURRENT_GIT_CHECK: &str = "git --no-optional-locks status --porcelain";

/// Calls `check` on each pinned project, once with only the runtime replaced and once upgraded.
fn on_each_install(check: impl Fn(&Sandbox, &Pinned, bool)) {
    let releases: Vec<_> = fs::read_dir(fixture("released")).unwrap().flatten().collect();
    assert!(!releases.is_empty());
    for (release, store) in releases.iter().flat_map(|it| STORES.map(|store| (it, store))) {
        let pinned = Pinned::load(&release.path(), store);
        for is_upgraded in [false, true] {
            println!("{:?}, {store}, upgraded: {is_upgraded}", release.file_name());
            let sandbox = pinned.restore();
            if is_upgraded {
                sandbox.setup(&["upgrade", "--yes"]).success();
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
            items.iter().zip(others).for_each(|(item, other)| assert_keeps(item, other, place));
        }
        _ => assert_eq!(now, released, "{place}"),
    }
}

#[test]
fn every_command_gives_the_answer_that_the_release_gave() {
    on_each_install(|sandbox, pinned, is_upgraded| {
        for (line, mut released) in pinned.answers(sandbox) {
            if is_upgraded && line.starts_with("check list") {
                released[0]["command"] = CURRENT_GIT_CHECK.into();
            }
            let now = sandbox.runtime(&Vec::from_iter(line.split(' '))).success().json();
            assert_keeps(&released, &now, &line);
        }
    });
}

#[test]
fn a_half_read_session_still_waits_for_exactly_the_rest() {
    on_each_install(|sandbox, _, _| {
        for name in HOOKED {
            let agent = Agent::new(sandbox, name).in_session(HALF_READ);
            let denial = agent.shell("make").denies("Tier 1 startup incomplete");
            assert_eq!(listed(&denial).len(), 3, "{name} had read one of four: {denial}");
            agent.read_listed(&denial);
            assert!(!agent.is_locked());
        }
    });
}

#[test]
fn a_session_in_mid_turn_keeps_its_reading_its_changes_and_its_criteria() {
    let _warnings = expect_warnings(&["every uncommitted file was checked", "on the agent's word"]);
    on_each_install(|sandbox, _, is_upgraded| {
        let [idle, working @ ..] = HOOKED.map(|it| Agent::new(sandbox, it).in_session(MID_TURN));
        if is_upgraded {
            // An upgrade may change the config in the middle of the turn.
            sandbox.runtime(&["verify"]).success();
        } else {
            idle.stop("Nothing changed.").is_silent();
        }
        sandbox.write("src/export.txt", "changed through the shell\n");
        for agent in working {
            assert!(!agent.is_locked());
            agent.stop("Done.").denies("AC1: the export has a header");
            assert_eq!(agent.stop(PROOF).denial(), None);
            let criteria = &agent.ledger(&["--json"]).json()["acceptance_criteria"];
            assert_eq!(criteria[0]["status"], "met");
        }
    });
}

#[test]
fn a_blocked_stop_is_still_counted() {
    let _warnings = expect_warnings(&["every uncommitted file was checked"]);
    on_each_install(|sandbox, _, _| {
        let agent = Agent::new(sandbox, "claude").in_session(SENT_BACK);
        agent.stop(&PROOF.replace("AC1", "AC9")).denies("STOP BLOCKED (2 of 8)");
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
            let texts: String = files.iter().map(|it| fs::read_to_string(it).unwrap()).collect();
            assert_contains(&texts, "[bug] Retry “failed” uploads (priority 2)");
            assert_contains(&texts, "Topic: The export");
            files.iter().for_each(|file| drop(agent.read(file)));
            assert!(!agent.is_locked());
        }
    });
}

#[test]
fn the_store_takes_changes_and_doctor_and_uninstall_know_the_install() {
    on_each_install(|sandbox, _, is_upgraded| {
        let added = sandbox.runtime(&["backlog", "add", "Later work", "--json"]).success().json();
        assert_eq!(added["id"], json!(3));
        // The release's entries for Cursor never received a payload, which its `doctor` did not see.
        if !is_upgraded {
            let said = sandbox.setup(&["doctor"]).exits(1).stdout;
            assert_contains(&said, "Cursor's events never reach the runtime");
            assert!(
                said.lines().all(|it| !it.starts_with("FAIL") || it.contains("cursor.")),
                "{said}"
            );
            sandbox.setup(&["doctor", "--fix"]).success();
        }
        sandbox.setup(&["doctor"]).success();
        sandbox.setup(&["uninstall", "--purge", "--yes"]).success();
        let left = sandbox.git(&["ls-files", "--others", "--cached"]).stdout;
        let left: Vec<_> = left.lines().filter(|name| sandbox.path(name).exists()).collect();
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
    (wanted[0]["cwd"], wanted[0]["timeout"]) = ("src".into(), "2m".into());
    assert_eq!(checks(), wanted);
}

#[test]
fn upgrade_gives_an_unedited_starter_check_its_current_command() {
    on_each_install(|sandbox, _, is_upgraded| {
        let checks = sandbox.runtime(&["check", "list", "--json"]).success().json();
        assert_eq!(checks[0]["command"] == CURRENT_GIT_CHECK, is_upgraded);
    });
}
