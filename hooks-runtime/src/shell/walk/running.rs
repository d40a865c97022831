//! Adds a command to the list, and after it the commands that it runs in its turn.

use super::{DEEPEST, Walk};
use crate::base::text::is_among;
use crate::patterns::limits::{LONGEST_FOLDER, Limit};
use crate::shell::wrappers::{self, Inner, Wrapped};
use crate::shell::{Command, UNKNOWN, folders, program_name};

/// These can succeed although the command that they run fails, or is never run.
const HIDING_FAILURE: &str = "find fd fdfind trap xargs parallel setsid watch script git";

impl Walk {
    pub(super) fn run(&mut self, mut command: Command) -> String {
        if let Some(first) = command.words.first() {
            command.program = program_name(first);
        }
        let texts = command.words.iter().chain([&command.input, &command.folder]);
        if !self.spend(texts.map(|text| text.len() + 1).sum()) {
            return String::new();
        }

        self.follow_folders(&command);
        self.follow_exports(&command);

        // The assignments before a command hold only for it, and for what it runs.
        let scope = self.script.exports.open_scope();
        self.export_all(&command.assignments);
        command.moment = self.script.exports.now();

        let wrapped = wrappers::unwrap(&command);
        command.own_words = wrapped.as_ref().map(|wrapped| wrapped.own_words);
        let mut output = if command.redirects_to_file() { String::new() } else { command.output() };
        let number = self.script.commands.len();
        self.script.commands.push(command);
        if let Some(wrapped) = wrapped {
            output += &self.run_wrapped(number, wrapped);
        }

        self.script.exports.close_scope(scope);
        output
    }

    fn follow_folders(&mut self, command: &Command) {
        if let Err(limit) = self.folders.follow(command) {
            self.note(limit);
        }
        if command.program == "git" && folders::working_folder(command).is_none() {
            self.note(Limit::PathLength);
        }
    }

    /// Lists what the command with this number runs.
    fn run_wrapped(&mut self, number: usize, wrapped: Wrapped) -> String {
        if self.depth >= DEEPEST {
            self.note(Limit::Nesting);
            return String::new();
        }

        let wrapper = &self.script.commands[number];
        let has_input = wrapped.passes_input && (wrapper.is_piped || !wrapper.input.is_empty());
        let input = has_input.then(|| wrapper.input.clone());
        let hides_failure = is_among(&wrapper.program, HIDING_FAILURE);
        let folder = self.folder_inside(&wrapped);

        let mut output = String::new();
        self.depth += 1;
        for inner in wrapped.inner {
            if !self.spend(input.as_ref().map_or(0, String::len)) {
                break;
            }
            output += &self.in_subshell(|walk| {
                walk.folders.present = folder.clone();
                walk.piped = input.clone();
                if hides_failure {
                    walk.break_chain();
                }
                walk.run_inner(inner)
            });
            self.piped = None;
        }
        self.depth -= 1;
        output
    }

    /// The folder in which a wrapper runs its commands.
    fn folder_inside(&mut self, wrapped: &Wrapped) -> String {
        let folder = match &wrapped.folder {
            Some(entered) => folders::within(self.folder(), entered),
            None => self.folder().to_owned(),
        };
        if folder.len() > LONGEST_FOLDER {
            self.note(Limit::PathLength);
            return UNKNOWN.to_string();
        }
        folder
    }

    fn run_inner(&mut self, inner: Inner) -> String {
        match inner {
            Inner::Script(text, syntax) => self.text(&text, syntax),
            Inner::Words { assignments, words } => {
                let command = self.new_command();
                self.run(Command { assignments, words, ..command })
            }
            Inner::Beyond(limit) => {
                self.note(limit);
                String::new()
            }
        }
    }
}
