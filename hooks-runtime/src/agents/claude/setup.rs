//! How Claude Code is detected and wired.

use crate::agents::common::setup::{
    COMMON_EVENTS_WITH_FAILURE, Entries, Extra, Instructions, PersonalFile, PythonHarness,
    SHARED_INSTRUCTIONS, Setup, UserSettings, Wiring,
};

const ALLOWED: &[&str] = &["permissions", "allow"];

pub static SETUP: Setup = Setup {
    programs: &["claude"],
    project_signs: &[".claude", "CLAUDE.md"],
    user_settings: Some(UserSettings {
        variable: Some("CLAUDE_CONFIG_DIR"),
        ghost_alice_file: Some("settings.json"),
        ..UserSettings::at(".claude")
    }),
    wiring: Some(Wiring::Entries(Entries::usual(
        ".claude/settings.json",
        &COMMON_EVENTS_WITH_FAILURE,
    ))),
    subfolders: Some(PersonalFile::InRepository {
        file: ".claude/settings.local.json",
        ignore_line: "/.claude/settings.local.json\n",
        readable_folders: &["permissions", "additionalDirectories"],
    }),
    hook_switches: &[
        (".claude/settings.local.json", "disableAllHooks"),
        (".claude/settings.local.json", "GHOST_SETUP"),
        (".claude/settings.json", "disableAllHooks"),
    ],
    instructions: Instructions::Block(&["CLAUDE.md", SHARED_INSTRUCTIONS, ".claude/AGENTS.md"]),
    skills_folder: Some(".claude/skills"),
    extras: &[
        Extra::ListEntry { keys: ALLOWED, text: "Bash(~/.local/bin/ghost-runtime ledger *)" },
        Extra::ListEntry { keys: ALLOWED, text: "PowerShell(~/.local/bin/ghost-runtime ledger *)" },
        Extra::ListEntry { keys: ALLOWED, text: "Bash(~/.local/bin/ghost-runtime report *)" },
        Extra::ListEntry { keys: ALLOWED, text: "PowerShell(~/.local/bin/ghost-runtime report *)" },
        Extra::ListEntry { keys: ALLOWED, text: "Bash(~/.local/bin/ghost-runtime status *)" },
        Extra::ListEntry { keys: ALLOWED, text: "PowerShell(~/.local/bin/ghost-runtime status *)" },
        Extra::ListEntry { keys: ALLOWED, text: "Bash(~/.local/bin/ghost-runtime prove)" },
        Extra::ListEntry { keys: ALLOWED, text: "PowerShell(~/.local/bin/ghost-runtime prove)" },
        Extra::EntryForEachProof {
            keys: ALLOWED,
            opening: "Bash(~/.local/bin/ghost-runtime prove ",
        },
    ],
    next_steps: &["Start `claude` in this folder, and trust the folder if it asks."],
    limits: &[],
    python_harness: Some(PythonHarness {
        scripts_folder: ".claude/hooks",
        settings_files: &[".claude/settings.json", ".claude/settings.local.json"],
        instructions_file: "CLAUDE.md",
    }),
};
