//! How Codex is detected and wired.

use crate::agents::common::setup::{
    Entries, Instructions, SHARED_INSTRUCTIONS, SHARED_SKILLS, Setup, UserSettings, Wiring,
    common_events_with_compaction,
};

pub static SETUP: Setup = Setup {
    programs: &["codex"],
    project_signs: &[".codex"],
    user_settings: Some(UserSettings {
        variable: Some("CODEX_HOME"),
        ghost_alice_file: Some("hooks.json"),
        ..UserSettings::at(".codex")
    }),
    wiring: Some(Wiring::Entries(Entries {
        allows_byte_order_mark: false,
        only_keys: Some(&["hooks", "description"]),
        ..Entries::usual(".codex/hooks.json", &common_events_with_compaction("PostCompact"))
    })),
    hook_switches: &[(".codex/config.toml", "hooks")],
    instructions: Instructions::Block(&[SHARED_INSTRUCTIONS, "CLAUDE.md"]),
    skills_folder: Some(SHARED_SKILLS),
    next_steps: &[
        "Start `codex` here and give two approvals: trust the project, then its hooks. Until then it runs none.",
    ],
    limits: &[
        "A project command that is added or changed later is skipped until you run `ghost-setup trust`.",
        "If you start it in a subfolder, its sandbox cannot write the ledger.",
    ],
    ..Setup::BARE
};
