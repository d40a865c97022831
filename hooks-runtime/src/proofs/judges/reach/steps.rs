//! The order of a proof's steps. One that fails keeps the later ones from running.

use crate::shell::{Script, Syntax, is_one_chain};

/// A step is a command that runs no other.
#[derive(Default)]
pub struct Steps {
    count: usize,
    /// How many there are up to and with the first that runs tests.
    until_tests: Option<usize>,
    /// With the number of steps up to its end.
    rest: Option<(Rest, usize)>,
}

/// The part of a chain that follows its first tests.
pub struct Rest {
    pub folder: String,
    pub command: String,
    pub is_one_step: bool,
}

impl Steps {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn add(&mut self, runs_tests: bool) {
        self.count += 1;
        if runs_tests {
            self.until_tests.get_or_insert(self.count);
        }
    }

    /// Whether anything follows the tests, or a first step where there are none.
    pub fn has_later_ones(&self) -> bool {
        self.count > self.until_tests.unwrap_or(1)
    }

    /// `counts` has the number of steps before `text`, and then after each of its commands.
    pub fn note_script(&mut self, folder: &str, text: &str, counts: &[usize]) {
        let Some(until_tests) = self.until_tests else { return };
        let is_plain = is_one_chain(text) && !text.contains(['|', '\'', '"', '`', '$', '\\']);
        if !is_plain || counts.first().is_none_or(|before| *before >= until_tests) {
            return;
        }
        let mut commands = 0;
        let mut rest = text;
        while let Some((part, after)) = rest.split_once("&&") {
            let script = Script::parse(part, Syntax::Posix);
            // What follows these would run otherwise by itself.
            if script.commands.iter().any(|command| {
                ["cd", "export", "source", ".", ""].contains(&command.program.as_str())
            }) {
                return;
            }
            commands += script.commands.len();
            rest = after;
            if counts.get(commands) == Some(&until_tests) && self.count > until_tests {
                let rest = Rest {
                    folder: folder.to_owned(),
                    command: rest.trim().to_owned(),
                    is_one_step: self.count == until_tests + 1,
                };
                self.rest = Some((rest, self.count));
                return;
            }
        }
    }

    /// `None` unless all the later steps are the end of one chain.
    pub fn rest(&self) -> Option<&Rest> {
        let (rest, end) = self.rest.as_ref()?;
        (*end == self.count).then_some(rest)
    }
}
