//! What the installer needs to know about an agent. Paths are relative to the project, with `/`.

use std::path::PathBuf;

use crate::base::environment::Environment;
use crate::project::{RUNTIME_COMMAND, STATE_ROOT};
use crate::protocol::event::Hook;

/// The timeout of every hook. It must never change, because agents tie the user's approval of a
/// hook to its timeout.
pub const TIMEOUT_SECONDS: u64 = 300;
/// The last argument of a call from wiring in the [`Scope::Personal`].
pub const PERSONAL_FLAG: &str = "--subfolders";
/// Every entry and every plugin of ours has these words in it.
pub const WIRING_MARK: &str = "ghost-runtime hook";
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
    /// `None` for an agent that finds the project's wiring from any folder below its root.
    pub subfolders: Option<PersonalFile>,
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

/// Where the agent keeps a user's own settings. Only `--subfolders` writes there.
pub struct UserSettings {
    /// Relative to the home folder.
    pub path: &'static str,
    /// The environment variable with which the user can move `path` elsewhere.
    pub variable: Option<&'static str>,
    /// That variable replaces the home folder above `path`, and not `path` itself.
    pub variable_names_home: bool,
    /// The file under `path` where Ghost-ALICE puts its hooks.
    pub ghost_alice_file: Option<&'static str>,
}

/// What tells the agent to call us.
pub enum Wiring {
    Entries(Entries),
    Plugin(Plugin),
}

/// Whose wiring it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// It is committed, and the agent loads it only in a project that the user trusts.
    Project,
    /// It is one user's, and acts only below the root of a checkout in which they asked for it.
    Personal,
}

/// The file of one user's from which an agent loads wiring when it is launched below the project's root.
#[derive(Clone, Copy)]
pub enum PersonalFile {
    InRepository {
        /// Relative to the root of the repository.
        file: &'static str,
        /// The line that makes git ignore it.
        ignore_line: &'static str,
        /// The keys that lead to its list of the other folders that the agent may read.
        readable_folders: &'static [&'static str],
    },
    /// Relative to [`UserSettings::path`].
    InUserSettings(&'static str),
}

/// A JavaScript file of our own, which passes the client's events to the runtime.
pub struct Plugin {
    pub file: &'static str,
    /// The part of the plugin that knows this client, by its name in `templates/plugins/`.
    pub template: &'static str,
    /// From this major version on, the client loads only a plugin that has this text.
    pub required_since: Option<(u64, &'static str)>,
}

/// A top-level key that gives the format of a settings file.
#[derive(Clone, Copy)]
pub struct Version {
    pub key: &'static str,
    pub number: u64,
    /// Where the key is optional, it goes only into an empty file. In any other it would keep the agent
    /// from migrating the user's older settings.
    pub is_required: bool,
}

/// Our commands in a JSON file that others write too.
pub struct Entries {
    pub file: &'static str,
    /// Each hook, with the agent's name for its event.
    pub events: &'static [(Hook, &'static str)],
    /// Whether handlers sit in groups, `{"hooks": [handler]}`, or directly under their event.
    pub grouped: bool,
    /// The handler's key for its timeout, and [`TIMEOUT_SECONDS`] in the agent's unit.
    pub timeout: (&'static str, u64),
    pub version: Option<Version>,
    /// On Unix the agent appends the payload to the command as a here-document, which reaches only the
    /// last command of a list.
    pub appends_payload: bool,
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
    /// One such string for each declared proof: `opening`, its name and `)`. A wildcard would let `prove -- COMMAND`
    /// run anything.
    EntryForEachProof { keys: &'static [&'static str], opening: &'static str },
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
        subfolders: None,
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
            Some(moved) => {
                let moved = environment.resolve(&environment.working_dir, moved);
                Some(if settings.variable_names_home { moved.join(settings.path) } else { moved })
            }
            None => Some(environment.resolve(&environment.home()?, settings.path)),
        }
    }

    pub fn wiring_file(&self) -> Option<&'static str> {
        self.wiring.as_ref().map(Wiring::file)
    }

    pub fn entries(&self) -> Option<&Entries> {
        if let Some(Wiring::Entries(entries)) = &self.wiring { Some(entries) } else { None }
    }

    pub fn plugin(&self) -> Option<&Plugin> {
        if let Some(Wiring::Plugin(plugin)) = &self.wiring { Some(plugin) } else { None }
    }
}

impl UserSettings {
    pub const fn at(path: &'static str) -> Self {
        Self { path, variable: None, variable_names_home: false, ghost_alice_file: None }
    }
}

impl Version {
    pub const FIRST: Self = Self { key: "version", number: 1, is_required: true };
}

impl Wiring {
    pub fn file(&self) -> &'static str {
        match self {
            Self::Entries(Entries { file, .. }) | Self::Plugin(Plugin { file, .. }) => file,
        }
    }
}

impl Entries {
    /// The command that the agent stores. It is the same on every machine and in every version.
    pub fn command(&self, agent: &str, hook: Hook, scope: Scope) -> String {
        // A hook fails while the runtime is missing, and then Gemini refuses every prompt and Copilot every tool. A
        // project's session start alone may fail, so that the agent reports it once.
        let may_fail =
            self.appends_payload || (hook == Hook::SessionStart && scope == Scope::Project);
        let ending = if may_fail { "" } else { "; exit 0" };
        let options = scope.options().join(" ");
        format!("{RUNTIME_COMMAND} hook {agent} {} {options}{ending}", hook.name())
    }

    /// The most common wiring: strict JSON, with groups of handlers and timeouts in seconds.
    pub const fn usual(file: &'static str, events: &'static [(Hook, &'static str)]) -> Self {
        Self {
            file,
            events,
            grouped: true,
            timeout: ("timeout", TIMEOUT_SECONDS),
            version: None,
            appends_payload: false,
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

/// Follows a tool in place of `PostToolUse` when the tool fails, as a command does with any exit code but 0.
pub const FAILURE_EVENT: &str = "PostToolUseFailure";

pub const COMMON_EVENTS_WITH_FAILURE: [(Hook, &str); 7] = {
    let [start, subagent, prompt, before_tool, after_tool, stop] = COMMON_EVENTS;
    [start, subagent, prompt, before_tool, after_tool, (Hook::AfterTool, FAILURE_EVENT), stop]
};

pub const fn common_events_with_compaction(name: &str) -> [(Hook, &str); 7] {
    let [start, subagent, prompt, before_tool, after_tool, stop] = COMMON_EVENTS;
    [start, subagent, prompt, before_tool, after_tool, (Hook::Compact, name), stop]
}

impl Scope {
    /// What follows the event's name in a call of the runtime, from a stored command or from a plugin.
    pub fn options(self) -> &'static [&'static str] {
        match self {
            Self::Project => &["--root", STATE_ROOT],
            Self::Personal => &["--root", STATE_ROOT, PERSONAL_FLAG],
        }
    }
}
