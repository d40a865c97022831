//! `ghost-runtime start`, `show` and `verify`: the session start, done by hand.

use std::process::ExitCode;

use super::ledger::{RootChoice, SessionChoice};
use crate::agents;
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::{clock, output};
use crate::checks::{Runner, Totals, requirements};
use crate::hook::events;
use crate::hook::manifest::Manifest;
use crate::ledger::{Ledger, reminder};
use crate::project::Project;
use crate::protocol::event::{Hook, Kind, Origin, StartReason};
use crate::rules::unread::Unread;
use crate::session::context::HookContext;
use crate::session::{self, MANIFEST, Session};
use crate::settings::own_files::OwnFiles;
use crate::settings::store;

/// Run the checks and list the rules to read, for an agent without hooks
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  ghost-runtime start\n  ghost-runtime start --platform aider --session-id billing"
)]
pub struct StartCommand {
    #[command(flatten)]
    root: RootChoice,
    /// The agent to keep the session under [default: custom]
    #[arg(long, value_name = "NAME")]
    platform: Option<String>,
    /// A session to continue; its ledger is summarized [default: $GHOST_ALICE_SESSION_ID, else a new one]
    #[arg(long, value_name = "ID")]
    session_id: Option<String>,
}

/// Print the rules that apply to every session
///
/// When an agent with hooks runs this, the hook answers with the unread text and counts it as read.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ghost-runtime show")]
pub struct ShowCommand {
    #[command(flatten)]
    session: SessionChoice,
}

/// Load the config and run its checks, which `stop.require_self_verification` requires after a change to the setup
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ghost-runtime verify")]
pub struct VerifyCommand;

impl StartCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let project = Project::require(environment)?;
        let named = self
            .session_id
            .or_else(|| environment.get(session::SESSION_VARIABLE).map(str::to_owned));
        let choice = SessionChoice {
            root: self.root,
            platform: self.platform.or_else(|| Some(agents::MANUAL.id.to_owned())),
            session_id: Some(named.unwrap_or_else(new_session_id)),
        };
        let session = choice.resolve(environment)?;
        let Started { summary, manifest } = start(environment, &project, &session)?;
        output::line(format_args!(
            "{summary}\n{}",
            reminder::full(&Ledger::of(&session), &project, environment)
        ));
        Ok(if manifest.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

impl ShowCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let project = Project::require(environment)?;
        let session = self.session.resolve(environment)?;
        let unstarted = Session::new(session.root(), agents::MANUAL.id, &new_session_id());
        let manifest = match Manifest::load(&session).found() {
            Some(manifest) if !manifest.failed => manifest,
            _ => start(environment, &project, &unstarted)?.manifest,
        };
        output::warnings(&manifest.warnings);
        for rule in manifest.rules.tier1.iter().filter_map(Unread::load) {
            output::line(format_args!(
                "===== {} =====\n{}\n",
                rule.file.name,
                rule.text.trim_end()
            ));
        }
        Ok(if manifest.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

impl VerifyCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let project = Project::require(environment)?;
        let store::Loaded { config, warnings } = store::open(environment, &project)?.load()?;
        output::warnings(&warnings);
        let results =
            Runner::new(environment, &project).check_all(&config.checks, config.parallel_checks);
        let wiring_files = &agents::wiring_files();
        requirements::mark_verified(&OwnFiles { environment, project: &project, wiring_files })?;

        for result in &results {
            output::line(result.line());
        }
        let Totals { ok, failed, warned, .. } = Totals::of(&results);
        output::line(format_args!(
            "The config loads. Checks: {ok} OK, {failed} FAIL, {warned} WARN."
        ));
        Ok(if failed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn new_session_id() -> String {
    format!("manual-{:x}", clock::micros_now())
}

struct Started {
    summary: String,
    manifest: Manifest,
}

/// Runs a session start without hooks.
fn start(environment: &Environment, project: &Project, session: &Session) -> Result<Started> {
    let dialect = agents::MANUAL.dialect.ok_or_else(|| not_started(session))?;
    let context = HookContext {
        environment,
        project,
        session,
        capabilities: dialect.capabilities(),
        origin: Origin::default(),
        wiring_files: &agents::wiring_files(),
        hook_switches: &[],
        has_hooks: false,
        called_at: clock::micros_now(),
    };
    let verdict = events::handle(&context, Hook::SessionStart, &Kind::Start(StartReason::Resume))?;
    let manifest = Manifest::load(session).found().ok_or_else(|| not_started(session))?;
    // A start may have nothing to tell the model.
    let summary = verdict.context().unwrap_or_default();
    Ok(Started { summary, manifest })
}

fn not_started(session: &Session) -> Problem {
    Problem::in_file(&session.path(MANIFEST), "the session could not be started", "Try again.")
}
