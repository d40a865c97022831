//! The releases of Cursor that we know.

use semver::Version;

use crate::agents::common::versions::Versions;

pub static VERSIONS: Versions = Versions {
    // Only the hook runner in `@cursor/sdk` was tried, whose version is not that of the `cursor` command.
    query: None,
    passed: &[Version::new(1, 5, 3)],
    unsupported: &[],
    limited: &[],
};
