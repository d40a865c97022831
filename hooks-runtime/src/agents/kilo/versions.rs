//! The releases of Kilo CLI that we know.

use semver::Version;

use crate::agents::common::versions::{Query, Versions};

pub static VERSIONS: Versions = Versions {
    query: Some(Query {
        command: "kilo",
        option: "--version",
        label: None,
        variables: &[("KILO_DISABLE_AUTOUPDATE", "1")],
    }),
    passed: &[Version::new(7, 7, 9)],
    unsupported: &[],
    limited: &[],
};
