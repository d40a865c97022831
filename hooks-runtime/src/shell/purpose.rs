//! What a script is for, as far as the rule gate needs to know. In any doubt it is work.

use super::arguments::scripts_and_files;
use super::reads::{self, FileRead};
use super::wrappers::SHELLS;
use super::{Command, Script, is_among, looking, saving, sed};

/// These neither read nor change a file.
const NEUTRAL: &str = "cd pushd popd pwd echo printf true false : test [ set sleep \
                       set-location write-output write-host";
/// These wrappers do nothing but run their command.
const TRANSPARENT: &str = "timeout nice command builtin env xargs pwsh powershell";
const SYSTEM_FOLDERS: &str = "/bin /usr/bin /usr/local/bin";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Purpose {
    /// Prints files and does nothing else.
    Reading(Vec<FileRead>),
    /// Searches, listings and reads.
    Searching,
    /// `git add`, `git commit` and `git push` in their plain forms. Commands that only look may be
    /// mixed with them.
    Saving,
    /// `ghost-runtime show`, which the hook answers itself.
    Show,
    /// `ghost-runtime ledger`, `status`, `guard`, `report` or `insights`, which only record and report.
    Bookkeeping,
    Work,
}

/// What one command does. A script's purpose follows from the greatest effect in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    Nothing,
    KeepsBooks,
    Prints,
    Shows,
    Looks,
    Saves,
    Works,
}

impl Script {
    pub fn purpose(&self) -> Purpose {
        if self.has_unparsed_part() {
            return Purpose::Work;
        }
        match self.commands.iter().map(Command::effect).max() {
            None | Some(Effect::Works) => Purpose::Work,
            Some(Effect::Saves) => Purpose::Saving,
            Some(Effect::Looks | Effect::Nothing) => Purpose::Searching,
            Some(Effect::Shows) => Purpose::Show,
            Some(Effect::Prints) => Purpose::Reading(reads::files_printed(&self.commands)),
            Some(Effect::KeepsBooks) => Purpose::Bookkeeping,
        }
    }
}

impl Command {
    pub fn changes_nothing(&self) -> bool {
        self.effect() < Effect::Saves
    }

    /// Whether it is a `sed -i` that brings in no text from elsewhere.
    pub fn edits_by_own_text(&self) -> bool {
        let arguments = self.arguments();
        let scripts = scripts_and_files(&arguments, "-e --expression").scripts;
        self.program == "sed"
            && arguments.has("-i --in-place")
            && !arguments.has("-f --file")
            && !self.redirects_to_file()
            && scripts.into_iter().all(sed::uses_only_own_text)
    }

    fn effect(&self) -> Effect {
        if self.redirects_to_file()
            || !self.assignments.iter().all(|assignment| self.is_harmless(assignment))
        {
            return Effect::Works;
        }
        let least = if self.redirections.is_empty() { Effect::Nothing } else { Effect::Looks };
        self.effect_of_program().max(least)
    }

    /// Its effect apart from its redirections and assignments.
    pub(super) fn effect_of_program(&self) -> Effect {
        let Some(written) = self.words.first() else { return Effect::Nothing };
        let is_outside_system =
            written.rsplit_once('/').is_some_and(|(folder, _)| !is_among(folder, SYSTEM_FOLDERS));
        match self.program.as_str() {
            "ghost-runtime" => match self.words.get(1).map_or("", String::as_str) {
                "show" => Effect::Shows,
                "ledger" | "status" | "guard" | "report" | "insights" => Effect::KeepsBooks,
                _ => Effect::Works,
            },
            "ghost-setup" if self.own_words.is_some() => Effect::Nothing,
            // A program of the project's own can have any name.
            _ if is_outside_system => Effect::Works,
            "git" if saving::saves(&self.arguments()) => Effect::Saves,
            program if is_among(program, NEUTRAL) || self.only_runs_another() => Effect::Nothing,
            _ if !looking::only_looks(self) => Effect::Works,
            _ => match reads::printing(self) {
                Some(printing) if printing.files.is_empty() => Effect::Nothing,
                Some(_) => Effect::Prints,
                None => Effect::Looks,
            },
        }
    }

    /// Whether all its effect is that of the command that it runs, which is listed after it.
    fn only_runs_another(&self) -> bool {
        if self.own_words.is_none() {
            return false;
        }
        is_among(&self.program, TRANSPARENT)
            || (is_among(&self.program, SHELLS) && self.arguments().has("-c"))
    }

    /// A variable can choose the program that git runs, or turn its hooks off, as `HUSKY=0` does.
    fn is_harmless(&self, assignment: &str) -> bool {
        let name = assignment.split_once('=').map_or(assignment, |(name, _)| name);
        let is_known = is_among(name, "LANG LC_ALL TZ NO_COLOR GIT_TERMINAL_PROMPT")
            || ["GIT_AUTHOR_", "GIT_COMMITTER_"].iter().any(|start| name.starts_with(start))
            || is_among(assignment, "GIT_PAGER=cat PAGER=cat");
        // On its own, an assignment reaches a program only if the variable is exported already.
        is_known || (self.words.is_empty() && name != "PATH" && !name.starts_with("GIT_"))
    }
}
