//! Gives each rule a file from which the agent can read it.

use std::collections::HashMap;
use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::catalogue::{RuleFile, generated_rule_name};
use crate::base::problem::{Problem, Result};
use crate::base::{clock, files, limits, text};
use crate::checks::{Outcome, Runner, Totals, presentable};
use crate::session::context::HookContext;
use crate::settings::store::Store;
use crate::settings::{Rule, RuleSource};

const GENERATOR_TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Sources<'a> {
    context: &'a HookContext<'a>,
    runner: &'a Runner<'a>,
    store: &'a dyn Store,
    checks: &'a [Outcome],
    /// A cache of the canonical path of each folder. Hundreds of rules share a few folders, and
    /// resolving each whole path would take most of the start's time.
    real_folders: HashMap<PathBuf, PathBuf>,
}

impl<'a> Sources<'a> {
    pub fn new(
        context: &'a HookContext<'a>,
        runner: &'a Runner<'a>,
        store: &'a dyn Store,
        checks: &'a [Outcome],
    ) -> Self {
        Self { context, runner, store, checks, real_folders: HashMap::new() }
    }

    /// The file from which the agent is to read the rule, and the text to write to that file. There
    /// is no text when the file is the user's own.
    pub fn resolve(
        &mut self,
        rule: &Rule,
        tier: u8,
        position: usize,
    ) -> Result<(RuleFile, Option<String>)> {
        let name = text::one_line(&rule.name);
        let is_regenerated = !matches!(rule.source, RuleSource::File(_) | RuleSource::Text(_));
        let file = |path| RuleFile {
            name: name.clone(),
            path,
            description: rule.description.clone(),
            is_regenerated,
        };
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
            let said = text::one_line(text::tail(&presentable(&finished.stderr), 200));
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

fn report(checks: &[Outcome]) -> String {
    let mut report = format!("# Infrastructure Report\n\nTime: {}\n\n", clock::local_minute());
    for check in checks {
        let _ = writeln!(report, "- {}", check.line());
    }
    let Totals { ok, failed, warned, .. } = Totals::of(checks);
    format!("{report}\n**Result: {ok} OK, {failed} FAIL, {warned} WARN**\n")
}
