//! Sends the text of the rules inside a denial, for an agent that cannot read the files.

use super::unread::Unread;
use crate::session::state::RuleProgress;

/// The bytes reserved for the lines that surround the rules' text.
const FRAME_BYTES: usize = 1_000;

/// The next part of the text of `unread`, within `cap` bytes. What the part contains is credited as
/// read. `to_continue` tells the model how to get the rest, and completes "More follows: …".
pub fn next_part(
    unread: &[Unread],
    progress: &mut RuleProgress,
    cap: usize,
    to_continue: &str,
) -> String {
    let mut part = String::from(
        "This call was not run. In its place, here is the text of the rules that you must follow.",
    );
    for rule in unread {
        let name = &rule.file.name;
        let start = rule
            .text
            .floor_char_boundary(progress.bytes_sent_in_denials.get(name).copied().unwrap_or(0));
        let continued = if start > 0 { ", continued" } else { "" };
        part += &format!("\n\n===== {}{continued} =====\n", crate::base::text::head(name, 100));

        let rest = &rule.text[start..];
        let room = cap.saturating_sub(part.len() + FRAME_BYTES);
        if rest.len() > room {
            let fitting = &rest[..rest.floor_char_boundary(room)];
            let piece = fitting.rfind('\n').map_or(fitting, |end| &fitting[..=end]);
            progress.bytes_sent_in_denials.insert(name.clone(), start + piece.len());
            return format!("{part}{piece}\n===== More follows: {to_continue} =====");
        }
        part += rest;
        progress.complete(name);
    }
    part + "\n===== That is all of it. Go on with your work. ====="
}
