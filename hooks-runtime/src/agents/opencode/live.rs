//! Drives OpenCode's real client in a live run, offline and with a custom provider.

use std::process::Command;

use serde_json::json;

use crate::agents::live::{Chat, DUMMY_KEY, Driver, Launch, MODEL, ModelApi, SummaryRequest};

pub static DRIVER: OpenCode = OpenCode { version_2: Some(&DRIVER_OF_VERSION_2), ..VERSION_1 };

pub const VERSION_1: OpenCode =
    OpenCode { program: "opencode", variables: &[], options: &[], chat: &CHAT, version_2: None };

/// Without the option, it would leave its background service running.
static DRIVER_OF_VERSION_2: OpenCode =
    OpenCode { options: &["--standalone"], chat: &CHAT_OF_VERSION_2, ..VERSION_1 };

pub struct OpenCode {
    /// In upper case, this also begins the names of the client's variables.
    pub program: &'static str,
    pub variables: &'static [(&'static str, &'static str)],
    pub options: &'static [&'static str],
    pub chat: &'static Chat,
    pub version_2: Option<&'static OpenCode>,
}

static CHAT: Chat = Chat {
    shell: |command| ("bash", json!({"command": command, "description": "Run it"})),
    read: |path| ("read", json!({"filePath": path})),
    summary: None,
};

static CHAT_OF_VERSION_2: Chat = Chat {
    shell: |command| ("shell", json!({"command": command})),
    read: |path| ("read", json!({"path": path})),
    summary: Some(SummaryRequest {
        words: "You MUST summarize the conversation",
        frame: ("## Objective\n", ""),
    }),
};

impl Driver for OpenCode {
    fn program(&self) -> &'static str {
        self.program
    }

    fn home_files(&self, _: &Launch) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn configure(&self, command: &mut Command, launch: &Launch) {
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": format!("{}/v1", launch.url), "apiKey": DUMMY_KEY},
            "models": {MODEL: {"limit": {"context": 200_000, "output": 8_000}}},
        });
        let mut config = json!({
            "provider": {"local": provider}, "enabled_providers": ["local"], "model": format!("local/{MODEL}"),
        });
        if launch.approve_tools {
            config["permission"] = "allow".into();
        }

        let prefix = self.program.to_uppercase();
        command
            .arg("run")
            .args(self.options)
            .env(format!("{prefix}_CONFIG_CONTENT"), config.to_string())
            .env(format!("{prefix}_DISABLE_AUTOUPDATE"), "1")
            .env(format!("{prefix}_DISABLE_MODELS_FETCH"), "1");
        // A plugin makes the start wait for a package from npm, which this makes fail at once.
        command.env("npm_config_offline", "true").envs(self.variables.iter().copied());
    }

    fn add_prompt(&self, command: &mut Command, prompt: &str, resume: bool) {
        if resume {
            command.arg("--continue");
        }
        command.arg(prompt);
    }

    fn api(&self) -> &dyn ModelApi {
        self.chat
    }

    fn for_major(&self, major: u64) -> Option<&'static dyn Driver> {
        let driver = self.version_2.filter(|_| major >= 2)?;
        Some(driver)
    }
}
