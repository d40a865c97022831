//! The guards in force, in a form that a hook can search without parsing it.
//!
//! A session's start writes them to its own folder, and to a copy that belongs to the checkout. So they
//! outlast both damaged session state and a config that no longer loads.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::base::problem::Result;
use crate::base::{files, limits};
use crate::patterns::{lines, tool_names};
use crate::project::sessions::{SHARED_FOLDER, prepare_shared_folder};
use crate::project::{Project, STATE_ROOT};
use crate::session::context::HookContext;
use crate::settings::check::written::ProofEntry;
use crate::settings::guard::{Guard, Matcher};
use crate::settings::{Check, Config, Loaded, store};

pub const GUARDS_FILE: &str = "guards";
/// This line comes last. It shows that a crash has not cut the file short, and names its format.
const END: &str = "end 1\n";
const PROOFS: &str = "proofs";
/// These separate the needs of a guard: one of its patterns must have all of its lists met, each by one
/// of its texts.
const NEXT_PATTERN: char = '\u{1d}';
const NEXT_LIST: char = '\u{1e}';
const NEXT_TEXT: char = '\u{1f}';

/// One line for each guard that is valid: its kind, the texts that a call needs to match it, and its
/// JSON, with tabs between them. Most calls lack those texts, so most lines are never parsed.
#[derive(Debug, Clone, PartialEq)]
pub struct GuardSet(String);

impl GuardSet {
    pub fn of(config: &Config) -> Self {
        let line = |guard: &Guard| {
            let needs = needs_of(&guard.verified(&config.proofs).ok()?);
            Some(format!("{}\t{needs}\t{}\n", guard.kind(), serde_json::to_string(guard).ok()?))
        };
        let mut text: String = config.guards.iter().filter_map(line).collect();
        if config.guards.iter().any(|guard| !guard.unless_proven.is_empty()) {
            text += &format!("{PROOFS}\t\t{}\n", serde_json::json!(config.proofs));
        }
        Self(text + END)
    }

    /// Those of the session. Before its start, or without its file, they are read from the store.
    pub fn in_force(context: &HookContext<'_>) -> Self {
        Self::read(&context.session.path(GUARDS_FILE)).unwrap_or_else(|| {
            let loaded = store::open(context.environment, context.project).and_then(|it| it.load());
            Self::after_loading(context.project, loaded.as_ref().ok())
        })
    }

    /// Puts the guards of a config that has just been loaded in force. `None` is one that failed to.
    pub fn renew(context: &HookContext<'_>, loaded: Option<&Loaded>) -> Result<Self> {
        let (set, copy) = (Self::after_loading(context.project, loaded), copy_of(context.project));
        files::write_expendable(&context.session.path(GUARDS_FILE), set.0.as_bytes())?;
        if Self::read(&copy).map_or(!set.is_empty(), |copied| copied != set) {
            prepare_shared_folder(&context.project.path(STATE_ROOT))?;
            files::write_private(&copy, set.0.as_bytes())?;
        }
        Ok(set)
    }

    fn after_loading(project: &Project, loaded: Option<&Loaded>) -> Self {
        // A config that gave nothing but warnings, as an emptied file does, has not really loaded.
        let usable = loaded.filter(|it| it.warnings.is_empty() || it.config != Config::default());
        let earlier = || Self::read(&copy_of(project)).unwrap_or(Self(END.to_owned()));
        usable.map_or_else(earlier, |loaded| Self::of(&loaded.config))
    }

    fn read(path: &Path) -> Option<Self> {
        let text = String::from_utf8(files::read_bytes(path, limits::STATE_BYTES).ok()??).ok()?;
        text.ends_with(END).then_some(Self(text))
    }

    pub fn is_empty(&self) -> bool {
        self.0 == END
    }

    pub fn has(&self, kind: &str) -> bool {
        self.lines(kind).next().is_some()
    }

    pub fn all<T: DeserializeOwned>(&self, kind: &str) -> Vec<T> {
        self.lines(kind).filter_map(|(_, json)| serde_json::from_str(json).ok()).collect()
    }

    pub fn proofs(&self) -> Vec<Check> {
        self.all::<Vec<ProofEntry>>(PROOFS).into_iter().flatten().map(Check::from).collect()
    }

    /// The guards of edits and of text, which a stop judges by too.
    pub fn about_changes(&self) -> Vec<Guard> {
        [self.all("edit"), self.all("text")].concat()
    }

    /// The guards of this kind that may match a call with `text` in it.
    pub fn candidates(&self, kind: &str, text: &str) -> Vec<Guard> {
        let text = std::cell::LazyCell::new(|| lines::folded(text));
        let is_met = |list: &str| list.split(NEXT_TEXT).any(|needed| text.contains(needed));
        let may_match =
            |needs: &str| needs.split(NEXT_PATTERN).any(|it| it.split(NEXT_LIST).all(is_met));
        let chosen = self.lines(kind).filter(|(needs, _)| may_match(needs));
        chosen.filter_map(|(_, json)| serde_json::from_str(json).ok()).collect()
    }

    /// The same guards with no needs, so that every call is tried on all of them.
    #[cfg(test)]
    pub fn without_needs(&self) -> Self {
        let without = |line: &str| match Vec::from_iter(line.splitn(3, '\t'))[..] {
            [kind, _, json] => format!("{kind}\t\t{json}"),
            _ => line.to_owned(),
        };
        Self(self.0.split_inclusive('\n').map(without).collect())
    }

    /// The needs and the JSON in each line of this kind.
    fn lines(&self, kind: &str) -> impl Iterator<Item = (&str, &str)> {
        let mut start = 0;
        let lines = memchr::memchr_iter(b'\n', self.0.as_bytes())
            .map(move |end| &self.0[std::mem::replace(&mut start, end + 1)..end]);
        lines.filter_map(move |line| line.strip_prefix(kind)?.strip_prefix('\t')?.split_once('\t'))
    }
}

fn copy_of(project: &Project) -> PathBuf {
    project.path(STATE_ROOT).join(SHARED_FOLDER).join(GUARDS_FILE)
}

/// An empty list, like an empty text, is always met.
fn needs_of(matcher: &Matcher) -> String {
    let patterns: Vec<Vec<Vec<String>>> = match matcher {
        Matcher::Command(patterns) => patterns.wanted.iter().map(|it| it.needed_texts()).collect(),
        Matcher::Edit(globs) | Matcher::Read(globs) => vec![vec![globs.needed_texts()]],
        Matcher::Text(patterns, _) => {
            patterns.iter().map(|it| vec![it.needed_texts().to_vec()]).collect()
        }
        Matcher::Tool(patterns) => {
            patterns.iter().map(|it| vec![tool_names::needed_texts(it)]).collect()
        }
    };
    // Any part of a needed text is needed too, so one can be cut short at a separator.
    let usable =
        |text: &String| lines::folded(text.split(char::is_control).next().unwrap_or_default());
    let join = |parts: Vec<String>, separator: char| parts.join(&separator.to_string());
    let list = |texts: &Vec<String>| join(texts.iter().map(usable).collect(), NEXT_TEXT);
    join(
        patterns.iter().map(|lists| join(lists.iter().map(list).collect(), NEXT_LIST)).collect(),
        NEXT_PATTERN,
    )
}
