//! The moves that a turn's calls have shown.

use super::running::Note;

/// Each has the old name and the new one, and the oldest comes first.
pub struct Moves(Vec<(String, String)>);

impl Moves {
    pub fn among(notes: &[Note]) -> Self {
        let mut moves = Vec::new();
        for note in notes {
            if let Note::Moved { from, to } = note {
                moves.push((from.clone(), to.clone()));
            }
        }
        Self(moves)
    }

    /// The name that a file had before them, if they have moved it.
    pub fn origin_of(&self, name: &str) -> Option<String> {
        follow(name, self.0.iter().rev().map(|(from, to)| (to, from)))
    }

    pub fn destination_of(&self, name: &str) -> Option<String> {
        follow(name, self.0.iter().map(|(from, to)| (from, to)))
    }
}

fn follow<'a>(
    start: &str,
    steps: impl Iterator<Item = (&'a String, &'a String)>,
) -> Option<String> {
    let mut name = start.to_owned();
    for (here, there) in steps {
        if let Some(rest) = name.strip_prefix(here.as_str())
            && (rest.is_empty() || rest.starts_with(std::path::is_separator))
        {
            name = format!("{there}{}", rest.replace(std::path::MAIN_SEPARATOR, "/"));
        }
    }
    (name != start).then_some(name)
}
