//! The files that a client may take a tool's path to mean. A payload shows the path as the model wrote
//! it, and what is then made of it differs between clients, and between versions of one.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::files::Site;
use crate::protocol::capabilities::Respelling;
use crate::protocol::event::{Added, FileEdit};

/// A client that looks for a file gives up after far fewer, but it does not count the ignored ones.
const MOST_FOLDERS_SEARCHED: usize = 2_000;

impl Site<'_> {
    /// For a tool that needs its file to be there. Where none is, this gives every meaning.
    pub fn meant_to_exist(&self, path: &str, respellings: &[Respelling]) -> Vec<PathBuf> {
        let mut places = self.meanings(path, respellings);
        if places.len() > 1 && places.iter().any(|place| place.exists()) {
            places.retain(|place| place.exists());
        }
        places
    }

    pub fn meant_by_edit(&self, edit: &FileEdit<'_>, respellings: &[Respelling]) -> Vec<PathBuf> {
        let needs_file = matches!(edit.added, Added::Replacement { old, .. } if !old.is_empty());
        if !needs_file {
            return self.meanings(edit.path, respellings);
        }

        let mut places = self.meant_to_exist(edit.path, respellings);
        if respellings.contains(&Respelling::EndOfLongerPath)
            && !places.iter().any(|place| place.exists())
        {
            let mut endings = self.spellings(edit.path, respellings);
            endings.retain(|ending| Path::new(ending).is_relative());
            places.extend(files_ending_in(&self.folder, &endings));
        }
        places
    }

    /// Absolute paths, of which the first is for `path` as it is written.
    fn meanings(&self, path: &str, respellings: &[Respelling]) -> Vec<PathBuf> {
        let mut places = Vec::new();
        for spelling in self.spellings(path, respellings) {
            let place = self.place(spelling);
            if !places.contains(&place) {
                places.push(place);
            }
        }
        places
    }

    /// Each respelling may or may not be made, since versions of a client differ.
    fn spellings(&self, path: &str, respellings: &[Respelling]) -> Vec<String> {
        let mut spellings = vec![path.to_owned()];
        // These are tried for every client and MCP server, since nobody means another file by them.
        add_respelled(&mut spellings, |path| Some(path.trim().to_owned()));
        add_respelled(&mut spellings, path_in_url);
        for respelling in respellings {
            add_respelled(&mut spellings, |path| self.respelled(path, *respelling));
        }
        if cfg!(windows) {
            add_respelled(&mut spellings, on_drive);
        }
        spellings
    }

    fn respelled(&self, path: &str, respelling: Respelling) -> Option<String> {
        match respelling {
            Respelling::TildeAsName => path.starts_with('~').then(|| format!("./{path}")),
            Respelling::WithoutMention => {
                let rest = path.strip_prefix('@')?;
                path_in_url(rest).or_else(|| Some(rest.to_owned()))
            }
            Respelling::WithoutStrayMention => {
                let rest = path.strip_prefix('@')?;
                let first_name = path.split(['/', '\\']).next()?;
                let is_name = first_name != "@" && self.folder.join(first_name).exists();
                (!is_name).then(|| rest.trim_start_matches(['/', '\\']).to_owned())
            }
            Respelling::WithoutNul => Some(path.replace('\0', "")),
            Respelling::PercentDecoded => percent_decoded(path),
            Respelling::Unescaped if cfg!(windows) => None,
            Respelling::Unescaped => Some(unescaped(path)),
            Respelling::PlainSpaces => Some(path.replace(is_unusual_space, " ")),
            Respelling::CurlyApostrophes => Some(path.replace('\'', "\u{2019}")),
            Respelling::NarrowSpaceInTime => {
                let mut respelled = path.to_owned();
                for half in ["AM.", "PM.", "am.", "pm."] {
                    respelled = respelled.replace(&format!(" {half}"), &format!("\u{202f}{half}"));
                }
                Some(respelled)
            }
            Respelling::EndOfLongerPath => None,
        }
    }
}

fn add_respelled(spellings: &mut Vec<String>, respell: impl Fn(&str) -> Option<String>) {
    let respelled: Vec<_> = spellings.iter().filter_map(|spelling| respell(spelling)).collect();
    for spelling in respelled {
        if !spelling.is_empty() && !spellings.contains(&spelling) {
            spellings.push(spelling);
        }
    }
}

fn path_in_url(url: &str) -> Option<String> {
    let rest = url.strip_prefix("file://")?;
    let rest = rest.strip_prefix("localhost").unwrap_or(rest);
    let path = percent_decoded(rest.split(['?', '#']).next()?)?;
    let from_root = path.strip_prefix('/')?;
    let has_drive = cfg!(windows) && from_root.get(1..2) == Some(":");
    Some(if has_drive { from_root.to_owned() } else { path })
}

/// The path on Windows that Git Bash, Cygwin or WSL spells as `path`.
fn on_drive(path: &str) -> Option<String> {
    let from_drive =
        ["/mnt/", "/cygdrive/", "/"].iter().find_map(|start| path.strip_prefix(start))?;
    let (drive, rest) = from_drive.split_once('/').unwrap_or((from_drive, ""));
    let is_drive = drive.len() == 1 && drive.bytes().all(|letter| letter.is_ascii_alphabetic());
    is_drive.then(|| format!("{}:/{rest}", drive.to_ascii_uppercase()))
}

fn percent_decoded(text: &str) -> Option<String> {
    Some(percent_decode_str(text).decode_utf8().ok()?.into_owned())
}

/// Without each backslash that stands before a space or a mark, as it would in a shell.
fn unescaped(path: &str) -> String {
    const ESCAPED: &str = " \t()[]{};|*?$`'\"#&<>!~,";

    let mut plain = String::new();
    let mut characters = path.chars().peekable();
    while let Some(character) = characters.next() {
        let is_escape =
            character == '\\' && characters.peek().is_some_and(|next| ESCAPED.contains(*next));
        if !is_escape {
            plain.push(character);
        }
    }
    plain
}

fn is_unusual_space(character: char) -> bool {
    matches!(character, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}')
}

/// The files below `start` whose paths end in one of `endings`, which may begin within a folder's name.
fn files_ending_in(start: &Path, endings: &[String]) -> Vec<PathBuf> {
    if endings.is_empty() {
        return Vec::new();
    }

    let mut found = Vec::new();
    let mut folders = VecDeque::from([start.to_owned()]);
    for _ in 0..MOST_FOLDERS_SEARCHED {
        let Some(folder) = folders.pop_front() else { break };
        // What we cannot list, the client cannot list either.
        let Ok(entries) = fs::read_dir(folder) else { continue };
        for entry in entries.flatten() {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if !path.ends_with(".git") && !path.ends_with("node_modules") {
                    folders.push_back(path);
                }
            } else if endings.iter().any(|ending| ends_in(&path, ending)) {
                found.push(path);
            }
        }
    }
    found
}

fn ends_in(path: &Path, ending: &str) -> bool {
    path.file_name() == Path::new(ending).file_name()
        && path.to_string_lossy().replace('\\', "/").ends_with(&ending.replace('\\', "/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_letter_is_a_drive() {
        for (path, wanted) in [
            ("/c/shop/a", Some("C:/shop/a")),
            ("/mnt/d/a", Some("D:/a")),
            ("/cygdrive/c", Some("C:/")),
            ("/shop/a", None),
            ("c/a", None),
        ] {
            assert_eq!(on_drive(path).as_deref(), wanted, "{path}");
        }
    }
}
