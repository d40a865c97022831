//! Drives Claude Code's real client in a live run, and imitates the Messages API that it calls.

use std::process::Command;

use serde_json::{Value, json};

use crate::agents::live::{
    Answer, Call, DUMMY_KEY, Driver, Launch, ModelApi, ParsedRequest, Reply, SUMMARY, fresh_id,
};

pub struct Claude;

const SUMMARY_REQUEST: &str = "create a detailed summary of";

impl Driver for Claude {
    fn program(&self) -> &'static str {
        "claude"
    }

    fn home_files(&self, launch: &Launch) -> Vec<(&'static str, String)> {
        let project = launch.project.to_string_lossy();
        let state = json!({"projects": {project: {"hasTrustDialogAccepted": true}}});
        vec![(".claude.json", state.to_string())]
    }

    fn configure(&self, command: &mut Command, launch: &Launch) {
        command.arg("--print").envs([
            ("ANTHROPIC_BASE_URL", launch.url),
            ("ANTHROPIC_API_KEY", DUMMY_KEY),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_MAX_RETRIES", "0"),
        ]);
        if launch.approve_tools {
            command.arg("--allowedTools=Bash,Read,Write,Edit,Agent");
        }
    }

    fn add_prompt(&self, command: &mut Command, prompt: &str, resume: bool) {
        if resume {
            command.arg("--continue");
        }
        command.args(["--", prompt]);
    }

    fn api(&self) -> &dyn ModelApi {
        self
    }
}

impl ModelApi for Claude {
    fn parse_request(&self, path: &str, body: &Value) -> ParsedRequest {
        if path != "/v1/messages" {
            return ParsedRequest::Unknown;
        }
        let Some(messages) = body["messages"].as_array() else { return ParsedRequest::Unknown };

        let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        match ParsedRequest::conversation(messages, |message| message["role"] == "assistant") {
            ParsedRequest::Conversation { since_last_reply, .. }
                if !has_tools || since_last_reply.contains(SUMMARY_REQUEST) =>
            {
                let summary = Reply::say(format!("<summary>{SUMMARY}</summary>"));
                ParsedRequest::Housekeeping(self.answer(body, &summary))
            }
            parsed => parsed,
        }
    }

    fn answer(&self, body: &Value, reply: &Reply) -> Answer {
        let usage = json!({"input_tokens": reply.tokens, "output_tokens": 1});
        let mut events = vec![json!({"type": "message_start", "message": {
            "id": fresh_id("msg"), "type": "message", "role": "assistant",
            "model": body["model"], "content": [], "usage": usage,
        }})];

        let mut blocks = Vec::new();
        if !reply.text.is_empty() {
            blocks.push(text_block(&reply.text));
        }
        blocks.extend(reply.calls.iter().map(tool_use_block));
        for (index, Block { start, delta }) in blocks.into_iter().enumerate() {
            events.extend([
                json!({"type": "content_block_start", "index": index, "content_block": start}),
                json!({"type": "content_block_delta", "index": index, "delta": delta}),
                json!({"type": "content_block_stop", "index": index}),
            ]);
        }

        let reason = if reply.calls.is_empty() { "end_turn" } else { "tool_use" };
        events.extend([
            json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]);
        Answer::events(events)
    }
}

/// A content block as the API streams it: first empty, and then the delta that fills it.
struct Block {
    start: Value,
    delta: Value,
}

fn text_block(text: &str) -> Block {
    Block {
        start: json!({"type": "text", "text": ""}),
        delta: json!({"type": "text_delta", "text": text}),
    }
}

fn tool_use_block(call: &Call) -> Block {
    let (name, input) = match call {
        Call::Shell(command) => ("Bash", json!({"command": command})),
        Call::Read(path) => ("Read", json!({"file_path": path})),
        Call::Tool(name, input) => (*name, input.clone()),
    };
    Block {
        start: json!({"type": "tool_use", "id": fresh_id("toolu"), "name": name, "input": {}}),
        delta: json!({"type": "input_json_delta", "partial_json": input.to_string()}),
    }
}
