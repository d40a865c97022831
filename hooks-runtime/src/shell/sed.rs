//! What a `sed` script does, as far as the gates need to know.

/// One command of the script.
struct Step<'a> {
    address: &'a str,
    letter: char,
    /// The text that it puts in, with its escapes.
    added: &'a str,
    flags: &'a str,
}

fn steps(script: &str) -> Vec<Step<'_>> {
    let (mut steps, mut rest) = (Vec::new(), script);
    loop {
        let start = rest.trim_start_matches([';', ' ', '\t', '\n', '{', '}']);
        rest = start.trim_start_matches(is_in_address);
        while let Some(pattern) = rest.strip_prefix('/') {
            rest = delimited(pattern, '/').1.trim_start_matches(is_in_address);
        }
        let address = start[..start.len() - rest.len()].trim();
        let Some(letter) = take_character(&mut rest) else { return steps };
        let (mut added, mut flags) = ("", "");
        if matches!(letter, 's' | 'y') {
            let delimiter = take_character(&mut rest).unwrap_or('/');
            (added, rest) = delimited(delimited(rest, delimiter).1, delimiter);
            (flags, rest) = rest.split_at(rest.find([';', '\n', '}']).unwrap_or(rest.len()));
        } else if matches!(letter, 'a' | 'i' | 'c') {
            (added, rest) = delimited(rest, '\n');
        }
        steps.push(Step { address, letter, added, flags });
    }
}

fn is_in_address(character: char) -> bool {
    character.is_ascii_digit() || "$,~+! I".contains(character)
}

fn take_character(text: &mut &str) -> Option<char> {
    let character = text.chars().next()?;
    *text = &text[character.len_utf8()..];
    Some(character)
}

/// The text before the first `delimiter` that has no backslash before it, and the text after.
fn delimited(text: &str, delimiter: char) -> (&str, &str) {
    let mut is_escaped = false;
    let end = text.find(|character| {
        let is_end = character == delimiter && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_end
    });
    end.map_or((text, ""), |end| (&text[..end], &text[end + delimiter.len_utf8()..]))
}

/// Whether it is certain that the script writes no file and runs no command.
pub(super) fn only_prints(script: &str) -> bool {
    steps(script)
        .iter()
        .all(|it| "pdsyqnN=l{".contains(it.letter) && !it.flags.contains(['w', 'e']))
}

/// The text of its replacements and insertions.
pub(super) fn added_text(script: &str) -> String {
    let texts = steps(script).into_iter().map(|step| step.added.replace("\\n", "\n"));
    texts.map(|text| text.replace('\\', "") + "\n").collect()
}

/// The first line that `sed -n` prints. It is `None` unless the script has only `p` commands on line
/// numbers, such as `1,200p;300,$p`.
pub(super) fn first_printed_line(script: &str) -> Option<usize> {
    let start_of = |step: &Step<'_>| {
        let is_numbered = step.address.bytes().all(|it| b"0123456789$,".contains(&it));
        let first = step.address.split(',').next()?;
        (step.letter == 'p' && is_numbered).then(|| first.parse().unwrap_or(1))
    };
    steps(script).iter().map(start_of).collect::<Option<Vec<usize>>>()?.into_iter().min()
}
