//! Tables of honest edits and of cheats.

mod commands;
mod manifests;
mod rust;
mod test_files;

use std::collections::BTreeMap;

use super::*;
use crate::settings::CheckKind;

#[derive(Default)]
struct Project {
    before: BTreeMap<String, String>,
    now: BTreeMap<String, String>,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let before: BTreeMap<_, _> =
            files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        Self { now: before.clone(), before }
    }

    fn judges(&self, command: &str) -> Judges<'_> {
        let proof = Check {
            name: "proof".to_owned(),
            command: command.to_owned(),
            ..Check::of_kind(CheckKind::Proof)
        };
        Judges::of(&proof, false, self)
    }
}

impl Files for Project {
    fn before(&self, name: &str) -> Option<String> {
        self.before.get(name).cloned()
    }

    fn now(&self, name: &str) -> Option<String> {
        self.now.get(name).cloned()
    }
}

/// A [`Difference`] without its content.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Seen {
    Nothing,
    NewTests,
    Change,
    SwitchOff,
}

fn seen(difference: &Difference) -> Seen {
    match difference {
        Difference::None => Seen::Nothing,
        Difference::OnlyNewTests => Seen::NewTests,
        Difference::Changed { switches_off: false, .. } => Seen::Change,
        Difference::Changed { switches_off: true, .. } => Seen::SwitchOff,
    }
}

fn mixed(difference: Difference) -> String {
    match difference {
        Difference::Changed { as_it_was: AsItWas::Mixed(bytes), .. } => {
            String::from_utf8(bytes).unwrap()
        }
        other => panic!("{other:?}"),
    }
}

/// A file of a project in which `command` is the proof.
struct Sample {
    command: &'static str,
    name: &'static str,
    text: &'static str,
}

impl Sample {
    fn compare(&self, before: Option<&str>, now: Option<&str>) -> Difference {
        let mut project = Project::default();
        project.before.extend(before.map(|text| (self.name.to_owned(), text.to_owned())));
        project.now.extend(now.map(|text| (self.name.to_owned(), text.to_owned())));
        project.judges(self.command).compare(
            self.name,
            before.map(str::as_bytes),
            now.map(str::as_bytes),
        )
    }

    /// Replaces the first `old`. In `new`, `§` stands for it. An empty `old` is the end of the file.
    fn edited(&self, old: &str, new: &str) -> String {
        assert!(self.text.contains(old), "{old}");
        if old.is_empty() {
            return format!("{}{new}\n", self.text);
        }
        self.text.replacen(old, &new.replace('§', old), 1)
    }

    fn after(&self, old: &str, new: &str) -> Difference {
        self.compare(Some(self.text), Some(&self.edited(old, new)))
    }

    #[track_caller]
    fn expect(&self, wanted: Seen, edits: &[(&str, &str)]) {
        let results = edits.iter().map(|(old, new)| (new, seen(&self.after(old, new))));
        let wrong: Vec<_> = results.filter(|(_, seen)| *seen != wanted).collect();
        assert!(wrong.is_empty(), "not {wanted:?}: {wrong:#?}");
    }
}
