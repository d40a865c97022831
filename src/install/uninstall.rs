//! Plans the removal of an install: entries first, then our files, and the record last.

use ghost_runtime::agents;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::INSTALL_RECORD;
use ghost_runtime::project::install_record::fingerprint;

use super::{
    Draft, Existing, Mode, approvals, outside_backups, scratch_copies, subfolders, undo_copies,
    whole_files,
};
use crate::plan::{Plan, Stage, Target};

/// What an uninstall does with the config, the rules, the ledgers, the backups and undo's copies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UserData {
    Keep,
    Purge,
}

impl Existing {
    /// Works without a record too, since our entries and files are known by their content.
    pub fn plan_uninstall(&self, user_data: UserData, environment: &Environment) -> Result<Plan> {
        let mut draft = Draft::new(self, Mode::Upgrade, environment);
        for agent in agents::ALL {
            draft.remove_agent(agent)?;
        }
        draft.restore_formatters()?;
        draft.recognise_our_files();
        draft.remove_unclaimed_files()?;
        draft.warn_of_kept_plugins();
        subfolders::plan(&mut draft.plan, &[], subfolders::Wish::Keep, environment)?;
        approvals::withdraw(&mut draft.plan, environment)?;

        match user_data {
            UserData::Keep => {
                draft.keep_content()?;
                outside_backups::move_to_home(&mut draft.plan);
                undo_copies::keep(&mut draft.plan, environment);
                scratch_copies::keep(&mut draft.plan, environment);
            }
            UserData::Purge => {
                draft.purge()?;
                undo_copies::remove(&mut draft.plan, environment);
                scratch_copies::remove(&mut draft.plan, environment);
            }
        }

        // The record's backup tells a later purge or install which files were there before us.
        draft.plan.put(Target::new(INSTALL_RECORD, "", Stage::Last), None)?;
        if user_data == UserData::Purge {
            draft.plan.forgo_backups();
        }
        Ok(draft.plan)
    }
}

impl Draft<'_> {
    /// Counts each file that is exactly what we would write as one that we wrote.
    fn recognise_our_files(&mut self) {
        let mut ours = vec![whole_files::schema_file()];
        for agent in agents::ALL {
            ours.extend(whole_files::advice_file(agent, None));
            ours.extend(whole_files::skill_files(agent));
            ours.extend(whole_files::plugin_file(agent));
        }
        for file in ours {
            // For an agent that was never set up, the path may hold anything, such as a folder.
            let Ok(Some(bytes)) = self.plan.read(&file.name) else { continue };
            let wanted = fingerprint(file.text.as_bytes());
            if fingerprint(&bytes) == wanted {
                self.files.insert(file.name, wanted);
            }
        }
    }

    fn warn_of_kept_plugins(&mut self) {
        for plugin in agents::ALL.into_iter().filter_map(|agent| agent.setup.plugin()) {
            if self.plan.kept.iter().any(|kept| kept.path == plugin.file) {
                self.plan.warnings.push(format!(
                    "{} was edited, so it stays, and goes on calling the runtime. Delete it yourself.",
                    plugin.file
                ));
            }
        }
    }
}
