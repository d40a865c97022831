//! What a turn changed, by any means: the project is compared with how it was before the turn's
//! first tool that is not a read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::manifest::Manifest;
use super::protected_files;
use super::state::Turn;
use crate::base::problem::{Problem, Result};
use crate::base::{files, git, text};
use crate::checks::audit::TurnChanges;
use crate::gates::HookContext;
use crate::protocol::verdict::Verdict;

const BASELINE: &str = "baseline.json";
/// Outside git there is no ignore list, so these are passed over, and only so many files are seen.
const GENERATED_FOLDERS: [&str; 6] =
    [".git", ".tmp", ".venv", "__pycache__", "node_modules", "target"];
const MOST_FILES_WALKED: usize = 50_000;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Baseline {
    /// `None` if git did not answer.
    tree: Option<Tree>,
    #[serde(rename = "infrastructure")]
    protected_files: Option<String>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Tree {
    /// The commit; outside git, a digest of every file's stamp.
    head: String,
    /// The stamp of each uncommitted file, by the digest of its path.
    uncommitted: BTreeMap<String, String>,
}

#[derive(Debug, Default)]
pub struct Changes {
    pub any: bool,
    pub in_git: TurnChanges,
    pub protected_files: bool,
}

pub fn take_baseline(
    context: &HookContext<'_>,
    manifest: &Manifest,
    turn: &mut Turn,
    verdict: &mut Verdict,
) -> Result<()> {
    let checkout = Some(path_digest(&context.project.root));
    if turn.baseline_of == checkout {
        return Ok(());
    }
    turn.baseline_of = checkout;
    let tree = look(context).map_err(|problem| verdict.warn(problem)).ok().map(|(tree, _)| tree);
    let watches_config = manifest.stop.require_self_verification;
    let protected_files =
        watches_config.then(|| protected_files::fingerprint(context.environment, context.project));
    context.session.save(BASELINE, &Baseline { tree, protected_files })
}

pub fn since_baseline(
    context: &HookContext<'_>,
    manifest: &Manifest,
    turn: &Turn,
    verdict: &mut Verdict,
) -> Changes {
    let has_baseline = turn.baseline_of == Some(path_digest(&context.project.root));
    if !has_baseline && turn.edited.is_empty() {
        return Changes::default();
    }
    let baseline = has_baseline.then(|| context.session.load::<Baseline>(BASELINE).found());
    let Baseline { tree: before, protected_files } = baseline.flatten().unwrap_or_default();
    let (now, mut uncommitted) =
        look(context).map_err(|problem| verdict.warn(problem)).ok().unzip();
    let differs = |digest: &String| {
        before.as_ref().zip(now.as_ref()).is_some_and(|(before, now)| {
            before.uncommitted.get(digest) != now.uncommitted.get(digest)
        })
    };
    let mut uncommitted = uncommitted.take().unwrap_or_default();
    uncommitted.retain(|path| {
        let digest = path_digest(path);
        turn.edited.contains(&digest) || differs(&digest)
    });
    let protected_files = match protected_files {
        Some(before) => {
            before != protected_files::fingerprint(context.environment, context.project)
        }
        None => {
            manifest.protected_files.iter().any(|path| turn.edited.contains(&path_digest(path)))
        }
    };
    let commit = before.as_ref().map(|tree| tree.head.trim().to_owned());
    let tree_changed = before.zip(now).is_some_and(|(before, now)| before != now);
    Changes {
        any: tree_changed || protected_files || !turn.edited.is_empty(),
        in_git: TurnChanges { uncommitted, commit },
        protected_files,
    }
}

/// Paths are kept as digests, since they come from tool calls.
pub fn path_digest(path: &Path) -> String {
    text::sha256_hex(path.as_os_str().as_encoded_bytes())[..16].to_owned()
}

/// Changes when the file does; empty when it is absent.
pub fn stamp(path: &Path) -> String {
    let stamp = |metadata: std::fs::Metadata| {
        let modified = metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
        Some(format!("{}:{}", metadata.len(), modified.as_nanos()))
    };
    path.symlink_metadata().ok().and_then(stamp).unwrap_or_default()
}

fn look(context: &HookContext<'_>) -> Result<(Tree, Vec<PathBuf>)> {
    let root = &context.project.root;
    let state_root = files::canonical(context.session.ledger.root());
    if git::root(root).is_none() {
        return Ok((Tree { head: walk(root, &state_root), ..Tree::default() }, Vec::new()));
    }
    let failed = |failure| {
        let cause = format!(
            "git failed, so changes made through the shell are not seen this turn: {failure}"
        );
        Problem::in_file(root, cause, "Check that `git status` works there.")
    };
    let head = git::run(context.environment, root, &["rev-parse", "--quiet", "--verify", "HEAD"])
        .map_err(failed)?
        .stdout;
    let mut paths = git::uncommitted(context.environment, root).map_err(failed)?;
    paths.retain(|path| !path.starts_with(&state_root));
    let uncommitted = paths.iter().map(|path| (path_digest(path), stamp(path))).collect();
    Ok((Tree { head, uncommitted }, paths))
}

fn walk(root: &Path, state_root: &Path) -> String {
    let mut stamps = Vec::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop().filter(|_| stamps.len() < MOST_FILES_WALKED) {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                stamps.push(path_digest(&path) + &stamp(&path));
            } else if path != state_root
                && !GENERATED_FOLDERS.iter().any(|name| entry.file_name() == *name)
            {
                folders.push(path);
            }
        }
    }
    stamps.sort_unstable();
    text::sha256_hex(stamps.join("\n"))
}
