//! How Copilot is detected and wired.

use crate::agents::common::setup::{
    Entries, Instructions, SHARED_INSTRUCTIONS, SHARED_SKILLS, Setup, TIMEOUT_SECONDS,
    UserSettings, Version, Wiring,
};
use crate::protocol::event::Hook;

const EVENTS: &[(Hook, &str)] = &[
    (Hook::SessionStart, "sessionStart"),
    (Hook::Prompt, "userPromptSubmitted"),
    (Hook::BeforeTool, "preToolUse"),
    (Hook::AfterTool, "postToolUse"),
    (Hook::AfterTool, "postToolUseFailure"),
    (Hook::Compact, "preCompact"),
    (Hook::Stop, "agentStop"),
];

pub static SETUP: Setup = Setup {
    programs: &["copilot"],
    project_signs: &[".github/copilot-instructions.md", ".github/hooks"],
    user_settings: Some(UserSettings {
        variable: Some("COPILOT_HOME"),
        ..UserSettings::at(".copilot")
    }),
    wiring: Some(Wiring::Entries(Entries {
        grouped: false,
        timeout: ("timeoutSec", TIMEOUT_SECONDS),
        version: Some(Version::FIRST),
        allows_byte_order_mark: false,
        ..Entries::usual(".github/hooks/ghost-setup.json", EVENTS)
    })),
    hook_switches: &[
        (".github/copilot/settings.json", "disableAllHooks"),
        (".github/copilot/settings.local.json", "disableAllHooks"),
    ],
    instructions: Instructions::Block(&[SHARED_INSTRUCTIONS, "CLAUDE.md"]),
    skills_folder: Some(SHARED_SKILLS),
    next_steps: &["Start `copilot` here, and have it remember the folder as trusted."],
    limits: &["In a folder that is not trusted, `copilot -p` runs no hooks and does not say so."],
    ..Setup::BARE
};
