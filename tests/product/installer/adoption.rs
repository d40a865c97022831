//! What `init` and `upgrade --adopt` take up from a project, and where our block goes.

use super::*;
use crate::support::{assert_contains, assert_lacks, expect_warnings};

pub fn team_project() -> Sandbox {
    let sandbox = sandbox();
    sandbox
        .write("AGENTS.md", "# Team\n")
        .write(".cursor/rules/a.mdc", "---\nglobs: *.ts\n---\nA\n");
    sandbox
        .write("package.json", r#"{"scripts": {"test": "mkdir ran", "lint": "mkdir -p ran"}}"#)
        .write("pnpm-lock.yaml", "");
    sandbox
}

/// The imports, the proofs' commands, how many guards there are, and whether rules are delivered.
pub fn adopted(sandbox: &Sandbox) -> (String, String, usize, bool) {
    let config = loaded(sandbox);
    let commands: Vec<_> = config.proofs.into_iter().map(|proof| proof.command).collect();
    (config.import.join(" "), commands.join(", "), config.guards.len(), config.gates.deliver_rules)
}

const IMPORTS: &str = "**/AGENTS.md .cursor/rules";
const COMMANDS: &str = "pnpm test, pnpm lint";

#[test]
fn each_level_takes_its_preselection_and_a_purge_restores_every_byte() {
    for store in ["yaml", "sqlite"] {
        for (options, imports, commands, guards, delivers) in [
            ("--level 1", IMPORTS, "", 0, false),
            ("--level 2", IMPORTS, COMMANDS, 2, true),
            ("--level 4 --no-deliver-rules", IMPORTS, COMMANDS, 2, false),
            ("--level 4 --no-adopt --deliver-rules", "", "", 0, true),
        ] {
            let sandbox = team_project();
            let before = snapshot(&sandbox);
            setup(&sandbox, &format!("init --platform {EVERY_AGENT} --store {store} {options}"))
                .success();
            let wanted = (imports.to_owned(), commands.to_owned(), guards, delivers);
            assert_eq!(adopted(&sandbox), wanted);
            assert_contains(&setup(&sandbox, "init").success().stdout, "Nothing to change.");
            setup(&sandbox, "upgrade --level 3").success();
            assert_eq!(adopted(&sandbox), wanted);
            assert!(!sandbox.path("ran").exists());
            setup(&sandbox, "uninstall --purge").success();
            assert_eq!(snapshot(&sandbox), before);
        }
    }
}

#[test]
fn upgrade_adopts_only_when_asked_and_only_what_is_lacking() {
    for store in ["yaml", "sqlite"] {
        let sandbox = team_project();
        setup(&sandbox, &format!("init --no-adopt --no-deliver-rules --store {store}")).success();
        setup(&sandbox, "upgrade").success();
        assert_eq!(adopted(&sandbox).0, "");
        assert_refused(&sandbox, "init --deliver-rules", "upgrade --deliver-rules");
        assert_contains(
            &setup(&sandbox, "upgrade --adopt --deliver-rules").success().stdout,
            "proof  pnpm test",
        );
        assert_eq!(adopted(&sandbox), (IMPORTS.into(), COMMANDS.into(), 2, true));
        assert_contains(
            &setup(&sandbox, "upgrade --adopt --deliver-rules").success().stdout,
            "Nothing to change.",
        );
    }
}

#[test]
fn adopting_keeps_what_the_user_wrote() {
    let sandbox = team_project();
    sandbox.write(CONFIG, "# Mine\ntiers:\n  import: AGENTS.md\nproofs: [{name: tests, command: own}]\nstop: {require_completion_check: true}\n");
    setup(&sandbox, "init").success();
    assert_eq!(adopted(&sandbox).0, "AGENTS.md");
    setup(&sandbox, "upgrade --adopt").success();
    assert_eq!(
        adopted(&sandbox),
        ("AGENTS.md .cursor/rules".into(), "own, pnpm lint".into(), 2, true)
    );
    assert_contains(&sandbox.read(CONFIG), "# Mine\n");
}

#[test]
fn a_packages_odd_name_stays_text() {
    let sandbox = sandbox();
    let folder = if cfg!(unix) { "a: [b] #c" } else { "a [b] #c" };
    sandbox.write(&format!("{folder}/Cargo.toml"), "").write(&format!("{folder}/tests/a.rs"), "");
    setup(&sandbox, "init --level 4").success();
    let [proof, _lint] = loaded(&sandbox).proofs.try_into().unwrap();
    let file = format!("{}/Cargo.toml", proof.cwd.unwrap());
    assert!(
        sandbox.path(&file).exists()
            && ghost_runtime::patterns::globs::cover(&[&proof.paths[0]], &file)
    );
}

#[test]
fn aider_is_given_the_imported_rules_that_always_apply() {
    let sandbox = team_project();
    setup(&sandbox, "init --platform aider").success();
    assert_contains(&sandbox.read(".aider.conf.yml"), "AGENTS.md");
    assert_lacks(&sandbox.read(".aider.conf.yml"), "a.mdc");
}

#[test]
fn our_block_never_takes_the_place_of_a_file_that_a_client_loads() {
    let _warnings = expect_warnings(&["gets no block"]);
    let fallback =
        |name| (".codex/config.toml", format!("project_doc_fallback_filenames = ['{name}']"));
    let team = |name| (name, "Team\n".to_owned());
    for (platforms, files, wanted) in [
        ("claude", vec![team(".claude/AGENTS.md")], "AGENTS.md"),
        ("claude", vec![team("web/AGENTS.md")], "AGENTS.md"),
        ("claude", vec![team("AGENTS.md"), ("CLAUDE.md", String::new())], "AGENTS.md"),
        ("claude", vec![team("AGENTS.md"), team(".claude/CLAUDE.md")], "CLAUDE.md"),
        (
            "claude,gemini",
            vec![
                team("AGENTS.md"),
                ("CLAUDE.md", "@AGENTS.md\n".into()),
                ("GEMINI.md", "@AGENTS.md\n".into()),
            ],
            "AGENTS.md",
        ),
        ("codex,copilot", vec![team("CLAUDE.md"), fallback("CLAUDE.md")], "CLAUDE.md"),
        (
            "claude,codex",
            vec![team("TEAM.md"), team(".claude/AGENTS.md"), fallback("TEAM.md")],
            ".claude/AGENTS.md",
        ),
    ] {
        let sandbox = sandbox();
        for (name, text) in files.iter() {
            sandbox.write(name, text);
        }
        let before = snapshot(&sandbox);
        setup(&sandbox, &format!("init --platform {platforms}")).success();
        let with_block = snapshot(&sandbox)
            .into_iter()
            .filter(|(_, text)| text.contains("<!-- ghost-setup:begin"));
        assert_eq!(Vec::from_iter(with_block.map(|(name, _)| name)), [wanted], "{files:?}");
        setup(&sandbox, "uninstall --purge").success();
        assert_eq!(snapshot(&sandbox), before);
    }
}
