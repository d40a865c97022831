//! Gives each rule a file from which the agent can read it.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{self, Read};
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
const MISSING: &str = "the file is missing";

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
        let mut file = RuleFile {
            name: name.clone(),
            path: PathBuf::new(),
            description: rule.description.clone(),
            is_regenerated: !matches!(rule.source, RuleSource::File(_) | RuleSource::Text(_)),
        };

        let text = match &rule.source {
            RuleSource::File(source) => {
                let path = self.context.environment.resolve(&self.context.project.root, source);
                file.path = self.real_file(&path).map_err(|cause| left_out(&name, &path, cause))?;
                // Agents take UTF-16 for binary data, so they get a converted copy.
                let needs_copy = tier == 1
                    && is_utf16(&file.path).map_err(|error| left_out(&name, &path, error))?;
                if !needs_copy {
                    return Ok((file, None));
                }
                files::read_text(&file.path)?.ok_or_else(|| left_out(&name, &path, MISSING))?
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
        file.path = self.in_real_folder(&self.context.session.path(&file_name));
        Ok((file, Some(text)))
    }

    fn real_file(&mut self, path: &Path) -> Result<PathBuf, String> {
        let mut metadata = path.symlink_metadata().map_err(why_unreadable)?;
        // On a file system that ignores case, only resolving the whole path gives the file name's
        // real spelling.
        let real = if metadata.is_symlink() || !cfg!(target_os = "linux") {
            metadata = path.metadata().map_err(why_unreadable)?;
            files::canonical(path)
        } else {
            self.in_real_folder(path)
        };

        if !metadata.is_file() {
            return Err("this is not a file".to_owned());
        }
        if metadata.len() > limits::FILE_BYTES {
            return Err(format!(
                "the file is over the {} limit",
                limits::describe(limits::FILE_BYTES)
            ));
        }
        Ok(real)
    }

    fn in_real_folder(&mut self, path: &Path) -> PathBuf {
        let Some(folder) = path.parent() else { return path.to_owned() };
        let Some(name) = path.file_name() else { return path.to_owned() };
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

fn left_out(name: &str, path: &Path, cause: impl Display) -> Problem {
    Problem::in_file(
        path,
        format!("rule `{name}` is left out: {cause}"),
        "Put the rule there, or correct its `source` in the config.",
    )
}

fn why_unreadable(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => MISSING.to_owned(),
        _ => error.to_string(),
    }
}

fn is_utf16(path: &Path) -> io::Result<bool> {
    let mut mark = Vec::new();
    files::open_to_read(path)?.take(2).read_to_end(&mut mark)?;
    Ok(files::utf16_units(&mark).is_some())
}

fn report(checks: &[Outcome]) -> String {
    let mut report = format!("# Infrastructure Report\n\nTime: {}\n\n", clock::local_minute());
    for check in checks {
        report += &format!("- {}\n", check.line());
    }
    let Totals { ok, failed, warned, .. } = Totals::of(checks);
    format!("{report}\n**Result: {ok} OK, {failed} FAIL, {warned} WARN**\n")
}
