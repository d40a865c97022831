//! The types that the gates and the agents share, so that neither needs to know the other.

pub mod call;
pub mod capabilities;
pub mod event;
pub mod verdict;
