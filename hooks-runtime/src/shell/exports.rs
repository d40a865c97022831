//! The variables that a script puts into the environment of its commands.
//!
//! They are kept as one history, and each command notes its moment in that. A copy for each command
//! would take quadratic time.

use std::collections::BTreeMap;
use std::sync::Arc;

/// A variable that is not set has none.
type Value = Option<Arc<str>>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Exports {
    /// Each variable's values, with the moments from which they hold.
    history: BTreeMap<String, Vec<(usize, Value)>>,
    now: usize,
    /// Each change that still stands, with the value before it.
    standing: Vec<(String, Value)>,
}

/// The changes that are made after this can be taken back.
pub(super) struct Scope(usize);

impl Exports {
    pub fn now(&self) -> usize {
        self.now
    }

    pub fn value_at(&self, name: &str, moment: usize) -> Option<&str> {
        let values = self.history.get(name)?;
        let count = values.partition_point(|(since, _)| *since <= moment);
        values[..count].last()?.1.as_deref()
    }

    pub fn set(&mut self, name: &str, value: Option<&str>) {
        let last = self.history.get(name).and_then(|values| values.last());
        self.standing.push((name.to_owned(), last.and_then(|(_, value)| value.clone())));
        self.record(name.to_owned(), value.map(Arc::from));
    }

    pub fn open_scope(&self) -> Scope {
        Scope(self.standing.len())
    }

    pub fn close_scope(&mut self, Scope(start): Scope) {
        for (name, earlier) in self.standing.split_off(start).into_iter().rev() {
            self.record(name, earlier);
        }
    }

    fn record(&mut self, name: String, value: Value) {
        self.now += 1;
        self.history.entry(name).or_default().push((self.now, value));
    }
}
