//! The releases of Codex CLI that we know.

use semver::Version;

use crate::agents::common::versions::{Query, Versions};

pub static VERSIONS: Versions = Versions {
    query: Some(Query {
        command: "codex",
        option: "--version",
        label: Some("codex"),
        variables: &[],
    }),
    passed: &[Version::new(0, 177, 4)],
    unsupported: &[],
    limited: &[],
};
