//! The releases of Claude Code that we know.

use semver::Version;

use crate::agents::common::versions::{Query, Versions};

pub static VERSIONS: Versions = Versions {
    query: Some(Query {
        command: "claude",
        option: "--version",
        label: Some("Claude Code"),
        variables: &[("DISABLE_AUTOUPDATER", "1")],
    }),
    passed: &[Version::new(2, 1, 358)],
    unsupported: &[],
    limited: &[],
};
