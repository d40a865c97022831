//! The installed plugins in Node.js, with the payloads that were captured from their clients.

use std::fs;

use serde_json::{Value, json};

use super::harness::{DENIAL, Trial, play_host};
use crate::hooks::agent::captured_payload;
use crate::support::{Sandbox, assert_contains, files_under, fixture, wiring_file, write_script};

const CONFIG: &str = "tiers: {tier1: [{name: core, source: a.txt}]}
gates: {block_until_tier1: true}\n";

fn installed(client: &'static str) -> Trial {
    let trial = Trial::new(client);
    trial.sandbox.write("startup-config.yaml", CONFIG).write("a.txt", "one\ntwo\nthree\n");
    trial
}

/// The event and the payload of the captured file `name`.
fn captured(trial: &Trial, name: &str) -> Value {
    json!([name.split('-').next().unwrap(), captured_payload(&trial.sandbox, trial.client, name)])
}

fn play(Trial { sandbox, client, .. }: &Trial, steps: Vec<Value>) -> Vec<Value> {
    play_host(sandbox, "plugin.mjs", &sandbox.path(wiring_file(client)), &steps.into())
}

fn shell_call(trial: &Trial) -> Value {
    captured(
        trial,
        if trial.client == "pi" { "tool_call-shell" } else { "tool.execute.before-shell" },
    )
}

fn denial(line: &Value) -> Option<&str> {
    line["threw"].as_str().or(line["result"]["reason"].as_str())
}

fn every_payload(trial: &Trial) -> Vec<(String, Value)> {
    let files = files_under(&fixture(&format!("payloads/{}", trial.client)));
    let names = files.iter().map(|file| file.file_stem().unwrap().to_str().unwrap());
    names.map(|name| (name.to_owned(), captured(trial, name))).collect()
}

on_clients!(only_work_is_denied_and_only_a_whole_read_opens_the_gate: opencode, kilo, pi);
fn only_work_is_denied_and_only_a_whole_read_opens_the_gate(client: &'static str) {
    let trial = installed(client);
    for (name, step) in every_payload(&trial) {
        fs::remove_dir_all(trial.sandbox.path(".tmp")).unwrap_or_default();
        let [line, probe] = play(&trial, vec![step, shell_call(&trial)]).try_into().unwrap();
        let is_before = name.starts_with("tool_call") || name.starts_with("tool.execute.before");
        assert_eq!(
            denial(&line).map(|reason| reason.starts_with(DENIAL)),
            (is_before && !name.contains("-read")).then_some(true),
            "{name}: {line}"
        );
        let is_whole_read =
            ["tool_result-read", "tool.execute.after-read"].contains(&name.as_str());
        assert_eq!(denial(&probe).is_none(), is_whole_read, "{name}: {probe}");
        assert!(!format!("{line}{probe}").contains("notice"), "{name}: {line} {probe}");
    }
}

on_clients!(no_payload_makes_it_throw: opencode, kilo, pi);
fn no_payload_makes_it_throw(client: &'static str) {
    let trial = installed(client);
    trial.sandbox.write("startup-config.yaml", "gates: {block_until_tier1: false}\n");
    let hollow =
        json!({"input": {}, "output": {}, "event": {}, "ctx": {}, "type": "session.created"});
    let broken = every_payload(&trial).into_iter().flat_map(|(_, step)| {
        [Value::Null, json!({}), hollow.clone()].map(|payload| json!([step[0], payload]))
    });
    for line in play(&trial, broken.collect()) {
        assert_eq!(denial(&line), None);
    }
}

fn replace_runtime(sandbox: &Sandbox, script: Option<&str>) {
    fs::remove_file(sandbox.runtime_path()).unwrap_or_default();
    script.inspect(|script| write_script(&sandbox.runtime_path(), script));
}

on_clients!(a_runtime_that_fails_in_any_way_blocks_nothing_and_is_reported_in_each_session: opencode, pi);
fn a_runtime_that_fails_in_any_way_blocks_nothing_and_is_reported_in_each_session(
    client: &'static str,
) {
    let trial = installed(client);
    let sandbox = &trial.sandbox;
    let file = wiring_file(client);
    let plugin = sandbox.read(file);
    assert_contains(&plugin, "DEADLINE_SECONDS = 300;");
    sandbox.write(file, plugin.replace("DEADLINE_SECONDS = 300;", "DEADLINE_SECONDS = 0.3;"));
    let prompt = if client == "pi" { "before_agent_start-prompt" } else { "chat.message-prompt" };
    let failures = ["exit 2", "kill -9 $$", "echo '{not json'", "trap '' TERM; exec sleep 1000"];
    for script in failures.map(Some).into_iter().chain([None]) {
        replace_runtime(sandbox, script);
        let in_session = |step: Value, id: &str| {
            let ids = regex_lite::Regex::new(r#""(sessionID|sessionId)":"[^"]*""#).unwrap();
            serde_json::from_str(&ids.replace_all(&step.to_string(), format!(r#""$1":"{id}""#)))
                .unwrap()
        };
        let steps =
            [(captured(&trial, prompt), "a"), (shell_call(&trial), "a"), (shell_call(&trial), "b")];
        let lines = play(&trial, steps.map(|(step, id)| in_session(step, id)).into());
        assert_eq!(Vec::from_iter(lines.iter().filter_map(denial)), [""; 0], "{script:?}");
        let notices =
            lines.iter().map(|line| line["effects"].to_string().matches("the gate is off").count());
        assert_eq!(Vec::from_iter(notices), [1, 0, 1], "{script:?}");
    }
}

on_clients!(whoever_lacks_the_runtime_is_told_how_the_team_gets_it: opencode, kilo, pi);
fn whoever_lacks_the_runtime_is_told_how_the_team_gets_it(client: &'static str) {
    let trial = installed(client);
    trial.sandbox.setup(&["init", "--yes", "--get-with", "make tools"]).success();
    replace_runtime(&trial.sandbox, None);
    let lines = play(&trial, vec![shell_call(&trial)]);
    assert_contains(&lines[0]["effects"].to_string(), "get ghost-setup with `make tools`");
}
