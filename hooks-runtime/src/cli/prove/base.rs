//! `prove --base`: compares each result with where the branch began.

use super::attempt::Attempt;
use crate::checks::Runner;
use crate::guards::Unreadable;
use crate::guards::set::GuardSet;
use crate::proofs::comparison::{Comparer, Copying, Start};
use crate::protocol::call::Site;
use crate::settings::Config;
use crate::worktree::{MergeBase, Worktree};

pub fn compare(
    runner: &Runner<'_>,
    config: &Config,
    base: MergeBase,
    is_forced: bool,
    attempts: &mut [Attempt<'_>],
) {
    let Worktree { environment, project, .. } = runner.worktree;
    let site = Site { environment, project, folder: project.root.clone() };
    let unreadable = Unreadable::by(&GuardSet::of(config), &[], site);
    let comparer = Comparer {
        runner,
        proofs: &config.proofs,
        start: &Start::of_branch(base),
        // Git has all of a commit.
        kept_copies: &|_, _| Vec::new(),
        copying: Copying::Allowed { is_guarded: &|path| unreadable.includes(path), is_forced },
    };
    for Attempt { proof, outcome, compared } in attempts {
        *compared =
            Some((comparer.compare(proof, outcome), comparer.new_tests(proof, &outcome.said)));
    }
}
