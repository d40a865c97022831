//! What an upgrade does to the entries that a release stored.

use serde_json::Value;

use super::pinned::Pinned;
use super::{STORES, WITH_PROOFS};
use crate::support::{assert_contains, fixture, wiring_file};

/// Codex runs only the hooks whose hash and position the user has approved.
#[test]
fn an_upgrade_leaves_every_byte_of_the_hooks_that_codex_users_approved() {
    for release in std::fs::read_dir(fixture("released")).unwrap() {
        let release = release.unwrap().path();
        for store in STORES {
            let sandbox = Pinned::load(&release, store).restore();
            let approved = sandbox.read(wiring_file("codex"));
            sandbox.setup(&["upgrade", "--yes"]).success();
            assert_eq!(sandbox.read(wiring_file("codex")), approved, "{}", release.display());
        }
    }
}

#[test]
fn doctor_misses_the_event_for_failed_calls_until_an_upgrade_adds_it() {
    let events = [("claude", "PostToolUse"), ("copilot", "postToolUse"), ("cursor", "postToolUse")];
    let sandbox = Pinned::load(&fixture(WITH_PROOFS), "yaml").restore();

    let said = sandbox.setup(&["doctor"]).exits(1).stdout;
    for (platform, event) in events {
        let fault = format!("{}: our entry is missing for {event}Failure", wiring_file(platform));
        let (_, rest) = said.split_once(&fault).unwrap_or_else(|| panic!("no {fault} in {said}"));
        assert_contains(rest.lines().nth(1).unwrap(), "Run `ghost-setup doctor --fix`.");
    }

    sandbox.setup(&["upgrade", "--yes"]).success();
    for (platform, event) in events {
        let hooks = &sandbox.read_json(wiring_file(platform))["hooks"];
        assert_ne!(hooks[event], Value::Null);
        assert_eq!(hooks[format!("{event}Failure")], hooks[event], "{platform}");
    }
    sandbox.setup(&["doctor"]).success();
}
