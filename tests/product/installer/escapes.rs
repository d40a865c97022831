//! Escape codes in outside text never reach the terminal.

use super::*;
use crate::support::{assert_contains, assert_lacks};

#[test]
fn keys_and_diffs_are_spelled_out_also_in_colour() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    let config = sandbox.read(CONFIG) + "\"a\\e[35m\\e]0;title\\a\\u009b2J\": 1\n";
    sandbox.write(CONFIG, config).write("rules/core-rules.md", "b\u{1b}[35m\u{1b}[2J\n");
    for (line, shown) in
        [("doctor", "title"), ("init", "title"), ("uninstall --purge --dry-run", "[2J")]
    {
        let ran = setup_with(&sandbox, line, &[("CLICOLOR_FORCE", Path::new("1"))]);
        let said = ran.stdout + &ran.stderr;
        assert_contains(&said, shown);
        for code in ["\u{1b}[35m", "\u{1b}[2J", "\u{1b}]", "\u{7}", "\u{9b}"] {
            assert_lacks(&said, code);
        }
    }
}

#[cfg(unix)]
#[test]
fn the_wizard_spells_out_the_names_of_folders_and_offers() {
    let mut sandbox = sandbox();
    sandbox.project = sandbox.base.join("a\u{1b}]0;title\u{7}");
    sandbox.write("b\u{1b}]0;title\u{7}/AGENTS.md", "A rule.\n");
    let mut terminal = wizard::Terminal::start(&sandbox, "init --level 2 --store yaml");
    for question in ["Others: qwen", "send rules as text", "Go ahead?"] {
        terminal.wait_for(question).press("\r");
    }
    let screen = terminal.exits(0);
    assert_contains(&screen, "title");
    assert_lacks(&screen, "\u{1b}]");
}
