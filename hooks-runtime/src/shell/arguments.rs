//! Tells a command's options from their values and from its operands.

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

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    /// It has a value only within its own word, as in `-i.bak`.
    AttachedValue,
    Perhaps,
}

impl<'a> Arguments<'a> {
    pub fn of(program: &str, words: &'a [String]) -> Self {
        let mut arguments = Self::default();
        let rows = std::cell::LazyCell::new(|| option_tables::rows_of(program));
        let (mut last, mut has_options) = (Takes::Nothing, true);
        for (position, word) in words.iter().enumerate() {
            let is_option = has_options && word.starts_with('-') && word.len() > 1;
            let is_value = last == Takes::Value || (last == Takes::Perhaps && !is_option);
            if let Some(option) = arguments.options.last_mut().filter(|_| is_value) {
                option.value = Some(word);
            }
            // `+nightly` chooses a toolchain for Cargo, and is none of its operands.
            let is_toolchain = program == "cargo" && position == 0 && word.starts_with('+');
            last = if last == Takes::Value || is_toolchain {
                Takes::Nothing
            } else if !is_option {
                arguments.operands.push(Operand { text: word, position, may_be_value: is_value });
                Takes::Nothing
            } else if word == "--" {
                has_options = false;
                arguments.options.push(Flag { name: word.clone(), value: None, position });
                Takes::Nothing
            } else {
                let lists = rows.iter().filter(|(verbs, _)| arguments.follow(verbs));
                let lists = Vec::from_iter(lists.map(|(_, list)| *list));
                arguments.add_option(program, word, position, &lists)
            };
        }
        arguments
    }

    /// Whether the operands so far begin with `verbs`, which are written as in the tables.
    pub(super) fn follow(&self, verbs: &str) -> bool {
        let mut operands = self.operands.iter();
        verbs.split_ascii_whitespace().all(|verb| match operands.next() {
            None => verb == ".",
            Some(operand) => verb != "." && verb.split('|').any(|it| it == operand.text),
        })
    }

    /// Returns what the option wants of the next word.
    fn add_option(
        &mut self,
        program: &str,
        word: &'a str,
        position: usize,
        lists: &[&str],
    ) -> Takes {
        let is_listed = |name: &str| lists.iter().any(|list| is_among(name, list));
        let is_described = !lists.is_empty() && !is_listed(OTHERS_MAY);
        let takes = |name: &str| match () {
            () if is_listed(name) => Takes::Value,
            () if is_listed(&format!("{name}?")) => Takes::AttachedValue,
            () if is_described => Takes::Nothing,
            () => Takes::Perhaps,
        };
        let (written, value) =
            word.split_once('=').map_or((word, None), |(it, value)| (it, Some(value)));
        let name = option_tables::usual_spelling(program, written);
        let letters =
            word[1..].split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
        let is_cluster = !option_tables::has_no_clusters(program)
            && !word.starts_with("--")
            && !word[1..].bytes().all(|byte| byte.is_ascii_digit())
            && (is_described
                || takes(word.get(..2).unwrap_or(word)) != Takes::Perhaps
                || (letters.len() <= LONGEST_CLUSTER && !written[1..].contains('-')));
        if is_cluster {
            for (at, letter) in word.char_indices().skip(1) {
                let (name, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
                let wanted = takes(&name);
                let is_value = matches!(wanted, Takes::Value | Takes::AttachedValue)
                    || !rest.starts_with(|next: char| next.is_ascii_alphanumeric());
                let value =
                    Some(rest.trim_start_matches('=')).filter(|it| is_value && !it.is_empty());
                self.options.push(Flag { name, value, position });
                if rest.is_empty() && (is_described || at == 1 || wanted == Takes::Value) {
                    return wanted;
                } else if is_value {
                    break;
                }
            }
            if is_described || self.options.last().is_some_and(|it| it.value.is_some()) {
                return Takes::Nothing;
            }
        }
        let wanted = if value.is_some() { Takes::Nothing } else { takes(&name) };
        self.options.push(Flag { name, value, position });
        wanted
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

/// The scripts or patterns of a program such as `sed`, and its files. Without one of `options`, the
/// script is the first operand. On macOS an empty word follows `sed -i`.
pub(super) fn script_and_files<'a>(
    arguments: &Arguments<'a>,
    options: &str,
) -> (Vec<&'a str>, Vec<&'a str>) {
    let mut operands = arguments.operands_from(0);
    if arguments.has("-i") {
        operands.retain(|operand| !operand.is_empty());
    }
    if arguments.has(options) {
        return (arguments.values(options), operands);
    }
    let files = operands.split_off(operands.len().min(1));
    (operands, files)
}
