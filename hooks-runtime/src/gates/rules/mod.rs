//! The rule gate: work waits until the rules have reached the model.

pub mod briefing;
pub mod reading;
pub mod text_in_denial;
pub mod tier2;
pub mod unread;
