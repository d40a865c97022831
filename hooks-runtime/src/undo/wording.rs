//! What the agent and the user are told.

use std::collections::BTreeMap;
use std::path::Path;

use super::store::point::NoCopyReason;
use crate::base::environment::Environment;
use crate::base::text::{self, some_of};
use crate::session::journal::{Loss, Losses, Remedy};

const MOST_NAMED: usize = 8;
const MOST_REASONS: usize = 3;
const UNDO: &str = "ghost-runtime undo";

/// Why a call is held.
#[derive(Default)]
pub(super) struct Danger {
    /// The files whose older work it reaches without naming them.
    pub swept: Vec<String>,
    /// Those whose older work is only in a stash that it drops.
    pub stashed: Vec<String>,
    /// Those that would be lost and have no copy.
    pub uncopied: BTreeMap<NoCopyReason, Vec<String>>,
    /// As in [`super::Targets`].
    pub beyond_copies: Vec<String>,
}

impl Danger {
    pub fn is_empty(&self) -> bool {
        self.swept.is_empty() && self.stashed.is_empty() && !self.is_final()
    }

    /// Whether something could not be brought back.
    fn is_final(&self) -> bool {
        !self.uncopied.is_empty() || !self.beyond_copies.is_empty()
    }

    /// The first line goes into the journal, and so holds nothing of the call.
    fn lines(&self) -> Vec<String> {
        let opening = if self.is_final() {
            "UNDO: this call would destroy something that could not be brought back."
        } else {
            "UNDO: this call would destroy uncommitted work from before this turn."
        };
        let mut lines = vec![opening.to_owned()];
        if !self.beyond_copies.is_empty() {
            lines.push(format!(
                "No copy is kept of {}.",
                some_of(&self.beyond_copies, MOST_REASONS)
            ));
        }
        for (why, names) in self.uncopied.iter().take(MOST_REASONS) {
            lines
                .push(format!("No copy is kept of {}, because {why}.", some_of(names, MOST_NAMED)));
        }
        if !self.swept.is_empty() {
            lines.push(format!("The work is in {}.", some_of(&self.swept, MOST_NAMED)));
        }
        if !self.stashed.is_empty() {
            lines.push(format!(
                "The work on {} exists only in the stash.",
                some_of(&self.stashed, MOST_NAMED)
            ));
        }
        lines
    }

    pub fn question(&self) -> String {
        let mut lines = self.lines();
        if !self.is_final() && self.stashed.is_empty() {
            lines.push(format!("If you allow it, `{UNDO}` can bring the work back."));
            // With nobody there, a client denies the call and gives the agent this text.
            lines.push(
                "Otherwise the agent can name the files that it means, or stash the work first."
                    .to_owned(),
            );
        }
        lines.join("\n")
    }

    pub fn denial(&self) -> String {
        let next_step = if self.is_final() {
            "Leave that out, or ask the user to do it themselves."
        } else if self.stashed.is_empty() {
            "Name the files that you mean one by one, or stash the work first (`git stash -u`). If it is not yours, ask the user."
        } else {
            "Leave the stash where it is, or ask the user to drop it."
        };
        format!("{}\nNothing in this call was run. {next_step}", self.lines().join("\n"))
    }
}

/// A name in a point, as people write it.
pub fn shown(environment: &Environment, name: &str) -> String {
    let path = Path::new(name);
    if path.is_absolute() { environment.display(path) } else { name.to_owned() }
}

pub(super) fn on_copies(names: &[String], point: &str) -> String {
    format!(
        "this call destroys what was in {} before this turn, which git cannot give back. A copy is kept: \"{UNDO} {point}\" brings it back.",
        some_of(names, MOST_NAMED)
    )
}

pub(super) fn on_missing_copies(names: &[String], why: &NoCopyReason) -> String {
    format!("no copy is kept of {}, because {why}.", some_of(names, MOST_NAMED))
}

/// What the user is told when a turn ends. `last_turn` is the one that an undo with no id would take back.
pub fn lines_on(
    environment: &Environment,
    losses: &Losses,
    place: &str,
    last_turn: Option<&str>,
) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for loss in &losses.files {
        groups.entry(&loss.remedy).or_default().push(shown(environment, &loss.name));
    }

    let mut lines = Vec::new();
    for (remedy, names) in groups {
        let way_back = match remedy {
            Remedy::Undo(point) if Some(point.as_str()) == last_turn => {
                format!("\"{UNDO}\" brings it back")
            }
            Remedy::Undo(point) if place.is_empty() => format!("\"{UNDO} {point}\" brings it back"),
            Remedy::Undo(point) => format!("\"{UNDO} {point}\" there brings it back"),
            Remedy::Stash(commit) => {
                format!("its stash was dropped, and \"git stash apply {commit}\" brings it back")
            }
            Remedy::Commit(commit) => {
                format!("a reset took it off its branch, and \"git merge {commit}\" brings it back")
            }
            Remedy::None(why) => format!("no copy is kept, because {why}"),
        };
        lines.push(format!(
            "uncommitted work in {}{place} is gone; {way_back}",
            some_of(&names, MOST_NAMED)
        ));
    }
    if losses.is_incomplete {
        lines.push(format!("this turn could not be checked for lost uncommitted work{place}"));
    }
    lines
}

/// The command that brings this one loss back, when it is run in the project's root.
pub fn command_for(environment: &Environment, loss: &Loss) -> Option<String> {
    match &loss.remedy {
        Remedy::Undo(point) => {
            let name = shown(environment, &loss.name);
            Some(format!("{UNDO} {} -- {}", text::shell_word(point), text::shell_word(&name)))
        }
        Remedy::Stash(commit) => Some(format!("git stash apply {}", text::shell_word(commit))),
        Remedy::Commit(commit) => Some(format!("git merge {}", text::shell_word(commit))),
        Remedy::None(_) => None,
    }
}
