//! A call that the guards cannot judge is put to the user, with the limit that it met.

use super::guarded;
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::assert_contains;

fn many_files() -> String {
    String::from_iter((0..2_001).map(|number| format!(" f{number}")))
}

#[test]
fn a_limit_asks_and_is_named() {
    let sandbox = guarded();
    let claude = Agent::working(&sandbox, "claude");
    let gemini = Agent::working(&sandbox, "gemini");
    for (script, limit) in [
        (format!("echo {}", "a".repeat(2_200_000)), "over the 2 MB limit"),
        (format!("rm{} uv.lock", many_files()), "2,000 files"),
        (format!("cat{} .env", many_files()), "2,000 files"),
        (format!("{}git push -f", "env ".repeat(20)), "limit on depth"),
        (format!("rm {}", "{a,b}".repeat(11)), "expand beyond the limit"),
        (format!("{}rm a", "cd aaaa; ".repeat(300)), "limit on length"),
        ("echo 'open; git push -f".to_owned(), "could not be parsed"),
    ] {
        let asked = claude.shell(&script);
        assert_eq!(asked.decision().as_deref(), Some("ask"), "{limit}");
        assert_contains(&asked.0.stdout, limit);
        assert_contains(&gemini.shell(&script).denies(limit), "Nothing in this call was run. ");
    }
    let tested = sandbox.runtime(&["guard", "test", "rm 'uv.lock", "--json"]).success().json();
    assert_eq!(tested["decision"], "ask");
    assert_eq!(tested["limit"], "a part of it could not be parsed");
}

#[test]
fn a_limit_that_concerns_no_guard_asks_nobody() {
    let huge = format!("echo {}", "a".repeat(2_200_000));
    let sandbox = committed("guards: [{tool: drop}, {command: make, action: warn}]");
    let agent = Agent::working(&sandbox, "claude");
    agent.shell(&huge).is_silent();
    agent.ledger(&["--constraint", "a", "--forbid", "git commit"]);
    assert_eq!(agent.shell(&huge).decision().as_deref(), Some("ask"));

    let sandbox = committed("guards: [{command: git push -f}, {read: .env}]");
    let agent = Agent::working(&sandbox, "claude");
    for script in [
        format!("rm{}", many_files()),
        "cat a; ".repeat(3_000),
        "git commit -m 'it's done' && git push".to_owned(),
    ] {
        agent.shell(&script).is_silent();
    }
}

#[test]
fn a_long_script_is_judged_to_its_end() {
    let sandbox = guarded();
    let agent = Agent::working(&sandbox, "claude");
    let visits = (0..150).map(|number| format!("cd packages/p{number} && npm test && cd ../..\n"));
    let visits = String::from_iter(visits);
    agent.shell(&visits).is_silent();
    agent.shell(&format!("{visits}git push -f")).denies("Use --force-with-lease.");
    agent.shell(&format!("{visits}rm src/generated/api.ts")).denies("Run make gen.");

    let copies: String = (0..40).map(|number| format!(" docs/{number}")).collect();
    agent.shell(&format!("echo 'console.log(1)' | tee{copies} src/b.ts")).denies("Use the logger.");
}
