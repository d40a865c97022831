//! Insights: what recurs across a project's sessions, and what a person could change about it.
//!
//! Nothing here writes a file or runs a command.

mod instincts;
mod lessons;
mod model;
mod survey;
mod text;

pub use model::{Insights, Question};
