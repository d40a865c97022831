//! Rewrites PowerShell as POSIX shell, so that one parser reads both.
//!
//! Only what decides which commands run is kept. Each word is quoted, so that no PowerShell word passes
//! for a keyword, and each block or bracket becomes a substitution.

use super::UNKNOWN;

const DEEPEST: usize = 40;
const SEPARATORS: &[&str] = &["&&", "||", "|", ";", "\n"];
/// What parts two words. A backtick before a line break continues the line.
const SPACES: &[&str] = &[" ", "\t", "\r", ",", "`\n", "`\r\n"];
const REDIRECTIONS: &[&str] = &["2>&1", "*>&1", "2>>", "2>", "*>", ">>", ">"];
const OPENING_BRACKETS: &[&str] = &["(", "@(", "{", "@{"];

pub(super) fn as_posix(text: &str) -> String {
    let mut rewriter = Rewriter { rest: text, out: String::new(), depth: 0 };
    while !rewriter.rest.is_empty() {
        rewriter.statements();
    }
    rewriter.out
}

struct Rewriter<'a> {
    /// The PowerShell that is still to be read.
    rest: &'a str,
    /// The POSIX shell that has been written.
    out: String,
    depth: usize,
}

/// Where the rewriter is in a statement.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Start,
    /// At the start, after the `&` that calls what follows.
    AfterCallOperator,
    AfterFirstWord,
}

impl<'a> Rewriter<'a> {
    /// Rewrites up to the next closing bracket, and passes over it.
    fn statements(&mut self) {
        let mut place = Place::Start;
        while !self.rest.is_empty() && !self.eat(")") && !self.eat("}") {
            let is_at_start = place != Place::AfterFirstWord;
            if let Some(separator) = self.eat_any(SEPARATORS) {
                self.out += if is_at_start || separator == ";" { "\n" } else { separator };
                place = Place::Start;
            } else if self.eat("&") {
                if is_at_start {
                    place = Place::AfterCallOperator;
                }
            } else if self.eat_any(SPACES).is_some() {
                self.out.push(' ');
            } else if self.eat("<#") {
                self.until("#>");
            } else if self.rest.starts_with('#') {
                let line_end = self.rest.find('\n').unwrap_or(self.rest.len());
                self.rest = &self.rest[line_end..];
            } else if let Some(redirection) = self.eat_any(REDIRECTIONS) {
                self.out.push(' ');
                self.out += redirection.trim_start_matches('*');
            } else if is_at_start && self.export() {
                place = Place::AfterFirstWord;
            } else if is_at_start && self.skip_assignment() {
                // What follows begins a statement of its own.
            } else {
                // A text at the start of a statement is a value that gets printed, unless `&` calls it.
                if place == Place::Start && self.rest.starts_with(['\'', '"', '@', '$', '(']) {
                    self.out += "echo ";
                }
                self.word();
                place = Place::AfterFirstWord;
            }
        }
    }

    /// Rewrites `$env:NAME = value`, and returns whether that came next.
    fn export(&mut self) -> bool {
        let Some((start, variable)) = self.rest.split_at_checked("$env:".len()) else {
            return false;
        };
        if !start.eq_ignore_ascii_case("$env:") {
            return false;
        }
        let after_name = variable.trim_start_matches(is_in_name);
        let Some(value) = after_name.trim_start_matches(' ').strip_prefix('=') else {
            return false;
        };

        let name = &variable[..variable.len() - after_name.len()];
        self.out += &format!("export {name}=");
        self.rest = value.trim_start_matches(' ');
        // A bare word is a command, whose output becomes the value.
        if self.rest.starts_with(char::is_alphabetic) {
            self.out.extend([UNKNOWN, '\n']);
        }
        self.word();
        true
    }

    /// Passes over `$name =` or `return`, since a command may follow either.
    fn skip_assignment(&mut self) -> bool {
        let Some(rest) = after_assignment(self.rest).or(self.rest.strip_prefix("return ")) else {
            return false;
        };
        self.rest = rest.trim_start_matches(' ');
        true
    }

    fn word(&mut self) {
        while !self.is_at_end_of_word() {
            if self.eat("@'") {
                let text = self.until("\n'@");
                self.literal(text);
            } else if self.eat("@\"") {
                self.expandable("\n\"@");
            } else if self.eat("'") {
                let text = self.until("'");
                self.literal(text);
            } else if self.eat("\"") {
                self.expandable("\"");
            } else if self.eat_any(OPENING_BRACKETS).is_some() {
                self.substitution();
            } else if self.eat("\\") {
                self.literal("/");
            } else {
                self.piece();
            }
        }
    }

    fn is_at_end_of_word(&self) -> bool {
        const ENDS: [char; 11] = [' ', '\t', '\r', '\n', ';', '|', '&', ',', ')', '}', '>'];
        self.rest.is_empty()
            || self.rest.starts_with(ENDS)
            || self.rest.starts_with("`\n")
            || self.rest.starts_with("`\r\n")
    }

    /// A text up to `end`, in which variables and substitutions count.
    fn expandable(&mut self, end: &str) {
        self.out += "''";
        while !self.rest.is_empty() && !self.eat(end) {
            self.piece();
        }
    }

    /// One character, one escape, one variable or one substitution.
    fn piece(&mut self) {
        if self.eat("$(") {
            self.substitution();
        } else if self.eat("$null") {
            self.literal("/dev/null");
        } else if self.eat("$") {
            let name = self.rest.split(|character| !is_in_name(character)).next().unwrap_or("");
            self.rest = &self.rest[name.len()..];
            match name.to_ascii_lowercase().as_str() {
                "home" | "env:home" | "env:userprofile" => self.literal("~"),
                "env:temp" | "env:tmp" => self.literal(&format!("/tmp/{UNKNOWN}")),
                _ => self.literal(&UNKNOWN.to_string()),
            }
        } else if self.eat("`n") {
            self.literal("\n");
        } else {
            self.eat("`");
            let (character, rest) = self.rest.split_at(self.rest.ceil_char_boundary(1));
            self.rest = rest;
            self.literal(character);
        }
    }

    fn substitution(&mut self) {
        self.out += "$( ";
        // Deeper brackets stay open, so that the parser reports the script as not understood.
        if self.depth < DEEPEST {
            self.depth += 1;
            self.statements();
            self.depth -= 1;
            self.out += "\n)";
        }
    }

    fn literal(&mut self, text: &str) {
        // Joining it to the quoted text before keeps the script short.
        if self.out.ends_with('\'') {
            self.out.pop();
        } else {
            self.out.push('\'');
        }
        self.out += &text.replace('\'', r"'\''");
        self.out.push('\'');
    }

    /// Passes over the text up to and including `end`, and returns what came before `end`.
    fn until(&mut self, end: &str) -> &'a str {
        let (text, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        text
    }

    /// Passes over `token`, and returns whether it came next.
    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    fn eat_any(&mut self, tokens: &[&'static str]) -> Option<&'static str> {
        tokens.iter().copied().find(|token| self.eat(token))
    }
}

/// What follows `$name =` or `$name +=`, if `text` starts so.
fn after_assignment(text: &str) -> Option<&str> {
    let after_name = text.strip_prefix('$')?.trim_start_matches(is_in_name);
    after_name.trim_start_matches([' ', '+']).strip_prefix('=')
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | ':')
}
