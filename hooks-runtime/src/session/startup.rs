//! Session start: reads the store once, runs the checks, and compiles the manifest.

use std::collections::HashMap;
use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::context::HookContext;
use super::guards::GuardSet;
use super::manifest::{Manifest, RuleFile, TIER2, Tier2Rule, generated_rule_name};
use super::{MANIFEST, reload};
use crate::base::problem::{Problem, Result};
use crate::base::{clock, files, limits, text};
use crate::checks::{CheckResult, Runner, Status};
use crate::config::{Rule, RuleSource};
use crate::project::install_record::InstallRecord;
use crate::protocol::event::StartReason;
use crate::store::{self, Loaded, Store};

const GENERATOR_TIME_LIMIT: Duration = Duration::from_secs(60);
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
    manifest.watches_files = guards.has("edit") || guards.has("text") || manifest.tier2.has_globs();
    manifest.session_id = context.session.ledger.session().to_owned();
    if reason == StartReason::New || !context.session.path(MANIFEST).exists() {
        manifest.warnings.extend(version_warning(context));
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
    let mut checks = runner.check_all(&config.checks, config.parallel_checks);
    for check in checks.iter_mut().filter(|_| has_worked) {
        check.detail = check.detail.replace(DOUBT_OF_OWNER, "");
    }
    let mut manifest = Manifest {
        warnings: warnings.iter().map(Problem::to_string).collect(),
        protected_files: context.protected_files().paths(Some(store), &config),
        config_digest: config.digest(),
        database: store.database(),
        ..Manifest::default()
    };
    let skipped = checks.iter().filter(|check| check.status == Status::Skip);
    manifest
        .warnings
        .extend(skipped.map(|check| format!("check `{}` was {}.", check.name, check.detail)));

    let mut sources =
        Sources { context, runner, store, checks: &checks, real_folders: HashMap::new() };
    for (position, rule) in config.tier1.iter().enumerate() {
        match sources.resolve(rule, 1, position) {
            Ok((file, text)) => {
                text.map_or(Ok(()), |text| files::write_private(&file.path, text.as_bytes()))?;
                manifest.tier1.push(file);
            }
            Err(problem) => manifest.warnings.push(problem.to_string()),
        }
    }
    let mut tier2 = Vec::new();
    for (position, triggered) in
        config.tier2.iter().enumerate().filter(|_| config.gates.tier2_keyword_scan)
    {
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

fn version_warning(context: &HookContext<'_>) -> Option<String> {
    let record = InstallRecord::load(context.project).ok()??;
    record.needs_newer_runtime().then(|| {
        format!(
            "this project needs runtime {}, and this is {}. Update ghost-setup, then run `ghost-setup init`.",
            record.runtime_version,
            crate::VERSION
        )
    })
}

struct Sources<'a> {
    context: &'a HookContext<'a>,
    runner: &'a Runner<'a>,
    store: &'a dyn Store,
    checks: &'a [CheckResult],
    /// A cache of the canonical path of each folder. Hundreds of rules share a few folders, and
    /// resolving each whole path would take most of the start's time.
    real_folders: HashMap<PathBuf, PathBuf>,
}

impl Sources<'_> {
    /// The file from which the agent is to read the rule, and the text to write to that file. There
    /// is no text when the file is the user's own.
    fn resolve(
        &mut self,
        rule: &Rule,
        tier: u8,
        position: usize,
    ) -> Result<(RuleFile, Option<String>)> {
        let name = text::one_line(&rule.name);
        let file =
            |path| RuleFile { name: name.clone(), path, description: rule.description.clone() };
        let text = match &rule.source {
            RuleSource::File(source) => {
                let path = self.context.environment.resolve(&self.context.project.root, source);
                let left_out = |cause: String| {
                    let next_step = "Put the rule there, or correct its `source` in the config.";
                    Problem::in_file(
                        &path,
                        format!("rule `{name}` is left out: {cause}"),
                        next_step,
                    )
                };
                let real = self.real_file(&path).map_err(left_out)?;
                // Agents take UTF-16 for binary data, so they get a converted copy.
                if tier != 1 || !is_utf16(&real).map_err(|error| left_out(error.to_string()))? {
                    return Ok((file(real), None));
                }
                files::read_text(&real)?.unwrap_or_default()
            }
            RuleSource::Generated(command) => self.generate(command).map_err(|cause| {
                Problem::new(
                    format!("rule `{name}` is left out: {cause}"),
                    "Its `source` in the config is the command.",
                )
            })?,
            RuleSource::Checks => report(self.checks),
            RuleSource::Backlog => self.store.backlog_text()?,
            RuleSource::Text(text) => text.clone(),
        };
        let file_name = generated_rule_name(tier, position, &name);
        Ok((file(self.in_real_folder(&self.context.session.path(&file_name))), Some(text)))
    }

    fn real_file(&mut self, path: &Path) -> Result<PathBuf, String> {
        let unreadable = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::NotFound => "the file is missing".to_owned(),
            _ => error.to_string(),
        };
        let mut metadata = path.symlink_metadata().map_err(unreadable)?;
        // On a file system that ignores case, only resolving the whole path gives the file name's
        // real spelling.
        let real = if metadata.is_symlink() || !cfg!(target_os = "linux") {
            metadata = path.metadata().map_err(unreadable)?;
            files::canonical(path)
        } else {
            self.in_real_folder(path)
        };
        match (metadata.is_file(), metadata.len() <= limits::FILE_BYTES) {
            (false, _) => Err("this is not a file".to_owned()),
            (_, false) => {
                Err(format!("the file is over the {} limit", limits::describe(limits::FILE_BYTES)))
            }
            _ => Ok(real),
        }
    }

    fn in_real_folder(&mut self, path: &Path) -> PathBuf {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return path.to_owned();
        };
        self.real_folders
            .entry(folder.to_owned())
            .or_insert_with(|| files::canonical(folder))
            .join(name)
    }

    fn generate(&self, command: &str) -> Result<String, String> {
        let finished = self
            .runner
            .run(command, GENERATOR_TIME_LIMIT)
            .map_err(|failure| failure.to_string())?;
        if let Some(code) = finished.exit_code.filter(|code| *code != 0) {
            let said = text::one_line(text::tail(&finished.stderr, 200));
            return Err(format!("its generator ended with exit code {code}: {said}")
                .trim_end_matches([':', ' '])
                .into());
        }
        let limit = limits::describe(limits::COMMAND_OUTPUT_BYTES);
        Ok(if finished.cut {
            format!("{}\n[Cut at the {limit} limit.]\n", finished.stdout)
        } else {
            finished.stdout
        })
    }
}

fn is_utf16(path: &Path) -> std::io::Result<bool> {
    let mut mark = Vec::new();
    files::open_to_read(path)?.take(2).read_to_end(&mut mark)?;
    Ok(files::utf16_units(&mark).is_some())
}

fn report(checks: &[CheckResult]) -> String {
    let mut report = format!("# Infrastructure Report\n\nTime: {}\n\n", clock::local_minute());
    for check in checks {
        let _ = writeln!(report, "- {}", check.line());
    }
    let [ok, failed, warned] =
        [Status::Ok, Status::Fail, Status::Warn].map(|status| status.count_in(checks));
    format!("{report}\n**Result: {ok} OK, {failed} FAIL, {warned} WARN**\n")
}
