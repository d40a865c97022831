//! How a custom agent is wired.

use crate::agents::common::setup::{
    Entries, PythonHarness, Setup, Wiring, common_events_with_compaction,
};

pub static SETUP: Setup = Setup {
    wiring: Some(Wiring::Entries(Entries::usual(
        ".agent/settings.json",
        &common_events_with_compaction("PreCompact"),
    ))),
    next_steps: &["Have it run the commands in .agent/settings.json, each at its event."],
    python_harness: Some(PythonHarness {
        scripts_folder: ".agent/hooks",
        settings_files: &[".agent/settings.json"],
        instructions_file: "AGENT.md",
    }),
    ..Setup::BARE
};
