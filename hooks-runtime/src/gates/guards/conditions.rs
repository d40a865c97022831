//! Whether a guard that matched applies now: its `on_branch` and its `unless_proven`.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::base::checkout;
use crate::checks::Runner;
use crate::checks::proofs::{ProofState, Prover, definition};
use crate::config::Proof;
use crate::config::guard::Guard;
use crate::gates::call::{Call, NamedFile};
use crate::matching::shell::{Command, UNKNOWN};
use crate::matching::{globs, words};
use crate::session::guards::GuardSet;

/// Only this many of the commands before a match are asked whether they switch the branch or run a proof.
const MOST_EARLIER_COMMANDS: usize = 200;

/// The options of `git checkout` and `git switch` that name a new branch.
const CREATING: [&str; 7] = ["-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan"];

pub fn applies_on(guard: &Guard, branch: Option<&str>) -> bool {
    let is_named = |branch| {
        guard
            .on_branch
            .0
            .iter()
            .flat_map(|it| it.split(['|', ',']))
            .any(|it| words::matches_wildcard(it.trim(), branch))
    };
    guard.on_branch.is_empty() || branch.is_some_and(is_named)
}

pub fn has_passed(prover: &mut Prover<'_>, proof: &Proof) -> bool {
    prover.standing(&definition(proof)).state == ProofState::Passed
}

/// One place in a call at which a guard's pattern matches.
pub(super) struct Match<'a> {
    pub text: String,
    pub command: Option<usize>,
    pub file: Option<&'a NamedFile>,
}

pub(super) struct Circumstances<'a> {
    call: &'a Call<'a>,
    set: &'a GuardSet,
    /// Whether each proof has passed in each checkout, since finding that out takes a snapshot.
    passed: HashMap<(PathBuf, String), bool>,
}

impl<'a> Circumstances<'a> {
    pub fn new(call: &'a Call<'a>, set: &'a GuardSet) -> Self {
        Self { call, set, passed: HashMap::new() }
    }

    pub fn apply(&mut self, guard: &Guard, found: &Match<'_>) -> bool {
        if guard.on_branch.is_empty() && guard.unless_proven.is_empty() {
            return true;
        }
        let call = self.call;
        let command = found.command.map(|number| &call.script.commands[number]);
        let place = found.file.map_or_else(|| folder_of(call, command), |file| file.real.clone());
        let number = found.command.unwrap_or(0);
        let earlier = number.saturating_sub(MOST_EARLIER_COMMANDS)..number;
        let is_on_branch = guard.on_branch.is_empty()
            || applies_on(guard, branch(call, &place, earlier.clone()).as_deref());
        let mut proofs = guard.unless_proven.0.iter();
        is_on_branch
            && (guard.unless_proven.is_empty()
                || !proofs.all(|name| self.is_proven(name, &place, earlier.clone())))
    }

    /// A script can run the proof itself and go on only if that passes. It can also change the files first.
    fn is_proven(&mut self, name: &str, place: &Path, earlier: Range<usize>) -> bool {
        let (site, commands, proofs) =
            (&self.call.site, &self.call.script.commands, self.set.proofs());
        let Some(proof) = proofs.iter().find(|proof| proof.name == name) else { return true };
        let proves = |number: &usize| {
            let (it, arguments) = (&commands[*number], commands[*number].arguments());
            it.program == "ghost-runtime"
                && arguments.operand(0) == "prove"
                && !arguments.has("-- -h --help")
                && (arguments.operands.len() == 1 || arguments.operands_from(1).contains(&name))
                && commands[earlier.end].chain == it.chain
        };
        let proven_at = earlier.clone().rfind(proves);
        let since = proven_at.unwrap_or(0)..earlier.end;
        let mut changed = self
            .call
            .written
            .iter()
            .filter(|it| it.file.command.is_some_and(|number| since.contains(&number)));
        let paths = Vec::from_iter(proof.paths.iter().map(String::as_str));
        if changed.any(|it| {
            site.names_in_project(&it.file)
                .iter()
                .any(|name| paths.is_empty() || globs::cover(&paths, name))
        }) {
            return false;
        }
        let project = site.project.in_worktree_at(place).unwrap_or_else(|| site.project.clone());
        proven_at.is_some()
            || *self.passed.entry((project.root.clone(), name.to_owned())).or_insert_with(|| {
                has_passed(&mut Prover::new(&Runner::new(site.environment, &project)), proof)
            })
    }
}

/// The branch that the checkout around `place` is on, once the `earlier` commands have run.
fn branch(call: &Call<'_>, place: &Path, earlier: Range<usize>) -> Option<String> {
    let root = checkout::root(place)?;
    let switched_by = |command: &Command| {
        let arguments = (command.program == "git").then(|| command.arguments())?;
        let verb =
            arguments.operands.first().filter(|it| ["checkout", "switch"].contains(&it.text))?;
        let folder =
            Some(folder_of(call, Some(command))).filter(|it| checkout::root(it) == Some(root))?;
        let created = arguments
            .options
            .iter()
            .rfind(|it| it.position > verb.position && CREATING.contains(&it.name.as_str()));
        let target = arguments.operand(1);
        let has_extension = target
            .rsplit_once('.')
            .is_some_and(|it| it.1.len() > 1 && it.1.bytes().all(|it| it.is_ascii_lowercase()));
        let names_files = arguments.operands.len() != 2
            || arguments.has("-- -p --patch")
            || (verb.text == "checkout" && (has_extension || folder.join(target).exists()));
        created.and_then(|it| it.value).or((!names_files).then_some(target)).map(str::to_owned)
    };
    call.script.commands[earlier]
        .iter()
        .rev()
        .find_map(switched_by)
        // `-` goes back, most often to the branch on which the script began.
        .filter(|target| target != "-")
        .or_else(|| checkout::branch(root))
}

/// A command whose folder only running the script could give is taken to run where the script begins.
fn folder_of(call: &Call<'_>, command: Option<&Command>) -> PathBuf {
    let folder = command.map(Command::working_folder).filter(|it| !it.starts_with(UNKNOWN));
    call.site.file(folder.unwrap_or_default(), None).real
}
