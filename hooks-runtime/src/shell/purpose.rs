//! What a script is for, as far as the rule gate needs to know. In any doubt it is work.

use super::reads::{self, FileRead};
use super::wrappers::SHELLS;
use super::{Command, Redirection, Script, is_among, looking, saving};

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
        let greatest = self.commands.iter().map(Command::effect).max();
        match greatest.filter(|_| !self.has_unparsed_part()) {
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
    fn effect(&self) -> Effect {
        let writes = self.redirections.iter().any(|(kind, _)| *kind != Redirection::Reads);
        if writes || !self.assignments.iter().all(|it| self.is_harmless(it)) {
            return Effect::Works;
        }
        let least = if self.redirections.is_empty() { Effect::Nothing } else { Effect::Looks };
        self.effect_of_program().max(least)
    }

    /// Its effect apart from its redirections and assignments.
    pub(super) fn effect_of_program(&self) -> Effect {
        const NEUTRAL: &str = "cd pushd popd pwd echo printf true false : test [ set sleep \
                               set-location write-output write-host";
        const TRANSPARENT: &str = "timeout nice command builtin env xargs pwsh powershell";
        let (program, Some(written)) = (self.program.as_str(), self.words.first()) else {
            return Effect::Nothing;
        };
        let folder = written.rsplit_once('/').map(|(folder, _)| folder);
        let is_transparent = || {
            is_among(program, TRANSPARENT)
                || (is_among(program, SHELLS) && self.arguments().has("-c"))
        };
        match program {
            "ghost-runtime" => match self.words.get(1).map_or("", String::as_str) {
                "show" => Effect::Shows,
                "ledger" | "status" | "guard" | "report" | "insights" => Effect::KeepsBooks,
                _ => Effect::Works,
            },
            "ghost-setup" if self.own_words.is_some() => Effect::Nothing,
            // A program of the project's own can have any name.
            _ if folder.is_some_and(|it| !is_among(it, "/bin /usr/bin /usr/local/bin")) => {
                Effect::Works
            }
            "git" if saving::saves(&self.arguments()) => Effect::Saves,
            _ if is_among(program, NEUTRAL) || (self.own_words.is_some() && is_transparent()) => {
                Effect::Nothing
            }
            _ if !looking::only_looks(self) => Effect::Works,
            _ => match reads::printer(self) {
                Some((files, _)) if files.is_empty() => Effect::Nothing,
                Some(_) => Effect::Prints,
                None => Effect::Looks,
            },
        }
    }

    /// A variable can choose the program that git runs, or turn its hooks off, as `HUSKY=0` does.
    fn is_harmless(&self, assignment: &str) -> bool {
        let name = assignment.split('=').next().unwrap_or_default();
        let is_known = is_among(name, "LANG LC_ALL TZ NO_COLOR GIT_TERMINAL_PROMPT")
            || ["GIT_AUTHOR_", "GIT_COMMITTER_"].iter().any(|start| name.starts_with(start))
            || is_among(assignment, "GIT_PAGER=cat PAGER=cat");
        // On its own, an assignment reaches a program only if the variable is exported already.
        is_known || (self.words.is_empty() && name != "PATH" && !name.starts_with("GIT_"))
    }
}
