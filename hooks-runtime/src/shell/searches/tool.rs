//! A client's own search tool. Nearly all of them run ripgrep, so a call is put as the search that it runs.

use std::path::Path;

use fancy_regex::Regex;

use super::file_options::{add_ripgrep_glob, ignores_of_ripgrep};
use super::{Effect, Ignores, Method, Prefix, Printed, Program, Search, Selection};
use crate::patterns::search_pattern::{Dialect, SearchPattern};
use crate::patterns::wildcards::Options;

/// Where a client's versions or settings differ, this describes the widest of their searches. So hidden files
/// are always searched.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolSearch<'a> {
    /// Without one, the files are printed whole.
    pub query: Option<Query<'a>>,
    /// The files and folders to search. With none, it is the folder that the agent is in.
    pub paths: Vec<&'a str>,
    /// A path that is no folder may also stand for the folder that it lies in.
    pub widens_to_folder: bool,
    /// As for `rg --glob`. A leading `!` leaves files out, and the last glob that matches decides.
    pub globs: Vec<String>,
    pub glob_options: Options,
    /// As for `rg --type`.
    pub file_type: Option<&'a str>,
    pub ignored: IgnoredFiles,
    pub follows_links: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query<'a> {
    pub text: &'a str,
    pub syntax: QuerySyntax,
    pub ignores_case: bool,
    pub spans_lines: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum QuerySyntax {
    #[default]
    Regex,
    Literal,
    /// The tool tries both, or some of its versions take no notice of the call's choice.
    Either,
}

/// What a tool does with the files that git ignores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum IgnoredFiles {
    /// As in ripgrep, a glob that matches such a file brings it back.
    #[default]
    SkippedUnlessMatched,
    Skipped,
    Searched,
}

impl ToolSearch<'_> {
    /// The searches that the tool may run on `path`, when the agent is in `folder`. Both are absolute.
    pub fn searches_of(&self, path: &Path, folder: &Path) -> Vec<Search> {
        let is_folder = path.is_dir();
        let own_folder = if is_folder { path } else { path.parent().unwrap_or(path) };
        let mut searches = Vec::new();
        let mut root = path;
        if self.widens_to_folder && !is_folder {
            // A file that is named is searched even if its folder's search would pass over it.
            searches.push(self.search(path, own_folder));
            root = own_folder;
        }

        // A glob with a slash starts from the searched folder in some clients, and from the agent's in others.
        searches.push(self.search(root, own_folder));
        if own_folder != folder && self.globs.iter().any(|glob| glob.contains('/')) {
            searches.push(self.search(root, folder));
        }
        searches
    }

    fn search(&self, root: &Path, start_of_globs: &Path) -> Search {
        let folder = start_of_globs.to_string_lossy().into_owned();
        let printed = match &self.query {
            Some(query) => {
                Printed::Lines { pattern: query.pattern(), has_context: false, reads_binary: false }
            }
            None => Printed::Everything,
        };
        let method = Method::Walk {
            roots: vec![root.to_string_lossy().into_owned()],
            selection: Box::new(self.selection(&folder)),
            printed,
        };
        Search {
            command: None,
            folder,
            program: Program::Tool,
            method,
            prefix: Prefix::default(),
            filters: Vec::new(),
        }
    }

    fn selection(&self, start_of_globs: &str) -> Selection {
        let ignores = match self.ignored {
            IgnoredFiles::SkippedUnlessMatched => ignores_of_ripgrep(),
            IgnoredFiles::Skipped => Ignores {
                of_git: true,
                of_parents: true,
                override_rules: true,
                ..Ignores::default()
            },
            IgnoredFiles::Searched => Ignores::default(),
        };
        let mut selection = Selection {
            ignores,
            has_literal_roots: true,
            follows_links: self.follows_links,
            ..Selection::default()
        };
        for glob in &self.globs {
            add_ripgrep_glob(&mut selection, &from_start(glob, start_of_globs), self.glob_options);
        }
        if let Some(name) = self.file_type {
            selection.add_type(name, Effect::Include);
        }
        selection
    }
}

/// To ripgrep, a glob that is absolute or begins with `./` matches nothing, but some clients rewrite it.
fn from_start(glob: &str, start: &str) -> String {
    let absolute_start = format!("{}/", start.replace('\\', "/"));
    if let Some(rest) = glob.strip_prefix(&absolute_start) {
        return format!("/{rest}");
    }
    glob.trim_start_matches("./").to_owned()
}

impl Query<'_> {
    fn pattern(&self) -> SearchPattern {
        let as_literal = fancy_regex::escape(self.text).into_owned();
        let texts = match self.syntax {
            QuerySyntax::Regex => vec![self.text.to_owned()],
            QuerySyntax::Either if Regex::new(self.text).is_ok() => {
                vec![self.text.to_owned(), as_literal]
            }
            QuerySyntax::Literal | QuerySyntax::Either => vec![as_literal],
        };
        // Where a match may span lines, these tools let a `.` match the end of one.
        let flags = if self.spans_lines { "(?s)" } else { "" };
        SearchPattern {
            texts: texts
                .iter()
                .map(|text| format!("{flags}{}", text.replace('\n', r"\n")))
                .collect(),
            files: Vec::new(),
            dialect: Dialect::Perl,
            ignores_case: self.ignores_case,
            whole_words: false,
            whole_lines: false,
            is_inverted: false,
            spans_lines: self.spans_lines,
        }
    }
}
