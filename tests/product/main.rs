//! Tests of the built executable, each in a scratch project with a throwaway home.

#![allow(clippy::unwrap_used)]

mod doctor;
#[cfg(unix)]
mod guards;
mod hooks;
mod installer;
mod layers;
mod ledger;
#[cfg(unix)]
mod manual;
mod proofs;
mod real_clients;
#[cfg(unix)]
mod released;
#[cfg(unix)]
mod review;
mod rules;
mod store;
mod support;
#[cfg(unix)]
mod teams;
#[cfg(unix)]
mod undo;
