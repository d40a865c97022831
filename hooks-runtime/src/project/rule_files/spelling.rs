//! Turns the globs that people write in rule files into our dialect.

use super::front_matter::QUOTES_AND_SPACE;

/// The globs that one item of a list stands for. The error says what cannot be understood.
pub fn globs(item: &str) -> Result<Vec<String>, String> {
    let is_for_windows =
        item.split('\\').skip(1).any(|name| name.starts_with(char::is_alphanumeric));
    // Markdown formatters escape the stars.
    let item = if is_for_windows { item.to_owned() } else { item.replace("\\*", "*") };

    let mut globs = Vec::new();
    for part in item.split(';').flat_map(between_spaces) {
        let part = part.trim_matches(QUOTES_AND_SPACE);
        if !part.is_empty() {
            globs.push(with_star(with_braces(part)?));
        }
    }
    Ok(globs)
}

/// Spaces part globs only if each word has a star. Otherwise they are part of a name.
fn between_spaces(text: &str) -> Vec<&str> {
    let words: Vec<_> = text.split_whitespace().collect();
    if words.iter().all(|word| word.contains('*')) && !text.contains('{') {
        words
    } else {
        vec![text]
    }
}

/// `*.+(c|h)` becomes `*.{c,h}`. Other round brackets are part of a name, as in `app/(shop)`.
fn with_braces(glob: &str) -> Result<String, String> {
    for (at, _) in glob.match_indices('(') {
        let Some(before) = glob[..at].strip_suffix(['@', '+', '?', '!']) else { continue };
        let Some((inside, after)) = glob[at + 1..].split_once(')') else { continue };

        let choices = inside.replace('|', ",");
        let group = match &glob[before.len()..at] {
            "!" => return Err(format!("`!(…)` in the glob `{glob}` is not understood")),
            "?" => format!("{{{choices},}}"),
            _ if choices.contains(',') => format!("{{{choices}}}"),
            _ => choices,
        };
        return Ok(format!("{before}{group}{}", with_braces(after)?));
    }
    Ok(glob.to_owned())
}

/// `.py` means the files with that ending. A name such as `.env` is still covered.
fn with_star(glob: String) -> String {
    let Some(ending) = glob.strip_prefix('.') else { return glob };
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
