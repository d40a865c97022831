//! Plans one user's own wiring, for the agents that load none of a project's when they are launched below
//! its root. A personal file can serve several checkouts, and is restored when the last one leaves.

mod files;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::Project;
use ghost_runtime::project::personal::{Grant, Identity, PersonalRecord};

use crate::plan::{Care, Plan, Stage, Target};
use files::Files;

/// It lies beside the checkout's token.
const REFUSAL_FILE: &str = "ghost-setup-no-subfolders";
const REFUSAL: &str = "`ghost-setup init` adds no hooks for subfolders while this file is here.\n";

/// Each agent's id, with the file that holds its personal wiring.
type WiredFiles = BTreeMap<String, PathBuf>;

/// What a run is to do about this checkout's personal wiring.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wish {
    /// Repairs what there is. Each agent's file stays the recorded one, since the variable that moved its
    /// settings may not be set in this shell.
    Keep,
    Add,
    /// The default. It gives way to an earlier `Remove`, and to a personal file that cannot be edited.
    AddUnlessDeclined,
    Remove,
}

pub fn were_asked_for(project: &Project, environment: &Environment) -> Result<bool> {
    Ok(PersonalRecord::grant_for(environment, &project.root)?.is_some())
}

/// Whether the agent's personal wiring is as we would write it. `None` if the user did not ask for any.
pub fn is_intact(
    agent: &Agent,
    project: &Project,
    environment: &Environment,
) -> Result<Option<bool>> {
    let grant = PersonalRecord::grant_for(environment, &project.root)?;
    let Some(file) = grant.and_then(|mut grant| grant.agents.remove(agent.id)) else {
        return Ok(None);
    };
    let mut plan = Plan::new(project);
    let is_wired = Files::open(&mut plan, environment)?.wire(agent, &file)?;
    Ok(Some(is_wired && plan.changes().iter().all(|change| change.stage != Stage::Wire)))
}

/// Plans the personal wiring of exactly these agents in this checkout. With none, any that it has goes.
pub fn plan(
    plan: &mut Plan,
    agents: &[&Agent],
    wish: Wish,
    environment: &Environment,
) -> Result<()> {
    let root = plan.project.root.clone();
    let Some(record_path) = PersonalRecord::path(environment) else { return Ok(()) };
    let wish = settle(plan, agents, wish, environment)?;
    if wish == Wish::Keep && !were_asked_for(&plan.project, environment)? {
        return Ok(());
    }

    let mut files = match Files::open(plan, environment) {
        Ok(files) => files,
        Err(problem) if wish == Wish::AddUnlessDeclined => {
            plan.warnings.push(format!("No hooks are added for subfolders. {problem}"));
            return Ok(());
        }
        Err(problem) => return Err(problem),
    };
    let token = files.here.token.clone().unwrap_or_else(new_token);
    let earlier = match files.record.checkouts.remove(&root) {
        Some(grant) => grant.agents,
        None => WiredFiles::new(),
    };
    let wired = wire_agents(&mut files, agents, wish, &earlier)?;

    let mut unwanted: Vec<_> =
        earlier.into_iter().filter(|(id, file)| wired.get(id) != Some(file)).collect();
    if !unwanted.is_empty() || wish == Wish::Remove {
        // A checkout that is gone must not keep our entries in the user's settings forever.
        for (_, gone) in
            files.record.checkouts.extract_if(.., |_, other| !other.is_alive(environment))
        {
            unwanted.extend(gone.agents);
        }
    }
    if !wired.is_empty() {
        let grant = Grant { token: token.clone(), top: files.here.top.clone(), agents: wired };
        files.record.checkouts.insert(root, grant);
    }
    for (id, file) in &unwanted {
        if let Some(agent) = agents::named(id) {
            files.unwire(agent, file)?;
        }
    }

    write_token_and_record(&mut files, token, &record_path)
}

/// Notes a refusal, so that no later `init` takes the default for the user's wish. Returns what is left to do.
fn settle(
    plan: &mut Plan,
    agents: &[&Agent],
    wish: Wish,
    environment: &Environment,
) -> Result<Wish> {
    let identity = Identity::of(environment, &plan.project.root);
    let refusal = identity.token_path.with_file_name(REFUSAL_FILE);
    let is_needed = agents.iter().any(|agent| agent.setup.subfolders.is_some());
    let note = match wish {
        Wish::AddUnlessDeclined if !is_needed || refusal.exists() => return Ok(Wish::Keep),
        // There the token would lie among the project's files, and be shared with them.
        Wish::AddUnlessDeclined if !identity.is_repository => return Ok(Wish::Keep),
        Wish::AddUnlessDeclined if were_asked_for(&plan.project, environment)? => {
            return Ok(Wish::Keep);
        }
        Wish::AddUnlessDeclined => return Ok(wish),
        Wish::Keep if is_needed => return Ok(wish),
        Wish::Remove if is_needed => Some(REFUSAL.as_bytes().to_vec()),
        Wish::Add | Wish::Keep | Wish::Remove => None,
    };
    let name = refusal.to_string_lossy();
    let target = Target::new(&name, "remembers --no-subfolders", Stage::Record);
    plan.put(target.with(Care::Private), note)?;
    plan.rename(&name, plan.project.display(&refusal));
    plan.personal.push(plan.resolve(&name));
    Ok(wish)
}

fn new_token() -> String {
    format!("{:032x}\n", fastrand::u128(..))
}

/// Wires those of the `agents` that need it in subfolders.
fn wire_agents(
    files: &mut Files,
    agents: &[&Agent],
    wish: Wish,
    earlier: &WiredFiles,
) -> Result<WiredFiles> {
    let mut wired = WiredFiles::new();
    if wish == Wish::Remove {
        return Ok(wired);
    }
    for agent in agents.iter().filter(|agent| agent.setup.subfolders.is_some()) {
        let place = match earlier.get(agent.id) {
            Some(recorded) if wish == Wish::Keep => Some(recorded.clone()),
            _ => files.place_for(agent),
        };
        let Some(file) = place else {
            if wish != Wish::AddUnlessDeclined {
                files.warn(agent, "that takes a git repository");
            }
            continue;
        };
        // A file that fails half way must leave the record as it was.
        let record = files.record.clone();
        match files.wire(agent, &file) {
            Ok(true) => {
                wired.insert(agent.id.to_owned(), file);
            }
            Ok(false) => {}
            Err(problem) if wish == Wish::AddUnlessDeclined => {
                files.record = record;
                files.warn(agent, &format!("{problem} Then run `ghost-setup init --subfolders`"));
            }
            Err(problem) => return Err(problem),
        }
    }
    Ok(wired)
}

/// Each of the two is removed once no checkout needs it.
fn write_token_and_record(files: &mut Files, token: String, record_path: &Path) -> Result<()> {
    let token_path = files.here.token_path.clone();
    let is_used = files.record.checkouts.values().any(|grant| grant.token == token);
    let token = is_used.then(|| token.into_bytes());
    write_private(files, &token_path, "tells this clone from a later one", token)?;

    let record = if files.record.checkouts.is_empty() {
        None
    } else {
        Some(super::pretty_json(&files.record)?)
    };
    write_private(files, record_path, "where your own hooks act", record)
}

fn write_private(
    files: &mut Files,
    path: &Path,
    purpose: &str,
    content: Option<Vec<u8>>,
) -> Result<()> {
    // The token and the record come before new entries, and go after old ones.
    let stage = if content.is_some() { Stage::Record } else { Stage::Cleanup };
    files.put(Target::new(&path.to_string_lossy(), purpose, stage).with(Care::Private), content)
}
