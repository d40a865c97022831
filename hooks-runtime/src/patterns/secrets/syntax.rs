//! Reads the value that follows a name, in the syntax of any common language.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::name::Name;
use super::value::{self, leading};

pub const QUOTES: [char; 3] = ['"', '\'', '`'];
const LONGEST_LINK: usize = 120;
/// What leads to a bare value in a shell's default, in XML, in Markdown and in a YAML list.
const MARKUP: &[&str] =
    &[":-", "><![CDATA[", ">", "\">", "</key><string>", ":** ", "**: ", " | ", ", value: "];

/// What can stand between a name and a string that is its value, up to the opening quote.
static LINK_TO_STRING: LazyLock<Regex> = LazyLock::new(|| {
    let links = [
        // An assignment, a comparison or a fallback follows the name and whatever closes it.
        r#"\\?["'`]?[\])]* *(?:[:?|+]*=|=>|[=!]==?|:|<-|\|\||\?[?:]|or |to )"#,
        // A declaration has a type, or the size of an array, before its sign.
        r"(?:[?!]? *: *[\w&'<>\[\]|?.: ]{1,40}(?:; \d+\] *)?| +(?:As )?[\w\[\]]+ |\[\w*\] *| *\{ get;[\w ;]*\} *)=",
        // The name is one argument or attribute, and the value is the next.
        r#"["'] *,|["']?[ ,{]+["']?(?i:(?:\w+:)?value|default|defaultValue|content)["']? *[:=]"#,
        // The name is looked up, and the value is what a method or a block falls back on.
        r#"["']\)(?:\.\w*(?:or|Or|default)\w*\((?:\|_?\|)?| *\{)"#,
        // The name is a setter, a macro or a directive.
        r"[( {]",
    ];
    // A string may be an argument of calls such as `Some(String::from(`, or have a prefix.
    let wrapping =
        r#"(?:(?:new |ConvertTo-)?[\w.:!&\[\]]*(?:[(\[{]|String )(?:\w+ ?[=:] ?)?){0,3}"#;
    let pattern =
        format!(r#"^(?:{}) *{wrapping}(?:[bruLN@]|r#+|\\)?(?:"""|'{{3}}|["'`])"#, links.join("|"));
    Regex::new(&pattern.replace(" *", r"[ \t]*")).expect("the pattern is fixed, and tested")
});

/// The text that a name is given.
pub struct Given<'a> {
    pub text: &'a str,
    /// The number of bytes between the name and the text.
    pub distance: usize,
    /// The plain sign that joins the two. It is empty if they are joined in another way.
    pub sign: &'a str,
    pub is_quoted: bool,
}

/// Each way to read a value from `rest`, which is the text after `name`. The likeliest is first.
pub fn values<'a>(name: &Name, rest: &'a str) -> impl Iterator<Item = Given<'a>> {
    let first = quoted(rest);
    let second = first.as_ref().and_then(|first| next_argument(rest, first));
    [first, second, bare(name, rest)].into_iter().flatten()
}

/// The plain sign that `rest` starts with, and what follows it.
fn split_sign(rest: &str) -> Option<(&str, &str)> {
    let rest = rest.strip_prefix(QUOTES).unwrap_or(rest).trim_start_matches([' ', '\t']);
    let sign = [":=", "=>", "?=", "=", ":"].into_iter().find(|sign| rest.starts_with(sign))?;
    Some((sign, rest[sign.len()..].trim_start_matches([' ', '\t'])))
}

fn quoted(rest: &str) -> Option<Given<'_>> {
    let near = &rest[..rest.floor_char_boundary(LONGEST_LINK)];
    // This spares most texts the cost of compiling the regex.
    if !near.contains(QUOTES) {
        return None;
    }
    let link = LINK_TO_STRING.find(near)?.as_str();
    let quote = link.chars().last()?;

    let inside = &rest[link.len()..];
    let closing_at = inside.find([quote, '\n']).filter(|&at| inside[at..].starts_with(quote));
    let text = &inside[..closing_at.unwrap_or_else(|| bare_length(inside))];
    let text = text.strip_suffix('\\').unwrap_or(text);

    let sign = match split_sign(link) {
        // Only the quote follows the sign.
        Some((sign, after)) if after.len() == 1 => sign,
        _ => "",
    };
    Some(Given { text, distance: link.len(), sign, is_quoted: true })
}

/// The string after `first` in a call or a tuple, as in `auth=("admin", "…")`.
fn next_argument<'a>(rest: &'a str, first: &Given) -> Option<Given<'a>> {
    let (link, inside) = rest.split_at(first.distance);
    let after = &inside[first.text.len()..];
    if !link.contains('(') || after.get(1..2) != Some(",") {
        return None;
    }
    let next = quoted(after)?;
    Some(Given { distance: link.len() + first.text.len() + next.distance, ..next })
}

fn bare<'a>(name: &Name, rest: &'a str) -> Option<Given<'a>> {
    let marked_up = MARKUP.iter().find_map(|link| rest.strip_prefix(link));
    let (sign, start) = match marked_up {
        Some(start) => (":", start.trim_start_matches([' ', '`'])),
        None => split_sign(rest).or_else(|| after_space(name, rest))?,
    };
    let start = if sign == ":" { after_yaml_label(start) } else { start };
    let text = &start[..bare_length(start)];
    Some(Given { text, distance: rest.len() - start.len(), sign, is_quoted: false })
}

/// YAML can put an anchor or a tag before the value.
fn after_yaml_label(text: &str) -> &str {
    let Some(labelled) = text.strip_prefix('&').or(text.strip_prefix("!!")) else { return text };
    let label = leading(labelled, "_-");
    match labelled[label.len()..].strip_prefix(' ') {
        Some(rest) if !value::is_random(label) => rest,
        _ => text,
    }
}

/// The sign and the start of a value that only a space parts from its name, as after a flag or a
/// directive. In prose, a commit hash or a technical term can stand in the same place.
fn after_space<'a>(name: &Name, rest: &'a str) -> Option<(&'static str, &'a str)> {
    let start = rest.strip_prefix(" is ").or_else(|| rest.strip_prefix([' ', '\t']))?;
    let start = start.trim_start_matches([' ', '\t']);
    if name.head.starts_with("--") {
        return (!start.starts_with('-')).then(|| (" ", start.trim_start_matches(QUOTES)));
    }

    let start = start.trim_start_matches(QUOTES);
    let word = &start[..bare_length(start)];
    let is_hash =
        matches!(word.len(), 0..=12 | 40) && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_directive = !name.head.is_empty() || name.is_password() || rest.starts_with(" is ");
    let is_value = is_directive && (name.is_in_capitals() || !is_hash) && value::is_generated(word);
    is_value.then_some(("", start))
}

/// The length of an unquoted value. A password can hold punctuation, so a mark ends the value only
/// where it is last, or leads to the next setting, tag or line.
fn bare_length(text: &str) -> usize {
    let end = text.char_indices().find(|&(at, character)| ends_value(character, &text[at..]));
    let value = text[..end.map_or(text.len(), |(at, _)| at)].trim_end_matches([',', ';', '.']);

    // A bracket that the value did not open belongs to the code around it.
    let brackets = [('(', ')'), ('{', '}'), ('[', ']')];
    let unopened = brackets.map(|(open, close)| (!value.contains(open)).then_some(close));
    value.trim_end_matches(|last| unopened.contains(&Some(last))).len()
}

/// Whether an unquoted value ends before `rest`, which starts with `character`.
fn ends_value(character: char, rest: &str) -> bool {
    match character {
        ';' | '&' | ',' => starts_with_setting(&rest[1..]),
        '<' | ']' => rest.starts_with("</") || rest.starts_with("]]>"),
        '\\' => rest[1..].starts_with(['n', '"']),
        _ => character.is_whitespace() || QUOTES.contains(&character),
    }
}

/// As `User Id=sa` does.
fn starts_with_setting(text: &str) -> bool {
    let name = leading(text, "_ ");
    name.len() >= 3 && !name.ends_with(' ') && text[name.len()..].starts_with('=')
}
