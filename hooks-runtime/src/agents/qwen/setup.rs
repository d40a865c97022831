//! How Qwen Code is detected and wired.

use crate::agents::common::setup::{
    COMMON_EVENTS, Entries, Instructions, PersonalFile, SHARED_INSTRUCTIONS, SHARED_SKILLS, Setup,
    UserSettings, Version, Wiring,
};
use crate::protocol::event::Hook;

// A command that exits with any code but 0 has the second event after a tool, and not the first.
const EVENTS: [(Hook, &str); 7] = {
    let [start, subagent, prompt, before_tool, after_tool, stop] = COMMON_EVENTS;
    [
        start,
        subagent,
        prompt,
        before_tool,
        after_tool,
        (Hook::AfterTool, "PostToolUseFailure"),
        stop,
    ]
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
        ..Entries::usual(".qwen/settings.json", &EVENTS)
    })),
    subfolders: Some(PersonalFile::InUserSettings("settings.json")),
    hook_switches: &[(".qwen/settings.json", "disableAllHooks")],
    instructions: Instructions::Block(&[SHARED_INSTRUCTIONS, "QWEN.md"]),
    skills_folder: Some(SHARED_SKILLS),
    next_steps: &["Start `qwen` in this folder."],
    ..Setup::BARE
};
