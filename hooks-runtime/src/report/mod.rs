//! The report: what a session did, and how much of that is proven on the files as they are now.
//!
//! It runs no command of the project's. Whatever it cannot read is named in the report itself.

mod checkout;
mod gathering;
pub mod insights;
mod markdown;
mod model;
mod outline;
mod terminal;
mod verdict;
mod whole_diff;

pub use markdown::as_markdown;
pub use model::Report;
pub use terminal::for_terminal;
