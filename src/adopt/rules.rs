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
struct Covered(HashMap<String, Vec<Applies>>);

impl Covered {
    /// Returns whether the rule was not covered before.
    fn add(&mut self, body: &str, applies: &Applies) -> bool {
        let scopes = self.0.entry(body.to_owned()).or_default();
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
    let exceptions = config.import.iter().filter(|entry| entry.starts_with('!'));
    let source = |entry: String| {
        let entries = Vec::from_iter(exceptions.clone().cloned().chain([entry.clone()]));
        let Imports { mut rules, problems, .. } = Imports::read(tree, &entries);
        rules.retain(|rule| covered.add(&rule.body, &rule.applies));
        // A file that cannot be understood is named once its entry is taken.
        let has_faulty_file =
            problems.iter().any(|it| it.place.is_some() && !current.problems.contains(it));
        (!rules.is_empty() || has_faulty_file).then_some(Source { entry, rules })
    };
    usual_entries(tree).into_iter().filter_map(source).collect()
}

/// An entry for each usual place that has a file. One that git ignores gets a glob, which does not
/// count as missing in a teammate's clone.
fn usual_entries(tree: &Tree<'_>) -> Vec<String> {
    let hidden = Vec::from_iter(tree.names().filter(|it| it.starts_with('.') || it.contains("/.")));
    let hidden = Vec::from_iter(hidden.into_iter().map(|name| format!("/{name}/")));
    let entry = |place: &str| {
        let step = format!("/{place}/");
        match hidden.iter().filter_map(|name| name.find(&step)).max() {
            Some(0) => Some(place.to_owned()),
            None if !tree.project.path(place).exists() => None,
            _ => Some(format!("**/{place}")),
        }
    };
    // Where git ignores this one, it is one person's own.
    let shared_override =
        tree.names().any(|it| it.ends_with(OVERRIDE_FILE)).then_some(OVERRIDE_FILE);
    let at_any_depth =
        FOLDER_FILES.into_iter().chain(shared_override).map(|name| format!("**/{name}"));
    at_any_depth.chain(PLACES.iter().filter_map(|(place, _)| entry(place))).collect()
}

impl Source {
    pub(super) fn offer(self) -> Offer {
        let with = |is_wanted: fn(&Applies) -> bool| {
            self.rules.iter().filter(move |it| is_wanted(&it.applies))
        };
        let lines = with(|it| *it == Applies::Always).map(|it| it.body.lines().count()).sum();
        let scoped = with(|it| matches!(it, Applies::ToPaths(_))).count();
        let on_request = with(|it| *it == Applies::OnRequest).count();
        let parts = [
            (lines > 0).then(|| format!("{} at the start", counted(lines, "line"))),
            (scoped > 0).then(|| format!("{} by path", counted(scoped, "file"))),
            (on_request > 0).then(|| format!("{} on request", counted(on_request, "file"))),
        ];
        let detail = Vec::from_iter(parts.into_iter().flatten()).join(", ");
        Offer { title: self.entry.clone(), detail, addition: Addition::Import(self.entry) }
    }
}
