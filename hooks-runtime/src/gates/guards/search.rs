//! Finds the guards that a call runs into.

use std::borrow::Cow;

use super::conditions::{Circumstances, Match};
use crate::base::text;
use crate::config::guard::{Guard, Matcher};
use crate::gates::call::{Call, NamedFile, Written, any_file_in};
use crate::ledger::Prohibition;
use crate::matching::globs::Globs;
use crate::matching::shell::Purpose;
use crate::matching::tool_names;
use crate::project::CONFIG_FILE;
use crate::protocol::event::Action;
use crate::session::guards::GuardSet;

const SHOWN_CHARS: usize = 160;

#[derive(Debug, Clone)]
pub struct Hit {
    pub guard: Guard,
    /// The user's constraint, for a guard that comes from the ledger.
    pub constraint: Option<String>,
    /// The command, file or tool that matched. It is the call's own text, and must not reach the disk.
    pub matched: String,
}

/// A file of the call, with the names that globs are tried on.
struct Named<'a> {
    file: &'a NamedFile,
    in_project: Vec<String>,
    in_home: Option<String>,
}

struct Subject<'a> {
    call: &'a Call<'a>,
    /// In the order of `call.written`.
    written: Vec<Named<'a>>,
    read: Vec<Named<'a>>,
}

pub fn hits(set: &GuardSet, prohibitions: &[Prohibition], call: &Call<'_>) -> Vec<Hit> {
    let read = if set.has("read") { call.read() } else { Vec::new() };
    let named = |file| Named {
        file,
        in_project: call.site.names_in_project(file),
        in_home: call.site.name_in_home(file),
    };
    let written = call.written.iter().map(|written| named(&written.file)).collect();
    let subject = Subject { call, written, read: read.iter().map(named).collect() };

    let of_project = subject.candidates(set).into_iter().map(|guard| (guard, None));
    // Nothing that was forbidden may stand in the way of the command that withdraws it.
    let applies = !prohibitions.is_empty() && call.script.purpose() != Purpose::Bookkeeping;
    let standing = if applies { prohibitions } else { &[] };
    let of_user = standing.iter().map(|it| (it.guard.clone(), Some(it.constraint.clone())));
    let mut circumstances = Circumstances::new(call, set);
    let hit = |(guard, constraint): (Guard, Option<String>)| {
        let found =
            subject.matches(&guard).into_iter().find(|it| circumstances.apply(&guard, it))?;
        let matched = text::printable(&text::shortened(&found.text, SHOWN_CHARS));
        Some(Hit { guard, constraint, matched })
    };
    of_project.chain(of_user).filter_map(hit).collect()
}

impl<'a> Subject<'a> {
    fn candidates(&self, set: &GuardSet) -> Vec<Guard> {
        let names = |files: &[Named<'_>]| {
            let names = files.iter().flat_map(|it| it.in_project.iter().chain(&it.in_home));
            names.fold(String::new(), |text, name| text + name + "\n")
        };
        let commands = self.call.script.commands.iter().flat_map(|command| &command.words);
        let mut found =
            set.candidates("tool", &tool_names::without_separators(&self.tool_names().join(" ")));
        if !self.call.script.commands.is_empty() {
            found.extend(set.candidates(
                "command",
                &commands.fold(String::new(), |text, word| text + word + " "),
            ));
        }
        if !self.read.is_empty() {
            found.extend(set.candidates("read", &names(&self.read)));
        }
        if self.call.written.iter().any(|written| written.removes_folder) {
            found.extend(set.all("edit"));
        } else if !self.written.is_empty() {
            found.extend(set.candidates("edit", &names(&self.written)));
        }
        if !self.written.is_empty() && set.has("text") {
            let added =
                self.call.written.iter().fold(String::new(), |text, it| text + &it.added() + "\n");
            found.extend(set.candidates("text", &added));
        }
        found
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

    fn matches(&self, guard: &Guard) -> Vec<Match<'a>> {
        let in_scope = |scope: &Globs, it: &Named<'_>| {
            it.in_project.iter().any(|name| name != CONFIG_FILE && scope.cover(name))
        };
        // Compiling a regex costs more than all the rest, so the files are asked first.
        if !guard.text.is_empty()
            && !guard
                .text_scope()
                .is_ok_and(|scope| self.written.iter().any(|it| in_scope(&scope, it)))
        {
            return Vec::new();
        }
        let written = self.written.iter().zip(&self.call.written);
        match guard.matcher() {
            Ok(Matcher::Command(patterns)) => {
                let found = |number: usize| Match {
                    text: self.call.script.commands[number].words.join(" "),
                    command: Some(number),
                    file: None,
                };
                patterns.find_in(&self.call.script).into_iter().map(found).collect()
            }
            Ok(Matcher::Edit(globs)) => {
                let changes = |(named, written): &(&Named<'_>, &Written<'_>)| {
                    named.is_covered_by(&globs)
                        || (written.removes_folder && named.holds_any_of(&globs))
                };
                written.filter(changes).map(|(named, _)| named.as_match("")).collect()
            }
            Ok(Matcher::Read(globs)) => self
                .read
                .iter()
                .filter(|it| it.is_covered_by(&globs))
                .map(|it| it.as_match(""))
                .collect(),
            Ok(Matcher::Text(patterns, scope)) => {
                let with_line = |(named, written): (&Named<'a>, &Written<'_>)| {
                    let line = written.first_line_matching(&patterns)?;
                    Some(named.as_match(&format!(": {}", line.trim())))
                };
                written.filter(|(named, _)| in_scope(&scope, named)).filter_map(with_line).collect()
            }
            Ok(Matcher::Tool(patterns)) => {
                let is_named = patterns
                    .iter()
                    .any(|it| self.tool_names().iter().any(|name| tool_names::matches(it, name)));
                Vec::from_iter(is_named.then(|| Match {
                    text: self.call.tool.name.to_owned(),
                    command: None,
                    file: None,
                }))
            }
            Err(_) => Vec::new(),
        }
    }
}

impl<'a> Named<'a> {
    /// A folder is covered when all that it holds is.
    fn is_covered_by(&self, globs: &Globs) -> bool {
        let is_covered = |name: &String| {
            globs.cover(name) || (globs.cover(&any_file_in(name)) && self.file.real.is_dir())
        };
        self.in_project.iter().any(|name| !name.is_empty() && is_covered(name))
            || self.in_home.as_ref().is_some_and(|name| globs.cover_in_home(name))
    }

    /// Whether this folder is guarded as a whole, or has a guarded place in it. Its files are not listed:
    /// `rm -rf node_modules` would then run into a guard for `*.lock`.
    fn holds_any_of(&self, globs: &Globs) -> bool {
        self.in_project.iter().any(|name| {
            let below = globs
                .places()
                .filter_map(|place| std::path::Path::new(place).strip_prefix(name).ok());
            let mut below = below.filter(|rest| !rest.as_os_str().is_empty());
            (!name.is_empty() && globs.cover(&any_file_in(name)))
                || below.any(|rest| self.file.real.join(rest).exists())
        })
    }

    fn as_match(&self, detail: &str) -> Match<'a> {
        let name = self.in_project.first().or(self.in_home.as_ref()).filter(|it| !it.is_empty());
        Match {
            text: format!("{}{detail}", name.map_or(".", |it| it)),
            command: self.file.command,
            file: Some(self.file),
        }
    }
}
