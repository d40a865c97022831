//! A scratch project in which the gate can be tried with none of the project's own commands.

use std::path::{Path, PathBuf};

use ghost_runtime::base::files;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::install_record::InstallRecord;
use ghost_runtime::project::{CONFIG_FILE, INSTALL_RECORD, Project};
use serde_json::json;
use tempfile::TempDir;

use super::install::WiredAgent;

pub const RULE_FILE: &str = "rules/probe.md";
pub const RULE_TEXT: &str = "This rule is here to be read, and for nothing else.\n";

/// The rules that must be read in the scratch project.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    File,
    /// The second one's file is in the session's folder, where an agent may fail to read it.
    FileAndGenerated,
}

/// A scratch project, which is removed when this is dropped.
pub struct Probe {
    pub project: Project,
    folder: TempDir,
}

impl Probe {
    pub fn new(wired: &WiredAgent, rules: Rules) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("ghost-doctor-").tempdir();
        let folder = folder.map_err(|error| {
            Problem::io(&std::env::temp_dir(), "create a scratch folder", &error)
        })?;
        let probe = Self { project: Project::at(&folder.path().join("project")), folder };

        let mut tier1 = vec![json!({"name": "probe", "source": RULE_FILE})];
        if rules == Rules::FileAndGenerated {
            tier1.push(json!({"name": "report", "type": "checks"}));
        }
        // A replay runs with the user's own home, where undo would keep points of this scratch project.
        let config =
            json!({"tiers": {"tier1": tier1}, "gates": {"block_until_tier1": true}, "undo": false});
        let record = InstallRecord { store: "yaml".to_owned(), ..wired.install.record.clone() };
        probe.write(INSTALL_RECORD, json!(record).to_string())?;
        probe.write(CONFIG_FILE, config.to_string())?;
        probe.write(RULE_FILE, RULE_TEXT)?;
        Ok(probe)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.project.path(relative);
        files::create_private_dir(path.parent().unwrap_or(&self.project.root))?;
        files::write_private(&path, content.as_ref())
    }

    /// A path in the scratch folder that is outside the project.
    pub fn beside_project(&self, name: impl AsRef<Path>) -> PathBuf {
        files::canonical(self.folder.path()).join(name)
    }
}
