//! One folder per agent. Nothing outside this module knows an agent by name.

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
mod windsurf;

use common::dialect::Dialect;
use common::health::Health;
use common::setup::Setup;
use live::Client;

use crate::base::environment::Environment;

pub static ALL: [&Platform; 8] = [
    &claude::PLATFORM,
    &codex::PLATFORM,
    &gemini::PLATFORM,
    &copilot::PLATFORM,
    &cursor::PLATFORM,
    &custom::PLATFORM,
    &windsurf::PLATFORM,
    &aider::PLATFORM,
];

/// Chosen when nothing is detected.
pub static DEFAULT: &Platform = &claude::PLATFORM;
/// Always wired, and used by the commands that work without hooks.
pub static MANUAL: &Platform = &custom::PLATFORM;

pub struct Platform {
    /// As in `--platform` and the stored command.
    pub id: &'static str,
    pub title: &'static str,
    /// `None` for an agent without hooks, which gets advice and no enforcement.
    pub dialect: Option<&'static dyn Dialect>,
    pub setup: &'static Setup,
    /// `None` for an agent without hooks.
    pub health: Option<&'static dyn Health>,
    /// `None` for an agent that we cannot run headless.
    pub client: Option<&'static dyn Client>,
}

pub fn named(id: &str) -> Option<&'static Platform> {
    ALL.into_iter().find(|platform| platform.id == id)
}

/// The agents whose shell this process seems to run in, each with the session id it exports.
pub fn shell_sessions(environment: &Environment) -> Vec<(&'static Platform, &str)> {
    let session_of = |platform: &'static Platform| {
        Some((platform, environment.get(platform.dialect?.habits().shell_session_variable?)?))
    };
    ALL.into_iter().filter_map(session_of).collect()
}
