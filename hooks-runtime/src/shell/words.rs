//! Turns the words of a syntax tree into text, and walks the substitutions in them on the way.

use shuck_ast::{self as ast, AssignmentValue, HeredocBodyPart, Span, StmtSeq, WordPart};

use super::parser::unmasked;
use super::walk::Walk;
use super::{ROOT, Syntax, UNKNOWN};
use crate::patterns::globs;
use crate::patterns::limits::Limit;

/// The characters that a backslash escapes between double quotes, and in a here-document.
const IN_QUOTES: &str = "\"$`\\\n";
const IN_DOCUMENTS: &str = "$`\\\n";
/// Each of the words that braces give can be as long as the whole.
const LONGEST_WITH_BRACES: usize = 16 * 1024;

impl Walk {
    /// Adds the words that `word` becomes. Braces, or a variable outside quotes, can make several.
    pub fn expand_into(&mut self, words: &mut Vec<String>, word: &ast::Word, source: &str) {
        let text = self.expand(word, source);
        let is_unquoted = |part: &ast::WordPartNode| {
            matches!(part.kind, WordPart::Variable(_) | WordPart::Parameter(_))
        };
        if word.parts.iter().all(is_unquoted) {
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
        match is_worth_trying.then(|| globs::alternatives(&text)).flatten() {
            Some(expanded) => {
                words.extend(expanded.into_iter().take_while(|word| self.spend(word.len())));
            }
            None => {
                self.note(Limit::Expansion);
                words.push(text);
            }
        }
    }

    pub fn expand(&mut self, word: &ast::Word, source: &str) -> String {
        self.parts(&word.parts, None, source)
    }

    /// `escapable` is `None` outside quotes, where a backslash escapes any character.
    fn parts(
        &mut self,
        parts: &[ast::WordPartNode],
        escapable: Option<&str>,
        source: &str,
    ) -> String {
        let mut text = String::new();
        for part in parts {
            match &part.kind {
                WordPart::Literal(literal) => {
                    let written = &unmasked(literal.as_str(source, part.span));
                    if escapable.is_none() && hides_an_operator(written) {
                        self.guess_at(written);
                    }
                    text += &unescaped(written, escapable);
                }
                WordPart::SingleQuoted { value, dollar } => {
                    let written = unmasked(value.slice(source));
                    text += &if *dollar { unescaped(&written, Some("\"\\")) } else { written };
                }
                WordPart::DoubleQuoted { parts, .. } => {
                    text += &self.parts(parts, Some(IN_QUOTES), source)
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

    pub fn here_document(&mut self, body: &ast::HeredocBody, source: &str) -> String {
        let mut text = String::new();
        for part in &body.parts {
            match &part.kind {
                HeredocBodyPart::Literal(literal) => {
                    let written = unmasked(literal.as_str(source, part.span));
                    let is_quoted = body.mode == ast::HeredocBodyMode::Literal;
                    text +=
                        &if is_quoted { written } else { unescaped(&written, Some(IN_DOCUMENTS)) };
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

    /// Returns `NAME=value`. With `lasts`, later words get the value too.
    pub fn assignment(
        &mut self,
        assignment: &ast::Assignment,
        lasts: bool,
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
        if lasts {
            self.variables.insert(name, value);
        }
        written
    }

    fn variable(&mut self, name: &str) -> String {
        self.variable_uses += usize::from(self.variables.contains_key(name));
        let value = match (self.variables.get(name), name) {
            (Some(value), _) => value.as_str(),
            (None, "HOME") => "~",
            // The paths that follow are taken from the command's folder anyway.
            (None, "PWD") if !self.folder().starts_with(UNKNOWN) => ".",
            (None, _) if name.ends_with("_PROJECT_DIR") => return ROOT.to_string(),
            _ => return UNKNOWN.to_string(),
        };
        let value = value.to_owned();
        if self.spend(value.len()) {
            value
        } else {
            self.variables.clear();
            String::new()
        }
    }

    fn substitution(&mut self, body: &StmtSeq, span: Span, source: &str) -> String {
        // The parser leaves the escapes between backticks as they are, and so misses a nested pair.
        let written = slice(span, source);
        let in_backticks = written.strip_prefix('`').and_then(|it| it.strip_suffix('`'));
        // The parser reports neither a body that it could not read, nor a position that it has lost.
        let inside = written.get(1..).and_then(|it| it.strip_prefix('(')?.strip_suffix(')'));
        if in_backticks.is_none()
            && inside.is_none_or(|it| body.is_empty() && !it.trim().is_empty())
        {
            self.guess_at(&written);
        }
        let output = self.apart(|walk| {
            walk.break_chain();
            match in_backticks {
                Some(text) => walk.text(&unescaped(text, Some(IN_DOCUMENTS)), Syntax::Posix),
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
        let name = written.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
        if let Some(name) = name.filter(|it| ast::is_shell_variable_name(it)) {
            return self.variable(name);
        }
        self.substitutions_in_text(written.trim_start_matches('$'));
        UNKNOWN.to_string()
    }

    /// Walks the substitutions in a piece of syntax that has no other command in it, such as `[[ … ]]`.
    pub fn substitutions_in(&mut self, span: Span, source: &str) {
        self.substitutions_in_text(&slice(span, source));
    }

    /// The parser finds them when the text is given to it as a here-document.
    fn substitutions_in_text(&mut self, text: &str) {
        if ["$(", "`"].iter().any(|opening| text.contains(opening)) {
            let document = format!(": <<END_OF_PIECE\n{text}\nEND_OF_PIECE\n");
            self.apart(|walk| walk.text(&document, Syntax::Posix));
        }
    }
}

fn slice(span: Span, source: &str) -> String {
    unmasked(source.get(span.start.offset()..span.end.offset()).unwrap_or_default())
}

fn unescaped(written: &str, escapable: Option<&str>) -> String {
    let (mut text, mut characters) = (String::new(), written.chars().peekable());
    while let Some(character) = characters.next() {
        let is_escaped =
            |next: &char| character == '\\' && escapable.is_none_or(|it| it.contains(*next));
        match characters.next_if(is_escaped) {
            Some('\n') => {}
            escaped => text.push(escaped.unwrap_or(character)),
        }
    }
    text
}

/// After a `{` at the start of a word, the parser takes everything up to a `}` for part of that word.
fn hides_an_operator(written: &str) -> bool {
    let mut is_escaped = false;
    written.chars().any(|character| {
        let is_operator = !is_escaped && ";&|<>()`'\"\n".contains(character);
        is_escaped = character == '\\' && !is_escaped;
        is_operator
    })
}
