//! The stale-fact gate. It warns and never denies.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::files::{self, Stamp};
use crate::base::text;
use crate::patterns::words;
use crate::project::RUNTIME_COMMAND;
use crate::protocol::event::{Action, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::settings::facts::{self, Fact, FactStatus};
use crate::settings::sqlite::load_facts;

const MOST_REFERENCES_NAMED: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FactWatch {
    database_stamp: Option<DatabaseStamp>,
    doubtful: Vec<DoubtfulFact>,
    references_checked: bool,
}

/// A fact that is not verified.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct DoubtfulFact {
    fact: Fact,
    was_told: bool,
}

pub fn report_stale_references(
    context: &HookContext<'_>,
    database: &Path,
    watch: &mut FactWatch,
    verdict: &mut Verdict,
) {
    if watch.references_checked {
        return;
    }
    watch.references_checked = true;
    // A database that cannot be read is reported by `refresh`.
    let Ok(all) = load_facts(database) else { return };
    let stale = facts::stale_references(context.project, &all);
    if !stale.is_empty() {
        let named: Vec<_> =
            stale.iter().take(MOST_REFERENCES_NAMED).map(ToString::to_string).collect();
        verdict.tell_model(format!(
            "STALE FACTS ({}): {}. These files no longer state the fact; check which is right.",
            stale.len(),
            named.join("; ")
        ));
    }
}

pub fn warn_of_doubtful(
    context: &HookContext<'_>,
    database: &Path,
    watch: &mut FactWatch,
    call: &ToolCall<'_>,
    verdict: &mut Verdict,
) {
    refresh(database, watch, verdict);
    if watch.doubtful.iter().all(|doubtful| doubtful.was_told) {
        return;
    }

    let mentions = Mentions::of(context, call);
    for DoubtfulFact { fact, was_told } in &mut watch.doubtful {
        if *was_told || !mentions.involve(context, fact) {
            continue;
        }
        *was_told = true;
        verdict.tell_model(format!(
            "STALE FACTS: {}={} is {}. Verify it at its source before you rely on it, then run: {RUNTIME_COMMAND} fact verify {}",
            fact.key,
            text::cut(&fact.value, 200),
            fact.status,
            text::shell_word(&fact.key),
        ));
    }
}

/// What a tool call says, and the files that it touches.
struct Mentions {
    /// In lower case.
    text: String,
    /// It is `None` for a shell command, whose files are sought in its text.
    files: Option<Vec<PathBuf>>,
}

impl Mentions {
    fn of(context: &HookContext<'_>, call: &ToolCall<'_>) -> Self {
        let mut texts: Vec<&str> = call.fields.iter().map(|(_, value)| *value).collect();
        if let Action::Edit(edits) = &call.action {
            texts.extend(edits.iter().filter_map(|edit| edit.added.hunks()));
        }
        let files = match &call.action {
            Action::Shell(_) => None,
            Action::Read { path, .. } => Some(vec![context.locate_read(path)]),
            _ => Some(context.edited_files(call)),
        };
        Self { text: texts.join("\n").to_lowercase(), files }
    }

    fn involve(&self, context: &HookContext<'_>, fact: &Fact) -> bool {
        self.has_words(&fact.key)
            || fact.display_forms.iter().any(|form| self.has_words(form))
            || fact.files.iter().any(|file| self.has_file(context, file))
    }

    fn has_words(&self, wanted: &str) -> bool {
        words::occurs(&self.text, &wanted.to_lowercase())
    }

    fn has_file(&self, context: &HookContext<'_>, name: &str) -> bool {
        match &self.files {
            Some(touched) => touched.contains(&files::canonical(&context.project.path(name))),
            None => self.has_words(name),
        }
    }
}

/// Opens the database only when it has changed, as when a fact is marked mid-session.
fn refresh(database: &Path, watch: &mut FactWatch, verdict: &mut Verdict) {
    let stamp = Some(DatabaseStamp::of(database));
    if watch.database_stamp == stamp {
        return;
    }
    watch.database_stamp = stamp;
    match load_facts(database) {
        Ok(all) => {
            let earlier = std::mem::take(&mut watch.doubtful);
            for fact in all.into_iter().filter(|fact| fact.status != FactStatus::Verified) {
                let was_told =
                    earlier.iter().any(|known| known.was_told && known.fact.key == fact.key);
                watch.doubtful.push(DoubtfulFact { fact, was_told });
            }
        }
        Err(problem) => verdict.warn(format!("{problem} Until then facts are not checked.")),
    }
}

/// It changes whenever the database does, even twice within one tick of the clock.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct DatabaseStamp {
    file: Option<Stamp>,
    change_counter: Vec<u8>,
    write_ahead_log: Option<Stamp>,
}

impl DatabaseStamp {
    fn of(database: &Path) -> Self {
        // These are places in the header that SQLite's file format describes.
        const CHANGE_COUNTER: Range<usize> = 24..28;
        const WRITE_VERSION: usize = 18;
        const WRITES_AHEAD: u8 = 2;
        let mut header = [0; 28];
        // A database that cannot be read is reported when its facts are loaded.
        let _ = files::open_to_read(database).and_then(|mut file| file.read_exact(&mut header));
        let mut log = database.as_os_str().to_owned();
        log.push("-wal");
        Self {
            file: Stamp::of_entry(database),
            change_counter: header[CHANGE_COUNTER].to_vec(),
            write_ahead_log: if header[WRITE_VERSION] == WRITES_AHEAD {
                Stamp::of_entry(Path::new(&log))
            } else {
                None
            },
        }
    }
}
