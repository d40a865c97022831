//! What a copy or a move would overwrite.

use std::path::Path;

use super::{Effect, Finder, Move, Reach};
use crate::base::files::{self, Walk};
use crate::shell::destruction::{Depth, Transfer};
use crate::undo::output::is_named_as_output;
use crate::undo::paths::entry_at;

impl Finder<'_> {
    pub(super) fn add_transfer(&mut self, sources: &[String], target: &str, kind: Transfer) {
        let is_spelled_as_folder = target.ends_with('/');
        let Some((target, _)) = self.expanded(target).pop() else { return };
        let is_folder = is_spelled_as_folder || target.is_dir();
        for word in sources {
            let mut found = self.expanded(word);
            // The script may make the source itself, or alone know its name.
            if found.is_empty() && !is_folder {
                self.add_written(&target, Reach::Named, Effect::ReplacedByText("".into()));
            }
            if found.len() > 1 {
                found.retain(|(source, _)| source.symlink_metadata().is_ok());
            }

            let means_content = word == "." || word.ends_with("/.");
            for (source, reach) in found {
                let destination = match source.file_name() {
                    Some(name) if is_folder && !means_content => target.join(name),
                    _ => target.clone(),
                };
                self.add_one_transfer(&source, &destination, reach, kind);
            }
        }
    }

    fn add_one_transfer(
        &mut self,
        source: &Path,
        destination: &Path,
        reach: Reach,
        kind: Transfer,
    ) {
        if kind == Transfer::Move {
            self.targets.moves.push(Move { from: entry_at(source), to: entry_at(destination) });
            if let Ok(metadata) = source.symlink_metadata() {
                self.push(entry_at(source), metadata, reach, Effect::Moved);
            }
            // A move replaces a link, and no folder that holds anything.
            if destination.is_symlink() || source.is_dir() {
                return;
            }
        }
        if !source.is_dir() {
            self.add_written(destination, reach, Effect::ReplacedByFile(source.to_owned()));
        } else if destination.is_dir() {
            self.add_merged_folder(source, destination, kind);
        }
    }

    /// The files in `destination` that `source` has too are overwritten. A mirror removes the others.
    fn add_merged_folder(&mut self, source: &Path, destination: &Path, kind: Transfer) {
        let walked = files::canonical(if kind == Transfer::Mirror { destination } else { source });
        for entry in Walk::below(&walked).skipping(is_named_as_output).files() {
            let Ok(name) = entry.path().strip_prefix(&walked) else { continue };
            let new_file = source.join(name);
            if new_file.symlink_metadata().is_ok() {
                self.add_written(
                    &destination.join(name),
                    Reach::Swept,
                    Effect::ReplacedByFile(new_file),
                );
            } else if kind == Transfer::Mirror {
                self.add_removed(entry.path(), Reach::Swept, Depth::Files);
            }
        }
    }
}
