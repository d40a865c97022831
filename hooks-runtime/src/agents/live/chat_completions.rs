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
    /// For a client that offers tools even when it asks for a summary: the words by which that request is
    /// known, and the tag that must surround the answer.
    pub summary: Option<(&'static str, &'static str)>,
}

impl ModelApi for Chat {
    fn parse_request(&self, path: &str, body: &Value) -> ParsedRequest {
        let Some(messages) = body["messages"].as_array().filter(|_| path == "/v1/chat/completions")
        else {
            return ParsedRequest::Unknown;
        };
        let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        match ParsedRequest::conversation(messages, |message| message["role"] == "assistant") {
            ParsedRequest::Conversation { since_last_reply, .. }
                if !has_tools
                    || self.summary.is_some_and(|(words, _)| since_last_reply.contains(words)) =>
            {
                let tagged = self.summary.map(|(_, tag)| format!("<{tag}>{SUMMARY}</{tag}>"));
                let summary = Reply::say(tagged.unwrap_or(SUMMARY.to_owned()));
                ParsedRequest::Housekeeping(self.answer(body, &summary))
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

impl Chat {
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
