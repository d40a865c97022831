//! How Cursor is detected and wired.

use crate::agents::common::setup::{
    Instructions, PythonHarness, SHARED_INSTRUCTIONS, SHARED_SKILLS, Setup, UserSettings, Wiring,
};
use crate::protocol::event::Hook;

const EVENTS: &[(Hook, &str)] = &[
    (Hook::SessionStart, "sessionStart"),
    (Hook::Prompt, "beforeSubmitPrompt"),
    (Hook::BeforeTool, "preToolUse"),
    (Hook::AfterTool, "postToolUse"),
    (Hook::Compact, "preCompact"),
    (Hook::Stop, "stop"),
];

pub static SETUP: Setup = Setup {
    programs: &["cursor", "cursor-agent"],
    project_signs: &[".cursor", ".cursorrules"],
    user_settings: Some(UserSettings { path: ".cursor", variable: None, ghost_alice_file: None }),
    wiring: Some(Wiring {
        grouped: false,
        version: Some(1),
        ..Wiring::usual(".cursor/hooks.json", EVENTS)
    }),
    instructions: Instructions::Block(&[SHARED_INSTRUCTIONS]),
    skills_folder: Some(SHARED_SKILLS),
    next_steps: &["Open this folder as a trusted workspace."],
    limits: &["Its wiring follows the documentation and was not run against the real client."],
    python_harness: Some(PythonHarness {
        scripts_folder: ".cursor/hooks",
        settings_files: &[".cursor/settings.json"],
        instructions_file: ".cursorrules",
    }),
    ..Setup::BARE
};
