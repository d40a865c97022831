//! How OpenCode is detected and wired.

use crate::agents::common::setup::{
    Instructions, Plugin, SHARED_INSTRUCTIONS, SHARED_SKILLS, Setup, UserSettings, Wiring,
};

pub static SETUP: Setup = Setup {
    programs: &["opencode"],
    project_signs: &[".opencode", "opencode.json", "opencode.jsonc"],
    user_settings: Some(UserSettings::at(".config/opencode")),
    wiring: Some(Wiring::Plugin(Plugin {
        file: ".opencode/plugins/ghost-setup.js",
        template: "opencode.js",
        required_since: Some((2, "function setup")),
    })),
    instructions: Instructions::Block(&[SHARED_INSTRUCTIONS, "CLAUDE.md"]),
    skills_folder: Some(SHARED_SKILLS),
    next_steps: &["Start `opencode` anywhere in this project."],
    limits: &[
        "With any plugin and no network, each start waits about 70 s for npm. Setting `npm_config_offline=true` ends the wait.",
    ],
    ..Setup::BARE
};
