//! The contract between a rehearsal and one agent's real client.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;

use super::Reply;

pub const DUMMY_KEY: &str = "dummy-key";
/// What the model says when a client wants the conversation summarised.
pub const SUMMARY: &str = "Some work was done earlier.";

pub trait Driver: Sync {
    /// Its name on `PATH`.
    fn program(&self) -> &'static str;

    /// Files for the throwaway home, by relative path, that skip sign-in and trust the project.
    fn home_files(&self, launch: &Launch) -> Vec<(&'static str, String)>;

    /// Makes the client headless and points it at the stand-in.
    fn configure(&self, command: &mut Command, launch: &Launch);

    /// `resume` continues the conversation that the previous command left.
    fn add_prompt(&self, command: &mut Command, prompt: &str, resume: bool);

    /// Understands one request to the model's API.
    fn parse_request(&self, path: &str, body: &Value) -> ParsedRequest;

    /// Words `reply` as the answer to that request.
    fn answer(&self, body: &Value, reply: &Reply) -> Answer;
}

pub struct Launch<'a> {
    pub project: &'a Path,
    pub home: &'a Path,
    /// The stand-in's address, with no path.
    pub url: &'a str,
    pub approve_tools: bool,
}

pub enum ParsedRequest {
    /// The agent wants its next reply. The texts are those of a `Request`.
    Conversation {
        text: String,
        news: String,
    },
    /// Housekeeping, such as a title or a summary, which the script does not see.
    Aside(Answer),
    Unknown,
}

impl ParsedRequest {
    pub fn conversation(messages: &[Value], is_from_model: impl Fn(&Value) -> bool) -> Self {
        let first_new = messages.iter().rposition(is_from_model).map_or(0, |last| last + 1);
        Self::Conversation { text: text_of(messages), news: text_of(&messages[first_new..]) }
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
        let frame = |event: Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        Self { content_type: "text/event-stream", body: events.into_iter().map(frame).collect() }
    }
}

/// The words in messages of any of the model APIs, leaving out the model's own tool calls.
fn text_of(messages: &[Value]) -> String {
    const HOLDERS: [&str; 7] =
        ["text", "content", "output", "error", "parts", "functionResponse", "response"];
    fn collect<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
        match value {
            Value::String(text) => texts.push(text),
            Value::Array(items) => items.iter().for_each(|item| collect(item, texts)),
            Value::Object(_) => HOLDERS.iter().for_each(|key| collect(&value[key], texts)),
            _ => {}
        }
    }
    let mut texts = Vec::new();
    messages.iter().for_each(|message| collect(message, &mut texts));
    texts.join("\n")
}

/// An id that no other call or reply from this process has.
pub fn fresh_id(prefix: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    format!("{prefix}_{:024}", NEXT.fetch_add(1, Ordering::Relaxed))
}
