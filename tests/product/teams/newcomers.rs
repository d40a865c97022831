//! Someone who lacks the runtime, or has only `ghost-setup`.

use std::fs;

use super::clone_of;
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{SETUP, Sandbox, assert_contains, assert_lacks, write_at};

#[test]
fn the_teams_command_is_shown_as_text_and_never_run() {
    let command = "touch ran; echo `a` $(b) @scope/x {{c}} <!-- ghost-setup:end -->";
    let origin = Sandbox::repository();
    origin.write("CLAUDE.md", "Ours\n");
    let origin = origin.installed(&["--platform", "claude,windsurf"]);
    let files = ["CLAUDE.md", ".windsurf/rules/ghost-setup.md"];
    for given in ["make tools", command] {
        origin.setup(&["init", "--yes", "--get-with", given]).success();
        origin.setup(&["upgrade", "--yes"]).success();
        assert_eq!(origin.read_json(".agent/install.json")["get_with"], given);
    }
    for text in files.map(|file| origin.read(file)) {
        assert_contains(&text, &format!("run `` {command} ``, and"));
        assert_lacks(&text, "make tools");
    }
    let clone = clone_of(&origin).installed(&[]);
    assert_eq!(clone.git(&["status", "--porcelain"]).stdout, "");
    clone.setup(&["doctor"]).success();
    clone.setup(&["uninstall", "--yes"]).success();
    assert_eq!(clone.read("CLAUDE.md"), "Ours\n");
    assert!(!origin.path("ran").exists() && !clone.path("ran").exists());

    assert_contains(
        &origin.setup(&["init", "--yes", "--get-with", "a\nb"]).exits(2).stderr,
        "one line",
    );
    origin.setup(&["init", "--yes", "--get-with", ""]).success();
    for file in files.into_iter().chain([".agent/install.json"]) {
        assert_lacks(&origin.read(file), "touch ran");
    }
}

#[test]
fn the_runtimes_commands_work_through_ghost_setup() {
    let sandbox = committed("proofs: [{name: tests, command: 'true'}]");
    Agent::working(&sandbox, "claude").ledger(&["--criterion", "AC1=it works"]).success();
    fs::remove_file(sandbox.runtime_path()).unwrap();
    let through = |words: &[&str]| sandbox.setup(&[&["runtime"], words].concat());
    assert_contains(&through(&["--version"]).success().stdout, "ghost-runtime ");
    assert_contains(&through(&["--help"]).success().stdout, "prove");
    assert_eq!(through(&["prove", "--json"]).success().json()["ok"], true);
    through(&["prove", "--criterion", "AC1", "--", "test", "-d", "--"]).exits(1);
    through(&["nonsense"]).exits(2);
}

#[test]
fn the_gates_take_both_spellings_for_the_same_command() {
    let sandbox = committed("guards: [{command: git tag}]");
    let agent = Agent::started(&sandbox, "claude");
    assert_eq!(agent.shell("ghost-setup runtime ledger --goal a").denial(), None);
    agent.shell("ghost-setup runtime prove").denies("Read the project's rules first");
    agent.shell("ghost-setup uninstall").denies("Read the project's rules first");
    agent.shell("ghost-setup runtime prove -- git tag v1").denies("GUARD");
    agent.shell("ghost-setup runtime show");
    assert!(!agent.is_locked());
    assert_eq!(agent.shell("ghost-setup runtime config set guards []").decision().unwrap(), "ask");
}

#[test]
fn a_link_into_a_python_environment_gives_way_to_a_copy() {
    let sandbox = Sandbox::new();
    let packaged = sandbox.home.join("venv/bin/ghost-runtime");
    write_at(&packaged, fs::read(SETUP).unwrap());
    write_at(&sandbox.home.join("venv/pyvenv.cfg"), "");
    sandbox.script("cd; chmod +x venv/bin/*; mkdir -p .local/bin; ln -s ../../venv/bin/ghost-runtime .local/bin");
    let sandbox = sandbox.after_init(&["--platform", "claude", "--no-deliver-rules"]);
    fs::remove_file(packaged).unwrap();
    assert!(Agent::started(&sandbox, "claude").is_locked());
}

#[test]
fn init_says_how_to_commit_the_files_that_git_ignores() {
    let sandbox = Sandbox::repository();
    sandbox.write(".gitignore", "*.json\n");
    let steps = sandbox
        .setup(&["init", "--yes", "--platform", "claude", "--json"])
        .success()
        .json()["next_steps"]
        .to_string();
    let command = steps.split('`').find(|span| span.starts_with("git add")).unwrap();
    sandbox.script(command);
    clone_of(&sandbox).setup(&["doctor", "--ci", "--strict"]).success();
}
