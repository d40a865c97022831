//! Our entries in an agent's settings file: putting them in, repairing them and taking them out. An agent
//! without such a file gets a [`plugin`].

mod entries;
pub mod plugin;
#[cfg(test)]
mod tests;

pub use entries::{Entry, entries, is_our_command, remove_entries};
use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::setup::{Entries, Extra, Scope, Version};
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::text;
use ghost_runtime::project::install_record::SharedFile;
use ghost_runtime::protocol::event::Hook;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value};

use crate::edit::{Document, Step, json, keys};
use entries::HOOKS;

/// The marker in `SharedFile::added` for a `version` key that we added to a file which already had
/// other people's hooks. Those did without the key, so an uninstall always removes it.
const VERSION_BESIDE_OTHERS: &str = "version, beside other hooks";
/// Keys that people may add to our handlers, since they change nothing about how one runs.
const LABEL_KEYS: [&str; 3] = ["name", "description", "statusMessage"];

/// All that we put into one settings file for one agent.
pub struct Wires<'a> {
    pub agent: &'a Agent,
    pub entries: &'a Entries,
    pub scope: Scope,
    /// Strings for lists, each with the keys that lead to its list.
    pub listed: Vec<(&'static [&'static str], String)>,
}

struct Handler<'a> {
    command: String,
    wiring: &'a Entries,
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
    /// Whether `found` is this handler, apart from its labels.
    fn matches(&self, found: &Value) -> bool {
        let Some(mut found) = found.as_object().cloned() else { return false };
        found.retain(|key, _| !LABEL_KEYS.contains(&key.as_str()));
        serde_json::to_value(self).is_ok_and(|wanted| wanted == Value::Object(found))
    }
}

impl<'a> Wires<'a> {
    /// `None` for an agent that is not wired by entries.
    pub fn of(agent: &'a Agent, scope: Scope) -> Option<Self> {
        let listed = agent.setup.extras.iter().filter_map(|extra| match *extra {
            Extra::ListEntry { keys, text } => Some((keys, text.to_owned())),
            _ => None,
        });
        Some(Self { agent, entries: agent.setup.entries()?, scope, listed: listed.collect() })
    }

    /// Lets the agent run `prove NAME` for each of these without asking. A name that the shell or the agent's rules
    /// would read as more than text is left out.
    pub fn allow_proofs<'n>(&mut self, names: impl Iterator<Item = &'n str>) {
        for name in names.filter(|name| text::shell_word(name) == *name) {
            for (keys, opening) in self.entries_for_proofs() {
                self.listed.push((keys, format!("{opening}{name})")));
            }
        }
    }

    fn entries_for_proofs(&self) -> Vec<(&'static [&'static str], &'static str)> {
        let mut entries = Vec::new();
        for extra in self.agent.setup.extras {
            if let Extra::EntryForEachProof { keys, opening } = *extra {
                entries.push((keys, opening));
            }
        }
        entries
    }

    /// In a personal file, a call of the runtime that we did not put there is the user's own.
    fn owns(&self, entry: &Entry) -> bool {
        entry.call().is_some_and(|call| self.scope == Scope::Project || call.scope == self.scope)
    }

    /// Leaves exactly one sound handler of ours on each event. One that is already there keeps its
    /// position, and new ones go last, since an agent may tie the user's approval to positions.
    pub fn install(&self, document: &mut Document, shared: &mut SharedFile) -> Result<()> {
        let settings = require_loadable(document, self.agent, self.entries)?;
        // Appending and replacing move no entry, so these positions hold throughout.
        let present = entries(&settings);

        self.add_version(document, &settings, &present, shared)?;
        for &(hook, event) in self.entries.events {
            self.wire(document, hook, event, &present, shared)?;
        }
        self.remove_surplus(document, shared)?;
        self.add_to_lists(document, &settings, &present, shared)
    }

    /// Adds the version key where the agent needs it, and to a file that is still empty.
    fn add_version(
        &self,
        document: &mut Document,
        settings: &Value,
        present: &[Entry],
        shared: &mut SharedFile,
    ) -> Result<()> {
        let Some(Version { key, number, is_required }) = self.entries.version else {
            return Ok(());
        };
        let is_wanted = is_required || settings.as_object().is_none_or(Map::is_empty);
        if !is_wanted || settings.get(key).is_some() {
            return Ok(());
        }

        json::insert(document, key, &number, &mut shared.replaced)?;
        let is_beside_others = present.iter().any(|entry| !self.owns(entry));
        let marker = if is_beside_others { VERSION_BESIDE_OTHERS } else { key };
        shared.added.insert(marker.to_owned());
        Ok(())
    }

    /// The first of our handlers on `event` that is nested as the agent expects, and sees every call.
    fn well_placed<'e>(&self, all: &'e [Entry], event: &str) -> Option<&'e Entry> {
        all.iter().find(|entry| {
            entry.event == event
                && entry.group.is_some() == self.entries.grouped
                && entry.matches_everything()
                && self.owns(entry)
        })
    }

    fn wire(
        &self,
        document: &mut Document,
        hook: Hook,
        event: &str,
        present: &[Entry],
        shared: &mut SharedFile,
    ) -> Result<()> {
        let wiring = self.entries;
        let handler = Handler { command: wiring.command(self.agent.id, hook, self.scope), wiring };
        let list = keys([HOOKS, event]);
        match self.well_placed(present, event) {
            Some(entry) if handler.matches(&entry.handler) => Ok(()),
            Some(entry) => json::replace(document, &entry.path(), &handler),
            None if wiring.grouped => {
                json::push(document, &list, &Group { hooks: [handler] }, &mut shared.replaced)
            }
            None => json::push(document, &list, &handler, &mut shared.replaced),
        }
    }

    /// Removes our handlers that are doubled or misplaced.
    fn remove_surplus(&self, document: &mut Document, shared: &SharedFile) -> Result<()> {
        let all = entries(&json::value(document)?);
        let events = self.entries.events.iter();
        let kept: Vec<_> = events.filter_map(|(_, event)| self.well_placed(&all, event)).collect();
        remove_entries(document, shared, |entry| self.owns(entry) && !kept.contains(&entry))
    }

    fn add_to_lists(
        &self,
        document: &mut Document,
        settings: &Value,
        present: &[Entry],
        shared: &mut SharedFile,
    ) -> Result<()> {
        let is_first_install = !present.iter().any(|entry| self.owns(entry));
        for (names, text) in &self.listed {
            if position(settings, names, text).is_none() {
                json::push(document, &keys(names.iter().copied()), text, &mut shared.replaced)?;
                shared.added.insert(text.clone());
            } else if is_first_install && !shared.added.contains(text) {
                // The user put it there, so an uninstall must leave it.
                shared.found.insert(text.clone());
            }
        }
        Ok(())
    }

    pub fn uninstall(&self, document: &mut Document, shared: &SharedFile) -> Result<()> {
        for (names, opening) in self.entries_for_proofs() {
            for text in shared.added.iter().filter(|text| text.starts_with(opening)) {
                unlist(document, names, text, shared)?;
            }
        }
        for (names, text) in self.listed.iter().rev() {
            unlist(document, names, text, shared)?;
        }
        remove_entries(document, shared, |entry| self.owns(entry))?;
        self.remove_version(document, shared)
    }

    fn remove_version(&self, document: &mut Document, shared: &SharedFile) -> Result<()> {
        let Some(Version { key, is_required, .. }) = self.entries.version else { return Ok(()) };
        // If we added the version to a file with no other hooks, what people have added since relies on
        // it, so it stays.
        let rest = json::value(document)?;
        let is_relied_on = if is_required {
            !entries(&rest).is_empty()
        } else {
            rest.as_object().is_some_and(|keys| keys.len() > 1)
        };
        if shared.added.contains(VERSION_BESIDE_OTHERS)
            || (shared.added.contains(key) && !is_relied_on)
        {
            json::remove(document, &keys([key]), &shared.replaced)?;
        }
        Ok(())
    }
}

/// Takes `text` out of the list that `names` lead to, unless the user had put it there.
pub fn unlist(
    document: &mut Document,
    names: &[&str],
    text: &str,
    shared: &SharedFile,
) -> Result<()> {
    let Some(index) = position(&json::value(document)?, names, text) else { return Ok(()) };
    if shared.found.contains(text) {
        return Ok(());
    }
    let mut path = keys(names.iter().copied());
    path.push(Step::Index(index));
    json::remove(document, &path, &shared.replaced)
}

fn position(settings: &Value, names: &[&str], text: &str) -> Option<usize> {
    let list = names.iter().try_fold(settings, |value, name| value.get(name))?;
    list.as_array()?.iter().rposition(|item| item == text)
}

/// Refuses a file that the agent would not load, since our entries in it would never run.
fn require_loadable(document: &Document, agent: &Agent, wiring: &Entries) -> Result<Value> {
    json::require_strict(document, wiring.allows_comments)?;
    if document.has_byte_order_mark() && !wiring.allows_byte_order_mark {
        let cause =
            format!("{} cannot load a file that starts with a byte order mark", agent.title);
        return Err(
            Problem::in_file(&document.path, cause, "Save it as UTF-8 without one.").at(1, 1)
        );
    }

    let settings = json::value(document)?;
    if let Some(allowed) = wiring.only_keys
        && let Some(object) = settings.as_object()
        && let Some(key) = object.keys().find(|key| !allowed.contains(&key.as_str()))
    {
        let cause = format!("the key `{key}` makes {} ignore this whole file", agent.title);
        let next_step = "Remove it, then run this again.";
        return Err(json::problem_at(document, &[Step::Key(key)], cause, next_step));
    }
    Ok(settings)
}
