//! The releases of Gemini CLI that we know.

use semver::Version;

use crate::agents::common::versions::{Query, Versions};

pub static VERSIONS: Versions = Versions {
    query: Some(Query { command: "gemini", option: "--version", label: None, variables: &[] }),
    passed: &[Version::new(0, 72, 0)],
    unsupported: &[],
    limited: &[],
};
