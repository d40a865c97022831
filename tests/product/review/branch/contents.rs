//! Guards and secrets in a branch's files and commits.

use super::*;

const GUARDS: &str = "guards:
- {text: 'print\\(', paths: '*.py'}
- {text: TODO, action: warn}
- {edit: uv.lock}
- {edit: '**', on_branch: main}
- {text: draft, on_branch: 'release/*'}
- {edit: calc.py, unless_proven: tests}";

#[test]
fn only_the_lines_and_files_of_the_branch_meet_the_guards() {
    for (script, wanted) in [
        (TRIPLE, "proven"),
        ("git mv old.py older.py", "proven"),
        ("echo 'x = 1' >> old.py", "proven"),
        (
            "echo 'print(2)' >> old.py; git commit -qam Try; git checkout -q main -- old.py",
            "proven",
        ),
        ("echo '# TODO' >> calc.py", "proven, note guarded-line calc.py:7"),
        ("echo 'x' > uv.lock", "needs-review, review guarded-file uv.lock"),
        ("echo 'print(2)' >> old.py", "not-proven, fault guarded-line old.py:2"),
        (
            "echo 'print(2)' >> old.py; git commit -qam Try; git branch other; echo >> old.py",
            "not-proven, fault guarded-line old.py:2",
        ),
    ] {
        let author = committed(&format!("proofs: [{PROOF}]\n{GUARDS}"));
        author.write("old.py", "print(1)\n");
        let author = on_branch(with_files(author));
        commit(&author, script);
        assert_eq!(reviewed(&author), wanted, "{script}");
    }
}

#[test]
fn a_detached_head_goes_by_the_name_that_ci_gives_it() {
    let author = author(GUARDS);
    commit(&author, "echo '# draft' >> calc.py");
    let clone = reviewer(&author);
    clone.script("git switch -q --detach");
    assert_eq!(
        summary(&judged_by(&clone, "origin/main")),
        "needs-review, review guarded-line calc.py:7"
    );
    for (name, wanted) in [("work", "proven"), ("release/2", "not-proven")] {
        let mut command = clone.command(SETUP);
        command
            .args(["runtime", "report", "--base", "origin/main", "--json"])
            .env("GITHUB_HEAD_REF", name);
        assert_eq!(run(&mut command, "").json()["verdict"], wanted);
    }
}

#[test]
fn a_secret_counts_if_the_base_never_had_it() {
    let add = format!("echo 'KEY = \"{}\"' >> keys.py", token());
    let old = add.replace("k3J", "m8P").replace("keys.py", "old.py");
    for (script, wanted) in [
        (add.clone(), "not-proven, fault secret keys.py:1"),
        (
            format!("{add}; git add .; git commit -qm Key; git rm -q keys.py"),
            "not-proven, fault secret keys.py:1",
        ),
        (
            format!(
                "{add}; git add .; git commit -qm Key; echo 'KEY = \"{}\" # ghost:allow' > keys.py",
                token()
            ),
            "proven, note secret keys.py:1",
        ),
        (
            format!("git commit -q --allow-empty -m Try -m 'With {}.'", token()),
            "not-proven, fault secret",
        ),
        ("echo 'x = 1' >> old.py".to_owned(), "proven"),
        ("git mv old.py older.py".to_owned(), "proven"),
        (add.replace("keys.py", "samples/keys.py"), "proven"),
        (
            "echo 'Ask for Project Heron.' > notes.txt".to_owned(),
            "not-proven, fault secret notes.txt:1",
        ),
        (
            format!(
                "git switch -q main; {add}; git add .; git commit -qm Key; git switch -q work; {TRIPLE}; git commit -qam Work; git merge -q --no-edit main"
            ),
            "proven",
        ),
    ] {
        let author = committed(&format!("proofs: [{PROOF}]"));
        let audit = "checks: [{builtin: no-new-sensitive-data, exclude: [samples]}]";
        author
            .write("checks/audit-checks.yaml", audit)
            .write("checks/sensitive-patterns.txt", "project heron");
        author.write("samples/README", "").script(&old);
        let author = on_branch(with_files(author));
        commit(&author, &script);
        assert_eq!(reviewed(&author), wanted, "{script}");
    }
}

#[test]
fn a_secret_counts_outside_the_projects_folder_and_a_guard_does_not() {
    let author = Sandbox::repository();
    author.write(
        "shop/startup-config.yaml",
        "proofs: [{name: tests, command: 'true'}]\nguards: [{text: TODO}]",
    );
    author.commit_all();
    let author = on_branch(author);
    author.write("lib/old.py", token()).commit_all();
    author
        .write("lib/old.py", "TODO")
        .write("lib/new.py", token().replace("k3J", "m8P"))
        .commit_all();

    let mut command = author.command(SETUP);
    command
        .args(["runtime", "report", "--base", "main", "--json"])
        .current_dir(author.path("shop"));
    assert_eq!(
        summary(&run(&mut command, "").json()),
        "not-proven, fault secret ../lib/new.py:1, fault secret ../lib/old.py:1, note not-run"
    );
    assert_eq!(judged_by(&author, "main")["findings"][2]["command"], "cd shop");
}
