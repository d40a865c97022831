//! The hook handlers in a settings file, and which of them are ours.

use ghost_runtime::agents::common::setup::{PERSONAL_FLAG, Scope};
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::install_record::SharedFile;
use ghost_runtime::protocol::event::Hook;
use serde_json::Value;

use crate::edit::{Document, Step, json};

pub const HOOKS: &str = "hooks";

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
    let mut found = Vec::new();
    for (event, items) in settings.get(HOOKS).and_then(Value::as_object).into_iter().flatten() {
        for (position, item) in items.as_array().into_iter().flatten().enumerate() {
            let entry = |group, index, handler: &Value| Entry {
                event: event.clone(),
                group,
                index,
                matcher: item.get("matcher").and_then(Value::as_str).map(str::to_owned),
                handler: handler.clone(),
            };
            match item.get(HOOKS).and_then(Value::as_array) {
                Some(handlers) => found.extend(
                    handlers
                        .iter()
                        .enumerate()
                        .map(|(index, handler)| entry(Some(position), index, handler)),
                ),
                None => found.push(entry(None, position, item)),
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
        let mut path = entry.path();
        let is_sibling =
            |other: &&Entry| (&other.event, other.group) == (&entry.event, entry.group);
        if entry.group.is_some() && all.iter().filter(is_sibling).all(&is_unwanted) {
            if entry.index > 0 {
                continue;
            }
            path.truncate(3);
        }
        json::remove(document, &path, &shared.replaced)?;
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
    shlex::split(command.trim_start_matches("& ")).filter(|_| !command.contains('\n'))
}

impl Call {
    fn parse(words: &[String]) -> Option<Self> {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let [program, "hook", agent, event, options @ ..] = words.as_slice() else {
            return None;
        };
        let name = program.rsplit('/').next()?.to_lowercase();
        let is_runtime = name.strip_suffix(".exe").unwrap_or(&name) == "ghost-runtime";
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
        let is_chained = [program, root].iter().any(|word| word.contains([';', '&', '|', '>']));
        let call = Call { agent: (*agent).to_owned(), hook: Hook::named(event)?, scope };
        (is_runtime && !is_chained).then_some(call)
    }
}

impl Entry {
    pub fn path(&self) -> Vec<Step<'_>> {
        let mut path = vec![Step::Key(HOOKS), Step::Key(&self.event)];
        path.extend(
            self.group.into_iter().flat_map(|group| [Step::Index(group), Step::Key(HOOKS)]),
        );
        path.push(Step::Index(self.index));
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
        let arguments = arguments.iter().map(|argument| argument.as_str().map(str::to_owned));
        [Some(self.command()?.replace('\\', "/"))].into_iter().chain(arguments).collect()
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
