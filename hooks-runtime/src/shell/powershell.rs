//! Rewrites PowerShell as POSIX shell, so that one parser reads both.
//!
//! Only what decides which commands run is kept. Each word is quoted, so that no PowerShell word passes
//! for a keyword, and each block or bracket becomes a substitution.

use super::UNKNOWN;

const DEEPEST: usize = 40;

pub(super) fn as_posix(text: &str) -> String {
    let mut rewriter = Rewriter { rest: text, out: String::new(), depth: 0 };
    while !rewriter.rest.is_empty() {
        rewriter.statements();
    }
    rewriter.out
}

struct Rewriter<'a> {
    rest: &'a str,
    out: String,
    depth: usize,
}

impl<'a> Rewriter<'a> {
    /// Rewrites up to the next closing bracket, and passes over it.
    fn statements(&mut self) {
        let (mut is_at_start, mut is_called) = (true, false);
        while !self.rest.is_empty() && !self.eat(")") && !self.eat("}") {
            let separator = ["&&", "||", "|", ";", "\n"].into_iter().find(|it| self.eat(it));
            let redirections = ["2>&1", "*>&1", "2>>", "2>", "*>", ">>", ">"];
            if let Some(separator) = separator {
                self.out += if is_at_start || separator == ";" { "\n" } else { separator };
                (is_at_start, is_called) = (true, false);
            } else if self.eat("&") {
                is_called = true;
            } else if [" ", "\t", "\r", ",", "`\n", "`\r\n"].into_iter().any(|it| self.eat(it)) {
                self.out.push(' ');
            } else if self.eat("<#") {
                self.until("#>");
            } else if self.rest.starts_with('#') {
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
            } else if let Some(redirection) = redirections.into_iter().find(|it| self.eat(it)) {
                self.out.extend([" ", redirection.trim_start_matches('*')]);
            } else if is_at_start && self.export() {
                is_at_start = false;
            } else if !(is_at_start && self.skip_assignment()) {
                // A text at the start of a statement is a value that gets printed, unless `&` calls it.
                if is_at_start && !is_called && self.rest.starts_with(['\'', '"', '@', '$', '(']) {
                    self.out += "echo ";
                }
                self.word();
                is_at_start = false;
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
        self.out.extend(["export ", &variable[..variable.len() - after_name.len()], "="]);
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
        let after_name = self.rest.strip_prefix('$').map(|it| it.trim_start_matches(is_in_name));
        let value = after_name.and_then(|it| it.trim_start_matches([' ', '+']).strip_prefix('='));
        let rest = value.or(self.rest.strip_prefix("return "));
        self.rest = rest.map_or(self.rest, |it| it.trim_start_matches(' '));
        rest.is_some()
    }

    fn word(&mut self) {
        let ends = [' ', '\t', '\r', '\n', ';', '|', '&', ',', ')', '}', '>'];
        let is_continued = |rest: &str| rest.starts_with("`\n") || rest.starts_with("`\r\n");
        while !self.rest.is_empty() && !self.rest.starts_with(ends) && !is_continued(self.rest) {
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
            } else if ["(", "@(", "{", "@{"].into_iter().any(|it| self.eat(it)) {
                self.substitution();
            } else if self.eat("\\") {
                self.literal("/");
            } else {
                self.piece();
            }
        }
    }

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
            self.rest = self.rest.trim_start_matches(is_in_name);
            self.literal(&UNKNOWN.to_string());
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
        if !self.out.ends_with('\'') || self.out.pop().is_none() {
            self.out.push('\'');
        }
        self.out.extend([&text.replace('\'', r"'\''"), "'"]);
    }

    fn until(&mut self, end: &str) -> &'a str {
        let (text, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        text
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | ':')
}
