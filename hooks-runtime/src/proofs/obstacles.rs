//! Tells whether a proof that cannot start has lost its program during a session.

use std::path::PathBuf;

use super::receipts::definition;
use crate::base::files;
use crate::base::problem::Result;
use crate::checks::Runner;
use crate::session::Session;
use crate::session::turn::SNAPSHOT_ENDING;
use crate::settings::Check;

/// This lists the definitions of the proofs that had their programs before the session's first command.
fn ready_file(session: &Session) -> PathBuf {
    session.path(&format!("ready-proofs{SNAPSHOT_ENDING}"))
}

pub fn has_noted_readiness(session: &Session) -> bool {
    ready_file(session).exists()
}

/// Git ignores what is installed, so no snapshot shows that a command has removed it.
pub fn note_readiness(session: &Session, proofs: &[Check], runner: &Runner<'_>) -> Result<()> {
    let ready = proofs.iter().filter(|proof| runner.foresee_obstacle(proof).is_none());
    let definitions: Vec<_> = ready.map(definition).collect();
    files::write_expendable(&ready_file(session), definitions.join("\n").as_bytes())
}

/// Whether the proof lacks a program that it had before the session's first command.
pub fn has_lost_program(session: &Session, proof: &Check, runner: &Runner<'_>) -> bool {
    let Ok(Some(ready)) = files::read_text(&ready_file(session)) else { return false };
    ready.contains(&definition(proof)) && runner.foresee_obstacle(proof).is_some()
}
