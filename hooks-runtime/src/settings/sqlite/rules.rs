//! The `rules` table, and how its rows become the two tiers.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use rusqlite::params;

use super::database::{Database, Row, json_list};
use crate::base::problem::{Problem, Result};
use crate::settings::Loaded;
use crate::settings::contents::{RuleKind, StoredRule};
use crate::settings::model::{Rule, RuleSource, TriggeredRule};
use crate::settings::resolve::UniqueNames;

impl Database {
    /// All rules, including the two built-in ones. The infrastructure report and the backlog are
    /// part of tier 1 without having a row, as they were in the Python harness. A row of the same
    /// type replaces the built-in rule, even if the row is disabled.
    pub fn rules(&self) -> Result<Vec<StoredRule>> {
        let mut rules = self.all("rules", stored_rule)?;
        let names: HashSet<_> = rules.iter().map(|rule| rule.name.as_str()).collect();
        let implied = |kind, name: &str| {
            let numbered = (2..).map(|number| format!("{name}-{number}"));
            let free =
                [name.to_owned()].into_iter().chain(numbered).find(|it| !names.contains(&**it));
            let name = free.filter(|_| !rules.iter().any(|rule| rule.kind == kind))?;
            Some(StoredRule::new(&name, kind))
        };
        let report = implied(RuleKind::Checks, "infra-report");
        let backlog = implied(RuleKind::Backlog, "backlog");
        rules.splice(0..0, report);
        rules.extend(backlog);
        Ok(rules)
    }

    pub fn rule(&self, name: &str) -> Result<StoredRule> {
        let found = self.rules()?.into_iter().find(|rule| rule.name == name);
        found.ok_or_else(|| self.no_such("rule", name))
    }

    /// Adds the rule, or replaces the one of that name.
    pub fn put_rule(&self, rule: &StoredRule) -> Result<()> {
        let values = params![
            rule.name,
            rule.content,
            rule.category,
            rule.tier,
            json_list(&rule.triggers),
            rule.active,
            rule.description,
            rule.kind.name(),
            rule.source,
            json_list(&rule.paths),
        ];
        let update = "UPDATE rules SET content = ?2, category = ?3, tier = ?4, triggers = ?5, \
            active = ?6, description = ?7, type = ?8, source = ?9, paths = ?10, \
            updated_at = CURRENT_TIMESTAMP WHERE name = ?1";
        let insert = "INSERT INTO rules (name, content, category, tier, triggers, active, \
            description, type, source, paths) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)";
        if self.execute(update, values)? == 0 {
            self.execute(insert, values)?;
        }
        Ok(())
    }

    /// Removes a rule and returns it. A built-in rule is disabled instead, since it would come back
    /// if it had no row.
    pub fn remove_rule(&self, name: &str) -> Result<StoredRule> {
        let rule = StoredRule { active: false, ..self.rule(name)? };
        if rule.kind.is_built_in() {
            self.put_rule(&rule)?;
        } else {
            self.execute("DELETE FROM rules WHERE name = ?1", [name])?;
        }
        Ok(rule)
    }

    pub(super) fn load_rules(&self, loaded: &mut Loaded) -> Result<()> {
        let mut names = UniqueNames::default();
        let mut categories: BTreeMap<String, Vec<StoredRule>> = BTreeMap::new();
        let mut categories_at = None;
        let Loaded { config, warnings } = loaded;
        for stored in self.rules()?.into_iter().filter(|rule| rule.active) {
            let mut named = || Rule { name: names.claim(&stored.name), ..stored.rule() };
            match (stored.tier, stored.kind) {
                (1, RuleKind::Text) => {
                    categories_at.get_or_insert(config.tier1.len());
                    categories.entry(stored.category.clone()).or_default().push(stored);
                }
                (1, _) => config.tier1.push(named()),
                (2, _) => {
                    let mut rule = named();
                    if rule.description.is_empty() && stored.kind == RuleKind::Text {
                        rule.description = format!("Tier 2: {}", stored.category);
                    }
                    let StoredRule { triggers, paths, .. } = stored;
                    config.tier2.push(TriggeredRule { rule, triggers, paths });
                }
                _ => warnings.push(Problem::in_file(
                    &self.path,
                    format!("rule `{}` is ignored, as its tier is not 1 or 2", stored.name),
                    "Correct it with `ghost-runtime rule set NAME --tier 1`.",
                )),
            }
        }
        let files =
            categories.into_iter().map(|(name, rules)| category_file(&mut names, &name, rules));
        let at = categories_at.unwrap_or_default();
        config.tier1.splice(at..at, files);
        Ok(())
    }
}

fn category_file(names: &mut UniqueNames, category: &str, mut rules: Vec<StoredRule>) -> Rule {
    rules.sort_by(|a, b| a.name.cmp(&b.name));
    let mut text = format!("# Rules: {category}\nCount: {}\n", rules.len());
    for rule in &rules {
        let _ = write!(text, "\n## {}\n{}\n", rule.name, rule.content.trim_end());
    }
    let description = match rules.as_slice() {
        [only] => only.description.clone(),
        _ => String::new(),
    };
    Rule { name: names.claim(category), description, source: RuleSource::Text(text) }
}

fn stored_rule(row: &Row) -> StoredRule {
    let kind = row.text_or_empty("type");
    let kind = RuleKind::ALL.into_iter().find(|known| known.name() == kind);
    let mut triggers = row.list("triggers");
    if let [typed] = triggers.as_slice()
        && row.text("triggers").as_ref() == Some(typed)
    {
        let words = typed.split(',').map(str::trim).filter(|word| !word.is_empty());
        triggers = words.map(String::from).collect();
    }
    StoredRule {
        name: row.text_or_empty("name"),
        tier: row.text("tier").map_or(1, |_| row.number("tier").unwrap_or(0)),
        kind: kind.unwrap_or(RuleKind::Text),
        category: row.filled("category").unwrap_or_else(|| StoredRule::DEFAULT_CATEGORY.into()),
        description: row.text_or_empty("description"),
        source: row.text_or_empty("source"),
        content: row.text_or_empty("content"),
        triggers,
        paths: row.list("paths"),
        active: row.flag("active").unwrap_or(true),
    }
}
