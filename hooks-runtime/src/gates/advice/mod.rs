//! Remarks that the model gets beside a tool call. None of them ever denies a call.

pub mod cross_check;
pub mod edits;
pub mod facts;
