//! Our entries in an agent's settings file: putting them in, mending them and taking them out.

mod entries;
#[cfg(test)]
mod tests;

pub use entries::{Entry, entries, is_our_command, remove_entries};
use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::setup::{Extra, Wiring, stored_command};
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::install_record::SharedFile;
use ghost_runtime::protocol::event::Hook;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use crate::edit::{Document, Step, json, keys};
use entries::HOOKS;

const VERSION_KEY: &str = "version";
/// The marker in `SharedFile::added` for a `version` key that we added to a file which already had
/// other people's hooks. Those did without the key, so an uninstall always removes it.
const VERSION_BESIDE_OTHERS: &str = "version, beside other hooks";
/// Keys that people may add to our handlers, since they change nothing about how one runs.
const LABEL_KEYS: [&str; 3] = ["name", "description", "statusMessage"];

struct Handler<'a> {
    command: String,
    wiring: &'a Wiring,
}

impl Serialize for Handler<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("type", "command")?;
        map.serialize_entry("command", &self.command)?;
        map.serialize_entry(self.wiring.timeout.0, &self.wiring.timeout.1)?;
        map.end()
    }
}

#[derive(serde::Serialize)]
struct Group<'a> {
    hooks: [Handler<'a>; 1],
}

impl Handler<'_> {
    fn is(&self, found: &Value) -> bool {
        let mut found = found.as_object().cloned().unwrap_or_default();
        found.retain(|key, _| !LABEL_KEYS.contains(&key.as_str()));
        serde_json::to_value(self).is_ok_and(|wanted| wanted == Value::Object(found))
    }
}

/// Leaves exactly one sound handler of ours on each event. One that is already there keeps its
/// position, and new ones go last, since an agent may tie the user's approval to positions.
pub fn install(document: &mut Document, agent: &Agent, shared: &mut SharedFile) -> Result<()> {
    let Some(wiring) = &agent.setup.wiring else { return Ok(()) };
    let settings = require_loadable(document, agent, wiring)?;
    if let (Some(version), None) = (wiring.version, settings.get(VERSION_KEY)) {
        json::insert(document, VERSION_KEY, &version, &mut shared.replaced)?;
        let is_beside_others = entries(&settings).iter().any(|entry| entry.call().is_none());
        shared
            .added
            .insert(if is_beside_others { VERSION_BESIDE_OTHERS } else { VERSION_KEY }.to_owned());
    }
    let sound_entry = |all: &[Entry], event: &str| {
        let is_placed_right = |entry: &&Entry| {
            entry.event == event
                && entry.group.is_some() == wiring.grouped
                && entry.matches_everything()
        };
        all.iter().filter(is_placed_right).find(|entry| entry.call().is_some()).cloned()
    };
    // Appending and replacing move no entry, so these positions hold throughout.
    let present = entries(&settings);
    for &(hook, event) in wiring.events {
        wire(document, agent, wiring, (hook, event), sound_entry(&present, event), shared)?;
    }
    let all = entries(&json::value(document)?);
    let kept: Vec<_> =
        wiring.events.iter().filter_map(|(_, event)| sound_entry(&all, event)).collect();
    remove_entries(document, shared, |entry| entry.call().is_some() && !kept.contains(entry))?;
    for (names, text) in list_entries(agent) {
        if position(&settings, names, text).is_none() {
            json::push(document, &keys(names.iter().copied()), &text, &mut shared.replaced)?;
            shared.added.insert(text.to_owned());
        } else if present.iter().all(|entry| entry.call().is_none()) && !shared.added.contains(text)
        {
            shared.found.insert(text.to_owned());
        }
    }
    Ok(())
}

fn wire(
    document: &mut Document,
    agent: &Agent,
    wiring: &Wiring,
    (hook, event): (Hook, &str),
    present: Option<Entry>,
    shared: &mut SharedFile,
) -> Result<()> {
    let handler = Handler { command: stored_command(agent.id, hook), wiring };
    let list = keys([HOOKS, event]);
    match present {
        Some(entry) if handler.is(&entry.handler) => Ok(()),
        Some(entry) => json::replace(document, &entry.path(), &handler),
        None if wiring.grouped => {
            json::push(document, &list, &Group { hooks: [handler] }, &mut shared.replaced)
        }
        None => json::push(document, &list, &handler, &mut shared.replaced),
    }
}

pub fn uninstall(document: &mut Document, agent: &Agent, shared: &SharedFile) -> Result<()> {
    let before = json::value(document)?;
    for (names, text) in list_entries(agent).filter(|(_, text)| !shared.found.contains(*text)) {
        if let Some(index) = position(&before, names, text) {
            let mut path = keys(names.iter().copied());
            path.push(Step::Index(index));
            json::remove(document, &path, &shared.replaced)?;
        }
    }
    remove_entries(document, shared, |entry| entry.call().is_some())?;
    // If we added `version` to a file with no other hooks, those that people have added since rely
    // on it, so it stays.
    let is_relied_on = !entries(&json::value(document)?).is_empty();
    if shared.added.contains(VERSION_BESIDE_OTHERS)
        || (shared.added.contains(VERSION_KEY) && !is_relied_on)
    {
        json::remove(document, &keys([VERSION_KEY]), &shared.replaced)?;
    }
    Ok(())
}

fn list_entries(agent: &Agent) -> impl Iterator<Item = (&'static [&'static str], &'static str)> {
    agent.setup.extras.iter().filter_map(|extra| match *extra {
        Extra::ListEntry { keys, text } => Some((keys, text)),
        _ => None,
    })
}

fn position(settings: &Value, names: &[&str], text: &str) -> Option<usize> {
    let list = names.iter().try_fold(settings, |value, name| value.get(name))?;
    list.as_array()?.iter().rposition(|item| item == text)
}

/// Refuses a file that the agent would not load, since our entries in it would never run.
fn require_loadable(document: &Document, agent: &Agent, wiring: &Wiring) -> Result<Value> {
    json::require_strict(document, wiring.allows_comments)?;
    if document.has_byte_order_mark && !wiring.allows_byte_order_mark {
        let cause =
            format!("{} cannot load a file that starts with a byte order mark", agent.title);
        return Err(
            Problem::in_file(&document.path, cause, "Save it as UTF-8 without one.").at(1, 1)
        );
    }
    let settings = json::value(document)?;
    let is_foreign =
        |key: &&String| wiring.only_keys.is_some_and(|only| !only.contains(&key.as_str()));
    if let Some(key) = settings.as_object().and_then(|object| object.keys().find(is_foreign)) {
        let cause = format!("the key `{key}` makes {} ignore this whole file", agent.title);
        return Err(json::problem_at(
            document,
            &[Step::Key(key)],
            cause,
            "Remove it, then run this again.",
        ));
    }
    Ok(settings)
}
