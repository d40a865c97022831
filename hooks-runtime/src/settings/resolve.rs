//! Turns a config as written into a `Config`, resolving its alternative spellings.

use std::collections::HashMap;

use super::check::{Check, ExpectedCount};
use super::document::Document;
use super::file::{
    ConfigFile, Count, CrossCheck, MapOr, PROOFS, RuleZero, SourceKind, StoreKind, Tier1Entry,
    Tier2Entry,
};
use super::model::{Config, ConsolidatedFiles, Rule, RuleSource, TriggeredRule};
use super::timeout::Timeout;
use super::{Parsed, guard};
use crate::base::problem::Result;
use crate::base::text;
use crate::patterns::globs::Globs;

pub(super) fn resolve(document: &Document) -> Result<Parsed> {
    let file: ConfigFile = document.read()?;
    let store = store_kind(document, file.store.as_deref())?;
    if store == StoreKind::Sqlite {
        warn_of_unused_sections(document);
    }
    let mut rules = Rules { document, names: UniqueNames::default() };
    let (tier1, tier2) = (file.tiers.tier1.into_iter(), file.tiers.tier2.into_iter());
    let import = file.tiers.import.into_iter();
    let mut config = Config {
        parallel_checks: file.startup.parallel_checks,
        tier1: tier1.enumerate().map(|(at, it)| rules.tier1(at, it)).collect::<Result<_>>()?,
        tier2: tier2.enumerate().map(|(at, it)| rules.tier2(at, it)).collect::<Result<_>>()?,
        import: import.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect(),
        checks: file.checks,
        proofs: proofs(document, file.proofs)?,
        guards: Vec::new(),
        gates: file.gates,
        edits: file.edits,
        rule_zero: consolidated_files(file.rule_zero),
        cross_check: expected_counts(document, file.cross_check)?,
        stop: file.stop,
    };
    config.guards = guard::read_all(document, file.guards.len(), &config.proofs);
    // No field has a comma in its name, so an entry with commas is a list of fields.
    let fields = config.gates.keyword_scan_fields.iter().flat_map(|typed| typed.split(','));
    config.gates.keyword_scan_fields = fields.map(|field| field.trim().to_owned()).collect();
    for (index, check) in config.checks.iter().enumerate() {
        Timeout::verify(check.timeout.as_ref(), document, &["checks"], index);
    }
    for (index, step) in config.stop.shutdown_steps.iter().enumerate() {
        Timeout::verify(step.timeout.as_ref(), document, &["stop", "shutdown_steps"], index);
    }
    let database = file.database.filter(|name| !name.trim().is_empty());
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
    let is_unused =
        |key: &&str| ["tiers", "checks"].contains(key) || super::file::SECTIONS.contains(key);
    for key in document.keys().filter(is_unused) {
        let next_step = "Remove it, and use `ghost-runtime rule`, `check` or `config` instead.";
        document.warn(|| document.problem(&[key], "no effect with `store: sqlite`", next_step));
    }
}

/// Hands out each name once, numbering the repeats.
#[derive(Debug, Default)]
pub struct UniqueNames(HashMap<String, usize>);

impl UniqueNames {
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while let Some(uses) = self.0.get_mut(&name) {
            *uses += 1;
            name = format!("{name}-{uses}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

struct Rules<'a> {
    document: &'a Document<'a>,
    names: UniqueNames,
}

impl Rules<'_> {
    fn tier1(&mut self, index: usize, entry: Tier1Entry) -> Result<Rule> {
        let at = ["tiers", "tier1", &index.to_string()];
        let source = self.source(&at, entry.kind, entry.source.or(entry.path))?;
        Ok(Rule { name: self.name(&at, &entry.name)?, description: entry.description, source })
    }

    fn tier2(&mut self, index: usize, entry: Tier2Entry) -> Result<TriggeredRule> {
        let (document, at) = (self.document, ["tiers", "tier2", &index.to_string()]);
        // A stored config may hold any `type` here and must still load, so a wrong one is only a warning.
        let kind = entry.kind.and_then(|_| {
            let kind = document.read_at(&[&at[..], &["type"]].concat());
            kind.map_err(|problem| document.warn(|| problem)).ok()
        });
        let source = self.source(&at, kind, entry.source.or(entry.path))?;
        let rule =
            Rule { name: self.name(&at, &entry.name)?, description: entry.description, source };
        let (mut triggers, mut paths) = (entry.triggers, entry.paths);
        triggers.retain(|trigger| !trigger.trim().is_empty());
        paths.retain(|path| {
            let Err(fault) = Globs::new(&[path]) else { return true };
            let cause = format!("{fault}, so it is ignored");
            document.warn(|| document.problem(&at, &cause, "Write it like `src/**/*.rs`."));
            false
        });
        Ok(TriggeredRule { rule, triggers, paths })
    }

    fn source(
        &self,
        at: &[&str],
        kind: Option<SourceKind>,
        source: Option<String>,
    ) -> Result<RuleSource> {
        let source = source.filter(|source| !source.trim().is_empty());
        let missing =
            || self.document.missing_key(at, "source", "Name the file that holds the rule.");
        Ok(match kind {
            None | Some(SourceKind::File | SourceKind::Static) => {
                RuleSource::File(source.ok_or_else(missing)?)
            }
            Some(SourceKind::Generated) => RuleSource::Generated(source.ok_or_else(missing)?),
            Some(SourceKind::Checks) => RuleSource::Checks,
            Some(SourceKind::Backlog) => RuleSource::Backlog,
        })
    }

    fn name(&mut self, at: &[&str], wanted: &str) -> Result<String> {
        unique_name(self.document, &mut self.names, at, "rule", wanted)
    }
}

fn unique_name(
    document: &Document,
    names: &mut UniqueNames,
    at: &[&str],
    noun: &str,
    wanted: &str,
) -> Result<String> {
    let wanted = text::printable(wanted);
    if wanted.is_empty() {
        return Err(document.problem(at, "the `name` is empty", &format!("Name the {noun}.")));
    }
    let name = names.claim(&wanted);
    if name != wanted {
        let cause = format!("another {noun} is named `{wanted}`, so this one goes by `{name}`");
        document.warn(|| document.problem(at, &cause, "Rename one of them."));
    }
    Ok(name)
}

fn proofs(document: &Document, mut proofs: Vec<Check>) -> Result<Vec<Check>> {
    let mut names = UniqueNames::default();
    for (index, proof) in proofs.iter_mut().enumerate() {
        let at = [PROOFS, &index.to_string()];
        proof.name = unique_name(document, &mut names, &at, "proof", &proof.name)?;
        // A shell would pass an empty command.
        if proof.command.trim().is_empty() {
            return Err(document.problem(&at, "the `command` is empty", "Say what to run."));
        }
        Timeout::verify(proof.timeout.as_ref(), document, &[PROOFS], index);
        if let Err(fault) = Globs::new(&proof.paths) {
            let cause = format!("{fault}, so the proof depends on every file");
            document.warn(|| document.problem(&at, &cause, "Write it like `src/**/*.rs`."));
            proof.paths.clear();
        }
    }
    Ok(proofs)
}

fn consolidated_files(section: RuleZero) -> Vec<ConsolidatedFiles> {
    let files = |glob, from_root, keywords| ConsolidatedFiles { glob, from_root, keywords };
    match section.consolidated_files {
        None => Vec::new(),
        Some(MapOr::Map(globs)) => {
            globs.0.into_iter().map(|(glob, keywords)| files(glob, false, keywords)).collect()
        }
        Some(MapOr::Other(paths)) => {
            paths.into_iter().map(|entry| files(entry.path, true, entry.keywords)).collect()
        }
    }
}

fn expected_counts(document: &Document, section: CrossCheck) -> Result<Vec<Check>> {
    let resolve = |(name, form): (String, MapOr<Count, super::file::WholeNumber>)| {
        let Count { command, expected, auto_heal, heal_command } = match form {
            MapOr::Map(count) => count,
            MapOr::Other(number) => Count { expected: number.0, ..Count::default() },
        };
        let command = command.or_else(|| section.verify_command.clone()).ok_or_else(|| {
            document.problem(
                &["cross_check", "expected_counts", &name],
                "nothing measures this count",
                "Give it a `command`, or set `cross_check.verify_command`.",
            )
        })?;
        Ok(ExpectedCount { expected, auto_heal, heal_command }.as_check(name, command))
    };
    section.expected_counts.0.into_iter().map(resolve).collect()
}
