//! Drives Gemini's real client in a live run, and imitates the Gemini API that it calls.

use std::process::Command;

use serde_json::{Value, json};

use crate::agents::live::{
    Answer, Call, DUMMY_KEY, Driver, Launch, ModelApi, ParsedRequest, Reply, SUMMARY,
};

pub struct Gemini;

/// A model is named so that the real client sends no extra request to choose one.
const MODEL: &str = "gemini-2.5-pro";

impl Driver for Gemini {
    fn program(&self) -> &'static str {
        "gemini"
    }

    fn home_files(&self, launch: &Launch) -> Vec<(&'static str, String)> {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "privacy": {"usageStatisticsEnabled": false},
            "telemetry": {"enabled": false},
        });
        let trust = json!({launch.project.to_string_lossy(): "TRUST_FOLDER"});
        vec![
            (".gemini/settings.json", settings.to_string()),
            (".gemini/trustedFolders.json", trust.to_string()),
        ]
    }

    fn configure(&self, command: &mut Command, launch: &Launch) {
        command.args(["--model", MODEL]).envs([
            ("GOOGLE_GEMINI_BASE_URL", launch.url),
            ("GEMINI_API_KEY", DUMMY_KEY),
            // Without this, Gemini starts a second copy of itself, only to give it more memory.
            ("GEMINI_CLI_NO_RELAUNCH", "true"),
        ]);
        if launch.approve_tools {
            command.args(["--approval-mode", "yolo"]);
        }
    }

    fn add_prompt(&self, command: &mut Command, prompt: &str, resume: bool) {
        if resume {
            command.args(["--resume", "latest"]);
        }
        command.args(["--prompt", prompt]);
    }

    fn api(&self) -> &dyn ModelApi {
        self
    }
}

impl ModelApi for Gemini {
    fn parse_request(&self, path: &str, body: &Value) -> ParsedRequest {
        match (path.rsplit(':').next(), body["contents"].as_array()) {
            (Some("streamGenerateContent"), Some(contents)) => {
                ParsedRequest::conversation(contents, |content| content["role"] == "model")
            }
            (Some("generateContent"), _) => {
                let text = match body["generationConfig"]["responseMimeType"].as_str() {
                    Some("application/json") => "{}".to_owned(),
                    _ => format!("<state_snapshot>{SUMMARY}</state_snapshot>"),
                };
                ParsedRequest::Housekeeping(Answer::json(&response(&Reply::say(text))))
            }
            (Some("countTokens"), _) => ParsedRequest::Housekeeping(Answer::json(
                &json!({"totalTokens": body.to_string().len() / 4}),
            )),
            _ => ParsedRequest::Unknown,
        }
    }

    fn answer(&self, _: &Value, reply: &Reply) -> Answer {
        Answer::events([response(reply)])
    }
}

fn response(reply: &Reply) -> Value {
    let mut parts = Vec::new();
    if !reply.text.is_empty() {
        parts.push(json!({"text": reply.text}));
    }
    parts.extend(reply.calls.iter().map(function_call));

    json!({
        "candidates": [{"index": 0, "finishReason": "STOP", "content": {"role": "model", "parts": parts}}],
        "usageMetadata": {
            "promptTokenCount": reply.tokens, "candidatesTokenCount": 1, "totalTokenCount": reply.tokens + 1,
        },
    })
}

fn function_call(call: &Call) -> Value {
    let (name, arguments) = match call {
        Call::Shell(command) => ("run_shell_command", json!({"command": command})),
        Call::Read(path) => ("read_file", json!({"file_path": path})),
        Call::Tool(name, arguments) => (*name, arguments.clone()),
    };
    json!({"functionCall": {"name": name, "args": arguments}})
}
