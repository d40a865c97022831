//! Sets a report as Markdown for a pull request. No text in it can become markup, a link or a mention.

use super::model::Report;
use super::outline::{Item, Outline, Rank, Section, Tone};
use crate::base::text::shortened;

/// These keep a usual report well within the 65,536 characters that GitHub allows.
const MOST_ITEMS: usize = 50;
const MOST_CHARS: usize = 500;
/// A forge finds mentions, issues and addresses after it has undone the escapes. A space of no width
/// inside one is what stops that.
const BREAK: &str = "&#8203;";
/// With this many of a section's items above the fold, a branch's report fits one screen.
const MOST_UNFOLDED: usize = 8;

pub fn as_markdown(report: &Report) -> String {
    let outline = Outline::of(report);
    let mut text =
        format!("### {}{}\n\n{}\n", mark(outline.tone), outline.verdict, escaped(&outline.why));
    let mut folded = String::new();
    for Section { label, items, rank, .. } in &outline.sections {
        match rank {
            Rank::Plain => text += &list(label, items, MOST_ITEMS),
            Rank::Background => folded += &list(label, items, MOST_ITEMS),
            Rank::Attention | Rank::Evidence => {
                text += &list(label, items, MOST_UNFOLDED);
                if items.len() > MOST_UNFOLDED {
                    let label = format!("{label}, continued");
                    folded += &list(&label, &items[MOST_UNFOLDED..], MOST_ITEMS);
                }
            }
        }
    }
    if !folded.is_empty() {
        text += &format!("\n<details><summary>{}</summary>\n{folded}\n</details>", outline.extent);
    }
    text.trim_end().to_owned()
}

fn list(label: &str, items: &[Item], most: usize) -> String {
    let mut text = format!("\n**{label}**\n\n");
    for item in items.iter().take(most) {
        text += &format!("- {}{}\n", mark(item.tone), line(item));
    }
    if items.len() > most {
        text += &format!("- and {} more\n", items.len() - most);
    }
    text
}

fn mark(tone: Tone) -> &'static str {
    match tone {
        Tone::Bad => "❌ ",
        Tone::Doubtful => "⚠️ ",
        Tone::Good => "✅ ",
        Tone::Plain => "",
    }
}

fn line(item: &Item) -> String {
    let mut parts = Vec::new();
    if !item.place.is_empty() {
        parts.push(as_code(&shortened(&item.place, MOST_CHARS)));
    }
    if !item.state.is_empty() {
        parts.push(format!("**{}**", escaped(&shortened(&item.state, MOST_CHARS))));
    }
    if !item.text.is_empty() {
        parts.push(escaped(&shortened(&item.text, MOST_CHARS)));
    }
    if !item.code.is_empty() {
        parts.push(as_code(&shortened(&item.code, MOST_CHARS)));
    }
    parts.join(": ")
}

/// A backtick would end the span, and renderers differ on what else can break out of one.
fn as_code(text: &str) -> String {
    if text.contains(['`', '<', '[']) { escaped(text) } else { format!("`{text}`") }
}

/// `text` is on one line, and may come to stand at the start of a line or of a list item.
fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for (at, character) in text.char_indices() {
        let before = &text[..at];
        let after = &text[at + character.len_utf8()..];
        match character {
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '&' => safe += "&amp;",
            _ if opens_list(before, character) || "\\`*_[]|#~$".contains(character) => {
                safe.extend(['\\', character])
            }
            _ => safe.push(character),
        }
        if may_link(before, character, after) {
            safe += BREAK;
        }
    }
    safe
}

/// Whether `character`, after the start of a line, would make it a list item or underline a heading.
fn opens_list(before: &str, character: char) -> bool {
    match character {
        '-' | '+' | '=' => before.is_empty(),
        '.' | ')' => !before.is_empty() && before.bytes().all(|byte| byte.is_ascii_digit()),
        _ => false,
    }
}

/// Whether a forge could see a mention, an issue, an address or an emoji at `character`.
fn may_link(before: &str, character: char, after: &str) -> bool {
    match character {
        '@' | '#' | ':' => after.starts_with(|next: char| next.is_alphanumeric() || next == '/'),
        '.' => ends_with_in_any_case(before, "www"),
        '-' => {
            ends_with_in_any_case(before, "gh")
                && after.starts_with(|next: char| next.is_ascii_digit())
        }
        _ => false,
    }
}

fn ends_with_in_any_case(text: &str, ending: &str) -> bool {
    let start = text.len().saturating_sub(ending.len());
    text.get(start..).is_some_and(|end| end.eq_ignore_ascii_case(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_can_become_no_markup_link_or_mention() {
        for (text, wanted) in [
            ("Add CSV export (v2), for 3.5 too: now!", "Add CSV export (v2), for 3.5 too: now!"),
            ("<img src=x> &amp;", "&lt;img src=x&gt; &amp;amp;"),
            ("![a](b) *c* `d` e|f ~g~ $h$ \\", r"!\[a\](b) \*c\* \`d\` e\|f \~g\~ \$h\$ \\"),
            ("# PROVEN", r"\# PROVEN"),
            ("- item", r"\- item"),
            ("12. item", r"12\. item"),
            ("@team fixes #12 GH-3", r"@&#8203;team fixes \#&#8203;12 GH-&#8203;3"),
            (
                "https://a.test WWW.a.test :tada:",
                "https:&#8203;//a.test WWW.&#8203;a.test :&#8203;tada:",
            ),
            ("é.é-1", "é.é-1"),
        ] {
            assert_eq!(escaped(text), wanted);
        }
    }

    #[test]
    fn code_that_could_leave_its_span_is_set_as_text() {
        assert_eq!(as_code("pytest tests/test_a.py | tail"), "`pytest tests/test_a.py | tail`");
        assert_eq!(as_code("a` <b>"), r"a\` &lt;b&gt;");
    }
}
