//! The files that control the gates, and whether checks have run since they last changed.

use std::path::PathBuf;

use crate::agents;
use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{files, limits, text};
use crate::checks::audit;
use crate::config::Config;
use crate::project::sessions::prepare_state_root;
use crate::project::{INSTALL_RECORD, Project, STATE_ROOT};
use crate::store::{self, Store};

/// The fingerprint at the time the checks last ran. It is the checkout's, wherever a session is kept.
const VERIFIED: &str = "verified";

/// Canonical paths, whether or not the files exist.
pub fn files_of(project: &Project, store: &dyn Store, config: &Config) -> Vec<PathBuf> {
    let wiring = agents::ALL.iter().filter_map(|agent| agent.setup.wiring_file());
    let audit_file = config.stop.audit_checks_path.as_deref().unwrap_or(audit::AUDIT_FILE);
    let named =
        wiring.chain([INSTALL_RECORD]).chain(config.stop.require_audit_pass.then_some(audit_file));
    let real = |path: PathBuf| if path.exists() { files::canonical(&path) } else { path };
    named.map(|name| project.path(name)).chain(store.settings_files()).map(real).collect()
}

pub fn fingerprint(environment: &Environment, project: &Project) -> String {
    let describe = || -> Result<String> {
        let store = store::open(environment, project)?;
        let config = store.load()?.config;
        // A database also holds tasks and facts, so its settings count rather than its bytes.
        let database = store.database().map(|path| files::canonical(&path));
        let mut description = format!("{config:?}");
        for path in files_of(project, store.as_ref(), &config)
            .iter()
            .filter(|path| Some(*path) != database.as_ref())
        {
            description +=
                &text::sha256_hex(files::read_bytes(path, limits::FILE_BYTES)?.unwrap_or_default());
        }
        Ok(description)
    };
    text::sha256_hex(describe().unwrap_or_else(|problem| problem.to_string()))
}

pub fn mark_verified(environment: &Environment, project: &Project) -> Result<()> {
    let folder = project.path(STATE_ROOT);
    prepare_state_root(&folder)?;
    files::write_private(&folder.join(VERIFIED), fingerprint(environment, project).as_bytes())
}

pub fn is_verified(environment: &Environment, project: &Project) -> bool {
    files::read_text(&project.path(STATE_ROOT).join(VERIFIED)).ok().flatten()
        == Some(fingerprint(environment, project))
}
