//! The plugin files, and what else is particular to one agent's wiring.

use serde_json::json;

use super::*;
use crate::support::{assert_contains, expect_warnings, wiring_file};

const PLUGIN: &str = ".opencode/plugins/ghost-setup.js";
const QWEN: &str = ".qwen/settings.json";

#[test]
fn each_new_agent_is_detected_and_leaves_no_trace() {
    for (agent, sign) in
        [("qwen", "QWEN.md"), ("opencode", "opencode.json"), ("kilo", ".kilo/a"), ("pi", ".pi/a")]
    {
        let sandbox = sandbox();
        sandbox.write(sign, "{}\n");
        let before = snapshot(&sandbox);
        setup(&sandbox, "init").success();
        assert_eq!(sandbox.read_json(RECORD)["platforms"], json!([agent]));
        let wiring = sandbox.read(wiring_file(agent));
        assert!(wiring.contains(&format!("AGENT = \"{agent}\"")) || agent == "qwen", "{wiring}");
        assert!(!wiring.contains("\"{{") && !wiring.contains("pipe.js"), "{wiring}");
        assert_contains(&setup(&sandbox, "upgrade").success().stdout, "Nothing to change.");
        setup(&sandbox, "uninstall --purge").success();
        assert_eq!(snapshot(&sandbox), before);
    }
}

#[test]
fn no_new_file_hides_the_teams_claude_md_from_an_agent_that_falls_back_to_it() {
    let _warnings = expect_warnings(&["Codex CLI gets no block"]);
    for (agents, is_created) in [("opencode,kilo,pi", false), ("codex,pi", false), ("codex", true)]
    {
        let sandbox = sandbox();
        sandbox.write("CLAUDE.md", "# Ours\n");
        setup(&sandbox, &format!("init --platform {agents}")).success();
        assert_eq!(sandbox.path("AGENTS.md").exists(), is_created, "{agents}");
    }
}

#[test]
fn opencodes_users_are_told_of_its_slow_start() {
    let said = setup(&sandbox(), "init --platform opencode").success().stdout;
    assert_contains(&said, "npm_config_offline=true");
}

#[test]
fn an_agent_that_is_dropped_loses_its_plugin_even_after_a_formatter() {
    let sandbox = sandbox();
    setup(&sandbox, "init --platform opencode,pi").success();
    let formatted =
        sandbox.read(PLUGIN).replace("  ", "\t").replace(";\n", "\r\n").replace('"', "'");
    sandbox.write(PLUGIN, &formatted);
    assert_contains(&setup(&sandbox, "upgrade").success().stdout, "Nothing to change.");
    setup(&sandbox, "upgrade --platform pi").success();
    assert!(!sandbox.path(".opencode").exists() && sandbox.path(wiring_file("pi")).exists());
}

#[test]
fn a_plugin_with_other_code_is_kept_and_named() {
    let _warnings = expect_warnings(&["is not the plugin that we wrote", "Delete it yourself"]);
    let sandbox = sandbox();
    setup(&sandbox, "init --platform opencode").success();
    edit(&sandbox, PLUGIN, "if (reason) throw", "if (false) throw");
    let edited = sandbox.read(PLUGIN);
    for line in ["init", "upgrade", "uninstall --purge"] {
        setup(&sandbox, line).success();
        assert_eq!(sandbox.read(PLUGIN), edited);
    }
}

#[test]
fn qwens_version_goes_only_into_an_empty_file_and_stays_with_later_settings() {
    let older = sandbox();
    let fresh = sandbox();
    older.write(QWEN, "{\"theme\": \"dark\"}");
    for (sandbox, version) in [(&older, Value::Null), (&fresh, json!(4))] {
        setup(sandbox, "init --platform qwen").success();
        assert_eq!(sandbox.read_json(QWEN)["$version"], version);
    }
    fresh.edit_json(QWEN, |settings| settings["ui"] = json!({"theme": "dark"}));
    setup(&fresh, "uninstall").success();
    assert_eq!(fresh.read_json(QWEN), json!({"$version": 4, "ui": {"theme": "dark"}}));
}

#[test]
fn a_codex_hook_that_moves_up_is_to_be_approved_again() {
    const CODEX: &str = ".codex/hooks.json";
    for (line, place) in [("uninstall", 1), ("upgrade --platform claude", 1), ("uninstall", 0)] {
        let sandbox = sandbox();
        setup(&sandbox, "init --platform codex").success();
        let mine = json!({"hooks": [{"type": "command", "command": "lint"}]});
        sandbox.edit_json(CODEX, |settings| {
            settings["hooks"]["Stop"].as_array_mut().unwrap().insert(place, mine)
        });
        let _warnings = (place == 1).then(|| expect_warnings(&["a Stop hook of yours moves up"]));
        setup(&sandbox, line).success();
    }
}
