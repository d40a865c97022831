//! What keeps Gemini from running our hooks, and sample payloads, for `doctor`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::setup::SETUP;
use crate::agents::common::health::{
    self, Flaw, Health, Obstacle, Sample, SampleRead, SampleSession, Site, Step, SystemFolder,
};
use crate::agents::common::layered_settings::Layers;
use crate::agents::common::shape::{Inspection, Node, TEXT};
use crate::base::environment::Environment;

pub struct Gemini;

static LAYERS: Layers = Layers {
    setup: &SETUP,
    variable_prefix: "GEMINI_CLI",
    system_folder: SystemFolder {
        linux: "/etc/gemini-cli",
        macos: "/Library/Application Support/GeminiCli",
        windows: r"C:\ProgramData\gemini-cli",
    },
};

const COMPRESSION_RECORD: &str =
    r#"{"type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]}"#;

impl Health for Gemini {
    /// Gemini skips most malformed entries, but a matcher that is not a string makes every hook of
    /// its event fail.
    fn flaws(&self, settings: &Value) -> Vec<Flaw> {
        let mut inspection = Inspection::new();
        for event in ["BeforeTool", "AfterTool"] {
            for group in Node::root(settings).get("hooks").get(event).items() {
                inspection.allow(&group.get("matcher").unless_null(), TEXT);
            }
        }
        inspection.flaws
    }

    fn obstacles(&self, site: &Site) -> Vec<Obstacle> {
        let layers = LAYERS.all(site);
        let mut obstacles = Vec::new();
        if let Some(file) = health::file_that_sets(&layers, "/hooksConfig/enabled", false) {
            obstacles.push(Obstacle::switched_off(file, "hooksConfig.enabled: false"));
        }

        for file in &layers {
            let settings = health::read_settings(file);
            let disabled = settings["hooksConfig"]["disabled"].as_array().into_iter().flatten();
            if disabled.filter_map(Value::as_str).any(site.is_ours) {
                obstacles.push(Obstacle {
                    fix: "Remove the ghost-runtime commands from that list.".to_owned(),
                    ..Obstacle::switched_off(file, "hooksConfig.disabled")
                });
            }
        }

        obstacles.extend(missing_trust(site));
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
        match step {
            Step::LoseContext => Sample::Record(COMPRESSION_RECORD),
            _ => sample.standard(step, "run_shell_command", read),
        }
    }

    fn refusal<'a>(&self, reply: &'a Value) -> Option<&'a str> {
        if reply["decision"] == "deny" { reply["reason"].as_str() } else { None }
    }
}

fn missing_trust(site: &Site) -> Option<Obstacle> {
    let layers = LAYERS.outside_project(site);
    if site.environment.get("GEMINI_CLI_TRUST_WORKSPACE") == Some("true")
        || health::file_that_sets(&layers, "/security/folderTrust/enabled", false).is_some()
    {
        return None;
    }
    let fix = "Start `gemini` here and trust the folder, when it asks or with `/permissions`.";
    LAYERS.missing_trust(site, fix)
}
