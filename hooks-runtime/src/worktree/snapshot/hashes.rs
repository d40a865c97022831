//! Hashes the files that git's index cannot vouch for, and remembers the results.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::base::environment::Environment;
use crate::base::files::{self, Stamp};
use crate::base::{clock, git, limits, names, text};
use crate::project::sessions::{SHARED_FOLDER, prepare_shared_folder};
use crate::project::{Project, STATE_ROOT};

pub const CACHE_FILE: &str = "hashes";
/// The coarsest file systems keep time in steps of two seconds. A younger file could change again and
/// keep its stamp, so its hash is not remembered.
const SETTLING_NANOS: i128 = 2_000_000_000;

pub struct Unhashed {
    pub name: Vec<u8>,
    pub size: u64,
    pub marks: &'static str,
    pub is_tracked: bool,
    path: PathBuf,
    /// A digest of the path and the file's stamp.
    key: String,
    is_settled: bool,
}

impl Unhashed {
    pub fn new(
        name: &[u8],
        path: PathBuf,
        metadata: &Metadata,
        marks: &'static str,
        is_tracked: bool,
    ) -> Self {
        let stamp = Stamp::of(metadata);
        let key = text::short_digest(format!("{} {stamp}", names::from_path(&path)));
        let age = i128::from(clock::micros_now()) * 1_000 - stamp.changed_at;
        let is_settled = age > SETTLING_NANOS;
        Self {
            name: name.to_owned(),
            size: metadata.len(),
            marks,
            is_tracked,
            path,
            key,
            is_settled,
        }
    }
}

pub struct Hashes<'a> {
    environment: &'a Environment,
    state_root: PathBuf,
    /// The cache as it was read, and as it is to be written: a key and a hash on each line.
    remembered: String,
    to_remember: String,
}

impl<'a> Hashes<'a> {
    pub fn load(environment: &'a Environment, project: &Project) -> Self {
        let state_root = project.path(STATE_ROOT);
        let path = state_root.join(SHARED_FOLDER).join(CACHE_FILE);
        // Without the cache, the files are only hashed again.
        let remembered = match files::read_bytes(&path, limits::STATE_BYTES) {
            Ok(Some(bytes)) => String::from_utf8(bytes).unwrap_or_else(|_| String::new()),
            Ok(None) | Err(_) => String::new(),
        };
        Self { environment, state_root, remembered, to_remember: String::new() }
    }

    /// The hash of each file. In a `repository` it is git's own, so that a commit does not change it.
    /// A file that cannot be read goes by its stamp. So does a huge untracked one, which would hold up a turn.
    pub fn of(&mut self, files: &[&Unhashed], repository: Option<&Path>) -> Vec<String> {
        // The two kinds of hash are kept apart, since a folder can become a repository.
        let separator = if repository.is_some() { ' ' } else { '=' };
        let known: HashMap<_, _> =
            self.remembered.lines().filter_map(|line| line.split_once(separator)).collect();

        let mut unknown = files.to_vec();
        unknown.retain(|file| {
            let is_huge = !file.is_tracked && file.size > limits::COPIED_FILE_BYTES;
            !is_huge && !known.contains_key(&*file.key) && files::open_to_read(&file.path).is_ok()
        });
        let computed = match repository {
            Some(root) => by_git(self.environment, root, &unknown),
            None => unknown.iter().map(|file| by_reading(&file.path).ok()).collect(),
        };
        let computed: HashMap<_, _> = unknown.iter().map(|file| &file.key).zip(computed).collect();
        let mut hashes = Vec::with_capacity(files.len());
        for file in files {
            let hash =
                known.get(&*file.key).copied().or_else(|| computed.get(&file.key)?.as_deref());
            if file.is_settled
                && let Some(hash) = hash
            {
                self.to_remember += &format!("{}{separator}{hash}\n", file.key);
            }
            hashes.push(hash.unwrap_or(&file.key).to_owned());
        }
        hashes
    }

    /// A checkout that has no state folder is not given one for this. Without the cache, the files
    /// are only hashed again.
    pub fn save(&self) {
        if self.to_remember != self.remembered
            && self.state_root.is_dir()
            && let Ok(folder) = prepare_shared_folder(&self.state_root)
        {
            let _ = files::write_private(&folder.join(CACHE_FILE), self.to_remember.as_bytes());
        }
    }
}

/// `git add` keeps the line endings of a file that was committed with CRLF. `git hash-object` does not
/// know of the index, and would convert them.
fn by_git(environment: &Environment, root: &Path, files: &[&Unhashed]) -> Vec<Option<String>> {
    let kept = committed_with_crlf(environment, root, files);
    let (as_they_are, converted): (Vec<_>, Vec<_>) =
        files.iter().copied().partition(|file| kept.contains(&*names::from_bytes(&file.name)));
    let mut as_they_are = hash_objects(environment, root, &as_they_are, "--no-filters").into_iter();
    let mut converted = hash_objects(environment, root, &converted, "--filters").into_iter();
    let mut hashes = Vec::new();
    for file in files {
        let is_kept = kept.contains(&*names::from_bytes(&file.name));
        let answers = if is_kept { &mut as_they_are } else { &mut converted };
        // There are fewer answers than files if git gave up.
        hashes.push(answers.next().unwrap_or(None));
    }
    hashes
}

/// If git fails here, such a file only counts as changed.
fn committed_with_crlf(
    environment: &Environment,
    root: &Path,
    files: &[&Unhashed],
) -> HashSet<String> {
    const MOST_NAMES_ASKED: usize = 200;
    let suspects: Vec<_> = files
        .iter()
        .filter(|file| file.is_tracked && begins_with_crlf_lines(&file.path))
        .map(|file| names::from_bytes(&file.name))
        .collect();
    if suspects.is_empty() {
        return HashSet::new();
    }
    let mut arguments = vec!["--literal-pathspecs", "ls-files", "-z", "--eol", "--"];
    if suspects.len() <= MOST_NAMES_ASKED {
        arguments.extend(suspects.iter().map(|name| &**name));
    }
    let Ok(listed) = git::answer(environment, root, &arguments, "") else { return HashSet::new() };

    listed
        .split('\0')
        .filter_map(|entry| entry.split_once('\t'))
        .filter(|(endings, _)| endings.starts_with("i/crlf") || endings.starts_with("i/mixed"))
        .map(|(_, name)| name.to_owned())
        .collect()
}

fn begins_with_crlf_lines(path: &Path) -> bool {
    let Ok(file) = files::open_to_read(path) else { return false };
    let mut reader = io::BufReader::with_capacity(64 * 1024, file);
    reader
        .fill_buf()
        .is_ok_and(|start| !start.contains(&0) && memchr::memmem::find(start, b"\r\n").is_some())
}

/// Git gives up at a file that has vanished, so it is started again after that one.
fn hash_objects(
    environment: &Environment,
    root: &Path,
    files: &[&Unhashed],
    filters: &str,
) -> Vec<Option<String>> {
    const MOST_STARTS: usize = 5;
    let mut hashes = Vec::new();
    for _ in 0..MOST_STARTS {
        let Some(rest @ [_, ..]) = files.get(hashes.len()..) else { break };
        let names: String = rest.iter().map(|file| quoted_line(&file.name)).collect();
        let arguments = ["hash-object", filters, "--stdin-paths"];
        let hashed = git::stream(environment, root, &arguments, names, |output| {
            hashes.extend(output.lines().map_while(io::Result::ok).map(Some));
            Ok(())
        });
        if hashed.is_err() {
            hashes.push(None);
        }
    }
    hashes
}

/// A name as git reads it, whichever bytes it holds.
fn quoted_line(name: &[u8]) -> String {
    let mut line = String::from('"');
    for &byte in name {
        match byte {
            b'"' | b'\\' | ..b' ' | 0x7f.. => line += &format!("\\{byte:03o}"),
            _ => line.push(char::from(byte)),
        }
    }
    line + "\"\n"
}

fn by_reading(path: &Path) -> io::Result<String> {
    let mut reader = io::BufReader::with_capacity(64 * 1024, files::open_to_read(path)?);
    let mut digest = Sha256::new();
    while let chunk @ [_, ..] = reader.fill_buf()? {
        digest.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(text::hex(&digest.finalize()))
}
