//! How Qwen Code is detected and wired.

use crate::agents::common::setup::{
    COMMON_EVENTS_WITH_FAILURE, Entries, Instructions, PersonalFile, SHARED_INSTRUCTIONS,
    SHARED_SKILLS, Setup, UserSettings, Version, Wiring,
};

pub static SETUP: Setup = Setup {
    programs: &["qwen"],
    project_signs: &[".qwen", "QWEN.md"],
    user_settings: Some(UserSettings { variable: Some("QWEN_HOME"), ..UserSettings::at(".qwen") }),
    wiring: Some(Wiring::Entries(Entries {
        // Qwen Code rewrites a file that lacks this key.
        version: Some(Version { key: "$version", number: 4, is_required: false }),
        allows_comments: true,
        allows_byte_order_mark: false,
        ..Entries::usual(".qwen/settings.json", &COMMON_EVENTS_WITH_FAILURE)
    })),
    subfolders: Some(PersonalFile::InUserSettings("settings.json")),
    hook_switches: &[(".qwen/settings.json", "disableAllHooks")],
    instructions: Instructions::Block(&[SHARED_INSTRUCTIONS, "QWEN.md"]),
    skills_folder: Some(SHARED_SKILLS),
    next_steps: &["Start `qwen` in this folder."],
    ..Setup::BARE
};
