//! Plays the agent's part by running the stored commands in its shell with sample payloads. The
//! gate must deny a command, allow the read, then allow the command, and lock again after a loss of
//! context.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ghost_runtime::agents::common::health::{Sample, SampleSession, Step};
use ghost_runtime::agents::live;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{files, limits, process, text};
use ghost_runtime::protocol::capabilities::Capabilities;
use ghost_runtime::protocol::event::Hook;
use serde_json::Value;

use super::install::WiredAgent;
use super::probe::{self, Probe, RULE_FILE, RULE_TEXT};
use super::report::{Finding, RUN_FIX, Status};
use crate::wiring::Entry;

const HOOK_TIME_LIMIT: Duration = Duration::from_secs(30);

struct Replay<'a> {
    wired: &'a WiredAgent<'a>,
    capabilities: &'static Capabilities,
    entries: Vec<&'a Entry>,
    shell: &'a Path,
    probe: Probe,
}

pub fn examine(wired: &WiredAgent, entries: &[Entry]) -> Vec<Finding> {
    let mut check = wired.check("replay");
    let Some(dialect) = wired.agent.dialect else { return check.faults() };
    let environment = wired.install.environment;
    let shells = wired.health.shells(environment);
    let Some(shell) = shells.iter().find_map(|name| environment.find_program(name.to_str()?))
    else {
        let name = shells.last().map(|name| name.display().to_string()).unwrap_or_default();
        let message =
            format!("not tried: {} runs hooks in {name}, which was not found", wired.agent.title);
        check.warn(message, "Put that shell on PATH.");
        return check.faults();
    };
    match Probe::new(wired, false) {
        Ok(probe) => {
            let (capabilities, entries) = (dialect.capabilities(), probe::runnable(wired, entries));
            if let Err(problem) =
                (Replay { wired, capabilities, entries, shell: &shell, probe }).play()
            {
                check.problem(Status::Fail, problem);
            }
        }
        Err(problem) => check.problem(Status::Warn, problem),
    }
    check.or_ok(format!("deny, read, allow and reset all work in {}", shell.display()))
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
        match self.wired.health.refusal(&reply) {
            Some(reason) if live::listed_files(reason).is_empty() => {
                Err(failure(format!("a refusal {when} named no file to read: {}", brief(reason))))
            }
            Some(_) => Ok(()),
            None => Err(failure(format!("a command was not refused {when}"))),
        }
    }

    fn expect_no_refusal(&self, step: Step, otherwise: &str) -> Result<()> {
        let reply = self.take(step)?;
        let refusal = self.wired.health.refusal(&reply);
        refusal.map_or(Ok(()), |reason| Err(failure(format!("{otherwise}: {}", brief(reason)))))
    }

    fn transcript(&self) -> PathBuf {
        self.probe.beside_project("transcript.jsonl")
    }

    /// Plays one step, and returns the hook's reply, or `Null` if there is none.
    fn take(&self, step: Step) -> Result<Value> {
        let project = &self.probe.project;
        let (rule_path, transcript) = (project.path(RULE_FILE), self.transcript());
        let sample = SampleSession {
            session: "doctor",
            folder: &project.root.to_string_lossy(),
            transcript: &transcript.to_string_lossy(),
            rule_path: &rule_path.to_string_lossy(),
            rule_text: RULE_TEXT,
            command: "mkdir probe",
        };
        match self.wired.health.sample(step, &sample) {
            Sample::Call(hook, payload) => self.call(hook, &payload),
            Sample::Record(line) => {
                files::append_private(&transcript, format!("{line}\n").as_bytes())
                    .map(|()| Value::Null)
            }
        }
    }

    fn call(&self, hook: Hook, payload: &Value) -> Result<Value> {
        let events = self.wired.wiring.events;
        let event = events.iter().find(|(it, _)| *it == hook).map_or(hook.name(), |(_, name)| name);
        let is_called = |entry: &&&Entry| entry.event == event && entry.matches_everything();
        let stored = self.entries.iter().find(is_called).and_then(|entry| entry.command());
        let stored = stored
            .ok_or_else(|| failure(format!("there is no intact {event} entry of ours to run")))?;

        let (command, input) = (self.shell_command(stored), payload.to_string().into_bytes());
        let limit = limits::COMMAND_OUTPUT_BYTES;
        let why = match process::run_with_input(command, Some(input), HOOK_TIME_LIMIT, limit) {
            Ok(finished) if finished.exit_code == Some(0) => {
                return Ok(serde_json::from_str(&finished.stdout).unwrap_or_default());
            }
            Ok(finished) => brief(&finished.stderr),
            Err(failure) => failure.to_string(),
        };
        Err(failure(format!("the {event} entry failed: {why}")))
    }

    /// The command that runs `stored` in the agent's shell. It gets the user's real home, since
    /// finding the runtime there is part of the test.
    fn shell_command(&self, stored: &str) -> std::process::Command {
        let (environment, root) = (self.wired.install.environment, &self.probe.project.root);
        let home = environment.home().unwrap_or_default();
        let mut command = live::bare_command(self.shell, environment, &home);
        let name = self.shell.file_stem().unwrap_or_default();
        if ["pwsh", "powershell"].iter().any(|it| name.eq_ignore_ascii_case(it)) {
            command.args(["-NoProfile", "-NonInteractive", "-Command", stored]);
        } else {
            command.args(["-c", stored]);
        }
        command.current_dir(root).envs(self.capabilities.project_variable.map(|name| (name, root)));
        command
    }
}

fn brief(output: &str) -> String {
    text::head(&text::one_line(output), 300).to_owned()
}
