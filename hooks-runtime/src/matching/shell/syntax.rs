//! Recognises the small part of shell syntax in which every word is literal.
//!
//! A gate needs certainty rather than coverage, so this is not a parser of the whole language:
//! variables, substitutions, groups, background jobs and redirections to files all give `None`.

/// A longer script is not parsed. No command that a locked gate should let through is this long.
const MAX_SCRIPT_BYTES: usize = 256 * 1024;
const HARMLESS_REDIRECTIONS: [&str; 4] = ["2>&1", "1>&2", ">&2", "2>/dev/null"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// The program and its arguments, with quotes removed. The list is never empty.
    pub words: Vec<String>,
    /// Whether the command reads the previous command's output through a pipe.
    pub piped: bool,
}

impl Command {
    /// The verb of a git command and what follows it. Only `-C` may come before the verb.
    pub fn git_verb(&self) -> Option<(&str, &[String])> {
        let (_, mut arguments) =
            self.words.split_first().filter(|(program, _)| *program == "git")?;
        while let [option, _folder, rest @ ..] = arguments
            && option == "-C"
        {
            arguments = rest;
        }
        arguments.split_first().map(|(verb, options)| (verb.as_str(), options))
    }

    pub fn changes_folder_to(&self) -> Option<&str> {
        match self.words.as_slice() {
            [program, folder] if program == "cd" => Some(folder),
            _ => None,
        }
    }
}

pub fn parse(script: &str) -> Option<Vec<Command>> {
    if script.len() > MAX_SCRIPT_BYTES || script.contains('\0') {
        return None;
    }
    Scanner { rest: script.trim_end() }.commands()
}

struct Scanner<'a> {
    rest: &'a str,
}

struct HereDocument<'a> {
    delimiter: &'a str,
    quoted: bool,
    strips_tabs: bool,
}

impl<'a> Scanner<'a> {
    fn commands(mut self) -> Option<Vec<Command>> {
        let mut commands = Vec::new();
        let mut current = Command::default();
        let mut awaited_document = None;
        loop {
            self.skip_blanks();
            let operator =
                ["&&", "||", "|", ";", "\n"].into_iter().find(|operator| self.eat(operator));
            if operator.is_some() || self.rest.is_empty() {
                if !current.words.is_empty() {
                    commands.push(std::mem::take(&mut current));
                    current.piped = operator == Some("|");
                } else if !matches!(operator, None | Some("\n")) {
                    return None;
                }
                match (operator, awaited_document.take()) {
                    (None, None) => return Some(commands),
                    (None | Some("\n"), Some(document)) => drop(self.body_of(&document, false)?),
                    (_, document) => awaited_document = document,
                }
            } else if self.rest.starts_with('#') {
                self.take_while(|character| character != '\n');
            } else if self.eat("<<") {
                if awaited_document.replace(self.here_document()?).is_some() {
                    return None;
                }
            } else if !self.eat_harmless_redirection() {
                current.words.push(self.word()?);
            }
        }
    }

    fn word(&mut self) -> Option<String> {
        let mut word = String::new();
        while !self.at_word_end() {
            match self.next()? {
                '\'' => {
                    word.push_str(self.take_while(|character| character != '\''));
                    self.next()?;
                }
                '"' => self.double_quoted(&mut word)?,
                // In PowerShell a backslash is part of a path.
                '\\' if cfg!(windows)
                    && self
                        .rest
                        .starts_with(|next: char| next.is_alphanumeric() || next == '.') =>
                {
                    word.push('\\');
                }
                '\\' => word.extend(Some(self.next()?).filter(|escaped| *escaped != '\n')),
                '$' | '`' | '(' | ')' | '{' | '}' | '<' | '>' | '\r' => return None,
                literal => word.push(literal),
            }
        }
        // A lone `&` starts a background job.
        (!self.rest.starts_with('&') || self.rest.starts_with("&&")).then_some(word)
    }

    fn double_quoted(&mut self, word: &mut String) -> Option<()> {
        loop {
            match self.next()? {
                '"' => return Some(()),
                '`' => return None,
                '\\' if self.eat("\n") => {}
                '\\' if self.rest.starts_with(['$', '`', '"', '\\']) => word.push(self.next()?),
                '$' if self.eat("(") => word.push_str(self.quoted_message()?),
                '$' if !self.rest.starts_with([' ', '"']) => return None,
                literal => word.push(literal),
            }
        }
    }

    /// Reads the rest of `$(cat <<'EOF' … EOF)` after the `$(`, and returns the document's text.
    /// This is how agents write commit messages.
    fn quoted_message(&mut self) -> Option<&'a str> {
        for token in ["cat", "<<"] {
            self.skip_blanks();
            self.eat(token).then_some(())?;
        }
        let document = self.here_document()?;
        self.skip_blanks();
        self.eat("\n").then_some(())?;
        let body = self.body_of(&document, true)?;
        self.take_while(|character| matches!(character, ' ' | '\t' | '\n'));
        self.eat(")").then_some(body)
    }

    fn here_document(&mut self) -> Option<HereDocument<'a>> {
        let strips_tabs = self.eat("-");
        self.skip_blanks();
        let quote = ["'", "\""].into_iter().find(|quote| self.eat(quote));
        let delimiter =
            self.take_while(|character| character.is_ascii_alphanumeric() || character == '_');
        let closed = quote.is_none_or(|quote| self.eat(quote));
        (closed && !delimiter.is_empty() && self.at_word_end()).then_some(HereDocument {
            delimiter,
            quoted: quote.is_some(),
            strips_tabs,
        })
    }

    fn body_of(&mut self, document: &HereDocument<'_>, in_substitution: bool) -> Option<&'a str> {
        let start = self.rest;
        while !self.rest.is_empty() {
            let body = &start[..start.len() - self.rest.len()];
            self.take_while(|character| document.strips_tabs && character == '\t');
            let at_delimiter = self.eat(document.delimiter);
            let line = self.rest.split('\n').next().unwrap_or_default();
            // Bash also ends the document at `EOF)`, while other shells read on. If a later line
            // would end it for them, the shells disagree, and the script is not recognised.
            let ends_for_bash = in_substitution && at_delimiter && line.contains(')');
            if ends_for_bash && self.rest.lines().any(|line| line.trim() == document.delimiter) {
                return None;
            }
            if ends_for_bash || (at_delimiter && line.is_empty()) {
                return (document.quoted || !body.contains(['$', '`', '\\'])).then_some(body);
            }
            self.rest = &self.rest[line.len()..];
            self.eat("\n");
        }
        None
    }

    fn eat_harmless_redirection(&mut self) -> bool {
        let mut after = HARMLESS_REDIRECTIONS
            .iter()
            .filter_map(|redirection| self.rest.strip_prefix(redirection));
        let rest = after.find(|rest| Scanner { rest }.at_word_end());
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn at_word_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with([' ', '\t', '\n', ';', '|', '&'])
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next()?;
        self.rest = characters.as_str();
        Some(next)
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|next| !wanted(next)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}
