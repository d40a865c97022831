//! A call in the form that guards are tried on.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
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
use crate::settings::guard::{Guard, Kind, Matcher};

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

/// Naming a file costs several looks at the disk, and a script can use one again and again.
struct NameCache<'a> {
    call: &'a Call<'a>,
    /// By the real path and the given one.
    known: HashMap<(&'a PathBuf, &'a PathBuf), Rc<Names>>,
}

impl<'a> NameCache<'a> {
    fn named(&mut self, file: &'a NamedFile, exclusion: Option<&'a str>) -> Named<'a> {
        let site = &self.call.site;
        let names = self.known.entry((&file.real, &file.given)).or_insert_with(|| {
            Rc::new(Names {
                in_project: site.names_in_project(file),
                in_home: site.name_in_home(file),
            })
        });
        Named { file, names: Rc::clone(names), exclusion }
    }
}

impl<'a> Subject<'a> {
    pub fn new(call: &'a Call<'a>, read: &'a [NamedFile], printed: &'a [PrintedFile]) -> Self {
        let mut cache = NameCache { call, known: HashMap::new() };
        let written = call.written.iter().map(|written| cache.named(&written.file, None)).collect();
        let mut read: Vec<_> = read.iter().map(|file| cache.named(file, None)).collect();
        for found in printed {
            read.push(cache.named(&found.file, Some(&found.exclusion)));
        }
        Self { call, written, read }
    }

    /// The guards that may match. Each text below holds all that [`Self::matches`] looks at.
    pub fn candidates(&self, set: &GuardSet) -> Vec<Guard> {
        let tools: Vec<_> =
            self.tool_names().iter().map(|name| tool_names::searchable(name)).collect();
        let mut found = set.candidates(Kind::Tool, &tools.join(" "));

        if !self.call.script.commands.is_empty() && set.has(Kind::Command) {
            found.extend(set.candidates(Kind::Command, &self.call.script.searchable()));
        }
        if !self.read.is_empty() {
            found.extend(set.candidates(Kind::Read, &all_names(&self.read)));
        }
        // A folder's name says nothing of the files that go with it.
        if self.call.written.iter().any(|written| written.removes_folder) {
            found.extend(set.all(Kind::Edit));
        } else if !self.written.is_empty() {
            found.extend(set.candidates(Kind::Edit, &all_names(&self.written)));
        }
        if !self.written.is_empty() && set.has(Kind::Text) {
            found.extend(match self.all_new_lines() {
                Ok(text) => set.candidates(Kind::Text, &text),
                Err(_) => set.all(Kind::Text),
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
        let tool = self.call.tool;
        let mut names = vec![Cow::from(tool.name)];
        match tool.action {
            Action::Shell(_) => names.insert(0, "Bash".into()),
            Action::Read { .. } => names.insert(0, "Read".into()),
            _ => {}
        }
        if tool.has_bare_server_name {
            names.push(format!("mcp_{}", tool.name).into());
        }
        names
    }

    pub fn matches(&self, guard: &Guard) -> Lookup<Match<'a>> {
        // Compiling a regex costs more than all the rest, so the files are asked first.
        if !guard.text.is_empty() && !self.writes_in_scope_of(guard) {
            return Lookup { found: Vec::new(), limit: None };
        }

        let found = match guard.matcher() {
            Ok(Matcher::Command(patterns)) => patterns
                .find_in(&self.call.script)
                .into_iter()
                .map(|number| self.command_as_match(number))
                .collect(),
            Ok(Matcher::Edit(globs)) => self.written_files(&globs),
            Ok(Matcher::Read(globs)) => self.read_files(&globs),
            Ok(Matcher::Text(patterns, scope)) => return self.added_lines(&patterns, &scope),
            Ok(Matcher::Tool(patterns)) => self.named_tool(&patterns),
            // It was reported when it was loaded or recorded.
            Err(_) => Vec::new(),
        };
        Lookup { found, limit: None }
    }

    fn writes_in_scope_of(&self, text_guard: &Guard) -> bool {
        text_guard
            .text_scope()
            .is_ok_and(|scope| self.written.iter().any(|named| named.is_in_scope(&scope)))
    }

    fn command_as_match(&self, number: usize) -> Match<'a> {
        let text = self.call.script.commands[number].words.join(" ");
        Match { text, command: Some(number), file: None, exclusion: None }
    }

    fn written_files(&self, globs: &Globs) -> Vec<Match<'a>> {
        let mut matches = Vec::new();
        for (named, written) in self.written.iter().zip(&self.call.written) {
            let target = Target { is_removed_folder: written.removes_folder, ..named.as_target() };
            if Cover::Globs(globs).includes(&target) {
                matches.push(named.as_match(""));
            }
        }
        matches
    }

    fn read_files(&self, globs: &Globs) -> Vec<Match<'a>> {
        self.read
            .iter()
            .filter(|named| Cover::Globs(globs).includes(&named.as_target()))
            .map(|named| named.as_match(""))
            .collect()
    }

    fn named_tool(&self, patterns: &[String]) -> Vec<Match<'a>> {
        let names = self.tool_names();
        if !patterns
            .iter()
            .any(|pattern| names.iter().any(|name| tool_names::matches(pattern, name)))
        {
            return Vec::new();
        }
        vec![Match {
            text: self.call.tool.name.to_owned(),
            command: None,
            file: None,
            exclusion: None,
        }]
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

    fn as_target(&self) -> Target<'_> {
        Target {
            names: &self.names.in_project,
            name_in_home: self.names.in_home.as_deref(),
            path: &self.file.real,
            is_removed_folder: false,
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
