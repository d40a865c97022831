//! Puts one agent's personal wiring into its file, and takes it out again.

use std::path::{Path, PathBuf};

use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::setup::{PersonalFile, Scope, WIRING_MARK};
use ghost_runtime::base::checkout::Checkout;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::git;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::install_record::{SharedFile, fingerprint};
use ghost_runtime::project::personal::{Grant, Identity, PersonalRecord};

use crate::edit::Document;
use crate::edit::block::Block;
use crate::plan::{Care, Plan, Stage, Target};
use crate::wiring::{self, Wires, plugin};

/// The marker in `SharedFile::added` for a personal file that we created.
const CREATED: &str = "the file";

pub struct Files<'a> {
    plan: &'a mut Plan,
    environment: &'a Environment,
    pub here: Identity,
    pub record: PersonalRecord,
}

impl<'a> Files<'a> {
    pub fn open(plan: &'a mut Plan, environment: &'a Environment) -> Result<Self> {
        let here = Identity::of(environment, &plan.project.root);
        let mut files = Self { plan, environment, here, record: PersonalRecord::default() };
        if let Some(path) = PersonalRecord::path(environment) {
            files.record = PersonalRecord::parse(&path, files.read(&path)?)?;
        }
        files.record.follow_move(environment, &files.here);
        Ok(files)
    }

    /// The real path of the agent's personal file, since two checkouts can reach one file through a link.
    pub fn place_for(&self, agent: &Agent) -> Option<PathBuf> {
        let below = |folder: &Path, file| self.environment.resolve(folder, file);
        let path = match agent.setup.subfolders? {
            PersonalFile::InUserSettings(file) => {
                below(&agent.setup.user_settings_path(self.environment)?, file)
            }
            // A worktree without a file of its own uses the main checkout's.
            PersonalFile::InRepository { file, .. } => {
                let (own, checkout) = (below(&self.here.top, file), self.checkout()?);
                checkout
                    .main_root()
                    .map(|root| below(root, file))
                    .filter(|_| !own.exists())
                    .unwrap_or(own)
            }
        };
        Some(self.plan.resolve(&path.to_string_lossy()))
    }

    /// Returns whether the file can take the wiring.
    pub fn wire(&mut self, agent: &Agent, file: &Path) -> Result<bool> {
        if let Some(path) = [file, &self.plan.project.root].iter().find(|it| it.to_str().is_none())
        {
            let next_step = "Use a folder whose path is valid Unicode.";
            return Err(Problem::in_file(path, "this path cannot be recorded", next_step));
        }
        let found = self.read(file)?;
        if let Some(why) = self.obstacle(agent, file, found.as_deref()) {
            self.warn(agent, &format!("{} {why}", self.shown(file)));
            return Ok(false);
        }
        let purpose = format!("gates {} in subfolders", agent.title);
        let mut shared = self.record.files.remove(file).unwrap_or_default();
        shared.added.extend(found.is_none().then(|| CREATED.to_owned()));
        if let Some(text) = plugin::text(agent, Scope::Personal) {
            let is_untouched = found.is_none_or(|it| shared.block == Some(fingerprint(&it)));
            shared.block = Some(fingerprint(text.as_bytes()));
            let care = if is_untouched { Care::NoBackup } else { Care::BackUp };
            self.put(file, &purpose, (Stage::Wire, care), Some(text.into_bytes()))?;
        } else if let Some(mut wires) = Wires::of(agent, Scope::Personal) {
            let (mut kept, own) =
                (self.folders_of_users(file), self.here.top.to_string_lossy().into_owned());
            wires.listed.extend(readable_folders(agent).map(|keys| (keys, own.clone())));
            kept.push(own);
            self.edit(file, &purpose, (Stage::Wire, Care::BackUp), |document| {
                wires.install(document, &mut shared)?;
                unlist_folders(document, agent, &kept, &mut shared)
            })?;
        }
        self.record.files.insert(file.to_owned(), shared);
        if let Some((exclude, block)) = self.ignore_block(agent) {
            let mut shared = self.record.files.remove(&exclude).unwrap_or_default();
            let (purpose, how) =
                ("keeps personal settings out of git", (Stage::Content, Care::NoBackup));
            self.edit(&exclude, purpose, how, |document| block.write(document, &mut shared))?;
            self.record.files.insert(exclude, shared);
        }
        Ok(true)
    }

    /// Takes out as much as no checkout in the record needs any more.
    pub fn unwire(&mut self, agent: &Agent, file: &Path) -> Result<()> {
        let kept = self.folders_of_users(file);
        let mut shared = self.record.files.remove(file).unwrap_or_default();
        let is_elsewhere = readable_folders(agent).is_some()
            && ignore_file(file) != ignore_file(&self.here.top)
            && Some(file) != self.place_for(agent).as_deref();
        match (self.read(file)?, Wires::of(agent, Scope::Personal)) {
            // What is left of another repository, where a checkout has gone, is not this run's to edit.
            (found, _) if found.is_none() || is_elsewhere => {}
            (_, Some(wires)) => {
                self.edit(file, "our hooks", (Stage::Unwire, Care::BackUp), |document| {
                    unlist_folders(document, agent, &kept, &mut shared)?;
                    if kept.is_empty() { wires.uninstall(document, &shared) } else { Ok(()) }
                })?
            }
            (_, None) if !kept.is_empty() => {}
            (found, None) if found.as_deref().map(fingerprint) == shared.block => {
                self.put(file, "our plugin", (Stage::Unwire, Care::NoBackup), None)?
            }
            (_, None) => self.plan.keep(&self.shown(file), "edited since it was written"),
        }
        if !kept.is_empty() {
            self.record.files.insert(file.to_owned(), shared);
            return Ok(());
        }
        // What the user has put into a file that we created is still personal.
        let has_become_theirs = shared.added.contains(CREATED) && self.read(file)?.is_some();
        if is_elsewhere { Ok(()) } else { self.stop_ignoring(agent, has_become_theirs) }
    }

    /// All of a repository's worktrees share the ignore file.
    fn stop_ignoring(&mut self, agent: &Agent, must_stay: bool) -> Result<()> {
        let Some((exclude, block)) = self.ignore_block(agent) else {
            return Ok(());
        };
        let needs_it = |grant: &Grant| {
            grant.agents.contains_key(agent.id)
                && ignore_file(&grant.top).as_ref() == Some(&exclude)
        };
        if self.record.checkouts.values().any(needs_it) {
            return Ok(());
        }
        let Some(shared) = self.record.files.remove(&exclude).filter(|_| !must_stay) else {
            return Ok(());
        };
        self.edit(&exclude, "our block", (Stage::Cleanup, Care::NoBackup), |it| {
            block.remove(it, &shared)
        })
    }

    fn folders_of_users(&self, file: &Path) -> Vec<String> {
        let users =
            self.record.checkouts.values().filter(|it| it.agents.values().any(|used| used == file));
        users.map(|grant| grant.top.to_string_lossy().into_owned()).collect()
    }

    fn checkout(&self) -> Option<Checkout> {
        Checkout::around(&self.here.top).filter(|_| self.here.is_repository)
    }

    /// This checkout's [`ignore_file`], and our block for it.
    fn ignore_block(&self, agent: &Agent) -> Option<(PathBuf, Block<'static>)> {
        let PersonalFile::InRepository { ignore_line, .. } = agent.setup.subfolders? else {
            return None;
        };
        Some((ignore_file(&self.here.top)?, Block::hash_commented(ignore_line)))
    }

    /// Why the file cannot take the wiring, in words that follow its name.
    fn obstacle(&self, agent: &Agent, file: &Path, found: Option<&[u8]>) -> Option<&'static str> {
        let text = String::from_utf8_lossy(found?);
        if agent.setup.plugin().is_some() {
            let is_ours = self.record.files.contains_key(file) || text.contains(WIRING_MARK);
            return (!is_ours).then_some("is a file of your own");
        }
        readable_folders(agent)?;
        let name = file.file_name()?.to_string_lossy();
        let listed = git::run(self.environment, file.parent()?, &["ls-files", "--", &name]).ok()?;
        (!listed.stdout.is_empty())
            .then_some("is committed, and would carry this machine's path to others")
    }

    pub fn warn(&mut self, agent: &Agent, why: &str) {
        self.plan.warnings.push(format!("{} stays ungated in subfolders: {why}.", agent.title));
    }

    fn shown(&self, path: &Path) -> String {
        let project = &self.plan.project;
        if path.starts_with(&project.root) {
            project.display(path)
        } else {
            self.environment.display(path)
        }
    }

    fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        self.plan.read(&path.to_string_lossy())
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

    pub fn put(
        &mut self,
        path: &Path,
        purpose: &str,
        (stage, care): (Stage, Care),
        content: Option<Vec<u8>>,
    ) -> Result<()> {
        let name = path.to_string_lossy();
        self.plan.put(Target::new(&name, purpose, stage).with(care), content)?;
        self.plan.rename(&name, self.shown(path));
        self.plan.personal.push(self.plan.resolve(&name));
        Ok(())
    }
}

/// Git's personal ignore file for the repository around `inside`.
fn ignore_file(inside: &Path) -> Option<PathBuf> {
    Some(Checkout::around(inside)?.common_dir.join("info").join("exclude"))
}

/// The keys of the list that lets the agent read the rules from below the root.
fn readable_folders(agent: &Agent) -> Option<&'static [&'static str]> {
    match agent.setup.subfolders? {
        PersonalFile::InRepository { readable_folders, .. } => Some(readable_folders),
        PersonalFile::InUserSettings(_) => None,
    }
}

/// Takes out the folders that we listed, apart from the `kept` ones. That includes the earlier place of a
/// checkout that was moved or deleted.
fn unlist_folders(
    document: &mut Document,
    agent: &Agent,
    kept: &[String],
    shared: &mut SharedFile,
) -> Result<()> {
    let Some(keys) = readable_folders(agent) else { return Ok(()) };
    let is_stale = |added: &String| Path::new(added).is_absolute() && !kept.contains(added);
    let stale = Vec::from_iter(shared.added.extract_if(.., is_stale));
    stale.iter().try_for_each(|folder| wiring::unlist(document, keys, folder, shared))
}
