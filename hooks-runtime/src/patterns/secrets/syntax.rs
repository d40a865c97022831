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
pub fn values<'a>(name: &Name, rest: &'a str) -> [Option<Given<'a>>; 3] {
    let first = quoted(rest);
    let second = first.as_ref().and_then(|first| next_argument(rest, first));
    [first, second, bare(name, rest)]
}

/// The plain sign that `rest` starts with, and what follows it.
fn split_sign(rest: &str) -> Option<(&str, &str)> {
    let rest = rest.strip_prefix(QUOTES).unwrap_or(rest).trim_start_matches([' ', '\t']);
    let sign = [":=", "=>", "?=", "=", ":"].into_iter().find(|sign| rest.starts_with(sign))?;
    Some((sign, rest[sign.len()..].trim_start_matches([' ', '\t'])))
}

fn quoted(rest: &str) -> Option<Given<'_>> {
    let near = &rest[..rest.floor_char_boundary(LONGEST_LINK)];
    near.find(QUOTES)?;
    let link = LINK_TO_STRING.find(near)?.as_str();
    let (opening, inside) = (link.chars().last()?, &rest[link.len()..]);
    let length = inside.find([opening, '\n']).filter(|&at| inside[at..].starts_with(opening));
    let text = &inside[..length.unwrap_or_else(|| bare_length(inside))];
    let text = text.strip_suffix('\\').unwrap_or(text);
    let sign = split_sign(link).filter(|(_, after)| after.len() == 1).map_or("", |(sign, _)| sign);
    Some(Given { text, distance: link.len(), sign, is_quoted: true })
}

/// The string after `first` in a call or a tuple, as in `auth=("admin", "…")`.
fn next_argument<'a>(rest: &'a str, first: &Given) -> Option<Given<'a>> {
    let (link, inside) = rest.split_at(first.distance);
    let after = &inside[first.text.len()..];
    let next = quoted(after).filter(|_| link.contains('(') && after.get(1..2) == Some(","))?;
    Some(Given { distance: link.len() + first.text.len() + next.distance, ..next })
}

fn bare<'a>(name: &Name, rest: &'a str) -> Option<Given<'a>> {
    let marked_up = MARKUP.iter().find_map(|link| rest.strip_prefix(link));
    let (sign, mut start) = match marked_up {
        Some(start) => (":", start.trim_start_matches([' ', '`'])),
        None => split_sign(rest).or_else(|| after_space(name, rest))?,
    };
    // YAML can put an anchor or a tag before the value.
    if let Some(label) =
        start.strip_prefix('&').or(start.strip_prefix("!!")).filter(|_| sign == ":")
    {
        let (label, after) = label.split_at(leading(label, "_-").len());
        start = after.strip_prefix(' ').filter(|_| !value::is_random(label)).unwrap_or(start);
    }
    let text = &start[..bare_length(start)];
    Some(Given { text, distance: rest.len() - start.len(), sign, is_quoted: false })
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
        matches!(word.len(), 0..=12 | 40) && word.bytes().all(|it| it.is_ascii_hexdigit());
    let is_directive = !name.head.is_empty() || name.is_password() || rest.starts_with(" is ");
    let is_value = is_directive && (name.is_in_capitals() || !is_hash) && value::is_generated(word);
    is_value.then_some(("", start))
}

/// The length of an unquoted value. A password can hold punctuation, so a mark ends the value only
/// where it is last, or leads to the next setting, tag or line.
fn bare_length(text: &str) -> usize {
    let ends_value = |&(at, c): &(usize, char)| match c {
        ';' | '&' | ',' => {
            let next = leading(&text[at + 1..], "_ ");
            next.len() >= 3 && !next.ends_with(' ') && text[at + 1 + next.len()..].starts_with('=')
        }
        '<' | ']' => text[at..].starts_with("</") || text[at..].starts_with("]]>"),
        '\\' => text[at + 1..].starts_with(['n', '"']),
        _ => c.is_whitespace() || QUOTES.contains(&c),
    };
    let end = text.char_indices().find(ends_value).map_or(text.len(), |(at, _)| at);
    let value = text[..end].trim_end_matches([',', ';', '.']);
    let unopened = |open, close| if value.contains(open) { ' ' } else { close };
    value.trim_end_matches([unopened('(', ')'), unopened('{', '}'), unopened('[', ']')]).len()
}
