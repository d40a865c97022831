//! The user's copy of the runtime.

use super::*;

/// With a copy of the runtime, since these tests damage it.
fn installed(platforms: &str) -> Sandbox {
    Sandbox::repository().after_init(&["--platform", platforms])
}

#[test]
fn a_missing_runtime_is_named_and_restored() {
    let sandbox = installed("claude");
    fs::remove_file(sandbox.runtime_path()).unwrap();
    doctor(&sandbox).has("runtime", "fail", "is missing").has("claude.replay", "fail", "not found");
    assert_fixable(&sandbox);
}

#[test]
fn a_runtime_that_cannot_run_is_named_and_restored() {
    let sandbox = installed("claude");
    fs::set_permissions(sandbox.runtime_path(), fs::Permissions::from_mode(0o644)).unwrap();
    doctor(&sandbox).has("runtime", "fail", "does not run");
    assert_fixable(&sandbox);
}

#[test]
fn a_runtime_that_answers_and_does_nothing_is_no_false_green() {
    let sandbox = installed("claude,gemini");
    write_script(
        &sandbox.runtime_path(),
        &format!("echo ghost-runtime {}", ghost_runtime::VERSION),
    );
    doctor(&sandbox)
        .has("runtime", "fail", "SHA-256")
        .has("claude.entries", "ok", "")
        .has("claude.replay", "fail", "not refused before the rules were read")
        .has("gemini.replay", "fail", "not refused before the rules were read");
    assert_fixable(&sandbox);
}

#[test]
fn the_replay_notices_each_step_that_goes_wrong() {
    let sandbox = installed("claude");
    let real = sandbox.home.join("real/ghost-runtime");
    fs::create_dir(real.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(SETUP, &real).unwrap();
    for (ignored, cause) in [
        ("tool_response", "a command was refused after the rules were read"),
        ("compact", "not refused after the context was lost"),
    ] {
        let script = format!(
            r#"payload=$(cat); case "$payload" in *{ignored}*) exit 0;; esac
printf %s "$payload" | ~/real/ghost-runtime "$@""#
        );
        write_script(&sandbox.runtime_path(), &script);
        doctor(&sandbox).has("claude.replay", "fail", cause);
    }
}

#[test]
fn an_older_runtime_is_replaced_and_a_newer_one_kept() {
    let sandbox = installed("claude");
    write_script(&sandbox.runtime_path(), "echo ghost-runtime 0.0.1");
    doctor(&sandbox).has("runtime", "fail", "is version 0.0.1, and this install needs");
    assert_fixable(&sandbox);

    write_script(&sandbox.runtime_path(), "echo ghost-runtime 99.0.0");
    doctor_with(&sandbox, &["--fix"], &[]).has("runtime", "ok", "version 99.0.0");
}

#[test]
fn an_install_that_needs_a_later_version_says_which() {
    let sandbox = installed("claude");
    sandbox.edit_json(".agent/install.json", |record| record["runtime_version"] = "99.0.0".into());
    doctor(&sandbox).has("runtime", "fail", "Install ghost-setup 99.0.0 or later");
}
