//! Checks an agent's wiring file: whether the agent would load it, and whether our entries in it
//! are intact.

use ghost_runtime::agents::common::health::Flaw;
use ghost_runtime::agents::common::setup::{Entries, Scope};
use ghost_runtime::base::problem::Result;
use ghost_runtime::base::text;
use ghost_runtime::base::text::counted;
use ghost_runtime::project::install_record::SharedFile;
use serde_json::Value;

use super::install::{Examined, Runnable, WiredAgent};
use super::report::{Check, Finding, RUN_FIX, any_failed};
use crate::edit::{Document, json};
use crate::wiring::{self, Entry, Wires};

struct WiringFile {
    exists: bool,
    flaws: Vec<Flaw>,
    /// Every handler in the file, ours and other people's.
    entries: Vec<Entry>,
    /// Our handlers as a repair would leave them.
    sound: Vec<Entry>,
}

pub fn examine(wired: &WiredAgent, wiring: &'static Entries) -> Examined {
    let file = match WiringFile::read(wired) {
        Ok(file) => file,
        Err(problem) => {
            let findings = wired.check("settings").failed(problem);
            return Examined { findings, is_loadable: false, runnable: None };
        }
    };
    let mut findings = file.loadable(wired);
    let is_loadable = !any_failed(&findings);
    findings.extend(file.complete(wired));

    let mut exact = file.entries;
    exact.retain(|entry| {
        let Some(call) = entry.call() else { return false };
        entry.command() == Some(&wiring.command(wired.agent.id, call.hook, Scope::Project))
    });
    Examined { findings, is_loadable, runnable: Some(Runnable::Entries(wiring, exact)) }
}

impl WiringFile {
    /// Reads the agent's wiring file. This fails for a file that the installer would refuse, since
    /// the agent would not load it.
    fn read(wired: &WiredAgent) -> Result<Self> {
        let path = wired.install.project.path(wired.wiring.file());
        let found = Document::read(&path)?;
        let mut repaired = found.clone();
        if let Some(wires) = Wires::of(wired.agent, Scope::Project) {
            wires.install(&mut repaired, &mut SharedFile::default())?;
        }

        let settings = json::value(&found)?;
        let mut sound = wiring::entries(&json::value(&repaired)?);
        sound.retain(|entry| entry.call().is_some());
        let flaws = if found.exists { wired.health.flaws(&settings) } else { Vec::new() };
        Ok(Self { exists: found.exists, flaws, entries: wiring::entries(&settings), sound })
    }

    fn loadable(&self, wired: &WiredAgent) -> Vec<Finding> {
        if !self.exists {
            return Vec::new();
        }
        let mut check = wired.check("settings");
        let file = wired.wiring.file();
        let title = wired.agent.title;

        for Flaw { key, expected, fatal } in &self.flaws {
            let fault = format!("{file}: `{key}` must be {expected}");
            let fix = "Correct it, or remove the entry.";
            if *fatal {
                check.fail(
                    format!("{fault}, or {title} will not run our hooks from this file"),
                    fix,
                );
            } else {
                check.warn(format!("{fault}, or {title} may skip that entry"), fix);
            }
        }
        check.or_ok(format!("{file} is well formed, other people's entries included"))
    }

    fn complete(&self, wired: &WiredAgent) -> Vec<Finding> {
        let mut check = wired.check("entries");
        let file = wired.wiring.file();
        if !self.exists {
            check.fail(format!("{file} is missing"), RUN_FIX);
            return check.faults();
        }

        let ours: Vec<_> = self.entries.iter().filter(|entry| entry.call().is_some()).collect();
        let mut missing = Vec::new();
        for sound in &self.sound {
            let event = &sound.event;
            let on_event: Vec<_> = ours.iter().filter(|entry| entry.event == *event).collect();
            match on_event.as_slice() {
                [] => missing.push(event.as_str()),
                [found] => {
                    if let Some(how) = alteration(found, sound) {
                        check
                            .fail(format!("{file}: our {event} entry was altered: {how}"), RUN_FIX);
                    }
                }
                several => {
                    let count = several.len();
                    check.fail(
                        format!("{file}: our {event} entry is doubled, {count} in all"),
                        RUN_FIX,
                    );
                }
            }
        }
        if !missing.is_empty() {
            check.fail(format!("{file}: our entry is missing for {}", missing.join(", ")), RUN_FIX);
            self.note_lookalikes(file, &missing, &mut check);
        }

        for Entry { event, .. } in ours {
            if !self.sound.iter().any(|sound| sound.event == *event) {
                check.fail(
                    format!("{file}: an entry of ours is on the wrong event, {event}"),
                    RUN_FIX,
                );
            }
        }
        check.or_ok(format!("{file} runs our hooks at {}", counted(self.sound.len(), "event")))
    }

    /// Warns of commands on these events that mention `ghost-runtime` but are not recognised as
    /// ours. They may be edited copies of our entry, but a repair does not change them.
    fn note_lookalikes(&self, file: &str, events: &[&str], check: &mut Check) {
        let others = self.entries.iter().filter(|entry| events.contains(&entry.event.as_str()));
        for command in
            others.filter_map(Entry::command).filter(|command| command.contains("ghost-runtime"))
        {
            let command = text::head(command, 200);
            let message = format!("{file}: `{command}` is not a command of ours, and was not run");
            check.warn(message, "Remove it if it is a damaged copy of our entry.");
        }
    }
}

/// The first way in which `found` differs from what we would write.
fn alteration(found: &Entry, sound: &Entry) -> Option<String> {
    if !found.matches_everything()
        && let Some(matcher) = &found.matcher
    {
        return Some(format!("the matcher `{matcher}` hides the other calls from it"));
    }
    if found.group.is_some() != sound.group.is_some() {
        return Some("it is not nested as this agent expects".to_owned());
    }
    let mut keys =
        [sound, found].into_iter().filter_map(|entry| entry.handler.as_object()).flatten();
    let (key, _) = keys.find(|(key, _)| found.handler.get(key) != sound.handler.get(key))?;
    Some(match (found.handler.get(key), sound.handler.get(key)) {
        (Some(found), Some(sound)) => format!("`{key}` is {}, not {sound}", brief(found)),
        (Some(_), None) => format!("`{key}` was added"),
        (None, _) => format!("`{key}` was removed"),
    })
}

fn brief(value: &Value) -> String {
    text::head(&value.to_string(), 200).to_owned()
}
