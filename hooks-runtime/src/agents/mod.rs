//! One folder per agent. Nothing outside this module knows an agent by name.
//!
//! To add one:
//!
//! 1. Capture the client's payloads into `tests/fixtures/payloads/`. Find out how it treats a denial, added context, a
//!    failing hook and a missing program.
//! 2. Add a folder here. It says how to wire the client (`setup.rs`), how to speak to it (`dialect.rs`), which rules it
//!    loads itself (`rules.rs`), what turns its hooks off (`health.rs`), and how to run it (`live.rs`).
//! 3. Give each payload its exact reply in `tests/product/hooks/captured.rs`. Pin the client in `.ci/tools` and in its
//!    `versions.rs`, and name it in `tests/product/real_clients/mod.rs`, `.ci/run` and `.ci/choose`.

pub mod common;
pub mod live;
#[cfg(test)]
mod tests;

mod aider;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod custom;
mod gemini;
mod kilo;
mod opencode;
mod pi;
mod qwen;
mod windsurf;

use common::dialect::Dialect;
use common::health::Health;
use common::setup::Setup;
use common::versions::Versions;
use live::Driver;

use crate::base::environment::Environment;

pub static ALL: [&Agent; 12] = [
    &claude::AGENT,
    &codex::AGENT,
    &gemini::AGENT,
    &copilot::AGENT,
    &cursor::AGENT,
    &qwen::AGENT,
    &opencode::AGENT,
    &kilo::AGENT,
    &pi::AGENT,
    &custom::AGENT,
    &windsurf::AGENT,
    &aider::AGENT,
];

/// The agent that is set up when none is detected.
pub static DEFAULT: &Agent = &claude::AGENT;
/// The custom agent, which every install wires, and which the commands that work without hooks use.
pub static MANUAL: &Agent = &custom::AGENT;

/// The agents that run others' entries in a protocol that we have not measured, each with a variable that
/// it sets for hooks.
const STRANGERS: [(&str, &str); 2] =
    [("Devin", "DEVIN_PROJECT_DIR"), ("Grok Build", "GROK_HOOK_EVENT")];

pub struct Agent {
    /// The agent's name in `--platform` and in the stored command.
    pub id: &'static str,
    pub title: &'static str,
    /// `None` for an agent without hooks, which gets advice and no enforcement.
    pub dialect: Option<&'static dyn Dialect>,
    pub setup: &'static Setup,
    /// `None` for an agent of which no client was tried.
    pub versions: Option<&'static Versions>,
    /// `None` for an agent without hooks.
    pub health: Option<&'static dyn Health>,
    /// `None` for an agent that we cannot run headless.
    pub driver: Option<&'static dyn Driver>,
}

pub fn named(id: &str) -> Option<&'static Agent> {
    ALL.into_iter().find(|agent| agent.id == id)
}

/// The title of the unsupported agent that seems to have started this process.
pub fn stranger(environment: &Environment) -> Option<&'static str> {
    let (title, _) = STRANGERS.iter().find(|(_, variable)| environment.get(variable).is_some())?;
    Some(title)
}

/// The file in which each agent with hooks keeps them, relative to the project.
pub fn wiring_files() -> Vec<&'static str> {
    ALL.iter().filter_map(|agent| agent.setup.wiring_file()).collect()
}

pub fn hook_switches() -> Vec<(&'static str, &'static str)> {
    ALL.iter().flat_map(|agent| agent.setup.hook_switches).copied().collect()
}

/// The agents whose shell this process seems to run in, each with the session id it exports.
pub fn shell_sessions(environment: &Environment) -> Vec<(&'static Agent, &str)> {
    let mut sessions = Vec::new();
    for agent in ALL {
        if let Some(dialect) = agent.dialect
            && let Some(variable) = dialect.capabilities().shell_session_variable
            && let Some(session) = environment.get(variable)
        {
            sessions.push((agent, session));
        }
    }
    sessions
}
