//! How Aider is detected and given the rules. It has no hooks, so the rules are only advice.

use crate::agents::common::setup::{Extra, Instructions, PythonHarness, Setup, UserSettings};

const CONFIG: &str = ".aider.conf.yml";

pub static SETUP: Setup = Setup {
    programs: &["aider"],
    project_signs: &[CONFIG],
    user_settings: Some(UserSettings::at(CONFIG)),
    instructions: Instructions::Advice { file: ".agent/instructions.md", front_matter: "" },
    extras: &[Extra::ReadList { file: CONFIG, key: "read" }],
    limits: &[
        "It gets the rules as advice. Nothing is enforced.",
        "Start it in the project's root: from a subfolder it does not find the rules' files.",
        "The project's `read:` list may override the one in your home folder.",
    ],
    python_harness: Some(PythonHarness {
        scripts_folder: ".aider/hooks",
        settings_files: &[CONFIG],
        instructions_file: CONFIG,
    }),
    ..Setup::BARE
};
