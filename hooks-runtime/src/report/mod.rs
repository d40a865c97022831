//! The report: what a session or a branch has done, and how much of that is proven on the files as they are now.
//!
//! It runs no command of the project's. Whatever it cannot read is named in the report itself.
//!
//! Start at [`Report::of`] in `gathering`, which reads the session's ledger, journal and state into the
//! `model`. For each checkout that the session worked in, `checkout` adds the files, commits and proofs,
//! and `whole_diff` checks the changes as a whole. `verdict` then sums the report up. For people,
//! `outline` chooses the words, and `terminal` or `markdown` sets them.
//!
//! [`branch`] fills the same model from git alone, and gives each `finding` its file and line.
//!
//! Two other views live here, since they too read from every feature: [`status`] shows where a session
//! stands at this moment, and [`insights`] what recurs across all of a project's sessions.

pub mod branch;
mod changes;
mod checkout;
mod finding;
mod gathering;
pub mod insights;
mod losses;
mod markdown;
mod model;
mod outline;
mod redaction;
pub mod status;
mod terminal;
mod verdict;
mod whole_diff;

pub use markdown::as_markdown;
pub use model::{Report, Trust};
pub use terminal::{for_terminal, verdict_for_terminal};
