//! The guards in force, in a form that a hook can search without parsing it.
//!
//! A session's start writes them to its own folder, and to a copy that belongs to the checkout. So they
//! outlast both damaged session state and a config that no longer loads.

use std::cell::{Cell, LazyCell};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{files, limits};
use crate::patterns::{lines, tool_names};
use crate::project::sessions::{SHARED_FOLDER, prepare_shared_folder};
use crate::project::{Project, STATE_ROOT};
use crate::session::context::HookContext;
use crate::settings::check::written::ProofEntry;
use crate::settings::guard::{Guard, Kind, Matcher};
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

#[derive(Debug)]
pub struct GuardSet {
    /// One line for each guard that is valid: its kind, the texts that a call needs to match it, and its
    /// JSON, with tabs between them. Most calls lack those texts, so most lines are never parsed.
    text: String,
    /// A line was needed and did not parse. Looking for such lines in advance would cost every call.
    has_met_damage: Cell<bool>,
}

struct Line<'a> {
    needs: &'a str,
    json: &'a str,
}

impl GuardSet {
    fn new(text: String) -> Self {
        Self { text, has_met_damage: Cell::new(false) }
    }

    pub fn of(config: &Config) -> Self {
        let mut text = String::new();
        for guard in &config.guards {
            // One that is not valid was reported when it was loaded.
            if let Ok(matcher) = guard.verified(&config.proofs)
                && let Ok(json) = serde_json::to_string(guard)
            {
                text += &format!("{}\t{}\t{json}\n", guard.kind(), needs_of(&matcher));
            }
        }
        if config.guards.iter().any(|guard| !guard.unless_proven.is_empty()) {
            text += &format!("{PROOFS}\t\t{}\n", serde_json::json!(config.proofs));
        }
        Self::new(text + END)
    }

    /// Puts a question to the session's guards. Before its start, without its file, or if the answer met a damaged
    /// line, they are read from the store.
    pub fn ask_in_force<T>(context: &HookContext<'_>, question: impl Fn(&Self) -> T) -> T {
        if let Some(set) = Self::read(&context.session.path(GUARDS_FILE)) {
            let answer = question(&set);
            if !set.has_met_damage.get() {
                return answer;
            }
        }
        question(&Self::in_store(context.environment, context.project))
    }

    /// If the store does not load, they are those that last did.
    pub fn in_store(environment: &Environment, project: &Project) -> Self {
        let loaded = store::open(environment, project).and_then(|store| store.load());
        Self::after_loading(project, loaded.as_ref().ok())
    }

    /// The guards of edits and of text that are in force, which a stop judges by too.
    pub fn about_changes(context: &HookContext<'_>) -> Vec<Guard> {
        Self::ask_in_force(context, |set| [set.all(Kind::Edit), set.all(Kind::Text)].concat())
    }

    /// Puts the guards of a config that has just been loaded in force. `None` is one that failed to.
    pub fn renew(context: &HookContext<'_>, loaded: Option<&Loaded>) -> Result<Self> {
        let set = Self::after_loading(context.project, loaded);
        files::write_expendable(&context.session.path(GUARDS_FILE), set.text.as_bytes())?;

        let copy = copy_of(context.project);
        let is_copy_outdated = match Self::read(&copy) {
            Some(copied) => copied.text != set.text,
            None => !set.is_empty(),
        };
        if is_copy_outdated {
            prepare_shared_folder(&context.project.path(STATE_ROOT))?;
            files::write_private(&copy, set.text.as_bytes())?;
        }
        Ok(set)
    }

    fn after_loading(project: &Project, loaded: Option<&Loaded>) -> Self {
        match loaded {
            // A config that gave nothing but warnings, as an emptied file does, has not really loaded.
            Some(loaded) if loaded.warnings.is_empty() || loaded.config != Config::default() => {
                Self::of(&loaded.config)
            }
            _ => Self::read(&copy_of(project)).unwrap_or_else(|| Self::new(END.to_owned())),
        }
    }

    /// `None` if the file is absent, cut short or in another format.
    fn read(path: &Path) -> Option<Self> {
        let Ok(Some(bytes)) = files::read_bytes(path, limits::STATE_BYTES) else { return None };
        let text = String::from_utf8(bytes).ok()?;
        text.ends_with(END).then(|| Self::new(text))
    }

    pub fn is_empty(&self) -> bool {
        self.text == END
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.lines(kind.key()).next().is_some()
    }

    pub fn all(&self, kind: Kind) -> Vec<Guard> {
        self.parse(self.lines(kind.key()))
    }

    pub fn proofs(&self) -> Vec<Check> {
        let lists: Vec<Vec<ProofEntry>> = self.parse(self.lines(PROOFS));
        lists.into_iter().flatten().map(Check::from).collect()
    }

    /// The guards of this kind that may match a call with `text` in it.
    pub fn candidates(&self, kind: Kind, text: &str) -> Vec<Guard> {
        let folded = LazyCell::new(|| lines::folded(text));
        self.parse(self.lines(kind.key()).filter(|line| line.may_match(&folded)))
    }

    /// The same guards with no needs, so that every call is tried on all of them.
    #[cfg(test)]
    pub fn without_needs(&self) -> Self {
        let mut text = String::new();
        for line in self.text.split_inclusive('\n') {
            let fields: Vec<_> = line.splitn(3, '\t').collect();
            match fields[..] {
                [kind, _needs, json] => text += &format!("{kind}\t\t{json}"),
                _ => text += line,
            }
        }
        Self::new(text)
    }

    fn lines(&self, key: &'static str) -> impl Iterator<Item = Line<'_>> {
        let mut start = 0;
        memchr::memchr_iter(b'\n', self.text.as_bytes()).filter_map(move |end| {
            let line = &self.text[start..end];
            start = end + 1;
            let (needs, json) = line.strip_prefix(key)?.strip_prefix('\t')?.split_once('\t')?;
            Some(Line { needs, json })
        })
    }

    fn parse<'a, T: DeserializeOwned>(&self, lines: impl Iterator<Item = Line<'a>>) -> Vec<T> {
        let mut parsed = Vec::new();
        for line in lines {
            match serde_json::from_str(line.json) {
                Ok(value) => parsed.push(value),
                Err(_) => self.has_met_damage.set(true),
            }
        }
        parsed
    }
}

impl Line<'_> {
    fn may_match(&self, folded_text: &str) -> bool {
        self.needs.split(NEXT_PATTERN).any(|pattern| {
            pattern
                .split(NEXT_LIST)
                .all(|list| list.split(NEXT_TEXT).any(|needed| folded_text.contains(needed)))
        })
    }
}

fn copy_of(project: &Project) -> PathBuf {
    project.path(STATE_ROOT).join(SHARED_FOLDER).join(GUARDS_FILE)
}

/// An empty list, like an empty text, is always met.
fn needs_of(matcher: &Matcher) -> String {
    let patterns: Vec<Vec<Vec<String>>> = match matcher {
        Matcher::Command(patterns) => {
            patterns.wanted.iter().map(|pattern| pattern.needed_texts()).collect()
        }
        Matcher::Edit(globs) | Matcher::Read(globs) => vec![vec![globs.needed_texts()]],
        Matcher::Text(patterns, _) => {
            patterns.iter().map(|pattern| vec![pattern.needed_texts().to_vec()]).collect()
        }
        Matcher::Tool(patterns) => {
            patterns.iter().map(|pattern| vec![tool_names::needed_texts(pattern)]).collect()
        }
    };
    joined(&patterns, NEXT_PATTERN, |lists| {
        joined(lists, NEXT_LIST, |texts| joined(texts, NEXT_TEXT, |text| as_need(text)))
    })
}

/// Any part of a needed text is needed too, so one can be cut short at a separator.
fn as_need(text: &str) -> String {
    lines::folded(text.split_once(char::is_control).map_or(text, |(start, _)| start))
}

fn joined<T>(items: &[T], separator: char, write: impl Fn(&T) -> String) -> String {
    let parts: Vec<_> = items.iter().map(write).collect();
    parts.join(&separator.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_line_is_noticed_once_it_is_needed() {
        let set = GuardSet::new(format!("command\tpush\t{{broken\n{END}"));

        assert_eq!(set.candidates(Kind::Command, "git status"), []);
        assert!(!set.has_met_damage.get());

        assert_eq!(set.candidates(Kind::Command, "git push"), []);
        assert!(set.has_met_damage.get());
    }
}
