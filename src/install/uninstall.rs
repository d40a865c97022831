//! Plans the removal of an install: entries first, then our files, and the record last.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::config::RuleSource;
use ghost_runtime::project::install_record::fingerprint;
use ghost_runtime::project::{CONFIG_FILE, INSTALL_RECORD, STATE_ROOT};
use ghost_runtime::store::sqlite::Database;
use ghost_runtime::{agents, store};

use super::{Draft, Existing, Mode, approvals, content, database, templates, whole_files};
use crate::plan::{BACKUPS, Care, Plan, Stage, Target};

impl Existing {
    /// Works without a record too, since our entries and files are known by their content.
    pub fn plan_uninstall(&self, purge: bool, environment: &Environment) -> Result<Plan> {
        let mut draft = Draft::new(self, Mode::Upgrade, environment);
        for agent in agents::ALL {
            draft.remove_agent(agent)?;
        }
        let ours = agents::ALL
            .into_iter()
            .flat_map(whole_files::files_for)
            .chain([whole_files::schema_file()]);
        for file in ours {
            draft.adopt(&file.name, &file.text);
        }
        draft.remove_unclaimed_files()?;
        approvals::withdraw(&mut draft.plan, environment)?;
        // With no record, a config is ours only if it points to our schema.
        let config = draft.plan.read_text(CONFIG_FILE).ok().flatten();
        let is_foreign = self.harness.is_some()
            || config.is_some_and(|text| !text.contains(whole_files::SCHEMA_FILE));
        if self.record.is_some() || !is_foreign {
            draft.dispose_of_content(purge)?;
        }
        let record = Target::new(INSTALL_RECORD, "", Stage::Last).with(Care::NoBackup);
        draft.plan.put(record, None)?;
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

    fn dispose_of_content(&mut self, purge: bool) -> Result<()> {
        let mut files = Vec::new();
        for name in content::starter_names() {
            self.adopt(name, templates::text(name).unwrap_or_default());
            let is_as_written = self
                .plan
                .read(name)
                .ok()
                .flatten()
                .is_some_and(|bytes| self.is_untouched(name, &bytes));
            let what = if is_as_written { "starter content" } else { "with your edits" };
            files.push((name.to_owned(), what, self.files.contains_key(name)));
        }
        // A rule can be any file, so only those that we wrote are ever deleted.
        let loaded =
            store::open(self.environment, &self.plan.project).and_then(|store| store.load());
        for rule in loaded.unwrap_or_default().config.rules() {
            match &rule.source {
                RuleSource::File(name) if files.iter().all(|(listed, ..)| listed != name) => {
                    files.push((name.clone(), "", false))
                }
                _ => {}
            }
        }
        let is_database = |name: &String| {
            Database::read(&self.plan.project.path(name)).and_then(|it| it.settings()).is_ok()
        };
        files.extend(
            database::named_in_config(&self.plan)
                .map(|name| (is_database(&name), name))
                .map(|(is_ours, name)| (name, "your database", is_ours)),
        );
        files.extend(
            [(database::SOURCE_CONFIG, "your earlier config"), (CONFIG_FILE, "your config")]
                .map(|(name, what)| (name.to_owned(), what, true)),
        );
        for (name, what, began_with_us) in files {
            let path = self.plan.resolve(&name);
            match (began_with_us, purge) {
                _ if !path.is_file() => {}
                (false, _) => self.plan.keep(&name, "your own file"),
                (true, false) => self.plan.keep(&name, what),
                _ if !path.starts_with(&self.plan.project.root) => {
                    self.plan.keep(&name, "outside this project")
                }
                _ => self.plan.put(Target::new(&name, what, Stage::Cleanup), None)?,
            }
        }
        self.dispose_of_folders(purge);
        Ok(())
    }

    fn dispose_of_folders(&mut self, purge: bool) {
        for (name, what) in [(STATE_ROOT, "ledgers and session state"), (BACKUPS, "backups")] {
            let folder = self.plan.project.path(name);
            if !purge && folder.is_dir() {
                self.plan.keep(&format!("{name}/"), what);
            } else if purge && (folder.join(".gitignore").is_file() || !folder.exists()) {
                self.plan.remove_folder(name, what);
            } else if purge {
                // Only a folder that is all ours hides itself from git.
                agents::ALL.iter().for_each(|agent| {
                    self.plan.remove_folder(&format!("{name}/{}", agent.id), what)
                });
                self.plan.keep(&format!("{name}/"), "may hold other people's files");
            }
        }
    }
}
