//! Gemini's tools that print from files which they do not name.

use serde_json::Value;

use crate::agents::common::payload::text_at;
use crate::agents::common::search_tools::{self, WITHOUT_GIT, is_off, is_on, texts_at};
use crate::patterns::globs;
use crate::patterns::wildcards::Options;
use crate::protocol::event::ToolCall;
use crate::shell::searches::{IgnoredFiles, Query, QuerySyntax, ToolSearch};

/// What `read_many_files` leaves out unless it is told not to, as far as it can matter to a guard.
const DEFAULT_EXCLUDES: [&str; 6] =
    [WITHOUT_GIT, "!node_modules/", "!dist/", "!build/", "!coverage/", "!.env"];

/// It runs ripgrep where it finds one. Otherwise it runs `git grep`, and then heeds neither `case_sensitive`
/// nor `fixed_strings`, and its glob is a pathspec.
pub fn grep<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    if is_on(&input["names_only"]) {
        return search_tools::listing(name, input);
    }

    let mut query = Query { ignores_case: true, ..search_tools::query(input) };
    if is_on(&input["fixed_strings"]) {
        query.syntax = QuerySyntax::Either;
    }
    let mut globs = Vec::new();
    if let Some(glob) = text_at(input, &["include_pattern", "include"]) {
        globs.push(glob.to_owned());
        globs.push(format!("{}/**", glob.trim_end_matches('/')));
    }
    globs.push(WITHOUT_GIT.to_owned());

    let mut ignored = IgnoredFiles::Skipped;
    if is_on(&input["no_ignore"]) {
        ignored = IgnoredFiles::Searched;
    } else if query.text.contains("(?") {
        // Git refuses such a regex. Then `grep -r` is run, which knows no ignore files.
        ignored = IgnoredFiles::Searched;
        globs.push("!node_modules/".to_owned());
    }

    // An exclusion that crossed folders would leave out more than ripgrep does.
    let crosses_folders = globs.first().is_some_and(|glob| !glob.starts_with('!'));
    let search = ToolSearch {
        query: Some(query),
        paths: texts_at(input, &["dir_path", "path"]),
        globs,
        glob_options: Options { crosses_folders, ..Options::default() },
        ignored,
        ..ToolSearch::default()
    };
    search_tools::printing(name, input, search)
}

/// Each entry is a file, a folder or a glob, and starts from the agent's folder.
pub fn read_many_files<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let entries = texts_at(input, &["include", "paths"]);
    if entries.is_empty() {
        return search_tools::listing(name, input);
    }

    let mut globs = Vec::new();
    let mut named = Vec::new();
    for entry in entries {
        let glob = anchored(entry);
        if !entry.contains(['*', '?', '{']) {
            named.push(entry);
            globs.push(format!("{}/**", globs::literal(glob.trim_end_matches('/'))));
        }
        globs.push(glob);
    }
    for entry in texts_at(input, &["exclude"]) {
        globs.push(format!("!{}", anchored(entry)));
    }
    if !is_off(&input["useDefaultExcludes"]) {
        globs.extend(DEFAULT_EXCLUDES.map(str::to_owned));
    }

    let reads_ignored = is_off(&input["file_filtering_options"]["respect_git_ignore"]);
    let search = ToolSearch {
        globs,
        glob_options: Options { ignores_case: true, ..Options::default() },
        ignored: if reads_ignored { IgnoredFiles::Searched } else { IgnoredFiles::Skipped },
        follows_links: true,
        ..ToolSearch::default()
    };
    ToolCall { reads: named, ..search_tools::printing(name, input, search) }
}

fn anchored(entry: &str) -> String {
    let entry = entry.replace('\\', "/");
    format!("/{}", entry.trim_start_matches("./").trim_start_matches('/'))
}
