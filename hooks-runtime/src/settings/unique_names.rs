//! Keeps the names of rules, or of proofs, apart.

use std::collections::HashMap;

use super::document::Document;
use crate::base::problem::Result;
use crate::base::text;

/// Hands out each name once, numbering the repeats.
#[derive(Debug, Default)]
pub struct UniqueNames {
    times_wanted: HashMap<String, usize>,
}

impl UniqueNames {
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while let Some(times) = self.times_wanted.get_mut(&name) {
            *times += 1;
            name = format!("{name}-{times}");
        }
        self.times_wanted.insert(name.clone(), 1);
        name
    }

    /// Claims the name of the entry `at` in a document. An empty one is refused, and a repeat is warned of.
    pub(super) fn claim_for_entry(
        &mut self,
        document: &Document,
        at: &[&str],
        noun: &str,
        wanted: &str,
    ) -> Result<String> {
        let wanted = text::printable(wanted);
        if wanted.is_empty() {
            return Err(document.problem(at, "the `name` is empty", &format!("Name the {noun}.")));
        }

        let name = self.claim(&wanted);
        if name != wanted {
            let cause =
                format!("another {noun} is named `{wanted}`, so this one is called `{name}`");
            document.warn(|| document.problem(at, &cause, "Rename one of them."));
        }
        Ok(name)
    }
}
