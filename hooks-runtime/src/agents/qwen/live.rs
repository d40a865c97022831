//! Drives Qwen Code's real client in a live run, offline and with a custom provider.

use std::process::Command;

use serde_json::json;

use crate::agents::live::{Chat, DUMMY_KEY, Driver, Launch, MODEL, ModelApi, SummaryRequest};

pub struct Qwen;

static CHAT: Chat = Chat {
    shell: |command| ("run_shell_command", json!({"command": command})),
    read: |path| ("read_file", json!({"file_path": path})),
    summary: Some(SummaryRequest {
        words: "<state_snapshot>",
        frame: ("<state_snapshot>", "</state_snapshot>"),
    }),
};

impl Driver for Qwen {
    fn program(&self) -> &'static str {
        "qwen"
    }

    fn home_files(&self, _: &Launch) -> Vec<(&'static str, String)> {
        let settings = json!({
            "$version": 4,
            "general": {"enableAutoUpdate": false},
            "privacy": {"usageStatisticsEnabled": false},
            "security": {"auth": {"selectedType": "openai"}},
            // Each of these would make requests of its own to the model.
            "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
            "ui": {"enableFollowupSuggestions": false},
        });
        vec![(".qwen/settings.json", settings.to_string())]
    }

    fn configure(&self, command: &mut Command, launch: &Launch) {
        command.env("OPENAI_BASE_URL", format!("{}/v1", launch.url));
        command.envs([("OPENAI_API_KEY", DUMMY_KEY), ("OPENAI_MODEL", MODEL)]);
        if launch.approve_tools {
            command.arg("--yolo");
        }
    }

    fn add_prompt(&self, command: &mut Command, prompt: &str, resume: bool) {
        if resume {
            command.arg("--continue");
        }
        command.args(["--prompt", prompt]);
    }

    fn api(&self) -> &dyn ModelApi {
        &CHAT
    }
}
