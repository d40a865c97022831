//! Turns of phrase that several runners share.

/// No count is so large that a sum of them could overflow.
pub fn number(text: &str) -> Option<u64> {
    text.parse::<u32>().ok().map(u64::from)
}

/// The number with which `text` begins, and what follows its space.
pub fn leading_number(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let rest = text[digits..].strip_prefix(' ')?;
    Some((number(&text[..digits])?, rest))
}

/// The sum of the numbers that stand before any of `labels`, as in `2 failed, 1 passed`.
pub fn count_of(summary: &str, labels: &[&str]) -> u64 {
    let words: Vec<&str> = summary.split([' ', ',', ';']).collect();
    let labelled = words.windows(2).filter(|pair| labels.contains(&pair[1]));
    labelled.filter_map(|pair| number(pair[0])).sum()
}

/// The title of a line such as `=== FAILURES ===`.
pub fn framed(line: &str, frame: char) -> Option<&str> {
    let inside = line.strip_prefix(frame)?.strip_suffix(frame)?.trim_matches(frame);
    inside.strip_prefix(' ')?.strip_suffix(' ')
}

pub fn is_javascript_file(name: &str) -> bool {
    const EXTENSIONS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
    name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

pub fn is_javascript_frame(line: &str) -> bool {
    line.starts_with("    ") && line.trim_start().starts_with("at ")
}
