//! A project in each layout of checkouts that git has.

use std::path::{Path, PathBuf};

use ghost_runtime::base::checkout::Checkout;
use ghost_runtime::base::files::canonical;
use serde_json::json;

use super::agent::Agent;
use super::{ONE_RULE, RULES};
use crate::support::{Sandbox, assert_contains, expect_warnings, run, write_at};

const CONFIG: &str = "checks: [{name: mine, command: 'true'}]\nstop: {require_clean_repos: true}\n";
/// Each script makes the checkouts `first` and `second` of the repository `origin`.
const LAYOUTS: [&str; 5] = [
    "git clone -q origin first && git -C first worktree add -q ../second",
    "git clone -q --bare origin bare.git && git -C bare.git worktree add -q ../first && git -C bare.git worktree add -q ../second",
    "git clone -q --bare origin hub/.git && git -C hub worktree add -q ../first && git -C hub worktree add -q ../second",
    "git clone -q --separate-git-dir apart origin first && git -C first worktree add -q ../second",
    "git clone -q origin main && git -C main worktree add -q ../first && git -C first worktree add -q ../second",
];

/// The sandbox's project is `subfolder` of the first checkout. The second one's root is returned.
fn checked_out_twice(layout: &str, subfolder: &str) -> (Sandbox, PathBuf) {
    let mut sandbox = Sandbox::new().with_linked_runtime();
    let base = sandbox.base.clone();
    let in_checkout = |name: &str| base.join(name).join(subfolder).components().collect();
    sandbox.project = in_checkout("origin");
    sandbox.write("startup-config.yaml", format!("{ONE_RULE}{CONFIG}")).write("rules.md", RULES);
    let script = |script: &str| {
        run(sandbox.command("sh").args(["-c", script]).current_dir(&base), "").success();
    };
    script("git init -q origin");
    sandbox.setup(&["init", "--yes", "--platform", "claude,codex"]).success();
    sandbox.commit_all();
    script(layout);
    sandbox.project = in_checkout("first");
    (sandbox, base.join("second"))
}

fn on_each_layout(check: impl Fn(Sandbox, &Path, &str)) {
    for (layout, subfolder) in
        LAYOUTS.iter().flat_map(|layout| [(layout, ""), (layout, "apps/shop")])
    {
        println!("{layout}, in `{subfolder}`");
        let (sandbox, second) = checked_out_twice(layout, subfolder);
        check(sandbox, &second, subfolder);
    }
}

#[test]
fn git_agrees_on_which_repository_a_checkout_belongs_to() {
    on_each_layout(|sandbox, second, subfolder| {
        for folder in [sandbox.project.clone(), second.join(subfolder)] {
            let ask = |what| {
                let said =
                    run(sandbox.command("git").args(["rev-parse", what]).current_dir(&folder), "");
                canonical(&folder.join(said.success().stdout.trim()))
            };
            let root = ask("--show-toplevel");
            let common_dir = ask("--git-common-dir");
            let is_linked = ask("--git-dir") != common_dir;
            assert_eq!(Checkout::around(&folder), Some(Checkout { root, common_dir, is_linked }));
        }
    });
}

#[test]
fn approvals_hold_in_every_checkout_of_their_repository_and_in_no_other() {
    on_each_layout(|mut sandbox, second, subfolder| {
        let first = std::mem::replace(&mut sandbox.project, second.join(subfolder));
        {
            let _warnings = expect_warnings(&["is not approved"]);
            Agent::new(&sandbox, "codex").start("startup").says("STARTUP: 0 OK");
        }
        sandbox.setup(&["trust", "--yes", "--dir", first.to_str().unwrap()]).success();
        Agent::new(&sandbox, "codex").start("startup").says("STARTUP: 1 OK");
        sandbox.setup(&["uninstall", "--yes"]).success();
        sandbox.project = first;
        Agent::new(&sandbox, "codex").start("startup").says("STARTUP: 1 OK");
    });
}

#[test]
fn the_last_checkout_to_uninstall_withdraws_the_approvals() {
    let (sandbox, second) = checked_out_twice(LAYOUTS[0], "");
    let in_second = |command| sandbox.setup(&[command, "--yes", "--dir", second.to_str().unwrap()]);
    let approvals = || crate::support::files_under(&sandbox.home.join(".local/state")).len();
    sandbox.setup(&["uninstall", "--yes"]).success();
    let of_origin = approvals();
    in_second("trust").success();
    assert_eq!(approvals(), of_origin + 1);
    in_second("uninstall").success();
    assert_eq!(approvals(), of_origin);
}

#[test]
fn approvals_that_a_worktree_kept_under_its_own_name_still_hold() {
    let (sandbox, _) = checked_out_twice(LAYOUTS[1], "apps/shop");
    let digest = ghost_runtime::base::text::sha256_hex;
    let name =
        format!(".local/state/ghost-setup/{}.json", digest(sandbox.project.to_str().unwrap()));
    write_at(&sandbox.home.join(name), json!({"digests": [digest("true")]}).to_string());
    Agent::new(&sandbox, "codex").start("startup").says("STARTUP: 1 OK");
}

#[test]
fn an_agent_that_enters_another_checkout_is_judged_there_and_keeps_its_ledger() {
    on_each_layout(|sandbox, second, subfolder| {
        let agent = Agent::working(&sandbox, "claude");
        for (name, folder) in [("one", second.to_owned()), ("two", second.join(subfolder))] {
            let inside = agent.with("cwd", json!(folder));
            inside.prompt(name);
            inside.shell("touch a file").is_silent();
            write_at(&second.join(subfolder).join(name), "");
            inside.stop("done").denies(&format!("1 uncommitted files from this turn ({name})"));
        }
        // Nothing in a worktree names a main checkout whose git folder is kept apart from it.
        if !sandbox.base.join("apart").exists() {
            let mut ledger = sandbox.command(sandbox.runtime_path());
            ledger.args(["ledger", "--session-id", "s1", "--goal", "one ledger"]);
            run(ledger.current_dir(second.join(subfolder)), "").success();
            assert_contains(&agent.ledger(&[]).stdout, "one ledger");
        }
    });
}

#[test]
fn in_a_nested_repository_sessions_use_the_outer_install_and_the_installer_leaves_it() {
    let sandbox = Sandbox::repository().installed(&["--platform", "claude"]);
    sandbox.git(&["init", "-q", "vendor/lib"]).success();
    let nested = |program: &Path, line: &str| {
        run(
            sandbox.command(program).args(line.split(' ')).current_dir(sandbox.path("vendor/lib")),
            "",
        )
    };
    nested(&sandbox.runtime_path(), "backlog add outer").success();
    assert_contains(&sandbox.read("backlog.json"), "outer");
    let setup = Path::new(crate::support::SETUP);
    let outer = sandbox.project.to_str().unwrap();
    assert_contains(&nested(setup, "doctor").exits(1).stdout, &format!("the hooks of {outer}"));
    assert_contains(&nested(setup, "uninstall --purge --yes").success().stderr, "stays as it is");
    assert!(sandbox.path(".agent/install.json").exists());
}
