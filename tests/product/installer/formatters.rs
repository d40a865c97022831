//! Our files do not fail a project's own format check.

use super::*;
use crate::support::{assert_contains, expect_warnings};

const BIOME: &str = "{\n\t\"linter\": {\n\t\t\"enabled\": true\n\t}\n}\n";

#[test]
fn a_formatters_files_get_our_entries_and_return_to_their_bytes() {
    let prettier = r#"{"devDependencies": {"prettier": "3"}}"#;
    let biome_1 = r#"{"devDependencies": {"@biomejs/biome": "^1.9.4"}}"#;
    let with_own = "{\n  // Ours\n  \"overrides\": [\n    { \"includes\": [\"a\"] }\n  ]\n}\n";
    for (manifest, name, text, wanted) in [
        (prettier, ".prettierignore", None, "/.claude/settings.local.json\n"),
        ("{}", ".prettierignore", Some("dist"), "/startup-config.yaml\n"),
        ("{}", "biome.json", Some(BIOME), "\t\t\t\"includes\": [\n"),
        ("{}", "biome.jsonc", Some(with_own), "**/.tmp/session-intent/**"),
        (biome_1, "biome.json", Some(BIOME), "\"include\": ["),
    ] {
        let sandbox = sandbox();
        sandbox.write("package.json", manifest);
        if let Some(text) = text {
            sandbox.write(name, text);
        }
        let before = snapshot(&sandbox);
        setup(&sandbox, "init --platform claude").success();
        assert_contains(&sandbox.read(name), wanted);
        assert_eq!(setup(&sandbox, "upgrade").success().stdout, "Nothing to change.\n");
        setup(&sandbox, "uninstall --purge").success();
        assert_eq!(snapshot(&sandbox), before, "{name}");
    }
}

#[test]
fn a_teammates_init_changes_no_formatters_file_and_a_damaged_one_stops_nothing() {
    let sandbox = sandbox();
    setup(&sandbox, "init --platform claude").success();
    assert!(!sandbox.path(".prettierignore").exists());
    sandbox.write(".prettierignore", "dist\n").write("biome.json", "{");
    setup(&sandbox, "init").success();
    assert_eq!(sandbox.read(".prettierignore"), "dist\n");

    let _warnings = expect_warnings(&["Biome may complain"]);
    assert_contains(&setup(&sandbox, "upgrade").success().stderr, "biome.json:1");
    assert_contains(&sandbox.read(".prettierignore"), "/.agent\n");
}

#[test]
#[cfg(unix)]
#[ignore = "needs $PROOF_TOOLS"]
fn real_tools_find_nothing_to_format_in_our_files() {
    let environment = ghost_runtime::base::environment::Environment::of_process();
    let programs = crate::proofs::copies::trial::tools().join("formatters/node_modules/.bin");
    for level in ["2", "4"] {
        let sandbox = Sandbox::repository().with_linked_runtime();
        sandbox
            .write("AGENTS.md", "# Rules\n\nBe brief.\n")
            .write(".prettierignore", "biome.json\n");
        sandbox.write("biome.json", BIOME);
        let sandbox =
            sandbox.after_init(&["--level", level, "--platform", "claude,codex,opencode,pi"]);
        crate::hooks::agent::Agent::started(&sandbox, "claude");
        for (program, argument) in [("prettier", "--check"), ("biome", "check")] {
            let mut command = sandbox.command(programs.join(program));
            command.args([argument, "."]).env("PATH", environment.get_os("PATH").unwrap());
            let output = command.output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{program} at level {level}: {said}");
        }
    }
}
