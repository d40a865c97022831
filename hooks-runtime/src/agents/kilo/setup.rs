//! How Kilo is detected and wired.

use crate::agents::common::setup::{
    Instructions, Plugin, SHARED_INSTRUCTIONS, SHARED_SKILLS, Setup, UserSettings, Wiring,
};

pub static SETUP: Setup = Setup {
    programs: &["kilo", "kilocode"],
    project_signs: &[".kilo", ".kilocode", "kilo.json", "kilo.jsonc"],
    user_settings: Some(UserSettings::at(".config/kilo")),
    wiring: Some(Wiring::Plugin(Plugin {
        file: ".kilo/plugins/ghost-setup.js",
        template: "kilo.js",
        required_since: None,
    })),
    instructions: Instructions::Block(&[SHARED_INSTRUCTIONS, "CLAUDE.md"]),
    skills_folder: Some(SHARED_SKILLS),
    next_steps: &["Start `kilo` anywhere in this project."],
    limits: &[
        "With any plugin it asks npm for a package at its start. With no network, set `npm_config_offline=true`.",
    ],
    ..Setup::BARE
};
