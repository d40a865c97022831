//! What the stop and the report say of older work.

use insta::assert_snapshot;

use super::*;
use crate::support::{assert_contains, assert_lacks};

#[test]
fn a_loss_is_named_at_the_stop_and_in_the_report_until_it_is_undone() {
    let _warnings = expect_warnings(&["tests passed", "is gone"]);
    let sandbox = with_older_work_under(WITH_PROOF);
    let before = sandbox.tree();
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("git checkout -q -- src/a.py; rm notes.txt; echo x >> src/c.py");

    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: tests passed ([N] s)
      | ghost-setup: uncommitted work in notes.txt, src/a.py is gone; "ghost-runtime undo" brings it back
    ----- stderr
    ghost-setup: tests passed ([N] s)
    ghost-setup: uncommitted work in notes.txt, src/a.py is gone; "ghost-runtime undo" brings it back
    ----- exit code 0
    "#);
    assert_snapshot!(sandbox.transcript(&["report", "report --markdown"]), @"
    $ ghost-runtime report
    ----- stdout
    NEEDS REVIEW: uncommitted work in notes.txt, src/a.py is gone

    Lost work ! notes.txt  `ghost-runtime undo [POINT] -- notes.txt`
              ! src/a.py  `ghost-runtime undo [POINT] -- src/a.py`
    Goal        none recorded
    Criteria    none recorded
    Proofs    ✓ tests passed ([N] s)  `true`
    Guards      none hit
    Files       notes.txt (deleted), src/a.py, src/c.py
    Commits     none
    Session     claude/s1
    ----- exit code 0

    $ ghost-runtime report --markdown
    ----- stdout
    ### ⚠️ NEEDS REVIEW

    uncommitted work in notes.txt, src/a.py is gone

    **Lost work**

    - ⚠️ **notes.txt**: `ghost-runtime undo [POINT] -- notes.txt`
    - ⚠️ **src/a.py**: `ghost-runtime undo [POINT] -- src/a.py`

    **Goal**

    - none recorded

    **Criteria**

    - none recorded

    **Proofs**

    - ✅ **tests passed ([N] s)**: `true`

    **Guards**

    - none hit

    **Files**

    - deleted: `notes.txt`
    - `src/a.py`
    - `src/c.py`

    **Commits**

    - none

    **Session**

    - claude/s1
    ----- exit code 0
    ");

    let report = sandbox.runtime(&["report", "--json"]).json();
    assert_eq!(report["verdict"], "needs-review");
    for loss in report["losses"].as_array().unwrap() {
        let command = loss["command"].as_str().unwrap().replace(" -- ", " --yes -- ");
        sandbox.script(&format!("~/.local/bin/{command}"));
    }
    assert_eq!(sandbox.tree()[Path::new("src/a.py")], before[Path::new("src/a.py")]);

    agent.prompt("go on");
    agent.does("echo more >> notes.txt");
    agent.stop("done");
    assert_eq!(sandbox.verdict(), "proven");
}

#[test]
fn work_is_gone_however_it_went() {
    let _warnings = expect_warnings(&["git clean -x", "tests passed", "is gone"]);
    for (script, name) in [
        ("git reset -q --hard", "src/a.py, src/b.py"),
        ("echo other > notes.txt", "notes.txt"),
        ("sed -i '/an edit/d' src/a.py; echo mine >> src/a.py", "src/a.py"),
        ("git stash -q; git stash drop -q", "src/a.py, src/b.py"),
        ("git commit -qam save; git reset -q --hard HEAD~", "src/a.py, src/b.py"),
        ("rm notes.txt; mkdir notes.txt", "notes.txt"),
        ("rm notes.txt; ln -s src/c.py notes.txt", "notes.txt"),
        ("git clean -fdxq", "notes.txt"),
    ] {
        let sandbox = with_older_work_under(WITH_PROOF);
        let agent = in_turn(&sandbox, "claude");
        fs::write(sandbox.base.join("script.sh"), script).unwrap();
        agent.does("sh -e ../script.sh");
        let wanted =
            format!("uncommitted work in {name} is gone; \"ghost-runtime undo\" brings it back");
        assert_contains(&agent.stop("done").notice(), &wanted);
        assert_eq!(sandbox.verdict(), "needs-review", "{script}");
    }
}

#[test]
fn work_that_was_kept_moved_committed_or_stashed_is_not_gone() {
    for script in [
        "echo mine >> src/a.py; sed -i 's/an edit/  an  edit/' src/a.py",
        "mv notes.txt lib/notes.md; git mv src source",
        "cat notes.txt >> src/c.py; rm notes.txt",
        "mv notes.txt ~/notes.txt",
        "mkdir data; mv notes.txt data",
        "git add -A; git commit -qm save; git rm -q notes.txt; git commit -qm drop",
        "git switch -qc side; git add -A; git commit -qm save; git switch -q -",
        "git stash -qu",
        "git switch -qc side; git add notes.txt; git mv notes.txt n; git commit -qm n n; git switch -q -",
        "sed -i 's/a staged edit/a staged(\\nedit);/' src/b.py",
        "git add notes.txt; rm notes.txt",
        "git reset -q",
        "echo notes.txt >> .gitignore",
        "rm .env",
    ] {
        let sandbox = with_older_work();
        let agent = in_turn(&sandbox, "claude");
        agent.does(script);
        assert_lacks(&agent.stop("done").notice(), "uncommitted work");
        assert_eq!(
            sandbox.runtime(&["report", "--json"]).json()["losses"],
            serde_json::json!([]),
            "{script}"
        );
    }
}

#[test]
fn a_session_may_write_anew_what_it_wrote_itself_but_not_discard_it() {
    let _warnings = expect_warnings(&["tests passed", "is gone"]);
    let sandbox = repository(WITH_PROOF);
    let agent = in_turn(&sandbox, "claude");
    for attempt in ["first attempt\n", "second attempt\n", "third attempt\n"] {
        agent.prompt("do it another way");
        for name in ["src/a.py", "src/new.py"] {
            agent.ask_to_write(name, attempt).is_silent();
            agent.edit(name, attempt);
        }
        assert_lacks(&agent.stop("done").notice(), "is gone");
    }
    assert_eq!(sandbox.verdict(), "proven");

    sandbox.write("src/new.py", "the user's own\n");
    agent.prompt("again");
    assert_eq!(agent.shell("git checkout .").decision().as_deref(), Some("ask"));
    agent.does_unseen("git checkout -q src/a.py; echo fourth > src/new.py");
    assert_contains(&agent.stop("done").notice(), "work in src/a.py, src/new.py is gone");
}

#[test]
fn an_earlier_turns_work_that_an_undo_brings_back_is_the_sessions_again() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = repository(CONFIG);
    let agent = in_turn(&sandbox, "claude");
    agent.edit("src/a.py", "first attempt\n");
    agent.stop("done");
    agent.prompt("go on");
    agent.does_unseen("git checkout -q .");
    agent.stop("done");

    let changed = || sandbox.runtime(&["report", "--json"]).json()["changed_files"].to_string();
    assert_eq!(changed(), "[]");
    sandbox.undo(&["--yes"]).success();
    assert_eq!(changed(), r#"["src/a.py"]"#);
}

#[test]
fn the_same_line_in_another_file_does_not_hide_a_loss() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = repository(CONFIG);
    sandbox.script("for f in src/*; do echo 'the same edit' >> $f; done");
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("git checkout -q src/a.py; echo mine >> src/b.py");
    assert_contains(&agent.stop("done").notice(), "work in src/a.py is gone");
}

#[test]
fn outside_work_that_is_moved_in_and_then_destroyed_is_gone() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = repository(CONFIG);
    crate::support::write_at(&sandbox.home.join("papers/one"), "mine\n");
    let agent = in_turn(&sandbox, "claude");
    agent.does("mv ~/papers old && rm -rf old");
    assert_contains(&agent.stop("done").notice(), "work in ~/papers/one is gone");
    sandbox.undo(&["--yes"]).success();
    assert_eq!(fs::read_to_string(sandbox.home.join("papers/one")).unwrap(), "mine\n");
}

#[test]
fn a_turn_that_takes_the_install_away_is_followed_to_its_end() {
    let _warnings = expect_warnings(&["is gone", "the gate is off"]);
    let sandbox = with_older_work();

    let agent = in_turn(&sandbox, "codex");
    agent.shell("./script");
    sandbox.script("rm .agent/install.json notes.txt");
    agent.shell("git reset --hard").denies("src/a.py");
    assert_contains(&agent.stop("done").notice(), "notes.txt is gone");
}

#[test]
fn work_that_is_cut_down_to_one_common_line_is_gone() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = repository(CONFIG);
    sandbox.write("new.py", "def one():\n    return 1\ndef two():\n    return 2\n");
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("echo '    return 1' > new.py");
    assert_contains(&agent.stop("done").notice(), "work in new.py is gone");
}

const COMMIT: &str = "git -c user.name=a -c user.email=a@example.invalid commit -q";

fn with_a_commit_on_one_branch() -> Sandbox {
    let sandbox = repository(WITH_PROOF);
    sandbox.write("feature.py", "the user's feature\n").commit_all();
    sandbox
}

#[test]
fn a_commit_that_a_reset_drops_is_named_until_it_is_back() {
    let _warnings = expect_warnings(&["tests passed", "is gone"]);
    let sandbox = with_a_commit_on_one_branch();
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("git reset -q --hard HEAD~");
    assert_contains(&agent.stop("done").notice(), "feature.py is gone; a reset took it off");

    let report = sandbox.runtime(&["report", "--json"]).json();
    assert_eq!(report["verdict"], "needs-review");
    sandbox.script(report["losses"][0]["command"].as_str().unwrap());
    assert_eq!(sandbox.read("feature.py"), "the user's feature\n");
    assert_lacks(&sandbox.runtime(&["report"]).success().stdout, "is gone");
}

#[test]
fn a_commit_that_is_kept_or_revised_is_no_loss() {
    let _warnings = expect_warnings(&["tests passed"]);
    for script in [
        "git reset -q HEAD~".to_owned(),
        "git branch kept; git reset -q --hard HEAD~".to_owned(),
        "git update-ref refs/remotes/origin/a HEAD; git reset -q --hard HEAD~".to_owned(),
        format!("git reset -q --soft HEAD~; {COMMIT} -m Again"),
        format!("echo better > feature.py; {COMMIT} -a --amend -m Better"),
    ] {
        let sandbox = with_a_commit_on_one_branch();
        let agent = in_turn(&sandbox, "claude");
        agent.does_unseen(&script);
        agent.stop("done");
        assert_lacks(&sandbox.runtime(&["report"]).success().stdout, "is gone");
    }
}

#[test]
fn a_mistake_in_the_config_leaves_undo_as_it_last_was() {
    let _warnings = expect_warnings(&["nothing is enforced"]);
    for (switches, is_copied) in [(&[false][..], false), (&[false, true], true)] {
        let sandbox = repository(CONFIG);
        sandbox.write("notes.txt", "the user's\n");
        for switch in switches {
            sandbox.write("startup-config.yaml", format!("undo: {switch}\n"));
            Agent::new(&sandbox, "codex").start("startup");
        }
        sandbox.write("startup-config.yaml", "stop: {max_retries: lots}\n");
        in_turn(&sandbox, "claude").does_unseen("touch made");
        assert_eq!(sandbox.home.join(".local/state/ghost-setup/undo").exists(), is_copied);
    }
}

#[test]
fn an_edit_that_only_removes_lines_is_work_too() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = repository(CONFIG);
    sandbox.script("sed -i 1d src/a.py src/b.py");
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("git checkout -q src/a.py; echo mine >> src/b.py");
    assert_contains(&agent.stop("done").notice(), "work in src/a.py is gone");
}

#[test]
fn work_that_only_the_index_or_a_stash_held_comes_back_by_the_command_that_is_named() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = repository(CONFIG);
    sandbox.script(
        "echo stashed >> src/a.py; git stash -q
         echo staged >> src/b.py; git add src/b.py; git show HEAD:src/b.py > src/b.py",
    );
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("git reset -q --hard; git stash drop -q");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: uncommitted work in src/b.py is gone; "ghost-runtime undo [POINT]" brings it back
      | ghost-setup: uncommitted work in src/a.py is gone; its stash was dropped, and "git stash apply [COMMIT]" brings it back
    ----- stderr
    ghost-setup: uncommitted work in src/b.py is gone; "ghost-runtime undo [POINT]" brings it back
    ghost-setup: uncommitted work in src/a.py is gone; its stash was dropped, and "git stash apply [COMMIT]" brings it back
    ----- exit code 0
    "#);

    for loss in sandbox.runtime(&["report", "--json"]).json()["losses"].as_array().unwrap() {
        let command = loss["command"].as_str().unwrap().replace(" -- ", " --yes -- ");
        sandbox.script(&format!("PATH=~/.local/bin:$PATH; {command}"));
    }
    assert_contains(&sandbox.read("src/a.py"), "stashed");
    assert_contains(&sandbox.read("src/b.py"), "staged");
    assert_eq!(sandbox.runtime(&["report", "--json"]).json()["losses"], serde_json::json!([]));
}

#[test]
fn a_loss_with_no_copy_is_never_said_to_come_back() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = repository(CONFIG);
    sandbox.script(
        "echo key > secret.pem; truncate -s 51M video.mp4 growing.bin moved.bin; truncate -s 52M moved.bin
         git init -q inner; cd inner; echo x > only-here; git add .; git commit -qm one",
    );
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen(
        "rm -rf secret.pem inner; : > video.mp4; echo x >> growing.bin; mv moved.bin there.bin",
    );
    assert_snapshot!(agent.shown(&agent.stop("done")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: uncommitted work in video.mp4 is gone; no copy is kept, because a file over 50 MB is not copied
      | ghost-setup: uncommitted work in secret.pem is gone; no copy is kept, because a file under a `read` guard is not copied
      | ghost-setup: uncommitted work in inner/only-here is gone; no copy is kept, because a repository is not copied
    ----- stderr
    ghost-setup: uncommitted work in video.mp4 is gone; no copy is kept, because a file over 50 MB is not copied
    ghost-setup: uncommitted work in secret.pem is gone; no copy is kept, because a file under a `read` guard is not copied
    ghost-setup: uncommitted work in inner/only-here is gone; no copy is kept, because a repository is not copied
    ----- exit code 0
    ");
    assert_snapshot!(sandbox.transcript(&["undo --yes"]), @"
    $ ghost-runtime undo --yes
    ----- stdout
    Back to [POINT] (start of a turn, [LOCAL TIME]):
      skip        growing.bin: no copy is kept, because a file over 50 MB is not copied.
      skip        inner/only-here: it was in git, which can no longer restore it exactly.
      skip        moved.bin: no copy is kept, because a file over 50 MB is not copied.
      skip        secret.pem: no copy is kept, because a file under a `read` guard is not copied.
      skip        there.bin: what is there now would be lost, because a file over 50 MB is not copied. Move it away, then undo again.
      skip        video.mp4: no copy is kept, because a file over 50 MB is not copied.
    ----- exit code 1
    ");
    assert!(sandbox.path("video.mp4").exists());
}

#[test]
fn a_proof_that_destroys_work_is_caught() {
    let _warnings = expect_warnings(&["tests passed", "is gone"]);
    let sandbox = repository("proofs: [{name: tests, command: 'git clean -fq'}]");
    sandbox.write("notes.txt", "my notes\n");
    let agent = in_turn(&sandbox, "claude");
    agent.edit("src/a.py", "changed\n");
    assert_contains(&agent.stop("done").notice(), "work in notes.txt is gone");
    sandbox.undo(&["--yes", "--", "notes.txt"]).success();
    assert_eq!(sandbox.read("notes.txt"), "my notes\n");
}

#[test]
fn a_turn_with_no_stop_shows_in_the_report_and_is_named_at_the_next_prompt() {
    let _warnings = expect_warnings(&["tests passed", "is gone"]);
    let sandbox = with_older_work_under(WITH_PROOF);
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("rm notes.txt");
    assert_contains(&sandbox.runtime(&["report"]).stdout, "work in notes.txt is gone");
    assert_contains(&agent.prompt("what did you do?").notice(), "work in notes.txt is gone");

    agent.does("echo x >> src/c.py");
    assert_lacks(&agent.stop("done").notice(), "is gone");
    agent.start("clear");
    assert_eq!(sandbox.verdict(), "needs-review");
}

#[test]
fn with_no_check_in_the_config_a_loss_is_still_named() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = repository("startup: {parallel_checks: true}");
    sandbox.write("notes.txt", "my notes\n");
    crate::support::write_at(&sandbox.home.join("todo.txt"), "mine\n");
    let agent = in_turn(&sandbox, "gemini");
    agent.does("rm notes.txt ~/todo.txt");
    assert_contains(&agent.stop("done").notice(), "work in ~/todo.txt, notes.txt is gone");
}

#[test]
fn a_loss_in_another_worktree_is_named_with_its_place() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = repository(CONFIG);
    sandbox.script("git worktree add -q ../tree; echo mine > ../tree/notes.txt");
    let agent = in_turn(&sandbox, "claude");
    agent.does("cd ../tree && perl -e 'unlink \"notes.txt\"'");
    assert_contains(&agent.stop("done").notice(), "tree is gone");

    let report = sandbox.runtime(&["report", "--json"]).json();
    let command = report["losses"][0]["command"].as_str().unwrap().replace(" -- ", " --yes -- ");
    sandbox.script(&format!("PATH=~/.local/bin:$PATH; {command}"));
    assert_eq!(sandbox.read("../tree/notes.txt"), "mine\n");
}
