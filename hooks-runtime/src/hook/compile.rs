//! Reads the store, runs the startup checks, and compiles the manifest. Also tells when that has to be done again.

use std::path::Path;
use std::thread;

use super::manifest::Manifest;
use crate::base::files::{self, Stamp};
use crate::base::problem::{Problem, Result};
use crate::base::threads::result_of;
use crate::checks::{Outcome, Runner, Status};
use crate::guards::set::GuardSet;
use crate::project::install_record::InstallRecord;
use crate::project::rule_files::search::Tree;
use crate::project::sessions::{SHARED_FOLDER, prepare_shared_folder};
use crate::project::{CONFIG_FILE, STATE_ROOT};
use crate::protocol::event::StartReason;
use crate::protocol::verdict::Verdict;
use crate::rules;
use crate::rules::imports::Imports;
use crate::session::MANIFEST;
use crate::session::context::HookContext;
use crate::session::locked::Unlocked;
use crate::settings::guard::Kind;
use crate::settings::store::{self, Store};
use crate::settings::{Config, Loaded};

/// The starter check for uncommitted work ends its message with this. It is left out once the session
/// has changed files itself, or the agent would take its own work for a stranger's.
const DOUBT_OF_OWNER: &str = ", which may be someone else's";

/// This empty file is there while the last config that loaded has `undo: false`.
pub(super) const UNDO_OFF: &str = "undo-off";

/// A store that cannot be loaded gives a manifest with every gate off. Only a failed write is an error.
pub fn manifest(
    context: &HookContext<'_>,
    unlocked: &Unlocked<'_>,
    reason: StartReason,
    has_worked: bool,
) -> Result<Manifest> {
    let store = store::open(context.environment, context.project);
    let database = store.as_ref().ok().and_then(|store| store.database());
    let store_stamps = store_stamps(context, database.as_deref());
    let loaded = store.and_then(|store| Ok((store.load()?, store)));
    let guards = GuardSet::renew(context, loaded.as_ref().ok().map(|(loaded, _)| loaded))?;
    let mut manifest = match loaded {
        Ok((loaded, store)) => from_store(
            context,
            &Runner::for_hook(unlocked, context.project),
            store.as_ref(),
            loaded,
            has_worked,
        )?,
        Err(problem) => {
            let still_on =
                if guards.is_empty() { "" } else { ", apart from the guards that last loaded" };
            let warnings = vec![format!("{problem} Until then nothing is enforced{still_on}.")];
            Manifest { failed: true, warnings, ..Manifest::default() }
        }
    };
    manifest.is_undo_off = last_loaded_undo_switch(context, &manifest)?;
    manifest.session_id = context.session.id().to_owned();
    manifest.store_stamps = store_stamps;
    manifest.watches_files =
        guards.has(Kind::Edit) || guards.has(Kind::Text) || manifest.rules.tier2.has_globs();
    // Each order to read would fail or put a question to the user.
    if context.capabilities.reads_only_below_launch
        && context.launch().folder != context.project.root
    {
        manifest.rules.gates.deliver_rules = true;
    }
    if reason == StartReason::New || !context.session.path(MANIFEST).exists() {
        manifest.warnings.extend(record_warning(context));
    }
    Ok(manifest)
}

/// A mistake in the config must not start the copies that the user has turned off.
fn last_loaded_undo_switch(context: &HookContext<'_>, manifest: &Manifest) -> Result<bool> {
    let note = context.project.path(STATE_ROOT).join(SHARED_FOLDER).join(UNDO_OFF);
    let was_off = note.exists();
    if manifest.failed {
        return Ok(was_off);
    }
    if manifest.is_undo_off && !was_off {
        prepare_shared_folder(&context.project.path(STATE_ROOT))?;
        files::write_private(&note, b"")?;
    } else if was_off && !manifest.is_undo_off {
        std::fs::remove_file(&note).map_err(|error| Problem::io(&note, "remove it", &error))?;
    }
    Ok(manifest.is_undo_off)
}

fn from_store(
    context: &HookContext<'_>,
    runner: &Runner<'_>,
    store: &dyn Store,
    loaded: Loaded,
    has_worked: bool,
) -> Result<Manifest> {
    let config = loaded.config;
    let (mut checks, mut imports) = check_and_import(context, runner, &config);
    if has_worked {
        for check in &mut checks {
            check.detail = check.detail.replace(DOUBT_OF_OWNER, "");
        }
    }
    let rules = rules::compile::compile(context, runner, store, &config, &mut imports, &checks)?;

    let mut warnings: Vec<_> =
        loaded.warnings.iter().chain(&imports.problems).map(Problem::to_string).collect();
    for check in checks.iter().filter(|check| check.status() == Status::Skip) {
        warnings.push(format!("check `{}` was {}.", check.id, check.detail));
    }
    warnings.extend(rules.problems.iter().map(Problem::to_string));
    Ok(Manifest {
        warnings,
        rules: rules.catalogue,
        checks,
        settings_files: context.own_files().settings_paths(Some(store), &config),
        database: store.database(),
        config_digest: config.digest(),
        is_undo_off: config.is_undo_off,
        edits: config.edits,
        rule_zero: config.rule_zero,
        cross_check: config.cross_check,
        stop: config.stop,
        proofs: config.proofs,
        ..Manifest::default()
    })
}

/// In a large repository the usual check and the search for rules each wait for git, so they run side by side.
fn check_and_import(
    context: &HookContext<'_>,
    runner: &Runner<'_>,
    config: &Config,
) -> (Vec<Outcome>, Imports) {
    if config.import.is_empty() {
        return (runner.check_all(&config.checks, config.parallel_checks), Imports::default());
    }
    let HookContext { environment, project, .. } = *context;
    thread::scope(|scope| {
        let search =
            scope.spawn(|| Imports::read(&Tree::new(environment, project), &config.import));
        let checks = runner.check_all(&config.checks, config.parallel_checks);
        (checks, result_of(search))
    })
}

fn record_warning(context: &HookContext<'_>) -> Option<String> {
    match InstallRecord::load(context.project) {
        Ok(record) => record.filter(InstallRecord::needs_newer_runtime).map(|record| {
            format!(
                "this project needs runtime {}, and this is {}. {} Then run `ghost-setup init`.",
                record.runtime_version,
                crate::VERSION,
                record.how_to_update()
            )
        }),
        Err(problem) => Some(problem.to_string()),
    }
}

/// Whether the config is no longer the one that `manifest` was compiled from. The store is read only when one of its
/// files has changed, which a new task does too. A config that no longer loads is reported once, and the last one
/// that loaded stays in force.
pub fn is_outdated(
    context: &HookContext<'_>,
    manifest: &Manifest,
    verdict: &mut Verdict,
) -> Result<bool> {
    let store_stamps = store_stamps(context, manifest.database.as_deref());
    if store_stamps == manifest.store_stamps || manifest.config_digest.is_empty() {
        return Ok(false);
    }
    let mut warnings = manifest.warnings.clone();
    match store::open(context.environment, context.project).and_then(|store| store.load()) {
        Ok(loaded) if loaded.config.digest() != manifest.config_digest => {
            verdict.tell_user("the config has changed, and the new one applies from now on.");
            return Ok(true);
        }
        // A misspelt key changes nothing, which is just what its author needs to hear.
        Ok(loaded) => {
            for warning in loaded.warnings.iter().map(Problem::to_string) {
                if !manifest.warnings.contains(&warning) {
                    verdict.tell_user(&warning);
                    warnings.push(warning);
                }
            }
        }
        Err(problem) => verdict.warn(format!("{problem} Until then the earlier config applies.")),
    }
    Manifest { store_stamps, warnings, ..manifest.clone() }.save(context.session)?;
    Ok(false)
}

fn store_stamps(context: &HookContext<'_>, database: Option<&Path>) -> [Option<Stamp>; 2] {
    [Stamp::at(&context.project.path(CONFIG_FILE)), database.and_then(Stamp::at)]
}
