//! The releases of an agent's client that we know something about.

use std::ops::Range;

use semver::Version;

pub struct Versions {
    /// `None` where no command has the version that was tried.
    pub query: Option<Query>,
    /// The releases that the real-client scenarios passed on. A test keeps them equal to the pins in `.ci/tools`.
    pub passed: &'static [Version],
    /// `init` and `upgrade` refuse these, and `doctor` fails.
    pub unsupported: &'static [Fault],
    /// These are gated but lack something, of which `doctor` warns.
    pub limited: &'static [Fault],
}

/// How to ask a client for its version.
pub struct Query {
    pub command: &'static str,
    pub option: &'static str,
    /// The words by which a line that holds more than the version is known to be this client's. Other programs
    /// go by the same commands.
    pub label: Option<&'static str>,
    /// These keep the client from updating itself.
    pub variables: &'static [(&'static str, &'static str)],
}

/// What is wrong with some releases.
pub struct Fault {
    pub releases: Range<Version>,
    /// It completes "this is Client 1.2.3, which …".
    pub cause: &'static str,
    pub remedy: &'static str,
}
