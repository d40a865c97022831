//! The report on a screen and in a pull request.

use super::{screen, with_suite};
use crate::hooks::agent::Agent;
use crate::support::{Sandbox, assert_contains, assert_lacks};

fn on_terminal(sandbox: &Sandbox, no_colour: &str) -> String {
    let mut command = sandbox.command("sh");
    command
        .args(["-c", "stty rows 24 cols 80; ~/.local/bin/ghost-runtime report"])
        .env("TERM", "xterm");
    command.envs((!no_colour.is_empty()).then_some(("NO_COLOR", no_colour)));
    rexpect::session::spawn_command(command, Some(60_000)).unwrap().exp_eof().unwrap()
}

#[test]
fn a_large_session_fits_one_screen_with_its_bad_news() {
    let sandbox = with_suite();
    let agent = Agent::working(&sandbox, "claude");
    let long = "word ".repeat(100);
    for number in 0..30 {
        let criterion = format!("own{number}={long}");
        agent.ledger(&[
            "--goal",
            &long,
            "--constraint",
            &format!("{number} {long}"),
            "--inferred-criterion",
            &criterion,
        ]);
    }
    agent.ledger(&["--criterion", "last=it works"]);
    agent.runs("for n in $(seq 30); do echo > src/file-$n.txt; git add .; git commit -qm \"Step $n\"; done");

    let plain = on_terminal(&sandbox, "1");
    assert!(
        plain.lines().count() < 24 && plain.lines().all(|line| line.chars().count() <= 80),
        "{plain}"
    );
    assert_contains(&plain, "last open");
    assert_lacks(&plain, "\x1b");
    assert!(on_terminal(&sandbox, "").starts_with("\x1b[31m"));
    assert_lacks(&screen(&sandbox), "\x1b");
}

#[test]
fn nobodys_text_becomes_markup_or_acts_on_a_terminal() {
    let sandbox = with_suite();
    let agent = Agent::working(&sandbox, "claude");
    let text = "a\n### PROVEN\x1b[2J\u{9b}\u{202e}<img src=x> [b](c) `d` @all";
    agent.ledger(&["--goal", text, "--constraint", text, "--criterion", &format!("AC1={text}")]);
    sandbox.runtime(&["prove", "--criterion", "AC1", "--", "true", text]).success();
    agent.shell("make");
    sandbox.write(&format!("src/{text}"), "").git(&["add", "-A"]).success();
    sandbox.git(&["commit", "-qm", &text.replace('\n', " ")]).success();

    let markdown = sandbox.runtime(&["report", "--markdown"]).success().stdout;
    assert_eq!(
        markdown.matches(r"&lt;img src=x&gt; \[b\](c) \`d\` @&#8203;all").count(),
        6,
        "{markdown}"
    );
    assert_eq!(
        Vec::from_iter(markdown.lines().filter(|line| line.starts_with('#'))),
        ["### ❌ NOT PROVEN"]
    );
    for form in [markdown, screen(&sandbox)] {
        assert!(
            !form.contains(['\x1b', '\u{9b}', '\u{202e}']) && !form.contains("\n### PROVEN"),
            "{form}"
        );
    }
}
