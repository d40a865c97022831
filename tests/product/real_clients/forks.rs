//! A conversation that goes on under a new session id.

use serde_json::json;

use super::harness::*;
use crate::support::assert_contains;

/// The arguments that fork the session `id`. Copilot forks only in its terminal interface, and Gemini keeps its id.
fn forking(client: &str, id: &'static str) -> Vec<&'static str> {
    match client {
        "claude" | "qwen" => vec!["--resume", id, "--fork-session"],
        "codex" => vec!["fork", id],
        "pi" => vec!["--fork", id],
        "opencode" | "opencode2" | "kilo" => vec!["--session", id, "--fork"],
        _ => panic!("{client} has no argument that forks"),
    }
}

fn last_session(trial: &Trial) -> String {
    let pointer = format!(".tmp/session-intent/{}/current-session.json", platform(trial.client));
    trial.sandbox.read_json(&pointer)["session_id"].as_str().unwrap().to_owned()
}

on_clients!(what_the_user_forbade_holds_in_a_fork: claude, codex, qwen, opencode, opencode2, kilo, pi);
fn what_the_user_forbade_holds_in_a_fork(client: &'static str) {
    let mut trial = Trial::installed(client, &["--platform", platform(client), "--deliver-rules"]);
    let intent = "--goal 'Count to two' --constraint 'do not tag' --forbid 'git tag'";
    let _first = trial.run([record(intent)]);
    let parent = last_session(&trial);
    // The parent is not the last session, so a guess would be wrong.
    let _other = trial.run([record("--constraint 'do not stash' --forbid 'git stash'")]);

    trial.arguments = forking(client, parent.clone().leak()).leak();
    let talk =
        trial.run([shell("git tag v1; mkdir tagged"), shell("git stash list; mkdir listed")]);
    assert_ne!(last_session(&trial), parent);
    assert_contains(talk.answer_to(0), "do not tag");
    trial.assert_made(&["listed"], &["tagged"]);

    let report = trial.sandbox.runtime(&["report", "--json"]).success().json();
    assert_eq!(report["goal"], "Count to two");
    assert_eq!(report["constraints"], json!(["do not tag"]));
}
