//! The text of rules, packed to fit into one message.

use super::memory::{Lifetime, RuleProgress};
use super::unread::Unread;
use crate::base::text;
use crate::project::rule_files::body;

/// The bytes reserved for the lines that surround the parts of a long text.
const FRAME_BYTES: usize = 1_000;
const END: &str = "\n===== end =====";

/// Nothing counts as received until whoever sends the text calls [`Parcel::credit`].
#[derive(Debug, Default)]
pub struct Parcel {
    pub text: String,
    whole: Vec<Unread>,
    /// The rule that is not finished, and how many of its bytes have now been sent.
    part: Option<(String, usize)>,
}

pub fn heading(name: &str) -> String {
    format!("===== {} =====", text::head(name, 100))
}

impl Parcel {
    /// Those of the rules that fit whole into `room` bytes after `opening`, and that `alters` spares.
    pub fn of_whole_rules(
        opening: &str,
        rules: &[Unread],
        room: usize,
        alters: fn(&str) -> bool,
    ) -> Option<Self> {
        let mut parcel = Self { text: opening.to_owned(), ..Self::default() };
        for rule in rules {
            let words = body::without_our_block(&rule.text);
            let is_repeat = parcel.whole.iter().any(|earlier| earlier.text == rule.text);
            let section = if is_repeat {
                String::new()
            } else {
                format!("\n{}\n{}", heading(&rule.file.name), words.trim_end())
            };
            if !alters(&section) && parcel.text.len() + section.len() + END.len() <= room {
                parcel.text += &section;
                parcel.whole.push(rule.clone());
            }
        }
        parcel.text += END;
        (!parcel.whole.is_empty()).then_some(parcel)
    }

    /// The next part of the rules' text, within `room` bytes. `to_continue` tells the model how to get
    /// the rest, and completes "More follows: …".
    pub fn of_next_part(
        rules: &[Unread],
        progress: &RuleProgress,
        room: usize,
        to_continue: &str,
    ) -> Self {
        let opening = "This call was not run. In its place, here is the text of the rules that you must follow.";
        let mut parcel = Self { text: opening.to_owned(), ..Self::default() };
        for rule in rules {
            let name = &rule.file.name;
            let sent = progress.bytes_sent_in_denials.get(name).copied().unwrap_or(0);
            let start = rule.text.floor_char_boundary(sent);
            let continued = if start > 0 { ", continued" } else { "" };
            parcel.text += &format!("\n\n{}\n", heading(&format!("{name}{continued}")));

            let rest = &rule.text[start..];
            let room = room.saturating_sub(parcel.text.len() + FRAME_BYTES);
            if rest.len() > room {
                let fitting = &rest[..rest.floor_char_boundary(room)];
                let piece = fitting.rfind('\n').map_or(fitting, |end| &fitting[..=end]);
                parcel.part = Some((name.clone(), start + piece.len()));
                parcel.text += &format!("{piece}\n===== More follows: {to_continue} =====");
                return parcel;
            }
            parcel.text += rest;
            parcel.whole.push(rule.clone());
        }
        parcel.text += "\n===== That is all of it. Go on with your work. =====";
        parcel
    }

    pub fn holds(&self, rule: &Unread) -> bool {
        self.whole.iter().any(|held| held.file.name == rule.file.name)
    }

    pub fn credit(&self, progress: &mut RuleProgress, lifetime: Lifetime) {
        for rule in &self.whole {
            rule.credit(progress, lifetime);
        }
        progress.bytes_sent_in_denials.extend(self.part.clone());
    }
}
