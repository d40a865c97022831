//! A guard's command pattern, which is written as one would type the command.

use super::arguments::{Flag, LONGEST_CLUSTER};
use super::option_tables::usual_spelling;
use super::{Arguments, Command, program_name};
use crate::matching::words::matches_wildcard;

/// The spellings that one word allows.
type Alternatives = Vec<String>;

#[derive(Debug, Clone)]
pub struct CommandPattern {
    programs: Alternatives,
    /// There are two when we cannot know whether a word after an option is its value or an operand.
    readings: Vec<Reading>,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct Reading {
    operands: Vec<Alternatives>,
    /// Each option, with the value that it must have. A spelling without a dash stands for any operand.
    options: Vec<(Alternatives, Option<Alternatives>)>,
}

impl CommandPattern {
    /// The error says what is wrong, and how to write it instead.
    pub fn parse(written: &str) -> Result<Self, &'static str> {
        let words = shlex::split(written).ok_or("a quote is not closed")?;
        refuse_other_notations(written, &words)?;
        let words =
            Vec::from_iter(words.iter().map(|it| Vec::from_iter(it.split('|').map(String::from))));
        let (first, rest) = words.split_first().ok_or("it is empty")?;
        if words.iter().flatten().any(String::is_empty) {
            return Err("`|` needs a word on each side, with no space, as in `install|i`");
        }
        if first.iter().any(|it| it.starts_with('-') || it.contains('=')) {
            return Err("it must begin with the program");
        }
        let programs = Vec::from_iter(first.iter().map(|it| program_name(it)));
        let mut readings = Vec::from([false, true].map(|it| Reading::of(&programs[0], rest, it)));
        readings.dedup();
        Ok(Self { programs, readings })
    }

    pub fn programs(&self) -> &[String] {
        &self.programs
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

    pub fn matches(&self, command: &Command) -> bool {
        if command.words.is_empty()
            || !self.programs.iter().any(|it| matches_wildcard(it, &command.program))
        {
            return false;
        }
        let arguments = command.arguments();
        self.readings.iter().any(|reading| {
            reading.has_its_operands(&arguments)
                && reading.options.iter().all(|(spellings, values)| {
                    spellings
                        .iter()
                        .any(|it| has_option(&command.program, &arguments, it, values.as_ref()))
                })
        })
    }
}

/// Patterns in these notations would never match, and nobody would notice.
fn refuse_other_notations(written: &str, words: &[String]) -> Result<(), &'static str> {
    let is_operator =
        |word: &String| super::is_among(word, "&& || | ; & > >> <") || word.ends_with(';');
    // Claude Code's permission rules end so, and no verb of these programs has a colon.
    let has_prefix_mark = match words {
        [program] => program.ends_with(":*"),
        [program, verb] => {
            verb.ends_with(":*") && super::is_among(program, "git npm pip cargo docker kubectl gh")
        }
        _ => false,
    };
    if written.trim().contains('\n') || words.iter().any(is_operator) {
        Err("a pattern is one command, with no `&&`, `;`, pipe or redirection")
    } else if written.starts_with("Bash(") || has_prefix_mark {
        Err("write just the command, as in `git push`; further arguments are always allowed")
    } else if written.starts_with('^')
        || ["\\s", "\\b", " .* ", ".*-", "(", "["].iter().any(|it| written.contains(it))
    {
        Err("a pattern is not a regex; use `a|b` for alternatives and `*` within a word")
    } else {
        Ok(())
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
    fn has_its_operands(&self, arguments: &Arguments<'_>) -> bool {
        // Each number says how many have been matched so far, in one way of counting.
        let mut counts = vec![0];
        for operand in &arguments.operands {
            if counts.is_empty() || counts.contains(&self.operands.len()) {
                break;
            }
            let advanced =
                counts.iter().filter(|count| allows(&self.operands[**count], operand.text));
            let mut next = Vec::from_iter(advanced.map(|count| count + 1));
            next.extend(counts.iter().filter(|_| operand.may_be_value));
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
    alternatives
        .iter()
        .any(|it| matches_wildcard(it, word) || matches_wildcard(plain(it), plain(word)))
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
        return arguments.operands.iter().any(|it| matches_wildcard(spelling, it.text));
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
