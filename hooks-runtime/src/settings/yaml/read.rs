//! Reads `startup-config.yaml`.

use std::mem;
use std::path::Path;

use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::patterns::globs::Globs;
use crate::settings::config::Config;
use crate::settings::document::{self, Document};
use crate::settings::file::{ConfigFile, SECTIONS, SourceKind, StoreKind, Tier1Entry, Tier2Entry};
use crate::settings::resolve::resolve;
use crate::settings::rule::{Rule, RuleSource, Tier};
use crate::settings::unique_names::UniqueNames;

/// The whole of a `startup-config.yaml`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Parsed {
    pub store: StoreKind,
    pub database: Option<String>,
    /// The settings in the file. With `store: sqlite` they have no effect, as the database holds
    /// the settings.
    pub config: Config,
    pub warnings: Vec<Problem>,
}

/// Reads `text`, already decoded, as a config file. `path` only names it in messages.
pub fn parse(path: &Path, text: &str) -> Result<Parsed> {
    document::read_yaml(path, text, from_document)
}

fn from_document(document: &Document) -> Result<Parsed> {
    let mut file: ConfigFile = document.read()?;
    let store = store_kind(document, file.store.as_deref())?;
    if store == StoreKind::Sqlite {
        warn_of_unused_sections(document);
    }
    let database = file.database.take().filter(|name| !name.trim().is_empty());

    let mut reader = RuleReader { document, names: UniqueNames::default() };
    let mut tier1 = Vec::new();
    for (index, entry) in mem::take(&mut file.tiers.tier1).into_iter().enumerate() {
        tier1.push(reader.tier1(index, entry)?);
    }
    let mut tier2 = Vec::new();
    for (index, entry) in mem::take(&mut file.tiers.tier2).into_iter().enumerate() {
        tier2.push(reader.tier2(index, entry)?);
    }

    let config = Config { tier1, tier2, ..resolve(document, file)? };
    Ok(Parsed { store, database, config, warnings: document.take_warnings() })
}

fn store_kind(document: &Document, name: Option<&str>) -> Result<StoreKind> {
    let cause = match name.map(|name| name.trim().to_lowercase()).as_deref() {
        None | Some("yaml") => return Ok(StoreKind::Yaml),
        Some("sqlite") => return Ok(StoreKind::Sqlite),
        Some(name) if name.starts_with("postgres") => "PostgreSQL is not supported".to_owned(),
        Some(name) => format!("there is no store `{}`", text::head(name, 40)),
    };
    Err(document.problem(&["store"], &cause, "Use `yaml` or `sqlite`."))
}

fn warn_of_unused_sections(document: &Document) {
    for key in document.keys() {
        if key == "tiers" || key == "checks" || SECTIONS.contains(&key) {
            let next_step = "Remove it, and use `ghost-runtime rule`, `check` or `config` instead.";
            document.warn(|| document.problem(&[key], "no effect with `store: sqlite`", next_step));
        }
    }
}

struct RuleReader<'a> {
    document: &'a Document<'a>,
    names: UniqueNames,
}

impl RuleReader<'_> {
    fn tier1(&mut self, index: usize, entry: Tier1Entry) -> Result<Rule> {
        let at = ["tiers", "tier1", &index.to_string()];
        let source = self.source(&at, entry.kind, entry.source.or(entry.path))?;
        let name = self.names.claim_for_entry(self.document, &at, "rule", &entry.name)?;
        Ok(Rule { description: entry.description, ..Rule::new(name, source) })
    }

    fn tier2(&mut self, index: usize, entry: Tier2Entry) -> Result<Rule> {
        let at = ["tiers", "tier2", &index.to_string()];
        let kind = if entry.kind.is_some() { self.tier2_kind(&at) } else { None };
        let source = self.source(&at, kind, entry.source.or(entry.path))?;
        let name = self.names.claim_for_entry(self.document, &at, "rule", &entry.name)?;

        let mut triggers = entry.triggers;
        triggers.retain(|trigger| !trigger.trim().is_empty());
        Ok(Rule {
            tier: Tier::Two,
            description: entry.description,
            triggers,
            paths: self.valid_globs(&at, entry.paths),
            ..Rule::new(name, source)
        })
    }

    /// A stored config may hold any `type` here and must still load, so a wrong one is only a warning.
    fn tier2_kind(&self, at: &[&str]) -> Option<SourceKind> {
        match self.document.read_at(&[at, &["type"]].concat()) {
            Ok(kind) => Some(kind),
            Err(problem) => {
                self.document.warn(|| problem);
                None
            }
        }
    }

    fn valid_globs(&self, at: &[&str], globs: Vec<String>) -> Vec<String> {
        let mut valid = Vec::new();
        for glob in globs {
            match Globs::new(&[&glob]) {
                Ok(_) => valid.push(glob),
                Err(fault) => {
                    let cause = format!("{fault}, so it is ignored");
                    let next_step = "Write it like `src/**/*.rs`.";
                    self.document.warn(|| self.document.problem(at, &cause, next_step));
                }
            }
        }
        valid
    }

    fn source(
        &self,
        at: &[&str],
        kind: Option<SourceKind>,
        source: Option<String>,
    ) -> Result<RuleSource> {
        let source = source.filter(|source| !source.trim().is_empty());
        match (kind.unwrap_or(SourceKind::File), source) {
            (SourceKind::Checks, _) => Ok(RuleSource::Checks),
            (SourceKind::Backlog, _) => Ok(RuleSource::Backlog),
            (SourceKind::File | SourceKind::Static, Some(file)) => Ok(RuleSource::File(file)),
            (SourceKind::Generated, Some(command)) => Ok(RuleSource::Generated(command)),
            (_, None) => {
                Err(self.document.missing_key(at, "source", "Name the file that holds the rule."))
            }
        }
    }
}
