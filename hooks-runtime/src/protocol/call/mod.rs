//! A tool call as the features see it.

mod expansion;
mod files;
mod spellings;
mod sweeps;
mod written;

use std::path::PathBuf;

use super::capabilities::{Capabilities, Respelling};
use super::event::{Action, ToolCall};
use crate::patterns::limits::{Limit, MOST_FILE_USES};
use crate::shell::destruction::Step;
use crate::shell::{Access, Command, FileUse, Purpose, Script, Syntax, UNKNOWN};

pub use expansion::matches_on_disk;
pub use files::{Lookup, NamedFile, Site, any_file_in};
pub use sweeps::Sweep;
pub use written::Written;

/// A call that is about to be made, with what can be known of it beforehand.
pub struct Call<'a> {
    pub tool: &'a ToolCall<'a>,
    pub site: Site<'a>,
    pub class: Class,
    /// It has no commands unless the tool runs some.
    pub script: Script,
    /// What the script would delete or overwrite.
    pub destructions: Vec<Step>,
    /// The files that an edit tool, a shell command or an MCP tool writes or deletes.
    pub written: Vec<Written<'a>>,
    /// What kept some of them from being listed.
    pub limit_on_written: Option<Limit>,
    /// What the client may do to the paths that the tool is given.
    pub respellings: &'static [Respelling],
    shell_reads: Vec<FileUse>,
}

/// How the rule gate treats a call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Class {
    /// A read, or a tool that must stay reachable. No rule holds it back.
    Free,
    /// A search. It changes nothing, but it waits for the tier 1 rules.
    Searching,
    /// These git commands keep work from being lost, so they do not wait for the tier 1 rules.
    Saving,
    /// `ghost-runtime show`, which the hook answers itself with the text of the rules.
    Show,
    Working,
}

impl<'a> Call<'a> {
    pub fn new(site: Site<'a>, tool: &'a ToolCall<'a>, capabilities: &Capabilities) -> Self {
        let script = parse_shell(tool, capabilities);
        // An agent whose tools we do not know must still be able to read its rules.
        let class = if tool.seems_to_read() {
            Class::Free
        } else {
            Class::of(&tool.action, &script, capabilities.reads_through_shell)
        };

        let mut shell_reads = Vec::new();
        let mut shell_writes = Vec::new();
        for used in script.files() {
            let uses =
                if used.access == Access::Read { &mut shell_reads } else { &mut shell_writes };
            // One more than the limit is kept, so that the lookup meets that limit.
            if uses.len() <= MOST_FILE_USES {
                uses.push(used);
            }
        }

        let edits = if let Action::Edit(edits) = &tool.action { edits } else { &tool.writes };
        let respellings = capabilities.respellings;
        let mut written = Vec::new();
        for edit in edits {
            for path in site.meant_by_edit(edit, respellings) {
                written.push(site.written_by_tool(&path, &edit.added));
            }
        }
        let by_shell = site.written_by_shell(&shell_writes);
        written.extend(by_shell.found);
        let destructions = script.destructions();
        Self {
            tool,
            site,
            class,
            script,
            destructions,
            written,
            limit_on_written: by_shell.limit,
            respellings,
            shell_reads,
        }
    }

    /// The files that the call names and reads. Only guards ask, so they are not looked up beforehand.
    pub fn read(&self) -> Lookup<NamedFile> {
        let mut paths = self.tool.reads.clone();
        if let Action::Read { path, .. } = self.tool.action {
            paths.push(path);
        }
        let mut files = Vec::new();
        for path in paths {
            let places = self.site.meant_to_exist(path, self.respellings);
            files.extend(places.iter().map(|place| self.site.file(place, None)));
        }

        let by_shell = self.site.named_by_shell(&self.shell_reads);
        files.extend(by_shell.found.into_iter().map(|(file, _)| file));
        Lookup { found: files, limit: by_shell.limit }
    }

    /// A command whose folder only running the script could give is taken to run where the script begins.
    pub fn folder_of(&self, command: &Command) -> PathBuf {
        let folder = command.working_folder();
        self.site.file(if folder.starts_with(UNKNOWN) { "" } else { &folder }, None).real
    }

    /// The canonical paths of the files that an edit tool changes.
    pub fn edited(&self) -> Vec<PathBuf> {
        if !matches!(self.tool.action, Action::Edit(_)) {
            return Vec::new();
        }
        self.written.iter().map(|written| written.file.real.clone()).collect()
    }
}

pub fn parse_shell(tool: &ToolCall<'_>, capabilities: &Capabilities) -> Script {
    match script_in(tool, capabilities) {
        Some((text, syntax)) => Script::parse(text, syntax),
        None => Script::default(),
    }
}

/// The script that a tool runs, if it runs one.
pub fn script_in<'a>(
    tool: &ToolCall<'a>,
    capabilities: &Capabilities,
) -> Option<(&'a str, Syntax)> {
    let text = match (&tool.action, tool.field("command")) {
        (Action::Shell(text), _) => text,
        // Other tools run scripts too, such as one that watches a command, or an MCP server's terminal.
        (Action::Other, Some(text)) => text,
        _ => return None,
    };
    let is_powershell = tool.name.eq_ignore_ascii_case("powershell")
        || (cfg!(windows) && capabilities.has_powershell_on_windows);
    Some((text, if is_powershell { Syntax::PowerShell } else { Syntax::Posix }))
}

impl Class {
    pub fn of(action: &Action<'_>, script: &Script, reads_through_shell: bool) -> Self {
        match action {
            Action::Read { .. } | Action::Harmless => Self::Free,
            Action::Search => Self::Searching,
            Action::Other if script.purpose() == Purpose::Show => Self::Show,
            Action::Edit(_) | Action::Other => Self::Working,
            Action::Shell(_) => match script.purpose() {
                Purpose::Reading(_) if reads_through_shell => Self::Free,
                Purpose::Reading(_) | Purpose::Searching => Self::Searching,
                Purpose::Bookkeeping => Self::Free,
                Purpose::Saving => Self::Saving,
                Purpose::Show => Self::Show,
                Purpose::Work => Self::Working,
            },
        }
    }

    pub fn may_change_files(self) -> bool {
        matches!(self, Self::Working | Self::Saving)
    }
}
