//! What any program needs: errors, files, processes, git, time and text. It knows no project.

pub mod branch;
pub mod checkout;
pub mod clock;
pub mod conflict;
pub mod environment;
pub mod files;
pub mod git;
pub mod layout;
pub mod limits;
pub mod lists;
pub mod names;
pub mod output;
pub mod problem;
pub mod process;
pub mod text;
pub mod threads;
