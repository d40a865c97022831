//! Which root and which session a command means.

use std::path::{Path, PathBuf};

use crate::agents;
use crate::base::checkout::{self, Checkout};
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::ledger::{self, Ledger};
use crate::project::{Location, Project, STATE_ROOT};
use crate::report::branch::Sessions;
use crate::session::{self, ROOT_VARIABLE, SESSION_VARIABLE, Session, UNKNOWN, housekeeping};

#[derive(Debug, Clone, Default, clap::Args)]
pub struct RootChoice {
    /// The folder of all sessions [default: $GHOST_ALICE_SESSION_INTENT_ROOT, else the project's
    /// .tmp/session-intent]
    #[arg(long, value_name = "DIR", global = true)]
    pub root: Option<PathBuf>,
}

impl RootChoice {
    pub fn resolve(&self, environment: &Environment) -> PathBuf {
        self.named(environment).unwrap_or_else(|| Project::here(environment).path(STATE_ROOT))
    }

    fn named(&self, environment: &Environment) -> Option<PathBuf> {
        let named =
            self.root.as_deref().or_else(|| environment.get_os(ROOT_VARIABLE).map(Path::new))?;
        Some(environment.resolve(&environment.working_dir, named))
    }

    /// The root, and then that of the same project in each other checkout of its repository.
    pub fn in_all_checkouts(&self, environment: &Environment) -> Vec<PathBuf> {
        let mut roots = vec![self.resolve(environment)];
        if self.named(environment).is_none() {
            for other in checkout::in_other_checkouts(&Project::here(environment).root) {
                roots.push(Project::at(&other).path(STATE_ROOT));
            }
        }
        roots
    }

    /// Where a running session may be. Its hooks stay with the project where it was launched,
    /// while its shell can move into a nested project or a worktree.
    fn candidates(&self, environment: &Environment) -> Vec<PathBuf> {
        let mut roots = vec![self.resolve(environment)];
        if self.named(environment).is_none() {
            let here = &environment.working_dir;
            let elsewhere = checkout::in_other_checkouts(here);
            let folders = here.ancestors().chain(elsewhere.iter().map(PathBuf::as_path));
            let installs = folders.filter_map(|folder| Location::of(environment, folder).installed);
            roots.extend(installs.map(|project| project.path(STATE_ROOT)));
            roots.dedup();
        }
        roots
    }
}

#[derive(Debug, Clone, Default, clap::Args)]
pub struct SessionChoice {
    #[command(flatten)]
    pub root: RootChoice,
    /// The agent, such as claude or codex [default: the one this shell or session belongs to]
    #[arg(long, value_name = "NAME", global = true)]
    pub platform: Option<String>,
    /// The session [default: $GHOST_ALICE_SESSION_ID, else the agent's own, else the latest]
    #[arg(long, value_name = "ID", global = true)]
    pub session_id: Option<String>,
}

impl SessionChoice {
    pub fn resolve(&self, environment: &Environment) -> Result<Session> {
        let root = self.root.resolve(environment);
        let platform = self.platform.as_deref().filter(is_usable);
        if let Some(platform) = platform {
            check_platform(&root, platform)?;
        }
        let named = self.session_id.as_deref().filter(is_usable);
        let named = named.or_else(|| environment.get(SESSION_VARIABLE).filter(is_usable));
        let mut shells = agents::shell_sessions(environment);
        shells.retain(|(agent, id)| {
            is_usable(id) && platform.is_none_or(|wanted| wanted == agent.id)
        });

        for root in self.root.candidates(environment) {
            let possible = match named {
                Some(id) => sessions_with_id(&root, platform, id),
                None => {
                    shells.iter().map(|(agent, id)| Session::new(&root, agent.id, id)).collect()
                }
            };
            if let Some(running) = last_active(possible) {
                return Ok(running);
            }
        }

        // No such session has a folder yet. It is a new one, or else the platform's current one.
        let shell = shells.first();
        let platform = match platform.or(shell.map(|(agent, _)| agent.id)) {
            Some(platform) => platform.to_owned(),
            None => session::newest_platform(&root).unwrap_or_else(|| agents::MANUAL.id.to_owned()),
        };
        let pointer = session::current_session(&root, &platform);
        let trusted_shell = shell.filter(|(agent, _)| pointer.is_none() || !can_mislead(agent));
        let session = named.or(trusted_shell.map(|(_, id)| *id)).or(pointer.as_deref());
        Ok(Session::new(&root, &platform, session.unwrap_or(UNKNOWN)))
    }

    /// Like [`Self::resolve`], but where nothing names a session, the latest one may be in any checkout.
    /// Someone who stands in a worktree that has a session means that one.
    pub fn resolve_in_any_checkout(&self, environment: &Environment) -> Result<Session> {
        let own = self.resolve(environment)?;
        let is_named = self.session_id.is_some() || environment.get(SESSION_VARIABLE).is_some();
        if is_named && !own.dir().is_dir() {
            let next_step = "`ghost-runtime ledger list` shows the sessions.";
            return Err(Problem::in_file(own.dir(), "there is no such session", next_step));
        }
        let is_settled = !agents::shell_sessions(environment).is_empty()
            || Checkout::around(&environment.working_dir)
                .is_some_and(|checkout| checkout.is_linked);
        if is_named || (is_settled && own.dir().is_dir()) {
            return Ok(own);
        }
        let roots = self.root.in_all_checkouts(environment);
        let latest = roots
            .iter()
            .filter_map(|root| Session::latest_in(root, self.platform.as_deref()))
            .filter(|session| session.last_activity().is_some())
            .max_by_key(Session::last_activity);
        Ok(latest.unwrap_or(own))
    }

    /// Where the sessions are that may have worked on the branch here.
    pub fn sessions_here(&self, environment: &Environment) -> Result<Sessions> {
        let roots = self.root.in_all_checkouts(environment);
        Ok(Sessions { roots, current: self.resolve(environment)? })
    }

    /// The root, and those of its ledgers that fit the flags given.
    pub(super) fn matching(&self, environment: &Environment) -> (PathBuf, Vec<Ledger>) {
        let root = self.root.resolve(environment);
        let mut ledgers = Vec::new();
        for session in ledger::sessions(&root) {
            let platform = self.platform.as_deref().unwrap_or(session.platform());
            let id = self.session_id.as_deref().unwrap_or(session.id());
            let ledger = Ledger::of(&session);
            if ledger.exists()
                && Session::new(&root, platform, id)
                    == Session::new(&root, session.platform(), session.id())
            {
                ledgers.push(ledger);
            }
        }
        (root, ledgers)
    }

    pub fn ledger(&self, environment: &Environment) -> Result<Ledger> {
        Ok(Ledger::of(&self.resolve(environment)?))
    }
}

/// Without a `platform`, the id may belong to any that has a folder in `root`.
fn sessions_with_id(root: &Path, platform: Option<&str>, id: &str) -> Vec<Session> {
    match platform {
        Some(platform) => vec![Session::new(root, platform, id)],
        None => session::folders_in(root)
            .iter()
            .map(|platform| Session::new(root, platform, id))
            .collect(),
    }
}

fn can_mislead(agent: &agents::Agent) -> bool {
    agent.dialect.is_some_and(|dialect| dialect.capabilities().shell_session_can_mislead)
}

fn is_usable(name: &&str) -> bool {
    !text::safe_name(name, "").is_empty()
}

/// The one of `sessions` that was written last. Several can fit, since an agent that runs inside another's shell
/// inherits its variable.
fn last_active(sessions: Vec<Session>) -> Option<Session> {
    sessions
        .into_iter()
        .filter(|session| session.dir().exists())
        .max_by_key(|session| housekeeping::modified(session.dir()))
}

/// Any name may have a ledger, but a misspelling of a known one would start a ledger that no hook reads.
fn check_platform(root: &Path, platform: &str) -> Result<()> {
    let lower = platform.to_lowercase();
    let similar = agents::ALL
        .iter()
        .map(|agent| agent.id)
        .find(|id| strsim::damerau_levenshtein(&lower, id) <= 1);
    match similar {
        Some(id) if id != platform && !root.join(platform).is_dir() => Err(Problem::new(
            format!("there is no platform {platform:?}"),
            format!("Did you mean --platform {id}?"),
        )),
        _ => Ok(()),
    }
}
