//! Keeps `docs/commands.md` equal to what `--help` says.
//!
//! The page explains each option once. One that many commands take stands at the top, and one that a
//! command has in common with an earlier sibling, as `rule set` has with `rule add`, stands there.

use std::collections::BTreeSet;

use clap::{Arg, Command, CommandFactory};

use super::{cell, require_current};

const OPENING: &str = "# Commands\n\nThis page is made from `--help`. Results go to standard output and \
    remarks to standard error. Exit codes are 0 for done, 1 for refused or failing, and 2 for bad usage.\n\n\
    ## Shared options\n\nEach command below names those of these options that it takes.\n";

/// An option is shared if this many commands take it. A command and its subcommands count as one.
const FEWEST_SHARERS: usize = 3;

/// A command, as the page has it.
struct Section {
    /// The words that name it, from the program's name on.
    words: Vec<String>,
    command: Command,
    rows: Vec<Row>,
}

/// An option or a positional argument.
#[derive(PartialEq)]
struct Row {
    /// The long name of an option.
    long: Option<String>,
    usage: String,
    help: String,
}

impl Row {
    fn of(argument: &Arg) -> Self {
        let mut names = Vec::new();
        if let Some(longs) = argument.get_long_and_visible_aliases() {
            names.extend(longs.iter().map(|long| format!("--{long}")));
        }
        if let Some(short) = argument.get_short() {
            names.push(format!("-{short}"));
        }
        let mut usage = names.join(", ");
        let mut help = argument.get_help().unwrap().to_string();

        if argument.get_action().takes_values()
            && let Some([value, ..]) = argument.get_value_names()
        {
            usage += &format!(" {value}");
            let choices = argument.get_possible_values();
            if !choices.is_empty() {
                let choices: Vec<_> = choices.iter().map(|choice| choice.get_name()).collect();
                help += &format!(": {}", choices.join(", "));
            }
        }
        for default in argument.get_default_values() {
            help += &format!(" [default: {}]", default.display());
        }
        Self { long: argument.get_long().map(str::to_owned), usage: usage.trim().to_owned(), help }
    }

    /// Whether `other` is the same option, with the same help or a shortened one. "Print the result
    /// as JSON" covers "Print JSON".
    fn covers(&self, other: &Self) -> bool {
        let mut own_words = self.help.split(' ');
        self.long.is_some()
            && self.usage == other.usage
            && other.help.split(' ').all(|word| own_words.any(|own| own == word))
    }
}

impl Section {
    fn name(&self) -> String {
        self.words.join(" ")
    }

    fn parent(&self) -> &[String] {
        &self.words[..self.words.len() - 1]
    }

    fn examples(&self) -> Vec<String> {
        let Some(help) = self.command.get_after_help() else { return Vec::new() };
        help.to_string()
            .lines()
            .filter_map(|line| line.strip_prefix("  "))
            .map(str::to_owned)
            .collect()
    }

    fn text(&self, shared: &[&Row], earlier: &[Self]) -> String {
        let depth = "#".repeat(self.words.len() + 1);
        let about = self.command.get_long_about().or(self.command.get_about()).unwrap();
        let mut text = format!("\n{depth} {}\n\n{about}\n", self.name());

        let (shared_rows, mut own_rows): (Vec<_>, Vec<_>) =
            self.rows.iter().partition(|row| shared.iter().any(|option| option.covers(row)));
        let mut references = String::new();
        for sibling in earlier.iter().filter(|section| section.parent() == self.parent()) {
            let common: Vec<_> = own_rows
                .extract_if(.., |row| row.long.is_some() && sibling.rows.contains(row))
                .collect();
            let link = format!("[`{}`](#{})", sibling.name(), sibling.words.join("-"));
            references += &reference(&format!("Options as for {link}"), &common);
        }
        references += &reference("[Shared options](#shared-options)", &shared_rows);

        text += &table(&own_rows);
        text += &references;
        text += &format!("\n```sh\n{}\n```\n", self.examples().join("\n"));
        text
    }
}

/// Every command, each before its own subcommands.
fn sections() -> Vec<Section> {
    let mut sections = Vec::new();
    for program in [crate::cli::Cli::command(), ghost_runtime::cli::Cli::command()] {
        add_sections(&[], &program, &mut sections);
    }
    sections
}

fn add_sections(parent: &[String], command: &Command, sections: &mut Vec<Section>) {
    let mut words = parent.to_vec();
    words.push(command.get_name().to_owned());
    let rows = command.get_arguments().map(Row::of).collect();
    sections.push(Section { words: words.clone(), command: command.clone(), rows });
    for inner in command.get_subcommands() {
        add_sections(&words, inner, sections);
    }
}

fn shared_options(sections: &[Section]) -> Vec<&Row> {
    let mut shared: Vec<&Row> = Vec::new();
    for row in sections.iter().flat_map(|section| &section.rows) {
        if row.long.is_none() || shared.iter().any(|option| option.covers(row)) {
            continue;
        }
        let sharers: BTreeSet<_> = sections
            .iter()
            .filter(|section| section.rows.contains(row))
            .map(|section| section.words.get(..2))
            .collect();
        if sharers.len() >= FEWEST_SHARERS {
            shared.push(row);
        }
    }
    shared
}

fn table(rows: &[&Row]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut text = "\n| | |\n|---|---|\n".to_owned();
    for row in rows {
        text += &format!("| `{}` | {} |\n", row.usage, cell(&row.help));
    }
    text
}

/// A line that names options which are explained elsewhere.
fn reference(label: &str, options: &[&Row]) -> String {
    if options.is_empty() {
        return String::new();
    }
    let longs = options.iter().filter_map(|option| option.long.as_ref());
    let names: Vec<_> = longs.map(|long| format!("`--{long}`")).collect();
    format!("\n{label}: {}\n", names.join(", "))
}

#[test]
fn the_command_reference_is_current() {
    let sections = sections();
    let shared = shared_options(&sections);
    let mut page = format!("{OPENING}{}", table(&shared));
    for (position, section) in sections.iter().enumerate() {
        page += &section.text(&shared, &sections[..position]);
    }
    require_current("commands.md", &page);
}

#[test]
fn every_command_has_examples_that_parse() {
    let sections = sections();
    for section in &sections {
        let examples = section.examples();
        assert!(!examples.is_empty(), "{} has no examples", section.name());
        for example in examples {
            // An example may pipe into the command, and may redirect its input or output.
            let words: Vec<_> = shlex::split(&example)
                .unwrap()
                .into_iter()
                .skip_while(|word| !word.starts_with("ghost-"))
                .take_while(|word| word != "<" && word != ">")
                .collect();
            let program = sections.iter().find(|section| section.name() == words[0]).unwrap();
            if let Err(error) = program.command.clone().try_get_matches_from(words) {
                panic!("{example}: {error}");
            }
        }
    }
}
