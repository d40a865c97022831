//! Finds what a turn changed, by any means. The project is compared with a baseline, which is taken
//! before the turn's first tool that may change files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::context::HookContext;
use super::locked::{Job, LockedSession};
use super::manifest::Manifest;
use super::state::Turn;
use crate::base::problem::{Problem, Result};
use crate::base::{checkout, files, git, text};
use crate::checks::audit::TurnChanges;
use crate::protocol::verdict::Verdict;

pub(super) const BASELINE: &str = "baseline.json";
/// The folders that are skipped outside git, where there is no ignore list. The walk there is also
/// limited to [`MOST_FILES_WALKED`] files.
const GENERATED_FOLDERS: [&str; 6] =
    [".git", ".tmp", ".venv", "__pycache__", "node_modules", "target"];
const MOST_FILES_WALKED: usize = 50_000;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Baseline {
    /// The state of the project's files, or `None` if git failed.
    tree: Option<Tree>,
    #[serde(rename = "infrastructure")]
    protected_files: Option<String>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Tree {
    /// The current commit. Outside git, it is a digest of every file's stamp (its size and time).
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

/// Notes how the checkout is now, unless this turn has done so already.
pub fn take_baseline(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    let checkout = Some(path_digest(&context.project.root));
    if session.state.turn.baseline_of == checkout {
        return Ok(());
    }
    // The hook of a parallel tool call waits here. Otherwise that tool's change could end up in the
    // baseline.
    let _claim = session.claim(Job::Baseline)?;
    if session.state.turn.baseline_of == checkout {
        return Ok(());
    }
    let baseline = session.unlocked(|_| Baseline {
        tree: look(context).map_err(|problem| verdict.warn(problem)).ok().map(|(tree, _)| tree),
        protected_files: (manifest.stop.require_self_verification)
            .then(|| context.protected_files().fingerprint()),
    })?;
    session.state.turn.baseline_of = checkout;
    context.session.save(BASELINE, &baseline)
}

/// What the turn has changed since its baseline. This runs git, so the session must not be locked.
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
    let (now, uncommitted) = look(context).map_err(|problem| verdict.warn(problem)).ok().unzip();
    let protected_files = match protected_files {
        Some(before) => before != context.protected_files().fingerprint(),
        None => manifest.protected_files.iter().any(|it| turn.edited.contains(&path_digest(it))),
    };
    let in_tree = compare(before, now, uncommitted.unwrap_or_default(), &turn.edited);
    Changes { any: in_tree.any || protected_files, protected_files, ..in_tree }
}

/// Compares the project before and after a turn. A tree is `None` if git failed, and then only the
/// changes of edit tools, in `edited`, are known.
fn compare(
    before: Option<Tree>,
    now: Option<Tree>,
    mut uncommitted: Vec<PathBuf>,
    edited: &BTreeSet<String>,
) -> Changes {
    let both = before.as_ref().zip(now.as_ref());
    uncommitted.retain(|path| {
        let digest = path_digest(path);
        let stamp_in = |tree: &Tree| tree.uncommitted.get(&digest).cloned();
        edited.contains(&digest) || both.is_some_and(|(old, new)| stamp_in(old) != stamp_in(new))
    });
    let commit = before.as_ref().map(|tree| tree.head.trim().to_owned());
    Changes {
        any: both.is_some_and(|(old, new)| old != new) || !edited.is_empty(),
        in_git: TurnChanges { uncommitted, commit },
        protected_files: false,
    }
}

/// The digest under which a path is stored. Paths come from tool calls, whose text must not reach
/// the disk.
pub fn path_digest(path: &Path) -> String {
    text::sha256_hex(path.as_os_str().as_encoded_bytes())[..16].to_owned()
}

fn look(context: &HookContext<'_>) -> Result<(Tree, Vec<PathBuf>)> {
    let root = &context.project.root;
    let state_root = files::canonical(context.session.ledger.root());
    if checkout::root(root).is_none() {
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
    let uncommitted = paths.iter().map(|path| (path_digest(path), files::stamp(path))).collect();
    Ok((Tree { head, uncommitted }, paths))
}

fn walk(root: &Path, state_root: &Path) -> String {
    let mut stamps = Vec::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop().filter(|_| stamps.len() < MOST_FILES_WALKED) {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                stamps.push(path_digest(&path) + &files::stamp(&path));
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word of `files` is an uncommitted file and its stamp, as in `a=1`.
    fn tree(head: &str, files: &str) -> Option<Tree> {
        let stamps = files.split_whitespace().filter_map(|word| word.split_once('='));
        let uncommitted = stamps.map(|(name, stamp)| (path_digest(name.as_ref()), stamp.into()));
        Some(Tree { head: head.into(), uncommitted: uncommitted.collect() })
    }

    #[test]
    fn a_turn_answers_only_for_what_it_changed() {
        for (before, now, edited, any, to_commit) in [
            (tree("c1", "a=1 b=1"), tree("c1", "a=1 b=1"), None, false, ""),
            (tree("c1", "a=1 b=1"), tree("c1", "a=1 b=2"), None, true, "b"),
            (tree("c1", "a=1"), tree("c1", "a=1 b=1"), None, true, "b"),
            (tree("c1", "a=1 b=1"), tree("c2", "a=1 b=1"), None, true, ""),
            (tree("c1", "a=1 b=1"), tree("c1", "a=1 b=1"), Some("a"), true, "a"),
            (None, tree("c1", "a=1 b=1"), None, false, ""),
            (None, tree("c1", "a=1 b=1"), Some("b"), true, "b"),
        ] {
            let case = format!("{before:?} {now:?} {edited:?}");
            let edited = edited.iter().map(|name| path_digest(name.as_ref())).collect();
            let changes = compare(before, now, vec!["a".into(), "b".into()], &edited);
            let names: PathBuf = changes.in_git.uncommitted.iter().collect();
            assert_eq!((changes.any, names), (any, to_commit.into()), "{case}");
        }
    }
}
