//! The questions of `init` and `uninstall`, answered with keys through a pseudo-terminal.

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};

use super::*;
use crate::support::{SETUP, assert_contains};

const ENTER: &str = "\r";
const DOWN: &str = "\x1b[B";
const ESCAPE: &str = "\x1b";
const CTRL_C: &str = "\x03";
const SHOW_CURSOR: &str = "\x1b[?25h";
const HIDE_CURSOR: &str = "\x1b[?25l";
/// Only a question that never comes waits this long.
const PATIENCE_MILLISECONDS: u64 = 60_000;
/// The last words that each question of `init` prints before it waits for a key.
const QUESTIONS: [&str; 5] =
    ["Others: qwen", "starter rules and skills", "rule sets and facts", ADOPTION, LAST];
const ADOPTION: &str = "send rules as text";
const LAST: &str = "Go ahead?";
/// This one comes before the last, when a proof is adopted.
const TRIAL: &str = "Try the proofs";

pub struct Terminal {
    session: PtySession,
    screen: String,
}

impl Terminal {
    /// Starts `ghost-setup` with no agent on `PATH`.
    pub fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut command = sandbox.command(SETUP);
        command.args(line.split(' ')).env_remove("PATH");
        Self::running(command)
    }

    fn running(mut command: std::process::Command) -> Self {
        command.env("TERM", "xterm").env("NO_COLOR", "1");
        let session = spawn_command(command, Some(PATIENCE_MILLISECONDS)).unwrap();
        Self { session, screen: String::new() }
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.screen += &(self.session.exp_string(text).unwrap() + text);
        self
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.session.send(keys).unwrap();
        self.session.flush().unwrap();
        self
    }

    /// Waits for the end, and returns all that was shown.
    #[track_caller]
    pub fn exits(&mut self, code: i32) -> String {
        let screen = format!("{}{}", self.screen, self.session.exp_eof().unwrap());
        let status = self.session.process().wait().unwrap();
        assert!(matches!(status, WaitStatus::Exited(_, it) if it == code), "{status:?}: {screen}");
        assert!(screen.rfind(SHOW_CURSOR) >= screen.rfind(HIDE_CURSOR), "the cursor stays hidden");
        screen
    }
}

fn recorded(sandbox: &Sandbox) -> Value {
    let record = sandbox.read_json(RECORD);
    serde_json::json!([record["platforms"], record["level"], record["store"]])
}

#[test]
fn enter_alone_takes_the_detected_agent_and_the_defaults() {
    let sandbox = sandbox();
    sandbox.write("GEMINI.md", "# Ours\n");
    let mut terminal = Terminal::start(&sandbox, "init");
    for question in QUESTIONS {
        terminal.wait_for(question);
        assert!(!sandbox.path(".agent").exists(), "something was written before the last answer");
        terminal.press(ENTER);
    }
    assert_contains(&terminal.exits(0), "Found Gemini CLI: GEMINI.md in this project");
    assert_eq!(recorded(&sandbox), serde_json::json!([["gemini"], 2, "yaml"]));
}

#[test]
fn each_answer_is_carried_out_and_an_empty_list_of_agents_is_asked_again() {
    let sandbox = sandbox();
    let mut terminal = Terminal::start(&sandbox, "init");
    terminal.wait_for(QUESTIONS[0]).press(" \r").wait_for("Select at least one");
    terminal.wait_for(QUESTIONS[0]).press(&[DOWN, " ", ENTER].concat());
    terminal.wait_for(QUESTIONS[1]).press(&[DOWN, DOWN, ENTER].concat());
    terminal.wait_for(QUESTIONS[2]).press(&[DOWN, ENTER].concat());
    terminal.wait_for(ADOPTION).press(ENTER);
    terminal.wait_for(LAST).press("y").exits(0);
    assert_eq!(recorded(&sandbox), serde_json::json!([["claude", "codex"], 4, "sqlite"]));
}

#[test]
fn the_list_of_agents_is_short_until_the_others_are_asked_for() {
    let sandbox = sandbox();
    sandbox.write(".pi/settings.json", "{}");
    let mut terminal = Terminal::start(&sandbox, "init --level 2 --store yaml");
    terminal.wait_for("[x] Pi").wait_for(QUESTIONS[0]);
    assert!(!terminal.screen.contains("OpenCode"), "{}", terminal.screen);
    terminal.press(&[&DOWN.repeat(6), " ", ENTER].concat()).wait_for("Aider (advice only");
    terminal.press(&[&DOWN.repeat(6), " ", ENTER].concat());
    terminal.wait_for(ADOPTION).press(ENTER).wait_for(LAST).press("y").exits(0);
    assert_eq!(recorded(&sandbox)[0], serde_json::json!(["opencode", "pi"]));
}

#[test]
fn what_a_flag_answers_is_not_asked() {
    let sandbox = sandbox();
    let mut terminal = Terminal::start(&sandbox, "init --platform copilot --store yaml");
    terminal
        .wait_for(QUESTIONS[1])
        .press(ENTER)
        .wait_for(ADOPTION)
        .press(ENTER)
        .wait_for(LAST)
        .press(ENTER)
        .exits(0);
    assert_eq!(recorded(&sandbox), serde_json::json!([["copilot"], 2, "yaml"]));
}

#[test]
fn escape_and_ctrl_c_at_any_question_change_nothing() {
    for (key, answered) in [ESCAPE, CTRL_C]
        .iter()
        .flat_map(|key| (0..QUESTIONS.len()).map(move |answered| (key, answered)))
    {
        let sandbox = sandbox();
        let mut terminal = Terminal::start(&sandbox, "init");
        for question in &QUESTIONS[..answered] {
            terminal.wait_for(question).press(ENTER);
        }
        let screen = terminal.wait_for(QUESTIONS[answered]).press(key).exits(1);
        assert_contains(&screen, "Nothing was changed.");
        assert_eq!(snapshot(&sandbox), BTreeMap::new());
    }
}

#[test]
fn what_is_ticked_is_adopted() {
    let sandbox = adoption::team_project();
    let line = "init --platform claude --level 2 --store yaml";
    let screen = Terminal::start(&sandbox, line).wait_for(ADOPTION).press(ESCAPE).exits(1);
    assert_contains(&screen, "1 line at the start");
    let mut terminal = Terminal::start(&sandbox, line);
    terminal
        .wait_for(ADOPTION)
        .press(&[DOWN, " ", DOWN, DOWN, " ", DOWN, " ", DOWN, " ", ENTER].concat());
    terminal.wait_for(TRIAL).press("n");
    terminal.wait_for(LAST).press("y").exits(0);
    assert_eq!(adoption::adopted(&sandbox), ("**/AGENTS.md".into(), "pnpm test".into(), 0, true));
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn the_trial_leaves_out_a_proof_that_cannot_start_and_keeps_one_that_fails() {
    let sandbox = Sandbox::repository();
    let recipes = "test:\n\texit 1\nlint:\n\tno-such-linter\ntypecheck:\n\ttrue\n";
    sandbox.write("Makefile", recipes).commit_all();
    let mut command = sandbox.command(SETUP);
    command.args(["init", "--platform", "claude", "--level", "2", "--store", "yaml"]);
    let mut terminal = Terminal::running(command);
    for question in [ADOPTION, TRIAL, LAST] {
        terminal.wait_for(question).press(ENTER);
    }
    let screen = terminal.exits(0);
    assert_contains(
        &screen,
        "lint cannot start, so it is left out: `no-such-linter` was not found",
    );
    assert_contains(&screen, "tests failed");

    let names: Vec<_> = loaded(&sandbox).proofs.into_iter().map(|proof| proof.name).collect();
    assert_eq!(names, ["tests", "types"]);
    assert_contains(&sandbox.runtime(&["prove", "types"]).stdout, "on these files already");
}

#[test]
fn uninstall_takes_enter_for_no() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    let before = snapshot(&sandbox);
    Terminal::start(&sandbox, "uninstall --purge").wait_for("Go ahead?").press(ENTER).exits(1);
    assert_eq!(snapshot(&sandbox), before);
    Terminal::start(&sandbox, "uninstall --purge").wait_for("Go ahead?").press("y").exits(0);
    assert_eq!(snapshot(&sandbox), BTreeMap::new());
}
