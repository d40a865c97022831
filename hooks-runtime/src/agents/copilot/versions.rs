//! The releases of Copilot CLI that we know.

use semver::Version;

use crate::agents::common::versions::{Query, Versions};

pub static VERSIONS: Versions = Versions {
    query: Some(Query {
        command: "copilot",
        // `--version` first unpacks 240 MB into the home folder.
        option: "--binary-version",
        label: Some("Copilot binary"),
        variables: &[("COPILOT_AUTO_UPDATE", "false")],
    }),
    passed: &[Version::new(1, 0, 102)],
    unsupported: &[],
    limited: &[],
};
