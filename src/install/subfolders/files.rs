//! Puts one agent's personal wiring into its file, and takes it out again.

use std::path::{Path, PathBuf};

use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::setup::{PersonalFile, Scope, WIRING_MARK};
use ghost_runtime::base::checkout::Checkout;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::git;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::install_record::{SharedFile, fingerprint};
use ghost_runtime::project::personal::{Identity, PersonalRecord};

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
        let path = match agent.setup.subfolders? {
            PersonalFile::InUserSettings(file) => {
                let folder = agent.setup.user_settings_path(self.environment)?;
                self.environment.resolve(&folder, file)
            }
            PersonalFile::InRepository { file, .. } => self.place_in_repository(file)?,
        };
        Some(self.plan.resolve(&path.to_string_lossy()))
    }

    /// A worktree without a file of its own uses the main checkout's.
    fn place_in_repository(&self, file: &str) -> Option<PathBuf> {
        if !self.here.is_repository {
            return None;
        }
        let own = self.environment.resolve(&self.here.top, file);
        match Checkout::around(&self.here.top)?.main_root() {
            Some(main_root) if !own.exists() => Some(self.environment.resolve(main_root, file)),
            _ => Some(own),
        }
    }

    /// Returns whether the file can take the wiring.
    pub fn wire(&mut self, agent: &Agent, file: &Path) -> Result<bool> {
        let name = unicode(file)?;
        unicode(&self.plan.project.root)?;
        let found = self.read(file)?;
        if let Some(why) = self.obstacle(agent, file, found.as_deref()) {
            self.warn(agent, &format!("{} {why}", self.shown(file)));
            return Ok(false);
        }

        let mut shared = self.take_from_record(file);
        if found.is_none() {
            shared.added.insert(CREATED.to_owned());
        }
        let purpose = format!("your own hooks, for {} in subfolders", agent.title);
        let target = Target::new(name, &purpose, Stage::Wire);
        if let Some(text) = plugin::text(agent, Scope::Personal) {
            let is_untouched = found.is_none_or(|bytes| shared.block == Some(fingerprint(&bytes)));
            let care = if is_untouched { Care::NoBackup } else { Care::BackUp };
            shared.block = Some(fingerprint(text.as_bytes()));
            self.put(target.with(care), Some(text.into_bytes()))?;
        } else {
            self.add_hooks(agent, target, &mut shared)?;
        }
        self.record.files.insert(file.to_owned(), shared);

        self.start_ignoring(agent)?;
        Ok(true)
    }

    fn add_hooks(&mut self, agent: &Agent, target: Target, shared: &mut SharedFile) -> Result<()> {
        let Some(mut wires) = Wires::of(agent, Scope::Personal) else { return Ok(()) };
        let own_folder = self.here.top.to_string_lossy().into_owned();
        if let Some(keys) = readable_folders(agent) {
            wires.listed.push((keys, own_folder.clone()));
        }
        let mut users = self.folders_of_users(Path::new(target.name));
        users.push(own_folder);
        self.edit(target, |document| {
            wires.install(document, shared)?;
            unlist_folders(document, agent, &users, shared)
        })
    }

    /// Takes out as much as no checkout in the record needs any more.
    pub fn unwire(&mut self, agent: &Agent, file: &Path) -> Result<()> {
        let users = self.folders_of_users(file);
        let mut shared = self.take_from_record(file);
        // What is left of another repository, where a checkout has gone, is not this run's to edit.
        let is_elsewhere = readable_folders(agent).is_some()
            && ignore_file(file) != ignore_file(&self.here.top)
            && Some(file) != self.place_for(agent).as_deref();

        if let Some(found) = self.read(file)?
            && !is_elsewhere
        {
            if let Some(wires) = Wires::of(agent, Scope::Personal) {
                let name = file.to_string_lossy();
                self.edit(Target::new(&name, "our hooks", Stage::Unwire), |document| {
                    unlist_folders(document, agent, &users, &mut shared)?;
                    if users.is_empty() {
                        wires.uninstall(document, &shared)?;
                    }
                    Ok(())
                })?;
            } else if users.is_empty() {
                self.remove_plugin(file, &found, &shared)?;
            }
        }
        if !users.is_empty() {
            self.record.files.insert(file.to_owned(), shared);
            return Ok(());
        }

        if is_elsewhere {
            return Ok(());
        }
        self.stop_ignoring(agent, file, &shared)
    }

    fn remove_plugin(&mut self, file: &Path, found: &[u8], shared: &SharedFile) -> Result<()> {
        if shared.block != Some(fingerprint(found)) {
            self.plan.keep(&self.shown(file), "edited since it was written");
            return Ok(());
        }
        let name = file.to_string_lossy();
        self.put(Target::new(&name, "our plugin", Stage::Unwire).with(Care::NoBackup), None)
    }

    fn start_ignoring(&mut self, agent: &Agent) -> Result<()> {
        let Some((exclude, block)) = self.ignore_block(agent) else { return Ok(()) };
        let mut shared = self.take_from_record(&exclude);
        let name = exclude.to_string_lossy();
        let target = Target::new(&name, "keeps personal settings out of git", Stage::Content);
        self.edit(target.with(Care::NoBackup), |document| block.write(document, &mut shared))?;
        self.record.files.insert(exclude, shared);
        Ok(())
    }

    /// Takes out the block that hides the personal `file` from git. `written` is what we had put into that file.
    fn stop_ignoring(&mut self, agent: &Agent, file: &Path, written: &SharedFile) -> Result<()> {
        let Some((exclude, block)) = self.ignore_block(agent) else { return Ok(()) };
        // All of a repository's worktrees share the ignore file.
        let is_needed = self.record.checkouts.values().any(|grant| {
            grant.agents.contains_key(agent.id)
                && ignore_file(&grant.top).as_ref() == Some(&exclude)
        });
        if is_needed {
            return Ok(());
        }

        let Some(shared) = self.record.files.remove(&exclude) else { return Ok(()) };
        // What the user has put into a file that we created is still personal.
        if written.added.contains(CREATED) && self.read(file)?.is_some() {
            return Ok(());
        }
        let name = exclude.to_string_lossy();
        let target = Target::new(&name, "our block", Stage::Cleanup).with(Care::NoBackup);
        self.edit(target, |document| block.remove(document, &shared))
    }

    /// What we have put into `file` so far, which is nothing if the record does not name it.
    fn take_from_record(&mut self, file: &Path) -> SharedFile {
        self.record.files.remove(file).unwrap_or_default()
    }

    /// The top folders of the checkouts in the record that use `file`.
    fn folders_of_users(&self, file: &Path) -> Vec<String> {
        self.record
            .checkouts
            .values()
            .filter(|grant| grant.agents.values().any(|used| used == file))
            .map(|grant| grant.top.to_string_lossy().into_owned())
            .collect()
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
            if !is_ours {
                return Some("is a file of your own");
            }
        } else if readable_folders(agent).is_some() && self.is_committed(file) {
            return Some("is committed, and would carry this machine's path to others");
        }
        None
    }

    /// Where git cannot be run, the file counts as the personal one that its name says it is.
    fn is_committed(&self, file: &Path) -> bool {
        let Some(folder) = file.parent() else { return false };
        let Some(name) = file.file_name() else { return false };
        let listed =
            git::run(self.environment, folder, &["ls-files", "--", &name.to_string_lossy()]);
        listed.is_ok_and(|listed| !listed.stdout.is_empty())
    }

    pub fn warn(&mut self, agent: &Agent, why: &str) {
        self.plan.warnings.push(format!(
            "{} gets no hooks when you start it in a subfolder: {why}.",
            agent.title
        ));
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
        target: Target,
        edit: impl FnOnce(&mut Document) -> Result<()>,
    ) -> Result<()> {
        let mut document = self.plan.document(target.name)?;
        edit(&mut document)?;
        self.put(target, document.into_bytes())
    }

    /// Plans the content of a personal file. The `target` names it by its full path.
    pub fn put(&mut self, target: Target, content: Option<Vec<u8>>) -> Result<()> {
        self.plan.put(target, content)?;
        self.plan.rename(target.name, self.shown(Path::new(target.name)));
        self.plan.personal.push(self.plan.resolve(target.name));
        Ok(())
    }
}

/// The record is JSON, which can hold only a path that is Unicode.
fn unicode(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        let next_step = "Use a folder whose path is valid Unicode.";
        Problem::in_file(path, "this path cannot be recorded", next_step)
    })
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
    let stale: Vec<_> = shared
        .added
        .extract_if(.., |added| Path::new(added).is_absolute() && !kept.contains(added))
        .collect();
    for folder in &stale {
        wiring::unlist(document, keys, folder, shared)?;
    }
    Ok(())
}
