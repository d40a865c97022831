//! Drives Copilot's real client in a live run. The client runs offline with a custom provider,
//! whose chat completions API is imitated here.

use std::process::Command;

use serde_json::{Value, json};

use crate::agents::live::{
    Answer, Call, DUMMY_KEY, Driver, Launch, ParsedRequest, Reply, SUMMARY, fresh_id,
};

pub struct Copilot;

const SUMMARY_REQUEST: &str = "<checkpoint_title>";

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
            // Copilot offers its default tools to a model whose name it does not know.
            ("COPILOT_MODEL", "stand-in"),
        ]);
        if launch.approve_tools {
            command.args(["--allow-all-tools", "--allow-all-paths"]);
        }
    }

    fn add_prompt(&self, command: &mut Command, prompt: &str, resume: bool) {
        command.args(resume.then_some("--continue")).args(["--prompt", prompt]);
    }

    fn parse_request(&self, path: &str, body: &Value) -> ParsedRequest {
        let messages = body["messages"].as_array().filter(|_| path == "/v1/chat/completions");
        let Some([_system_prompt, messages @ ..]) = messages.map(Vec::as_slice) else {
            return ParsedRequest::Unknown;
        };
        let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        match ParsedRequest::conversation(messages, |message| message["role"] == "assistant") {
            ParsedRequest::Conversation { since_last_reply, .. }
                if !has_tools || since_last_reply.contains(SUMMARY_REQUEST) =>
            {
                let summary = Reply::say(format!("<overview>{SUMMARY}</overview>"));
                ParsedRequest::Housekeeping(self.answer(body, &summary))
            }
            parsed => parsed,
        }
    }

    fn answer(&self, body: &Value, reply: &Reply) -> Answer {
        let mut message = json!({"role": "assistant", "content": reply.text});
        let mut reason = "stop";
        if !reply.calls.is_empty() {
            message["tool_calls"] = reply.calls.iter().enumerate().map(tool_call).collect();
            reason = "tool_calls";
        }
        let completion = |object: &str, holder: &str| {
            json!({
                "id": fresh_id("chat"), "object": object, "created": 0, "model": body["model"],
                "choices": [{"index": 0, holder: message, "finish_reason": reason}],
                "usage": {
                    "prompt_tokens": reply.tokens, "completion_tokens": 1, "total_tokens": reply.tokens + 1,
                },
            })
        };
        if body["stream"] != true {
            return Answer::json(&completion("chat.completion", "message"));
        }
        let mut answer = Answer::events([completion("chat.completion.chunk", "delta")]);
        answer.body.push_str("data: [DONE]\n\n");
        answer
    }
}

fn tool_call((index, call): (usize, &Call)) -> Value {
    let shell = if cfg!(windows) { "powershell" } else { "bash" };
    let (name, arguments) = match call {
        Call::Shell(command) => (shell, json!({"command": command, "description": "Run it"})),
        Call::Read(path) => ("view", json!({"path": path})),
        Call::Tool(name, arguments) => (*name, arguments.clone()),
    };
    let function = json!({"name": name, "arguments": arguments.to_string()});
    json!({"index": index, "id": fresh_id("call"), "type": "function", "function": function})
}
