//! Picks the lines of a rule file that sound like hard rules. Someone reads each of them afterwards, so
//! one too many costs little, and one too few loses a rule.

use super::body;
use super::fences::{Fences, Line};
use super::front_matter::FrontMatter;
use crate::base::text::is_among;

/// With one of these, a heading or the lead-in of a list makes all that is under it count.
const STRONG_WORDS: &str = "never not don't dont don'ts donts mustn't shouldn't cannot can't no \
    must always avoid forbid forbids forbidden prohibited banned disallowed mandatory required \
    critical hard strict strictly protected restrictions boundaries guardrails constraints \
    anti-patterns antipatterns non-negotiable non-negotiables off-limits read-only ask \
    nie niemals nicht jamais nunca никогда нельзя";
/// The same for signs, and for scripts that put no space between words.
const STRONG_MARKS: [&str; 11] =
    ["❌", "🚫", "⛔", "禁止", "不要", "不得", "必须", "必ず", "ないで", "금지", "반드시"];
/// These make only their own line count.
const WEAK_WORDS: &str = "only use prefer preferred instead rather should shall require requires \
    need needs enforce enforced ensure sure keep leave stay before after unless without run \
    generated auto-generated deprecated bans important exclusively write imports";
const WEAK_PHRASES: [&str; 2] = [" has to ", " have to "];

/// A line with those that it is wrapped onto.
#[derive(Debug, PartialEq, Eq)]
pub struct HardLine {
    /// The first line is number 1.
    pub number: usize,
    pub text: String,
    /// The headings and lead-ins above it, from the outermost. "Push to main" needs its "Never".
    pub under: Vec<String>,
}

/// A passage lies under the nearest earlier one of a lesser depth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Depth {
    Heading { level: usize },
    Paragraph,
    Item { indent: usize },
    Code,
}

struct Passage {
    number: usize,
    depth: Depth,
    text: String,
}

pub fn of(text: &str) -> Vec<HardLine> {
    let mut found = Vec::new();
    let mut above: Vec<Passage> = Vec::new();
    for passage in passages(text) {
        above.retain(|outer| outer.depth < passage.depth);
        let is_under_hard = above.iter().any(|outer| is_strong(&outer.text));
        if is_under_hard || passage.sounds_hard() {
            found.push(HardLine {
                number: passage.number,
                text: passage.text.clone(),
                under: above.iter().map(|outer| outer.text.clone()).collect(),
            });
        }
        if passage.leads_in() {
            above.push(passage);
        }
    }
    found
}

fn is_strong(text: &str) -> bool {
    has_word(text, STRONG_WORDS) || has_any(text, &STRONG_MARKS)
}

fn has_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

fn has_word(text: &str, list: &str) -> bool {
    let text = text.to_lowercase().replace('’', "'");
    text.split(|character: char| !character.is_alphanumeric() && !"'-".contains(character))
        .any(|word| is_among(word.trim_matches(['\'', '-']), list))
}

impl Passage {
    fn sounds_hard(&self) -> bool {
        let text = &self.text;
        // A title of one word, such as "Never", is no rule by itself.
        if self.leads_in() && !text.contains(' ') {
            return has_any(text, &STRONG_MARKS);
        }
        is_strong(text) || has_word(text, WEAK_WORDS) || has_any(text, &WEAK_PHRASES)
    }

    fn leads_in(&self) -> bool {
        let is_title = self.text.split_whitespace().count() <= 4 && !self.text.ends_with('.');
        matches!(self.depth, Depth::Heading { .. }) || ends_in_colon(&self.text) || is_title
    }

    /// Some files have one rule on each line, with no bullets and no full stops. Each begins with a capital.
    fn is_wrapped_onto(&self, line: &str) -> bool {
        let has_ended = self.text.ends_with(['.', '!', '|']) || ends_in_colon(&self.text);
        matches!(self.depth, Depth::Paragraph | Depth::Item { .. })
            && !has_ended
            && !line.starts_with(char::is_uppercase)
    }
}

fn ends_in_colon(text: &str) -> bool {
    text.trim_end_matches(['*', '_']).ends_with([':', '：'])
}

fn passages(text: &str) -> Vec<Passage> {
    let mut passages: Vec<Passage> = Vec::new();
    let mut fences = Fences::default();
    let mut follows_gap = true;
    for (number, line) in teams_lines(text) {
        let kind = fences.classify(line);
        if kind == Line::Fence || !line.contains(char::is_alphanumeric) {
            follows_gap = true;
            continue;
        }

        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        let (depth, content) = if kind == Line::Code {
            (Depth::Code, content)
        } else if let Some((level, title)) = heading(content) {
            (Depth::Heading { level }, title)
        } else if let Some(item) = list_item(content) {
            (Depth::Item { indent }, item)
        } else if let Some(last) = passages.last_mut()
            && !follows_gap
            && last.is_wrapped_onto(line)
        {
            last.text += &format!(" {content}");
            continue;
        } else if indent == 0 && (follows_gap || ends_in_colon(content)) {
            (Depth::Paragraph, content)
        } else {
            (Depth::Item { indent }, content)
        };
        passages.push(Passage { number, depth, text: content.to_owned() });
        follows_gap = matches!(depth, Depth::Heading { .. });
    }
    passages
}

/// The numbered lines outside the front matter and our block.
fn teams_lines(text: &str) -> Vec<(usize, &str)> {
    let (_, rest) = FrontMatter::split(text);
    // Some people write the whole rule as its description.
    let body_start = if rest.trim().is_empty() { 0 } else { text.len() - rest.len() };
    let our_block = body::our_block(text);

    let mut lines = Vec::new();
    let mut start = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let is_ours = our_block.as_ref().is_some_and(|block| block.contains(&start));
        if start >= body_start && !is_ours {
            lines.push((index + 1, line));
        }
        start += line.len();
    }
    lines
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let (marks, title) = line.split_once(' ')?;
    marks.bytes().all(|mark| mark == b'#').then_some((marks.len(), title.trim()))
}

/// A table's row counts as an item.
fn list_item(line: &str) -> Option<&str> {
    if line.starts_with('|') {
        return Some(line);
    }
    let (mark, item) = line.split_once([' ', '\t'])?;
    let is_number =
        mark.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok());
    (is_number || is_among(mark, "- * + •")).then_some(item.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> Vec<String> {
        let show = |line: &HardLine| format!("{} {:?} {}", line.number, line.under, line.text);
        of(text).iter().map(show).collect()
    }

    #[test]
    fn all_that_is_under_a_hard_heading_or_lead_in_counts() {
        for (text, wanted) in [
            ("# Never\n- Push tags\n# Layout\n- A web shop\n", r#"2 ["Never"] Push tags"#),
            ("# Never\n```sh\n# Layout\n```\n", r#"3 ["Never"] # Layout"#),
            (
                "**Don’t:**\r\n\r\n1. Push tags\r\n\r\nA web shop.\r\n",
                r#"3 ["**Don’t:**"] Push tags"#,
            ),
            ("Forbidden\n---------\n* Push tags\n", r#"3 ["Forbidden"] Push tags"#),
            ("NEVER:\nPush tags\n", r#"2 ["NEVER:"] Push tags"#),
            ("- Avoid\n  - Pushing tags\n- A web shop\n", r#"2 ["Avoid"] Pushing tags"#),
        ] {
            assert_eq!(shown(text), [wanted], "{text}");
        }
    }

    #[test]
    fn a_wrapped_rule_is_one_and_rules_without_bullets_are_several() {
        assert_eq!(
            shown("- You must never\n  push tags.\n- Use pnpm\nAvoid mocks\n不要提交密钥\n"),
            ["1 [] You must never push tags.", "3 [] Use pnpm", "4 [] Avoid mocks 不要提交密钥"]
        );
    }

    #[test]
    fn front_matter_our_block_and_plain_prose_do_not_count() {
        let text = format!(
            "---\ndescription: Use always\n---\n{}\nNever skip it.\n{}\nNotes on the user.\nNo mocks.",
            body::BLOCK_BEGIN,
            body::BLOCK_END
        );
        assert_eq!(shown(&text), ["8 [] No mocks."]);
    }
}
