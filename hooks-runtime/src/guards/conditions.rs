//! Whether a guard that matched applies now: its `on_branch` and its `unless_proven`.
//!
//! A script can switch the branch, run a proof or change a file before the command that matched. It is
//! read for each of these once, so that many matches take no more than linear time.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::HasPassed;
use super::set::GuardSet;
use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{branch, checkout};
use crate::patterns::limits::Limit;
use crate::patterns::{typography, words};
use crate::project::Project;
use crate::protocol::call::{Call, NamedFile};
use crate::settings::Check;
use crate::settings::guard::Guard;
use crate::shell::Command;
use crate::worktree::Worktree;
use crate::worktree::scope::Scope;

/// The options of `git checkout` and `git switch` that name a new branch.
const CREATING: [&str; 7] = ["-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan"];

pub fn applies_on(guard: &Guard, branch: Option<&str>) -> bool {
    if guard.on_branch.is_empty() {
        return true;
    }
    let Some(branch) = branch else { return false };

    let lists = guard.on_branch.0.iter().map(|list| typography::unwrapped(list));
    let mut names = lists.flat_map(|list| list.split(['|', ',']));
    names.any(|name| words::matches_wildcard(&typography::plain_name(name), branch))
}

/// Whether `on_branch` holds for the checkout around `folder`. It does if git cannot name the branch.
pub fn may_apply_in(guard: &Guard, environment: &Environment, folder: &Path) -> bool {
    if guard.on_branch.is_empty() {
        return true;
    }
    match checkout::root(folder).map(|root| branch::of_checkout(environment, root)) {
        Some(Ok(branch)) => applies_on(guard, branch.as_deref()),
        Some(Err(_)) => true,
        None => false,
    }
}

/// One place in a call at which a guard's pattern matches.
pub(super) struct Match<'a> {
    pub text: String,
    pub command: Option<usize>,
    pub file: Option<&'a NamedFile>,
    /// For a file that a search would print from, the arguments that leave it out.
    pub exclusion: Option<&'a str>,
}

/// The checkout that a command runs in, or that a file lies in.
#[derive(Clone)]
struct Place {
    root: Option<PathBuf>,
    project: Project,
}

/// What the script does that bears on one proof. Each list is in the order of the commands' numbers.
#[derive(Default)]
struct ProofEvents {
    /// By the root of the project that it is run in.
    runs: HashMap<PathBuf, Vec<usize>>,
    changes: Vec<usize>,
}

/// A command that puts a checkout on a branch.
struct Switch {
    command: usize,
    branch: String,
}

/// By the checkout's root, and in the order of the commands.
type Switches = HashMap<PathBuf, Vec<Switch>>;
pub(super) struct Circumstances<'a> {
    call: &'a Call<'a>,
    set: &'a GuardSet,
    has_passed: HasPassed,
    proofs: OnceCell<Vec<Check>>,
    /// By the folder as the script gives it.
    places: HashMap<String, Place>,
    switches: Option<Switches>,
    branches: HashMap<PathBuf, Result<Option<String>, Limit>>,
    events: HashMap<String, ProofEvents>,
    /// Whether each proof has passed in each checkout, since finding that out takes a snapshot.
    passed: HashMap<(PathBuf, String), bool>,
}

impl<'a> Circumstances<'a> {
    pub fn new(call: &'a Call<'a>, set: &'a GuardSet, has_passed: HasPassed) -> Self {
        Self {
            call,
            set,
            has_passed,
            proofs: OnceCell::new(),
            places: HashMap::new(),
            switches: None,
            branches: HashMap::new(),
            events: HashMap::new(),
            passed: HashMap::new(),
        }
    }

    pub fn apply(&mut self, guard: &Guard, found: &Match<'_>) -> Result<bool, Limit> {
        if guard.on_branch.is_empty() && guard.unless_proven.is_empty() {
            return Ok(true);
        }
        let call = self.call;
        let place = match (found.file, found.command) {
            (Some(file), _) => self.place_at(&file.real),
            (None, Some(number)) => self.place_of(&call.script.commands[number]),
            (None, None) => self.place_of(&Command::default()),
        };
        let number = found.command.unwrap_or(0);
        if !guard.on_branch.is_empty()
            && !applies_on(guard, self.branch(&place, number)?.as_deref())
        {
            return Ok(false);
        }
        let mut names = guard.unless_proven.0.iter();
        Ok(guard.unless_proven.is_empty()
            || !names.all(|name| self.is_proven(name, &place.project, number)))
    }

    fn place_of(&mut self, command: &Command) -> Place {
        let folder = command.working_folder();
        if let Some(place) = self.places.get(&folder) {
            return place.clone();
        }
        let place = self.place_at(&self.call.folder_of(command));
        self.places.insert(folder, place.clone());
        place
    }

    fn place_at(&self, path: &Path) -> Place {
        let project = self.call.site.project;
        Place {
            root: checkout::root(path).map(Path::to_owned),
            project: project.in_worktree_at(path).unwrap_or_else(|| project.clone()),
        }
    }

    /// The branch that `place` is on when the command with this number runs.
    fn branch(&mut self, place: &Place, number: usize) -> Result<Option<String>, Limit> {
        let Some(root) = &place.root else { return Ok(None) };
        if self.switches.is_none() {
            self.switches = Some(self.find_switches());
        }
        if let Some(switches) = self.switches.as_ref().and_then(|switches| switches.get(root)) {
            let earlier = &switches[..switches.partition_point(|switch| switch.command < number)];
            // `-` goes back, most often to the branch on which the script began.
            if let Some(Switch { branch, .. }) = earlier.last()
                && branch != "-"
                && branch != "HEAD"
            {
                return Ok(Some(branch.clone()));
            }
        }

        let environment = self.call.site.environment;
        self.branches
            .entry(root.clone())
            .or_insert_with(|| branch::of_checkout(environment, root).map_err(|_| Limit::Git))
            .clone()
    }

    fn find_switches(&mut self) -> Switches {
        let call = self.call;
        let mut switches = Switches::new();
        for (number, command) in call.script.commands.iter().enumerate() {
            if let Some(branch) = branch_chosen_by(call, command)
                && let Some(root) = self.place_of(command).root
            {
                switches
                    .entry(root)
                    .or_default()
                    .push(Switch { command: number, branch: branch.to_owned() });
            }
        }
        switches
    }

    /// A script can run the proof itself and go on only if that passes. It can also change the files first.
    fn is_proven(&mut self, name: &str, project: &Project, number: usize) -> bool {
        let call = self.call;
        let proofs = self.proofs.get_or_init(|| self.set.proofs());
        let Some(proof) = proofs.iter().find(|proof| proof.name == name).cloned() else {
            return false;
        };
        // Some of what the script changes is not known.
        if call.limit_on_written.is_some() {
            return false;
        }
        if !self.events.contains_key(name) {
            let events = self.find_events(&proof);
            self.events.insert(name.to_owned(), events);
        }
        let events = &self.events[name];
        let commands = &call.script.commands;
        let last_run = events.runs.get(&project.root).and_then(|runs| last_before(runs, number));
        let proven_at = last_run.filter(|at| commands[*at].chain == commands[number].chain);
        if last_before(&events.changes, number).is_some_and(|at| at >= proven_at.unwrap_or(0)) {
            return false;
        }
        proven_at.is_some() || self.has_receipt(&proof, project)
    }

    fn has_receipt(&mut self, proof: &Check, project: &Project) -> bool {
        let key = (project.root.clone(), proof.name.clone());
        *self.passed.entry(key).or_insert_with(|| {
            (self.has_passed)(&Worktree::new(self.call.site.environment, project), proof)
        })
    }

    fn find_events(&mut self, proof: &Check) -> ProofEvents {
        let call = self.call;
        let own_root = checkout::root(&call.site.project.root);
        let mut events = ProofEvents::default();
        for (number, command) in call.script.commands.iter().enumerate() {
            if brings_other_files(command) {
                events.changes.push(number);
            }
            if !fails_unless_passed(command, proof) {
                continue;
            }
            let Place { root, project } = self.place_of(command);
            // In another repository, the command proves that one's files.
            if root.as_deref() == own_root || project != *call.site.project {
                events.runs.entry(project.root).or_default().push(number);
            }
        }
        // Without the files, the proof may depend on any.
        let scope = LazyCell::new(|| {
            let now = Worktree::new(call.site.environment, call.site.project).snapshot().ok()?;
            Some(Scope::of(&proof.paths, &now))
        });
        for written in &call.written {
            let is_in_scope = call.site.names_in_project(&written.file).iter().any(|name| {
                proof.paths.is_empty() || scope.as_ref().is_none_or(|scope| scope.covers(name))
            });
            if is_in_scope {
                events.changes.extend(written.file.command);
            }
        }
        events.changes.sort_unstable();
        events
    }
}

fn last_before(numbers: &[usize], end: usize) -> Option<usize> {
    numbers[..numbers.partition_point(|number| *number < end)].last().copied()
}

/// Whether `command` may leave the branch with content that no proof has seen.
fn brings_other_files(command: &Command) -> bool {
    const VERBS: [&str; 6] = ["pull", "merge", "rebase", "cherry-pick", "revert", "am"];
    command.program == "git" && VERBS.contains(&command.arguments().operand(0))
}

/// Whether `command` runs `proof`, and fails if that does. An optional proof never makes it fail, and a base may have
/// other proofs.
fn fails_unless_passed(command: &Command, proof: &Check) -> bool {
    if command.program != "ghost-runtime" || command.is_guess || proof.optional {
        return false;
    }
    let arguments = command.arguments();
    let names = arguments.operands_from(1);
    arguments.operand(0) == "prove"
        && !arguments.has("-- -h --help --base")
        && (names.is_empty() || names.contains(&proof.name.as_str()))
}

fn branch_chosen_by<'c>(call: &Call<'_>, command: &'c Command) -> Option<&'c str> {
    if command.program != "git" || command.is_guess {
        return None;
    }
    let arguments = command.arguments();
    let verb =
        arguments.operands.first().filter(|verb| matches!(verb.text, "checkout" | "switch"))?;
    let mut own_options = arguments.options.iter().filter(|option| option.position > verb.position);
    if let Some(creating) = own_options.rfind(|option| CREATING.contains(&option.name.as_str())) {
        return creating.value;
    }
    let target = arguments.operand(1);
    let has_extension = target.rsplit_once('.').is_some_and(|(_, ending)| {
        ending.len() > 1 && ending.bytes().all(|byte| byte.is_ascii_lowercase())
    });
    let names_files = arguments.operands.len() != 2
        || arguments.has("-- -p --patch")
        || (verb.text == "checkout"
            && (has_extension || call.folder_of(command).join(target).exists()));
    (!names_files).then_some(target)
}
