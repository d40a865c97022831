//! What a turn's calls have done that its start does not show. Each note is a line in a file beside the turn's points.
//!
//! A note that is lost only costs one more copy, or names a loss that is none. So failures are passed over here.

use std::path::{self, PathBuf};

use serde::{Deserialize, Serialize};

use super::running::RunningTurn;
use super::store::{self, writes};
use crate::base::files;

const NOTES: &str = "notes";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Note {
    /// The file of this name was copied, and then edited.
    Altered(String),
    /// It was copied, and then lost all that it held.
    Replaced(String),
    /// A file or a folder got another name.
    Moved { from: String, to: String },
}

/// A turn's notes, oldest first.
pub struct Notes(Vec<Note>);

impl Notes {
    pub fn of(turn: &RunningTurn) -> Self {
        let Ok(Some(text)) = files::read_text(&file_of(turn)) else { return Self(Vec::new()) };
        Self(text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }

    pub fn append(turn: &RunningTurn, notes: &[Note]) {
        let mut lines = Vec::new();
        for note in notes {
            // The line break comes first, so that a note which was cut short does not spoil the next one.
            lines.push(b'\n');
            lines.extend(store::encoded(note));
        }
        if !lines.is_empty() && writes::permit().is_ok() {
            let _ = files::append_private(&file_of(turn), &lines);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Note> {
        self.0.iter()
    }

    pub fn moves(&self) -> Moves<'_> {
        let mut moves = Vec::new();
        for note in &self.0 {
            if let Note::Moved { from, to } = note {
                moves.push(Move { from, to });
            }
        }
        Moves(moves)
    }
}

fn file_of(turn: &RunningTurn) -> PathBuf {
    turn.store.turn_folder(&turn.start.turn).join(NOTES)
}

/// The moves that a turn's calls have shown, oldest first.
pub struct Moves<'a>(Vec<Move<'a>>);

#[derive(Clone, Copy)]
struct Move<'a> {
    from: &'a str,
    to: &'a str,
}

impl Moves<'_> {
    /// The name that a file had before these moves, if they have moved it.
    pub fn origin_of(&self, name: &str) -> Option<String> {
        follow(name, self.0.iter().rev().map(|step| Move { from: step.to, to: step.from }))
    }

    /// The name that a file has after these moves, if they have moved it.
    pub fn destination_of(&self, name: &str) -> Option<String> {
        follow(name, self.0.iter().copied())
    }
}

fn follow<'a>(start: &str, moves: impl Iterator<Item = Move<'a>>) -> Option<String> {
    let mut name = start.to_owned();
    for Move { from, to } in moves {
        if let Some(rest) = name.strip_prefix(from)
            && (rest.is_empty() || rest.starts_with(path::is_separator))
        {
            name = format!("{to}{}", rest.replace(path::MAIN_SEPARATOR, "/"));
        }
    }
    (name != start).then_some(name)
}
