//! Plans the removal of an install: entries first, then our files, and the record last.

use ghost_runtime::agents;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::INSTALL_RECORD;
use ghost_runtime::project::install_record::fingerprint;

use super::{Draft, Existing, Mode, approvals, outside_backups, subfolders, whole_files};
use crate::plan::{Plan, Stage, Target};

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
        if purge {
            draft.purge()?;
        } else {
            draft.keep_content()?;
            outside_backups::move_to_home(&mut draft.plan);
        }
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
}
