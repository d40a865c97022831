//! Finds the rule files that the config does not name.

use std::collections::HashMap;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text::counted;
use ghost_runtime::project::rule_files::body;
use ghost_runtime::project::rule_files::scope::{Applies, FOLDER_FILES, OVERRIDE_FILE, PLACES};
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::rules::imports::{ImportedRule, Imports};
use ghost_runtime::settings::{Config, RuleSource};

use super::{Addition, Offer};

/// An entry for `tiers.import`, with the rules that it would add.
pub struct Source {
    pub entry: String,
    pub rules: Vec<ImportedRule>,
}

/// Each text that agents get already, with the scopes in which they do.
#[derive(Default)]
struct Covered {
    scopes: HashMap<String, Vec<Applies>>,
}

impl Covered {
    /// Returns whether the rule was not covered before.
    fn add(&mut self, body: &str, applies: &Applies) -> bool {
        let scopes = self.scopes.entry(body.to_owned()).or_default();
        let is_new = !scopes.contains(&Applies::Always) && !scopes.contains(applies);
        scopes.push(applies.clone());
        is_new && !body.is_empty()
    }
}

pub fn unimported(environment: &Environment, tree: &Tree<'_>, config: &Config) -> Vec<Source> {
    let mut covered = Covered::default();
    let current = Imports::read(tree, &config.import);
    for rule in &current.rules {
        covered.add(&rule.body, &rule.applies);
    }
    for rule in config.rules() {
        if let RuleSource::File(name) = &rule.source {
            let text = body::text_at(&environment.resolve(&tree.project.root, name));
            covered.add(&body::of(&text), &Applies::Always);
        }
    }

    let exceptions: Vec<_> =
        config.import.iter().filter(|entry| entry.starts_with('!')).cloned().collect();
    let mut sources = Vec::new();
    for entry in usual_entries(tree) {
        let mut entries = exceptions.clone();
        entries.push(entry.clone());
        let Imports { mut rules, problems, .. } = Imports::read(tree, &entries);
        rules.retain(|rule| covered.add(&rule.body, &rule.applies));
        // A file that cannot be understood is named once its entry is taken.
        let has_faulty_file = problems
            .iter()
            .any(|problem| problem.place.is_some() && !current.problems.contains(problem));
        if !rules.is_empty() || has_faulty_file {
            sources.push(Source { entry, rules });
        }
    }
    sources
}

/// An entry for each usual place that has a file. One that git ignores gets a glob, which does not
/// count as missing in a teammate's clone.
fn usual_entries(tree: &Tree<'_>) -> Vec<String> {
    let mut entries: Vec<_> = FOLDER_FILES.iter().map(|name| format!("**/{name}")).collect();
    // Where git ignores this one, it is one person's own.
    if tree.names().any(|name| name.ends_with(OVERRIDE_FILE)) {
        entries.push(format!("**/{OVERRIDE_FILE}"));
    }

    let hidden: Vec<_> = tree
        .names()
        .filter(|name| name.starts_with('.') || name.contains("/."))
        .map(|name| format!("/{name}/"))
        .collect();
    for (place, _) in PLACES {
        let between_slashes = format!("/{place}/");
        let deepest_start = hidden.iter().filter_map(|name| name.find(&between_slashes)).max();
        match deepest_start {
            Some(0) => entries.push(place.to_owned()),
            None if !tree.project.path(place).exists() => {}
            _ => entries.push(format!("**/{place}")),
        }
    }
    entries
}

impl Source {
    pub(super) fn offer(self) -> Offer {
        let mut lines_at_start = 0;
        let mut by_path = 0;
        let mut on_request = 0;
        for rule in &self.rules {
            match rule.applies {
                Applies::Always => lines_at_start += rule.body.lines().count(),
                Applies::ToPaths(_) => by_path += 1,
                Applies::OnRequest => on_request += 1,
            }
        }

        let mut parts = Vec::new();
        for (count, unit, when) in [
            (lines_at_start, "line", "at the start"),
            (by_path, "file", "by path"),
            (on_request, "file", "on request"),
        ] {
            if count > 0 {
                parts.push(format!("{} {when}", counted(count, unit)));
            }
        }
        let detail = parts.join(", ");
        Offer { title: self.entry.clone(), detail, addition: Addition::Import(self.entry) }
    }
}
