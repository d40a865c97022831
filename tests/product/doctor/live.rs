//! `--live` with stand-ins for the clients. The real ones are tried in `real_clients`.

use super::*;

/// `PATH` holds nothing else, so that no real client is ever started here.
fn live(sandbox: &Sandbox, clients: &[(&str, &str)]) -> Report {
    let bin = sandbox.base.join("bin");
    for (name, script) in clients {
        write_script(&bin.join(name), script);
    }
    doctor_with(
        sandbox,
        &["--live"],
        &[("PATH", &bin), ("PRIVATE_SETTING", Path::new("kept-back"))],
    )
}

#[test]
fn a_client_that_cannot_run_is_not_a_failed_gate() {
    let sandbox = installed("claude,codex,gemini");
    live(
        &sandbox,
        &[("claude", "echo no such option >&2; exit 7"), ("codex", ""), ("copilot", "")],
    )
    .passes()
    .has(
        "claude.client",
        "warn",
        "could not run this client: it exited with code 7: no such option",
    )
    .has("codex.client", "warn", "without asking the model")
    .has("gemini.client", "warn", "`gemini` is not on PATH")
    .has("copilot.client", "warn", "has no hooks here")
    .lacks("claude.live");
}

#[test]
fn a_client_that_ignores_its_hooks_fails_the_gate() {
    live(&installed("claude"), &[("claude", ": > too-early")])
        .has("claude.live", "fail", "a command ran before the rules were read")
        .lacks("claude.client");
}

#[test]
fn a_client_that_would_load_no_hooks_fails_the_gate() {
    let sandbox = installed("claude");
    sandbox.edit_json(CLAUDE, |settings| settings["disableAllHooks"] = true.into());
    live(&sandbox, &[("claude", "")]).has("claude.live", "fail", "would load no hooks");
}

#[test]
fn the_client_gets_our_entries_and_nothing_else_of_the_users() {
    let sandbox = installed("claude");
    sandbox.edit_json(CLAUDE, |settings| {
        settings["apiKeyHelper"] = "kept-back".into();
        let mine = serde_json::json!({"type": "command", "command": "kept-back"});
        settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(mine);
    });
    let seen = sandbox.base.join("seen");
    let script = format!(
        "read -r wiring < {CLAUDE}; {{ export -p; echo \"$wiring\"; }} > '{}'",
        seen.display()
    );
    live(&sandbox, &[("claude", &script)]);
    let seen = fs::read_to_string(seen).unwrap();
    for wanted in ["hook claude stop", "dummy-key", "http://127.0.0.1:"] {
        crate::support::assert_contains(&seen, wanted);
    }
    for unwanted in ["kept-back", sandbox.home.to_str().unwrap()] {
        crate::support::assert_lacks(&seen, unwanted);
    }
    assert_eq!(fs::read_dir(sandbox.base.join("tmp")).unwrap().count(), 0);
}
