//! Plans one user's own wiring, for the agents that load none of a project's when they are launched below
//! its root. A personal file can serve several checkouts, and is restored when the last one leaves.

use std::path::{Path, PathBuf};

use ghost_runtime::agents::common::setup::{PersonalFile, Scope};
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::checkout::{self, Checkout};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::git;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::Project;
use ghost_runtime::project::install_record::fingerprint;
use ghost_runtime::project::personal::{self, Grant, PersonalRecord};

use crate::edit::Document;
use crate::edit::block::Block;
use crate::plan::{Care, Plan, Stage, Target};
use crate::wiring::{self, Wires, plugin};

/// The marker in `SharedFile::added` for a personal file that we created.
const CREATED: &str = "the file";

struct Draft<'a> {
    plan: &'a mut Plan,
    environment: &'a Environment,
    record: PersonalRecord,
}

pub fn were_asked_for(project: &Project, environment: &Environment) -> Result<bool> {
    Ok(PersonalRecord::load(environment)?.grant_for(&project.root).is_some())
}

/// Whether the agent's personal wiring is as we would write it. `None` if the user did not ask for any.
pub fn is_intact(
    agent: &Agent,
    project: &Project,
    environment: &Environment,
) -> Result<Option<bool>> {
    let record = PersonalRecord::load(environment)?;
    if !record.covers(project, agent.id) {
        return Ok(None);
    }
    let mut plan = Plan::new(project);
    let file = Draft { plan: &mut plan, environment, record }.wire(agent)?;
    Ok(Some(file.is_some() && plan.changes().iter().all(|change| change.stage != Stage::Wire)))
}

/// The names under which a run may have backed up personal files.
pub fn backup_names(project: &Project, environment: &Environment) -> Vec<String> {
    let files = agents::ALL.into_iter().filter_map(|agent| file_of(agent, project, environment));
    files.map(|file| shown(&file, project, environment)).collect()
}

/// Plans the personal wiring of exactly these agents in this checkout.
pub fn plan(plan: &mut Plan, agents: &[&Agent], environment: &Environment) -> Result<()> {
    let Some(path) = PersonalRecord::path(environment) else { return Ok(()) };
    let before = PersonalRecord::parse(&path, plan.read(&path.to_string_lossy())?)?;
    let root = plan.project.root.clone();
    let mut draft = Draft { plan, environment, record: before.clone() };
    let mut grant = Grant::default();
    for agent in agents.iter().filter(|agent| agent.setup.subfolders.is_some()) {
        grant.agents.extend(draft.wire(agent)?.map(|file| (agent.id.to_owned(), file)));
    }
    let earlier = draft.record.checkouts.remove(&root);
    if earlier.is_none() && grant.agents.is_empty() {
        return Ok(());
    }
    if !grant.agents.is_empty() {
        grant.token = draft.keep_token()?;
        draft.record.checkouts.insert(root.clone(), grant.clone());
    }
    let left = earlier.into_iter().flat_map(|earlier| earlier.agents);
    for (id, file) in left.filter(|(id, file)| grant.agents.get(id) != Some(file)) {
        // A checkout that is gone must not keep the entries in the user's settings forever.
        let is_alive = |other: &Path| other.is_dir() && before.grant_for(other).is_some();
        for (_, gone) in draft.record.checkouts.iter_mut().filter(|(it, _)| !is_alive(it)) {
            gone.agents.retain(|_, used| *used != file);
        }
        agents::named(&id).map_or(Ok(()), |agent| draft.unwire(agent, &file))?;
    }
    draft.record.checkouts.retain(|_, grant| !grant.agents.is_empty());
    draft.drop_unused_token()?;
    // The record comes before new entries, and goes after old ones.
    let (content, stage) = match draft.record.checkouts.is_empty() {
        true => (None, Stage::Cleanup),
        false => (Some(super::pretty_json(&draft.record)), Stage::Record),
    };
    draft.put(&path, "the checkouts where your own wiring acts", (stage, Care::Private), content)
}

fn file_of(agent: &Agent, project: &Project, environment: &Environment) -> Option<PathBuf> {
    match agent.setup.subfolders? {
        PersonalFile::InUserSettings(file) => {
            Some(environment.resolve(&agent.setup.user_settings_path(environment)?, file))
        }
        // A worktree without a file of its own uses the main checkout's.
        PersonalFile::InRepository { file, .. } => {
            let checkout = Checkout::around(&project.root)?;
            let own = environment.resolve(&checkout.root, file);
            let main = checkout.main_root().map(|root| environment.resolve(root, file));
            Some(main.filter(|_| !own.exists()).unwrap_or(own))
        }
    }
}

fn shown(path: &Path, project: &Project, environment: &Environment) -> String {
    if path.starts_with(&project.root) { project.display(path) } else { environment.display(path) }
}

impl Draft<'_> {
    /// Returns the agent's personal file, unless it can have none here.
    fn wire(&mut self, agent: &Agent) -> Result<Option<PathBuf>> {
        let file = file_of(agent, &self.plan.project, self.environment);
        let Some(file) = file.filter(|file| !self.is_committed(agent, file)) else {
            self.plan.warnings.push(format!(
                "{} stays ungated in subfolders: that takes a git repository in which its personal settings file is not committed.",
                agent.title
            ));
            return Ok(None);
        };
        if file.to_str().is_none() {
            let next_step = "Use a folder whose path is valid Unicode.";
            return Err(Problem::in_file(&file, "this path cannot be recorded", next_step));
        }
        let purpose = format!("gates {} in subfolders", agent.title);
        let mut shared = self.record.files.remove(&file).unwrap_or_default();
        let found = self.plan.read(&file.to_string_lossy())?;
        shared.added.extend(found.is_none().then(|| CREATED.to_owned()));
        if let Some(text) = plugin::text(agent, Scope::Personal) {
            let is_ours = found.is_none_or(|it| shared.block == Some(fingerprint(&it)));
            shared.block = Some(fingerprint(text.as_bytes()));
            let care = if is_ours { Care::NoBackup } else { Care::BackUp };
            self.put(&file, &purpose, (Stage::Wire, care), Some(text.into_bytes()))?;
        } else if let Some(wires) = self.wires(agent) {
            self.edit(&file, &purpose, (Stage::Wire, Care::BackUp), |it| {
                wires.install(it, &mut shared)
            })?;
        }
        self.record.files.insert(file.clone(), shared);
        if let Some((exclude, block)) = self.ignore_block(agent) {
            let mut shared = self.record.files.remove(&exclude).unwrap_or_default();
            let write = |document: &mut Document| block.write(document, &mut shared);
            self.edit(
                &exclude,
                "keeps personal settings out of git",
                (Stage::Content, Care::NoBackup),
                write,
            )?;
            self.record.files.insert(exclude, shared);
        }
        Ok(Some(file))
    }

    fn unwire(&mut self, agent: &Agent, file: &Path) -> Result<()> {
        let name = file.to_string_lossy();
        let shared = self.record.files.get(file).cloned().unwrap_or_default();
        let users = self.record.checkouts.iter();
        let users = users.filter(|(_, grant)| grant.agents.values().any(|used| used == file));
        let users = Vec::from_iter(users.map(|(root, _)| root.clone()));
        let how = (Stage::Unwire, Care::BackUp);
        if !users.is_empty() {
            let own = checkout::root(&self.plan.project.root);
            let is_needed = users.iter().any(|root| checkout::root(root) == own);
            let Some((keys, folder)) = self.readable_folder(agent).filter(|_| !is_needed) else {
                return Ok(());
            };
            return self
                .edit(file, "this checkout", how, |it| wiring::unlist(it, keys, &folder, &shared));
        }
        self.record.files.remove(file);
        match (self.plan.read(&name)?, self.wires(agent)) {
            (None, _) => {}
            (Some(_), Some(wires)) => {
                self.edit(file, "our hooks", how, |it| wires.uninstall(it, &shared))?
            }
            (Some(bytes), None) if shared.block == Some(fingerprint(&bytes)) => {
                self.put(file, "our plugin", (Stage::Unwire, Care::NoBackup), None)?
            }
            (Some(_), None) => {
                let name = shown(file, &self.plan.project, self.environment);
                self.plan.keep(&name, "edited since it was written");
            }
        }
        // What the user has put into a file that we created is still personal.
        let has_become_theirs = shared.added.contains(CREATED) && self.plan.read(&name)?.is_some();
        if let Some((exclude, block)) = self.ignore_block(agent) {
            let shared = self.record.files.remove(&exclude).unwrap_or_default();
            let remove = |document: &mut Document| block.remove(document, &shared);
            if !has_become_theirs {
                self.edit(&exclude, "our block", (Stage::Cleanup, Care::NoBackup), remove)?;
            }
        }
        Ok(())
    }

    fn wires<'a>(&self, agent: &'a Agent) -> Option<Wires<'a>> {
        let mut wires = Wires::of(agent, Scope::Personal)?;
        wires.listed.extend(self.readable_folder(agent));
        Some(wires)
    }

    /// The entry that lets the agent read the rules from below the root, with the keys of its list.
    fn readable_folder(&self, agent: &Agent) -> Option<(&'static [&'static str], String)> {
        let PersonalFile::InRepository { readable_folders, .. } = agent.setup.subfolders? else {
            return None;
        };
        Some((readable_folders, checkout::root(&self.plan.project.root)?.to_str()?.to_owned()))
    }

    /// Git's personal ignore file, and our block for it.
    fn ignore_block(&self, agent: &Agent) -> Option<(PathBuf, Block)> {
        let PersonalFile::InRepository { ignore_line, .. } = agent.setup.subfolders? else {
            return None;
        };
        let git_folder = Checkout::around(&self.plan.project.root)?.common_dir;
        Some((git_folder.join("info").join("exclude"), Block::hash_commented(ignore_line)))
    }

    /// A committed file would carry this machine's path to the whole team.
    fn is_committed(&self, agent: &Agent, file: &Path) -> bool {
        let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else { return false };
        let listing =
            || git::run(self.environment, folder, &["ls-files", "--", &name.to_string_lossy()]);
        matches!(agent.setup.subfolders, Some(PersonalFile::InRepository { .. }))
            && file.exists()
            && listing().is_ok_and(|listed| !listed.stdout.is_empty())
    }

    /// Returns the checkout's token, which is made if it has none.
    fn keep_token(&mut self) -> Result<String> {
        let Some(path) = personal::token_path(&self.plan.project.root) else {
            return Ok(String::new());
        };
        let found = self.plan.read_text(&path.to_string_lossy())?.filter(|it| !it.is_empty());
        let token = found.unwrap_or_else(|| format!("{:032x}\n", fastrand::u128(..)));
        let how = (Stage::Content, Care::NoBackup);
        self.put(
            &path,
            "tells this clone from a later one",
            how,
            Some(token.clone().into_bytes()),
        )?;
        Ok(token)
    }

    fn drop_unused_token(&mut self) -> Result<()> {
        let own = personal::token_path(&self.plan.project.root);
        let is_used = self.record.checkouts.keys().any(|root| personal::token_path(root) == own);
        own.filter(|_| !is_used)
            .map_or(Ok(()), |path| self.put(&path, "", (Stage::Cleanup, Care::NoBackup), None))
    }

    fn edit(
        &mut self,
        path: &Path,
        purpose: &str,
        how: (Stage, Care),
        edit: impl FnOnce(&mut Document) -> Result<()>,
    ) -> Result<()> {
        let mut document = self.plan.document(&path.to_string_lossy())?;
        edit(&mut document)?;
        self.put(path, purpose, how, document.into_bytes())
    }

    fn put(
        &mut self,
        path: &Path,
        purpose: &str,
        (stage, care): (Stage, Care),
        content: Option<Vec<u8>>,
    ) -> Result<()> {
        let name = path.to_string_lossy();
        self.plan.put(Target::new(&name, purpose, stage).with(care), content)?;
        self.plan.rename(&name, shown(path, &self.plan.project, self.environment));
        self.plan.personal.push(self.plan.resolve(&name));
        Ok(())
    }
}
