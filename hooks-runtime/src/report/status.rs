//! Where a session stands at this moment: its gate, unread rules, checks, proofs and intent.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::base::environment::Environment;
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
use crate::session::Session;
use crate::session::state::Saved;
use crate::settings::{Check, store};
use crate::worktree::Worktree;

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
pub struct Status {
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

impl Status {
    pub fn of(environment: &Environment, session: &Session) -> Result<Self> {
        let stored = Manifest::load(session).found().zip(Features::load(session).found());
        let has_started = stored.is_some();
        // A session that has not started has no rules, checks or prompts.
        let (manifest, Saved { state, mut features, .. }) = stored.unwrap_or_default();
        let unread = unread::unread_tier1(&manifest.rules, &mut features.rules.main_agent);

        let ledger = Ledger::of(session);
        let block = ledger.active_block(environment);
        let gate = if block.is_some() {
            Gate::Blocked
        } else if !has_started {
            Gate::NotStarted
        } else if !manifest.rules.gates.block_until_tier1 {
            Gate::Off
        } else if unread.is_empty() {
            Gate::Open
        } else {
            Gate::Locked
        };

        let project = Project::here(environment);
        let worktree = &Worktree::new(environment, &project);
        let proofs = match store::open(environment, &project).and_then(|store| store.load()) {
            Ok(loaded) => loaded.config.proofs,
            // The session goes on with the proofs of its last start.
            Err(_) => manifest.proofs,
        };

        Ok(Self {
            platform: session.platform().to_owned(),
            session_id: session.id().to_owned(),
            gate,
            block,
            unread: unread.into_iter().map(|rule| rule.file).collect(),
            checks: manifest.checks,
            proofs: proofs.into_iter().map(|proof| NamedStanding::of(proof, worktree)).collect(),
            warnings: manifest.warnings,
            prompt_count: state.context.prompt_count,
            intent: ledger.overview(&criteria::judged(&ledger, worktree)?)?,
        })
    }
}

impl NamedStanding {
    fn of(proof: Check, worktree: &Worktree<'_>) -> Self {
        let standing = proofs::standing(worktree, &definition(&proof));
        Self { name: proof.name, standing }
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
            Gate::Off => "not locked, because `gates.block_until_tier1` is off",
            Gate::Locked => "locked until the files below are read",
            Gate::Open => "unlocked",
            Gate::Blocked => "blocked by a security decision, until the next prompt",
        };
        writeln!(formatter, "Session  {}/{}\nTools    {gate}", self.platform, self.session_id)?;
        for file in &self.unread {
            write_row(formatter, "Unread", &format!("{} ({})", file.path.display(), file.name))?;
        }
        for check in &self.checks {
            write_row(formatter, "Check", &check.line())?;
        }
        for proof in &self.proofs {
            write_row(formatter, "Proof", &format!("{}: {}", proof.name, proof.standing))?;
        }
        for warning in &self.warnings {
            write_row(formatter, "Warning", warning)?;
        }
        write!(formatter, "\n{}", self.intent)
    }
}

fn write_row(formatter: &mut fmt::Formatter<'_>, label: &str, text: &str) -> fmt::Result {
    writeln!(formatter, "{label:8} {}", printable(text))
}
