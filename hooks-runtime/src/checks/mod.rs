//! Makes a [`Check`](crate::settings::Check), and gives its [`Outcome`].
//!
//! The [`Runner`] is the only place where a project's command is run. To add a built-in check, write its function
//! in `builtin/`, and give it a row in the table there.

pub mod audit;
pub mod builtin;
pub mod commands;
mod objection;
mod obstacle;
mod outcome;
pub mod python;
pub mod requirements;
mod run;
mod runner;
mod said;
mod shell;
mod standing;
mod tally;
mod transcript;
mod validator;

pub use objection::{About, Objection};
pub use obstacle::{Missing, Obstacle};
pub use outcome::{Ending, Outcome, Status, Totals};
pub use runner::{OFF, OUT_OF_TIME, Runner, SWITCH_VARIABLE, switches_off};
pub use said::{Counts, Said, names_of};
pub use standing::{ProofState, Standing, time_taken};
pub use tally::{FailedTest, Reading, Tally, TallyReader, past_failures};
pub use transcript::{Echo, presentable};
pub use validator::Validator;
