//! The settings by which a turn is judged. They are fixed before its first change, so that the turn cannot loosen them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::manifest::Manifest;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::problem::Result;
use crate::guards::set::GuardSet;
use crate::project::Project;
use crate::session::Session;
use crate::session::context::HookContext;
use crate::session::state::Turn;
use crate::settings::audit_file::{self, AuditFile};
use crate::settings::check::written;
use crate::settings::guard::Guard;
use crate::settings::{Check, Stop};

pub(super) const TURN_SETTINGS_FILE: &str = "terms.json";

#[derive(Debug, Serialize, Deserialize)]
pub struct TurnSettings {
    pub stop: Stop,
    #[serde(deserialize_with = "written::proofs")]
    pub proofs: Vec<Check>,
    /// The guards of edits and of text.
    pub guards: Vec<Guard>,
    /// The path and the text of the audit file, if there was one.
    audit_file: Option<(PathBuf, String)>,
}

impl TurnSettings {
    /// Saves the settings that are in force, as those of the turn that begins.
    pub(super) fn save(context: &HookContext<'_>, manifest: &Manifest) -> Result<()> {
        let mut settings = Self::in_manifest(manifest);
        if manifest.watches_files {
            settings.guards = GuardSet::about_changes(context);
        }
        if settings.stop.require_audit_pass {
            let path = settings.audit_path(context.environment, context.project);
            if let Ok(Some(text)) = files::read_text(&path) {
                settings.audit_file = Some((path, text));
            }
        }
        context.session.save(TURN_SETTINGS_FILE, &settings)
    }

    /// A turn that has not begun to work has had no chance to change the manifest's settings.
    pub fn of_turn(session: &Session, manifest: &Manifest, turn: &Turn) -> Self {
        match turn.began_at {
            Some(_) => Self::load(session, manifest),
            None => Self::in_manifest(manifest),
        }
    }

    /// If their file is lost, those in the manifest stand in for them.
    pub(super) fn load(session: &Session, manifest: &Manifest) -> Self {
        session.load(TURN_SETTINGS_FILE).found().unwrap_or_else(|| Self::in_manifest(manifest))
    }

    fn in_manifest(manifest: &Manifest) -> Self {
        Self {
            stop: manifest.stop.clone(),
            proofs: manifest.proofs.clone(),
            guards: Vec::new(),
            audit_file: None,
        }
    }

    fn audit_path(&self, environment: &Environment, project: &Project) -> PathBuf {
        audit_file::locate(environment, project, self.stop.audit_checks_path.as_deref())
    }

    /// An audit file that was missing or broken when the turn began is read as it is now.
    pub(super) fn audit(&self, environment: &Environment, project: &Project) -> Result<AuditFile> {
        if let Some((path, text)) = &self.audit_file
            && let Ok(file) = AuditFile::parse(path, text)
        {
            return Ok(file);
        }
        AuditFile::require(&self.audit_path(environment, project))
    }
}
