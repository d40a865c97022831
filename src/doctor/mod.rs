//! `ghost-setup doctor`: proves that the hooks are wired and work, and says why when they do not.

mod agent;
mod conflicts;
mod contents;
mod entries;
mod examination;
mod guards;
mod imports;
mod install;
mod live;
mod moves;
mod offers;
mod plugin;
mod probe;
mod proofs;
mod replay;
mod report;
mod runtime;
mod scratch;
mod state;
mod undo;

pub use examination::changed_names;
pub use install::Install;
pub use report::{Check, Finding, Report, Status};
