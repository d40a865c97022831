//! How Cursor is detected and wired.

use crate::agents::common::setup::{
    Entries, Instructions, PythonHarness, SHARED_INSTRUCTIONS, SHARED_SKILLS, Setup, UserSettings,
    Version, Wiring,
};
use crate::protocol::event::Hook;

const EVENTS: &[(Hook, &str)] = &[
    (Hook::SessionStart, "sessionStart"),
    (Hook::Prompt, "beforeSubmitPrompt"),
    (Hook::BeforeTool, "preToolUse"),
    (Hook::AfterTool, "postToolUse"),
    (Hook::AfterTool, "postToolUseFailure"),
    (Hook::Compact, "preCompact"),
    (Hook::Stop, "stop"),
];

pub static SETUP: Setup = Setup {
    programs: &["cursor", "cursor-agent"],
    project_signs: &[".cursor", ".cursorrules"],
    user_settings: Some(UserSettings::at(".cursor")),
    wiring: Some(Wiring::Entries(Entries {
        grouped: false,
        version: Some(Version::FIRST),
        appends_payload: true,
        allows_comments: true,
        allows_byte_order_mark: false,
        ..Entries::usual(".cursor/hooks.json", EVENTS)
    })),
    instructions: Instructions::Block(&[SHARED_INSTRUCTIONS]),
    skills_folder: Some(SHARED_SKILLS),
    next_steps: &["Open this folder as a trusted workspace."],
    limits: &[
        "Its hooks were tested with Cursor's own hook runner, but not in its editor or its CLI.",
    ],
    python_harness: Some(PythonHarness {
        scripts_folder: ".cursor/hooks",
        settings_files: &[".cursor/settings.json"],
        instructions_file: ".cursorrules",
    }),
    ..Setup::BARE
};
