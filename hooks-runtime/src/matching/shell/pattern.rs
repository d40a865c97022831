//! A guard's command pattern, which is written as one would type the command.

use super::arguments::{Flag, LONGEST_CLUSTER};
use super::option_tables::{ordered_operands, usual_spelling, without_version};
use super::{Arguments, Command, Script, notations, program_name, within};
use crate::matching::words::matches_wildcard;

/// The spellings that one word allows.
type Alternatives = Vec<String>;

/// The patterns of one guard. One that begins with `!` is an exception to the others.
#[derive(Debug, Clone, Default)]
pub struct CommandPatterns {
    pub wanted: Vec<CommandPattern>,
    exceptions: Vec<CommandPattern>,
}

#[derive(Debug, Clone)]
pub struct CommandPattern {
    programs: Alternatives,
    /// Where the program must be. It counts only for a name with a wildcard, as in `scripts/prod/*`.
    folder: Option<String>,
    /// There are two when we cannot know whether a word after an option is its value or an operand.
    readings: Vec<Reading>,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct Reading {
    operands: Vec<Alternatives>,
    /// Each option, with the value that it must have. A spelling without a dash stands for any operand.
    options: Vec<(Alternatives, Option<Alternatives>)>,
}

impl CommandPatterns {
    /// The error gives the pattern, and says what is wrong with it.
    pub fn parse<T: AsRef<str>>(written: &[T]) -> Result<Self, (&str, &'static str)> {
        let mut patterns = Self::default();
        for text in written.iter().map(AsRef::as_ref) {
            let (list, pattern) = match text.strip_prefix('!') {
                Some(rest) => (&mut patterns.exceptions, rest),
                None => (&mut patterns.wanted, text),
            };
            list.push(CommandPattern::parse(pattern).map_err(|why| (text, why))?);
        }
        match written.first().filter(|_| patterns.wanted.is_empty()) {
            Some(text) => Err((text.as_ref(), "an exception needs a pattern beside it")),
            None => Ok(patterns),
        }
    }

    /// The numbers of the commands that match. An exception also spares what its command runs, so
    /// `!uv run` spares `uv run pytest`.
    pub fn find_in(&self, script: &Script) -> Vec<usize> {
        let (mut found, mut is_spared) = (Vec::new(), false);
        for (number, command) in script.commands.iter().enumerate() {
            is_spared |= self.exceptions.iter().any(|it| it.matches(command));
            if !is_spared && self.wanted.iter().any(|it| it.matches(command)) {
                found.push(number);
            }
            is_spared &= command.own_words.is_some();
        }
        found
    }
}

impl CommandPattern {
    fn parse(written: &str) -> Result<Self, &'static str> {
        // Text that was copied from a web page can have spaces that do not break.
        let written = &written.replace('\u{a0}', " ");
        let words = shlex::split(written).ok_or("a quote is not closed")?;
        notations::refuse(written, &words)?;
        let words =
            Vec::from_iter(words.iter().map(|it| Vec::from_iter(it.split('|').map(String::from))));
        let (first, rest) = words.split_first().ok_or("it is empty")?;
        if words.iter().flatten().any(String::is_empty) {
            return Err("`|` needs a word on each side, with no space, as in `install|i`");
        }
        let programs = Vec::from_iter(first.iter().map(|it| program_name(it)));
        let mut readings = Vec::from([false, true].map(|it| Reading::of(&programs[0], rest, it)));
        readings.dedup();
        let folder = first[0].rsplit_once('/').filter(|(_, name)| name.contains('*'));
        let folder = folder.map(|(folder, _)| plain(folder).to_owned()).filter(|it| it != ".");
        Ok(Self { programs, folder, readings })
    }

    pub fn programs(&self) -> &[String] {
        &self.programs
    }

    /// The spellings of its first operand.
    pub fn verbs(&self) -> &[String] {
        self.readings[0].operands.first().map_or(&[], |it| it)
    }

    /// Elsewhere a last `*` stands for any arguments or none, so its writer may be relying on that.
    pub fn doubt(&self) -> Option<&'static str> {
        let last = self.readings[0].operands.last()?;
        (*last == ["*"] || (*last == [".*"] && self.readings[0].operands.len() > 1)).then_some(
            "its last word needs one more operand, which an option is not; \
             further arguments match without that word",
        )
    }

    /// A command can match only if it has, for each of these lists, a word that holds one of its texts.
    pub fn needed_texts(&self) -> Vec<Vec<String>> {
        let longest_piece = |word: &String| {
            let pieces = plain(word).split('*');
            pieces.max_by_key(|piece| piece.len()).unwrap_or_default().to_owned()
        };
        let shared = self.readings.last().into_iter().flat_map(|reading| &reading.operands);
        std::iter::once(&self.programs)
            .chain(shared)
            .map(|it| it.iter().map(longest_piece).collect())
            .collect()
    }

    fn matches(&self, command: &Command) -> bool {
        let Some(written) = command.words.first() else { return false };
        let is_named = |name: &String| {
            matches_wildcard(name, &command.program) || name == without_version(&command.program)
        };
        let is_in = |folder: &String| {
            let path = format!("/{}", within(&command.folder, plain(written)));
            matches_wildcard(&format!("*/{}/*", folder.trim_start_matches('/')), &path)
        };
        if !self.programs.iter().any(is_named) || !self.folder.iter().all(is_in) {
            return false;
        }
        let arguments = command.arguments();
        let ordered = ordered_operands(&command.program, arguments.operand(0));
        self.readings.iter().any(|reading| {
            reading.has_its_operands(&arguments, ordered)
                && reading.options.iter().all(|(spellings, values)| {
                    spellings
                        .iter()
                        .any(|it| has_option(&command.program, &arguments, it, values.as_ref()))
                })
        })
    }
}

impl Reading {
    /// With `binds_values`, a word that may be an option's value is taken for one.
    fn of(program: &str, words: &[Alternatives], binds_values: bool) -> Self {
        let typed =
            |word: &Alternatives| word.iter().find(|it| is_option(it)).unwrap_or(&word[0]).clone();
        let typed = Vec::from_iter(words.iter().map(typed));
        let (arguments, mut reading) = (Arguments::of(program, &typed), Self::default());
        for (position, word) in words.iter().enumerate() {
            let operand = arguments.operands.iter().find(|it| it.position == position);
            match (operand, reading.options.last_mut()) {
                (Some(operand), _) if !(operand.may_be_value && binds_values) => {
                    reading.operands.push(word.clone());
                }
                (_, Some((_, value))) if !is_option(&typed[position]) => {
                    *value = Some(word.clone())
                }
                _ => reading.options.push((word.clone(), None)),
            }
        }
        reading
    }

    /// Whether the command's first operands are these, when each doubtful one may be counted or not.
    /// After the first `ordered`, any may be passed over.
    fn has_its_operands(&self, arguments: &Arguments<'_>, ordered: usize) -> bool {
        // Each number says how many have been matched so far, in one way of counting.
        let mut counts = vec![0];
        for (number, operand) in arguments.operands.iter().enumerate() {
            if counts.is_empty() || counts.contains(&self.operands.len()) {
                break;
            }
            let advanced =
                counts.iter().filter(|count| allows(&self.operands[**count], operand.text));
            let mut next = Vec::from_iter(advanced.map(|count| count + 1));
            next.extend(counts.iter().filter(|_| operand.may_be_value || number >= ordered));
            next.sort_unstable();
            next.dedup();
            counts = next;
        }
        counts.contains(&self.operands.len())
    }
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && word.len() > 1
}

fn allows(alternatives: &[String], word: &str) -> bool {
    // A package can be given with a version, as in `prisma@5`.
    let package = word.rsplit_once('@').map(|(name, _)| name);
    alternatives.iter().any(|it| {
        matches_wildcard(it, word)
            || matches_wildcard(plain(it), plain(word))
            || package == Some(it)
    })
}

/// `./build/` and `build` name the same thing.
fn plain(word: &str) -> &str {
    let word = word.strip_prefix("./").filter(|it| !it.is_empty()).unwrap_or(word);
    word.strip_suffix('/').filter(|it| !it.is_empty()).unwrap_or(word)
}

fn has_option(
    program: &str,
    arguments: &Arguments<'_>,
    spelling: &str,
    values: Option<&Alternatives>,
) -> bool {
    if !is_option(spelling) {
        return arguments.operands.iter().any(|it| allows(&[spelling.to_owned()], it.text));
    }
    let has_value = |option: &Flag<'_>, wanted: Option<&str>| match (wanted, values) {
        (Some(wanted), _) => option.value.is_some_and(|it| matches_wildcard(wanted, it)),
        (None, Some(values)) => option.value.is_some_and(|it| allows(values, it)),
        (None, None) => true,
    };
    let (name, value) =
        spelling.split_once('=').map_or((spelling, None), |(it, value)| (it, Some(value)));
    let name = usual_spelling(program, name);
    if arguments.options.iter().any(|it| matches_wildcard(&name, &it.name) && has_value(it, value))
    {
        return true;
    }
    // The letters of a cluster such as `-rf` may come in any order, together or apart.
    let written = [spelling.to_owned()];
    let mut parts = Arguments::of(program, &written).options;
    parts.retain(|part| part.name.len() == 2);
    let is_cluster = !spelling.starts_with("--") && (1..=LONGEST_CLUSTER).contains(&parts.len());
    is_cluster
        && parts.iter().enumerate().all(|(number, part)| {
            let is_last = number + 1 == parts.len();
            arguments
                .options
                .iter()
                .any(|it| it.name == part.name && (!is_last || has_value(it, part.value)))
        })
}
