//! A guard's command pattern, which is written as one would type the command.

use super::arguments::{Flag, LONGEST_CLUSTER};
use super::option_tables::{ordered_operands, usual_spelling, without_version};
use super::{
    Arguments, Command, Script, is_among, meaning, notations, program_name, rehearsal, within,
};
use crate::patterns::typography;
use crate::patterns::words::matches_wildcard;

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
    /// Each is met if the script sets one of its variables, by name, to that variable's value.
    variables: Vec<Vec<(String, String)>>,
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
            let (list, pattern) = match typography::unwrapped(text).strip_prefix('!') {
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
            is_spared |= self.exceptions.iter().any(|exception| exception.matches(script, command));
            if !is_spared && self.wanted.iter().any(|pattern| pattern.matches(script, command)) {
                found.push(number);
            }
            is_spared &= command.own_words.is_some();
        }
        found
    }
}

impl CommandPattern {
    fn parse(written: &str) -> Result<Self, &'static str> {
        let typed = notations::as_typed(written);
        let mut words =
            shlex::split(&notations::with_slashes(&typed)).ok_or("a quote is not closed")?;
        let count = words.iter().take_while(|word| variables_in(word).is_some()).count();
        let variables = Vec::from_iter(words.drain(..count).filter_map(|word| variables_in(&word)));
        if words.is_empty() && !variables.is_empty() {
            words.push("*".to_owned());
        }
        notations::refuse(&typed, &words)?;
        if variables.is_empty() && words.iter().all(|word| word == "*") {
            return Err("it matches every command");
        }
        let words: Vec<Alternatives> = words
            .iter()
            .map(|word| word.split('|').flat_map(notations::spellings).collect())
            .collect();
        let (first, rest) = words.split_first().ok_or("it is empty")?;
        if words.iter().flatten().any(String::is_empty) {
            return Err("`|` needs a word on each side, with no space, as in `install|i`");
        }
        let programs = Vec::from_iter(first.iter().map(|it| program_name(it)));
        let mut readings = Vec::from([false, true].map(|it| Reading::of(&programs[0], rest, it)));
        readings.dedup();
        let folder = first[0].rsplit_once('/').filter(|(_, name)| name.contains('*'));
        let folder = folder.map(|(folder, _)| plain(folder).to_owned()).filter(|it| it != ".");
        Ok(Self { variables, programs, folder, readings })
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

    /// A script can match only if its [`Script::searchable`] text holds one text of each of these lists.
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

    fn matches(&self, script: &Script, command: &Command) -> bool {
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
        let is_set = |(name, wanted): &(String, String)| {
            script.variable(command, name).is_some_and(|value| matches_wildcard(wanted, value))
        };
        if !self.variables.iter().all(|alternatives| alternatives.iter().any(is_set)) {
            return false;
        }
        let arguments = meaning::arguments(script, command);
        self.readings.iter().any(|reading| {
            reading.has_its_operands(&command.program, &arguments)
                && reading.has_its_options(&command.program, &arguments)
                && !reading.spares_as_rehearsal(command, &arguments)
        })
    }
}

impl Script {
    /// Every word by which a pattern can name one of its commands.
    pub fn searchable(&self) -> String {
        let mut text = String::new();
        for command in &self.commands {
            let program = command.program.as_str();
            let mut words = Vec::from_iter(command.words.iter().map(String::as_str));
            words.push(without_version(program));
            words.extend(meaning::verbs_of(self, command));
            text.extend(words.into_iter().flat_map(|word| [word, " "]));
        }
        text
    }
}

/// The names and values in a word such as `A=0|false|B=1`. It is `None` for any other word.
fn variables_in(word: &str) -> Option<Vec<(String, String)>> {
    let mut variables: Vec<(String, String)> = Vec::new();
    for alternative in word.split('|') {
        let (name, value) = match alternative.split_once('=') {
            Some((name, value)) if shuck_ast::is_shell_variable_name(name) => (name, value),
            _ => (variables.last()?.0.as_str(), alternative),
        };
        variables.push((name.to_owned(), value.to_owned()));
    }
    Some(variables)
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
    /// Where a program takes a list of targets, any of those may be passed over.
    fn has_its_operands(&self, program: &str, arguments: &Arguments<'_>) -> bool {
        let ordered = ordered_operands(program, arguments.operand(0));
        // Each number says how many have been matched so far, in one way of counting.
        let mut counts = vec![0];
        for (number, operand) in arguments.operands.iter().enumerate() {
            if counts.is_empty() || counts.contains(&self.operands.len()) {
                break;
            }
            let mut names = vec![operand.text];
            if number == 0 {
                names = meaning::names_of_verb(program, operand.text);
            }
            let is_next =
                |count: usize| names.iter().any(|name| allows(&self.operands[count], name));
            let advanced = counts.iter().filter(|count| is_next(**count));
            let mut next = Vec::from_iter(advanced.map(|count| count + 1));
            next.extend(counts.iter().filter(|_| operand.may_be_value || number >= ordered));
            next.sort_unstable();
            next.dedup();
            counts = next;
        }
        counts.contains(&self.operands.len())
    }

    fn has_its_options(&self, program: &str, arguments: &Arguments<'_>) -> bool {
        self.options.iter().all(|(spellings, values)| {
            spellings
                .iter()
                .any(|spelling| has_option(program, arguments, spelling, values.as_ref()))
        })
    }

    /// A dry run or a call for help matches only a pattern that names that option.
    fn spares_as_rehearsal(&self, command: &Command, arguments: &Arguments<'_>) -> bool {
        let mut signs = rehearsal::signs(&command.program, arguments);
        if !command.only_rehearses() {
            // What is left belongs to a command that this one runs. That spares `npx prisma --help`,
            // but `sudo` is really used even where its command does nothing.
            signs.retain(|sign| is_among(sign, rehearsal::EVERYWHERE) && !self.operands.is_empty());
        }
        let spellings = self.options.iter().flat_map(|(spellings, _)| spellings);
        let named = Vec::from_iter(spellings.flat_map(|spelling| {
            let options = Arguments::of(&command.program, std::slice::from_ref(spelling)).options;
            options.into_iter().map(|option| option.name)
        }));
        signs.iter().any(|sign| !named.iter().any(|name| name == sign))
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
