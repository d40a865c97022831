//! Finds the rule files that the config does not name.

use std::collections::HashMap;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text::counted;
use ghost_runtime::project::rule_files::body;
use ghost_runtime::project::rule_files::scope::Applies;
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
    for entry in tree.usual_entries() {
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
