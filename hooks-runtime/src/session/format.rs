//! The version of the manifest and of the state.
//!
//! Both are a cache. A runtime can be replaced while sessions are open, and makes them anew if they
//! have another format than its own. So raise the version with any change of their fields.

use serde::{Deserialize, Serialize};

use crate::base::problem::Result;

const CURRENT: u32 = 5;

/// Reading fails for any format but this runtime's.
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
        if number == CURRENT { Ok(Self(number)) } else { Err("it was written by another version") }
    }
}

/// Whether `text`, which could not be read, is from another version rather than damaged.
pub fn is_another(text: &str) -> bool {
    match serde_json::from_str::<serde_json::Map<_, _>>(text) {
        Ok(fields) => !fields.is_empty() && fields.get("format") != Some(&CURRENT.into()),
        Err(_) => false,
    }
}
