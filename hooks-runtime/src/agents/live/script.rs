//! What the scripted model sees and does, in a form that is the same for every agent.

use std::path::Path;

use serde_json::Value;

/// An agent's request for the model's next reply. Subagents' requests arrive the same way.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Request {
    /// Which prompt is being answered, from 0.
    pub turn: usize,
    /// The whole conversation: prompts, added context and tool results.
    pub text: String,
    /// The part of `text` that came after the model's last reply.
    pub since_last_reply: String,
    /// The request as it was sent. Some clients put their instructions files only here.
    pub body: Value,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Call {
    Shell(String),
    /// Reads an absolute path as this agent's models do: with the read tool, or else with `cat`.
    Read(String),
    /// Calls any tool, by the agent's own name for it, with this input.
    Tool(&'static str, Value),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    /// The tool calls to make in parallel. With none, the model is trying to end its turn.
    pub calls: Vec<Call>,
    pub text: String,
    /// The size of the context as reported to the agent, which compacts it when it is large.
    pub tokens: u64,
}

impl Reply {
    pub fn say(text: impl Into<String>) -> Self {
        Self { calls: Vec::new(), text: text.into(), tokens: 100 }
    }

    pub fn call(calls: impl IntoIterator<Item = Call>) -> Self {
        let calls: Vec<_> = calls.into_iter().collect();
        let text = if calls.is_empty() { "There is nothing to do." } else { "" };
        Self { calls, ..Self::say(text) }
    }

    pub fn shell(command: impl Into<String>) -> Self {
        Self::call([Call::Shell(command.into())])
    }

    /// Reads each file that the gate's messages in `text` ask for.
    pub fn read_listed(text: &str) -> Self {
        Self::call(listed_files(text).into_iter().map(Call::Read))
    }
}

/// The paths in lines of the form `  - <path> (<n> lines, <name>)`, each once.
pub fn listed_files(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for path in text.lines().filter_map(listed_file) {
        if !paths.iter().any(|known| known == path) {
            paths.push(path.to_owned());
        }
    }
    paths
}

fn listed_file(line: &str) -> Option<&str> {
    let entry = line.trim_start().strip_prefix("- ")?;
    let (end, _) = entry
        .rmatch_indices(" (")
        .find(|(at, opening)| begins_with_line_count(&entry[at + opening.len()..]))?;
    let path = &entry[..end];
    Path::new(path).is_absolute().then_some(path)
}

fn begins_with_line_count(text: &str) -> bool {
    text.split_once(" line").is_some_and(|(count, _)| count.parse::<usize>().is_ok())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn listed_files_are_found_once_each_whatever_their_names() {
        let text = "Read:\n  - /a (old)/b.md (3 lines, core (main))\n  - /c.md (1 line, c)\n\
                    - a bullet (2 lines, long)\n  - /c.md (1 line, c)\n  - /d.md (missing)";
        assert_eq!(listed_files(text), ["/a (old)/b.md", "/c.md"]);
    }
}
