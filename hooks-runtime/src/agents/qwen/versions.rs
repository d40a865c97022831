//! The releases of Qwen Code that we know.

use semver::Version;

use crate::agents::common::versions::{Query, Versions};

pub static VERSIONS: Versions = Versions {
    query: Some(Query { command: "qwen", option: "--version", label: None, variables: &[] }),
    passed: &[Version::new(0, 24, 4)],
    unsupported: &[],
    limited: &[],
};
