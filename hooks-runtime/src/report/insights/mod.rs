//! Insights: what recurs across a project's sessions, and what a person could change about it.
//!
//! Nothing here writes a file or runs a command. Start at [`Insights::of`] in `gathering`. It has
//! `survey` add up the journals, `lessons` turn corrections into rules and guards, and `instincts` find
//! the patterns among tool calls. `text` prints the result.

mod gathering;
mod instincts;
mod lessons;
mod model;
mod survey;
mod text;

pub use model::{Insights, Question};
