//! Drives Copilot's real client in a live run, offline and with a custom provider.

use std::process::Command;

use serde_json::json;

use crate::agents::live::{Chat, DUMMY_KEY, Driver, Launch, MODEL, ModelApi, SummaryRequest};

pub struct Copilot;

static CHAT: Chat = Chat {
    shell: |command| {
        let name = if cfg!(windows) { "powershell" } else { "bash" };
        (name, json!({"command": command, "description": "Run it"}))
    },
    read: |path| ("view", json!({"path": path})),
    summary: Some(SummaryRequest {
        words: "<checkpoint_title>",
        frame: ("<overview>", "</overview>"),
    }),
};

impl Driver for Copilot {
    fn program(&self) -> &'static str {
        "copilot"
    }

    fn home_files(&self, launch: &Launch) -> Vec<(&'static str, String)> {
        let trusted = [launch.project.to_string_lossy()];
        vec![(".copilot/config.json", json!({"trustedFolders": trusted}).to_string())]
    }

    fn configure(&self, command: &mut Command, launch: &Launch) {
        command.env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", launch.url)).envs([
            ("COPILOT_PROVIDER_API_KEY", DUMMY_KEY),
            ("COPILOT_OFFLINE", "true"),
            ("COPILOT_MODEL", MODEL),
        ]);
        if launch.approve_tools {
            command.args(["--allow-all-tools", "--allow-all-paths"]);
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
