//! What a scan seeks for the text guards.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::json;

use crate::base::text;
use crate::patterns::globs::Globs;
use crate::patterns::lines::LinePattern;
use crate::project::CONFIG_FILE;
use crate::settings::guard::Guard;
use crate::worktree::scan::{Hit, LineMatcher, NewHit, Sought};
use crate::worktree::snapshot::File;

pub struct GuardedLines<'a> {
    guards: Vec<TextGuard<'a>>,
    /// It changes with any pattern or path.
    digest: String,
}

struct TextGuard<'a> {
    guard: &'a Guard,
    /// The kind of its hits.
    key: String,
    scope: Globs,
    /// They are compiled only when there is a file to scan.
    patterns: OnceCell<Vec<LinePattern>>,
}

impl<'a> GuardedLines<'a> {
    /// `None` if none of `all` is a text guard.
    pub fn among(all: &'a [Guard]) -> Option<Self> {
        let mut guards = Vec::new();
        let mut sought = Vec::new();
        for guard in all.iter().filter(|guard| !guard.text.is_empty()) {
            // One that is not valid was reported when it was loaded.
            let Ok(scope) = guard.text_scope() else { continue };
            guards.push(TextGuard {
                guard,
                key: guards.len().to_string(),
                scope,
                patterns: OnceCell::new(),
            });
            sought.push((&guard.text.0, &guard.paths));
        }
        if guards.is_empty() {
            return None;
        }
        Some(Self { guards, digest: text::short_digest(json!(sought).to_string()) })
    }

    /// Each guard that has any of `hits`, with those. They are taken out.
    pub fn by_guard(&self, hits: &mut Vec<NewHit>) -> Vec<(&'a Guard, Vec<NewHit>)> {
        let mut sorted = Vec::new();
        for TextGuard { guard, key, .. } in &self.guards {
            let own: Vec<_> = hits.extract_if(.., |new| new.hit.kind == *key).collect();
            if !own.is_empty() {
                sorted.push((*guard, own));
            }
        }
        sorted
    }
}

impl Sought for GuardedLines<'_> {
    /// The config holds the patterns themselves.
    fn concerns(&self, name: &str) -> bool {
        name != CONFIG_FILE && self.guards.iter().any(|guard| guard.scope.cover(name))
    }

    fn key_for(&self, file: &File<'_>) -> String {
        text::short_digest([&self.digest, file.name, file.hash()].concat())
    }

    fn matcher_for<'m>(&'m self, name: &'m str) -> LineMatcher<'m> {
        let guards: Vec<_> = self.guards.iter().filter(|guard| guard.scope.cover(name)).collect();
        // Equal lines are counted, so that a second copy of an old line is new.
        let mut copies = HashMap::<String, usize>::new();
        Box::new(move |number, line| {
            let mut hits = Vec::new();
            for guard in guards.iter().filter(|guard| guard.matches(line)) {
                let found = format!("{}\n{}", guard.guard.text.0.join("\n"), line.trim());
                let earlier_copies = copies.entry(found.clone()).or_default();
                let identity = text::short_digest(format!("{earlier_copies} {found}"));
                *earlier_copies += 1;
                hits.push(Hit { line: number, kind: guard.key.clone(), identity });
            }
            hits
        })
    }
}

impl TextGuard<'_> {
    fn matches(&self, line: &str) -> bool {
        let patterns = self.patterns.get_or_init(|| {
            self.guard
                .text
                .0
                .iter()
                .filter_map(|written| LinePattern::parse(written).ok())
                .collect()
        });
        patterns.iter().any(|pattern| pattern.matches(line))
    }
}
