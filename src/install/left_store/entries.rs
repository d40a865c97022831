//! A store as named entries with fields, so that two stores can be compared.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use ghost_runtime::base::text::{printable, short_digest, shortened};
use ghost_runtime::settings::{Config, Contents, RuleSource, keys};
use serde_json::{Map, Value, json};

const MOST_NAME_CHARS: usize = 80;

pub type Fields = Map<String, Value>;
pub type Entries = BTreeMap<Key, Fields>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Rule,
    Check,
    Setting,
    Task,
    Handoff,
}

/// A task goes by its text, since two branches can give one id to different tasks.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub kind: Kind,
    name: String,
    /// Counts the entries of one name, from 1.
    occurrence: usize,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Rule => "rule",
            Self::Check => "check",
            Self::Setting => "setting",
            Self::Task => "task",
            Self::Handoff => "handoff",
        }
    }

    /// The fields that come out differently when someone adds the same entry to the other store.
    pub fn incidental_fields(self) -> &'static [&'static str] {
        match self {
            Self::Rule => &["category"],
            Self::Check | Self::Setting => &[],
            Self::Task => &["id", "created", "completed_at"],
            Self::Handoff => &["date", "session_id", "saved_at", "prompt_count"],
        }
    }
}

impl Key {
    pub fn of_rule(name: &str) -> Self {
        Self { kind: Kind::Rule, name: name.to_owned(), occurrence: 1 }
    }

    pub fn digest(&self) -> String {
        short_digest(json!([self.kind.noun(), self.name, self.occurrence]).to_string())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = shortened(&printable(&self.name), MOST_NAME_CHARS);
        write!(formatter, "{} `{name}`", self.kind.noun())?;
        if self.occurrence > 1 {
            write!(formatter, " ({})", self.occurrence)?;
        }
        Ok(())
    }
}

pub fn digest_of(fields: &Fields) -> String {
    short_digest(json!(fields).to_string())
}

pub fn is_disabled(fields: &Fields) -> bool {
    fields.get("active") == Some(&Value::Bool(false))
}

/// Whether this is the infrastructure report or the backlog, which a database has without a row.
pub fn is_built_in_rule(fields: &Fields) -> bool {
    let Some(type_name) = fields.get("type") else { return false };
    type_name == RuleSource::Checks.type_name() || type_name == RuleSource::Backlog.type_name()
}

/// Install records hold digests of these entries, so their form must not change.
pub fn entries_of(contents: &Contents) -> Entries {
    let mut entries = Entries::new();
    let mut counts = HashMap::new();
    for (kind, name, record) in records_of(contents) {
        let Value::Object(mut fields) = record else { continue };
        // An empty field is left out, so that one which a later version adds changes no digest.
        fields.retain(|_, value| !(value.is_null() || *value == "" || is_empty_list(kind, value)));
        let occurrence = counts.entry((kind, name)).or_insert(0);
        *occurrence += 1;
        entries.insert(Key { kind, name: name.to_owned(), occurrence: *occurrence }, fields);
    }
    entries
}

/// The kind, name and JSON of each thing in the store. A setting at its default is left out.
fn records_of(contents: &Contents) -> Vec<(Kind, &str, Value)> {
    let mut records = Vec::new();
    for rule in &contents.rules {
        let mut record = json!(rule);
        record["content"] = rule.written_content().replace("\r\n", "\n").trim_end().into();
        records.push((Kind::Rule, rule.name.as_str(), record));
    }
    for check in &contents.checks {
        let mut record = json!(check);
        record["active"] = check.active.into();
        records.push((Kind::Check, &check.name, record));
    }

    let defaults = keys::flatten(&Config::default());
    for (key, value) in &contents.settings {
        if defaults.get(key) != Some(value) {
            records.push((Kind::Setting, key, json!({"value": value})));
        }
    }

    // A database lists its tasks by their numbers.
    let mut tasks: Vec<_> = contents.tasks.iter().collect();
    tasks.sort_by_key(|task| task.number().unwrap_or(i64::MAX));
    for task in tasks {
        records.push((Kind::Task, &task.item, json!(task)));
    }
    for handoff in contents.handoffs.iter().rev() {
        records.push((Kind::Handoff, handoff.topic.as_deref().unwrap_or(""), json!(handoff)));
    }
    records
}

fn is_empty_list(kind: Kind, value: &Value) -> bool {
    kind != Kind::Setting && value.as_array().is_some_and(Vec::is_empty)
}
