//! How Gemini is detected and wired.

use crate::agents::common::setup::{
    Entries, Extra, Instructions, PersonalFile, SHARED_INSTRUCTIONS, SHARED_SKILLS, Setup,
    TIMEOUT_SECONDS, UserSettings, Wiring,
};
use crate::protocol::event::Hook;

// `PreCompress` is left out: it fires before every request, whether or not anything is compressed.
const EVENTS: &[(Hook, &str)] = &[
    (Hook::SessionStart, "SessionStart"),
    (Hook::Prompt, "BeforeAgent"),
    (Hook::BeforeTool, "BeforeTool"),
    (Hook::AfterTool, "AfterTool"),
    (Hook::Stop, "AfterAgent"),
];

pub static SETUP: Setup = Setup {
    programs: &["gemini"],
    project_signs: &[".gemini", "GEMINI.md"],
    user_settings: Some(UserSettings {
        variable: Some("GEMINI_CLI_HOME"),
        variable_names_home: true,
        ..UserSettings::at(".gemini")
    }),
    wiring: Some(Wiring::Entries(Entries {
        timeout: ("timeout", TIMEOUT_SECONDS * 1000),
        allows_comments: true,
        allows_byte_order_mark: false,
        ..Entries::usual(".gemini/settings.json", EVENTS)
    })),
    subfolders: Some(PersonalFile::InUserSettings("settings.json")),
    hook_switches: &[(".gemini/settings.json", "hooksConfig")],
    instructions: Instructions::Block(&["GEMINI.md", SHARED_INSTRUCTIONS]),
    skills_folder: Some(SHARED_SKILLS),
    // Gemini's read tool refuses files that git ignores, and generated rules are written to the
    // session's folder, which git ignores. These lines make an exception for it.
    extras: &[Extra::Lines {
        file: ".geminiignore",
        lines: "!/.tmp/\n/.tmp/*\n!/.tmp/session-intent/\n!/.tmp/session-intent/**\n",
    }],
    next_steps: &["Start `gemini` in this folder, and trust the folder if it asks."],
    limits: &["Launched with `--skip-trust`, it runs no project hooks."],
    ..Setup::BARE
};
