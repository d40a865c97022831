//! How Pi is detected and wired.

use crate::agents::common::setup::{
    Instructions, PersonalFile, Plugin, SHARED_INSTRUCTIONS, SHARED_SKILLS, Setup, UserSettings,
    Wiring,
};

pub static SETUP: Setup = Setup {
    programs: &["pi"],
    project_signs: &[".pi"],
    user_settings: Some(UserSettings {
        variable: Some("PI_CODING_AGENT_DIR"),
        ..UserSettings::at(".pi/agent")
    }),
    wiring: Some(Wiring::Plugin(Plugin {
        file: ".pi/extensions/ghost-setup.js",
        template: "pi.js",
        required_since: None,
    })),
    subfolders: Some(PersonalFile::InUserSettings("extensions/ghost-setup.js")),
    instructions: Instructions::Block(&[SHARED_INSTRUCTIONS, "CLAUDE.md"]),
    skills_folder: Some(SHARED_SKILLS),
    next_steps: &["Start `pi` in this folder, and trust the folder when it asks."],
    limits: &[
        "In a folder that is not trusted, `pi --print` loads no extension and does not say so.",
    ],
    ..Setup::BARE
};
