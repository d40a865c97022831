//! The team's own rules reach each client once, and delivery saves its request.

use ghost_runtime::agents::live::{Call, Reply, Request};
use serde_json::Value;

use super::harness::*;
use crate::support::{assert_contains, assert_lacks, files_under, write_script};

const FIRST_FOUR: &str = "claude,codex,gemini,copilot";

/// A project that had these files before `init`. In each, `$` stands for a mark that names the file.
fn adopting(client: &'static str, files: &[(&str, &str)], options: &[&str]) -> Trial {
    let trial = Trial::new(client);
    trial.sandbox.setup(&["uninstall", "--purge", "--yes"]).success();
    for (name, text) in files {
        trial.sandbox.write(name, text.replace('$', &mark(name)));
    }
    // Beside a lone CLAUDE.md, Codex's AGENTS.md would hide that file from the later clients.
    let agents = if FIRST_FOUR.split(',').any(|name| name == client) {
        FIRST_FOUR.to_owned()
    } else {
        format!("claude,gemini,{}", platform(client))
    };
    trial.sandbox.setup(&[&["init", "--yes", "--platform", &agents], options].concat()).success();
    trial.sandbox.commit_all();
    trial
}

fn mark(name: &str) -> String {
    format!("Heed-{}-well", name.replace(['/', '.'], "-"))
}

#[track_caller]
fn assert_each_came(times: usize, talk: &Talk, files: &[(&str, &str)]) {
    let text = all_text(talk.0.requests.last().unwrap());
    let counts = files
        .iter()
        .filter(|(_, content)| content.contains('$'))
        .map(|(name, _)| (*name, text.matches(&mark(name)).count()));
    assert_eq!(Vec::from_iter(counts.filter(|(_, count)| *count != times)), []);
}

const EVERY_KIND: [(&str, &str); 14] = [
    ("AGENTS.md", "$\n"),
    ("CLAUDE.md", "$\n\nSee @docs/one.md.\n"),
    ("GEMINI.md", "$\n\n@docs/three.md\n"),
    ("docs/one.md", "$\n\n@two.md\n"),
    ("docs/two.md", "$\n"),
    ("docs/three.md", "$\n\n@four.md\n"),
    ("docs/four.md", "$\n"),
    (".claude/rules/deep/a.md", "$\n"),
    ("QWEN.md", "$\n\n@docs/five.md\n"),
    ("docs/five.md", "$\n"),
    (".qwen/rules/deep/a.md", "$\n"),
    (".kilo/rules/a.md", "$\n"),
    (".cursor/rules/a.mdc", "---\nalwaysApply: true\n---\n$\n"),
    (".github/instructions/a.instructions.md", "---\napplyTo: '**'\n---\n$\n"),
];

on_clients!(each_rule_is_read_or_loaded_once);
fn each_rule_is_read_or_loaded_once(client: &'static str) {
    let trial = adopting(client, &EVERY_KIND, &["--no-deliver-rules"]);
    let talk = trial.run(through_the_gate([shell("mkdir worked")]));
    trial.assert_made(&["worked"], &["too-early"]);
    assert_each_came(1, &talk, &EVERY_KIND);
}

on_clients!(delivered_rules_come_once_and_cost_no_request);
fn delivered_rules_come_once_and_cost_no_request(client: &'static str) {
    let trial = adopting(client, &EVERY_KIND, &[]);
    let steps = [shell("mkdir at-once"), say("Done."), shell("mkdir resumed")];
    let talk = trial.converse(&[PROMPT, "Go on."], in_order(steps));
    trial.assert_made(&["at-once", "resumed"], &[]);
    for request in &talk.0.requests {
        let text = all_text(request);
        for (name, _) in EVERY_KIND {
            assert_eq!(text.matches(&mark(name)).count(), 1, "{name}");
        }
        assert_lacks(&text, "Read each file");
    }
}

const SCOPED: [(&str, &str); 8] = [
    ("CLAUDE.md", "$\n"),
    ("api/AGENTS.md", "$\n"),
    ("api/CLAUDE.md", "$\n\n@more.md\n"),
    ("api/more.md", "$\n"),
    (".cursor/rules/api.mdc", "---\nglobs: api/**\n---\n$\n"),
    ("api/GEMINI.md", "$\n"),
    (".claude/rules/api.md", "---\npaths:\n  - \"api/**\"\n---\n$\n"),
    (".github/instructions/api.instructions.md", "---\napplyTo: '**/*.txt'\n---\n$\n"),
];

on_clients!(rules_for_a_folder_come_once_before_it_is_changed);
fn rules_for_a_folder_come_once_before_it_is_changed(client: &'static str) {
    let trial = adopting(client, &SCOPED, &[]);
    trial.sandbox.write("api/a.txt", "a\n");
    let read = call(Call::Read(trial.sandbox.path("api/a.txt").to_str().unwrap().into()));
    let talk = trial.run([read, shell("echo b >> api/a.txt"), shell("echo c >> api/a.txt")]);
    assert_eq!(trial.sandbox.read("api/a.txt"), "a\nc\n");
    // On Codex a denial is repeated as added context, since the model's script may swallow it.
    assert_each_came(if client == "codex" { 2 } else { 1 }, &talk, &SCOPED[1..]);
}

on_clients!(a_file_that_the_client_falls_back_to_is_still_loaded: claude, codex);
fn a_file_that_the_client_falls_back_to_is_still_loaded(client: &'static str) {
    let for_codex = [
        ("CLAUDE.md", "$\n"),
        (".codex/config.toml", "project_doc_fallback_filenames = ['CLAUDE.md']\n"),
    ];
    let files: &[_] = if client == "claude" { &[(".claude/AGENTS.md", "$\n")] } else { &for_codex };
    let talk = adopting(client, files, &["--no-adopt"]).run([]);
    assert_each_came(1, &talk, files);
    assert_contains(&all_text(&talk.0.requests[0]), "## Session startup");
}

on_clients!(a_delivered_rule_is_sent_to_a_subagent_and_after_a_compaction: claude, codex, copilot, opencode, opencode2, kilo);
fn a_delivered_rule_is_sent_to_a_subagent_and_after_a_compaction(client: &'static str) {
    let files = [(".clinerules", "$\n")];
    let trial = adopting(client, &files, &[]);
    let mut parent = in_order(delegate(client));
    let mut subagent = in_order([shell("mkdir by-subagent")]);
    let is_parent = |request: &Request| request.text.contains(PROMPT);
    let talk = trial.converse(&[PROMPT], |request| {
        if is_parent(request) { parent(request) } else { subagent(request) }
    });
    trial.assert_made(&["by-subagent"], &[]);
    assert_contains(
        &talk.0.requests.iter().find(|request| !is_parent(request)).unwrap().text,
        &mark(".clinerules"),
    );

    let tokens = if client == "claude" { 990_000 } else { 600_000 };
    let fill = step(move |_| Reply { tokens, ..Reply::shell("echo filling") });
    let talk = trial.run([shell("echo one"), fill].into_iter().chain(["sleep 1"; 4].map(shell)));
    let last = &talk.0.requests.last().unwrap().text;
    assert_contains(last, ghost_runtime::agents::live::SUMMARY);
    assert_contains(last, &mark(".clinerules"));
}

on_clients!(a_rewind_to_before_the_reading_locks_the_gate_again: claude);
fn a_rewind_to_before_the_reading_locks_the_gate_again(client: &'static str) {
    for (kept_replies, is_locked) in [(1, true), (2, false)] {
        let mut trial = Trial::new(client);
        let steps = [
            say("Hello."),
            shell("mkdir too-early"),
            read_listed(),
            say("Read."),
            shell("mkdir one"),
            say("Made."),
        ];
        trial.converse(&["Hi.", PROMPT, "More."], in_order(steps));
        let transcripts = files_under(&trial.sandbox.home.join(".claude/projects"));
        let transcript = std::fs::read_to_string(
            transcripts
                .iter()
                .find(|file| file.extension().is_some_and(|extension| extension == "jsonl"))
                .unwrap(),
        )
        .unwrap();
        let records = transcript.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let mut replies = records.filter(|record| {
            record["type"] == "assistant" && record["message"]["content"][0]["type"] == "text"
        });
        let point = replies.nth(kept_replies - 1).unwrap();
        let rewind =
            format!("--resume {} --resume-session-at {}", point["sessionId"], point["uuid"]);
        let launcher = trial.sandbox.base.join("launcher");
        write_script(&launcher, &format!("exec '{}' {rewind} \"$@\"", trial.program.display()));
        trial.program = launcher;
        let talk = trial.run([shell("mkdir rewound")]);
        assert_eq!(talk.answer_to(0).contains(DENIAL), is_locked);
    }
}

on_clients!(an_agent_without_a_read_tool_is_given_the_text: claude);
fn an_agent_without_a_read_tool_is_given_the_text(client: &'static str) {
    let mut trial = Trial::new(client);
    trial.arguments = &["--tools=Bash"];
    let talk = trial.run(["mkdir worked"; 4].map(shell));
    trial.assert_made(&["worked"], &[]);
    assert_contains(talk.answer_to(2), "# Core rules");
}

on_clients!(the_briefing_comes_once: claude, codex, gemini, qwen, opencode, opencode2, kilo, pi);
fn the_briefing_comes_once(client: &'static str) {
    assert_eq!(Trial::new(client).run([]).0.requests[0].text.matches("STARTUP:").count(), 1);
}
