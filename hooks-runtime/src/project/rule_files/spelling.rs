//! Turns the globs that people write in rule files into our dialect.

use super::front_matter::QUOTES_AND_SPACE;

/// The globs that one item of a list stands for. The error says what cannot be understood.
pub fn globs(item: &str) -> Result<Vec<String>, String> {
    let is_for_windows = item.split('\\').skip(1).any(|it| it.starts_with(char::is_alphanumeric));
    // Markdown formatters escape the stars.
    let item = if is_for_windows { item.to_owned() } else { item.replace("\\*", "*") };
    let parts = item.split(';').flat_map(|part| {
        let words = Vec::from_iter(part.split_whitespace());
        // Otherwise the space is part of a name.
        if words.iter().all(|word| word.contains('*')) && !part.contains('{') {
            words
        } else {
            vec![part]
        }
    });
    let parts = parts.map(|it| it.trim_matches(QUOTES_AND_SPACE)).filter(|it| !it.is_empty());
    parts.map(|part| with_braces(part).map(with_star)).collect()
}

/// `*.+(c|h)` becomes `*.{c,h}`. Other round brackets are part of a name, as in `app/(shop)`.
fn with_braces(glob: &str) -> Result<String, String> {
    let group = glob.match_indices('(').find_map(|(at, _)| {
        let before = glob[..at].strip_suffix(['@', '+', '?', '!'])?;
        let (inside, after) = glob[at + 1..].split_once(')')?;
        Some((before, &glob[before.len()..at], inside.replace('|', ","), after))
    });
    match group {
        None => Ok(glob.to_owned()),
        Some((_, "!", ..)) => Err(format!("`!(…)` in the glob `{glob}` is not understood")),
        Some((before, mark, inside, after)) => {
            let choice = match mark {
                "?" => format!("{{{inside},}}"),
                _ if inside.contains(',') => format!("{{{inside}}}"),
                _ => inside,
            };
            Ok(format!("{before}{choice}{}", with_braces(after)?))
        }
    }
}

/// `.py` means the files with that ending. A name such as `.env` is still covered.
fn with_star(glob: String) -> String {
    let ending = glob.strip_prefix('.').unwrap_or_default();
    let is_ending = !ending.is_empty() && ending.chars().all(char::is_alphanumeric);
    if is_ending { format!("*{glob}") } else { glob }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_globs_that_were_meant() {
        for (item, meant) in [
            ("*.js src/*.ts", "*.js|src/*.ts"),
            ("*.js\"; \"docs", "*.js|docs"),
            ("My Docs/**", "My Docs/**"),
            (r"src/\*\*/\*.py", "src/**/*.py"),
            (r"src\win\**", r"src\win\**"),
            ("@(src)/*.+(c|h)?(pp)", "src/*.{c,h}{pp,}"),
            ("app/(shop)/**", "app/(shop)/**"),
            (".ex", "*.ex"),
            (".github/**", ".github/**"),
        ] {
            assert_eq!(globs(item).unwrap().join("|"), meant);
        }
        assert!(globs("src/!(old)/**").unwrap_err().contains("src/!(old)/**"));
    }
}
