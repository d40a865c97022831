//! `startup-config.yaml` as it is written. The doc comments on these types become the descriptions
//! in the JSON Schema.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::check::Check;
use super::check::written::{self, CheckEntry, ProofEntry};
use super::config::{Edits, Gates, Stop};
use super::document::parse_whole;
use super::guard::{GUARDS, Guard};
use crate::base::problem::Result;

pub(super) const PROOFS: &str = "proofs";
pub(super) const UNDO: &str = "undo";
/// The one key of `tiers` that a database keeps as a setting, since the others are its rules.
pub const IMPORT: &str = "tiers.import";
/// The top-level keys whose settings a database keeps as dotted keys.
pub(super) const SECTIONS: [&str; 9] =
    [PROOFS, GUARDS, UNDO, "startup", "gates", "edits", "rule_zero", "cross_check", "stop"];

/// What ghost-setup's hooks do in this project. Apart from undo, a feature is off unless a key turns it on.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(title = "startup-config.yaml")]
pub(super) struct ConfigFile {
    /// Where rules, checks and settings are kept: in this file, or in `database`.
    #[schemars(with = "StoreKind")]
    pub store: Option<String>,
    /// The SQLite file, relative to the project's root. AGENT_DB_PATH overrides it.
    pub database: Option<String>,
    pub startup: Startup,
    pub tiers: Tiers,
    /// Commands run at session start. A `tiers.tier1` entry of type `checks` reports them.
    #[serde(deserialize_with = "written::startup_checks")]
    #[schemars(with = "Vec<CheckEntry>")]
    pub checks: Vec<Check>,
    /// Commands that must have passed on the current files before the agent finishes, such as the tests.
    #[serde(deserialize_with = "written::proofs")]
    #[schemars(with = "Vec<ProofEntry>")]
    pub proofs: Vec<Check>,
    /// Hard rules, which are enforced on every tool call.
    // Each is read on its own later, so that a fault in one spares the others.
    #[schemars(with = "Vec<Guard>")]
    pub guards: Vec<IgnoredAny>,
    /// Keep copies of uncommitted work, ask before a command destroys it, and report any loss.
    #[schemars(with = "bool", extend("default" = true))]
    pub undo: Option<bool>,
    pub gates: Gates,
    pub edits: Edits,
    pub rule_zero: RuleZero,
    pub cross_check: CrossCheck,
    pub stop: Stop,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StoreKind {
    #[default]
    Yaml,
    Sqlite,
}

/// How a session starts.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Startup {
    /// Run the checks in parallel instead of one after another.
    pub parallel_checks: bool,
}

/// The rules that the agent must read.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Tiers {
    /// Files, folders or globs of the rules that the team wrote for any agent, such as `**/AGENTS.md`
    /// or `.cursor/rules`. An entry that begins with `!` leaves files out.
    pub import: Vec<String>,
    /// Rules that are read at the start of every session.
    pub tier1: Vec<Tier1Entry>,
    /// Rules on demand, which are read when a tool call first needs them.
    pub tier2: Vec<Tier2Entry>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Tier1Entry {
    /// The rule's name in messages.
    pub name: String,
    /// A file relative to the project's root, or the command of a `generated` rule.
    pub source: Option<String>,
    /// Another name for `source`.
    pub path: Option<String>,
    /// Where the text comes from. Without it, `source` is a file.
    #[serde(rename = "type")]
    pub kind: Option<SourceKind>,
    /// A note for people.
    #[serde(default)]
    pub description: String,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum SourceKind {
    /// The file `source`.
    File,
    /// Another name for `file`.
    Static,
    /// What the command `source` prints.
    Generated,
    /// The report of the startup checks.
    Checks,
    /// Active tasks and the last handoff.
    Backlog,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Tier2Entry {
    /// The rule's name in messages.
    pub name: String,
    /// A file relative to the project's root, or the command of a `generated` rule.
    pub source: Option<String>,
    /// Another name for `source`.
    pub path: Option<String>,
    /// Where the text comes from. Without it, `source` is a file.
    #[serde(rename = "type")]
    #[schemars(with = "Option<SourceKind>")]
    pub kind: Option<IgnoredAny>,
    /// Whole words, in any case, that trigger this rule when a tool call contains one.
    #[serde(default)]
    pub triggers: Vec<String>,
    /// Globs, relative to the project's root. Editing a matching file triggers this rule.
    #[serde(default)]
    pub paths: Vec<String>,
    /// A note for people.
    #[serde(default)]
    pub description: String,
}

/// Advice after an edit whose content seems to belong in another file.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct RuleZero {
    /// Globs beside the edited file, each with its keywords; or a list of project paths.
    pub consolidated_files: Option<MapOr<Ordered<Vec<String>>, Vec<ConsolidatedPath>>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct ConsolidatedPath {
    /// A path or glob, relative to the project's root.
    pub path: String,
    /// Words that mark content as belonging in this file.
    #[serde(default)]
    pub keywords: Vec<String>,
}

/// Counts that are measured once a session and compared with the expected numbers.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct CrossCheck {
    /// Each count by name: its own command and number, or a bare number for `verify_command`.
    pub expected_counts: Ordered<MapOr<Count, WholeNumber>>,
    /// Measures the counts that have no command of their own.
    pub verify_command: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(super) struct Count {
    /// Prints one whole number.
    pub command: Option<String>,
    /// The number that it should print.
    pub expected: i64,
    /// If the count is wrong, run `heal_command` once and measure again.
    #[serde(default)]
    pub auto_heal: bool,
    /// A command that repairs a wrong count.
    pub heal_command: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "i64", inline)]
pub(super) struct WholeNumber(pub i64);

impl TryFrom<String> for WholeNumber {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse_whole(&text)
            .map(Self)
            .ok_or_else(|| format!("expected a whole number, found `{text}`"))
    }
}

/// A value with two forms, one of which is keys with values.
#[derive(Debug, JsonSchema)]
#[schemars(untagged, inline)]
pub enum MapOr<M, O> {
    Map(M),
    Other(O),
}

impl<'de, M: DeserializeOwned, O: DeserializeOwned> Deserialize<'de> for MapOr<M, O> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Forms<M, O>(PhantomData<(M, O)>);

        impl<'de, M: DeserializeOwned, O: DeserializeOwned> Visitor<'de> for Forms<M, O> {
            type Value = MapOr<M, O>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("keys with values")
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                map: D,
            ) -> Result<Self::Value, D::Error> {
                M::deserialize(map).map(MapOr::Map)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                O::deserialize(SeqAccessDeserializer::new(list)).map(MapOr::Other)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                O::deserialize(StrDeserializer::new(text)).map(MapOr::Other)
            }
        }

        deserializer.deserialize_newtype_struct("MapOr", Forms(PhantomData))
    }
}

/// Named values, in the order written.
#[derive(Debug, JsonSchema)]
#[schemars(with = "BTreeMap<String, T>", inline, bound = "T: JsonSchema")]
pub(super) struct Ordered<T>(pub Vec<(String, T)>);

impl<T> Default for Ordered<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Ordered<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Ordered<T> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("keys with values")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
