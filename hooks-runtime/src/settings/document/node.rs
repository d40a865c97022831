//! The tree into which a file is parsed.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::base::problem::Problem;

#[derive(Debug, Clone, Default)]
pub(super) struct Node<'a> {
    /// Byte offset of the node's key, or of the node itself in a list.
    pub offset: Option<usize>,
    pub content: Content<'a>,
}

#[derive(Debug, Clone, Default)]
pub(super) enum Content<'a> {
    #[default]
    Null,
    Text(Cow<'a, str>),
    /// A number or boolean whose spelling the YAML parser dropped: `3.10` arrives as `3.1`.
    Typed(String),
    List(Vec<Node<'a>>),
    Map(Vec<Entry<'a>>),
}

pub(super) type Entry<'a> = (Cow<'a, str>, Node<'a>);

/// The way from one node down to another.
#[derive(Default)]
pub(super) struct Route {
    /// Such as `.checks[0].name`.
    pub keys: String,
    /// The last byte offset that is known on the way.
    pub offset: Option<usize>,
}

/// A key that cannot stand where it does.
pub(super) struct BadKey {
    pub problem: Problem,
    pub offset: Option<usize>,
}

impl<'a> Node<'a> {
    pub fn entries(&self) -> &[Entry<'a>] {
        match &self.content {
            Content::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    pub fn child(&self, step: &str) -> Option<&Self> {
        match &self.content {
            // The reader passes over the empty items of a list, so they have no index.
            Content::List(items) => {
                items.iter().filter(|item| !item.is_null()).nth(step.parse().ok()?)
            }
            _ => self.entries().iter().find(|(key, _)| key == step).map(|(_, value)| value),
        }
    }

    pub fn route_to(&self, target: &Node) -> Option<Route> {
        if std::ptr::addr_eq(self, target) {
            return Some(Route { keys: String::new(), offset: self.offset });
        }
        if let Content::List(items) = &self.content {
            for (index, item) in items.iter().enumerate() {
                if let Some(rest) = item.route_to(target) {
                    return Some(self.route_through(&format!("[{index}]"), rest));
                }
            }
        }
        for (key, value) in self.entries() {
            if let Some(rest) = value.route_to(target) {
                return Some(self.route_through(&format!(".{key}"), rest));
            }
        }
        None
    }

    fn route_through(&self, step: &str, rest: Route) -> Route {
        Route { keys: format!("{step}{}", rest.keys), offset: rest.offset.or(self.offset) }
    }

    /// Refuses repeated keys and applies YAML's `<<` merges, at every depth.
    pub fn settle_keys(&mut self) -> Result<(), BadKey> {
        match &mut self.content {
            Content::List(items) => {
                for item in items {
                    item.settle_keys()?;
                }
            }
            Content::Map(entries) => {
                for (_, value) in entries.iter_mut() {
                    value.settle_keys()?;
                }
                refuse_repeats(entries)?;
                apply_merge(entries)?;
            }
            Content::Null | Content::Text(_) | Content::Typed(_) => {}
        }
        Ok(())
    }
}

fn refuse_repeats(entries: &[Entry]) -> Result<(), BadKey> {
    let mut sorted: Vec<&Entry> = entries.iter().collect();
    sorted.sort_by_key(|(key, _)| key);
    for [(previous_key, _), (key, value)] in sorted.array_windows() {
        if key == previous_key {
            let cause = format!("the key `{key}` is given twice");
            let problem = Problem::new(cause, "Remove one, or join the two.");
            return Err(BadKey { problem, offset: value.offset });
        }
    }
    Ok(())
}

/// Replaces the `<<` entry by the entries that it inherits. A key that is there already wins.
fn apply_merge(entries: &mut Vec<Entry>) -> Result<(), BadKey> {
    let Some(index) = entries.iter().position(|(key, _)| key == "<<") else { return Ok(()) };
    let (_, merged) = entries.remove(index);
    let offset = merged.offset;
    let sources = match merged.content {
        Content::List(sources) => sources,
        _ => vec![merged],
    };

    let mut present: HashSet<_> = entries.iter().map(|(key, _)| key.clone()).collect();
    for source in sources {
        let Content::Map(inherited) = source.content else {
            let problem = Problem::new("`<<` can only merge a mapping", "Write `<<: *anchor`.");
            return Err(BadKey { problem, offset });
        };
        for (key, value) in inherited {
            if present.insert(key.clone()) {
                entries.push((key, value));
            }
        }
    }
    Ok(())
}
