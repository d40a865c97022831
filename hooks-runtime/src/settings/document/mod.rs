//! Reads the YAML and JSON files that people write into typed values.
//!
//! A file is parsed into a tree that remembers positions, and serde then reads that tree
//! forgivingly: see `reader`.

mod json;
mod node;
mod reader;
mod yaml;

use std::cell::{Cell, RefCell};
use std::path::Path;

use serde::de::DeserializeOwned;

pub use json::{json_options, json_problem, require_few_values};
pub use reader::{parse_flag, parse_whole};

use crate::base::problem::{Problem, Result};
use crate::base::{conflict, text};
use node::{Node, Route};

const MOST_WARNINGS: usize = 20;

pub struct Document<'a> {
    path: &'a Path,
    text: &'a str,
    root: Node<'a>,
    warnings: RefCell<Vec<Problem>>,
    warnings_left_out: Cell<usize>,
    /// A number or boolean was read as text, so the file must be parsed again for its exact spelling.
    needs_spellings: Cell<bool>,
    /// The keys that are valid at the top, once that has been read.
    top_level_keys: Cell<&'static [&'static str]>,
}

/// Parses `text` as YAML or JSON and hands it to `convert`.
pub fn read_yaml<T>(
    path: &Path,
    text: &str,
    convert: impl Fn(&Document) -> Result<T>,
) -> Result<T> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    require_few_values(path, text)?;
    conflict::refuse_markers(path, text)?;
    parse_and_convert(path, text, convert).map_err(|problem| match pasting_advice(text) {
        Some(next_step) => Problem { next_step, ..problem },
        None => problem,
    })
}

/// Advice for text that seems to be pasted from a web page or a chat. Such text fails to parse with
/// errors that do not show their cause.
fn pasting_advice(text: &str) -> Option<String> {
    for (number, line) in (1..).zip(text.lines()) {
        let start = line.trim_start_matches([' ', '-']);
        if start.starts_with('\u{a0}') || line.contains(":\u{a0}") {
            return Some(format!("Line {number} has a no-break space; use plain spaces."));
        }
        if line.starts_with("```") {
            return Some(format!("Remove the code fence on line {number}."));
        }
    }
    None
}

fn parse_and_convert<T>(
    path: &Path,
    text: &str,
    convert: impl Fn(&Document) -> Result<T>,
) -> Result<T> {
    let looks_like_json = text.trim_start().starts_with(['{', '/']);
    if looks_like_json && let Ok(root) = json::parse(path, text) {
        return convert(&Document::new(path, text, root)?);
    }

    let (root, typed) = yaml::parse(path, text, &[])?;
    let document = Document::new(path, text, root)?;
    let result = convert(&document);
    if !document.needs_spellings.get() {
        return result;
    }

    let (root, _) = yaml::parse(path, text, &typed)?;
    convert(&Document::new(path, text, root)?)
}

impl<'a> Document<'a> {
    /// Parses JSON text. Comments and trailing commas are accepted.
    pub fn of_json(path: &'a Path, text: &'a str) -> Result<Self> {
        require_few_values(path, text)?;
        conflict::refuse_markers(path, text)?;
        Self::new(path, text, json::parse(path, text)?)
    }

    /// Wraps a value that was not parsed from text. Messages about it name only `path` and the key,
    /// with no line.
    pub fn of_value(path: &'a Path, value: &'a serde_json::Value) -> Result<Self> {
        Self::new(path, "", json::from_value(value))
    }

    fn new(path: &'a Path, text: &'a str, mut root: Node<'a>) -> Result<Self> {
        root.settle_keys().map_err(|key| place(key.problem, path, text, key.offset))?;
        Ok(Self {
            path,
            text,
            root,
            warnings: RefCell::default(),
            warnings_left_out: Cell::default(),
            needs_spellings: Cell::default(),
            top_level_keys: Cell::default(),
        })
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        self.read_at(&[])
    }

    /// Reads only the value that `steps` lead to. Each step is a key or a list index.
    pub fn read_at<T: DeserializeOwned>(&self, steps: &[&str]) -> Result<T> {
        reader::read(self, self.node_at(steps))
    }

    /// Whether the file holds no data at all, as after a failed write.
    pub fn is_blank(&self) -> bool {
        self.root.is_null()
    }

    /// The top-level keys that have a value.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.root.entries().iter().filter(|(_, node)| !node.is_null()).map(|(key, _)| key.as_ref())
    }

    /// A problem placed at the value that `steps` lead to. Each step is a key or a list index.
    pub fn problem(&self, steps: &[&str], cause: &str, next_step: &str) -> Problem {
        self.problem_with(self.node_at(steps), cause, next_step)
    }

    /// The problem that the value at `steps` lacks `key`. If a key there looks like a misspelling
    /// of `key`, that one is reported instead.
    pub fn missing_key(&self, steps: &[&str], key: &str, next_step: &str) -> Problem {
        self.lacking(self.node_at(steps), key, next_step)
    }

    fn lacking(&self, node: &Node, key: &str, next_step: &str) -> Problem {
        match node.entries().iter().find(|(written, _)| is_misspelling(written, key)) {
            Some((written, value)) => self.unknown_key(written, value, key),
            None => self.problem_with(node, &format!("`{key}` is missing or empty"), next_step),
        }
    }

    fn unknown_key(&self, key: &str, value: &Node, nearest: &str) -> Problem {
        if self.top_level_keys.get().contains(&key) && self.root.child(key).is_none() {
            let cause = "unknown key here; it belongs at the top level";
            return self.problem_with(value, cause, "Remove the spaces before it.");
        }
        let cause = format!("unknown key; the nearest valid one is `{nearest}`");
        self.problem_with(value, &cause, "Rename or remove it.")
    }

    /// A step that leads nowhere is passed over, so that a problem is placed as near as it can be.
    fn node_at(&self, steps: &[&str]) -> &Node<'a> {
        steps.iter().fold(&self.root, |node, step| node.child(step).unwrap_or(node))
    }

    /// Adds a warning. Past the first few, warnings are only counted and `problem` is not called,
    /// since finding a position takes a pass over the file.
    pub fn warn(&self, problem: impl FnOnce() -> Problem) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() < MOST_WARNINGS {
            warnings.push(problem());
        } else {
            self.warnings_left_out.update(|count| count + 1);
        }
    }

    pub fn take_warnings(&self) -> Vec<Problem> {
        let mut warnings = self.warnings.take();
        if let count @ 1.. = self.warnings_left_out.take() {
            let cause = format!("{count} more warnings are not shown");
            warnings.push(Problem::in_file(self.path, cause, "Fix the first ones to see them."));
        }
        warnings
    }

    fn problem_with(&self, node: &Node, cause: &str, next_step: &str) -> Problem {
        let Route { keys, offset } = self.root.route_to(node).unwrap_or_default();
        let cause = match keys.strip_prefix('.').unwrap_or(&keys) {
            "" => cause.to_owned(),
            key => format!("`{key}`: {cause}"),
        };
        place(Problem::new(cause, next_step), self.path, self.text, offset)
    }
}

fn is_misspelling(written: &str, key: &str) -> bool {
    let edits = strsim::osa_distance(text::head(written, 40), key);
    (1..=2).contains(&edits) || (written != key && written.eq_ignore_ascii_case(key))
}

/// Gives `problem` the file, and the line and column of the byte at `offset`.
fn place(problem: Problem, path: &Path, text: &str, offset: Option<usize>) -> Problem {
    let problem = Problem::in_file(path, problem.cause, problem.next_step);
    let Some(before) = offset.and_then(|offset| text.get(..offset)) else { return problem };
    let line_so_far = before.rsplit('\n').next().unwrap_or("");
    problem.at(before.matches('\n').count() + 1, line_so_far.chars().count() + 1)
}
