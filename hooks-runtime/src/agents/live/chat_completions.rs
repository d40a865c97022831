//! Imitates OpenAI's chat completions API, which most clients can use as a custom provider.

use serde_json::{Value, json};

use super::driver::{Answer, ModelApi, ParsedRequest, SUMMARY, fresh_id};
use super::script::{Call, Reply};

/// A client offers its default tools to a model whose name it does not know.
pub const MODEL: &str = "stand-in";

/// One client's use of the API.
pub struct Chat {
    /// The name and the arguments of its tool for a shell command, and for reading a file.
    pub shell: fn(&str) -> (&'static str, Value),
    pub read: fn(&str) -> (&'static str, Value),
    /// For a client that offers tools even when it asks for a summary.
    pub summary: Option<SummaryRequest>,
}

pub struct SummaryRequest {
    /// The words by which the request is known.
    pub words: &'static str,
    /// What must come before and after the summary.
    pub frame: (&'static str, &'static str),
}

impl ModelApi for Chat {
    fn parse_request(&self, path: &str, body: &Value) -> ParsedRequest {
        if path != "/v1/chat/completions" {
            return ParsedRequest::Unknown;
        }
        let Some(messages) = body["messages"].as_array() else { return ParsedRequest::Unknown };

        let messages: Vec<_> = messages.iter().map(with_error_unwrapped).collect();
        let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        match ParsedRequest::conversation(&messages, |message| message["role"] == "assistant") {
            ParsedRequest::Conversation { since_last_reply, .. }
                if !has_tools || self.asks_for_summary(&since_last_reply) =>
            {
                ParsedRequest::Housekeeping(self.answer(body, &self.summary_reply()))
            }
            parsed => parsed,
        }
    }

    fn answer(&self, body: &Value, reply: &Reply) -> Answer {
        let mut message = json!({"role": "assistant", "content": reply.text});
        let mut reason = "stop";
        if !reply.calls.is_empty() {
            let calls = reply.calls.iter().enumerate();
            message["tool_calls"] =
                calls.map(|(index, call)| self.tool_call(index, call)).collect();
            reason = "tool_calls";
        }

        let is_streamed = body["stream"] == true;
        let object = if is_streamed { "chat.completion.chunk" } else { "chat.completion" };
        let message_key = if is_streamed { "delta" } else { "message" };
        let completion = json!({
            "id": fresh_id("chat"), "object": object, "created": 0, "model": body["model"],
            "choices": [{"index": 0, message_key: message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": reply.tokens, "completion_tokens": 1, "total_tokens": reply.tokens + 1,
            },
        });
        if !is_streamed {
            return Answer::json(&completion);
        }

        let mut answer = Answer::events([completion]);
        answer.body.push_str("data: [DONE]\n\n");
        answer
    }
}

/// OpenCode 2 hands the model a tool's error as JSON, in which our lines are escaped.
fn with_error_unwrapped(message: &Value) -> Value {
    let content = message["content"].as_str().unwrap_or("");
    match serde_json::from_str::<Value>(content) {
        Ok(result) if result["error"]["message"].is_string() => {
            json!({"role": message["role"], "content": result["error"]["message"]})
        }
        Ok(_) | Err(_) => message.clone(),
    }
}

impl Chat {
    fn asks_for_summary(&self, text: &str) -> bool {
        self.summary.as_ref().is_some_and(|request| text.contains(request.words))
    }

    fn summary_reply(&self) -> Reply {
        let Some(request) = &self.summary else { return Reply::say(SUMMARY) };
        let (opening, closing) = request.frame;
        Reply::say(format!("{opening}{SUMMARY}{closing}"))
    }

    fn tool_call(&self, index: usize, call: &Call) -> Value {
        let (name, arguments) = match call {
            Call::Shell(command) => (self.shell)(command),
            Call::Read(path) => (self.read)(path),
            Call::Tool(name, arguments) => (*name, arguments.clone()),
        };
        let function = json!({"name": name, "arguments": arguments.to_string()});
        json!({"index": index, "id": fresh_id("call"), "type": "function", "function": function})
    }
}
