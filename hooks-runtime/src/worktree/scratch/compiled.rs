//! Ignored JavaScript that was compiled from a file which the copy has replaced. A proof that runs it without building
//! would run the checkout's version of that file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::commands::Commands;
use super::kinds::name_of;
use super::staging::Replacement;
use crate::base::files::Stamp;
use crate::base::names;
use crate::base::text::is_among;

const OUTPUT: &str = "dist build out lib cjs esm";

/// The names of the replaced TypeScript files, without their folders and endings.
pub struct Sources<'a>(HashSet<&'a str>);

impl<'a> Sources<'a> {
    pub fn among(replacements: &'a [Replacement]) -> Self {
        let names = replacements.iter().map(|replacement| name_of(replacement.name.as_ref()));
        Self(names.filter_map(|name| stem_if(name, "ts tsx mts cts")).collect())
    }

    pub fn may_have_given(&self, name: &str) -> bool {
        stem_if(name, "js mjs cjs").is_some_and(|stem| self.0.contains(stem))
    }
}

fn stem_if<'a>(name: &'a str, endings: &str) -> Option<&'a str> {
    let (stem, ending) = name.rsplit_once('.')?;
    is_among(ending, endings).then_some(stem)
}

pub struct Compiled {
    path: PathBuf,
    /// Its path from the copy's top.
    name: String,
    stamp: Option<Stamp>,
    /// A command names a folder that holds it.
    is_asked_for: bool,
}

impl Compiled {
    /// Before the run.
    pub fn at(path: &Path, copy: &Path, commands: &Commands) -> Self {
        let name = names::from_path(path.strip_prefix(copy).unwrap_or(path)).replace('\\', "/");
        let is_asked_for =
            name.split('/').any(|part| is_among(part, OUTPUT) && commands.has_part_of_path(part));
        Self { path: path.to_owned(), name, stamp: Stamp::at(path), is_asked_for }
    }

    /// After the run that printed `output`.
    pub fn doubt(&self, output: &str) -> Option<String> {
        let has_run = self.is_asked_for || output.contains(&self.name);
        let is_as_it_was = self.stamp.is_some() && Stamp::at(&self.path) == self.stamp;
        (has_run && is_as_it_was)
            .then(|| format!("the proof runs {} without building it", self.name))
    }
}
