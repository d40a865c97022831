//! Session start: reads the store once, runs the checks, and compiles the manifest.

use super::manifest::{
    LOADED, LoadedRule, Manifest, RuleFile, TIER2, Tier2Rule, generated_rule_name,
};
use super::reload;
use crate::base::problem::{Problem, Result};
use crate::base::{files, text};
use crate::checks::{Runner, Status};
use crate::guards::set::GuardSet;
use crate::project::install_record::InstallRecord;
use crate::project::rule_files::body;
use crate::project::rule_files::search::Tree;
use crate::protocol::event::StartReason;
use crate::rules::imports::{ImportedRule, Imports};
use crate::rules::selection::Selection;
use crate::rules::sources::Sources;
use crate::session::MANIFEST;
use crate::session::context::HookContext;
use crate::settings::store::{self, Loaded, Store};
use crate::settings::{RuleSource, backlog};

/// The room in the start message for the rules on request.
const ON_REQUEST_BYTES: usize = 3_000;
/// The starter check for uncommitted work ends its message with this. It is left out once the session
/// has changed files itself, or the agent would take its own work for a stranger's.
const DOUBT_OF_OWNER: &str = ", which may be someone else's";

/// Builds the manifest from the store. A store that cannot be loaded gives a manifest with every
/// gate off; only a failed write is an error.
pub fn compile(
    context: &HookContext<'_>,
    runner: &Runner<'_>,
    reason: StartReason,
    has_worked: bool,
) -> Result<Manifest> {
    let store = store::open(context.environment, context.project);
    let database = store.as_ref().ok().and_then(|store| store.database());
    let store_stamp = reload::store_stamp(context, database.as_deref());
    let loaded = store.and_then(|store| Ok((store.load()?, store)));
    let guards = GuardSet::renew(context, loaded.as_ref().ok().map(|(loaded, _)| loaded))?;
    let still_on = if guards.is_empty() { "" } else { ", apart from the guards that last loaded" };
    let mut manifest = match loaded {
        Ok((loaded, store)) => from_store(context, runner, store.as_ref(), loaded, has_worked)?,
        Err(problem) => Manifest {
            failed: true,
            warnings: vec![format!("{problem} Until then every gate is off{still_on}.")],
            ..Manifest::default()
        },
    };
    manifest.store_stamp = store_stamp;
    // Each order to read would fail or put a question to the user.
    manifest.gates.deliver_rules |= context.capabilities.reads_only_below_launch
        && context.launch().folder != context.project.root;
    manifest.watches_files = guards.has("edit") || guards.has("text") || manifest.tier2.has_globs();
    manifest.session_id = context.session.ledger.session().to_owned();
    if reason == StartReason::New || !context.session.path(MANIFEST).exists() {
        manifest.warnings.extend(record_warning(context));
    }
    Ok(manifest)
}

fn from_store(
    context: &HookContext<'_>,
    runner: &Runner<'_>,
    store: &dyn Store,
    Loaded { config, warnings }: Loaded,
    has_worked: bool,
) -> Result<Manifest> {
    let (environment, project) = (context.environment, context.project);
    let import = || Imports::read(&Tree::new(environment, project), &config.import);
    // In a large repository the search for rules and the usual check each wait for git.
    let (mut checks, mut imports) = std::thread::scope(|scope| {
        let search = (!config.import.is_empty()).then(|| scope.spawn(import));
        let checks = runner.check_all(&config.checks, config.parallel_checks);
        (checks, search.and_then(|thread| thread.join().ok()).unwrap_or_default())
    });
    let selection = Selection::of(context, &config, &mut imports);
    for check in checks.iter_mut().filter(|_| has_worked) {
        check.detail = check.detail.replace(DOUBT_OF_OWNER, "");
    }
    let mut manifest = Manifest {
        warnings: warnings.iter().chain(&imports.problems).map(Problem::to_string).collect(),
        imported: imports.rules.iter().map(|rule| rule.name.clone() + "\n").collect(),
        on_request: offer(context, &selection.on_request)?,
        protected_files: context.protected_files().paths(Some(store), &config),
        config_digest: config.digest(),
        database: store.database(),
        ..Manifest::default()
    };
    let skipped = checks.iter().filter(|check| check.status == Status::Skip);
    manifest
        .warnings
        .extend(skipped.map(|check| format!("check `{}` was {}.", check.name, check.detail)));

    add_rules(context, selection, Sources::new(context, runner, store, &checks), &mut manifest)?;
    Ok(Manifest {
        checks,
        gates: config.gates,
        edits: config.edits,
        rule_zero: config.rule_zero,
        cross_check: config.cross_check,
        stop: config.stop,
        proofs: config.proofs,
        ..manifest
    })
}

fn add_rules(
    context: &HookContext<'_>,
    selection: Selection,
    mut sources: Sources<'_>,
    manifest: &mut Manifest,
) -> Result<()> {
    for (position, rule) in selection.tier1.iter().enumerate() {
        match sources.resolve(rule, 1, position) {
            Ok((_, Some(text)))
                if rule.source == RuleSource::Backlog && backlog::is_empty(&text) => {}
            Ok((file, text)) => {
                text.map_or(Ok(()), |text| files::write_private(&file.path, text.as_bytes()))?;
                manifest.tier1.push(file);
            }
            Err(problem) => manifest.warnings.push(problem.to_string()),
        }
    }
    let written = manifest.tier1.iter().filter(|rule| !rule.is_regenerated).map(|rule| &rule.path);
    let paths = written.chain(selection.loaded_at_start.iter().map(|(_, path)| path));
    let conflicts = paths.filter_map(|it| body::conflict_in(it));
    manifest.warnings.extend(conflicts.map(|problem| problem.to_string()));
    let mut tier2 = Vec::new();
    for (position, triggered) in selection.tier2.iter().enumerate() {
        match sources.resolve(&triggered.rule, 2, position) {
            Ok((file, text)) => {
                manifest.tier2.push(&file, &triggered.triggers, &triggered.paths);
                tier2.push(Tier2Rule { file, text });
            }
            Err(problem) => manifest.warnings.push(problem.to_string()),
        }
    }
    if !tier2.is_empty() {
        context.session.save(TIER2, &tier2)?;
    }
    for (name, globs) in selection.loaded_on_read {
        manifest.loaded_on_read.push(&RuleFile { name, ..RuleFile::default() }, &[], &globs);
    }
    let loaded = selection.loaded_at_start.into_iter().map(|(name, path)| {
        LoadedRule::as_it_is_now(RuleFile {
            name,
            path: files::canonical(&path),
            ..RuleFile::default()
        })
    });
    let loaded = Vec::from_iter(loaded);
    manifest.has_loaded_rules = !loaded.is_empty();
    if loaded.is_empty() { Ok(()) } else { context.session.save(LOADED, &loaded) }
}

/// One line for each rule, after a line break. What does not fit goes to a file, which the last line names.
fn offer(context: &HookContext<'_>, rules: &[ImportedRule]) -> Result<String> {
    let (mut shown, mut rest) = (String::new(), String::new());
    for rule in rules {
        let list = if shown.len() < ON_REQUEST_BYTES { &mut shown } else { &mut rest };
        list.extend(["\n  ", &text::printable(&rule.name), ": ", &rule.description]);
    }
    if !rest.is_empty() {
        let path = context.session.path(&generated_rule_name(2, 0, "more-rules-on-request"));
        files::write_private(&path, rest.as_bytes())?;
        shown += &format!("\n  {}: a list of {} more", path.display(), rest.matches('\n').count());
    }
    Ok(shown)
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
