//! A call in the form that guards are tried on.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use super::conditions::Match;
use super::cover::{Cover, Target};
use super::searches::PrintedFile;
use super::set::GuardSet;
use crate::base::problem::Result;
use crate::patterns::globs::Globs;
use crate::patterns::limits::{Limit, TEXT_BYTES};
use crate::patterns::lines::LinePattern;
use crate::patterns::tool_names;
use crate::project::CONFIG_FILE;
use crate::protocol::call::{Call, Lookup, NamedFile};
use crate::protocol::event::Action;
use crate::settings::guard::{Guard, Matcher};

pub(super) struct Subject<'a> {
    pub call: &'a Call<'a>,
    /// In the order of `call.written`.
    written: Vec<Named<'a>>,
    read: Vec<Named<'a>>,
}

/// A file of the call.
struct Named<'a> {
    file: &'a NamedFile,
    names: Rc<Names>,
    /// For a file that a search would print from, the arguments that leave it out.
    exclusion: Option<&'a str>,
}

/// What globs are tried on.
struct Names {
    in_project: Vec<String>,
    in_home: Option<String>,
}

impl<'a> Subject<'a> {
    pub fn new(call: &'a Call<'a>, read: &'a [NamedFile], printed: &'a [PrintedFile]) -> Self {
        // Naming a file costs several looks at the disk, and a script can use one again and again.
        let mut known = HashMap::new();
        let mut named = |file: &'a NamedFile, exclusion| {
            let names = known.entry((&file.real, &file.given)).or_insert_with(|| {
                let in_project = call.site.names_in_project(file);
                Rc::new(Names { in_project, in_home: call.site.name_in_home(file) })
            });
            Named { file, names: Rc::clone(names), exclusion }
        };
        let written = call.written.iter().map(|written| named(&written.file, None)).collect();
        let mut read = Vec::from_iter(read.iter().map(|file| named(file, None)));
        read.extend(printed.iter().map(|found| named(&found.file, Some(&found.exclusion))));
        Self { call, written, read }
    }

    /// The guards that may match. Each text below holds all that [`Self::matches`] looks at.
    pub fn candidates(&self, set: &GuardSet) -> Vec<Guard> {
        let tools =
            Vec::from_iter(self.tool_names().iter().map(|name| tool_names::searchable(name)));
        let mut found = set.candidates("tool", &tools.join(" "));
        if !self.call.script.commands.is_empty() && set.has("command") {
            found.extend(set.candidates("command", &self.call.script.searchable()));
        }
        if !self.read.is_empty() {
            found.extend(set.candidates("read", &all_names(&self.read)));
        }
        if self.call.written.iter().any(|written| written.removes_folder) {
            found.extend(set.all("edit"));
        } else if !self.written.is_empty() {
            found.extend(set.candidates("edit", &all_names(&self.written)));
        }
        if !self.written.is_empty() && set.has("text") {
            found.extend(match self.all_new_lines() {
                Ok(text) => set.candidates("text", &text),
                Err(_) => set.all("text"),
            });
        }
        found
    }

    fn all_new_lines(&self) -> Result<String, Limit> {
        let mut text = String::new();
        for written in &self.call.written {
            text.extend([&written.new_lines()?, "\n"]);
            if text.len() as u64 > TEXT_BYTES {
                return Err(Limit::TextSize);
            }
        }
        Ok(text)
    }

    /// Every agent has a shell and a read tool, and a guard can call them by Claude Code's names.
    fn tool_names(&self) -> Vec<Cow<'a, str>> {
        let usual = match self.call.tool.action {
            Action::Shell(_) => Some("Bash"),
            Action::Read { .. } => Some("Read"),
            _ => None,
        };
        let tool = self.call.tool;
        let with_mark = tool.has_bare_server_name.then(|| format!("mcp_{}", tool.name).into());
        usual.into_iter().chain([tool.name]).map(Cow::from).chain(with_mark).collect()
    }

    pub fn matches(&self, guard: &Guard) -> Lookup<Match<'a>> {
        let mut lookup = Lookup { found: Vec::new(), limit: None };
        // Compiling a regex costs more than all the rest, so the files are asked first.
        let has_file_in = |scope: Globs| self.written.iter().any(|named| named.is_in_scope(&scope));
        if !guard.text.is_empty() && !guard.text_scope().is_ok_and(has_file_in) {
            return lookup;
        }
        let matches = &mut lookup.found;
        match guard.matcher() {
            Ok(Matcher::Command(patterns)) => {
                for number in patterns.find_in(&self.call.script) {
                    let text = self.call.script.commands[number].words.join(" ");
                    matches.push(Match {
                        text,
                        command: Some(number),
                        file: None,
                        exclusion: None,
                    });
                }
            }
            Ok(Matcher::Edit(globs)) => {
                for (named, written) in self.written.iter().zip(&self.call.written) {
                    if Cover::Globs(&globs).includes(&named.as_target(written.removes_folder)) {
                        matches.push(named.as_match(""));
                    }
                }
            }
            Ok(Matcher::Read(globs)) => {
                let covered = self
                    .read
                    .iter()
                    .filter(|named| Cover::Globs(&globs).includes(&named.as_target(false)));
                matches.extend(covered.map(|named| named.as_match("")));
            }
            Ok(Matcher::Text(patterns, scope)) => return self.added_lines(&patterns, &scope),
            Ok(Matcher::Tool(patterns)) => {
                let names = self.tool_names();
                let is_named =
                    |pattern: &String| names.iter().any(|name| tool_names::matches(pattern, name));
                if patterns.iter().any(is_named) {
                    let text = self.call.tool.name.to_owned();
                    matches.push(Match { text, command: None, file: None, exclusion: None });
                }
            }
            // It was reported when it was loaded or recorded.
            Err(_) => {}
        }
        lookup
    }

    fn added_lines(&self, patterns: &[LinePattern], scope: &Globs) -> Lookup<Match<'a>> {
        let mut lookup = Lookup { found: Vec::new(), limit: None };
        let mut bytes = 0;
        for (named, written) in self.written.iter().zip(&self.call.written) {
            if !named.is_in_scope(scope) {
                continue;
            }
            bytes += written.added().len() as u64;
            if bytes > TEXT_BYTES {
                lookup.limit = Some(Limit::TextSize);
                break;
            }
            match written.first_line_matching(patterns) {
                Ok(Some(line)) => lookup.found.push(named.as_match(&format!(": {}", line.trim()))),
                Ok(None) => {}
                Err(limit) => lookup.limit = Some(limit),
            }
        }
        lookup
    }
}

fn all_names(files: &[Named<'_>]) -> String {
    let names =
        files.iter().flat_map(|named| named.names.in_project.iter().chain(&named.names.in_home));
    names.flat_map(|name| [name, "\n"]).collect()
}

impl<'a> Named<'a> {
    /// The config is left out, since a text guard's own pattern stands there.
    fn is_in_scope(&self, scope: &Globs) -> bool {
        self.names.in_project.iter().any(|name| name != CONFIG_FILE && scope.cover(name))
    }

    fn as_target(&self, is_removed_folder: bool) -> Target<'_> {
        Target {
            names: &self.names.in_project,
            name_in_home: self.names.in_home.as_deref(),
            path: &self.file.real,
            is_removed_folder,
        }
    }

    fn as_match(&self, detail: &str) -> Match<'a> {
        let name = self.names.in_project.first().or(self.names.in_home.as_ref());
        let name = name.filter(|name| !name.is_empty()).map_or(".", String::as_str);
        Match {
            text: format!("{name}{detail}"),
            command: self.file.command,
            file: Some(self.file),
            exclusion: self.exclusion,
        }
    }
}
