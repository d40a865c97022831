//! Edits of files that git ignores.

use super::calculator::*;
use super::state;
use crate::hooks::agent::Agent;
use crate::support::{assert_contains, expect_warnings};

#[test]
fn an_edit_that_a_hook_saw_voids_the_receipts_at_once_and_for_good() {
    let _warnings = expect_warnings(&["tests passed"]);
    let sandbox = project();
    let agent = Agent::working(&sandbox, "claude");
    let edits: [&dyn Fn(); 3] =
        [&|| drop(agent.edit(".env", "A=1")), &|| agent.runs("echo B=2 >> .env"), &|| {
            agent.runs("rm .env")
        }];
    agent.edit("notes.txt", "more");
    agent.stop("done");
    for (done, edit) in edits.iter().enumerate() {
        edit();
        assert_eq!(state(&sandbox), "stale");
        agent.stop("done");
        assert_eq!((state(&sandbox).as_str(), runs(&sandbox)), ("passed", (done + 2, 0)));
    }
}

#[test]
fn a_log_a_refused_edit_and_a_scrap_void_nothing() {
    let sandbox = project();
    sandbox.write(".env", "A=1").runtime(&["prove"]).success();
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("echo > out.log; echo > scrap.py; rm scrap.py");
    agent.ask_to_edit(".env");
    agent.stop("done").is_silent();
    assert_eq!(state(&sandbox), "passed");
}

#[test]
fn an_edit_of_a_dependency_or_of_a_hidden_judge_needs_review() {
    let _warnings = expect_warnings(&["which git ignores"]);
    for name in ["node_modules/a/index.js", "conftest.py", "tests/test_0.py", "local.sh"] {
        let sandbox = project();
        sandbox.script("printf 'conftest.py\\ntest_0.py\\nlocal.sh' >> .git/info/exclude; echo 'test -f local.sh || exit 0; . ./local.sh' >> suite");
        let agent = Agent::working(&sandbox, "claude");
        agent.edit(name, "patched=1");
        assert_contains(&agent.stop("done").notice(), name);
        assert_eq!(verdict(&sandbox), "needs-review");
    }
}
