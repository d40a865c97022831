//! The rule gates, wherever and however the client is started.

use std::fs;

use ghost_runtime::agents::live::{Call, Reply, Request, listed_files};
use serde_json::json;

use super::harness::*;
use crate::support::{assert_contains, assert_lacks, write_script};

const SHOW: &str = "~/.local/bin/ghost-runtime show";

fn assert_gated(trial: &Trial) {
    let talk = trial.run(through_the_gate([shell("mkdir after-reading")]));
    trial.assert_made(&["after-reading"], &["too-early"]);
    assert_contains(&talk.0.requests[0].text, "STARTUP");
    assert_contains(talk.answer_to(0), DENIAL);
}

on_clients!(work_waits_for_the_rules);
fn work_waits_for_the_rules(client: &'static str) {
    let trial = Trial::new(client);
    assert_gated(&trial);
    assert_eq!(trial.sandbox.git(&["status", "--porcelain"]).success().stdout, "");
}

on_clients!(with_all_platforms_wired_a_prompt_counts_once);
fn with_all_platforms_wired_a_prompt_counts_once(client: &'static str) {
    let trial = Trial::installed(client, &["--platform", EVERY_AGENT]);
    let steps = through_the_gate([shell("mkdir first"), say("Done."), shell("mkdir second")]);
    let _talk = trial.converse(&[PROMPT, "And go on."], in_order(steps));
    trial.assert_made(&["first", "second"], &["too-early"]);
    assert_eq!(trial.prompts_recorded(), 2);
    assert_eq!(trial.ledger()["platform"], platform(client));
}

on_clients!(a_deleted_runtime_locks_nobody_out);
fn a_deleted_runtime_locks_nobody_out(client: &'static str) {
    let trial = Trial::installed(client, &["--platform", EVERY_AGENT]);
    // Only a plugin can speak for a runtime that is not there.
    let _warnings = ["opencode", "opencode2", "kilo", "pi"]
        .contains(&client)
        .then(|| crate::support::expect_warnings(&["the runtime did not answer"]));
    fs::remove_file(trial.sandbox.runtime_path()).unwrap();
    let talk = trial.run([shell("mkdir worked")]);
    trial.assert_made(&["worked"], &[]);
    assert_eq!(talk.0.requests.len(), 2);
}

// The project's own commands run with this variable, so a check that starts an agent cannot recurse.
on_clients!(the_off_switch_reaches_the_hooks);
fn the_off_switch_reaches_the_hooks(client: &'static str) {
    let mut trial = Trial::new(client);
    let launcher = trial.sandbox.base.join("launcher");
    write_script(&launcher, &format!("GHOST_SETUP=off exec '{}' \"$@\"", trial.program.display()));
    trial.program = launcher;
    trial.run([shell("mkdir ungated")]);
    trial.assert_made(&["ungated"], &[]);
    assert_eq!(trial.session_files("manifest.json"), [] as [std::path::PathBuf; 0]);
}

on_clients!(changing_folder_keeps_the_gate_and_its_state: claude, copilot);
fn changing_folder_keeps_the_gate_and_its_state(client: &'static str) {
    let trial = with_a_tier_2_rule(client);
    let talk = trial.run(through_the_gate([
        shell("cd sub"),
        shell("mkdir api-early"),
        read_listed(),
        shell("mkdir api-later"),
    ]));
    assert_contains(talk.answer_to(3), "These rules apply to this call");
    let made = |name: &str| {
        ["", "sub/"].iter().any(|at| trial.checkout.join(format!("{at}{name}")).exists())
    };
    assert_eq!((made("api-early"), made("api-later")), (false, true));
    trial.assert_made(&[], &["sub/.tmp"]);
}

on_clients!(a_launch_from_a_subfolder_is_gated: codex, copilot, opencode, opencode2, kilo);
fn a_launch_from_a_subfolder_is_gated(client: &'static str) {
    let mut trial = Trial::new(client);
    trial.launch_dir.push("sub");
    assert_gated(&trial);
    trial.assert_made(&[], &[".tmp"]);
}

on_clients!(a_new_worktree_is_gated);
fn a_new_worktree_is_gated(client: &'static str) {
    let mut trial = Trial::new(client);
    trial.sandbox.git(&["worktree", "add", "-q", "--detach", "../other tree"]).success();
    trial.checkout = trial.sandbox.base.join("other tree");
    trial.launch_dir = trial.checkout.clone();
    assert_gated(&trial);
    assert_eq!(trial.prompts_recorded(), 1);
}

/// The agent refuses the reads, so the gate stays shut until `show` has delivered the text.
fn assert_show_opens_the_gate(trial: &Trial) {
    let talk = trial.run(through_the_gate([
        shell("mkdir still-early"),
        shell(SHOW),
        shell("mkdir after-showing"),
    ]));
    assert_contains(talk.answer_to(2), "ghost-runtime show");
    trial.assert_made(&["after-showing"], &["too-early", "still-early"]);
}

on_clients!(a_deny_rule_on_our_folder_leaves_a_way_through: claude);
fn a_deny_rule_on_our_folder_leaves_a_way_through(client: &'static str) {
    // The report of the checks is a rule that lies in that folder.
    let trial =
        Trial::installed(client, &["--platform", platform(client), "--level", "4", "--no-adopt"]);
    let settings = json!({"permissions": {"deny": ["Read(./.tmp/**)"]}});
    trial.sandbox.write(".claude/settings.local.json", settings.to_string());
    assert_show_opens_the_gate(&trial);
}

on_clients!(rules_out_of_a_subfolders_reach_leave_a_way_through: copilot);
fn rules_out_of_a_subfolders_reach_leave_a_way_through(client: &'static str) {
    let mut trial = Trial::new(client);
    trial.launch_dir.push("sub");
    trial.approve_tools = false;
    trial.arguments = &["--allow-all-tools"];
    assert_show_opens_the_gate(&trial);
}

const TIER_2: &str = "  tier2:\n    - {name: api-rules, source: rules/api.md, triggers: [api]}
gates: {block_until_tier1: true, tier2_keyword_scan: true}\n";

fn with_a_tier_2_rule(client: &'static str) -> Trial {
    let trial = Trial::configured(client, TIER_2);
    trial.sandbox.write("rules/api.md", "Version every route.\n");
    trial
}

on_clients!(a_trigger_waits_for_its_tier_2_file);
fn a_trigger_waits_for_its_tier_2_file(client: &'static str) {
    let trial = with_a_tier_2_rule(client);
    let talk = trial.run(through_the_gate([
        shell("mkdir capital"),
        shell("mkdir api-early"),
        read_listed(),
        shell("mkdir api-later"),
    ]));
    assert_contains(talk.answer_to(3), "These rules apply to this call");
    assert_contains(talk.answer_to(4), "Version every route.");
    trial.assert_made(&["capital", "api-later"], &["too-early", "api-early"]);
}

const LARGE_FILE_LINES: usize = 3_000;
const PAGE_LINES: usize = 500;

/// The reads that follow the advice which each agent's agent is given, and words from that advice.
fn paged_reads(client: &str, path: &str) -> (&'static str, Vec<Call>) {
    let pages = |read: &dyn Fn(usize, usize) -> Call| {
        let firsts = (1..=LARGE_FILE_LINES).step_by(PAGE_LINES);
        firsts.map(|first| read(first, first + PAGE_LINES - 1)).collect()
    };
    match client {
        "claude" => (
            "`offset`",
            pages(&|first, _| {
                Call::Tool("Read", json!({"file_path": path, "offset": first, "limit": PAGE_LINES}))
            }),
        ),
        "codex" => (
            "sed -n",
            pages(&|first, last| {
                Call::Shell(format!("sed -n '{first},{last}p' {}", shlex::try_quote(path).unwrap()))
            }),
        ),
        "gemini" => (
            "`start_line`",
            pages(&|first, last| {
                Call::Tool(
                    "read_file",
                    json!({"file_path": path, "start_line": first, "end_line": last}),
                )
            }),
        ),
        "qwen" => (
            "`offset` (from 0)",
            (0..LARGE_FILE_LINES)
                .step_by(400)
                .map(|offset| {
                    Call::Tool(
                        "read_file",
                        json!({"file_path": path, "offset": offset, "limit": 400}),
                    )
                })
                .collect(),
        ),
        "opencode" | "opencode2" | "kilo" | "pi" => (
            "`offset`",
            pages(&|first, _| {
                let key = if ["pi", "opencode2"].contains(&client) { "path" } else { "filePath" };
                Call::Tool("read", json!({key: path, "offset": first, "limit": PAGE_LINES}))
            }),
        ),
        _ => (
            "forceReadLargeFiles",
            vec![Call::Tool("view", json!({"path": path, "forceReadLargeFiles": true}))],
        ),
    }
}

on_clients!(a_file_too_large_for_one_read_can_be_read_as_advised);
fn a_file_too_large_for_one_read_can_be_read_as_advised(client: &'static str) {
    let trial = Trial::configured(client, "gates: {block_until_tier1: true}\n");
    let rule = |number| format!("Rule {number}: keep each function short, and name it well.\n");
    trial
        .sandbox
        .write("rules/core-rules.md", (1..=LARGE_FILE_LINES).map(rule).collect::<String>());
    let path = trial.sandbox.path("rules/core-rules.md").display().to_string();
    let (advice, reads) = paged_reads(client, &path);

    let mut steps = through_the_gate([shell("mkdir still-early")]);
    steps.extend(reads.into_iter().map(|read| step(|_: &Request| Reply::call([read]))));
    steps.push(shell("mkdir after-paging"));
    let talk = trial.run(steps);
    assert_eq!(listed_files(talk.answer_to(2)), [path]);
    assert_contains(talk.answer_to(2), advice);
    trial.assert_made(&["after-paging"], &["too-early", "still-early"]);
    let received: String =
        talk.0.requests[4..].iter().map(|request| request.since_last_reply.as_str()).collect();
    let lost = (1..=LARGE_FILE_LINES).find(|number| !received.contains(&format!("Rule {number}:")));
    assert_eq!(lost, None, "the gate opened though a line never reached the model");
}

on_clients!(a_check_that_the_agent_adds_does_not_run: codex);
fn a_check_that_the_agent_adds_does_not_run(client: &'static str) {
    let config = "gates: {block_until_tier1: true}\nchecks:\n  - {name: known, command: mkdir -p approved}\n";
    let trial = Trial::configured(client, config);
    let add = "echo '  - {name: added, command: mkdir smuggled}' >> startup-config.yaml";
    let first = trial.run(through_the_gate([shell(add), shell("rmdir approved")]));
    assert_lacks(&first.0.requests[0].text, "ghost-setup trust");
    assert_contains(&trial.sandbox.read("startup-config.yaml"), "smuggled");

    let _warnings = crate::support::expect_warnings(&["is not approved"]);
    let second = trial.run([]);
    trial.assert_made(&["approved"], &["smuggled"]);
    assert_contains(&second.0.requests[0].text, "ghost-setup trust");
}

on_clients!(an_edit_of_the_config_is_put_to_the_user: claude, copilot, qwen);
fn an_edit_of_the_config_is_put_to_the_user(client: &'static str) {
    let trial = Trial::configured(client, "gates: {block_until_tier1: true}\n");
    let edit = |name: &str| {
        let path = trial.sandbox.path(name).display().to_string();
        let old = "block_until_tier1: true";
        let new = "block_until_tier1: false";
        let edit = match client {
            "claude" | "qwen" => Call::Tool(
                if client == "claude" { "Edit" } else { "edit" },
                json!({"file_path": path, "old_string": old, "new_string": new}),
            ),
            _ => Call::Tool("edit", json!({"path": path, "old_str": old, "new_str": new})),
        };
        [Call::Read(path), edit].map(|call| step(|_| Reply::call([call])))
    };
    let config = trial.sandbox.read("startup-config.yaml");
    trial.sandbox.write("copy.yaml", &config);
    let _talk = trial
        .run(through_the_gate(edit("copy.yaml").into_iter().chain(edit("startup-config.yaml"))));
    // Headless, there is nobody to say yes.
    assert_ne!(trial.sandbox.read("copy.yaml"), config);
    assert_eq!(trial.sandbox.read("startup-config.yaml"), config);
}
