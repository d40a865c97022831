//! Turns what the user has had to say again and again into lines that they can paste.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use crate::base::environment::Environment;
use crate::base::text::{one_line, printable};
use crate::ledger::feedback::Recommendation;
use crate::project::rule_files::body;
use crate::project::{CONFIG_FILE, Project};
use crate::settings::guard::{Guard, Prohibition, Texts};
use crate::settings::{Config, RuleSource, StoreKind};

const NEGATIONS: [&str; 9] =
    ["never", "not", "no", "don't", "dont", "avoid", "stop", "instead", "than"];
/// As in "do not ever run `x`".
const WORDS_AFTER_NEGATION: usize = 2;
/// "Never skip `make lint`" asks for the command.
const OMITTING_WORDS: [&str; 4] = ["skip", "forget", "without", "omit"];
const EDITING_WORDS: [&str; 5] = ["edit", "change", "touch", "modify", "write"];

#[derive(Debug, Serialize)]
pub struct Lesson {
    /// A correction's id. A prohibition has none.
    pub id: Option<String>,
    pub rule: String,
    pub count: u64,
    pub session_count: usize,
    /// What is left to paste. It is empty once the project has the rule or the guard.
    pub paste: Vec<Paste>,
}

#[derive(Debug, Serialize)]
pub struct Paste {
    pub kind: PasteKind,
    /// The file that takes the line. Without one, the line is a command.
    pub file: Option<String>,
    pub line: String,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PasteKind {
    Rule,
    Guard,
}

/// The project's rules and guards as they are.
pub struct Rulebook<'a> {
    config: &'a Config,
    store: StoreKind,
    /// The text of all the rules, in the form of [`comparable`].
    text: String,
}

impl<'a> Rulebook<'a> {
    /// `imported` are the names of the imported rule files.
    pub fn of(
        environment: &Environment,
        project: &Project,
        config: &'a Config,
        store: StoreKind,
        imported: &[&str],
    ) -> Self {
        let mut texts = Vec::new();
        for rule in config.rules() {
            match &rule.source {
                RuleSource::File(name) => texts.push(rule_text(environment, project, name)),
                RuleSource::Text(text) => texts.push(text.clone()),
                _ => {}
            }
        }
        for name in imported {
            texts.push(rule_text(environment, project, name));
        }
        let text = texts.iter().map(|text| comparable(text) + "\n").collect();
        Self { config, store, text }
    }

    /// `prohibitions` has those of every session.
    pub fn lessons(
        &self,
        corrections: &[Recommendation],
        prohibitions: Vec<Prohibition>,
        min_count: u64,
    ) -> Vec<Lesson> {
        let mut lessons: Vec<_> = corrections
            .iter()
            .filter(|correction| correction.occurrence_count >= min_count)
            .map(|correction| self.of_correction(correction))
            .collect();

        let mut by_pattern = BTreeMap::<_, Vec<Prohibition>>::new();
        for prohibition in prohibitions {
            by_pattern.entry(prohibition.guard.subject()).or_default().push(prohibition);
        }
        for mut same in by_pattern.into_values() {
            let session_count = same.len();
            if session_count as u64 >= min_count
                && let Some(last) = same.pop()
            {
                lessons.push(self.of_prohibition(last, session_count));
            }
        }

        lessons.sort_by_key(|lesson| Reverse((lesson.count, lesson.session_count)));
        lessons
    }

    fn of_prohibition(&self, prohibition: Prohibition, session_count: usize) -> Lesson {
        let rule = printable(&prohibition.constraint);
        let paste = self.as_guard(prohibition.guard, &rule).into_iter().collect();
        Lesson { id: None, rule, count: session_count as u64, session_count, paste }
    }

    fn of_correction(&self, correction: &Recommendation) -> Lesson {
        let rule = match correction.rule() {
            "" => printable(&correction.id),
            rule => printable(rule),
        };
        let guard = guard_in(&rule);
        let is_guarded =
            self.is_reason_of_a_guard(&rule) || guard.as_ref().is_some_and(|guard| self.has(guard));

        let mut paste = Vec::new();
        if !is_guarded {
            paste.extend(self.as_rule(&correction.id, &rule));
            if let Some(guard) = guard {
                paste.extend(self.as_guard(guard, &rule));
            }
        }
        Lesson {
            id: Some(correction.id.clone()),
            rule,
            count: correction.occurrence_count,
            session_count: correction.session_count,
            paste,
        }
    }

    fn is_reason_of_a_guard(&self, rule: &str) -> bool {
        let rule = comparable(rule);
        self.config
            .guards
            .iter()
            .filter_map(|guard| guard.reason.as_ref())
            .any(|reason| comparable(reason) == rule)
    }

    fn has(&self, guard: &Guard) -> bool {
        self.config.guards.iter().any(|known| {
            has_all(&known.command, &guard.command)
                && has_all(&known.edit, &guard.edit)
                && known.conditions().is_empty()
        })
    }

    fn as_rule(&self, id: &str, rule: &str) -> Option<Paste> {
        if self.text.contains(&comparable(rule)) {
            return None;
        }
        let kind = PasteKind::Rule;
        Some(match self.store {
            StoreKind::Sqlite => {
                let name = quoted(&printable(id));
                let line = format!("ghost-runtime rule add --text {} -- {name}", quoted(rule));
                Paste { kind, file: None, line }
            }
            StoreKind::Yaml => Paste {
                kind,
                file: Some(self.first_rule_file().to_owned()),
                line: format!("- {rule}"),
            },
        })
    }

    fn first_rule_file(&self) -> &str {
        for rule in &self.config.tier1 {
            if let RuleSource::File(name) = &rule.source {
                return name;
            }
        }
        "AGENTS.md"
    }

    fn as_guard(&self, guard: Guard, reason: &str) -> Option<Paste> {
        if self.has(&guard) {
            return None;
        }
        let kind = PasteKind::Guard;
        Some(match self.store {
            // There the guards are one setting, which has to be given whole.
            StoreKind::Sqlite => {
                let mut all = self.config.guards.clone();
                all.push(Guard { reason: Some(reason.into()), ..guard });
                let value = quoted(&printable_json(&json!(all)));
                Paste { kind, file: None, line: format!("ghost-runtime config set guards {value}") }
            }
            // A string in JSON is one in YAML too.
            StoreKind::Yaml => {
                let key = guard.kind();
                let pattern = printable_json(&json!(guard)[key]);
                let reason = printable_json(&json!(reason));
                let line = format!("- {{ {key}: {pattern}, reason: {reason} }}");
                Paste { kind, file: Some(CONFIG_FILE.into()), line }
            }
        })
    }
}

fn rule_text(environment: &Environment, project: &Project, name: &str) -> String {
    body::text_at(&environment.resolve(&project.root, name))
}

fn has_all(known: &Texts, wanted: &Texts) -> bool {
    wanted.0.iter().all(|pattern| known.0.contains(pattern))
}

/// A guard against the first thing in backticks that the rule speaks against, as in "never run `npm i`".
fn guard_in(rule: &str) -> Option<Guard> {
    let mut rest = rule;
    loop {
        let (before, opened) = rest.split_once('`')?;
        let (code, after) = opened.split_once('`')?;
        if let Some(guard) = guard_against(code, before) {
            return Some(guard);
        }
        rest = after;
    }
}

/// A guard against `code`, if the words just `before` it speak against it.
fn guard_against(code: &str, before: &str) -> Option<Guard> {
    let clause = before.rsplit(['.', ';', ',', ':']).next()?.to_lowercase();
    let last_words: Vec<_> =
        clause.split_whitespace().rev().take(WORDS_AFTER_NEGATION + 1).collect();
    if !has_any(&last_words, &NEGATIONS) || has_any(&last_words, &OMITTING_WORDS) {
        return None;
    }

    let pattern = Texts(vec![code.trim().to_owned()]);
    let guard = if has_any(&last_words, &EDITING_WORDS) {
        Guard { edit: pattern, ..Guard::default() }
    } else if looks_like_command(code) {
        Guard { command: pattern, ..Guard::default() }
    } else {
        return None;
    };
    guard.matcher().is_ok().then_some(guard)
}

fn has_any(words: &[&str], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(word))
}

fn looks_like_command(code: &str) -> bool {
    code.starts_with(|first: char| first.is_ascii_lowercase()) && !code.contains(['(', '='])
}

/// The same for a rule and for the sentence that someone made of it.
fn comparable(text: &str) -> String {
    one_line(&text.to_lowercase()).trim_end_matches('.').to_owned()
}

/// JSON leaves some characters as they are that a terminal would act on, or that YAML refuses.
fn printable_json(value: &serde_json::Value) -> String {
    let mut json = String::new();
    for character in value.to_string().chars() {
        let is_printable = character == ' ' || !printable(&character.to_string()).is_empty();
        if is_printable && !matches!(character, '\u{fffe}' | '\u{ffff}') {
            json.push(character);
        } else {
            json += &format!("\\u{:04x}", u32::from(character));
        }
    }
    json
}

/// Single quotes are the only ones in which an interactive shell expands nothing, not even `!`.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guard_is_offered_only_against_what_the_rule_speaks_against() {
        for (rule, wanted) in [
            ("Never run `npm install`", "`npm install`"),
            ("use `pnpm add`, not `npm install`", "`npm install`"),
            ("use `uv` instead of `pip`", "`pip`"),
            ("do not edit `src/gen/**` by hand", "changing `src/gen/**`"),
            ("run `make lint` before you finish", ""),
            ("never skip `make lint`", ""),
            ("do not guess; run `make lint`", ""),
            ("never commit without `make lint`", ""),
            ("never use `unwrap()`", ""),
            ("never use `--force`", ""),
            ("never run `npm install", ""),
            ("never ``", ""),
            ("", ""),
        ] {
            let subject = guard_in(rule).map(|guard| guard.subject());
            assert_eq!(subject.as_deref().unwrap_or(""), wanted, "{rule}");
        }
    }
}
