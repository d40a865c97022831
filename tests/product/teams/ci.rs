//! `doctor --ci`.

use serde_json::json;

use super::clone_of;
use crate::doctor::{Report, snapshot};
use crate::support::{SETUP, Sandbox, run, write_at};

fn doctor(sandbox: &Sandbox) -> Report {
    Report::of(&sandbox.setup(&["doctor", "--ci", "--strict", "--json"]))
}

#[test]
fn a_fresh_clone_passes_whatever_its_user_has_set_up() {
    for store in ["yaml", "sqlite"] {
        let agents = "claude,codex,gemini,copilot,cursor,qwen,opencode,kilo,pi,windsurf,aider";
        let origin = Sandbox::repository().installed(&[
            "--platform",
            agents,
            "--level",
            "4",
            "--store",
            store,
        ]);
        let clone = clone_of(&origin);
        write_at(&clone.home.join(".claude/settings.json"), r#"{"disableAllHooks": true}"#);
        let before = snapshot(&clone);
        let report = doctor(&clone);
        report.passes().has("claude.replay", "ok", "").has("pi.replay", "ok", "");
        for id in
            ["runtime", "runtime.path", "commands", "state", "codex.trust", "claude.last-call"]
        {
            report.lacks(id);
        }
        assert_eq!(snapshot(&clone), before);
        run(
            clone
                .command(SETUP)
                .args(["doctor", "--ci", "--strict"])
                .env_remove("HOME")
                .env("GHOST_SETUP", "off"),
            "",
        )
        .success();
        clone.setup(&["doctor"]).exits(1);
    }
}

#[test]
fn a_fault_in_what_is_committed_fails() {
    let origin = Sandbox::repository().installed(&["--platform", "claude", "--no-adopt"]);
    let broken = |damage: &dyn Fn(&Sandbox)| {
        let clone = clone_of(&origin);
        damage(&clone);
        doctor(&clone)
    };
    let settings = ".claude/settings.json";
    broken(&|clone| clone.edit_json(settings, |json| json["hooks"]["Stop"] = json!([]))).has(
        "claude.entries",
        "fail",
        "Stop",
    );
    broken(&|clone| clone.edit_json(settings, |json| json["disableAllHooks"] = true.into())).has(
        "claude.enabled",
        "fail",
        "",
    );
    broken(&|clone| clone.script(": > startup-config.yaml")).has("config", "fail", "nothing on");
    broken(&|clone| clone.script("echo .claude > .gitignore; git rm -rq --cached .claude")).has(
        "claude.worktree",
        "fail",
        "git ignores",
    );
    broken(&|clone| clone.script("rm rules/core-rules.md")).has("rules", "fail", "missing");
    broken(&|clone| clone.script("echo 'guards: [{text: \"(\"}]' >> startup-config.yaml"))
        .has("guards", "fail", "");
    broken(&|clone| {
        clone.edit_json(".agent/install.json", |record| {
            record["runtime_version"] = "99.0.0".into();
            record["get_with"] = "make tools".into();
        })
    })
    .has("install", "fail", "99.0.0 or later with `make tools`");
}
