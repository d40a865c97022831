//! Reads the YAML and JSON files that people write into typed values.
//!
//! A file is parsed into a tree that remembers positions, and serde then reads that tree
//! forgivingly: see `reader`.

mod json;
mod reader;
mod yaml;

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::path::Path;

use serde::de::DeserializeOwned;

pub use json::{json_options, json_problem, require_few_values};
pub use reader::{parse_flag, parse_whole};

use crate::base::problem::{Problem, Result};
use crate::base::{conflict, text};

const MOST_WARNINGS: usize = 20;

#[derive(Debug, Clone, Default)]
struct Node<'a> {
    /// Byte offset of the node's key, or of the node itself in a list.
    offset: Option<usize>,
    content: Content<'a>,
}

#[derive(Debug, Clone, Default)]
enum Content<'a> {
    #[default]
    Null,
    Text(Cow<'a, str>),
    /// A number or boolean whose spelling the YAML parser dropped: `3.10` arrives as `3.1`.
    Typed(String),
    List(Vec<Node<'a>>),
    Map(Vec<Entry<'a>>),
}

type Entry<'a> = (Cow<'a, str>, Node<'a>);

pub struct Document<'a> {
    path: &'a Path,
    text: &'a str,
    root: Node<'a>,
    warnings: RefCell<Vec<Problem>>,
    warnings_left_out: Cell<usize>,
    needs_spellings: Cell<bool>,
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
    (1..).zip(text.lines()).find_map(|(number, line)| {
        let start = line.trim_start_matches([' ', '-']);
        if start.starts_with('\u{a0}') || line.contains(":\u{a0}") {
            return Some(format!("Line {number} has a no-break space; use plain spaces."));
        }
        line.starts_with("```").then(|| format!("Remove the code fence on line {number}."))
    })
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
        settle_keys(&mut root).map_err(|(problem, offset)| place(problem, path, text, offset))?;
        Ok(Self {
            path,
            text,
            root,
            warnings: RefCell::default(),
            warnings_left_out: Cell::default(),
            needs_spellings: Cell::default(),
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
        let is_slip = |(written, _): &&Entry| {
            (1..=2).contains(&strsim::osa_distance(text::head(written, 40), key))
                || (written != key && written.eq_ignore_ascii_case(key))
        };
        match node.entries().iter().find(is_slip) {
            Some((_, value)) => self.unknown_key(value, key),
            None => self.problem_with(node, &format!("`{key}` is missing or empty"), next_step),
        }
    }

    fn unknown_key(&self, value: &Node, nearest: &str) -> Problem {
        let cause = format!("unknown key; the nearest valid one is `{nearest}`");
        self.problem_with(value, &cause, "Rename or remove it.")
    }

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
        let (key, offset) = self.root.route_to(node).unwrap_or_default();
        let cause = match key.strip_prefix('.').unwrap_or(&key) {
            "" => cause.to_owned(),
            key => format!("`{key}`: {cause}"),
        };
        place(Problem::new(cause, next_step), self.path, self.text, offset)
    }
}

impl<'a> Node<'a> {
    fn entries(&self) -> &[Entry<'a>] {
        match &self.content {
            Content::Map(entries) => entries,
            _ => &[],
        }
    }

    fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    fn child(&self, step: &str) -> Option<&Self> {
        match &self.content {
            // The reader passes over the empty items of a list, so they have no index.
            Content::List(items) => items.iter().filter(|it| !it.is_null()).nth(step.parse().ok()?),
            _ => self.entries().iter().find(|(key, _)| key == step).map(|(_, value)| value),
        }
    }

    /// The path of keys from this node down to `target`, and the last byte offset known on the way.
    fn route_to(&self, target: &Node) -> Option<(String, Option<usize>)> {
        if std::ptr::addr_eq(self, target) {
            return Some((String::new(), self.offset));
        }
        let (route, offset) = match &self.content {
            Content::List(items) => items.iter().enumerate().find_map(|(index, item)| {
                item.route_to(target).map(|(rest, offset)| (format!("[{index}]{rest}"), offset))
            }),
            Content::Map(entries) => entries.iter().find_map(|(key, value)| {
                value.route_to(target).map(|(rest, offset)| (format!(".{key}{rest}"), offset))
            }),
            _ => None,
        }?;
        Some((route, offset.or(self.offset)))
    }
}

/// Refuses repeated keys and applies YAML's `<<` merges, at every depth.
fn settle_keys(node: &mut Node) -> Result<(), (Problem, Option<usize>)> {
    let entries = match &mut node.content {
        Content::List(items) => return items.iter_mut().try_for_each(settle_keys),
        Content::Map(entries) => entries,
        _ => return Ok(()),
    };
    entries.iter_mut().try_for_each(|(_, value)| settle_keys(value))?;
    let mut sorted: Vec<&Entry> = entries.iter().collect();
    sorted.sort_by_key(|(key, _)| key);
    if let Some([_, (key, second)]) = sorted.array_windows().find(|[a, b]| a.0 == b.0) {
        let cause = format!("the key `{key}` is given twice");
        return Err((Problem::new(cause, "Remove one, or join the two."), second.offset));
    }
    let Some(index) = entries.iter().position(|(key, _)| key == "<<") else { return Ok(()) };
    let (_, merged) = entries.remove(index);
    let offset = merged.offset;
    let sources = match merged.content {
        Content::List(sources) => sources,
        _ => vec![merged],
    };
    let mut present: std::collections::HashSet<_> = entries.iter().map(|it| it.0.clone()).collect();
    for source in sources {
        let Content::Map(inherited) = source.content else {
            let problem = Problem::new("`<<` can only merge a mapping", "Write `<<: *anchor`.");
            return Err((problem, offset));
        };
        entries.extend(inherited.into_iter().filter(|(key, _)| present.insert(key.clone())));
    }
    Ok(())
}

fn place(problem: Problem, path: &Path, text: &str, offset: Option<usize>) -> Problem {
    let problem = Problem::in_file(path, problem.cause, problem.next_step);
    let Some(before) = offset.and_then(|offset| text.get(..offset)) else { return problem };
    let line_so_far = before.rsplit('\n').next().unwrap_or_default();
    problem.at(before.matches('\n').count() + 1, line_so_far.chars().count() + 1)
}
