//! Walks a syntax tree, and lists the commands in it. Each step returns as much of its standard output
//! as the script shows, since that text may be piped into a shell or a file.
//!
//! This file holds the state of a walk. `tree` goes through the statements, `words` expands their words,
//! `running` lists each command with those that it runs, and `environment` follows what is exported.

mod environment;
mod running;
mod tree;
mod words;

use super::folders::Folders;
use super::{Command, Script, Syntax, Variables, parser, powershell, rough};
use crate::patterns::limits::Limit;

/// How many times a command may be wrapped in another, or a script in a script.
const DEEPEST: usize = 16;
/// Loops, variables and wrappers multiply text. The walk stops when it has made this many bytes for
/// each byte of the script, plus the second number.
const ROOM_FOR_A_BYTE: usize = 32;
const LEAST_ROOM: usize = 2 * 1024 * 1024;

#[derive(Default)]
pub(super) struct Walk {
    script: Script,
    folders: Folders,
    /// The variables that the script was given, or has set itself.
    variables: Variables,
    /// How often the value of one of them has been asked for.
    variable_uses: usize,
    /// The chain that the next command joins.
    chain: usize,
    chains_begun: usize,
    /// How many wrappers and scripts enclose the next command.
    depth: usize,
    /// How many more bytes of text the walk may make.
    room: usize,
    /// A loop's body is walked for more than its first value only while this much room is left.
    spare_room: usize,
    /// What the next command gets through a pipe.
    piped: Option<String>,
    /// The commands that are listed now come from a rough reading.
    is_guessing: bool,
}

impl Walk {
    pub fn whole(text: &str, syntax: Syntax, variables: Variables) -> Script {
        let room = LEAST_ROOM + ROOM_FOR_A_BYTE * text.len();
        let mut walk = Self { variables, room, spare_room: room / 2, ..Self::default() };
        walk.text(text, syntax);
        walk.script
    }

    /// Walks the script `text`.
    fn text(&mut self, text: &str, syntax: Syntax) -> String {
        if self.depth >= DEEPEST {
            self.note(Limit::Nesting);
            return String::new();
        }
        if !self.spend(text.len()) {
            return String::new();
        }
        // To PowerShell, a comma parts two words.
        let has_list = syntax == Syntax::PowerShell && text.contains(',');
        if !has_list && let Some(words) = parser::plain_words(text) {
            let command = self.new_command();
            return self.run(Command { words, ..command });
        }

        let parsed = match syntax {
            Syntax::Posix => parser::tree_to_list(text),
            Syntax::PowerShell => parser::tree_to_list(&powershell::as_posix(text)),
        };
        let (tree, source) = match parsed {
            Ok(parsed) => parsed,
            Err(limit) => {
                self.note(limit);
                return String::new();
            }
        };
        match parser::limit_of(&tree) {
            Some(Limit::Syntax) => self.guess_at(text),
            Some(limit) => self.note(limit),
            None => {}
        }

        self.depth += 1;
        let output = self.sequence(&tree.file.body, &source);
        self.depth -= 1;
        output
    }

    /// Lists the commands that `text` seems to hold, when the parser could not read it.
    fn guess_at(&mut self, text: &str) {
        self.note(Limit::Syntax);
        if self.is_guessing || !self.spend(text.len()) {
            return;
        }

        self.is_guessing = true;
        let piped = self.piped.take();
        self.in_subshell(|walk| {
            for guess in rough::commands(text) {
                walk.break_chain();
                let Command { words, assignments, redirections, .. } = guess;
                let command = walk.new_command();
                walk.run(Command { words, assignments, redirections, ..command });
            }
        });
        self.piped = piped;
        self.is_guessing = false;
    }

    /// A command with no words yet, at the present place of the walk. It takes what is in the pipe.
    fn new_command(&mut self) -> Command {
        let piped = self.piped.take();
        Command {
            folder: self.folder().to_owned(),
            chain: self.chain,
            is_guess: self.is_guessing,
            is_piped: piped.is_some(),
            input: piped.unwrap_or_default(),
            ..Command::default()
        }
    }

    /// Does `work` as a subshell would, which keeps its folder, its exports and its chain to itself.
    fn in_subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.spend(self.folder().len());
        let folder = self.folders.present.clone();
        let chain = self.chain;
        let scope = self.script.exports.open_scope();

        let result = work(self);

        self.script.exports.close_scope(scope);
        self.folders.present = folder;
        self.chain = chain;
        result
    }

    /// The next command may run whether or not those before it passed.
    fn break_chain(&mut self) {
        self.chains_begun += 1;
        self.chain = self.chains_begun;
    }

    fn folder(&self) -> &str {
        &self.folders.present
    }

    /// Takes `bytes` from the room that is left, and returns whether there was enough.
    fn spend(&mut self, bytes: usize) -> bool {
        self.room = self.room.saturating_sub(bytes + 1);
        if self.room == 0 {
            self.note(Limit::Expansion);
        }
        self.room > 0
    }

    fn note(&mut self, limit: Limit) {
        self.script.limits.insert(limit);
    }

    fn has_met(&self, limit: Limit) -> bool {
        self.script.limits.contains(&limit)
    }
}
