//! A checkout's receipts: which proof gave which result on which content.
//!
//! They are one file, which is replaced atomically under a lock. A file that cannot be read holds no
//! receipts, so the proofs run again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ignored_edits;
use crate::base::files::{self, Lock};
use crate::base::problem::{Problem, Result};
use crate::base::{clock, limits, text};
use crate::checks::{Missing, Obstacle, Said, Validator};
use crate::project::sessions::{SHARED_FOLDER, prepare_shared_folder};
use crate::project::{Project, STATE_ROOT};
use crate::settings::Check;
use crate::settings::check::with_folder;
use crate::shell;
use crate::worktree::Worktree;
use crate::worktree::scope::fingerprint;
use crate::worktree::snapshot::Snapshot;

pub const RECEIPTS_FILE: &str = "receipts.json";
/// Beyond this many records, those go that have not changed for [`UNUSED_MICROS`].
const MOST_PROOFS: usize = 100;
const UNUSED_MICROS: i64 = 30 * 24 * 60 * 60 * 1_000_000;
/// This is how many edits back an undo can go, and still find its receipt.
const MOST_RECEIPTS_EACH: usize = 50;
/// The failures that a receipt names can take much room, so older ones lose them.
const MOST_WITH_NAMES: usize = 10;
const MOST_COPY_RUNS: usize = 12;
/// No content has this fingerprint.
const VOID: &str = "void";

/// The records of each proof, by the digest of its [`definition`].
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Receipts(BTreeMap<String, Record>);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub name: String,
    pub paths: Vec<String>,
    /// The files that the proof is known to write itself.
    pub outputs: BTreeSet<String>,
    /// If a hook ran out of time for its last run: the fingerprint, and how many seconds it had.
    pub cut_short: Option<(String, f64)>,
    /// When it last changed, in microseconds since the Unix epoch.
    changed_at: i64,
    /// Oldest first, and at most one for each content.
    receipts: Vec<Receipt>,
    /// Oldest first, and at most one for each key.
    copy_runs: Vec<CopyRun>,
    /// It has passed in a scratch copy, so a copy as such does not make it fail.
    pub has_passed_in_copy: bool,
    /// It is kept until the proof starts again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub told: Option<Told>,
}

/// What the user has heard of a proof that cannot start.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Told {
    /// A digest of the session's folder.
    pub session: String,
    pub missing: Missing,
    /// When the turn began. Only the stop that ends it reaches the user, so each of its stops says it all.
    pub turn: Option<i64>,
}

/// A run in a scratch copy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CopyRun {
    /// A digest of what the copy held.
    pub key: String,
    /// In microseconds since the Unix epoch.
    pub ended_at: i64,
    pub result: CopyResult,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CopyResult {
    Passed(Said),
    Failed(Said),
    /// It would only do so again.
    TimedOut,
    /// This says why. It is tried again.
    NotMade(String),
    /// It is tried again too, since anything may have been installed meanwhile.
    CannotStart(Obstacle),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub fingerprint: String,
    pub passed: bool,
    pub seconds: f64,
    /// When the run ended, in microseconds since the Unix epoch.
    pub ended_at: i64,
    /// Why it failed. Only the newest receipt keeps this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    #[serde(default)]
    pub said: Said,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Obstacle>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReceiptsFault {
    Absent,
    Damaged,
}

/// A digest of all that decides the proof's result, apart from the files.
pub fn definition(proof: &Check) -> String {
    let Check { command, paths, validator, cwd, .. } = proof;
    let text = with_folder(command.trim(), cwd.as_deref());
    let parts = if is_told_by_exit_code(proof) {
        serde_json::json!([text, paths, validator])
    } else {
        // A receipt without this mark may hide a failure, and so is not found.
        serde_json::json!([text, paths, validator, "every exit code counts"])
    };
    text::short_digest(parts.to_string())
}

/// Whether the exit code that any shell gives for the command is the proof's result.
pub fn is_told_by_exit_code(proof: &Check) -> bool {
    matches!(Validator::parse(proof.validator.as_deref()), Ok(Validator::ExitCode))
        && shell::is_one_chain(&proof.command)
}

impl Receipt {
    /// Of a failure in the agent's own shell, we may know only the exit code.
    pub fn has_started(&self) -> bool {
        let has_results = match &self.said {
            Said::Tests(tally) => tally.passed > 0 || tally.failures.iter().any(|one| one.is_test),
            Said::Complaints(_) => true,
            Said::Unheard | Said::Nothing | Said::CutOff => false,
        };
        self.passed || (has_results && self.obstacle.is_none())
    }
}

impl Record {
    /// The receipt for the content in `snapshot`.
    pub fn receipt_for(&self, snapshot: &Snapshot) -> Option<&Receipt> {
        let fingerprint = fingerprint(&self.paths, snapshot);
        self.receipts.iter().find(|receipt| receipt.fingerprint == fingerprint)
    }

    /// How long a run on `snapshot` will take, as far as we know. This spares a hook from waiting for
    /// minutes to learn that a proof takes too long. A hang says nothing about other content, if an
    /// earlier run has ended.
    pub fn expected_time(&self, snapshot: Option<&Snapshot>) -> Duration {
        let seconds = match (&self.cut_short, self.newest()) {
            (Some((_, allowed)), None) => *allowed,
            (Some((content, allowed)), Some(_))
                if snapshot.is_none_or(|now| *content == fingerprint(&self.paths, now)) =>
            {
                *allowed
            }
            (_, Some(last)) => last.seconds,
            (None, None) => 0.0,
        };
        // The file is open to the agent, and may hold a time that cannot be.
        Duration::try_from_secs_f64(seconds).unwrap_or(Duration::ZERO)
    }

    pub fn newest(&self) -> Option<&Receipt> {
        self.receipts.last()
    }

    /// One receipt for each run that is remembered. A run can leave receipts for several contents.
    pub fn runs(&self) -> Vec<&Receipt> {
        let mut runs: Vec<_> = self.receipts.iter().collect();
        runs.sort_by_key(|receipt| receipt.ended_at);
        runs.dedup_by_key(|receipt| receipt.ended_at);
        runs
    }

    pub fn withdraw_pass(&mut self, snapshot: &Snapshot, if_before: i64) {
        let fingerprint = fingerprint(&self.paths, snapshot);
        self.receipts.retain(|receipt| {
            !(receipt.passed && receipt.fingerprint == fingerprint && receipt.ended_at < if_before)
        });
    }

    /// A later result on the same content replaces the earlier one.
    pub fn add(&mut self, receipt: Receipt) {
        if receipt.has_started() {
            self.told = None;
        }
        for older in &mut self.receipts {
            // Its count still shows how many tests there are.
            let is_other_count = older.said.tally().is_some() && older.ended_at != receipt.ended_at;
            if older.fingerprint == receipt.fingerprint && is_other_count {
                VOID.clone_into(&mut older.fingerprint);
            }
        }
        self.receipts.retain(|older| older.fingerprint != receipt.fingerprint);
        for older in &mut self.receipts {
            older.failure = None;
        }
        self.receipts.drain(..self.receipts.len().saturating_sub(MOST_RECEIPTS_EACH - 1));
        self.receipts.push(receipt);
        for older in self.receipts.iter_mut().rev().skip(MOST_WITH_NAMES) {
            if !older.passed {
                older.said = Said::Unheard;
            }
        }
    }

    pub fn copy_run(&self, key: &str) -> Option<&CopyRun> {
        self.copy_runs.iter().find(|run| run.key == key)
    }

    pub fn add_copy_run(&mut self, run: CopyRun) {
        self.copy_runs.retain(|older| older.key != run.key);
        self.copy_runs.drain(..self.copy_runs.len().saturating_sub(MOST_COPY_RUNS - 1));
        self.copy_runs.push(run);
    }

    /// The longest that a remembered run took. A quicker one may have had nothing to build.
    pub fn longest_time(&self) -> Duration {
        let seconds = self.receipts.iter().map(|receipt| receipt.seconds).fold(0.0, f64::max);
        Duration::try_from_secs_f64(seconds).unwrap_or(Duration::ZERO)
    }
}

impl Receipts {
    pub fn path(project: &Project) -> PathBuf {
        project.path(STATE_ROOT).join(SHARED_FOLDER).join(RECEIPTS_FILE)
    }

    pub fn exist(project: &Project) -> bool {
        Self::path(project).exists()
    }

    /// A file that cannot be read holds no receipts, and [`Self::fault`] tells why.
    pub fn load(project: &Project) -> Self {
        Self::read(project).unwrap_or_else(|_| Self::default())
    }

    /// Without those that an edit of an ignored file has voided.
    pub fn in_force(worktree: &Worktree<'_>) -> Self {
        let mut receipts = Self::load(worktree.project);
        if !receipts.0.is_empty()
            && let Some(time) = ignored_edits::latest_time(worktree)
        {
            receipts.void_before(time);
        }
        receipts
    }

    /// The results from before `time` are stale for good.
    pub fn void_before(&mut self, time: i64) {
        for record in self.0.values_mut() {
            record.copy_runs.retain(|run| run.ended_at >= time);
            for receipt in record.receipts.iter_mut().filter(|receipt| receipt.ended_at < time) {
                VOID.clone_into(&mut receipt.fingerprint);
            }
        }
    }

    /// Why the file gives no receipts, unless it can be read.
    pub fn fault(project: &Project) -> Option<ReceiptsFault> {
        Self::read(project).err()
    }

    fn read(project: &Project) -> Result<Self, ReceiptsFault> {
        match files::read_bytes(&Self::path(project), limits::STATE_BYTES) {
            Ok(Some(bytes)) => serde_json::from_slice(&bytes).map_err(|_| ReceiptsFault::Damaged),
            Ok(None) => Err(ReceiptsFault::Absent),
            Err(_) => Err(ReceiptsFault::Damaged),
        }
    }

    pub fn get(&self, definition: &str) -> Option<&Record> {
        self.0.get(definition)
    }

    pub fn of(&mut self, proof: &Check) -> &mut Record {
        let record = self.0.entry(definition(proof)).or_default();
        record.name.clone_from(&proof.name);
        record.paths.clone_from(&proof.paths);
        record.changed_at = clock::micros_now();
        record
    }

    /// Lets every pass on `before` hold for `after` too.
    pub fn carry_over(&mut self, before: &Snapshot, after: &Snapshot) {
        for record in self.0.values_mut() {
            if let Some(pass) = record.receipt_for(before).filter(|receipt| receipt.passed).cloned()
            {
                record.add(Receipt { fingerprint: fingerprint(&record.paths, after), ..pass });
            }
        }
    }

    pub fn change(project: &Project, change: impl FnOnce(&mut Self)) -> Result<()> {
        let folder = prepare_shared_folder(&project.path(STATE_ROOT))?;
        let _lock = Lock::acquire(&folder.join("receipts.lock"), Lock::USUAL_WAIT)?;

        let mut receipts = Self::load(project);
        change(&mut receipts);
        receipts.drop_unused();

        let path = Self::path(project);
        let bytes = serde_json::to_vec(&receipts)
            .map_err(|error| Problem::in_file(&path, error.to_string(), "Delete the file."))?;
        files::write_private(&path, &bytes)
    }

    fn drop_unused(&mut self) {
        let mut times: Vec<_> = self.0.values().map(|record| record.changed_at).collect();
        times.sort_unstable();
        let Some(&oldest_with_room) = times.iter().nth_back(MOST_PROOFS - 1) else { return };

        let oldest_kept = oldest_with_room.min(clock::micros_now() - UNUSED_MICROS);
        self.0.retain(|_, record| record.changed_at >= oldest_kept);
    }
}
