//! Gives back what files held at an earlier moment: from git, or else from a copy that was kept.

use std::collections::HashMap;
use std::io::Read;

use super::Worktree;
use super::snapshot::Version;
use super::stored::{self, Wanted};
use crate::base::{files, limits, text};

/// The bytes of each copy that is kept of the file with this name and size.
pub type KeptCopies<'a> = &'a dyn Fn(&str, u64) -> Vec<Vec<u8>>;

/// The versions are all held in memory.
const MOST_BYTES: u64 = 256 * limits::MB;

#[derive(Clone, Copy)]
pub struct EarlierFiles<'a> {
    pub worktree: &'a Worktree<'a>,
    pub kept_copies: KeptCopies<'a>,
}

impl EarlierFiles<'_> {
    /// The bytes of each version, by its file's name. One that nobody has is left out, and so is a link.
    pub fn read<'n>(&self, versions: &[(&'n str, &Version)]) -> HashMap<&'n str, Vec<u8>> {
        let mut versions = versions.to_vec();
        versions.retain(|(_, version)| version.is_known() && !version.is_link());
        let path_of = |name| files::without_dots(&self.worktree.project.path(name));
        let wanted = versions
            .iter()
            .map(|(name, version)| Wanted {
                path: path_of(name),
                blob: version.hash(),
                size: version.size(),
            })
            .collect();

        let mut room = MOST_BYTES;
        let read = stored::read_files(self.worktree.environment, wanted, |source| {
            let mut bytes = Vec::new();
            room -= source.take(room).read_to_end(&mut bytes)? as u64;
            if room == 0 { Err(std::io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
        });
        // The caller names what it then lacks.
        let mut in_git = read.unwrap_or_else(|_| HashMap::new());

        let mut found = HashMap::new();
        for (name, version) in versions {
            let bytes = in_git.remove(&path_of(name)).or_else(|| self.kept_copy(name, version));
            found.extend(bytes.map(|bytes| (name, bytes)));
        }
        found
    }

    fn kept_copy(&self, name: &str, version: &Version) -> Option<Vec<u8>> {
        let copies = (self.kept_copies)(name, version.size()?);
        copies.into_iter().find(|bytes| self.has_hash(name, bytes, version.hash()))
    }

    /// A snapshot has git's hash in a repository, and SHA-256 elsewhere.
    fn has_hash(&self, name: &str, bytes: &[u8], hash: &str) -> bool {
        let path = format!("--path={name}");
        text::sha256_hex(bytes) == hash
            || [path.as_str(), "--no-filters"].into_iter().any(|filters| {
                let answer = self.worktree.ask_git(&["hash-object", filters, "--stdin"], bytes);
                answer.is_ok_and(|answer| answer.trim() == hash)
            })
    }
}
