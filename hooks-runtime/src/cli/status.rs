//! `ghost-runtime status` and `log`: what the gates are doing, for people. Both only read.

use std::fmt;
use std::process::ExitCode;

use serde::{Serialize, Serializer};

use super::ledger::SessionChoice;
use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::Result;
use crate::base::text::printable;
use crate::checks::{self, Outcome, Standing};
use crate::hook::criteria;
use crate::hook::features::Features;
use crate::hook::manifest::Manifest;
use crate::ledger::{Block, Ledger, Overview};
use crate::project::Project;
use crate::proofs::{self, definition};
use crate::rules::catalogue::RuleFile;
use crate::rules::unread;
use crate::session::journal::{Calls, Journal, Remark};
use crate::session::state::Saved;
use crate::settings::{Check, store};
use crate::worktree::Worktree;

/// Show the current session: gate, unread files, checks, proofs and intent
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  ghost-runtime status\n  ghost-runtime status --platform codex --json"
)]
pub struct StatusCommand {
    #[command(flatten)]
    session: SessionChoice,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Show what was denied or injected in the current session, and why
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ghost-runtime log --last 10")]
pub struct LogCommand {
    #[command(flatten)]
    session: SessionChoice,
    /// Show only the newest entries
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Gate {
    NotStarted,
    Off,
    Locked,
    Open,
    Blocked,
}

#[derive(Debug, Serialize)]
struct Status {
    platform: String,
    session_id: String,
    gate: Gate,
    block: Option<Block>,
    unread: Vec<RuleFile>,
    #[serde(serialize_with = "outcomes_as_json")]
    checks: Vec<Outcome>,
    proofs: Vec<NamedStanding>,
    warnings: Vec<String>,
    prompt_count: u64,
    intent: Overview,
}

#[derive(Debug, Serialize)]
struct NamedStanding {
    name: String,
    #[serde(flatten)]
    standing: Standing,
}

impl StatusCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let session = self.session.resolve(environment)?;
        let ledger = Ledger::of(&session);
        let stored = Manifest::load(&session).found().zip(Features::load(&session).found());
        let has_started = stored.is_some();
        let (manifest, Saved { state, mut features, .. }) = stored.unwrap_or_default();
        let unread = unread::unread_tier1(&manifest.rules, &mut features.rules.main_agent);
        let block = ledger.active_block(environment);
        let gate = match (&block, has_started, manifest.rules.gates.block_until_tier1) {
            (Some(_), _, _) => Gate::Blocked,
            (None, false, _) => Gate::NotStarted,
            (None, true, false) => Gate::Off,
            (None, true, true) if unread.is_empty() => Gate::Open,
            (None, true, true) => Gate::Locked,
        };
        let project = Project::here(environment);
        let worktree = &Worktree::new(environment, &project);
        let loaded = store::open(environment, &project).and_then(|store| store.load());
        let proofs = loaded.map_or(manifest.proofs, |loaded| loaded.config.proofs).into_iter();
        let standing = |proof: Check| NamedStanding {
            standing: proofs::standing(worktree, &definition(&proof)),
            name: proof.name,
        };
        let status = Status {
            proofs: proofs.map(standing).collect(),
            platform: session.platform().to_owned(),
            session_id: session.id().to_owned(),
            gate,
            block,
            unread: unread.into_iter().map(|rule| rule.file).collect(),
            checks: manifest.checks,
            warnings: manifest.warnings,
            prompt_count: state.context.prompt_count,
            intent: ledger.overview(&criteria::judged(&ledger, worktree)?)?,
        };
        output::report(&status, self.json);
        Ok(ExitCode::SUCCESS)
    }
}

fn outcomes_as_json<S: Serializer>(outcomes: &[Outcome], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Entry<'a> {
        name: &'a str,
        status: checks::Status,
        detail: &'a str,
    }
    serializer.collect_seq(outcomes.iter().map(|outcome| Entry {
        name: &outcome.id.name,
        status: outcome.status(),
        detail: &outcome.detail,
    }))
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gate = match self.gate {
            Gate::NotStarted => {
                "not started. If an agent is running here, `ghost-setup doctor` can say why"
            }
            Gate::Off => "off",
            Gate::Locked => "locked until the files below are read",
            Gate::Open => "open",
            Gate::Blocked => "blocked by a security decision, until the next prompt",
        };
        writeln!(formatter, "Session  {}/{}\nGate     {gate}", self.platform, self.session_id)?;
        let unread = self
            .unread
            .iter()
            .map(|file| ("Unread", format!("{} ({})", file.path.display(), file.name)));
        let checks = self.checks.iter().map(|check| ("Check", check.line()));
        let warnings = self.warnings.iter().map(|warning| ("Warning", warning.clone()));
        let proofs =
            self.proofs.iter().map(|it| ("Proof", format!("{}: {}", it.name, it.standing)));
        for (label, text) in unread.chain(checks).chain(proofs).chain(warnings) {
            writeln!(formatter, "{label:8} {}", printable(&text))?;
        }
        write!(formatter, "\n{}", self.intent)
    }
}

#[derive(Debug, Serialize)]
struct Log {
    platform: String,
    session_id: String,
    entries: Vec<Remark>,
}

impl LogCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let session = self.session.resolve(environment)?;
        let mut entries = Journal::read(&session, Calls::Skip)?.remarks;
        entries.drain(..entries.len().saturating_sub(self.last.unwrap_or(usize::MAX)));
        let (platform, session_id) = (session.platform().to_owned(), session.id().to_owned());
        output::report(&Log { platform, session_id, entries }, self.json);
        Ok(ExitCode::SUCCESS)
    }
}

impl fmt::Display for Log {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Session {}/{}", self.platform, self.session_id)?;
        if self.entries.is_empty() {
            formatter.write_str("\nNothing was denied or injected.")?;
        }
        for entry in &self.entries {
            let what = entry.tool.as_ref().unwrap_or(&entry.event);
            let who =
                entry.subagent.as_ref().map(|id| format!("[subagent {id}] ")).unwrap_or_default();
            write!(
                formatter,
                "\n{}  {:8}  {what:13}  {who}{}",
                entry.ts,
                entry.action.name(),
                printable(&entry.reason)
            )?;
        }
        Ok(())
    }
}
