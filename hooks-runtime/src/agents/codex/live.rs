//! Drives Codex's real client in a live run, and imitates the Responses API that it calls.

use std::process::Command;

use serde_json::{Map, Value, json};

use super::trust;
use crate::agents::common::health;
use crate::agents::live::{
    Answer, Call, DUMMY_KEY, Driver, Launch, ModelApi, ParsedRequest, Reply, SUMMARY, fresh_id,
};
use crate::base::checkout;

pub struct Codex;

const KEY_VARIABLE: &str = "STAND_IN_API_KEY";
const SUMMARY_REQUEST: &str = "CONTEXT CHECKPOINT COMPACTION";

impl Driver for Codex {
    fn program(&self) -> &'static str {
        "codex"
    }

    fn home_files(&self, launch: &Launch) -> Vec<(&'static str, String)> {
        // In a linked worktree, Codex runs the main checkout's hooks and goes by whether that
        // checkout is trusted.
        let checkout = checkout::in_main_checkout(launch.project);
        let hooks_file = trust::hooks_file(&checkout);
        let approved: Map<_, _> =
            trust::approvals(&hooks_file, &health::read_settings(&hooks_file))
                .into_iter()
                .map(|approval| (approval.key, json!({"trusted_hash": approval.hash})))
                .collect();
        let config = json!({
            "model_provider": "stand-in",
            "model_providers": {"stand-in": {
                "name": "stand-in", "base_url": format!("{}/v1", launch.url), "wire_api": "responses",
                "env_key": KEY_VARIABLE, "request_max_retries": 0, "stream_max_retries": 0,
            }},
            "check_for_update_on_startup": false,
            "analytics": {"enabled": false},
            "features": {"plugins": false},
            "projects": {checkout.to_string_lossy(): {"trust_level": "trusted"}},
            "hooks": {"state": approved},
        });
        // TOML has a form for every value above, since none is null.
        vec![(".codex/config.toml", toml::to_string(&config).unwrap_or_default())]
    }

    fn configure(&self, command: &mut Command, launch: &Launch) {
        command.env("CODEX_HOME", launch.home.join(".codex")).env(KEY_VARIABLE, DUMMY_KEY);
        let sandbox = if launch.approve_tools { "danger-full-access" } else { "workspace-write" };
        command.args(["exec", "--skip-git-repo-check", "--sandbox", sandbox]);
    }

    fn add_prompt(&self, command: &mut Command, prompt: &str, resume: bool) {
        if resume {
            command.args(["resume", "--last"]);
        }
        command.args(["--", prompt]);
    }

    fn api(&self) -> &dyn ModelApi {
        self
    }
}

impl ModelApi for Codex {
    fn parse_request(&self, path: &str, body: &Value) -> ParsedRequest {
        if path != "/v1/responses" {
            return ParsedRequest::Unknown;
        }
        let Some(items) = body["input"].as_array() else { return ParsedRequest::Unknown };

        match ParsedRequest::conversation(items, is_from_model) {
            ParsedRequest::Conversation { since_last_reply, .. }
                if since_last_reply.contains(SUMMARY_REQUEST) =>
            {
                ParsedRequest::Housekeeping(self.answer(body, &Reply::say(SUMMARY)))
            }
            parsed => parsed,
        }
    }

    fn answer(&self, body: &Value, reply: &Reply) -> Answer {
        let mut tools = body["tools"].as_array().into_iter().flatten();
        let from_script = !tools.any(|tool| tool["name"] == "exec_command");
        let mut items = Vec::new();
        if !reply.text.is_empty() {
            let content = json!([{"type": "output_text", "text": reply.text}]);
            items.push(json!({"type": "message", "role": "assistant", "content": content}));
        }
        items.extend(reply.calls.iter().map(|call| item(call, from_script)));

        let response = json!({"id": fresh_id("resp"), "usage": {
            "input_tokens": reply.tokens, "output_tokens": 1, "total_tokens": reply.tokens + 1,
        }});
        let mut events = vec![json!({"type": "response.created", "response": response})];
        for item in items {
            events.push(json!({"type": "response.output_item.done", "item": item}));
        }
        events.push(json!({"type": "response.completed", "response": response}));
        Answer::events(events)
    }
}

fn is_from_model(item: &Value) -> bool {
    item["role"] == "assistant" || item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
}

/// A tool call as an output item of the API. With `from_script` the call is wrapped in JavaScript,
/// which is how most of Codex's models call the shell. A tool named `namespace.name` is always
/// called directly.
fn item(call: &Call, from_script: bool) -> Value {
    let (name, arguments) = match call {
        Call::Shell(command) => ("exec_command", json!({"cmd": command})),
        Call::Read(path) => {
            let quote = if cfg!(windows) { "''" } else { r"'\''" };
            ("exec_command", json!({"cmd": format!("cat '{}'", path.replace('\'', quote))}))
        }
        Call::Tool(name, arguments) => (*name, arguments.clone()),
    };
    let (namespace, name) = match name.split_once('.') {
        Some((namespace, name)) => (Some(namespace), name),
        None => (None, name),
    };

    let id = fresh_id("call");
    if from_script && namespace.is_none() {
        let script = format!("text((await tools.{name}({arguments})).output);");
        return json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": script});
    }
    json!({
        "type": "function_call", "call_id": id, "arguments": arguments.to_string(),
        "namespace": namespace, "name": name,
    })
}
