//! Compares a settings file with the shape that its agent demands.

use serde_json::Value;

use super::health::Flaw;

#[derive(Clone, Copy)]
pub struct Expected {
    /// What the value should be, in words that complete "must be …".
    pub words: &'static str,
    pub fits: fn(&Value) -> bool,
}

pub const TEXT: Expected = Expected { words: "a string", fits: Value::is_string };
pub const SWITCH: Expected = Expected { words: "true or false", fits: Value::is_boolean };
pub const NUMBER: Expected = Expected { words: "a number", fits: Value::is_number };
pub const LIST: Expected = Expected { words: "a list", fits: Value::is_array };
pub const OBJECT: Expected = Expected { words: "an object", fits: Value::is_object };
pub const TIMEOUT: Expected = Expected {
    words: "a number above 0",
    fits: |value| value.as_f64().is_some_and(|seconds| seconds > 0.0),
};

/// A place in a settings file, which may hold nothing.
#[derive(Clone)]
pub struct Node<'a> {
    key: String,
    pub value: Option<&'a Value>,
}

impl<'a> Node<'a> {
    pub fn root(settings: &'a Value) -> Self {
        Self { key: String::new(), value: Some(settings) }
    }

    pub fn get(&self, name: &str) -> Self {
        let dot = if self.key.is_empty() { "" } else { "." };
        let value = self.value.and_then(|value| value.get(name));
        Self { key: format!("{}{dot}{name}", self.key), value }
    }

    pub fn members(&self) -> impl Iterator<Item = (&'a str, Self)> {
        let names = self.value.and_then(Value::as_object).into_iter().flat_map(|map| map.keys());
        names.map(|name| (name.as_str(), self.get(name)))
    }

    pub fn items(&self) -> impl Iterator<Item = Self> {
        let items = self.value.and_then(Value::as_array).into_iter().flatten().enumerate();
        items.map(|(index, item)| Self { key: format!("{}[{index}]", self.key), value: Some(item) })
    }

    pub fn text(&self) -> Option<&'a str> {
        self.value?.as_str()
    }

    /// Treats `null` as an absent value, as some agents do.
    pub fn unless_null(self) -> Self {
        Self { value: self.value.filter(|value| !value.is_null()), ..self }
    }
}

pub struct Inspection {
    pub flaws: Vec<Flaw>,
    /// Whether the flaws found from now on make the agent drop our hooks.
    pub fatal: bool,
}

impl Inspection {
    pub fn new() -> Self {
        Self { flaws: Vec::new(), fatal: true }
    }

    /// Records a flaw unless the node is present and fits `expected`. Returns whether it fits.
    pub fn require(&mut self, node: &Node, expected: Expected) -> bool {
        let fits = node.value.is_some_and(expected.fits);
        if !fits {
            let key = node.key.clone();
            self.flaws.push(Flaw { key, expected: expected.words, fatal: self.fatal });
        }
        fits
    }

    pub fn allow(&mut self, node: &Node, expected: Expected) {
        if node.value.is_some() {
            self.require(node, expected);
        }
    }

    /// The objects in an optional list. Any other item, or a value that is not a list, is recorded
    /// as a flaw.
    pub fn objects_in<'a>(&mut self, list: &Node<'a>) -> Vec<Node<'a>> {
        self.allow(list, LIST);
        list.items().filter(|item| self.require(item, OBJECT)).collect()
    }
}
