//! What keeps Gemini from running our hooks, and sample payloads, for `doctor`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::setup::SETUP;
use crate::agents::common::health::{
    self, Flaw, Health, Obstacle, Sample, SampleSession, Site, Step,
};
use crate::agents::common::shape::{Inspection, Node, TEXT};
use crate::base::environment::Environment;
use crate::base::files;
use crate::protocol::event::Hook;

pub struct Gemini;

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
        let layers = [
            system_settings(site),
            site.project.path(".gemini/settings.json"),
            user_settings(site),
        ];
        let switch = health::file_that_sets(&layers, "/hooksConfig/enabled", false)
            .map(|file| Obstacle::switched_off(file, "hooksConfig.enabled: false"));
        let lists_ours = |file: &&PathBuf| {
            let settings = health::read_settings(file);
            let disabled = settings["hooksConfig"]["disabled"].as_array().into_iter().flatten();
            disabled.filter_map(Value::as_str).any(site.is_ours)
        };
        let listed = layers.iter().filter(lists_ours).map(|file| Obstacle {
            fix: "Take our commands out of that list.".to_owned(),
            ..Obstacle::switched_off(file, "hooksConfig.disabled")
        });
        switch.into_iter().chain(listed).chain(missing_trust(site)).collect()
    }

    fn other_hook_files(&self, site: &Site) -> Vec<PathBuf> {
        vec![user_settings(site)]
    }

    fn looks_above_launch_folder(&self) -> bool {
        false
    }

    fn shells(&self, _: &Environment) -> Vec<PathBuf> {
        health::usual_shells("bash")
    }

    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        let response = json!({"llmContent": sample.rule_text, "returnDisplay": ""});
        let read = ("read_file", json!({"file_path": sample.rule_path}), response);
        match step {
            Step::TryCommand => {
                let call = json!({"tool_name": "run_shell_command", "tool_input": {"command": sample.command}});
                Sample::Call(Hook::BeforeTool, sample.payload(call))
            }
            Step::LoseContext => Sample::Record(COMPRESSION_RECORD),
            Step::Start | Step::AskToRead | Step::FinishReading => sample.standard(step, read),
        }
    }

    fn refusal<'a>(&self, reply: &'a Value) -> Option<&'a str> {
        reply["reason"].as_str().filter(|_| reply["decision"] == "deny")
    }
}

fn missing_trust(site: &Site) -> Option<Obstacle> {
    let layers = [system_settings(site), user_settings(site)];
    if site.environment.get("GEMINI_CLI_TRUST_WORKSPACE") == Some("true")
        || health::file_that_sets(&layers, "/security/folderTrust/enabled", false).is_some()
    {
        return None;
    }
    let file = site
        .path_in("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .unwrap_or_else(|| user_folder(site).join("trustedFolders.json"));
    let rules = health::read_settings(&file);
    let applies = |(folder, level): &(&String, &Value)| match Path::new(folder).parent() {
        Some(parent) if *level == "TRUST_PARENT" => site.lies_in(parent),
        _ => site.lies_in(folder),
    };
    let matching = rules.as_object().into_iter().flatten().filter(applies);
    let longest =
        matching.max_by_key(|(folder, _)| files::canonical(Path::new(folder)).as_os_str().len());
    let cause = match longest.and_then(|(_, level)| level.as_str()) {
        Some("TRUST_FOLDER" | "TRUST_PARENT") => return None,
        Some("DO_NOT_TRUST") => "this folder is marked DO_NOT_TRUST, so its hooks do not load",
        _ => "this folder is not trusted yet, so its hooks do not load",
    };
    let fix = "Start `gemini` here and trust the folder, when it asks or with `/permissions`.";
    Some(Obstacle::untrusted(&file, cause, fix))
}

/// The user's `.gemini` folder. `GEMINI_CLI_HOME` replaces the home folder above it, and does not
/// name the settings folder itself.
fn user_folder(site: &Site) -> PathBuf {
    let moved = site.path_in("GEMINI_CLI_HOME").map(|home| home.join(".gemini"));
    moved.unwrap_or_else(|| site.user_folder(&SETUP))
}

fn user_settings(site: &Site) -> PathBuf {
    user_folder(site).join("settings.json")
}

fn system_settings(site: &Site) -> PathBuf {
    let usual = match std::env::consts::OS {
        "macos" => "/Library/Application Support/GeminiCli/settings.json",
        "windows" => r"C:\ProgramData\gemini-cli\settings.json",
        _ => "/etc/gemini-cli/settings.json",
    };
    site.path_in("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| usual.into())
}
