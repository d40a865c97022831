//! When the store cannot be written or read, that is said, and no loss passes as copied. The failure of each single
//! write is tried in the library's own tests.

use std::thread;

use super::store::objects;
use super::*;
use crate::support::{assert_contains, assert_lacks, files_under, write_at};

/// Root can write anywhere, but not below a file.
fn close_the_home(sandbox: &Sandbox) {
    write_at(&sandbox.stores(), "in the way");
}

#[test]
fn with_a_home_that_cannot_be_written_older_work_is_held_and_a_loss_is_still_named() {
    let _warnings = expect_warnings(&["no copy"]);
    let sandbox = with_older_work();
    close_the_home(&sandbox);
    let agent = in_turn(&sandbox, "codex");
    assert_contains(&agent.does("echo x > scrap").notice(), "no copy of uncommitted work is kept");

    agent.shell("git checkout -- .").denies("src/a.py");
    agent.shell("rm notes.txt").denies("No copy is kept of notes.txt");
    let own = agent.does("rm scrap");
    assert_eq!(own.denial(), None);
    assert_contains(&own.notice(), "no copy is kept of scrap");

    agent.does_unseen("rm notes.txt; git checkout -q src/a.py");
    let notice = agent.stop("done").notice();
    assert_contains(&notice, "work in notes.txt, src/a.py is gone; no copy is kept");
    assert_lacks(&notice, "brings it back");
    assert!(!agent.state_path("gate/undo").exists());
}

#[test]
fn without_a_copy_to_compare_with_a_change_is_never_proven_harmless() {
    let _warnings = expect_warnings(&["tests passed", "no copy", "could not be checked"]);
    let sandbox = with_older_work_under(WITH_PROOF);
    close_the_home(&sandbox);
    let agent = in_turn(&sandbox, "claude");
    agent.does("perl -pi -e 's/my notes/something that is longer/' notes.txt");
    assert_contains(&agent.stop("done").notice(), "could not be checked");
    assert_eq!(sandbox.verdict(), "needs-review");
}

#[test]
fn when_the_sessions_state_cannot_be_written_either_a_sweep_is_still_held() {
    let _warnings = expect_warnings(&["Not a directory"]);
    let sandbox = with_older_work();
    close_the_home(&sandbox);
    sandbox.script("rm -rf .tmp; echo 'in the way' > .tmp");
    let agent = Agent::new(&sandbox, "codex");
    agent.shell("rm -rf src").denies("src/a.py");
    assert_eq!(agent.shell("rm -rf lib").denial(), None);
}

#[test]
fn a_stop_that_cannot_save_its_state_still_names_the_loss() {
    let _warnings = expect_warnings(&["Not a directory", "is gone"]);
    let sandbox = with_older_work();
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("rm notes.txt");
    sandbox.script("rm -rf .tmp; echo 'in the way' > .tmp");
    assert_contains(&agent.stop("done").notice(), "work in notes.txt is gone");
}

#[test]
fn a_damaged_copy_is_never_restored_and_never_counts_as_stored() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = with_older_work();
    let agent = in_turn(&sandbox, "claude");
    agent.does("perl -e 1");
    for object in objects(&sandbox) {
        let damaged = fs::read_to_string(&object).unwrap().to_uppercase();
        fs::write(object, damaged).unwrap();
    }
    agent.does("rm src/a.py").says("A copy is kept");
    agent.does_unseen("rm notes.txt");

    let notice = agent.stop("done").notice();
    assert_contains(&notice, "work in notes.txt is gone; no copy is kept");
    assert_contains(&sandbox.undo(&["--yes"]).exits(1).stdout, "is damaged");
    assert!(!sandbox.path("notes.txt").exists());
    assert_contains(&sandbox.read("src/a.py"), "an edit");

    agent.prompt("next");
    agent.does_unseen("rm src/b.py");
    sandbox.undo(&["--yes"]).success();
    assert_contains(&sandbox.read("src/b.py"), "a staged edit");
}

#[test]
fn a_damaged_point_is_an_error_and_no_older_one_stands_in_for_it() {
    let _warnings = expect_warnings(&[".json: "]);
    let sandbox = with_older_work();
    let agent = in_turn(&sandbox, "claude");
    for script in ["echo first >> src/c.py", "echo second >> lib/clean.py"] {
        agent.prompt("next");
        agent.does(script);
        agent.stop("done");
    }
    let newest = format!("{}.json", id_of(&sandbox.points()[0]));
    let file =
        files_under(&sandbox.stores()).into_iter().find(|path| path.ends_with(&newest)).unwrap();
    let now = sandbox.tree();

    for (content, message) in
        [("{\"format\": 1, \"fi", "is damaged"), ("{\"format\": 2}", "a newer ghost-setup")]
    {
        fs::write(&file, content).unwrap();
        assert_contains(&sandbox.undo(&["--yes"]).exits(1).stderr, message);
        assert_contains(&sandbox.undo(&["list"]).success().stderr, &newest);
        assert_eq!(sandbox.tree(), now);
    }
    sandbox.undo(&[id_of(&sandbox.points()[0]), "--yes"]).success();
    assert_lacks(&sandbox.read("src/c.py"), "first\n");
}

#[test]
fn a_store_that_is_damaged_or_deleted_in_a_turn_gives_no_pass() {
    let _warnings =
        expect_warnings(&["tests passed", "could not be checked", "undo's copies", "is gone"]);
    for damage in [
        "rm -r \"$stores\"",
        "for f in \"$stores\"/*/running/*; do echo x > \"$f\"; done",
        "rm \"$stores\"/*/turns/*/*.json",
    ] {
        for has_later_call in [false, true] {
            let sandbox = with_older_work_under(WITH_PROOF);
            let agent = in_turn(&sandbox, "claude");
            agent.does_unseen("rm notes.txt");
            sandbox.script(&format!("stores=~/.local/state/ghost-setup/undo; {damage}"));
            if has_later_call {
                assert_eq!(
                    agent.shell("git reset --hard").decision().as_deref(),
                    Some("ask"),
                    "{damage}"
                );
            }
            assert_contains(&agent.stop("done").notice(), "could not be checked");
            assert_eq!(sandbox.verdict(), "needs-review", "{damage}");

            agent.prompt("next");
            agent.does_unseen("rm src/a.py");
            assert_contains(
                &agent.stop("done").notice(),
                "work in src/a.py is gone; \"ghost-runtime undo\"",
            );
        }
    }
}

#[test]
fn parallel_calls_and_sessions_each_get_one_whole_start() {
    let sandbox = with_older_work();
    let before = sandbox.tree();
    let agents: Vec<_> = (0..4)
        .map(|number| Agent::new(&sandbox, "claude").in_session(&format!("s{number}")))
        .collect();
    for agent in &agents {
        agent.start("startup");
    }
    thread::scope(|scope| {
        for agent in agents.iter().chain(&agents) {
            scope.spawn(|| agent.shell("./script").is_silent());
        }
    });
    let points = sandbox.points();
    assert_eq!(points.len(), agents.len());

    for point in points {
        sandbox.script("rm -r src notes.txt");
        sandbox.undo(&[id_of(&point), "--yes"]).success();
        assert_eq!(sandbox.tree(), before);
    }
}
