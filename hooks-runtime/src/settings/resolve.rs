//! Turns settings as they are written, in either store, into a `Config`.

use super::check::{Check, ExpectedCount};
use super::config::{Config, ConsolidatedFiles};
use super::document::Document;
use super::file::{ConfigFile, Count, CrossCheck, MapOr, PROOFS, RuleZero};
use super::guard;
use super::timeout::Timeout;
use super::unique_names::UniqueNames;
use crate::base::problem::Result;
use crate::patterns::globs::Globs;

/// The config that `file` describes, without its rules, which each store reads in its own way. Warnings go to
/// the `document` from which the file was read.
pub(super) fn resolve(document: &Document, file: ConfigFile) -> Result<Config> {
    let proofs = proofs(document, file.proofs)?;
    let cross_check = expected_counts(document, file.cross_check)?;
    let guards = guard::read_all(document, file.guards.len(), &proofs);

    for (index, check) in file.checks.iter().enumerate() {
        Timeout::verify(check.timeout.as_ref(), document, &["checks"], index);
    }
    for (index, step) in file.stop.shutdown_steps.iter().enumerate() {
        Timeout::verify(step.timeout.as_ref(), document, &["stop", "shutdown_steps"], index);
    }

    let mut gates = file.gates;
    gates.keyword_scan_fields = split_at_commas(&gates.keyword_scan_fields);

    Ok(Config {
        parallel_checks: file.startup.parallel_checks,
        tier1: Vec::new(),
        tier2: Vec::new(),
        import: without_blanks(&file.tiers.import),
        checks: file.checks,
        proofs,
        guards,
        is_undo_off: file.undo == Some(false),
        gates,
        edits: file.edits,
        rule_zero: consolidated_files(file.rule_zero),
        cross_check,
        stop: file.stop,
    })
}

/// No field has a comma in its name, so an entry with commas is a list of fields.
fn split_at_commas(fields: &[String]) -> Vec<String> {
    fields.iter().flat_map(|typed| typed.split(',')).map(|field| field.trim().to_owned()).collect()
}

fn without_blanks(entries: &[String]) -> Vec<String> {
    entries.iter().map(|entry| entry.trim().to_owned()).filter(|entry| !entry.is_empty()).collect()
}

fn proofs(document: &Document, mut proofs: Vec<Check>) -> Result<Vec<Check>> {
    let mut names = UniqueNames::default();
    for (index, proof) in proofs.iter_mut().enumerate() {
        let at = [PROOFS, &index.to_string()];
        proof.name = names.claim_for_entry(document, &at, "proof", &proof.name)?;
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
    match section.consolidated_files {
        None => Vec::new(),
        Some(MapOr::Map(globs)) => globs
            .0
            .into_iter()
            .map(|(glob, keywords)| ConsolidatedFiles { glob, from_root: false, keywords })
            .collect(),
        Some(MapOr::Other(paths)) => paths
            .into_iter()
            .map(|entry| ConsolidatedFiles {
                glob: entry.path,
                from_root: true,
                keywords: entry.keywords,
            })
            .collect(),
    }
}

fn expected_counts(document: &Document, section: CrossCheck) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for (name, written) in section.expected_counts.0 {
        let Count { command, expected, auto_heal, heal_command } = match written {
            MapOr::Map(count) => count,
            MapOr::Other(number) => Count { expected: number.0, ..Count::default() },
        };
        let Some(command) = command.or_else(|| section.verify_command.clone()) else {
            return Err(document.problem(
                &["cross_check", "expected_counts", &name],
                "nothing measures this count",
                "Give it a `command`, or set `cross_check.verify_command`.",
            ));
        };
        checks.push(ExpectedCount { expected, auto_heal, heal_command }.as_check(name, command));
    }
    Ok(checks)
}
