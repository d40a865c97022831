//! The options by which a search program chooses its files, such as `--exclude`. They are tried on one
//! file or folder at a time, on the way down.

use super::Entry;
use crate::patterns::wildcards::{Options, Pattern};

#[derive(Debug)]
pub(super) struct Rule {
    pattern: Pattern,
    /// It is tried on the whole path, and not on the last name in it.
    is_anchored: bool,
    target: Target,
    effect: Effect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Files,
    Folders,
    Both,
}

/// What a search does with a file or folder that a rule matches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Include,
    Exclude,
}

impl Rule {
    /// `glob` is read as a line of `.gitignore` is. It is `None` if that is not valid.
    pub fn new(glob: &str, effect: Effect, options: Options) -> Option<Self> {
        let target = if glob.ends_with('/') { Target::Folders } else { Target::Both };
        let glob = glob.trim_end_matches('/');
        let pattern = Pattern::new(glob.strip_prefix('/').unwrap_or(glob), options).ok()?;
        Some(Self { pattern, is_anchored: glob.contains('/'), target, effect })
    }

    pub fn only_for(self, target: Target) -> Self {
        Self { target, ..self }
    }

    fn matches(&self, entry: &Entry<'_>) -> bool {
        let wrong_target = if entry.is_folder { Target::Files } else { Target::Folders };
        let path = entry.relative;
        let name = path.rsplit('/').next().unwrap_or(path);
        self.target != wrong_target
            && self.pattern.matches(if self.is_anchored { path } else { name })
    }
}

/// The effect of the last of `rules` that matches.
pub(super) fn effect_on(entry: &Entry<'_>, rules: &[Rule]) -> Option<Effect> {
    rules.iter().rfind(|rule| rule.matches(entry)).map(|rule| rule.effect)
}

#[cfg(test)]
mod tests {
    use super::Effect::{Exclude, Include};
    use super::*;

    #[test]
    fn the_last_rule_that_matches_decides() {
        let mut rules = Vec::new();
        for (glob, effect) in [
            (".env*", Exclude),
            (".env.example", Include),
            ("/out", Exclude),
            ("logs/", Exclude),
            ("a/**/b", Exclude),
        ] {
            rules.push(Rule::new(glob, effect, Options::default()).unwrap());
        }

        for (path, is_folder, wanted) in [
            ("web/.env", false, Some(Exclude)),
            (".env.example", false, Some(Include)),
            ("out", true, Some(Exclude)),
            ("web/out", true, None),
            ("web/logs", true, Some(Exclude)),
            ("logs", false, None),
            ("a/x/y/b", false, Some(Exclude)),
        ] {
            let entry = Entry { path, relative: path, is_folder, by_ignore_files: None };
            assert_eq!(effect_on(&entry, &rules), wanted, "{path}");
        }
    }
}
