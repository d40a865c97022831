//! Facts about a project that files repeat, and that can go stale.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::project::Project;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    pub key: String,
    pub value: String,
    /// How files spell the value.
    pub display_forms: Vec<String>,
    pub status: FactStatus,
    /// The files that state this fact, relative to the project's root.
    pub files: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FactStatus {
    Verified,
    Stale,
    Unverified,
}

impl fmt::Display for FactStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Verified => "verified",
            Self::Stale => "stale",
            Self::Unverified => "unverified",
        })
    }
}

/// A file that should state a fact and no longer does.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StaleReference {
    pub key: String,
    pub value: String,
    pub file: String,
}

/// Formats the reference as `key=value in file`.
impl fmt::Display for StaleReference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={} in {}", self.key, self.value, self.file)
    }
}

/// Finds the files that should state a fact, exist, and hold none of the fact's display forms. Case
/// is ignored. A fact with no display form is looked for by its value.
pub fn stale_references(project: &Project, facts: &[Fact]) -> Vec<StaleReference> {
    let mut texts = HashMap::new();
    let mut stale = Vec::new();
    for fact in facts {
        let forms = match fact.display_forms.as_slice() {
            [] => std::slice::from_ref(&fact.value),
            forms => forms,
        };
        for file in &fact.files {
            let read = || Some(files::read_text(&project.path(file)).ok()??.to_lowercase());
            if let Some(text) = texts.entry(file).or_insert_with(read)
                && !forms.iter().any(|form| text.contains(&form.to_lowercase()))
            {
                let (key, value) = (fact.key.clone(), fact.value.clone());
                stale.push(StaleReference { key, value, file: file.clone() });
            }
        }
    }
    stale
}
