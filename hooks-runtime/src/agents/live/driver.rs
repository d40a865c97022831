//! The contract between a live run and one agent's real client.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;

use super::Reply;

pub const DUMMY_KEY: &str = "dummy-key";
/// What the scripted model says when the real client asks for a summary of the conversation.
pub const SUMMARY: &str = "Some work was done earlier.";

pub trait Driver: Sync {
    /// The name of the real client's executable on `PATH`.
    fn program(&self) -> &'static str;

    /// The files to put in the throwaway home, by relative path, so that the real client skips
    /// sign-in and trusts the project.
    fn home_files(&self, launch: &Launch) -> Vec<(&'static str, String)>;

    /// Makes the real client headless and points it at the stand-in for its model's API.
    fn configure(&self, command: &mut Command, launch: &Launch);

    /// Passes `prompt` on the command line. With `resume`, the real client continues the
    /// conversation of the previous command.
    fn add_prompt(&self, command: &mut Command, prompt: &str, resume: bool);

    fn api(&self) -> &dyn ModelApi;

    /// The driver for this major version of the client, where that needs one of its own.
    fn for_major(&self, _major: u64) -> Option<&'static dyn Driver> {
        None
    }
}

/// An imitation of the API through which a client reaches its model.
pub trait ModelApi: Sync {
    /// Classifies one request to the model's API, and extracts its text.
    fn parse_request(&self, path: &str, body: &Value) -> ParsedRequest;

    /// Encodes `reply` as the API's answer to the request with this `body`.
    fn answer(&self, body: &Value, reply: &Reply) -> Answer;
}

pub struct Launch<'a> {
    pub project: &'a Path,
    pub home: &'a Path,
    /// The URL of the stand-in for the model's API, with no path.
    pub url: &'a str,
    pub approve_tools: bool,
}

pub enum ParsedRequest {
    /// The agent asks for the model's next reply. The fields mean the same as in `Request`.
    Conversation {
        text: String,
        since_last_reply: String,
    },
    /// A housekeeping request, such as for a title or a summary. It gets this answer without
    /// reaching the scripted model.
    Housekeeping(Answer),
    Unknown,
}

impl ParsedRequest {
    pub fn conversation(messages: &[Value], is_from_model: impl Fn(&Value) -> bool) -> Self {
        let first_new = messages.iter().rposition(is_from_model).map_or(0, |last| last + 1);
        Self::Conversation {
            text: text_of(messages),
            since_last_reply: text_of(&messages[first_new..]),
        }
    }
}

pub struct Answer {
    pub content_type: &'static str,
    pub body: String,
}

impl Answer {
    pub fn json(value: &Value) -> Self {
        Self { content_type: "application/json", body: value.to_string() }
    }

    /// Server-sent events, each named after its `type` where it has one.
    pub fn events(events: impl IntoIterator<Item = Value>) -> Self {
        let mut body = String::new();
        for event in events {
            if let Some(name) = event["type"].as_str() {
                body += &format!("event: {name}\n");
            }
            body += &format!("data: {event}\n\n");
        }
        Self { content_type: "text/event-stream", body }
    }
}

/// The text of messages in the format of any of the model APIs, without the model's tool calls.
fn text_of(messages: &[Value]) -> String {
    let mut texts = Vec::new();
    for message in messages {
        collect_texts(message, &mut texts);
    }
    texts.join("\n")
}

fn collect_texts<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
    const TEXT_KEYS: [&str; 7] =
        ["text", "content", "output", "error", "parts", "functionResponse", "response"];
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => {
            for item in items {
                collect_texts(item, texts);
            }
        }
        Value::Object(_) => {
            for key in TEXT_KEYS {
                collect_texts(&value[key], texts);
            }
        }
        _ => {}
    }
}

/// An id that no other call or reply from this process has.
pub fn fresh_id(prefix: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    format!("{prefix}_{:024}", NEXT.fetch_add(1, Ordering::Relaxed))
}
