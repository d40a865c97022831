//! Fits the messages for the model into what the agent passes on.
//!
//! Agents cap added context and drop it on some events, so a message that cannot be sent now waits for an event
//! that can carry it.

use super::state::ModelContext;
use crate::base::text;

const MOST_POSTPONED: usize = 20;
/// The room for a list of failed checks, or of warnings.
const LIST_BYTES: usize = 1_500;

/// Keeps messages for a later event.
pub fn postpone(context: &mut ModelContext, messages: Vec<String>) {
    for message in messages {
        if context.postponed.len() < MOST_POSTPONED && !context.postponed.contains(&message) {
            context.postponed.push(message);
        }
    }
}

/// Splits `queue` into the messages that fit and those that do not. The room is `cap` bytes, of which `taken` are
/// already used. A message that could never fit is cut first.
pub fn pack(queue: &[String], cap: usize, taken: usize) -> (Vec<String>, Vec<String>) {
    let mut room = cap.saturating_sub(taken);
    let mut sent = Vec::new();
    let mut left_over = Vec::new();
    for message in queue {
        let message = text::cut(message, cap - 1);
        // Each message is followed by a line break.
        if message.len() < room {
            room -= message.len() + 1;
            sent.push(message);
        } else {
            left_over.push(message);
        }
    }
    (sent, left_over)
}

/// The room that `messages` take.
pub fn bytes_of(messages: &[String]) -> usize {
    messages.iter().map(|message| message.len() + 1).sum()
}

/// As many of `lines` as fit into a message, each after a line break.
pub fn capped_list(lines: &[String]) -> String {
    let mut list = String::new();
    for (position, line) in lines.iter().enumerate() {
        if list.len() >= LIST_BYTES {
            let left_out = lines.len() - position;
            return format!("{list}\n(and {left_out} more; `ghost-runtime status` lists them)");
        }
        list.push('\n');
        list += &text::cut(line, LIST_BYTES / 2);
    }
    list
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_waits_and_what_never_could_is_cut() {
        for (queue, taken, sent, left_over) in [
            ("aaaa bbbb", 0, "aaaa bbbb", ""),
            ("aaaa bbbbb c", 0, "aaaa c", "bbbbb"),
            ("aaaa bbbb", 3, "aaaa", "bbbb"),
            ("a", 10, "", "a"),
            ("aaaaaaaaaaaa", 0, "aaaaaa…", ""),
        ] {
            let queue: Vec<_> = queue.split(' ').map(String::from).collect();
            let (fitting, waiting) = pack(&queue, 10, taken);
            assert_eq!(fitting.join(" "), sent);
            assert_eq!(waiting.join(" "), left_over);
        }
    }
}
