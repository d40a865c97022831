//! A rough reading of text that the parser refused. A shell may still run that text, and this tells
//! whether a guard could concern it, so that a slip of a quote elsewhere asks nobody.

use super::{Command, Redirection, is_among};

const QUOTES: [char; 2] = ['\'', '"'];
const SEPARATORS: [char; 9] = ['\n', ';', '&', '|', '(', ')', '{', '}', '`'];
const KEYWORDS: &str = "if then elif else while until do !";

/// Each has only its words, assignments and redirections.
pub(super) fn commands(text: &str) -> Vec<Command> {
    let text = text.replace("\\\n", " ").replace('>', " > ").replace('<', " < ");
    // A quote can hold a word of the command around it, or a script of its own.
    let mut readings = vec![text.replace(QUOTES, ""), text.replace(QUOTES, "\n")];
    readings.dedup();
    let pieces = readings.iter().flat_map(|reading| reading.split(SEPARATORS));
    pieces.filter(|piece| !piece.trim().is_empty()).map(command).collect()
}

fn command(piece: &str) -> Command {
    let mut command = Command::default();
    let mut redirection = None;
    for word in piece.split_whitespace().skip_while(|word| is_among(word, KEYWORDS)) {
        if word == ">" {
            redirection = Some(Redirection::Appends);
        } else if word == "<" {
            redirection = Some(Redirection::Reads);
        } else if let Some(kind) = redirection.take() {
            command.redirections.push((kind, word.to_owned()));
        } else if command.words.is_empty() && word.contains('=') {
            command.assignments.push(word.to_owned());
        } else {
            command.words.push(word.to_owned());
        }
    }
    command
}
