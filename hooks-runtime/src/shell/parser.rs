//! Calls the parser, and works round the few things that it does slowly or not at all.

use shuck_parser::parser::{ParseResult, Parser};

use crate::base::text::is_among;
use crate::patterns::limits::Limit;

/// This allows a megabyte of short commands, and bounds the memory that their syntax tree takes.
const PARSER_STEPS: usize = 1_000_000;
/// The parser refuses a chain of 1,000 operators, pipes included.
const LINKS_IN_A_PIECE: usize = 200;
/// The parser's time grows faster than the depth of braces, in quotes and out of them.
const DEEPEST_BRACES: usize = 100;
/// In the text that the parser gets, this and two hex digits stand for one byte.
const MASK: u8 = 1;

/// The words of a script that has nothing else in it. Most of the parser's time in a new process goes
/// to loading its code, which this spares the commonest scripts.
pub(super) fn plain_words(text: &str) -> Option<Vec<String>> {
    const KEYWORDS: &str = "if then elif else fi for select in while until do done case esac function \
                            time coproc export local declare typeset readonly exit return break continue";
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_./:@,+=".contains(&byte)) {
        return None;
    }
    let first = text.split_ascii_whitespace().next()?;
    if first.contains('=') || is_among(first, KEYWORDS) {
        return None;
    }
    Some(text.split_ascii_whitespace().map(str::to_owned).collect())
}

/// The syntax tree, and the text that its positions refer to. Each piece that is taken from that text has
/// to be [`unmasked`].
pub(super) fn tree(text: &str) -> Result<(ParseResult, String), Limit> {
    if has_runaway_braces(text) {
        return Err(Limit::Nesting);
    }
    let text = masked(text);
    let result = Parser::with_fuel(&text, PARSER_STEPS).parse();
    if limit_of(&result) == Some(Limit::Syntax) && text.contains("<<") {
        return Ok(parsed_whole(with_delimiters_on_their_own(&text)).unwrap_or((result, text)));
    }
    Ok((result, text))
}

/// Like [`tree`], but a chain that is too long for the parser is cut into pieces. So this tree lists
/// the right commands, and its text must never be run.
pub(super) fn tree_to_list(text: &str) -> Result<(ParseResult, String), Limit> {
    let (result, text) = tree(text)?;
    if limit_of(&result) == Some(Limit::Operators) {
        return Ok(parsed_whole(with_shorter_chains(&text)).unwrap_or((result, text)));
    }
    Ok((result, text))
}

fn parsed_whole(text: String) -> Option<(ParseResult, String)> {
    let result = Parser::with_fuel(&text, PARSER_STEPS).parse();
    result.is_ok().then_some((result, text))
}

/// Why the tree lacks a part of its text. The parser tells its limits apart only in its messages.
pub(super) fn limit_of(result: &ParseResult) -> Option<Limit> {
    const MESSAGES: [(&str, Limit); 3] = [
        ("fuel exhausted", Limit::ParserSteps),
        ("chained operators", Limit::Operators),
        ("nesting too deep", Limit::Nesting),
    ];
    if result.is_ok() {
        return None;
    }
    for (words, limit) in MESSAGES {
        if result.diagnostics.iter().any(|fault| fault.message.contains(words)) {
            return Some(limit);
        }
    }
    Some(Limit::Syntax)
}

/// Every so often a `;` takes the place of `&&` or `||`, which leaves the same commands to be run.
fn with_shorter_chains(text: &str) -> String {
    let mut shortened = text.to_owned();
    for operator in ["&&", "||"] {
        let places = text.match_indices(operator).skip(LINKS_IN_A_PIECE).step_by(LINKS_IN_A_PIECE);
        for (start, _) in places {
            shortened.replace_range(start..start + operator.len(), "; ");
        }
    }
    shortened
}

/// The parser loses its position after some escapes between double quotes, and can then crash inside a
/// character of several bytes. So it sees neither. Like them, a mask has no part in the syntax.
fn masked(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut bytes = text.bytes().peekable();
    while let Some(byte) = bytes.next() {
        if byte == b'\\'
            && let Some(escaped) = bytes.next_if(|next| b"\\\"$`".contains(next))
        {
            push_mask(&mut masked, byte);
            push_mask(&mut masked, escaped);
        } else if byte.is_ascii() && byte > MASK {
            masked.push(byte.into());
        } else {
            push_mask(&mut masked, byte);
        }
    }
    masked
}

fn push_mask(masked: &mut String, byte: u8) {
    const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";
    masked.push(MASK.into());
    masked.push(HEX_DIGITS[usize::from(byte / 16)].into());
    masked.push(HEX_DIGITS[usize::from(byte % 16)].into());
}

pub(super) fn unmasked(piece: &str) -> String {
    let mut parts = piece.split(char::from(MASK));
    let mut bytes = Vec::from(parts.next().unwrap_or(""));
    for part in parts {
        let (digits, rest) = part.split_at_checked(2).unwrap_or(("", part));
        // A piece can end inside a mask, which then stands for nothing.
        if let Ok(byte) = u8::from_str_radix(digits, 16) {
            bytes.push(byte);
        }
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

fn has_runaway_braces(text: &str) -> bool {
    let mut depth = 0_usize;
    for byte in text.bytes() {
        match byte {
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > DEEPEST_BRACES {
            return true;
        }
    }
    false
}

/// Bash ends a here-document at `EOF)`, as agents sometimes write it. The parser does not.
fn with_delimiters_on_their_own(text: &str) -> String {
    let mut rewritten = String::new();
    for line in text.split_inclusive('\n') {
        match line.split_once(')') {
            Some((word, rest)) if looks_like_delimiter(word) => {
                rewritten += &format!("{word}\n){rest}")
            }
            _ => rewritten += line,
        }
    }
    rewritten
}

fn looks_like_delimiter(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}
