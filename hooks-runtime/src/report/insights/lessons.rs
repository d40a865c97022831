//! Turns what the user has had to say again and again into lines that they can paste.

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
    /// `rule` or `guard`.
    pub kind: &'static str,
    /// The file that takes the line. Without one, the line is a command.
    pub file: Option<String>,
    pub line: String,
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
        let read = |name: &str| body::text_at(&environment.resolve(&project.root, name));
        let texts = config.rules().filter_map(|rule| match &rule.source {
            RuleSource::File(name) => Some(read(name)),
            RuleSource::Text(text) => Some(text.clone()),
            _ => None,
        });
        let text = texts
            .chain(imported.iter().map(|name| read(name)))
            .map(|it| comparable(&it) + "\n")
            .collect();
        Self { config, store, text }
    }

    /// `prohibitions` has those of every session.
    pub fn lessons(
        &self,
        corrections: &[Recommendation],
        prohibitions: Vec<Prohibition>,
        min_count: u64,
    ) -> Vec<Lesson> {
        let recurring = corrections.iter().filter(|it| it.occurrence_count >= min_count);
        let mut lessons = Vec::from_iter(recurring.map(|it| self.of_correction(it)));
        let mut by_pattern = BTreeMap::<_, Vec<Prohibition>>::new();
        prohibitions
            .into_iter()
            .for_each(|it| by_pattern.entry(it.guard.subject()).or_default().push(it));
        for mut same in by_pattern.into_values().filter(|same| same.len() as u64 >= min_count) {
            let session_count = same.len();
            let Some(Prohibition { constraint, guard }) = same.pop() else { continue };
            let rule = printable(&constraint);
            let paste = Vec::from_iter(self.as_guard(guard, &rule));
            lessons.push(Lesson {
                id: None,
                rule,
                count: session_count as u64,
                session_count,
                paste,
            });
        }
        lessons.sort_by_key(|it| std::cmp::Reverse((it.count, it.session_count)));
        lessons
    }

    fn of_correction(&self, correction: &Recommendation) -> Lesson {
        let rule = printable(if correction.rule().is_empty() {
            &correction.id
        } else {
            correction.rule()
        });
        let is_reason = |guard: &Guard| {
            guard.reason.as_ref().is_some_and(|it| comparable(it) == comparable(&rule))
        };
        let guard = guard_in(&rule);
        let is_guarded = self.config.guards.iter().any(is_reason)
            || guard.as_ref().is_some_and(|it| self.has(it));
        let paste = match is_guarded {
            true => Vec::new(),
            false => self
                .as_rule(&correction.id, &rule)
                .into_iter()
                .chain(guard.and_then(|it| self.as_guard(it, &rule)))
                .collect(),
        };
        let (count, session_count) = (correction.occurrence_count, correction.session_count);
        Lesson { id: Some(correction.id.clone()), rule, count, session_count, paste }
    }

    fn has(&self, guard: &Guard) -> bool {
        let holds = |known: &Texts, wanted: &Texts| wanted.0.iter().all(|it| known.0.contains(it));
        let is_same = |known: &Guard| {
            holds(&known.command, &guard.command)
                && holds(&known.edit, &guard.edit)
                && known.conditions().is_empty()
        };
        self.config.guards.iter().any(is_same)
    }

    fn as_rule(&self, id: &str, rule: &str) -> Option<Paste> {
        if self.text.contains(&comparable(rule)) {
            return None;
        }
        let first_file = self.config.tier1.iter().find_map(|rule| match &rule.source {
            RuleSource::File(name) => Some(name.clone()),
            _ => None,
        });
        let (file, line) = match self.store {
            StoreKind::Sqlite => (
                None,
                format!(
                    "ghost-runtime rule add --text {} -- {}",
                    quoted(rule),
                    quoted(&printable(id))
                ),
            ),
            StoreKind::Yaml => {
                (Some(first_file.unwrap_or_else(|| "AGENTS.md".into())), format!("- {rule}"))
            }
        };
        Some(Paste { kind: "rule", file, line })
    }

    fn as_guard(&self, guard: Guard, reason: &str) -> Option<Paste> {
        if self.has(&guard) {
            return None;
        }
        let (file, line) = match self.store {
            // There the guards are one setting, which has to be given whole.
            StoreKind::Sqlite => {
                let all = [
                    self.config.guards.as_slice(),
                    &[Guard { reason: Some(reason.into()), ..guard }],
                ]
                .concat();
                (
                    None,
                    format!(
                        "ghost-runtime config set guards {}",
                        quoted(&printable_json(&json!(all)))
                    ),
                )
            }
            // A string in JSON is one in YAML too.
            StoreKind::Yaml => {
                let pattern = printable_json(&json!(guard)[guard.kind()]);
                (
                    Some(CONFIG_FILE.into()),
                    format!(
                        "- {{ {}: {pattern}, reason: {} }}",
                        guard.kind(),
                        printable_json(&json!(reason))
                    ),
                )
            }
        };
        Some(Paste { kind: "guard", file, line })
    }
}

/// A guard against the first thing in backticks that the rule speaks against, as in "never run `npm i`".
fn guard_in(rule: &str) -> Option<Guard> {
    let parts = Vec::from_iter(rule.split('`'));
    let with_negation = |[before, code]: &[&str; 2]| {
        let clause = before.rsplit(['.', ';', ',', ':']).next()?.to_lowercase();
        let last_words =
            Vec::from_iter(clause.split_whitespace().rev().take(WORDS_AFTER_NEGATION + 1));
        // "Never skip `make lint`" asks for the command.
        let is_turned =
            last_words.iter().any(|word| ["skip", "forget", "without", "omit"].contains(word));
        let is_edit = last_words.iter().any(|word| EDITING_WORDS.contains(word));
        let pattern = Texts(vec![code.trim().to_owned()]);
        let guard = if is_edit {
            Guard { edit: pattern, ..Guard::default() }
        } else {
            Guard { command: pattern, ..Guard::default() }
        };
        let is_command =
            || code.starts_with(|it: char| it.is_ascii_lowercase()) && !code.contains(['(', '=']);
        let is_against = last_words.iter().any(|word| NEGATIONS.contains(word)) && !is_turned;
        (is_against && (is_edit || is_command()) && guard.matcher().is_ok()).then_some(guard)
    };
    // The last part follows the last backtick, so it closes nothing.
    parts[..parts.len() - 1].as_chunks().0.iter().find_map(with_negation)
}

/// The same for a rule and for the sentence that someone made of it.
fn comparable(text: &str) -> String {
    one_line(&text.to_lowercase()).trim_end_matches('.').to_owned()
}

/// JSON leaves some characters as they are that a terminal would act on, or that YAML refuses.
fn printable_json(value: &serde_json::Value) -> String {
    let escape = |it: char| {
        let is_safe = it == ' '
            || (!printable(&it.to_string()).is_empty() && !matches!(it, '\u{fffe}' | '\u{ffff}'));
        if is_safe { it.to_string() } else { format!("\\u{:04x}", u32::from(it)) }
    };
    value.to_string().chars().map(escape).collect()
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
            assert_eq!(guard_in(rule).map(|it| it.subject()).unwrap_or_default(), wanted, "{rule}");
        }
    }
}
