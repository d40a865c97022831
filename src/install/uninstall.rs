//! Plans the removal of an install: entries first, then our files, and the record last.

use std::path::PathBuf;

use ghost_runtime::agents::common::setup::{Extra, Instructions};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files;
use ghost_runtime::base::problem::Result;
use ghost_runtime::config::RuleSource;
use ghost_runtime::project::install_record::fingerprint;
use ghost_runtime::project::sessions::SHARED_FOLDER;
use ghost_runtime::project::{CONFIG_FILE, INSTALL_RECORD, STATE_ROOT};
use ghost_runtime::session::removal;
use ghost_runtime::{agents, store};

use super::{
    Draft, Existing, Mode, approvals, content, database, ownership, subfolders, whole_files,
};
use crate::plan::{BACKUPS, Plan, Stage, Target, disposable_backups};

impl Existing {
    /// Works without a record too, since our entries and files are known by their content.
    pub fn plan_uninstall(&self, purge: bool, environment: &Environment) -> Result<Plan> {
        let mut draft = Draft::new(self, Mode::Upgrade, environment);
        for agent in agents::ALL {
            draft.remove_agent(agent)?;
        }
        let ours = agents::ALL
            .into_iter()
            .flat_map(|agent| whole_files::files_for(agent, None))
            .chain(agents::ALL.into_iter().filter_map(whole_files::plugin_file))
            .chain([whole_files::schema_file()]);
        for file in ours {
            draft.adopt(&file.name, &file.text);
        }
        draft.remove_unclaimed_files()?;
        for plugin in agents::ALL.into_iter().filter_map(|agent| agent.setup.plugin()) {
            if draft.plan.kept.iter().any(|kept| kept.path == plugin.file) {
                let advice =
                    "was edited, so it stays, and goes on calling the runtime. Delete it yourself.";
                draft.plan.warnings.push(format!("{} {advice}", plugin.file));
            }
        }
        subfolders::plan(&mut draft.plan, &[], subfolders::Wish::Keep, environment)?;
        approvals::withdraw(&mut draft.plan, environment)?;
        draft.dispose_of_content(purge)?;
        // The record's backup tells a later purge or install which files were there before us.
        draft.plan.put(Target::new(INSTALL_RECORD, "", Stage::Last), None)?;
        if purge {
            draft.plan.forgo_backups();
        }
        Ok(draft.plan)
    }
}

impl Draft<'_> {
    /// Counts a file as one that we wrote if it is exactly what we would write.
    fn adopt(&mut self, name: &str, text: &str) {
        let wanted = fingerprint(text.as_bytes());
        if self.plan.read(name).ok().flatten().is_some_and(|bytes| fingerprint(&bytes) == wanted) {
            self.files.insert(name.to_owned(), wanted);
        }
    }

    /// Each file of content, with the words for it if it began with us.
    fn content_files(&self) -> Vec<(String, Option<&'static str>)> {
        let mut files = Vec::new();
        for name in content::starter_names() {
            let bytes = self.plan.read(name).ok().flatten().unwrap_or_default();
            let is_as_written =
                self.is_untouched(name, &bytes) || ownership::looks_like_ours(&self.plan, name);
            let what = if is_as_written { "starter content" } else { "with your edits" };
            files.push((name.to_owned(), Some(what)));
        }
        // A rule can be any file, so only those that we wrote are ever deleted.
        let loaded =
            store::open(self.environment, &self.plan.project).and_then(|store| store.load());
        for rule in loaded.unwrap_or_default().config.rules() {
            match &rule.source {
                RuleSource::File(name) if files.iter().all(|(listed, _)| listed != name) => {
                    files.push((name.clone(), None))
                }
                _ => {}
            }
        }
        let left = self.left_database.as_ref().map(|_| store::DEFAULT_DATABASE.to_owned());
        let database = database::named_in_config(&self.plan).or(left);
        files.extend(database.map(|it| (it, Some("your database"))));
        files.push((database::SOURCE_CONFIG.to_owned(), Some("your earlier config")));
        files.push((CONFIG_FILE.to_owned(), Some("your config")));
        let began_with_us = |name: &str| {
            // The record is anyone's to edit, so it counts only for the names that we would write.
            let may_be_recorded = name == CONFIG_FILE || content::starter_names().contains(&name);
            let is_recorded = may_be_recorded && self.files.contains_key(name);
            (is_recorded || ownership::looks_like_ours(&self.plan, name))
                && !ownership::was_found(&self.plan, &self.found, name)
        };
        files
            .iter()
            .map(|(name, what)| (name.clone(), what.filter(|_| began_with_us(name))))
            .collect()
    }

    fn dispose_of_content(&mut self, purge: bool) -> Result<()> {
        let content = self.content_files();
        let personal = subfolders::backup_names(&self.plan.project, self.environment);
        let mut managed: Vec<_> = files_of_agents().chain([INSTALL_RECORD]).collect();
        managed.extend(personal.iter().map(String::as_str));
        for (name, what) in &content {
            let path = self.plan.resolve(name);
            match what {
                _ if !path.is_file() => {}
                None => self.plan.keep(name, "your own file"),
                Some(what) if !purge => self.plan.keep(name, what),
                // We write no links, and the file behind one is not the file that we wrote.
                _ if self.plan.project.path(name).is_symlink() => {
                    self.plan.keep(name, "your own link")
                }
                _ if !path.starts_with(&self.plan.project.root) => {
                    self.plan.keep(name, "outside this project")
                }
                Some(what) => {
                    self.plan.put(Target::new(name, what, Stage::Cleanup), None)?;
                    managed.push(name);
                }
            }
        }
        // We only ever replace this file when it is someone else's, so its backup is the last copy.
        managed.retain(|name| *name != database::SOURCE_CONFIG);

        let project = self.plan.project.clone();
        self.dispose_of_folder(STATE_ROOT, "ledgers and session state", purge, || {
            removal::files_written_below(&project.path(STATE_ROOT))
        });
        self.dispose_of_folder(BACKUPS, "backups", purge, || {
            disposable_backups(&project, &managed)
        });
        Ok(())
    }

    fn dispose_of_folder(
        &mut self,
        name: &str,
        what: &str,
        purge: bool,
        own_files: impl FnOnce() -> Vec<PathBuf>,
    ) {
        let (folder, shown) = (self.plan.project.path(name), format!("{name}/"));
        if !folder.is_dir() {
            return;
        }
        if !purge {
            return self.plan.keep(&shown, what);
        }
        // Other projects may keep their sessions behind the same link.
        if files::canonical(&folder) != folder {
            return self.plan.keep(&shown, "your own link");
        }
        let mut own_files = own_files();
        if files::all_below(&folder).len() > own_files.len() {
            // What stays must stay out of git too.
            own_files.retain(|file| *file != folder.join(".gitignore"));
            self.plan.keep(&shown, "holds files that are not ours to delete");
        }
        // A proof's lock leaves this folder behind, which would keep the one above it in place.
        let shared = folder.join(SHARED_FOLDER);
        if shared.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            own_files.push(shared);
        }
        self.plan.remove_files(name, what, own_files);
    }
}

/// The files into which we put entries or a block, for any agent.
fn files_of_agents<'a>() -> impl Iterator<Item = &'a str> {
    agents::ALL.into_iter().flat_map(|agent| {
        let instructions = match agent.setup.instructions {
            Instructions::Block(files) => files,
            Instructions::None | Instructions::Advice { .. } => &[],
        };
        let extras = agent.setup.extras.iter().filter_map(|extra| match extra {
            Extra::Lines { file, .. } | Extra::ReadList { file, .. } => Some(*file),
            Extra::ListEntry { .. } => None,
        });
        instructions.iter().copied().chain(agent.setup.entries().map(|it| it.file)).chain(extras)
    })
}
