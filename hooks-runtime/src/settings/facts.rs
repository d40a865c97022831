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
        for file in &fact.files {
            let text = texts.entry(file).or_insert_with(|| lowercase_text(project, file));
            if let Some(text) = text
                && !is_stated_in(fact, text)
            {
                stale.push(StaleReference {
                    key: fact.key.clone(),
                    value: fact.value.clone(),
                    file: file.clone(),
                });
            }
        }
    }
    stale
}

/// A file that is missing or cannot be read shows nothing about a fact.
fn lowercase_text(project: &Project, file: &str) -> Option<String> {
    match files::read_text(&project.path(file)) {
        Ok(Some(text)) => Some(text.to_lowercase()),
        Ok(None) | Err(_) => None,
    }
}

fn is_stated_in(fact: &Fact, lowercase_text: &str) -> bool {
    if fact.display_forms.is_empty() {
        return lowercase_text.contains(&fact.value.to_lowercase());
    }
    fact.display_forms.iter().any(|form| lowercase_text.contains(&form.to_lowercase()))
}
