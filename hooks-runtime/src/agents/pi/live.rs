//! Drives Pi's real client in a live run, offline and with a custom provider.

use std::process::Command;

use serde_json::json;

use crate::agents::live::{Chat, DUMMY_KEY, Driver, Launch, MODEL, ModelApi};

pub struct Pi;

static CHAT: Chat = Chat {
    shell: |command| ("bash", json!({"command": command})),
    read: |path| ("read", json!({"path": path})),
    summary: None,
};

impl Driver for Pi {
    fn program(&self) -> &'static str {
        "pi"
    }

    fn home_files(&self, launch: &Launch) -> Vec<(&'static str, String)> {
        let provider = json!({
            "api": "openai-completions", "baseUrl": format!("{}/v1", launch.url), "apiKey": DUMMY_KEY,
            "models": [{"id": MODEL}],
        });
        vec![
            (".pi/agent/models.json", json!({"providers": {"local": provider}}).to_string()),
            (".pi/agent/trust.json", json!({launch.project.to_string_lossy(): true}).to_string()),
        ]
    }

    /// Pi asks for no approval of a tool.
    fn configure(&self, command: &mut Command, _: &Launch) {
        command.args(["--print", "--provider", "local", "--model", MODEL]).env("PI_OFFLINE", "1");
    }

    fn add_prompt(&self, command: &mut Command, prompt: &str, resume: bool) {
        if resume {
            command.arg("--continue");
        }
        command.arg(prompt);
    }

    fn api(&self) -> &dyn ModelApi {
        &CHAT
    }
}
