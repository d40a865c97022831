//! The hook handlers in a settings file, and which of them are ours.

use ghost_runtime::agents::common::setup::{PERSONAL_FLAG, Scope};
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::install_record::SharedFile;
use ghost_runtime::protocol::event::Hook;
use serde_json::Value;

use crate::edit::{Document, Step, json};

pub const HOOKS: &str = "hooks";
/// With one of these in a word, a command does more than call the runtime.
const SHELL_OPERATORS: [char; 4] = [';', '&', '|', '>'];

/// One handler, whoever put it there.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// The agent's name for the event.
    pub event: String,
    /// The index of the handler's group, or `None` if the handler sits directly under its event.
    pub group: Option<usize>,
    pub index: usize,
    pub matcher: Option<String>,
    pub handler: Value,
}

/// What one of our commands asks of the runtime.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub agent: String,
    pub hook: Hook,
    pub scope: Scope,
}

/// Every handler, in the order of each event's list. Malformed parts are passed over.
pub fn entries(settings: &Value) -> Vec<Entry> {
    let Some(events) = settings.get(HOOKS).and_then(Value::as_object) else { return Vec::new() };
    let mut found = Vec::new();
    for (event, items) in events {
        let Some(items) = items.as_array() else { continue };
        for (position, item) in items.iter().enumerate() {
            let matcher = item.get("matcher").and_then(Value::as_str);
            let Some(handlers) = item.get(HOOKS).and_then(Value::as_array) else {
                found.push(Entry {
                    event: event.clone(),
                    group: None,
                    index: position,
                    matcher: matcher.map(str::to_owned),
                    handler: item.clone(),
                });
                continue;
            };
            for (index, handler) in handlers.iter().enumerate() {
                found.push(Entry {
                    event: event.clone(),
                    group: Some(position),
                    index,
                    matcher: matcher.map(str::to_owned),
                    handler: handler.clone(),
                });
            }
        }
    }
    found
}

/// Removes each handler that `is_unwanted` picks, with any group or event that this empties.
pub fn remove_entries(
    document: &mut Document,
    shared: &SharedFile,
    is_unwanted: impl Fn(&Entry) -> bool,
) -> Result<()> {
    let all = entries(&json::value(document)?);
    // Entries are removed from the back, so that the positions of the remaining ones stay valid.
    for entry in all.iter().rev().filter(|entry| is_unwanted(entry)) {
        let mut siblings =
            all.iter().filter(|other| other.event == entry.event && other.group == entry.group);
        let loses_its_group = entry.group.is_some() && siblings.all(&is_unwanted);
        if !loses_its_group {
            json::remove(document, &entry.path(), &shared.replaced)?;
        } else if entry.index == 0 {
            // The group goes once, when its first handler is reached.
            json::remove(document, &entry.group_path(), &shared.replaced)?;
        }
    }
    Ok(())
}

/// Whether `command` calls our runtime and does nothing else.
pub fn is_our_command(command: &str) -> bool {
    words(command).and_then(|words| Call::parse(&words)).is_some()
}

/// Splits a command into words. The backslashes of a Windows path become `/`, and a closing
/// `; exit 0` is dropped.
fn words(command: &str) -> Option<Vec<String>> {
    let command = command.trim().replace('\\', "/");
    let command = match command.rsplit_once(';') {
        Some((first, rest)) if rest.trim() == "exit 0" => first,
        _ => &command,
    };
    if command.contains('\n') {
        return None;
    }
    shlex::split(command.trim_start_matches("& "))
}

impl Call {
    fn parse(words: &[String]) -> Option<Self> {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let [program, "hook", agent, event, options @ ..] = words.as_slice() else {
            return None;
        };
        let name = program.rsplit('/').next()?.to_lowercase();
        if name != "ghost-runtime" && name != "ghost-runtime.exe" {
            return None;
        }

        let (options, scope) = match options {
            [rest @ .., PERSONAL_FLAG] => (rest, Scope::Personal),
            all => (all, Scope::Project),
        };
        let root = match options {
            [] => "",
            ["--root", root] => root,
            [option] => option.strip_prefix("--root=")?,
            _ => return None,
        };
        if [program, root].iter().any(|word| word.contains(SHELL_OPERATORS)) {
            return None;
        }

        Some(Self { agent: (*agent).to_owned(), hook: Hook::named(event)?, scope })
    }
}

impl Entry {
    pub fn path(&self) -> Vec<Step<'_>> {
        let mut path = self.group_path();
        if self.group.is_some() {
            path.push(Step::Key(HOOKS));
        }
        path.push(Step::Index(self.index));
        path
    }

    /// The path of the handler's group or, without one, of its event.
    fn group_path(&self) -> Vec<Step<'_>> {
        let mut path = vec![Step::Key(HOOKS), Step::Key(&self.event)];
        if let Some(group) = self.group {
            path.push(Step::Index(group));
        }
        path
    }

    pub fn command(&self) -> Option<&str> {
        self.handler.get("command")?.as_str()
    }

    /// The program and its arguments, however the handler gives them.
    pub fn words(&self) -> Option<Vec<String>> {
        let Some(arguments) = self.handler.get("args").and_then(Value::as_array) else {
            return words(self.command()?);
        };
        let mut words = vec![self.command()?.replace('\\', "/")];
        for argument in arguments {
            words.push(argument.as_str()?.to_owned());
        }
        Some(words)
    }

    /// What the handler asks of our runtime, if it calls the runtime and does nothing else.
    pub fn call(&self) -> Option<Call> {
        Call::parse(&self.words()?)
    }

    /// Whether the agent calls this handler for every tool and every kind of start.
    pub fn matches_everything(&self) -> bool {
        matches!(self.matcher.as_deref(), None | Some("" | "*"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_ours(handler: Value) -> bool {
        entries(&json!({"hooks": {"Stop": [handler]}}))[0].call().is_some()
    }

    #[test]
    fn our_command_is_known_in_any_spelling() {
        for command in [
            "~/.local/bin/ghost-runtime hook claude stop --root .tmp/session-intent; exit 0",
            "'/opt/my tools/ghost-runtime'  hook claude stop",
            r#"& "C:\Users\A B\Ghost-Runtime.EXE" hook claude stop --root=state ;exit 0"#,
        ] {
            assert!(is_ours(json!({"command": command})), "{command}");
        }
        assert!(is_ours(
            json!({"command": "/a b/ghost-runtime", "args": ["hook", "claude", "stop"]})
        ));
    }

    #[test]
    fn a_command_that_only_mentions_us_is_not_ours() {
        for command in [
            "echo ghost-runtime hook claude stop",
            "./not-ghost-runtime hook claude stop",
            "ghost-runtime status",
            "ghost-runtime hook claude stop && ./mine.sh",
            "ghost-runtime hook claude stop --root state;./mine.sh",
            "./mine.sh;/bin/ghost-runtime hook claude stop",
        ] {
            assert!(!is_ours(json!({"command": command})), "{command}");
        }
    }
}
