//! Judges whether a name and the value that it is given make a secret.

use super::name::{Class, Name};
use super::site::{Found, Origin, Site};
use super::syntax::{self, Given, QUOTES};
use super::{mention, value};

/// The extensions of languages in which an unquoted value is an expression.
const CODE: &[&str] = &[
    "c", "cc", "cjs", "cpp", "cs", "cts", "dart", "ex", "exs", "go", "groovy", "h", "hpp", "java",
    "js", "jsx", "kt", "kts", "lua", "m", "map", "mjs", "mts", "php", "pl", "pm", "py", "pyi",
    "rb", "rs", "scala", "svelte", "swift", "tf", "ts", "tsx", "vue", "zig",
];

pub fn read(site: &Site) -> Option<Found> {
    let name = Name::around(site.before, site.cue, site.after)?;
    let rest = &site.after[name.tail.len()..];
    for given in syntax::values(&name, rest) {
        let is_mention =
            mention::is_method(given.text) || (!given.is_quoted && mention::is_lookup(given.text));
        if is_mention {
            continue;
        }
        let is_convincing = convinces_at(site, &name, &given);
        if is_convincing || (site.origin == Origin::Note && may_be_secret(&name, &given)) {
            let start = name.tail.len() + given.distance;
            return Some(site.found(start..start + given.text.len(), is_convincing));
        }
    }
    None
}

fn convinces_at(site: &Site, name: &Name, given: &Given) -> bool {
    match site.origin {
        Origin::Note => convinces(name, given.text),
        Origin::File(file) => {
            let is_literal = given.is_quoted || !is_code(file) || is_in_text(site.before);
            is_literal && convinces(name, given.text) && !is_lock_file(file)
        }
    }
}

/// Whether `name=text` would be redacted.
pub fn is_pair(name: &str, text: &str) -> bool {
    let text = text.trim_matches(QUOTES);
    if mention::is_method(text) || mention::is_lookup(text) {
        return false;
    }
    let given = Given { text, distance: 0, sign: "=", is_quoted: true };
    Name::readings(name).any(|name| convinces(&name, text) || may_be_secret(&name, &given))
}

fn convinces(name: &Name, text: &str) -> bool {
    let looks_right = match name.class {
        Class::Vague => text.len() >= 16 && value::is_generated(text),
        _ if name.is_password() => value::is_password(text),
        _ => text.len() >= 12 && value::is_generated(text),
    };
    looks_right && !name.is_harmless()
}

/// Whether a value that does not look generated should be redacted all the same.
fn may_be_secret(name: &Name, given: &Given) -> bool {
    let Given { text, sign, .. } = *given;
    // A colon or a space also occurs in prose, as in "password: must be hashed".
    let may_be_prose = sign == " " || (sign == ":" && !given.is_quoted);
    if sign.is_empty() || !value::is_literal(text) || (may_be_prose && !value::looks_made_up(text))
    {
        return false;
    }
    match name.class {
        Class::Chosen => true,
        // No token is an ordinary word, so `credentials: 'include'` is a setting. An environment
        // variable is seldom a setting of that sort.
        Class::Issued => {
            let is_reference = text.contains('_')
                && Name::readings(text).any(|reading| reading.class == Class::Issued);
            name.is_in_capitals() || !(value::is_words(text) || is_reference)
        }
        Class::Doubtful => {
            let is_setting = text.parse::<f64>().is_ok() || text.starts_with(['/', '~']);
            sign == "=" && value::looks_made_up(text) && !is_setting
        }
        Class::Vague => false,
    }
}

fn is_code(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, extension)| CODE.contains(&extension))
}

/// A lock file pairs the names of packages, such as `csrf-token`, with their hashes.
fn is_lock_file(file: &str) -> bool {
    [".lock", ".sum", "-lock.json", "-lock.yaml", ".lock.json"]
        .iter()
        .any(|ending| file.ends_with(ending))
}

/// Whether a line of code that starts with `before` is by then inside a string or a comment. That
/// cannot be told far into a minified line.
fn is_in_text(before: &str) -> bool {
    before.len() < 400
        && (QUOTES.iter().any(|&quote| before.matches(quote).count() % 2 == 1)
            || ["//", "# ", "/*", " * "].iter().any(|comment| before.contains(comment)))
}
