//! Turns the words of a syntax tree into text, and walks the substitutions in them on the way.

use shuck_ast::{self as ast, AssignmentValue, HeredocBodyPart, Span, StmtSeq, WordPart};

use super::Walk;
use crate::patterns::globs;
use crate::patterns::limits::Limit;
use crate::shell::parser::unmasked;
use crate::shell::{ROOT, Syntax, UNKNOWN};

/// Each of the words that braces give can be as long as the whole.
const LONGEST_WITH_BRACES: usize = 16 * 1024;

/// Where a text stands, which decides what a backslash in it escapes.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Unquoted,
    DoubleQuotes,
    /// As in `$'text'`.
    DollarQuotes,
    HereDocument,
    Backticks,
}

impl Quoting {
    fn escapes(self, character: char) -> bool {
        match self {
            Self::Unquoted => true,
            Self::DoubleQuotes => matches!(character, '"' | '$' | '`' | '\\' | '\n'),
            Self::DollarQuotes => matches!(character, '"' | '\\'),
            Self::HereDocument | Self::Backticks => matches!(character, '$' | '`' | '\\' | '\n'),
        }
    }
}

/// How long an assignment holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lifetime {
    /// As in `NAME=value command`.
    OneCommand,
    /// Later words get the value too.
    RestOfScript,
}

impl Walk {
    /// Adds the words that `word` becomes. Braces, or a variable outside quotes, can make several.
    pub(super) fn expand_into(&mut self, words: &mut Vec<String>, word: &ast::Word, source: &str) {
        let text = self.expand(word, source);
        let has_only_unquoted_variables = word
            .parts
            .iter()
            .all(|part| matches!(part.kind, WordPart::Variable(_) | WordPart::Parameter(_)));
        if has_only_unquoted_variables {
            words.extend(text.split_whitespace().map(str::to_owned));
        } else if word.has_active_brace_expansion() {
            self.expand_braces_into(words, text);
        } else if !text.is_empty() || word.has_quoted_parts() {
            words.push(text);
        }
    }

    fn expand_braces_into(&mut self, words: &mut Vec<String>, text: String) {
        // After one word has met the limit, more attempts would only cost time.
        let is_worth_trying = text.len() <= LONGEST_WITH_BRACES && !self.has_met(Limit::Expansion);
        if is_worth_trying && let Some(expanded) = globs::alternatives(&text) {
            for word in expanded {
                if !self.spend(word.len()) {
                    break;
                }
                words.push(word);
            }
        } else {
            self.note(Limit::Expansion);
            words.push(text);
        }
    }

    pub(super) fn expand(&mut self, word: &ast::Word, source: &str) -> String {
        self.parts(&word.parts, Quoting::Unquoted, source)
    }

    fn parts(&mut self, parts: &[ast::WordPartNode], quoting: Quoting, source: &str) -> String {
        let mut text = String::new();
        for part in parts {
            match &part.kind {
                WordPart::Literal(literal) => {
                    let written = &unmasked(literal.as_str(source, part.span));
                    if quoting == Quoting::Unquoted && hides_an_operator(written) {
                        self.guess_at(written);
                    }
                    text += &unescaped(written, quoting);
                }
                WordPart::SingleQuoted { value, dollar } => {
                    let written = unmasked(value.slice(source));
                    if *dollar {
                        text += &unescaped(&written, Quoting::DollarQuotes);
                    } else {
                        text += &written;
                    }
                }
                WordPart::DoubleQuoted { parts, .. } => {
                    text += &self.parts(parts, Quoting::DoubleQuotes, source);
                }
                WordPart::Variable(name) => text += &self.variable(name),
                WordPart::CommandSubstitution { body, .. } => {
                    text += &self.substitution(body, part.span, source);
                }
                WordPart::ProcessSubstitution { body, .. } => {
                    self.substitution(body, part.span, source);
                    text += "/dev/null";
                }
                _ => text += &self.expansion(part.span, source),
            }
        }
        text
    }

    pub(super) fn here_document(&mut self, body: &ast::HeredocBody, source: &str) -> String {
        let mut text = String::new();
        for part in &body.parts {
            match &part.kind {
                HeredocBodyPart::Literal(literal) => {
                    let written = unmasked(literal.as_str(source, part.span));
                    if body.mode == ast::HeredocBodyMode::Literal {
                        text += &written;
                    } else {
                        text += &unescaped(&written, Quoting::HereDocument);
                    }
                }
                HeredocBodyPart::Variable(name) => text += &self.variable(name),
                HeredocBodyPart::CommandSubstitution { body, .. } => {
                    text += &self.substitution(body, part.span, source);
                }
                _ => text += &self.expansion(part.span, source),
            }
        }
        text
    }

    /// Returns `NAME=value`.
    pub(super) fn assignment(
        &mut self,
        assignment: &ast::Assignment,
        lifetime: Lifetime,
        source: &str,
    ) -> String {
        let name = assignment.target.name.to_string();
        let value = match &assignment.value {
            AssignmentValue::Scalar(word) if !assignment.append => self.expand(word, source),
            _ => {
                self.substitutions_in(assignment.span, source);
                UNKNOWN.to_string()
            }
        };
        let written = format!("{name}={value}");
        if lifetime == Lifetime::RestOfScript {
            self.variables.insert(name, value);
        }
        written
    }

    fn variable(&mut self, name: &str) -> String {
        let value = match self.variables.get(name) {
            Some(value) => {
                self.variable_uses += 1;
                value.clone()
            }
            None if name == "HOME" => "~".to_owned(),
            // The paths that follow are taken from the command's folder anyway.
            None if name == "PWD" && !self.folder().starts_with(UNKNOWN) => ".".to_owned(),
            None if name.ends_with("_PROJECT_DIR") => return ROOT.to_string(),
            None => return UNKNOWN.to_string(),
        };
        if !self.spend(value.len()) {
            self.variables.clear();
            return String::new();
        }
        value
    }

    fn substitution(&mut self, body: &StmtSeq, span: Span, source: &str) -> String {
        let written = slice(span, source);
        // The parser leaves the escapes between backticks as they are, and so misses a nested pair.
        let in_backticks = between(&written, "`", "`");
        if in_backticks.is_none() && !was_parsed(&written, body) {
            self.guess_at(&written);
        }

        let output = self.in_subshell(|walk| {
            walk.break_chain();
            match in_backticks {
                Some(text) => walk.text(&unescaped(text, Quoting::Backticks), Syntax::Posix),
                None => walk.sequence(body, source),
            }
        });
        match output.trim_end_matches('\n') {
            "" => UNKNOWN.to_string(),
            known => known.to_owned(),
        }
    }

    /// Any other expansion, such as `${name}`, `${name:-$(command)}` or `$((1 + 2))`.
    fn expansion(&mut self, span: Span, source: &str) -> String {
        let written = slice(span, source);
        if let Some(name) = between(&written, "${", "}")
            && ast::is_shell_variable_name(name)
        {
            return self.variable(name);
        }
        self.substitutions_in_text(written.trim_start_matches('$'));
        UNKNOWN.to_string()
    }

    /// Walks the substitutions in a piece of syntax that has no other command in it, such as `[[ … ]]`.
    pub(super) fn substitutions_in(&mut self, span: Span, source: &str) {
        self.substitutions_in_text(&slice(span, source));
    }

    /// The parser finds them when the text is given to it as a here-document.
    fn substitutions_in_text(&mut self, text: &str) {
        if text.contains("$(") || text.contains('`') {
            let document = format!(": <<END_OF_PIECE\n{text}\nEND_OF_PIECE\n");
            self.in_subshell(|walk| walk.text(&document, Syntax::Posix));
        }
    }
}

/// Whether `body` stands for all of a substitution such as `$(…)` or `<(…)`. The parser reports neither a
/// body that it could not read, nor a position that it has lost.
fn was_parsed(written: &str, body: &StmtSeq) -> bool {
    let Some(inside) = written.get(1..).and_then(|rest| between(rest, "(", ")")) else {
        return false;
    };
    !body.is_empty() || inside.trim().is_empty()
}

fn between<'a>(text: &'a str, opening: &str, closing: &str) -> Option<&'a str> {
    text.strip_prefix(opening)?.strip_suffix(closing)
}

/// The text at `span`. It is empty where the parser has lost its position.
fn slice(span: Span, source: &str) -> String {
    unmasked(source.get(span.start.offset()..span.end.offset()).unwrap_or(""))
}

fn unescaped(written: &str, quoting: Quoting) -> String {
    let mut text = String::new();
    let mut characters = written.chars().peekable();
    while let Some(character) = characters.next() {
        match characters.next_if(|&next| character == '\\' && quoting.escapes(next)) {
            // An escaped line break only continues the line.
            Some('\n') => {}
            Some(escaped) => text.push(escaped),
            None => text.push(character),
        }
    }
    text
}

/// After a `{` at the start of a word, the parser takes everything up to a `}` for part of that word.
fn hides_an_operator(written: &str) -> bool {
    let mut is_escaped = false;
    for character in written.chars() {
        if !is_escaped && ";&|<>()`'\"\n".contains(character) {
            return true;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    false
}
