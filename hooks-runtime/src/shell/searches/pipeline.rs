//! What the rest of a pipeline lets through of a search's output.

use super::{Prefix, Printed, grep};
use crate::patterns::search_pattern::SearchPattern;
use crate::shell::option_tables::COUNTERS;
use crate::shell::{Command, is_among};

/// These pass on some of their lines unchanged, so a filter after them still sees what the search printed.
const KEEPING_LINES: &str = "head tail sort cat";

/// The filters that each printed line has to pass. It is `None` if no content gets through at all.
/// `later` are the commands after the search.
pub(super) fn filters(later: &[Command], prefix: Prefix) -> Option<Vec<SearchPattern>> {
    let mut filters = Vec::new();
    for stage in later.iter().take_while(|stage| stage.is_piped) {
        let arguments = stage.arguments();
        if is_among(&stage.program, COUNTERS)
            || grep::prints_no_lines(&stage.program, &arguments)
            || (prefix.has_path && keeps_only_paths(stage, prefix))
        {
            return None;
        }
        match grep::printed(stage, &arguments) {
            Some(Printed::Lines { pattern, has_context: false, .. }) => filters.push(pattern),
            _ if is_among(&stage.program, KEEPING_LINES) => {}
            _ => break,
        }
        if stage.discards_output {
            return None;
        }
    }
    Some(filters)
}

/// As in `cut -d: -f1`.
fn keeps_only_paths(stage: &Command, prefix: Prefix) -> bool {
    let arguments = stage.arguments();
    let harmless = if prefix.has_line_number { "1 1,2 1-2 -2" } else { "1" };
    stage.program == "cut"
        && arguments.values("-d --delimiter") == [":"]
        && matches!(arguments.values("-f --fields")[..], [fields] if is_among(fields, harmless))
        && !arguments.has("--complement")
}
