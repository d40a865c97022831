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
    /// Each variable's values, from the oldest to the newest.
    history: BTreeMap<String, Vec<Period>>,
    /// The present moment, which is the number of changes so far.
    now: usize,
    /// The changes that have not been taken back.
    standing: Vec<Change>,
}

/// A variable has this value from the moment `since` until its next period.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Period {
    since: usize,
    value: Value,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Change {
    name: String,
    value_before: Value,
}

/// The changes that are made after this can be taken back.
pub(super) struct Scope {
    changes_before: usize,
}

impl Exports {
    pub fn now(&self) -> usize {
        self.now
    }

    pub fn value_at(&self, name: &str, moment: usize) -> Option<&str> {
        let periods = self.history.get(name)?;
        let begun = periods.partition_point(|period| period.since <= moment);
        periods[..begun].last()?.value.as_deref()
    }

    pub fn set(&mut self, name: &str, value: Option<&str>) {
        let latest = self.history.get(name).and_then(|periods| periods.last());
        let value_before = latest.and_then(|period| period.value.clone());
        self.standing.push(Change { name: name.to_owned(), value_before });
        self.record(name.to_owned(), value.map(Arc::from));
    }

    pub fn open_scope(&self) -> Scope {
        Scope { changes_before: self.standing.len() }
    }

    pub fn close_scope(&mut self, scope: Scope) {
        for change in self.standing.split_off(scope.changes_before).into_iter().rev() {
            self.record(change.name, change.value_before);
        }
    }

    fn record(&mut self, name: String, value: Value) {
        self.now += 1;
        self.history.entry(name).or_default().push(Period { since: self.now, value });
    }
}
