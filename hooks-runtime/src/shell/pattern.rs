//! A guard's command pattern, which is written as one would type the command.

use super::arguments::{Flag, LONGEST_CLUSTER, is_option, name_and_value};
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
    /// The script must set one variable of each list.
    variables: Vec<Vec<Variable>>,
    programs: Alternatives,
    /// Where the program must be. It counts only for a name with a wildcard, as in `scripts/prod/*`.
    folder: Option<String>,
    /// There are two when we cannot know whether a word after an option is its value or an operand.
    readings: Vec<Reading>,
}

/// As in `STAGE=prod*`.
#[derive(Debug, Clone)]
struct Variable {
    name: String,
    value: String,
}

/// The words after the program, sorted into operands and options.
#[derive(Debug, Clone, Default, PartialEq)]
struct Reading {
    operands: Vec<Alternatives>,
    options: Vec<WantedOption>,
}

#[derive(Debug, Clone, PartialEq)]
struct WantedOption {
    /// A spelling without a dash stands for any operand.
    spellings: Alternatives,
    /// The value that it must have, if the next word of the pattern gives one.
    value: Option<Alternatives>,
}

/// What a reading makes of a word that may be an option's value.
#[derive(Clone, Copy, PartialEq)]
enum Doubtful {
    AsOperand,
    AsValue,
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
        if patterns.wanted.is_empty()
            && let Some(text) = written.first()
        {
            return Err((text.as_ref(), "an exception needs a pattern beside it"));
        }
        Ok(patterns)
    }

    /// The numbers of the commands that match. An exception also spares what its command runs, so
    /// `!uv run` spares `uv run pytest`.
    pub fn find_in(&self, script: &Script) -> Vec<usize> {
        let mut found = Vec::new();
        let mut is_spared = false;
        for (number, command) in script.commands.iter().enumerate() {
            is_spared |= self.exceptions.iter().any(|exception| exception.matches(script, command));
            if !is_spared && self.wanted.iter().any(|pattern| pattern.matches(script, command)) {
                found.push(number);
            }
            let runs_the_next = command.own_words.is_some();
            if !runs_the_next {
                is_spared = false;
            }
        }
        found
    }
}

impl CommandPattern {
    fn parse(written: &str) -> Result<Self, &'static str> {
        let typed = notations::as_typed(written);
        let mut words =
            shlex::split(&notations::with_slashes(&typed)).ok_or("a quote is not closed")?;
        let variables: Vec<_> = words.iter().map_while(|word| variables_in(word)).collect();
        words.drain(..variables.len());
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

        let programs: Alternatives = first.iter().map(|word| program_name(word)).collect();
        let mut readings = vec![
            Reading::of(&programs[0], rest, Doubtful::AsOperand),
            Reading::of(&programs[0], rest, Doubtful::AsValue),
        ];
        readings.dedup();
        Ok(Self { variables, programs, folder: folder_of_wildcard(&first[0]), readings })
    }

    pub fn programs(&self) -> &[String] {
        &self.programs
    }

    /// The spellings of its first operand.
    pub fn verbs(&self) -> &[String] {
        self.readings[0].operands.first().map_or(&[], Vec::as_slice)
    }

    /// Elsewhere a last `*` stands for any arguments or none, so its writer may be relying on that.
    pub fn doubt(&self) -> Option<&'static str> {
        let operands = &self.readings[0].operands;
        let last = operands.last()?;
        let ends_in_wildcard = *last == ["*"] || (*last == [".*"] && operands.len() > 1);
        ends_in_wildcard.then_some(
            "its last word matches only an argument that is not an option; leave it out to match any arguments",
        )
    }

    /// A script can match only if its [`Script::searchable`] text holds one text of each of these lists.
    pub fn needed_texts(&self) -> Vec<Vec<String>> {
        let mut needed = vec![longest_pieces(&self.programs)];
        // The operands of the last reading are operands in every reading.
        if let Some(reading) = self.readings.last() {
            needed.extend(reading.operands.iter().map(|operand| longest_pieces(operand)));
        }
        needed
    }

    fn matches(&self, script: &Script, command: &Command) -> bool {
        if !self.names_program_of(command) || !self.has_its_variables(script, command) {
            return false;
        }
        let arguments = meaning::arguments(script, command);
        self.readings.iter().any(|reading| {
            reading.has_its_operands(&command.program, &arguments)
                && reading.has_its_options(&command.program, &arguments)
                && !reading.spares_as_rehearsal(command, &arguments)
        })
    }

    fn names_program_of(&self, command: &Command) -> bool {
        let Some(written) = command.words.first() else { return false };
        let is_named = self.programs.iter().any(|name| {
            matches_wildcard(name, &command.program) || name == without_version(&command.program)
        });
        if !is_named {
            return false;
        }

        let Some(folder) = &self.folder else { return true };
        let path = format!("/{}", within(&command.folder, plain(written)));
        matches_wildcard(&format!("*/{}/*", folder.trim_start_matches('/')), &path)
    }

    fn has_its_variables(&self, script: &Script, command: &Command) -> bool {
        self.variables.iter().all(|alternatives| {
            alternatives.iter().any(|variable| variable.is_set_for(script, command))
        })
    }
}

/// The folder in a program such as `scripts/prod/*`.
fn folder_of_wildcard(program: &str) -> Option<String> {
    let (folder, name) = program.rsplit_once('/')?;
    let folder = plain(folder);
    (name.contains('*') && folder != ".").then(|| folder.to_owned())
}

/// For each spelling, its longest text without a wildcard.
fn longest_pieces(spellings: &[String]) -> Vec<String> {
    let mut pieces = Vec::new();
    for spelling in spellings {
        let longest = plain(spelling).split('*').max_by_key(|piece| piece.len());
        pieces.push(longest.unwrap_or("").to_owned());
    }
    pieces
}

impl Script {
    /// Every word by which a pattern can name one of its commands.
    pub fn searchable(&self) -> String {
        let mut text = String::new();
        for command in &self.commands {
            let mut words: Vec<&str> = command.words.iter().map(String::as_str).collect();
            words.push(without_version(&command.program));
            words.extend(meaning::verbs_of(self, command));
            for word in words {
                text.push_str(word);
                text.push(' ');
            }
        }
        text
    }
}

impl Variable {
    fn is_set_for(&self, script: &Script, command: &Command) -> bool {
        script
            .variable(command, &self.name)
            .is_some_and(|value| matches_wildcard(&self.value, value))
    }
}

/// The names and values in a word such as `A=0|false|B=1`. It is `None` for any other word.
fn variables_in(word: &str) -> Option<Vec<Variable>> {
    let mut variables: Vec<Variable> = Vec::new();
    for alternative in word.split('|') {
        let (name, value) = match alternative.split_once('=') {
            Some((name, value)) if shuck_ast::is_shell_variable_name(name) => (name, value),
            _ => (variables.last()?.name.as_str(), alternative),
        };
        variables.push(Variable { name: name.to_owned(), value: value.to_owned() });
    }
    Some(variables)
}

impl Reading {
    /// Sorts the `words` that follow `program` as those of a real command would be sorted.
    fn of(program: &str, words: &[Alternatives], doubtful: Doubtful) -> Self {
        let typed: Vec<String> = words.iter().map(|word| one_spelling(word).clone()).collect();
        let arguments = Arguments::of(program, &typed);

        let mut reading = Self::default();
        for (position, word) in words.iter().enumerate() {
            let operand = arguments.operands.iter().find(|operand| operand.position == position);
            let is_operand = operand
                .is_some_and(|operand| !operand.may_be_value || doubtful == Doubtful::AsOperand);
            if is_operand {
                reading.operands.push(word.clone());
            } else if !is_option(&typed[position])
                && let Some(option) = reading.options.last_mut()
            {
                option.value = Some(word.clone());
            } else {
                reading.options.push(WantedOption { spellings: word.clone(), value: None });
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
            let names = if number == 0 {
                meaning::names_of_verb(program, operand.text)
            } else {
                vec![operand.text]
            };
            let may_be_passed_over = operand.may_be_value || number >= ordered;

            let mut next = Vec::new();
            for count in counts {
                if names.iter().any(|name| allows(&self.operands[count], name)) {
                    next.push(count + 1);
                }
                if may_be_passed_over {
                    next.push(count);
                }
            }
            next.sort_unstable();
            next.dedup();
            counts = next;
        }
        counts.contains(&self.operands.len())
    }

    fn has_its_options(&self, program: &str, arguments: &Arguments<'_>) -> bool {
        self.options.iter().all(|option| option.is_among(program, arguments))
    }

    /// A dry run or a call for help matches only a pattern that names that option.
    fn spares_as_rehearsal(&self, command: &Command, arguments: &Arguments<'_>) -> bool {
        let mut signs = rehearsal::signs(&command.program, arguments);
        if !command.only_rehearses() {
            // What is left belongs to a command that this one runs. That spares `npx prisma --help`,
            // but `sudo` is really used even where its command does nothing.
            signs.retain(|sign| is_among(sign, rehearsal::EVERYWHERE) && !self.operands.is_empty());
        }

        let mut named = Vec::new();
        for spelling in self.options.iter().flat_map(|option| &option.spellings) {
            let options = Arguments::of(&command.program, std::slice::from_ref(spelling)).options;
            named.extend(options.into_iter().map(|option| option.name));
        }
        signs.iter().any(|sign| !named.iter().any(|name| name == sign))
    }
}

impl WantedOption {
    fn is_among(&self, program: &str, arguments: &Arguments<'_>) -> bool {
        self.spellings.iter().any(|spelling| {
            if is_option(spelling) {
                self.is_given_whole(spelling, program, arguments)
                    || self.is_given_as_letters(spelling, program, arguments)
            } else {
                let spellings = std::slice::from_ref(spelling);
                arguments.operands.iter().any(|operand| allows(spellings, operand.text))
            }
        })
    }

    fn is_given_whole(&self, spelling: &str, program: &str, arguments: &Arguments<'_>) -> bool {
        let (name, attached) = name_and_value(spelling);
        let name = usual_spelling(program, name);
        arguments.options.iter().any(|given| {
            matches_wildcard(&name, &given.name) && self.accepts_value(given, attached)
        })
    }

    /// The letters of a cluster such as `-rf` may come in any order, together or apart.
    fn is_given_as_letters(
        &self,
        spelling: &str,
        program: &str,
        arguments: &Arguments<'_>,
    ) -> bool {
        if spelling.starts_with("--") {
            return false;
        }
        let written = [spelling.to_owned()];
        let mut letters = Arguments::of(program, &written).options;
        letters.retain(|letter| letter.name.len() == 2);
        if letters.len() > LONGEST_CLUSTER {
            return false;
        }

        // Only the last letter can have a value.
        let Some((last, others)) = letters.split_last() else { return false };
        let options = &arguments.options;
        others.iter().all(|letter| options.iter().any(|given| given.name == letter.name))
            && options
                .iter()
                .any(|given| given.name == last.name && self.accepts_value(given, last.value))
    }

    /// `attached` is the value that the pattern gives within the option's own word, as in `--env=prod`.
    fn accepts_value(&self, given: &Flag<'_>, attached: Option<&str>) -> bool {
        match (attached, &self.value) {
            (Some(wanted), _) => given.value.is_some_and(|value| matches_wildcard(wanted, value)),
            (None, Some(wanted)) => given.value.is_some_and(|value| allows(wanted, value)),
            (None, None) => true,
        }
    }
}

/// A word counts as an option if any of its spellings is one.
fn one_spelling(word: &[String]) -> &String {
    word.iter().find(|spelling| is_option(spelling)).unwrap_or(&word[0])
}

fn allows(alternatives: &[String], word: &str) -> bool {
    // A package can be given with a version, as in `prisma@5`.
    let package = word.rsplit_once('@').map(|(name, _)| name);
    alternatives.iter().any(|spelling| {
        matches_wildcard(spelling, word)
            || matches_wildcard(plain(spelling), plain(word))
            || package == Some(spelling)
    })
}

/// `./build/` and `build` name the same thing.
fn plain(word: &str) -> &str {
    let word = word.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(word);
    word.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(word)
}
