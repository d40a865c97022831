//! What counts as having read a rule.

use serde_json::{Value, json};

use super::agent::{Agent, listed};
use super::{HOOKED, LOCKED, RULES, gated};
use crate::support::assert_contains;

fn page(first: usize, count: usize) -> Value {
    json!({"type": "text", "file": {"startLine": first, "numLines": count, "totalLines": 5}})
}

#[test]
fn only_the_real_file_counts() {
    let sandbox = gated("");
    sandbox.write("sub/rules.md", RULES);
    for platform in HOOKED {
        let agent = Agent::started(&sandbox, platform);
        agent.read("sub/rules.md");
        assert!(agent.is_locked(), "{platform}");
        agent.read("sub/../rules.md");
        assert!(!agent.is_locked(), "{platform}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_the_file_counts_either_way_round() {
    let sandbox = gated("");
    std::os::unix::fs::symlink("rules.md", sandbox.path("link.md")).unwrap();
    let agent = Agent::started(&sandbox, "claude");
    agent.read("link.md");
    assert!(!agent.is_locked());

    sandbox.write("startup-config.yaml", super::ONE_RULE.replace("rules.md", "link.md"));
    agent.start("clear");
    agent.read("rules.md");
    assert!(!agent.is_locked());
}

#[cfg(windows)]
#[test]
fn letter_case_and_slashes_do_not_matter_on_windows() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    let path = sandbox.path("RULES.MD").display().to_string().replace('\\', "/");
    agent.read(path[..1].to_lowercase() + &path[1..]);
    assert!(!agent.is_locked());
}

#[test]
fn asking_failing_and_writing_earn_nothing() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    let input = json!({"file_path": sandbox.path("rules.md")});
    agent.before("Read", input.clone());
    agent.with("error", "denied").after("Read", input.clone(), page(1, 5));
    agent.after("Read", input.clone(), json!({"type": "file_unchanged", "file": {}}));
    agent.after("Write", input, page(1, 5));
    assert!(agent.is_locked());
}

#[test]
fn pages_add_up_and_the_denial_names_what_is_left() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "claude");
    let read =
        |first, count| agent.after("Read", json!({"file_path": "rules.md"}), page(first, count));
    for _ in 0..4 {
        read(1, 1);
    }
    read(4, 2);
    agent.shell("ls").denies("read lines 2-3");
    read(2, 2);
    assert!(!agent.is_locked());
}

#[test]
fn custom_credits_a_whole_read_when_it_is_asked_for() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "custom");
    agent.before("Read", json!({"file_path": "rules.md", "limit": 1}));
    agent.before("Read", json!({"file_path": "rules.md", "offset": 2}));
    assert!(agent.is_locked());
    agent.before("Read", json!({"file_path": "rules.md"}));
    assert!(!agent.is_locked());
}

#[test]
fn codex_is_credited_with_what_its_output_shows() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "codex");
    let ran = |command: &str, output: &str| {
        agent.after("Bash", json!({ "command": command }), output.into())
    };
    ran("cat rules.md", "cat: rules.md: Permission denied\n");
    ran("cat other.md", RULES);
    ran("cat rules.md", "Warning: truncated output\n\n# Rules\nline t…3 tokens truncated…four\n");
    agent.shell("touch x").denies("read lines 2-4");
    ran("cd sub && sed -n '2,2p' ../rules.md", "line two\n");
    ran("nl -ba rules.md | tail -n 2", "     3\tline three\n     4\tline four\n");
    assert!(!agent.is_locked());
}

#[test]
fn codex_may_only_read_while_locked() {
    let sandbox = gated("");
    let agent = Agent::started(&sandbox, "codex");
    for command in ["cat a | head -n 3", "cd sub && sed -n '1,9p' a", "Get-Content a"] {
        agent.shell(command).is_silent();
    }
    for command in ["sed -i d a", "sed -n 'w b' a", "cat a > b", "cat a; rm a"] {
        agent.shell(command).denies(LOCKED);
    }
}

#[test]
fn a_large_file_comes_with_each_agents_way_to_read_it() {
    let sandbox = gated("");
    let lines: Vec<_> =
        (1..=3000).map(|number| format!("rule {number}: keep the code tidy\n")).collect();
    sandbox.write("rules.md", lines.concat());
    for (platform, advice) in [
        ("claude", "`offset`"),
        ("codex", "sed -n"),
        ("gemini", "`start_line`"),
        ("copilot", "forceReadLargeFiles"),
    ] {
        assert_contains(&Agent::started(&sandbox, platform).shell("ls").denies(LOCKED), advice);
    }

    let gemini = Agent::new(&sandbox, "gemini");
    gemini.read("rules.md");
    assert!(gemini.is_locked(), "over 64 KiB the model gets less than the hook sees");
    for (first, page) in [(1, &lines[..1500]), (1501, &lines[1500..])] {
        let text = format!(
            "\nIMPORTANT: The file content has been truncated.\nStatus: Showing lines {first}-{} of 3001 total lines.\n\n\
             --- FILE CONTENT (truncated) ---\n{}",
            first + 1499,
            page.concat()
        );
        gemini.after("read_file", json!({"file_path": "rules.md"}), gemini.result(&text));
    }
    assert!(!gemini.is_locked());
}

#[test]
fn rule_files_count_however_they_were_saved() {
    let sandbox = gated("");
    let utf16: Vec<u8> =
        format!("\u{feff}{RULES}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let with_mark = format!("\u{feff}{}", RULES.replace('\n', "\r\n")).into_bytes();
    for (number, saved) in
        [utf16, with_mark, b"caf\xE9\nth\xE9\n".to_vec(), Vec::new()].iter().enumerate()
    {
        sandbox.write("rules.md", saved);
        let agent = Agent::new(&sandbox, "copilot").in_session(&format!("s{number}"));
        let file = listed(&agent.start("new").context()).remove(0);
        let shown = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).replace("\r\n", "\n");
        assert!(!shown.contains('\0'));
        agent.after("view", json!({ "path": file }), agent.result(&shown));
        assert!(!agent.is_locked(), "variant {number}");
    }
}

#[test]
fn text_that_the_agent_cuts_after_the_hook_saw_it_is_not_credited() {
    let sandbox = gated("");
    let text: String =
        (1..=1000).map(|line| format!("{line:04} {}\n", "\"x\"".repeat(10))).collect();
    sandbox.write("rules.md", &text);
    let codex = Agent::started(&sandbox, "codex");
    codex.read("rules.md");
    codex.shell("make").denies("-1000.");

    let claude = Agent::started(&sandbox, "claude");
    let file = json!({"content": &text[..text.len() - 9], "startLine": 1, "numLines": 1000, "truncatedByTokenCap": true});
    claude.after("Read", json!({"file_path": "rules.md"}), json!({"file": file}));
    claude.shell("make").denies("read lines 1000-1000");
}
