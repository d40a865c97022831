//! The releases of OpenCode that we know.

use semver::Version;

use crate::agents::common::versions::{Fault, Query, Versions};

pub static VERSIONS: Versions = Versions {
    query: Some(Query {
        command: "opencode",
        option: "--version",
        label: Some("opencode"),
        variables: &[("OPENCODE_DISABLE_AUTOUPDATE", "1")],
    }),
    passed: &[Version::new(1, 19, 6), Version::new(2, 2, 5)],
    unsupported: &[Fault {
        releases: Version::new(2, 0, 0)..Version::new(2, 2, 0),
        cause: "has no hook before a stop, so nothing is proven",
        remedy: "Run `npm install -g @opencode/cli@latest`, or use version 1, the npm package `opencode-ai`.",
    }],
    limited: &[],
};
