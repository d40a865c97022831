//! The types that the agents and the features share, so that neither needs to know the other.
//!
//! An agent's payload is decoded into an [`event::Event`]. The features judge that, and add what they
//! decide to one [`verdict::Verdict`], which is encoded as the agent's reply. Where a feature must adapt
//! to an agent, it looks at its [`capabilities::Capabilities`], and never at its name.
//!
//! Before a tool runs, a [`call::Call`] works out once what several features ask of it: the commands
//! that it would run, and the files that it would write.

pub mod call;
pub mod capabilities;
pub mod event;
pub mod verdict;
