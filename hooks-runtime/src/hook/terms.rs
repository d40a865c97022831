//! The settings by which a turn is judged. They are fixed before its first change, so that the turn
//! cannot loosen them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::manifest::Manifest;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::problem::Result;
use crate::checks::audit::{self, AuditFile};
use crate::guards::set::GuardSet;
use crate::project::Project;
use crate::session::Session;
use crate::session::context::HookContext;
use crate::session::state::Turn;
use crate::settings::guard::Guard;
use crate::settings::{Proof, Stop};

pub const FILE: &str = "terms.json";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Terms {
    pub stop: Stop,
    pub proofs: Vec<Proof>,
    /// The guards of edits and of text.
    pub guards: Vec<Guard>,
    /// The path and the text of the audit file, if there was one.
    audit_file: Option<(PathBuf, String)>,
}

impl Terms {
    pub fn fix(context: &HookContext<'_>, manifest: &Manifest) -> Result<()> {
        let mut terms = Self::in_manifest(manifest);
        if manifest.watches_files {
            let guards = GuardSet::in_force(context);
            terms.guards = [guards.all("edit"), guards.all("text")].concat();
        }
        if terms.stop.require_audit_pass {
            let path = terms.audit_path(context.environment, context.project);
            terms.audit_file = files::read_text(&path).ok().flatten().map(|text| (path, text));
        }
        context.session.save(FILE, &terms)
    }

    /// A turn that has not begun to work has had no chance to change the manifest's settings.
    pub fn of_turn(session: &Session, manifest: &Manifest, turn: &Turn) -> Self {
        let fixed = turn.began_at.and_then(|_| Self::fixed(session));
        fixed.unwrap_or_else(|| Self::in_manifest(manifest))
    }

    pub fn fixed(session: &Session) -> Option<Self> {
        session.load(FILE).found()
    }

    fn in_manifest(manifest: &Manifest) -> Self {
        Self { stop: manifest.stop.clone(), proofs: manifest.proofs.clone(), ..Self::default() }
    }

    fn audit_path(&self, environment: &Environment, project: &Project) -> PathBuf {
        audit::locate(environment, project, self.stop.audit_checks_path.as_deref())
    }

    /// An audit file that was missing or broken when the turn began is read as it is now.
    pub fn audit(&self, environment: &Environment, project: &Project) -> Result<AuditFile> {
        let fixed = self.audit_file.as_ref().and_then(|(path, it)| AuditFile::parse(path, it).ok());
        fixed.map_or_else(|| AuditFile::require(&self.audit_path(environment, project)), Ok)
    }
}
