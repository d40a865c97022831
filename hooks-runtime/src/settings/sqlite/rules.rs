//! The `rules` table.

use std::mem;

use rusqlite::params;

use super::database::Database;
use super::row::{Row, json_list};
use crate::base::problem::Result;
use crate::settings::{Rule, RuleSource, Tier, UnusedColumns};

impl Database {
    /// All rules, including the two built-in ones. The infrastructure report and the backlog are
    /// part of tier 1 without having a row, as they were in the Python harness. A row of the same
    /// type replaces the built-in rule, even if the row is disabled.
    pub fn rules(&self) -> Result<Vec<Rule>> {
        let mut rules = self.all("rules", rule_in)?;
        if let Some(report) = implied_rule(&rules, "infra-report", RuleSource::Checks) {
            rules.insert(0, report);
        }
        if let Some(backlog) = implied_rule(&rules, "backlog", RuleSource::Backlog) {
            rules.push(backlog);
        }
        Ok(rules)
    }

    pub fn rule(&self, name: &str) -> Result<Rule> {
        let found = self.rules()?.into_iter().find(|rule| rule.name == name);
        found.ok_or_else(|| self.no_such("rule", name))
    }

    /// Adds the rule, or replaces the one of that name.
    pub fn put_rule(&self, rule: &Rule) -> Result<()> {
        let values = params![
            rule.name,
            rule.written_content(),
            rule.category,
            rule.tier.number(),
            json_list(&rule.triggers),
            rule.active,
            rule.description,
            rule.source.type_name(),
            rule.written_source(),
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
    pub fn remove_rule(&self, name: &str) -> Result<Rule> {
        let rule = Rule { active: false, ..self.rule(name)? };
        if rule.source.is_built_in() {
            self.put_rule(&rule)?;
        } else {
            self.execute("DELETE FROM rules WHERE name = ?1", [name])?;
        }
        Ok(rule)
    }
}

/// The built-in rule with this `source`, under a name that is free, unless one of `rules` replaces it.
fn implied_rule(rules: &[Rule], usual_name: &str, source: RuleSource) -> Option<Rule> {
    if rules.iter().any(|rule| rule.source == source) {
        return None;
    }
    let mut name = usual_name.to_owned();
    let mut number = 1;
    while rules.iter().any(|rule| rule.name == name) {
        number += 1;
        name = format!("{usual_name}-{number}");
    }
    Some(Rule::new(name, source))
}

fn rule_in(row: &Row) -> Rule {
    // The type takes the column that it uses, and the rest stays unused.
    let mut unused = UnusedColumns {
        source: row.text_or_empty("source"),
        content: row.text_or_empty("content"),
    };
    let source = match row.text("type").as_deref() {
        Some("file") => RuleSource::File(mem::take(&mut unused.source)),
        Some("generated") => RuleSource::Generated(mem::take(&mut unused.source)),
        Some("checks") => RuleSource::Checks,
        Some("backlog") => RuleSource::Backlog,
        _ => RuleSource::Text(mem::take(&mut unused.content)),
    };
    Rule {
        name: row.text_or_empty("name"),
        tier: tier_in(row),
        source,
        category: row.filled("category").unwrap_or_else(|| Rule::DEFAULT_CATEGORY.to_owned()),
        description: row.text_or_empty("description"),
        triggers: triggers_in(row),
        paths: row.list("paths"),
        active: row.flag("active").unwrap_or(true),
        unused,
    }
}

fn tier_in(row: &Row) -> Tier {
    match row.number("tier") {
        Some(number) => Tier::from_number(number),
        None if row.text("tier").is_none() => Tier::One,
        None => Tier::Invalid(0),
    }
}

/// A value that was typed as plain text, and not as a list, holds triggers with commas between them.
fn triggers_in(row: &Row) -> Vec<String> {
    let triggers = row.list("triggers");
    if let [typed] = triggers.as_slice()
        && row.text("triggers").as_ref() == Some(typed)
    {
        return typed
            .split(',')
            .map(str::trim)
            .filter(|word| !word.is_empty())
            .map(String::from)
            .collect();
    }
    triggers
}
