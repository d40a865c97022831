//! Splits source into tokens, with brackets nested, so that no string or comment is taken for code.
//!
//! One lexer serves all four languages, since only their strings and comments differ. Parsers for them would add
//! megabytes to an executable that starts at every tool call.

use crate::base::text::is_among;

const DEEPEST: usize = 100;
/// The longer ones come first.
const OPERATORS: [&str; 23] = [
    "===", "!==", "...", "==", "!=", "<=", ">=", "=>", ":=", "::", "->", "+=", "-=", "*=", "/=",
    "|=", "&=", "&&", "||", "??", "?.", "++", "--",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    /// TypeScript too. In a `.ts` file, `<` never begins markup.
    JavaScript {
        has_markup: bool,
    },
    Go,
    Rust,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    Mark,
    /// A template or a piece of markup has the code in it as children.
    Literal,
    /// A pair of brackets.
    Group,
    /// A comment that a tool obeys.
    Pragma,
    /// One of Rust's doc comments.
    Doc,
}

#[derive(Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// Its column, if it begins a line. In Python that is a logical line.
    pub indent: Option<usize>,
    pub children: Vec<Token<'a>>,
}

/// A token with its neighbours inside the same brackets.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub before: &'a [Token<'a>],
    pub token: &'a Token<'a>,
    pub after: &'a [Token<'a>],
    pub is_in_parentheses: bool,
}

impl Language {
    pub fn of(name: &str) -> Option<Self> {
        match name.rsplit_once('.')?.1 {
            "py" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "jsx" | "tsx" => Some(Self::JavaScript { has_markup: true }),
            "ts" | "mts" | "cts" => Some(Self::JavaScript { has_markup: false }),
            "go" => Some(Self::Go),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }

    pub fn is_javascript(self) -> bool {
        matches!(self, Self::JavaScript { .. })
    }
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// `list` has a space between its items.
    pub fn is(&self, list: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Mark) && is_among(self.text, list)
    }

    pub fn is_group(&self, opener: char) -> bool {
        self.kind == Kind::Group && self.text.starts_with(opener)
    }

    pub fn unquoted(&self) -> &'a str {
        self.text.trim_matches(['"', '\'', '`'])
    }
}

impl Place<'_> {
    pub fn follows(&self, list: &str) -> bool {
        self.before.last().is_some_and(|token| token.is(list))
    }

    pub fn precedes(&self, list: &str) -> bool {
        self.after.first().is_some_and(|token| token.is(list))
    }

    pub fn is_member(&self) -> bool {
        self.follows(". ?. ::")
    }

    pub fn is_called(&self) -> bool {
        self.after.first().is_some_and(|token| token.is_group('('))
    }
}

/// Every token, at any depth.
pub fn places<'a>(tokens: &'a [Token<'a>]) -> Vec<Place<'a>> {
    let mut places = Vec::new();
    let mut due = vec![(tokens, false)];
    while let Some((siblings, is_in_parentheses)) = due.pop() {
        for (at, token) in siblings.iter().enumerate() {
            let before = &siblings[..at];
            let after = &siblings[at + 1..];
            places.push(Place { before, token, after, is_in_parentheses });
            due.push((&token.children, token.is_group('(')));
        }
    }
    places
}

pub fn has_word(tokens: &[Token<'_>], list: &str) -> bool {
    tokens.iter().any(|token| token.is(list) || has_word(&token.children, list))
}

/// A text that is the same for code that differs only in comments and layout.
pub fn spelling(tokens: &[Token<'_>], language: Language) -> String {
    let mut text = String::new();
    let mut follows_return = false;
    for token in tokens.iter().filter(|token| token.kind != Kind::Doc) {
        match token.indent {
            Some(indent) if language == Language::Python => text += &format!("\n{indent} "),
            Some(_) if follows_return => text += "; ",
            _ => {}
        }
        follows_return = token.is("return");

        if token.kind == Kind::Group {
            let closer = &token.text[token.text.len() - 1..];
            text +=
                &format!("{} {}{closer}", &token.text[..1], spelling(&token.children, language));
        } else {
            text += token.text;
        }
        text.push(' ');
    }
    text
}

/// It is `None` for text that is not certainly understood. Lines must end in `\n` alone.
pub fn read(source: &str, language: Language) -> Option<Vec<Token<'_>>> {
    // To some compilers these end a line, and with it a comment.
    if source.contains(['\r', '\u{2028}', '\u{2029}']) {
        return None;
    }
    let at = if source.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    Lexer { source, language, at, depth: 0 }.tokens_up_to(None)
}

struct Lexer<'a> {
    source: &'a str,
    language: Language,
    at: usize,
    depth: usize,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn take(&mut self) -> Option<char> {
        let character = self.rest().chars().next()?;
        self.at += character.len_utf8();
        Some(character)
    }

    fn skip(&mut self, text: &str) -> bool {
        let is_there = self.rest().starts_with(text);
        if is_there {
            self.at += text.len();
        }
        is_there
    }

    fn skip_past(&mut self, end: &str) -> Option<()> {
        self.at += self.rest().find(end)? + end.len();
        Some(())
    }

    fn skip_while(&mut self, is_wanted: impl Fn(char) -> bool) {
        self.at = self.source.len() - self.rest().trim_start_matches(is_wanted).len();
    }

    fn tokens_up_to(&mut self, closer: Option<&str>) -> Option<Vec<Token<'a>>> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return None;
        }
        let has_lines = self.language != Language::Python || closer.is_none();
        let mut tokens: Vec<Token<'a>> = Vec::new();
        let mut line_start = closer.is_none().then_some(self.at);
        loop {
            self.skip_while(|character| character == ' ' || character == '\t');
            if self.skip("\n") {
                line_start = has_lines.then_some(self.at);
                continue;
            }
            if self.language == Language::Python && self.skip("\\\n") {
                continue;
            }
            if closer.map_or(self.rest().is_empty(), |closer| self.skip(closer)) {
                self.depth -= 1;
                return Some(tokens);
            }

            let start = self.at;
            let mut children = Vec::new();
            let kind = if self.is_at_comment() {
                self.skip_comment()?;
                let comment = &self.source[start..self.at];
                let Some(kind) = self.kind_of_comment(comment, tokens.last()) else { continue };
                kind
            } else {
                self.code(tokens.last(), &mut children)?
            };
            let indent = line_start.take().map(|line_start| start - line_start);
            tokens.push(Token {
                kind,
                text: &self.source[start..self.at],
                start,
                indent,
                children,
            });
        }
    }

    fn is_at_comment(&self) -> bool {
        match self.language {
            Language::Python => self.rest().starts_with('#'),
            _ if self.at == 0 && self.rest().starts_with("#!/") => true,
            _ => self.rest().starts_with("//") || self.rest().starts_with("/*"),
        }
    }

    fn skip_comment(&mut self) -> Option<()> {
        if !self.skip("/*") {
            self.skip_while(|character| character != '\n');
            return Some(());
        }
        let mut open = 1;
        while open > 0 {
            if self.skip("*/") {
                open -= 1;
            } else if self.language == Language::Rust && self.skip("/*") {
                open += 1;
            } else {
                self.take()?;
            }
        }
        Some(())
    }

    /// It is `None` for a comment that means nothing to any tool.
    fn kind_of_comment(&self, comment: &str, previous: Option<&Token<'_>>) -> Option<Kind> {
        let is_pragma = match self.language {
            Language::Python => {
                let is_near_top = self.source[..self.at].splitn(3, '\n').count() < 3;
                let sets_encoding = is_near_top && comment.contains("coding");
                sets_encoding && !comment.to_ascii_lowercase().contains("utf-8")
            }
            Language::JavaScript { .. } => ["@jest-", "@vitest-", "@ts-", "@jsx", "<reference"]
                .iter()
                .any(|sign| comment.contains(sign)),
            Language::Go => {
                // An example's expected output is a comment, of any number of lines.
                let words = comment[2..].trim_start().to_ascii_lowercase();
                let starts = ["go:", "+build", "output:", "unordered output:"];
                starts.iter().any(|start| words.starts_with(start))
                    || (self.depth > 1 && previous.is_some_and(|token| token.kind == Kind::Pragma))
            }
            Language::Rust => {
                let is_doc =
                    ["///", "//!", "/**", "/*!"].iter().any(|start| comment.starts_with(start));
                let is_rule =
                    ["////", "/***", "/**/"].iter().any(|start| comment.starts_with(start));
                return (is_doc && !is_rule).then_some(Kind::Doc);
            }
        };
        is_pragma.then_some(Kind::Pragma)
    }

    fn code(
        &mut self,
        previous: Option<&Token<'_>>,
        children: &mut Vec<Token<'a>>,
    ) -> Option<Kind> {
        let start = self.at;
        let expects_value = self.language.is_javascript()
            && previous.is_none_or(|token| {
                (token.kind == Kind::Mark && !token.is("++ --"))
                    || token.is("return typeof case in of await yield void")
            });
        let has_markup = self.language == Language::JavaScript { has_markup: true };

        match self.take()? {
            '(' => *children = self.tokens_up_to(Some(")"))?,
            '[' => *children = self.tokens_up_to(Some("]"))?,
            '{' => *children = self.tokens_up_to(Some("}"))?,
            ')' | ']' | '}' | '\\' => return None,
            '\'' if self.language == Language::Rust && self.is_at_lifetime() => {
                return Some(Kind::Mark);
            }
            quote @ ('"' | '\'' | '`') => return self.string(quote, children),
            '/' if expects_value => return self.regular_expression(),
            '<' if expects_value && has_markup && self.is_at_tag() => return self.markup(children),
            first if is_in_word(first) => return self.word(start, children),
            first if first.is_ascii_punctuation() => {
                let here = &self.source[start..];
                let operator = OPERATORS.iter().find(|operator| here.starts_with(**operator));
                self.at = start + operator.map_or(1, |operator| operator.len());
                return Some(Kind::Mark);
            }
            _ => return None,
        }
        Some(Kind::Group)
    }

    fn is_at_lifetime(&self) -> bool {
        let mut characters = self.rest().chars();
        characters.next() != Some('\\') && characters.next() != Some('\'')
    }

    fn is_at_tag(&self) -> bool {
        self.rest().starts_with(|next: char| next == '>' || next.is_alphabetic())
    }

    /// A word may turn out to be the prefix of a string.
    fn word(&mut self, start: usize, children: &mut Vec<Token<'a>>) -> Option<Kind> {
        self.skip_while(is_in_word);
        let word = &self.source[start..self.at];
        let after_hashes = self.rest().trim_start_matches('#');
        if self.language == Language::Rust
            && is_among(word, "r br cr")
            && after_hashes.starts_with('"')
        {
            let hashes = &self.rest()[..self.rest().len() - after_hashes.len()];
            self.at += hashes.len() + 1;
            self.skip_past(&format!("\"{hashes}"))?;
            return Some(Kind::Literal);
        }
        if self.language == Language::Python
            && self.rest().starts_with(['"', '\''])
            && is_among(&word.to_ascii_lowercase(), "r b u f t rb br rf fr")
        {
            let quote = self.take()?;
            return self.string(quote, children);
        }
        Some(Kind::Word)
    }

    fn string(&mut self, quote: char, children: &mut Vec<Token<'a>>) -> Option<Kind> {
        let mut end = quote.to_string();
        if self.language == Language::Python && self.skip(&end.repeat(2)) {
            end = end.repeat(3);
        }
        let is_raw = quote == '`' && self.language == Language::Go;
        let may_span_lines = quote == '`' || end.len() == 3 || self.language == Language::Rust;
        while !self.skip(&end) {
            match self.take()? {
                '\\' if !is_raw => _ = self.take()?,
                '$' if quote == '`' && !is_raw && self.skip("{") => {
                    children.extend(self.tokens_up_to(Some("}"))?);
                }
                '\n' if !may_span_lines => return None,
                _ => {}
            }
        }
        Some(Kind::Literal)
    }

    fn regular_expression(&mut self) -> Option<Kind> {
        let mut is_in_class = false;
        loop {
            match self.take()? {
                '\\' => _ = self.take()?,
                '[' => is_in_class = true,
                ']' => is_in_class = false,
                '/' if !is_in_class => return Some(Kind::Literal),
                '\n' => return None,
                _ => {}
            }
        }
    }

    /// Reads a JSX element, whose first `<` has been taken.
    fn markup(&mut self, children: &mut Vec<Token<'a>>) -> Option<Kind> {
        let mut open = 1;
        let mut is_in_tag = true;
        while open > 0 {
            match self.take()? {
                '{' => children.extend(self.tokens_up_to(Some("}"))?),
                quote @ ('"' | '\'') if is_in_tag => self.skip_past(&quote.to_string())?,
                '/' if is_in_tag && self.skip(">") => {
                    open -= 1;
                    is_in_tag = false;
                }
                '>' => is_in_tag = false,
                '<' if self.skip("/") => {
                    self.skip_past(">")?;
                    open -= 1;
                }
                '<' => {
                    open += 1;
                    is_in_tag = true;
                }
                _ => {}
            }
        }
        Some(Kind::Literal)
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}
