//! Plays the agent's part by calling the runtime with sample payloads, in the way that the agent does. The
//! gate must deny a command, allow the read, then allow the command, and lock again after a loss of
//! context.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use ghost_runtime::agents::common::health::{Health, Sample, SampleSession, Step};
use ghost_runtime::agents::common::setup::{Entries, Scope};
use ghost_runtime::agents::live;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{files, limits, process, text};
use ghost_runtime::protocol::event::Hook;
use serde_json::Value;

use super::install::{Runnable, WiredAgent};
use super::probe::{Probe, RULE_FILE, RULE_TEXT, Rules};
use super::report::{Finding, RUN_FIX, Status};
use crate::install::runtime;
use crate::wiring::Entry;

const HOOK_TIME_LIMIT: Duration = Duration::from_secs(30);

/// One of the clients that run an agent's wiring.
struct Client {
    /// The last part of its check's id.
    topic: &'static str,
    title: &'static str,
    health: &'static dyn Health,
    project_variable: Option<&'static str>,
}

struct Replay<'a> {
    wired: &'a WiredAgent<'a>,
    client: &'a Client,
    runnable: &'a Runnable,
    /// The client's shell, or the runtime itself where a plugin calls it.
    program: &'a Path,
    probe: Probe,
}

pub fn examine(wired: &WiredAgent, runnable: &Runnable) -> Vec<Finding> {
    let own = Client {
        topic: "replay",
        title: wired.agent.title,
        health: wired.health,
        project_variable: wired
            .agent
            .dialect
            .and_then(|dialect| dialect.capabilities().project_variable),
    };
    let mut findings = replay(wired, &own, runnable);

    if let Some(guest) = wired.health.guest() {
        let client = Client {
            topic: guest.id,
            title: guest.title,
            health: guest.health,
            project_variable: None,
        };
        findings.extend(replay(wired, &client, runnable));
    }
    findings
}

fn replay(wired: &WiredAgent, client: &Client, runnable: &Runnable) -> Vec<Finding> {
    let mut check = wired.check(client.topic);
    let title = client.title;

    let environment = wired.install.environment;
    let shells = client.health.shells(environment);
    let program = match runnable {
        Runnable::Entries(..) => {
            shells.iter().find_map(|shell| environment.find_program(shell.to_str()?))
        }
        Runnable::Plugin(_) => Some(runtime::in_home(&wired.install.runtime_home())),
    };
    let Some(program) = program else {
        let name = shells.last().map_or("".into(), |shell| shell.to_string_lossy());
        let message = format!("not tried: {title} runs hooks in {name}, which was not found");
        check.warn(message, "Put that shell on PATH.");
        return check.faults();
    };
    if is_named(&program, &["cmd"]) {
        let message =
            format!("{title} would run hooks in cmd, which cannot find the runtime by `~`");
        check.fail(message, "Put PowerShell on PATH.");
        return check.faults();
    }

    match Probe::new(wired, Rules::File) {
        Ok(probe) => {
            let replay = Replay { wired, client, runnable, program: &program, probe };
            if let Err(problem) = replay.play() {
                check.problem(Status::Fail, problem);
            }
        }
        Err(problem) => check.problem(Status::Warn, problem),
    }
    let how = match runnable {
        Runnable::Entries(..) => format!("in {}", program.display()),
        Runnable::Plugin(_) => "for the calls that the plugin makes".to_owned(),
    };
    check.or_ok(format!("deny, read, allow and reset all work {how}, with requests like {title}'s"))
}

fn is_named(program: &Path, names: &[&str]) -> bool {
    let Some(stem) = program.file_stem() else { return false };
    names.iter().any(|name| stem.eq_ignore_ascii_case(name))
}

fn failure(cause: impl Into<String>) -> Problem {
    Problem::new(cause, RUN_FIX)
}

impl Replay<'_> {
    fn play(&self) -> Result<()> {
        files::write_private(&self.transcript(), b"")?;
        self.take(Step::Start)?;
        self.expect_refusal("before the rules were read")?;
        self.expect_no_refusal(Step::AskToRead, "reading the rules was refused")?;
        self.take(Step::FinishReading)?;
        self.expect_no_refusal(
            Step::TryCommand,
            "a command was refused after the rules were read",
        )?;
        self.take(Step::LoseContext)?;
        self.expect_refusal("after the context was lost")
    }

    fn expect_refusal(&self, when: &str) -> Result<()> {
        let reply = self.take(Step::TryCommand)?;
        match self.client.health.refusal(&reply) {
            Some(reason) if live::listed_files(reason).is_empty() => {
                Err(failure(format!("a refusal {when} named no file to read: {}", brief(reason))))
            }
            Some(_) => Ok(()),
            None => Err(failure(format!("a command was not refused {when}"))),
        }
    }

    fn expect_no_refusal(&self, step: Step, otherwise: &str) -> Result<()> {
        let reply = self.take(step)?;
        match self.client.health.refusal(&reply) {
            Some(reason) => Err(failure(format!("{otherwise}: {}", brief(reason)))),
            None => Ok(()),
        }
    }

    fn transcript(&self) -> PathBuf {
        self.probe.beside_project("transcript.jsonl")
    }

    /// Plays one step, and returns the hook's reply, or `Null` if there is none.
    fn take(&self, step: Step) -> Result<Value> {
        let project = &self.probe.project;
        let rule_path = project.path(RULE_FILE);
        let transcript = self.transcript();
        let sample = SampleSession {
            session: "doctor",
            folder: &project.root.to_string_lossy(),
            transcript: &transcript.to_string_lossy(),
            rule_path: &rule_path.to_string_lossy(),
            rule_text: RULE_TEXT,
            command: "mkdir probe",
        };
        match self.client.health.sample(step, &sample) {
            Sample::Call(hook, payload) => self.call(hook, &payload),
            Sample::Record(line) => {
                files::append_private(&transcript, format!("{line}\n").as_bytes())?;
                Ok(Value::Null)
            }
        }
    }

    /// Finding the runtime in the home folder is part of the test.
    fn call(&self, hook: Hook, payload: &Value) -> Result<Value> {
        let root = &self.probe.project.root;
        let home = self.wired.install.runtime_home();
        let mut command = live::bare_command(self.program, self.wired.install.environment, &home);
        command.current_dir(root);
        if let Some(variable) = self.client.project_variable {
            command.env(variable, root);
        }

        match self.runnable {
            Runnable::Entries(wiring, entries) => {
                let event = event_name(wiring, hook);
                let stored = stored_command(entries, event)?;
                if is_named(self.program, &["pwsh", "powershell"]) {
                    command.args(["-NoProfile", "-NonInteractive", "-Command", stored]);
                    run_entry(event, command, Some(payload))
                } else if wiring.appends_payload {
                    command.args(["-c", &format!("{stored} <<'END'\n{payload}\nEND")]);
                    run_entry(event, command, None)
                } else {
                    command.args(["-c", stored]);
                    run_entry(event, command, Some(payload))
                }
            }
            Runnable::Plugin(_) => {
                command.args(["hook", self.wired.agent.id, hook.name()]);
                command.args(Scope::Project.options());
                run_entry(hook.name(), command, Some(payload))
            }
        }
    }
}

/// The agent's name for the event.
fn event_name(wiring: &Entries, hook: Hook) -> &'static str {
    match wiring.events.iter().find(|(wired, _)| *wired == hook) {
        Some((_, event)) => event,
        None => hook.name(),
    }
}

fn stored_command<'a>(entries: &'a [Entry], event: &str) -> Result<&'a str> {
    let called = entries.iter().find(|entry| entry.event == event && entry.matches_everything());
    called
        .and_then(Entry::command)
        .ok_or_else(|| failure(format!("there is no intact {event} entry of ours to run")))
}

fn run_entry(event: &str, command: Command, input: Option<&Value>) -> Result<Value> {
    let input = input.map(|payload| payload.to_string().into_bytes());
    let ran =
        process::run_with_input(command, input, HOOK_TIME_LIMIT, limits::COMMAND_OUTPUT_BYTES);
    let why = match ran {
        Ok(finished) if finished.exit_code == Some(0) => {
            // A hook may print nothing, or plain text. Neither is a refusal.
            return Ok(serde_json::from_str(&finished.stdout).unwrap_or(Value::Null));
        }
        Ok(finished) => brief(&finished.stderr),
        Err(failure) => failure.to_string(),
    };
    Err(failure(format!("the {event} entry failed: {why}")))
}

fn brief(output: &str) -> String {
    text::head(&text::one_line(output), 300).to_owned()
}
