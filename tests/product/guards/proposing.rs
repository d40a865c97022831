//! `guard propose`.

use crate::support::{Sandbox, assert_contains, assert_lacks, digests_under};

fn installed(options: &[&str]) -> Sandbox {
    let options = [&["--platform", "claude", "--level", "4"], options].concat();
    Sandbox::repository().installed(&options)
}

fn proposed(sandbox: &Sandbox) -> String {
    sandbox.runtime(&["guard", "propose"]).success().stdout
}

fn lines_of(printed: &str) -> &str {
    printed.split_once("quoted from the rules:\n\n").unwrap().1
}

#[test]
fn each_hard_line_is_printed_once_with_its_place_and_nothing_is_written() {
    let config = "\
tiers:
  tier1: [{ name: style, source: docs/style.md }]
  import: [notes/db.md, '!.cursorrules']
guards: [{ command: git push --force }]
proofs: [{ name: tests, command: make test }]
";
    let sandbox = Sandbox::repository().with_runtime(config);
    let shared = "# Shop\nA web shop.\n\n## Never\n- Push tags\n";
    sandbox.write("AGENTS.md", shared).write("GEMINI.md", shared);
    sandbox.write("docs/style.md", "No \u{1b}[2Jmocks.\n").write("notes/db.md", "Ask first.\n");
    sandbox.write("web/AGENTS.md", "Use pnpm.\n").write(".cursorrules", "Never mind.\n");
    let before = [digests_under(&sandbox.project), digests_under(&sandbox.home)];

    let printed = proposed(&sandbox);

    insta::assert_snapshot!(lines_of(&printed), @r#"
    docs/style.md:1: No [2Jmocks.

    notes/db.md:1: Ask first.

    Under "Shop" > "Never":
    AGENTS.md:5: Push tags

    For web/**:
    web/AGENTS.md:1: Use pnpm.
    "#);
    assert_contains(
        &printed,
        "- deny: `git push --force`\nThe proofs that exist:\n- tests: `make test`",
    );
    assert_contains(&printed, "in startup-config.yaml");
    assert_eq!([digests_under(&sandbox.project), digests_under(&sandbox.home)], before);
}

#[test]
fn our_own_words_are_no_rules_of_the_project() {
    for store in ["yaml", "sqlite"] {
        assert_contains(&proposed(&installed(&["--store", store])), "has no rules of its own");
    }

    let sandbox = installed(&[]);
    let starter = sandbox.read("rules/core-rules.md");
    sandbox.write("rules/core-rules.md", format!("{starter}- A web shop.\n"));
    assert_contains(&proposed(&sandbox), "No line sounds like a hard rule");

    sandbox.write("rules/core-rules.md", format!("{starter}- Never push tags.\n"));
    sandbox.write("CLAUDE.local.md", "Avoid mocks.\n");
    let number = starter.lines().count() + 1;
    assert_eq!(
        lines_of(&proposed(&sandbox)),
        format!(
            "rules/core-rules.md:{number}: Never push tags.\n\nCLAUDE.local.md:1: Avoid mocks.\n"
        )
    );
}

#[test]
fn a_rule_in_the_database_is_named_and_the_brief_is_for_that_store() {
    let sandbox = installed(&["--store", "sqlite"]);
    sandbox.runtime(&["rule", "add", "tools", "--text", "Tools.\nNever use pip."]).success();

    let printed = proposed(&sandbox);
    assert_eq!(lines_of(&printed), "rule tools:2: Never use pip.\n");
    assert_contains(&printed, "ghost-runtime config set guards");
    assert_lacks(&printed, "startup-config.yaml");
}

#[test]
fn the_briefs_own_example_works() {
    let sandbox = Sandbox::repository().with_runtime("{}");
    sandbox.write("AGENTS.md", "Never use pip.\n");
    let printed = proposed(&sandbox);
    let example = printed.split("\n\n").find(|part| part.starts_with("guards:")).unwrap();

    sandbox.write("startup-config.yaml", example);

    assert_eq!(sandbox.runtime(&["guard", "list"]).success().stderr, "");
    sandbox.runtime(&["guard", "test", "pip install requests"]).exits(1);
}

#[test]
fn long_rules_come_in_pages_that_a_client_does_not_cut() {
    let sandbox = Sandbox::repository().with_runtime("{}");
    let padding = "x".repeat(2_000);
    let rules: String = (1..=100).map(|number| format!("- Never {number} {padding}\n")).collect();
    sandbox.write("AGENTS.md", rules);

    let mut numbers = Vec::new();
    let mut next_skip = Some(0);
    while let Some(skip) = next_skip {
        let skip = skip.to_string();
        assert!(sandbox.runtime(&["guard", "propose", "--skip", &skip]).stdout.len() < 30_000);
        let page = sandbox.runtime(&["guard", "propose", "--skip", &skip, "--json"]).json();
        numbers.extend(page["lines"].as_array().unwrap().iter().map(|line| line["line"].clone()));
        next_skip = page["next_skip"].as_u64();
    }
    assert_eq!(numbers, (1..=100).collect::<Vec<_>>());
    assert_contains(&proposed(&sandbox), "There are more. Run `ghost-runtime guard propose --skip");
}
