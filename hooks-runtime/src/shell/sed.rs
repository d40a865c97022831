//! What a `sed` script does, as far as the rules and the guards need to know.

/// One command of the script.
struct Step<'a> {
    address: &'a str,
    letter: char,
    /// The text that it puts in, with its escapes.
    added: &'a str,
    flags: &'a str,
}

fn steps(script: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    let mut reader = Reader { rest: script };
    while let Some(step) = reader.step() {
        steps.push(step);
    }
    steps
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn step(&mut self) -> Option<Step<'a>> {
        self.rest = self.rest.trim_start_matches([';', ' ', '\t', '\n', '{', '}']);
        let address = self.address();
        let letter = self.character()?;

        let mut step = Step { address, letter, added: "", flags: "" };
        match letter {
            's' | 'y' => {
                let delimiter = self.character().unwrap_or('/');
                let _pattern = self.until(delimiter);
                step.added = self.until(delimiter);
                step.flags = self.flags();
            }
            'a' | 'i' | 'c' => step.added = self.until('\n'),
            _ => {}
        }
        Some(step)
    }

    /// Such as `1,5` or `/start/,/end/`.
    fn address(&mut self) -> &'a str {
        let start = self.rest;
        self.rest = start.trim_start_matches(is_in_address);
        while let Some(pattern) = self.rest.strip_prefix('/') {
            self.rest = pattern;
            self.until('/');
            self.rest = self.rest.trim_start_matches(is_in_address);
        }
        start[..start.len() - self.rest.len()].trim()
    }

    fn flags(&mut self) -> &'a str {
        let end = self.rest.find([';', '\n', '}']).unwrap_or(self.rest.len());
        let (flags, rest) = self.rest.split_at(end);
        self.rest = rest;
        flags
    }

    fn character(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    /// Passes over the first `delimiter` that has no backslash before it, and returns the text up to it.
    fn until(&mut self, delimiter: char) -> &'a str {
        let text = self.rest;
        let mut is_escaped = false;
        for (at, character) in text.char_indices() {
            if character == delimiter && !is_escaped {
                self.rest = &text[at + delimiter.len_utf8()..];
                return &text[..at];
            }
            is_escaped = character == '\\' && !is_escaped;
        }
        self.rest = "";
        text
    }
}

fn is_in_address(character: char) -> bool {
    character.is_ascii_digit() || "$,~+! I".contains(character)
}

/// Whether it is certain that the script writes no file and runs no command.
pub(super) fn only_prints(script: &str) -> bool {
    steps(script)
        .iter()
        .all(|step| "pdsyqnN=l{".contains(step.letter) && !step.flags.contains(['w', 'e']))
}

/// Whether it is certain that the script reads no other file and runs no command.
pub(super) fn uses_only_own_text(script: &str) -> bool {
    steps(script).iter().all(|step| "sydaic".contains(step.letter) && !step.flags.contains('e'))
}

/// The text of its replacements and insertions.
pub(super) fn added_text(script: &str) -> String {
    let mut text = String::new();
    for step in steps(script) {
        text += &step.added.replace("\\n", "\n").replace('\\', "");
        text.push('\n');
    }
    text
}

/// The first line that `sed -n` prints. It is `None` unless the script has only `p` commands on line
/// numbers, such as `1,200p;300,$p`.
pub(super) fn first_printed_line(script: &str) -> Option<usize> {
    let mut starts = Vec::new();
    for step in steps(script) {
        let is_numbered = step.address.bytes().all(|byte| b"0123456789$,".contains(&byte));
        if step.letter != 'p' || !is_numbered {
            return None;
        }
        // A command with no address, or with `$`, is taken to begin at the first line.
        let first = step.address.split(',').next()?;
        starts.push(first.parse().unwrap_or(1));
    }
    starts.into_iter().min()
}
