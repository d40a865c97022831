//! Spells out the characters that a terminal would act on or hide, so that the user sees exactly what
//! they agree to. Outside text needs this before it gets a style or goes into a prompt.

/// The text on one line, with nothing left out. `text::printable` would hide a line break in a command,
/// and `text::visible` would let it, and characters without width, through.
pub fn escaped(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        match character {
            '\'' | '"' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}
