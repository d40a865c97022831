//! The view of a database that hooks act on: what is active, with the tier 1 text rules grouped by category.

use std::collections::BTreeMap;

use super::database::Database;
use crate::base::problem::{Problem, Result};
use crate::settings::{Loaded, Rule, RuleSource, Tier, Timeout, UniqueNames, keys};

impl Database {
    pub fn load(&self) -> Result<Loaded> {
        let mut loaded = keys::load(&self.path, &self.settings()?).map_err(|problem| Problem {
            next_step: "Correct it with `ghost-runtime config set` or `config remove`.".to_owned(),
            ..problem
        })?;
        self.load_rules(&mut loaded)?;
        self.load_checks(&mut loaded)?;
        if let Err(too_new) = self.refuse_newer_schema() {
            loaded.warnings.push(too_new);
        }
        Ok(loaded)
    }

    fn load_rules(&self, Loaded { config, warnings }: &mut Loaded) -> Result<()> {
        let mut names = UniqueNames::default();
        let mut categories: BTreeMap<String, Vec<Rule>> = BTreeMap::new();
        // The categories stand together, where the first text rule stood.
        let mut categories_at = None;

        for rule in self.rules()?.into_iter().filter(|rule| rule.active) {
            match rule.tier {
                Tier::One if rule.source.text().is_some() => {
                    categories_at.get_or_insert(config.tier1.len());
                    categories.entry(rule.category.clone()).or_default().push(rule);
                }
                Tier::One => config.tier1.push(tier1_rule(&mut names, rule)),
                Tier::Two => config.tier2.push(tier2_rule(&mut names, rule)),
                Tier::Invalid(_) => warnings.push(Problem::in_file(
                    &self.path,
                    format!("rule `{}` is ignored, because its `tier` is not 1 (every session) or 2 (on demand)", rule.name),
                    "Correct it with `ghost-runtime rule set NAME --tier 1`.",
                )),
            }
        }

        if let Some(at) = categories_at {
            let grouped = categories
                .into_iter()
                .map(|(name, members)| category_rule(&mut names, &name, members));
            config.tier1.splice(at..at, grouped);
        }
        Ok(())
    }

    fn load_checks(&self, Loaded { config, warnings }: &mut Loaded) -> Result<()> {
        for check in self.checks()?.into_iter().filter(|check| check.active) {
            if let Some(Err(fault)) = check.timeout.as_ref().map(Timeout::duration) {
                let cause = format!("check `{}`: {fault}, so the default applies", check.name);
                warnings.push(Problem::in_file(&self.path, cause, Timeout::FORMS));
            }
            config.checks.push(check);
        }
        Ok(())
    }
}

/// The fields that have no effect are left at their defaults, so that the same rule in YAML is equal to it.
fn tier1_rule(names: &mut UniqueNames, rule: Rule) -> Rule {
    Rule { description: rule.description, ..Rule::new(names.claim(&rule.name), rule.source) }
}

fn tier2_rule(names: &mut UniqueNames, rule: Rule) -> Rule {
    let description = if rule.description.is_empty() && rule.source.text().is_some() {
        format!("Tier 2: {}", rule.category)
    } else {
        rule.description
    };
    Rule {
        tier: Tier::Two,
        description,
        triggers: rule.triggers,
        paths: rule.paths,
        ..Rule::new(names.claim(&rule.name), rule.source)
    }
}

/// The one rule as which the `members` of a category are read.
fn category_rule(names: &mut UniqueNames, category: &str, mut members: Vec<Rule>) -> Rule {
    members.sort_by(|one, other| one.name.cmp(&other.name));
    let mut text = format!("# Rules: {category}\nCount: {}\n", members.len());
    for member in &members {
        text += &format!("\n## {}\n{}\n", member.name, member.written_content().trim_end());
    }

    let description = match members.as_slice() {
        [only] => only.description.clone(),
        _ => String::new(),
    };
    Rule { description, ..Rule::new(names.claim(category), RuleSource::Text(text)) }
}
