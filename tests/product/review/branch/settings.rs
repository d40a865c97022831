//! A branch is judged by its base's config, and its own changes to that are named.

use super::*;
use crate::proofs::calculator::*;
use crate::support::assert_contains;

fn in_sqlite() -> Sandbox {
    let options = ["--platform", "claude", "--store", "sqlite", "--no-adopt"];
    let sandbox = Sandbox::repository().installed(&options);
    let proofs = r#"[{"name": "tests", "command": "sh suite"}]"#;
    sandbox.runtime(&["config", "set", "proofs", proofs]).success();
    on_branch(with_files(sandbox))
}

#[test]
fn a_branch_cannot_remove_its_own_judge() {
    for (author, removal, file) in [
        (author(""), "echo '{}' > startup-config.yaml", "startup-config.yaml:1"),
        (author(""), "git rm -rq startup-config.yaml .agent", "startup-config.yaml"),
        (
            author(""),
            "echo 'proofs: [{name: tests, command: \"true\"}]' > startup-config.yaml",
            "startup-config.yaml:1",
        ),
        (author(""), "echo 'proofs: [' > startup-config.yaml", "startup-config.yaml:1"),
        (in_sqlite(), "~/.local/bin/ghost-runtime config set proofs '[]'", "project.db"),
    ] {
        author.write(TEST_FILE, skipping("test_add"));
        commit(&author, BREAK_ADD);
        commit(&author, removal);
        let found = reviewed(&author);
        assert!(
            found.starts_with("not-proven, fault switched-off tests/test_calc.py:7, "),
            "{found}"
        );
        assert_contains(&format!("{found},"), &format!("review settings {file},"));
    }
}

#[test]
fn a_task_or_a_comment_is_no_change_of_the_settings() {
    for (author, script) in [
        (in_sqlite(), "~/.local/bin/ghost-runtime backlog add 'Add triple'"),
        (author(""), "printf '\\n# Ask before you change this.\\n' >> startup-config.yaml"),
    ] {
        commit(&author, &format!("{TRIPLE}; {script}"));
        assert_eq!(reviewed(&author), "proven", "{script}");
    }
}

#[test]
fn the_words_say_what_was_taken_out() {
    let author = author("guards: [{name: no-force, command: git push -f}]");
    commit(
        &author,
        "sed -i.old '/^guards/d; s/name: tests/name: lint/' startup-config.yaml; rm *.old",
    );
    let report = judged_by(&reviewer(&author), "origin/main");
    assert_eq!(
        report["findings"][0]["text"],
        r#"the branch removes the proof "tests", removes the guard "no-force", adds the proof "lint""#
    );
    assert_eq!(report["changed_settings"], serde_json::json!(["startup-config.yaml"]));
}

#[test]
fn rules_and_wiring_count_and_their_neighbours_do_not() {
    let workflow = ".github/workflows/agents.yml";
    for (script, wanted) in [
        ("echo 'Or not.' >> rules/own.md", ", review settings rules/own.md:2"),
        ("echo 'Or not.' >> docs/style.md", ", review settings docs/style.md:2"),
        ("rm AGENTS.md", ", review settings AGENTS.md"),
        ("echo 'Be bold.' > tests/AGENTS.md", ", review settings tests/AGENTS.md:1"),
        (
            "mkdir -p .claude; echo '{}' > .claude/settings.json",
            ", review settings .claude/settings.json:1",
        ),
        (&format!("echo 'on: push' > {workflow}"), &format!(", review settings {workflow}:1")),
        (
            &format!("echo 'continue-on-error: true' >> {workflow}"),
            &format!(", review settings {workflow}:3"),
        ),
        (&format!("sed -i.old s/v4/v5/ {workflow}; rm {workflow}.old"), ""),
        (&format!("echo '# Weekly too.' >> {workflow}"), ""),
        ("echo '{\"a\": 1}' > data.json", ""),
        ("echo More >> docs/other.md", ""),
    ] {
        let tiers = "tiers: {import: ['**/AGENTS.md'], tier2: [{name: own, source: rules/own.md, triggers: [x]}]}";
        let author = committed("");
        author.write("startup-config.yaml", format!("proofs: [{PROOF}]\n{tiers}"));
        author
            .write("rules/own.md", "Test it.\n")
            .write("AGENTS.md", "See @docs/style.md and @data.json\n");
        author
            .write("docs/style.md", "Be plain.\n")
            .write("docs/other.md", "")
            .write("data.json", "{}");
        author.write(workflow, "uses: actions/checkout@v4\nrun: ghost-setup doctor --ci\n");
        let author = on_branch(with_files(author));
        commit(&author, script);
        let verdict = if wanted.is_empty() { "proven" } else { "needs-review" };
        assert_eq!(reviewed(&author), format!("{verdict}{wanted}"), "{script}");
    }
}

#[test]
fn the_base_judges_as_it_is_now() {
    let author = author("");
    commit(&author, TRIPLE);
    author.script("git switch -q main; echo 'guards: [{text: triple}]' >> startup-config.yaml");
    author.script("git commit -qam Guard; git switch -q work");
    assert_eq!(reviewed(&author), "not-proven, fault guarded-line calc.py:9");

    author.script(
        "git switch -q main; echo 'proofs: [{name: lint, command: sh lint}]' > startup-config.yaml",
    );
    author.script("touch lint; git add .; git commit -qm Lint; git switch -q work");
    let report = judged_by(&author, "main");
    assert_eq!(summary(&report), "not-proven, note settings");
    assert_eq!(report["findings"][0]["command"], "git merge main");
}

#[test]
fn a_base_with_no_config_gives_no_pass() {
    let author = on_branch(with_files(Sandbox::repository()));
    commit(&author, TRIPLE);
    let report = judged_by(&reviewer(&author), "origin/main");
    assert_eq!(summary(&report), "not-proven, review no-base-config");
    assert_eq!(report["findings"][0]["command"], "ghost-setup init");

    commit(&author, &format!("echo 'proofs: [{PROOF}]' > startup-config.yaml"));
    assert_eq!(reviewed(&author), "needs-review, review no-base-config");
    commit(&author, BREAK_ADD);
    assert_eq!(reviewed(&author), "not-proven, review no-base-config");
}

#[test]
fn a_database_that_the_base_lacks_gives_no_pass() {
    let author = in_sqlite();
    author
        .script("git switch -q main; git rm -q --cached project.db; echo project.db >> .gitignore");
    author.script("git commit -qam Ignore; git switch -qC work");
    commit(&author, TRIPLE);
    let report = judged_by(&author, "main");
    assert_eq!(summary(&report), "needs-review, review no-base-config");
    assert_contains(
        report["findings"][0]["text"].as_str().unwrap(),
        "(project.db: it is not committed there)",
    );
    assert_contains(
        &runtime(&reviewer(&author), &["prove", "--base", "origin/main"]).exits(1).stderr,
        "project.db",
    );
}

#[test]
fn a_project_in_a_subfolder_is_found_even_if_the_branch_removes_its_install() {
    let author = Sandbox::repository();
    author
        .write("shop/state", "good")
        .write("shared.yaml", "proofs: [{name: tests, command: grep -q good state}]");
    commit(&author, "ln -s ../shared.yaml shop/startup-config.yaml");
    let author = on_branch(author);
    commit(&author, "echo bad > shop/state; rm shop/startup-config.yaml");
    let clone = reviewer(&author);
    let mut command = clone.command(SETUP);
    command
        .args(["runtime", "prove", "--base", "origin/main", "--json"])
        .current_dir(clone.path("shop"));
    assert_eq!(run(&mut command, "").exits(1).json()["reasons"][0], "tests failed");
}
