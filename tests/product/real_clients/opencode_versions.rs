//! What only OpenCode 2 does, and both major versions on one checkout.

use ghost_runtime::agents::live::Call;
use serde_json::{Value, json};

use super::harness::*;
use crate::support::{assert_contains, wiring_file, write_script};

on_clients!(both_versions_take_turns_on_one_checkout: opencode2);
fn both_versions_take_turns_on_one_checkout(newer: &'static str) {
    let mut trial = Trial::new("opencode");
    for client in ["opencode", newer] {
        (trial.client, trial.program) = (client, program(client));
        trial.run(through_the_gate([shell(format!("mkdir by-{client}"))]));
    }
    trial.assert_made(&["by-opencode", "by-opencode2"], &["too-early"]);
    assert_eq!(trial.prompts_recorded(), 2);
    assert_eq!(trial.sandbox.git(&["status", "--porcelain"]).success().stdout, "");
}

on_clients!(a_rule_file_that_only_version_1_loads_reaches_both_once: opencode, opencode2);
fn a_rule_file_that_only_version_1_loads_reaches_both_once(client: &'static str) {
    let sandbox = crate::support::Sandbox::repository();
    sandbox.write("CLAUDE.md", "Prices are in cents.\n");
    let talk = Trial::in_sandbox(client, sandbox.after_init(&["--platform", "opencode"])).run([]);
    assert_eq!(all_text(&talk.0.requests[0]).matches("Prices are in cents.").count(), 1);
}

on_clients!(a_run_in_the_background_earns_no_receipt: opencode2);
fn a_run_in_the_background_earns_no_receipt(client: &'static str) {
    let trial = Trial::configured(client, "proofs: [{name: tests, command: sh suite}]\n");
    trial.sandbox.write("suite", "sleep 1; ! test -e broken").commit_all();
    let in_background = Call::Tool("shell", json!({"command": "sh suite", "background": true}));
    let talk = trial.run([shell("touch broken"), call(in_background), say("All tests pass.")]);
    assert_contains(&talk.0.requests.last().unwrap().text, "STOP BLOCKED");
}

on_clients!(a_session_that_moves_to_a_worktree_keeps_its_prohibitions_and_proofs: opencode2);
fn a_session_that_moves_to_a_worktree_keeps_its_prohibitions_and_proofs(client: &'static str) {
    let trial = Trial::configured(client, "proofs: [{name: tests, command: '! test -e broken'}]\n");
    let worktree = trial.sandbox.base.join("worktree");
    let code = format!("await tools.opencode.session_move({})", json!({ "directory": worktree }));
    let steps = [
        record("--constraint 'make no folders' --forbid mkdir"),
        shell("git worktree add -q ../worktree"),
        call(Call::Tool("execute", json!({ "code": code }))),
        shell("mkdir moved"),
        shell("touch broken"),
        say("All tests pass."),
    ];
    let talk = trial.run(steps);
    assert_contains(talk.answer_to(3), "make no folders");
    assert_contains(talk.answer_to(5), "STOP BLOCKED");
    assert!(worktree.join("broken").exists() && !worktree.join("moved").exists());

    let mut resumed = trial;
    (resumed.launch_dir, resumed.arguments) = (worktree, &["--continue"]);
    assert_contains(resumed.run([shell("mkdir resumed")]).answer_to(0), "make no folders");
}

on_clients!(a_notice_neither_reaches_the_model_nor_sets_it_to_work: opencode2);
fn a_notice_neither_reaches_the_model_nor_sets_it_to_work(client: &'static str) {
    let Trial { sandbox, .. } = &Trial::new(client);
    let [typed, notice] = ["Go on.", "ghost-setup showed the user a notice."]
        .map(|text| json!({"role": "user", "content": [{"type": "text", "text": text}]}));
    let request = json!(["context", {"sessionID": "a", "system": [], "messages": [typed, notice]}]);
    let steps = json!([
        ["experimental.idle", {"sessionID": "a", "background": []}],
        request,
        ["prompt", {"sessionID": "a", "messageID": "1", "prompt": {"text": "Go on."}}],
        request,
    ]);
    let lines = play_host(sandbox, "plugin.mjs", &sandbox.path(wiring_file("opencode")), &steps);
    assert_eq!(lines[1]["effects"], json!([{"interrupt": {"sessionID": "a"}}]));
    assert_eq!(lines[3]["effects"], json!([]));
    assert_eq!(lines[3]["result"]["messages"], json!([typed]));
}

on_clients!(neither_a_broken_event_nor_a_failing_runtime_makes_the_plugin_throw: opencode2);
fn neither_a_broken_event_nor_a_failing_runtime_makes_the_plugin_throw(client: &'static str) {
    let trial = Trial::new(client);
    let sandbox = &trial.sandbox;
    let play = |steps: Value| {
        play_host(sandbox, "plugin.mjs", &sandbox.path(wiring_file("opencode")), &steps)
    };
    let call =
        json!({"tool": "shell", "sessionID": "a", "id": "1", "input": {"command": "mkdir a"}});
    let refused = play(json!([["execute.before", call]]));
    assert_contains(refused[0]["threw"].as_str().unwrap(), DENIAL);

    std::fs::remove_file(sandbox.runtime_path()).unwrap();
    write_script(&sandbox.runtime_path(), "echo '{not json'");
    let hooks = [
        "prompt",
        "execute.before",
        "create.before",
        "execute.after",
        "compaction",
        "context",
        "experimental.idle",
    ];
    for payload in [call, json!({}), Value::Null] {
        for line in play(hooks.iter().map(|hook| json!([hook, payload])).collect()) {
            assert_eq!(line["threw"], Value::Null, "{payload}");
        }
    }
}
