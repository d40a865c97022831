//! The releases of Pi that we know.

use semver::Version;

use crate::agents::common::versions::{Fault, Query, Versions};

pub static VERSIONS: Versions = Versions {
    query: Some(Query {
        command: "pi",
        option: "--version",
        label: None,
        variables: &[("PI_OFFLINE", "1")],
    }),
    passed: &[Version::new(1, 11, 0)],
    unsupported: &[],
    limited: &[Fault {
        releases: Version::new(0, 0, 0)..Version::new(1, 0, 0),
        cause: "does not let us block a stop",
        remedy: "Install version 1 or later, the npm package `@earendil-works/pi-coding-agent`.",
    }],
};
