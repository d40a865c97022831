//! What keeps Qwen Code from running our hooks, and sample payloads, for `doctor`.

use std::path::PathBuf;

use serde_json::json;

use super::setup::SETUP;
use crate::agents::common::health::{
    self, Health, Obstacle, Sample, SampleRead, SampleSession, Site, Step, SystemFolder,
};
use crate::agents::common::layered_settings::Layers;
use crate::base::environment::Environment;

pub struct Qwen;

static LAYERS: Layers = Layers {
    setup: &SETUP,
    variable_prefix: "QWEN_CODE",
    system_folder: SystemFolder {
        linux: "/etc/qwen-code",
        macos: "/Library/Application Support/QwenCode",
        windows: r"C:\ProgramData\qwen-code",
    },
};

impl Health for Qwen {
    fn obstacles(&self, site: &Site) -> Vec<Obstacle> {
        let mut obstacles = site.switched_off_by(&["QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"]);
        if let Some(file) = health::file_that_sets(&LAYERS.all(site), "/disableAllHooks", true) {
            obstacles.push(Obstacle::switched_off(file, "\"disableAllHooks\": true"));
        }

        let outside = LAYERS.outside_project(site);
        if health::file_that_sets(&outside, "/security/folderTrust/enabled", true).is_some() {
            obstacles.extend(LAYERS.missing_trust(site, "Start `qwen` here and trust the folder."));
        }
        obstacles
    }

    fn other_hook_files(&self, site: &Site) -> Vec<PathBuf> {
        vec![LAYERS.of_user(site)]
    }

    fn shells(&self, _: &Environment) -> Vec<PathBuf> {
        health::usual_shells("bash")
    }

    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        let response = json!({"llmContent": sample.rule_text, "returnDisplay": ""});
        let input = json!({"file_path": sample.rule_path});
        let read = SampleRead { tool: "read_file", input, response };
        sample.standard(step, "run_shell_command", read)
    }
}
