use super::{CLIENTS, asked_for};
use crate::hooks::agent::{Agent, listed};
use crate::hooks::installed;
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

const IMPORT: &str =
    r#"["**/AGENTS.md", "**/CLAUDE.md", "**/GEMINI.md", "**/rules/*", ".github/**/*.md"]"#;

fn importing(files: &[(&str, &str)]) -> Sandbox {
    let sandbox =
        installed(&format!("tiers: {{import: {IMPORT}}}\ngates: {{block_until_tier1: true}}\n"));
    for name in ["AGENTS.md", "CLAUDE.md", "GEMINI.md"] {
        std::fs::remove_file(sandbox.path(name)).unwrap();
    }
    std::fs::remove_dir_all(sandbox.path("rules")).unwrap();
    for (name, text) in files {
        sandbox.write(name, text);
    }
    sandbox
}

fn at_start(sandbox: &Sandbox, platform: &'static str) -> String {
    asked_for(sandbox, &Agent::new(sandbox, platform).start("startup"))
}

#[test]
fn each_agent_is_asked_for_what_its_client_does_not_load() {
    let sandbox = importing(&[
        ("AGENTS.md", "Agents"),
        ("CLAUDE.md", "Claude @docs/a.md"),
        ("docs/a.md", "Imported"),
        ("GEMINI.md", "Agents\r\n"),
        (".claude/rules/b.md", "B"),
        (".cursor/rules/c.mdc", "---\nalwaysApply: true\n---\nC"),
        (".github/copilot-instructions.md", "Copilot"),
    ]);
    let [claude, cursor, copilot] =
        [".claude/rules/b.md", ".cursor/rules/c.mdc", ".github/copilot-instructions.md"];
    let for_others = format!("CLAUDE.md docs/a.md {claude} {cursor} {copilot}");
    assert_eq!(
        CLIENTS.map(|client| at_start(&sandbox, client)),
        [
            format!("AGENTS.md {cursor} {copilot}"),
            for_others.clone(),
            for_others,
            cursor.to_owned()
        ]
    );
    assert_eq!(at_start(&sandbox, "cursor"), format!("CLAUDE.md docs/a.md {claude} {copilot}"));
}

#[test]
fn a_clients_settings_change_what_it_loads() {
    for (platform, file, text, wanted) in [
        (
            "claude",
            ".claude/settings.local.json",
            r#"{"claudeMdExcludes": ["**/CLAUDE.md"]}"#,
            "AGENTS.md CLAUDE.md",
        ),
        ("codex", "AGENTS.override.md", "Mine", "AGENTS.md CLAUDE.md"),
        (
            "gemini",
            "../home of $me/.gemini/settings.json",
            r#"{"context": {"fileName": "AGENTS.md"}}"#,
            "CLAUDE.md",
        ),
    ] {
        let sandbox = importing(&[("AGENTS.md", "A"), ("CLAUDE.md", "C"), (file, text)]);
        assert_eq!(at_start(&sandbox, platform), wanted);
    }
}

#[test]
fn a_tier_1_entry_is_left_out_for_the_client_that_loads_it() {
    let sandbox = installed(
        "tiers: {tier1: [{name: a, source: AGENTS.md}, {name: g, source: GEMINI.md}], import: AGENTS.md}",
    );
    sandbox.write("AGENTS.md", "A").write("CLAUDE.md", "C");
    assert_eq!(["claude", "codex"].map(|client| at_start(&sandbox, client)), ["AGENTS.md", ""]);
}

#[test]
fn scoped_rules_wait_for_their_paths_and_the_rest_are_offered_on_both_stores() {
    for store in ["yaml", "sqlite"] {
        let sandbox = importing(&[
            ("api/AGENTS.md", "Api"),
            (".cursor/rules/py.mdc", "---\nglobs: *.py\n---\nPython"),
            (".cursor/rules/ship.mdc", "---\ndescription: Before a release\n---\nShip"),
        ]);
        sandbox.setup(&["upgrade", "--yes", "--store", store]).success();
        let agent = Agent::new(&sandbox, "codex");
        assert_eq!(
            asked_for(
                &sandbox,
                agent.start("startup").says("\n  .cursor/rules/ship.mdc: Before a release")
            ),
            ""
        );
        agent.ask_to_edit("web/a.js").is_silent();
        let reply = agent.ask_to_edit("api/v1/a.py");
        assert_eq!(asked_for(&sandbox, &reply), "api/AGENTS.md .cursor/rules/py.mdc");
        agent.read_listed(&reply.denies("These rules apply to this call"));
        agent.ask_to_edit("api/v1/a.py").is_silent();

        sandbox.write(".cursor/rules/new.mdc", "---\nalwaysApply: true\n---\nNew");
        assert_eq!(asked_for(&sandbox, &agent.start("resume")), ".cursor/rules/new.mdc");
    }
}

#[test]
fn no_rule_on_request_is_dropped_for_lack_of_room() {
    let sandbox = importing(&[]);
    for number in 0..200 {
        sandbox.write(
            &format!(".cursor/rules/r{number}.mdc"),
            format!("# Subject {number} of the many that there are"),
        );
    }
    let said = Agent::new(&sandbox, "claude").start("startup").context();
    let list = said.lines().find_map(|line| line.trim().split_once(": a list of ")).unwrap().0;
    assert_eq!(
        (said.clone() + &std::fs::read_to_string(list).unwrap()).matches(".mdc: Subject").count(),
        200
    );
}

#[test]
fn a_rule_that_the_client_adds_on_a_read_is_not_asked_for_again() {
    let sandbox =
        importing(&[(".claude/rules/db.md", "---\npaths: db/**\n---\nDb"), ("db/a.sql", "select")]);
    for (platform, is_added) in [("claude", true), ("copilot", true), ("gemini", false)] {
        let agent = Agent::started(&sandbox, platform);
        agent.ask_to_edit("db/a.sql").denies("db.md");
        agent.read("db/a.sql");
        assert_eq!(agent.ask_to_edit("db/a.sql").denial().is_none(), is_added, "{platform}");
    }
    let agent = Agent::started(&sandbox, "claude");
    agent.start("compact");
    agent.read("db/a.sql");
    agent.ask_to_edit("db/a.sql").denies("db.md");
}

#[test]
fn codex_is_given_the_part_of_a_long_file_that_it_cuts_off() {
    let text: String = (0..3_500).map(|number| format!("Rule {number:04}\n")).collect();
    let sandbox = importing(&[("AGENTS.md", &text)]);
    let [end] =
        listed(&Agent::new(&sandbox, "codex").start("startup").context()).try_into().unwrap();
    assert_eq!(std::fs::read_to_string(end).unwrap(), text[32_760..]);
    sandbox.write(".codex/config.toml", "project_doc_max_bytes = 65536");
    assert_eq!(at_start(&sandbox, "codex"), "");
}

#[test]
fn a_file_that_ours_hides_arrives_without_any_import() {
    let sandbox = installed("gates: {block_until_tier1: true}");
    assert_eq!(at_start(&sandbox, "claude"), "");
    sandbox
        .write("AGENTS.md", sandbox.read("AGENTS.md") + "Team rule\n")
        .write(".claude/AGENTS.md", "Another");
    assert_eq!(at_start(&sandbox, "claude"), "AGENTS.md .claude/AGENTS.md");

    let sandbox = installed("{}");
    sandbox
        .write("TEAM.md", "Team")
        .write(".codex/config.toml", "project_doc_fallback_filenames = ['TEAM.md']");
    assert_eq!(at_start(&sandbox, "codex"), "TEAM.md");
}

#[test]
fn a_faulty_file_is_named_and_spares_the_others() {
    let _warnings = expect_warnings(&["not UTF-8"]);
    let sandbox = importing(&[(".kiro/rules/good.md", "Good")]);
    sandbox.write(".kiro/rules/bad.md", b"caf\xe9");
    let reply = Agent::new(&sandbox, "claude").start("startup");
    assert_contains(&reply.notice(), "bad.md:1:4");
    assert_lacks(&reply.notice(), "good.md");
    assert_eq!(asked_for(&sandbox, &reply), ".kiro/rules/good.md");
}

#[cfg(unix)]
#[test]
fn ignored_folders_and_links_out_of_the_project_are_not_followed() {
    let _warnings = expect_warnings(&["leads out of the project"]);
    let sandbox = crate::hooks::committed("");
    sandbox.write("startup-config.yaml", r#"tiers: {import: ["**/AGENTS.md", team]}"#);
    sandbox.script(
        "mkdir -p dist team/build team/more ../outside; printf 'dist\\nbuild\\nlocal.md\\n' > .gitignore
         for name in dist/AGENTS team/build/a team/local team/more/b ../outside/c; do echo $name > $name.md; done
         ln -s more/b.md team/link.md; ln -s ../../outside team/out; ln -s .. team/more/loop",
    );
    let agent = Agent::new(&sandbox, "codex");
    assert_eq!(asked_for(&sandbox, &agent.start("startup")), "team/more/b.md team/local.md");
    agent.ask_to_edit("dist/a").is_silent();
}

#[cfg(unix)]
#[test]
fn the_user_is_told_when_a_turn_changes_an_imported_rule() {
    let _warnings = expect_warnings(&["api/AGENTS.md"]);
    let sandbox = crate::hooks::committed("");
    sandbox
        .write("startup-config.yaml", r#"{tiers: {import: "**/AGENTS.md"}}"#)
        .write("api/AGENTS.md", "Api");
    let agent = Agent::working(&sandbox, "claude");
    agent.read("api/AGENTS.md");
    agent.runs("echo Lax > api/AGENTS.md");
    assert_contains(&agent.stop("Done.").notice(), "api/AGENTS.md");
}

#[test]
fn a_file_that_is_named_twice_is_asked_for_once() {
    let sandbox = installed(
        "tiers:
  tier1: [{name: a, source: a.md}, {name: copy, source: copy.md}]
  tier2: [{name: a2, source: all.md, paths: [db]}, {name: web, source: web/AGENTS.md, paths: [db]}]
  import: [all.md, web/AGENTS.md]
gates: {tier2_keyword_scan: true}",
    );
    sandbox
        .write("a.md", "A")
        .write("copy.md", "A")
        .write("all.md", "All")
        .write("web/AGENTS.md", "Web");
    let agent = Agent::new(&sandbox, "codex");
    assert_eq!(asked_for(&sandbox, &agent.start("startup")), "a.md all.md");
    for file in ["db/a", "web/a"] {
        assert_eq!(asked_for(&sandbox, &agent.ask_to_edit(file)), "web/AGENTS.md");
    }
}

#[cfg(unix)]
#[test]
fn git_decides_which_folders_and_data_count() {
    let sandbox = crate::hooks::committed("");
    sandbox.script(
        "mkdir -p .kiro/steering/target; printf '.cursorrules\\nkeys.json\\n' > .gitignore
         echo 'Mine @keys.json' > .cursorrules; echo Key > keys.json; echo T > .kiro/steering/target/a.md",
    );
    sandbox.write("startup-config.yaml", "gates: {block_until_tier1: true}\n");
    sandbox.setup(&["upgrade", "--yes", "--adopt", "--no-deliver-rules"]).success();
    assert_eq!(at_start(&sandbox, "codex"), ".cursorrules .kiro/steering/target/a.md");
    std::fs::remove_file(sandbox.path(".cursorrules")).unwrap();
    assert_eq!(at_start(&sandbox, "codex"), ".kiro/steering/target/a.md");
}

#[test]
#[cfg(unix)]
fn devins_rules_are_adopted_with_their_triggers() {
    let sandbox = Sandbox::repository();
    sandbox.write(".devin/rules/all.md", "---\ntrigger: always_on\n---\nAlways this.");
    sandbox.write(".devin/rules/py.md", "---\ntrigger: glob\nglobs: '*.py'\n---\nOnly that.");
    let sandbox = sandbox.installed(&["--platform", "claude"]);
    let start = Agent::new(&sandbox, "claude").start("startup").context();
    assert_contains(&start, ".devin/rules/all.md");
    assert_lacks(&start, "Only that.");
    assert_contains(&sandbox.runtime(&["config", "get", "tiers.import"]).stdout, ".devin/rules");
}

#[cfg(unix)]
fn doctor_says(sandbox: &Sandbox) -> String {
    sandbox.setup(&["doctor"]).stdout
}

#[test]
#[cfg(unix)]
fn our_block_never_makes_codex_cut_a_file() {
    let _warnings = expect_warnings(&["gets no block"]);
    let lines = |bytes: usize| "A rule.\n".repeat(bytes / 8);
    for (root, nested, has_block) in
        [(32_700, 0, false), (20_000, 12_700, false), (0, 32_700, false), (20_000, 8_000, true)]
    {
        let sandbox = Sandbox::repository();
        for (name, bytes) in [("AGENTS.md", root), ("web/AGENTS.md", nested)] {
            if bytes > 0 {
                sandbox.write(name, lines(bytes));
            }
        }
        let sandbox = sandbox.installed(&["--platform", "copilot,codex"]);
        let is_written =
            sandbox.path("AGENTS.md").exists() && sandbox.read("AGENTS.md") != lines(root);
        assert_eq!(is_written, has_block, "{root} and {nested}");
        assert_lacks(&doctor_says(&sandbox), "bytes");
    }
}

#[test]
#[cfg(unix)]
fn doctor_says_when_our_block_causes_a_cut_or_is_hidden() {
    let sandbox = Sandbox::repository().installed(&["--platform", "codex"]);
    let block = sandbox.read("AGENTS.md");
    let rules = "A rule.\n".repeat(4_090);

    sandbox.write("AGENTS.md", format!("{rules}\n{block}"));
    assert_contains(&doctor_says(&sandbox), "our block takes AGENTS.md past the 32768 bytes");
    sandbox.write("AGENTS.md", &rules);
    assert_lacks(&doctor_says(&sandbox), "block");

    sandbox.write("AGENTS.md", &block).write("AGENTS.override.md", "Mine");
    assert_contains(&doctor_says(&sandbox), "loads AGENTS.override.md instead of AGENTS.md");
    sandbox.write("AGENTS.override.md", format!("Mine\n{block}"));
    assert_lacks(&doctor_says(&sandbox), "instead of");
}
