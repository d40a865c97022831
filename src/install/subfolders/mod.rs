//! Plans one user's own wiring, for the agents that load none of a project's when they are launched below
//! its root. A personal file can serve several checkouts, and is restored when the last one leaves.

mod files;

use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::Project;
use ghost_runtime::project::personal::{Grant, Identity, PersonalRecord};

use crate::plan::{Care, Plan, Stage};
use files::Files;

/// What a run is to do about this checkout's personal wiring.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wish {
    /// Mends what there is. Each agent's file stays the recorded one, since the variable that moved its
    /// settings may not be set in this shell.
    Keep,
    Add,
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
    if wish == Wish::Keep && !were_asked_for(&plan.project, environment)? {
        return Ok(());
    }
    let mut files = Files::open(plan, environment)?;
    let Identity { top, token, token_path, .. } = files.here.clone();
    let token = token.unwrap_or_else(|| format!("{:032x}\n", fastrand::u128(..)));
    let earlier = files.record.checkouts.remove(&root).unwrap_or_default();
    let mut grant = Grant { token: token.clone(), top, ..Grant::default() };
    for agent in agents.iter().filter(|it| it.setup.subfolders.is_some() && wish != Wish::Remove) {
        let recorded = earlier.agents.get(agent.id).filter(|_| wish == Wish::Keep).cloned();
        match recorded.or_else(|| files.place_for(agent)) {
            Some(file) if files.wire(agent, &file)? => {
                _ = grant.agents.insert(agent.id.to_owned(), file)
            }
            Some(_) => {}
            None => files.warn(agent, "that takes a git repository"),
        }
    }
    let mut left = Vec::from_iter(earlier.agents);
    left.retain(|(id, file)| grant.agents.get(id) != Some(file));
    if !left.is_empty() || wish == Wish::Remove {
        // A checkout that is gone must not keep our entries in the user's settings forever.
        let gone = files.record.checkouts.extract_if(.., |_, other| !other.is_alive(environment));
        left.extend(gone.flat_map(|(_, gone)| gone.agents));
    }
    files.record.checkouts.extend((!grant.agents.is_empty()).then_some((root, grant)));
    for (agent, file) in left.iter().filter_map(|(id, file)| Some((agents::named(id)?, file))) {
        files.unwire(agent, file)?;
    }

    // The token and the record come before new entries, and go after old ones.
    let is_used = files.record.checkouts.values().any(|grant| grant.token == token);
    let record = &files.record;
    let record = (!record.checkouts.is_empty()).then(|| super::pretty_json(record));
    for (path, purpose, content) in [
        (token_path, "tells this clone from a later one", is_used.then(|| token.into_bytes())),
        (record_path, "the checkouts where your own wiring acts", record),
    ] {
        let stage = if content.is_some() { Stage::Record } else { Stage::Cleanup };
        files.put(&path, purpose, (stage, Care::Private), content)?;
    }
    Ok(())
}
