//! How Claude Code is detected and wired.

use crate::agents::common::setup::{
    COMMON_EVENTS, Extra, Instructions, PythonHarness, SHARED_INSTRUCTIONS, Setup, UserSettings,
    Wiring,
};

pub static SETUP: Setup = Setup {
    programs: &["claude"],
    project_signs: &[".claude", "CLAUDE.md"],
    user_settings: Some(UserSettings {
        path: ".claude",
        variable: Some("CLAUDE_CONFIG_DIR"),
        ghost_alice_file: Some("settings.json"),
    }),
    wiring: Some(Wiring::usual(".claude/settings.json", &COMMON_EVENTS)),
    hook_switches: &[
        (".claude/settings.local.json", "disableAllHooks"),
        (".claude/settings.local.json", "GHOST_SETUP"),
        (".claude/settings.json", "disableAllHooks"),
    ],
    instructions: Instructions::Block(&["CLAUDE.md", SHARED_INSTRUCTIONS, ".claude/AGENTS.md"]),
    skills_folder: Some(".claude/skills"),
    extras: &[Extra::ListEntry {
        keys: &["permissions", "allow"],
        text: "Bash(~/.local/bin/ghost-runtime ledger *)",
    }],
    next_steps: &["Start `claude` in this folder, and trust the folder if it asks."],
    limits: &["Launched from a subfolder, it loads no project hooks, so the gate is off."],
    python_harness: Some(PythonHarness {
        scripts_folder: ".claude/hooks",
        settings_files: &[".claude/settings.json", ".claude/settings.local.json"],
        instructions_file: "CLAUDE.md",
    }),
};
