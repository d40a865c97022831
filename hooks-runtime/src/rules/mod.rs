//! Rules: work waits until the project's rules have reached the model.
//!
//! A start chooses them and [`compile`]s a [`Catalogue`]. The [`gate`] holds a call back while one is unread,
//! [`delivery`] sends its text or the order to read it, and [`reading`] credits what the model has received.

pub mod catalogue;
pub mod compile;
pub mod delivery;
pub mod expiry;
pub mod gate;
pub mod imports;
mod memory;
mod parcel;
mod pushes;
pub mod reading;
mod selection;
mod sources;
pub mod stop;
mod tier2;
pub mod unread;

pub use catalogue::Catalogue;
pub use memory::{RuleMemory, RuleProgress};
