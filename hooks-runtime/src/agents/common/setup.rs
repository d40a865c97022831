//! What the installer needs to know about an agent. Paths are relative to the project, with `/`.

use std::path::PathBuf;

use crate::base::environment::Environment;
use crate::project::{RUNTIME_COMMAND, STATE_ROOT};
use crate::protocol::event::Hook;

/// The timeout of every hook. It must never change, because agents tie the user's approval of a
/// hook to its timeout.
pub const TIMEOUT_SECONDS: u64 = 300;
/// The skill folder that most agents share.
pub const SHARED_SKILLS: &str = ".agents/skills";
pub const SHARED_INSTRUCTIONS: &str = "AGENTS.md";

pub struct Setup {
    /// Programs whose presence on `PATH` suggests that the agent is in use.
    pub programs: &'static [&'static str],
    /// Files and folders in a project that suggest the same.
    pub project_signs: &'static [&'static str],
    pub user_settings: Option<UserSettings>,
    pub wiring: Option<Wiring>,
    /// The other settings files that can turn our hooks off, in a project or in the home folder. Each
    /// comes with a word that such a setting holds.
    pub hook_switches: &'static [(&'static str, &'static str)],
    pub instructions: Instructions,
    pub skills_folder: Option<&'static str>,
    pub extras: &'static [Extra],
    /// What the user must still do after the install before the gate works.
    pub next_steps: &'static [&'static str],
    /// The limits to tell the user of after the install, such as where the gate stays off.
    pub limits: &'static [&'static str],
    pub python_harness: Option<PythonHarness>,
}

/// Where the agent keeps a user's own settings. We only ever read there.
pub struct UserSettings {
    /// Relative to the home folder.
    pub path: &'static str,
    /// The environment variable with which the user can move `path` elsewhere.
    pub variable: Option<&'static str>,
    /// The file under `path` where Ghost-ALICE puts its hooks.
    pub ghost_alice_file: Option<&'static str>,
}

/// The JSON file that tells the agent to call us.
pub struct Wiring {
    pub file: &'static str,
    /// Each hook, with the agent's name for its event.
    pub events: &'static [(Hook, &'static str)],
    /// Whether handlers sit in groups, `{"hooks": [handler]}`, or directly under their event.
    pub grouped: bool,
    /// The handler's key for its timeout, and [`TIMEOUT_SECONDS`] in the agent's unit.
    pub timeout: (&'static str, u64),
    /// The top-level `version` that the agent requires.
    pub version: Option<u64>,
    pub allows_comments: bool,
    pub allows_byte_order_mark: bool,
    /// The only top-level keys allowed, for an agent that drops a file with any other key.
    pub only_keys: Option<&'static [&'static str]>,
}

pub enum Instructions {
    None,
    /// A delimited block in the first of these files that the agent loads, and that takes the place of
    /// no file of the team's.
    Block(&'static [&'static str]),
    /// A file of our own that tells an agent without hooks how to follow the rules by itself.
    Advice {
        file: &'static str,
        front_matter: &'static str,
    },
}

/// Something more that the agent needs before it can meet the gates.
pub enum Extra {
    /// A string to add to the list that `keys` lead to in the wiring file.
    ListEntry { keys: &'static [&'static str], text: &'static str },
    /// A delimited block in a file with `#` comments.
    Lines { file: &'static str, lines: &'static str },
    /// A YAML list of files that the agent loads. The advice file and the tier 1 rule files are
    /// added to it.
    ReadList { file: &'static str, key: &'static str },
}

/// Where the Python harness put its files for this agent.
pub struct PythonHarness {
    pub scripts_folder: &'static str,
    /// The files that can hold the harness's hook entries, whether its wizard or a person put them
    /// there.
    pub settings_files: &'static [&'static str],
    pub instructions_file: &'static str,
}

impl Setup {
    /// The defaults that each agent's own setup departs from.
    pub const BARE: Self = Self {
        programs: &[],
        project_signs: &[],
        user_settings: None,
        wiring: None,
        hook_switches: &[],
        instructions: Instructions::None,
        skills_folder: None,
        extras: &[],
        next_steps: &[],
        limits: &[],
        python_harness: None,
    };

    /// The path of the user's own settings, which the agent's environment variable can override.
    pub fn user_settings_path(&self, environment: &Environment) -> Option<PathBuf> {
        let settings = self.user_settings.as_ref()?;
        match settings.variable.and_then(|variable| environment.get_os(variable)) {
            Some(moved) => Some(environment.resolve(&environment.working_dir, moved)),
            None => Some(environment.resolve(&environment.home()?, settings.path)),
        }
    }

    pub fn wiring_file(&self) -> Option<&'static str> {
        self.wiring.as_ref().map(|wiring| wiring.file)
    }
}

impl Wiring {
    /// The most common wiring: strict JSON, with groups of handlers and timeouts in seconds.
    pub const fn usual(file: &'static str, events: &'static [(Hook, &'static str)]) -> Self {
        Self {
            file,
            events,
            grouped: true,
            timeout: ("timeout", TIMEOUT_SECONDS),
            version: None,
            allows_comments: false,
            allows_byte_order_mark: true,
            only_keys: None,
        }
    }
}

/// Claude Code's event names, which other agents adopted. No compaction event is among them,
/// because Claude Code reports a compaction as a session start.
pub const COMMON_EVENTS: [(Hook, &str); 6] = [
    (Hook::SessionStart, "SessionStart"),
    (Hook::SubagentStart, "SubagentStart"),
    (Hook::Prompt, "UserPromptSubmit"),
    (Hook::BeforeTool, "PreToolUse"),
    (Hook::AfterTool, "PostToolUse"),
    (Hook::Stop, "Stop"),
];

pub const fn common_events_with_compaction(name: &str) -> [(Hook, &str); 7] {
    let [start, subagent, prompt, before_tool, after_tool, stop] = COMMON_EVENTS;
    [start, subagent, prompt, before_tool, after_tool, (Hook::Compact, name), stop]
}

/// The command that an agent stores. It is the same on every machine and in every version.
pub fn stored_command(agent: &str, hook: Hook) -> String {
    // Some agents refuse all work when a hook fails, as it does while the runtime is missing.
    // Session start alone may fail, so that the agent reports it once.
    let ending = if hook == Hook::SessionStart { "" } else { "; exit 0" };
    format!("{RUNTIME_COMMAND} hook {agent} {} --root {STATE_ROOT}{ending}", hook.name())
}
