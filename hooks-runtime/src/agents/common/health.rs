//! What `doctor` needs to know about an agent: why it would not call us, and how it calls.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::setup::Setup;
use crate::base::environment::Environment;
use crate::base::{files, limits};
use crate::project::Project;
use crate::protocol::event::Hook;
use crate::settings::document::require_few_values;

pub trait Health: Sync {
    /// The flaws that the agent would find in its parsed wiring file, in our entries or anyone's.
    fn flaws(&self, _settings: &Value) -> Vec<Flaw> {
        Vec::new()
    }

    /// What keeps the agent from running the hooks even when its wiring file has no flaws.
    fn obstacles(&self, _site: &Site) -> Vec<Obstacle> {
        Vec::new()
    }

    /// The other files whose hooks the agent runs in this project.
    fn other_hook_files(&self, _site: &Site) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What the user must do when other people's entries in the wiring file change their positions.
    fn after_entries_moved(&self) -> Option<&'static str> {
        None
    }

    /// Another client that runs this agent's entries in a protocol of its own.
    fn guest(&self) -> Option<Guest> {
        None
    }

    /// The shells in which the agent runs a stored command, in order of preference.
    fn shells(&self, _environment: &Environment) -> Vec<PathBuf> {
        usual_shells("/bin/sh")
    }

    /// What the agent would send or record at `step` of a made-up session, for `doctor` to replay.
    fn sample(&self, step: Step, sample: &SampleSession) -> Sample;

    /// The reason in a before-tool reply, if this agent would take the reply as a refusal.
    fn refusal<'a>(&self, reply: &'a Value) -> Option<&'a str> {
        let output = &reply["hookSpecificOutput"];
        if output["hookEventName"] != "PreToolUse" || output["permissionDecision"] != "deny" {
            return None;
        }
        output["permissionDecisionReason"].as_str()
    }
}

pub struct Guest {
    /// The last part of its check's id.
    pub id: &'static str,
    pub title: &'static str,
    pub health: &'static dyn Health,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw {
    /// The path to the flawed value, such as `hooks.Stop[0].hooks[1].timeout`.
    pub key: String,
    /// What the value should be, in words that complete "must be …".
    pub expected: &'static str,
    /// Whether the flaw makes the agent drop our hooks too, and not just the flawed entry.
    pub fatal: bool,
}

pub struct Site<'a> {
    pub project: &'a Project,
    pub environment: &'a Environment,
    /// Tells our commands from other people's.
    pub is_ours: &'a dyn Fn(&str) -> bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    pub file: PathBuf,
    pub cause: String,
    pub fix: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ObstacleKind {
    SwitchedOff,
    /// The user has yet to give an approval that only they can give.
    Untrusted,
}

impl Obstacle {
    pub(in crate::agents) fn switched_off(file: &Path, setting: &str) -> Self {
        Self {
            kind: ObstacleKind::SwitchedOff,
            file: file.to_owned(),
            cause: format!("`{setting}` switches the hooks off"),
            fix: "Remove that setting.".to_owned(),
        }
    }

    pub(in crate::agents) fn untrusted(file: &Path, cause: impl Into<String>, fix: &str) -> Self {
        Self {
            kind: ObstacleKind::Untrusted,
            file: file.to_owned(),
            cause: cause.into(),
            fix: fix.to_owned(),
        }
    }
}

impl Site<'_> {
    /// Without a home folder this is the empty path.
    pub(in crate::agents) fn user_folder(&self, setup: &Setup) -> PathBuf {
        setup.user_settings_path(self.environment).unwrap_or_default()
    }

    pub(in crate::agents) fn path_in(&self, variable: &str) -> Option<PathBuf> {
        let path = self.environment.get_os(variable)?;
        Some(self.environment.resolve(&self.environment.working_dir, path))
    }

    /// An obstacle for each of these variables that is on in the environment of `doctor` itself.
    pub(in crate::agents) fn switched_off_by(&self, variables: &[&str]) -> Vec<Obstacle> {
        let mut obstacles = Vec::new();
        for name in variables {
            if self.environment.get(name).is_some_and(is_on) {
                obstacles.push(Obstacle {
                    fix: format!("Run `unset {name}`."),
                    ..Obstacle::switched_off("the environment".as_ref(), name)
                });
            }
        }
        obstacles
    }

    /// Without a home folder this is the empty path.
    pub(in crate::agents) fn home(&self) -> PathBuf {
        self.environment.home().unwrap_or_default()
    }

    /// Whether `folder`, a path from the agent's own settings, is the project's root or above it.
    pub(in crate::agents) fn lies_in(&self, folder: impl AsRef<Path>) -> bool {
        let folder = folder.as_ref();
        folder.is_absolute() && self.project.root.starts_with(files::canonical(folder))
    }
}

/// Whether a client takes this value of an environment variable for "yes".
pub(in crate::agents) fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].iter().any(|word| value.trim().eq_ignore_ascii_case(word))
}

/// The folder in which an administrator keeps a client's settings, on each system.
pub(in crate::agents) struct SystemFolder {
    pub linux: &'static str,
    pub macos: &'static str,
    pub windows: &'static str,
}

impl SystemFolder {
    pub fn path(&self) -> PathBuf {
        PathBuf::from(match std::env::consts::OS {
            "macos" => self.macos,
            "windows" => self.windows,
            _ => self.linux,
        })
    }
}

/// The JSON files in `folder`, in the order of their names.
pub(in crate::agents) fn json_files(folder: &Path) -> Vec<PathBuf> {
    files::named_in(folder, |name| name.ends_with(".json"))
}

/// The settings file that makes the boolean at `pointer` equal `value`, if any does. `layers` is in
/// order of precedence, so only the first file that sets the boolean counts.
pub(in crate::agents) fn file_that_sets<'a>(
    layers: &'a [PathBuf],
    pointer: &str,
    value: bool,
) -> Option<&'a Path> {
    for file in layers {
        if let Some(decided) = read_settings(file).pointer(pointer).and_then(Value::as_bool) {
            return (decided == value).then_some(file.as_path());
        }
    }
    None
}

/// Reads one of an agent's own files, in TOML or in JSON with comments. A file that is missing or
/// damaged gives `Null`.
pub fn read_settings(path: &Path) -> Value {
    parse_settings(path).unwrap_or(Value::Null)
}

fn parse_settings(path: &Path) -> Option<Value> {
    let Ok(Some(bytes)) = files::read_bytes(path, limits::STATE_BYTES) else { return None };
    let text = files::decode(path, bytes).ok()?;
    if path.extension().is_some_and(|extension| extension == "toml") {
        return toml::from_str(&text).ok();
    }
    if let Ok(plain) = serde_json::from_str(&text) {
        return Some(plain);
    }

    require_few_values(path, &text).ok()?;
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default());
    parsed.ok()?.value.map(Value::from)
}

pub(in crate::agents) fn usual_shells(on_unix: &str) -> Vec<PathBuf> {
    if cfg!(windows) { vec!["pwsh".into(), "powershell".into()] } else { vec![on_unix.into()] }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Start,
    TryCommand,
    AskToRead,
    FinishReading,
    LoseContext,
}

pub enum Sample {
    Call(Hook, Value),
    /// The agent calls no hook, and only appends this line to its transcript.
    Record(&'static str),
}

/// A made-up session, in which one rule file is to be read.
pub struct SampleSession<'a> {
    pub session: &'a str,
    pub folder: &'a str,
    pub transcript: &'a str,
    pub rule_path: &'a str,
    pub rule_text: &'a str,
    /// A shell command that a locked gate refuses.
    pub command: &'a str,
}

/// The tool call with which an agent reads the rule file of a [`SampleSession`].
pub(in crate::agents) struct SampleRead {
    pub tool: &'static str,
    pub input: Value,
    pub response: Value,
}

impl SampleSession<'_> {
    /// Adds to `fields` the ones that most agents send with every event.
    pub(in crate::agents) fn payload(&self, mut fields: Value) -> Value {
        fields["session_id"] = self.session.into();
        fields["cwd"] = self.folder.into();
        fields["transcript_path"] = self.transcript.into();
        fields
    }

    /// The hook call for `step` in the protocol that Claude Code defined. `shell` names the agent's shell
    /// tool.
    pub(in crate::agents) fn standard(&self, step: Step, shell: &str, read: SampleRead) -> Sample {
        let SampleRead { tool, input, response } = read;
        let (hook, fields) = match step {
            Step::Start => (Hook::SessionStart, json!({"source": "startup"})),
            Step::TryCommand => (
                Hook::BeforeTool,
                json!({"tool_name": shell, "tool_input": {"command": self.command}}),
            ),
            Step::AskToRead => (Hook::BeforeTool, json!({"tool_name": tool, "tool_input": input})),
            Step::FinishReading => (
                Hook::AfterTool,
                json!({"tool_name": tool, "tool_input": input, "tool_response": response}),
            ),
            Step::LoseContext => (Hook::SessionStart, json!({"source": "compact"})),
        };
        Sample::Call(hook, self.payload(fields))
    }

    /// A call of Claude Code's `Read`.
    pub(in crate::agents) fn standard_read(&self) -> SampleRead {
        let lines = self.rule_text.split('\n').count();
        let file = json!({
            "filePath": self.rule_path, "content": self.rule_text,
            "startLine": 1, "numLines": lines, "totalLines": lines,
        });
        SampleRead {
            tool: "Read",
            input: json!({"file_path": self.rule_path}),
            response: json!({"type": "text", "file": file}),
        }
    }
}
