//! Standard input, which a command can read only once.

use std::io::Read;
use std::path::Path;

use crate::base::problem::{Problem, Result};
use crate::base::{files, limits};

#[derive(Default)]
pub struct StandardInput {
    was_read: bool,
}

impl StandardInput {
    fn name() -> &'static Path {
        Path::new("standard input")
    }

    pub fn bytes(&mut self, limit: u64) -> Result<Vec<u8>> {
        if self.was_read {
            let next_step = "Nothing was recorded. Give the others on the command line.";
            return Err(Problem::new("only one value can be `-`", next_step));
        }
        self.was_read = true;

        let mut bytes = Vec::new();
        std::io::stdin()
            .lock()
            .take(limit + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| Problem::io(Self::name(), "read it", &error))?;
        if bytes.len() as u64 > limit {
            let cause = format!("the text is over the {} limit", limits::describe(limit));
            return Err(Problem::in_file(Self::name(), cause, "Nothing was recorded. Send less."));
        }
        Ok(bytes)
    }

    pub fn text(&mut self, limit: u64) -> Result<String> {
        files::decode(Self::name(), self.bytes(limit)?)
    }
}
