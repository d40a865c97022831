//! How Windsurf is detected and given the rules. No hooks are wired, so the rules are only advice.

use crate::agents::common::setup::{
    Instructions, PythonHarness, SHARED_SKILLS, Setup, UserSettings,
};

pub static SETUP: Setup = Setup {
    programs: &["windsurf"],
    project_signs: &[".windsurf", ".windsurfrules", ".devin"],
    user_settings: Some(UserSettings::at(".codeium/windsurf")),
    instructions: Instructions::Advice {
        file: ".windsurf/rules/ghost-setup.md",
        front_matter: "---\ntrigger: always_on\n---\n\n",
    },
    skills_folder: Some(SHARED_SKILLS),
    limits: &["It gets the rules as advice. Nothing is enforced."],
    python_harness: Some(PythonHarness {
        scripts_folder: ".windsurf/hooks",
        settings_files: &[".windsurf/settings.json"],
        instructions_file: ".windsurfrules",
    }),
    ..Setup::BARE
};
