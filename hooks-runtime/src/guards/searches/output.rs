//! Whether any content of a file that a search takes up would reach the agent.

use std::cell::OnceCell;
use std::io::Read;
use std::path::Path;

use super::walk::Found;
use crate::base::files;
use crate::base::problem::Result;
use crate::patterns::limits::{Limit, TEXT_BYTES};
use crate::patterns::search_pattern::{LineSelector, SearchPattern};
use crate::protocol::call::Site;
use crate::shell::searches::{Printed, Search};

/// A search program takes a file for binary by its start.
const SNIFFED_BYTES: usize = 512;

/// Nothing is compiled until a guarded file is found, and in most searches none is.
pub(super) struct Output<'a> {
    site: &'a Site<'a>,
    search: &'a Search,
    selector: OnceCell<LineSelector>,
    filters: OnceCell<Vec<LineSelector>>,
}

impl<'a> Output<'a> {
    pub fn new(site: &'a Site<'a>, search: &'a Search) -> Self {
        Self { site, search, selector: OnceCell::new(), filters: OnceCell::new() }
    }

    pub fn shows(
        &self,
        printed: &Printed,
        roots: &[String],
        found: &Found<'_>,
    ) -> Result<bool, Limit> {
        // What we cannot read, the search cannot read either.
        let Some(bytes) = start_of(found.path) else { return Ok(false) };
        if bytes.is_empty() {
            return Ok(false);
        }

        let is_shown = match printed {
            Printed::Everything => self.lets_through(found.shown, &text_in(&bytes), |_| true),
            Printed::Lines { reads_binary: false, .. } | Printed::Differences { .. }
                if is_binary(&bytes) =>
            {
                return Ok(false);
            }
            Printed::Lines { pattern, has_context, .. } => {
                self.shows_lines(pattern, *has_context, found.shown, &text_in(&bytes))
            }
            Printed::Differences { includes_new_files } => {
                let below = found.path.strip_prefix(found.root).unwrap_or(found.path);
                roots.iter().any(|root| {
                    match start_of(&self.site.file(root, None).real.join(below)) {
                        Some(other) => other != bytes,
                        None => *includes_new_files,
                    }
                })
            }
        };

        // The part that was not read might have been shown.
        if !is_shown && bytes.len() as u64 > TEXT_BYTES {
            return Err(Limit::TextSize);
        }
        Ok(is_shown)
    }

    fn shows_lines(
        &self,
        pattern: &SearchPattern,
        has_context: bool,
        shown: &str,
        text: &str,
    ) -> bool {
        let selector = self.selector.get_or_init(|| self.compile(pattern));
        if pattern.spans_lines && !pattern.is_inverted {
            selector.selects(text) && self.lets_through(shown, text, |_| true)
        } else if has_context {
            lines_of(text).any(|line| selector.selects(line))
                && self.lets_through(shown, text, |_| true)
        } else {
            self.lets_through(shown, text, |line| selector.selects(line))
        }
    }

    /// For a file whose lines are not at hand. Only a filter that drops its name can be judged then.
    pub fn may_show_lines_of(&self, shown: &str) -> bool {
        let start = format!("{shown}:");
        let mut filters = self.search.filters.iter().zip(self.filters());
        !self.search.prefix.has_path
            || filters.all(|(pattern, filter)| !pattern.is_inverted || filter.selects(&start))
    }

    /// Whether a line that `is_printed` passes the rest of the pipeline.
    fn lets_through(&self, shown: &str, text: &str, is_printed: impl Fn(&str) -> bool) -> bool {
        let prefix = self.search.prefix;
        let path = if prefix.has_path { format!("{shown}:") } else { String::new() };
        for (index, line) in lines_of(text).enumerate() {
            if !is_printed(line) {
                continue;
            }
            let printed = if prefix.has_line_number {
                format!("{path}{}:{line}", index + 1)
            } else {
                format!("{path}{line}")
            };
            if self.filters().iter().all(|filter| filter.selects(&printed)) {
                return true;
            }
        }
        false
    }

    fn filters(&self) -> &[LineSelector] {
        self.filters
            .get_or_init(|| self.search.filters.iter().map(|filter| self.compile(filter)).collect())
    }

    fn compile(&self, pattern: &SearchPattern) -> LineSelector {
        let mut pattern = pattern.clone();
        for path in std::mem::take(&mut pattern.files) {
            match files::read_text(&self.site.file(&path, None).real) {
                Ok(Some(text)) => pattern.texts.extend(text.lines().map(str::to_owned)),
                // The script may write that file first, with any pattern in it.
                _ => return LineSelector::EVERY_LINE,
            }
        }
        pattern.compile()
    }
}

/// Up to one byte more than the limit.
fn start_of(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    files::open_to_read(path).ok()?.take(TEXT_BYTES + 1).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn is_binary(bytes: &[u8]) -> bool {
    files::utf16_units(bytes).is_none() && bytes.iter().take(SNIFFED_BYTES).any(|byte| *byte == 0)
}

fn text_in(bytes: &[u8]) -> String {
    match files::utf16_units(bytes) {
        Some(units) => String::from_utf16_lossy(&units),
        None => String::from_utf8_lossy(bytes).into_owned(),
    }
}

/// To a search, a carriage return is a part of its line.
fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.split_terminator('\n')
}
