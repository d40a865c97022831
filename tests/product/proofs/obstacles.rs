//! A proof that cannot start never passes, and sends back only the agent that broke it.

use super::{state, with_proofs};
use crate::hooks::agent::Agent;
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings, write_script};

const NEEDS_PACKAGE: &str = "import absent_package\n";

fn project(keys: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = with_proofs(&format!("{{name: tests, {keys}}}"), "");
    sandbox.write(".gitignore", ".venv\n__pycache__\n.tmp\n");
    for (name, text) in files {
        sandbox.write(name, text);
    }
    sandbox.commit_all();
    sandbox
}

#[test]
fn the_user_hears_once_what_is_missing_and_no_turn_is_blocked() {
    let _warnings = expect_warnings(&["cannot start"]);
    let needs_package = [("check.py", NEEDS_PACKAGE), ("requirements.txt", "absent-package==1")];
    for (keys, files, wanted) in [
        ("command: no-such-program", &[][..], "`no-such-program` was not found. Install it"),
        ("command: 'true', cwd: gone", &[], "its `cwd` is not a folder"),
        ("command: python3 -S -m pytest", &[], "`pytest` is not installed. Run `python3 -m venv"),
        ("command: python3 check.py", &needs_package, "`absent_package` is not installed"),
        (
            "command: sh all",
            &[("all", "no-such-program; exit 2")],
            "`no-such-program` was not found",
        ),
    ] {
        let sandbox = project(keys, files);
        let agent = Agent::working(&sandbox, "claude");
        agent.edit("b.txt", "b");
        let reply = agent.stop("done");
        assert_eq!(reply.denial(), None, "{keys}");
        assert_contains(&reply.notice(), wanted);

        agent.prompt("Go on.");
        agent.edit("b.txt", "c");
        let reply = agent.stop("done");
        assert_eq!(reply.denial(), None, "{keys}");
        assert_contains(&reply.notice(), "tests still cannot start");
        assert_lacks(&reply.notice(), wanted);
        assert_eq!(state(&sandbox), "failed");
        assert_contains(&sandbox.runtime(&["report"]).stdout, "NOT PROVEN: tests cannot start");
        let proved = sandbox.runtime(&["prove"]).exits(1).stdout;
        assert!(proved.starts_with("tests cannot start: "), "{proved}");
    }
}

#[test]
fn an_agent_that_caused_it_is_sent_back_in_that_turn() {
    let _warnings = expect_warnings(&[
        "cannot start",
        "was allowed to stop after 1",
        "edited .venv/bin/pytest",
    ]);
    let files =
        [("all", "true"), ("check.py", ""), ("requirements.txt", "absent-package"), ("api/a", "")];
    for (keys, breaking) in [
        ("command: pytest", "mv .venv ../moved"),
        ("command: pytest", "rm .venv/bin/pytest"),
        ("command: sh all", "echo no-such-program > all"),
        ("command: ./all", "rm all"),
        ("command: python3 check.py", "echo import absent_package > check.py"),
        ("command: 'true', cwd: api", "rm -r api"),
    ] {
        let sandbox = project(keys, &files);
        sandbox.script("python3 -m venv --without-pip .venv; chmod +x all");
        sandbox.commit_all();
        write_script(&sandbox.path(".venv/bin/pytest"), "true");
        let agent = Agent::working(&sandbox, "claude");
        agent.runs(breaking);
        agent.edit("b.txt", "b");
        assert!(agent.stop("done").denial().is_some(), "{breaking}");
        assert_contains(&agent.stop("done").notice(), "tests cannot start");

        agent.prompt("Go on.");
        agent.edit("b.txt", "c");
        assert_eq!(agent.stop("done").denial(), None, "{breaking}");
    }
}

#[test]
fn a_module_that_is_yet_to_be_written_is_a_plain_failure() {
    let files = [("check.py", ""), ("pyproject.toml", "[project]\nname = 'absent-package'\n")];
    let sandbox = project("command: python3 check.py", &files);
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("check.py", NEEDS_PACKAGE);
    assert_lacks(&agent.stop("done").denies("No module named"), "cannot start");
}
