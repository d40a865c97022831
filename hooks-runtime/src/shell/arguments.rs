//! Tells a command's options from their values and from its operands.

use std::cell::LazyCell;

use super::is_among;
use super::option_tables::{self, OTHERS_MAY};

/// Without a table, a longer word after one dash is taken for one option and not for a cluster.
pub(super) const LONGEST_CLUSTER: usize = 5;

#[derive(Debug, Default)]
pub struct Arguments<'a> {
    /// A cluster such as `-uf` gives one for each letter. `--` is among them.
    pub options: Vec<Flag<'a>>,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Debug)]
pub struct Flag<'a> {
    /// With its dashes.
    pub name: String,
    /// Where no table says whether the option takes one, this is the next word.
    pub value: Option<&'a str>,
    /// The number of its word, counted from 0 after the program.
    pub position: usize,
}

#[derive(Debug)]
pub struct Operand<'a> {
    pub text: &'a str,
    pub position: usize,
    /// It follows an option that no table describes, and could be that option's value.
    pub may_be_value: bool,
}

/// Whether an option has a value.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    /// It has a value only within its own word, as in `-i.bak`.
    AttachedValue,
    /// No table says.
    Perhaps,
}

/// What the tables say of the options at one place in a command.
struct KnownOptions {
    /// Each lists options that take a value.
    lists: Vec<&'static str>,
    /// An option that is not listed takes no value.
    is_complete: bool,
}

impl KnownOptions {
    /// The options that can follow the operands which `arguments` has so far.
    fn after(arguments: &Arguments<'_>, rows: &[(&str, &'static str)]) -> Self {
        let applying = rows.iter().filter(|(verbs, _)| arguments.follow(verbs));
        let lists: Vec<&str> = applying.map(|(_, list)| *list).collect();
        let is_complete = !lists.is_empty() && !lists.iter().any(|list| is_among(OTHERS_MAY, list));
        Self { lists, is_complete }
    }

    fn is_listed(&self, name: &str) -> bool {
        self.lists.iter().any(|list| is_among(name, list))
    }

    fn takes(&self, name: &str) -> Takes {
        if self.is_listed(name) {
            Takes::Value
        } else if self.is_listed(&format!("{name}?")) {
            Takes::AttachedValue
        } else if self.is_complete {
            Takes::Nothing
        } else {
            Takes::Perhaps
        }
    }

    /// Whether each letter of `word` may be an option of its own, as in `-rf`.
    fn may_be_cluster(&self, program: &str, word: &str) -> bool {
        let is_number = word[1..].bytes().all(|byte| byte.is_ascii_digit());
        if option_tables::has_no_clusters(program) || word.starts_with("--") || is_number {
            return false;
        }
        if self.is_complete || self.takes(word.get(..2).unwrap_or(word)) != Takes::Perhaps {
            return true;
        }

        let (name, _) = name_and_value(&word[1..]);
        let letters = name.bytes().take_while(u8::is_ascii_alphabetic).count();
        letters <= LONGEST_CLUSTER && !name.contains('-')
    }
}

impl<'a> Arguments<'a> {
    /// `words` are those after the program.
    pub fn of(program: &str, words: &'a [String]) -> Self {
        let mut arguments = Self::default();
        let rows = LazyCell::new(|| option_tables::rows_of(program));
        let mut previous = Takes::Nothing;
        let mut have_options_ended = false;
        for (position, word) in words.iter().enumerate() {
            let is_an_option = !have_options_ended && is_option(word);
            let is_value =
                previous == Takes::Value || (previous == Takes::Perhaps && !is_an_option);
            if is_value && let Some(option) = arguments.options.last_mut() {
                option.value = Some(word);
            }

            // `+nightly` chooses a toolchain for Cargo, and is none of its operands.
            let is_toolchain = program == "cargo" && position == 0 && word.starts_with('+');
            previous = if previous == Takes::Value || is_toolchain {
                Takes::Nothing
            } else if !is_an_option {
                arguments.operands.push(Operand { text: word, position, may_be_value: is_value });
                Takes::Nothing
            } else if word == "--" {
                have_options_ended = true;
                arguments.options.push(Flag { name: word.clone(), value: None, position });
                Takes::Nothing
            } else {
                let known = KnownOptions::after(&arguments, &rows);
                arguments.add_option(program, word, position, &known)
            };
        }
        arguments
    }

    /// Whether the operands so far begin with `verbs`, which are written as in the tables.
    pub(super) fn follow(&self, verbs: &str) -> bool {
        let mut operands = self.operands.iter();
        verbs.split_ascii_whitespace().all(|verb| match operands.next() {
            None => verb == ".",
            Some(operand) => verb != "." && verb.split('|').any(|name| name == operand.text),
        })
    }

    /// Returns what the option wants of the next word.
    fn add_option(
        &mut self,
        program: &str,
        word: &'a str,
        position: usize,
        known: &KnownOptions,
    ) -> Takes {
        if known.may_be_cluster(program, word)
            && let Some(wanted) = self.add_cluster(word, position, known)
        {
            return wanted;
        }

        let (written, value) = name_and_value(word);
        let name = option_tables::usual_spelling(program, written);
        let wanted = if value.is_some() { Takes::Nothing } else { known.takes(&name) };
        self.options.push(Flag { name, value, position });
        wanted
    }

    /// Adds an option for each letter, and returns what the last one wants of the next word. That is
    /// `None` if the word could as well be one long option, which the caller then adds too.
    fn add_cluster(
        &mut self,
        word: &'a str,
        position: usize,
        known: &KnownOptions,
    ) -> Option<Takes> {
        for (at, letter) in word.char_indices().skip(1) {
            let name = format!("-{letter}");
            let wanted = known.takes(&name);
            let rest = &word[at + letter.len_utf8()..];
            let is_rest_its_value = matches!(wanted, Takes::Value | Takes::AttachedValue)
                || !rest.starts_with(|next: char| next.is_ascii_alphanumeric());
            let attached = rest.trim_start_matches('=');
            let value = (is_rest_its_value && !attached.is_empty()).then_some(attached);
            self.options.push(Flag { name, value, position });

            if rest.is_empty() && (known.is_complete || at == 1 || wanted == Takes::Value) {
                return Some(wanted);
            }
            if is_rest_its_value {
                break;
            }
        }
        let ends_in_value = self.options.last().is_some_and(|option| option.value.is_some());
        (known.is_complete || ends_in_value).then_some(Takes::Nothing)
    }

    /// Whether any of `names`, which have spaces between them, is among the options.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|option| is_among(&option.name, names))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        let named = self.options.iter().filter(|option| is_among(&option.name, names));
        named.filter_map(|option| option.value).collect()
    }

    /// The options that come before the operand with this number. Without such an operand, all do.
    pub fn before_operand(&self, number: usize) -> impl Iterator<Item = &Flag<'a>> {
        let end = self.operands.get(number).map_or(usize::MAX, |operand| operand.position);
        self.options.iter().take_while(move |option| option.position < end)
    }

    /// The text of the operand with this number, or an empty one.
    pub fn operand(&self, number: usize) -> &'a str {
        self.operands.get(number).map_or("", |operand| operand.text)
    }

    pub fn operands_from(&self, number: usize) -> Vec<&'a str> {
        self.operands.iter().skip(number).map(|operand| operand.text).collect()
    }
}

/// A lone `-` is an operand.
pub(super) fn is_option(word: &str) -> bool {
    word.starts_with('-') && word.len() > 1
}

/// The parts of a word such as `--name=value`.
pub(super) fn name_and_value(word: &str) -> (&str, Option<&str>) {
    match word.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (word, None),
    }
}

/// The operands of a program such as `sed` or `awk`.
pub(super) struct ScriptsAndFiles<'a> {
    pub scripts: Vec<&'a str>,
    pub files: Vec<&'a str>,
}

/// The scripts or patterns of a program such as `sed`, and its files. Without one of `options`, the
/// script is the first operand.
pub(super) fn scripts_and_files<'a>(
    arguments: &Arguments<'a>,
    options: &str,
) -> ScriptsAndFiles<'a> {
    let mut operands = arguments.operands_from(0);
    // On macOS an empty word follows `sed -i`.
    if arguments.has("-i") {
        operands.retain(|operand| !operand.is_empty());
    }
    if arguments.has(options) {
        return ScriptsAndFiles { scripts: arguments.values(options), files: operands };
    }
    let files = operands.split_off(operands.len().min(1));
    ScriptsAndFiles { scripts: operands, files }
}
