//! Follows what each command does to the environment of the commands after it.

use super::Walk;
use crate::shell::{Command, meaning};

/// What a command does to the variables that it names.
#[derive(Clone, Copy)]
enum Change {
    Export,
    Withdraw,
}

impl Change {
    fn made_by(command: &Command) -> Option<Self> {
        match command.program.as_str() {
            "export" if has_option(command, 'n') => Some(Self::Withdraw),
            "export" => Some(Self::Export),
            "declare" | "typeset" | "local" if has_option(command, 'x') => Some(Self::Export),
            // This is how `cmd` exports a variable.
            "set" if command.words.len() == 2 && command.words[1].contains('=') => {
                Some(Self::Export)
            }
            "unset" => Some(Self::Withdraw),
            _ => None,
        }
    }
}

fn has_option(command: &Command, letter: char) -> bool {
    command.words.iter().any(|word| word.starts_with('-') && word.contains(letter))
}

impl Walk {
    pub(super) fn follow_exports(&mut self, command: &Command) {
        if command.program.is_empty() {
            self.update_exported(&command.assignments);
            return;
        }
        let Some(change) = Change::made_by(command) else { return };

        for word in command.words.iter().skip(1).filter(|word| !word.starts_with('-')) {
            let (name, value) = match word.split_once('=') {
                Some((name, value)) => (name, Some(value.to_owned())),
                None => (word.as_str(), self.variables.get(word).cloned()),
            };
            if !self.spend(value.as_ref().map_or(0, String::len)) {
                return;
            }
            match change {
                Change::Export => self.export(name, value.as_deref()),
                Change::Withdraw => self.export(name, None),
            }
        }
    }

    pub(super) fn export_all(&mut self, assignments: &[String]) {
        for (name, value) in assignments.iter().filter_map(|text| text.split_once('=')) {
            self.export(name, Some(value));
        }
    }

    /// On its own, an assignment reaches later commands only if its variable is exported already.
    fn update_exported(&mut self, assignments: &[String]) {
        for (name, value) in assignments.iter().filter_map(|text| text.split_once('=')) {
            let exports = &self.script.exports;
            if exports.value_at(name, exports.now()).is_some() {
                self.export(name, Some(value));
            }
        }
    }

    fn export(&mut self, name: &str, value: Option<&str>) {
        self.script.exports.set(name, value);
        if let Some(same) = meaning::variable_with_same_effect(name, value) {
            self.script.exports.set(same, value);
        }
    }
}
