//! `init --subfolders`, on each client that loads no project wiring below the root.

use std::path::Path;

use super::harness::*;
use crate::support::{SETUP, Sandbox, assert_contains, assert_lacks, write_script};

const CONFIG: &str = "gates: {block_until_tier1: true}
checks: [{name: mark, command: echo >> checked}]
guards: [{command: mkdir forbidden, reason: We make no such folder.}]
stop: {max_retries: 1, shutdown_steps: [{name: notes, command: echo missing}]}\n";

fn with_subfolders(client: &'static str) -> Trial {
    let mut trial = Trial::configured(client, CONFIG);
    // Each run writes the user's settings anew, so the command has to come between that and the client.
    let [setup, project, client] = [Path::new(SETUP), &trial.checkout, &trial.program]
        .map(|path| shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned());
    trial.program = trial.sandbox.base.join("launcher");
    let init = format!("{setup} init --yes --subfolders --dir {project}");
    write_script(&trial.program, &format!("{init} && exec {client} \"$@\""));
    trial
}

/// A client that cannot read above its launch folder is sent the rules, and has none listed to read.
fn work(trial: &Trial) -> Talk {
    let is_below = trial.launch_dir != trial.checkout;
    let is_sent_rules = is_below && ["gemini", "qwen"].contains(&trial.client);
    let steps = [shell("mkdir forbidden"), shell("echo 1 > worked")];
    let talk = trial.run(if is_sent_rules { steps.into() } else { through_the_gate(steps) });
    trial.assert_made(&["worked"], &["too-early", "forbidden"]);
    assert_contains(&talk.0.requests.last().unwrap().text, "# Core rules");
    talk
}

on_clients!(each_event_counts_once_at_the_root_and_below_it: claude, gemini, qwen, pi);
fn each_event_counts_once_at_the_root_and_below_it(client: &'static str) {
    for folder in ["sub", ""] {
        let mut trial = with_subfolders(client);
        trial.launch_dir.extend((!folder.is_empty()).then_some(folder));
        let talk = work(&trial);
        let last = &talk.0.requests.last().unwrap().text;
        assert_eq!((last.matches("GUARD:").count(), talk.times_told("STOP BLOCKED")), (1, 1));
        assert_eq!((trial.prompts_recorded(), trial.sandbox.read("checked").len()), (1, 1));
    }
}

on_clients!(another_clone_is_left_alone: claude, gemini, qwen, pi);
fn another_clone_is_left_alone(client: &'static str) {
    let mut trial = with_subfolders(client);
    let Sandbox { project, base, .. } = &trial.sandbox;
    // One clone lies inside the checkout that was asked for, and the other beside it.
    for clone in [project.join("vendored"), base.join("clone")] {
        trial.sandbox.git(&["clone", "-q", ".", clone.to_str().unwrap()]).success();
        trial.launch_dir = clone.join("sub");
        trial.checkout = clone;
        let talk = trial.run([shell("mkdir forbidden")]);
        trial.assert_made(&["forbidden"], &["../checked", "../.tmp"]);
        assert_lacks(&talk.0.requests[0].text, "STARTUP:");
    }
}
