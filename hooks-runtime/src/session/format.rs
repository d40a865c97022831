//! The version of the manifest and of the state.
//!
//! A runtime can be replaced while sessions are open, so it must read what earlier ones wrote. Every
//! field of both files has a default, which is why adding one needs no new version. Only a change
//! that an older runtime would misread does.

use serde::{Deserialize, Serialize};

/// Files that name no format have this one too.
const CURRENT: u32 = 1;

/// Reading fails for a format that is newer than this runtime.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct Format(u32);

impl Default for Format {
    fn default() -> Self {
        Self(CURRENT)
    }
}

impl TryFrom<u32> for Format {
    type Error = &'static str;

    fn try_from(number: u32) -> Result<Self, Self::Error> {
        if number <= CURRENT { Ok(Self(number)) } else { Err("the format is too new") }
    }
}

/// Whether `text`, which could not be read, is from a newer runtime rather than damaged.
pub fn is_newer(text: &str) -> bool {
    let loose: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    loose["format"].as_u64().is_some_and(|number| number > CURRENT.into())
}
