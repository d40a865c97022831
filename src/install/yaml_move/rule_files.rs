//! Gives each rule whose text is in the database a file of its own.

use ghost_runtime::base::problem::Result;
use ghost_runtime::base::text::safe_name;
use ghost_runtime::settings::{Config, Rule, RuleSource, Tier};

use crate::install::Draft;
use crate::plan::{Stage, Target};
use crate::templates;

impl Draft<'_> {
    /// The rules that `config` loads, and then those among `stored` that are not in use. None is a text rule.
    pub(super) fn rules_as_files(&mut self, config: &Config, stored: &[Rule]) -> Result<Vec<Rule>> {
        let mut rules: Vec<_> =
            config.tier1.iter().map(|rule| ready_for_editing(rule, stored)).collect();
        rules.extend_from_slice(&config.tier2);
        for rule in stored {
            let is_in_use = rule.active && matches!(rule.tier, Tier::One | Tier::Two);
            if !is_in_use && !rule.source.is_built_in() {
                rules.push(Rule { active: false, ..rule.clone() });
            }
        }

        for rule in &mut rules {
            if let Some(text) = rule.source.text() {
                rule.source = RuleSource::File(self.write_rule(&rule.name, text)?);
            }
        }
        Ok(rules)
    }

    /// Returns the name of a file that holds `text`. No file that is there is changed.
    fn write_rule(&mut self, name: &str, text: &str) -> Result<String> {
        let mut starters = templates::under("rules").into_iter();
        let starter = starters.find(|(_, starter)| *starter == text).map(|(file, _)| file);
        // Some file systems take names that differ in case for one.
        let stem = safe_name(&name.to_lowercase(), "rule");
        let mut file = starter.map_or(format!("rules/{stem}.md"), str::to_owned);
        let mut number = 1;
        while !self.is_free_for_rule(&file, text)? {
            number += 1;
            file = format!("rules/{stem}-{number}.md");
        }

        // A starter is left unclaimed, so that it goes on record as one.
        if starter != Some(file.as_str()) {
            self.plan.claim(&file);
        }
        self.plan.put(
            Target::new(&file, "a rule from the database", Stage::Content),
            Some(text.into()),
        )?;
        Ok(file)
    }

    fn is_free_for_rule(&self, file: &str, text: &str) -> Result<bool> {
        match self.plan.read(file) {
            Ok(Some(present)) => Ok(present == text.as_bytes() && !self.plan.is_claimed(file)),
            Ok(None) => Ok(true),
            Err(_) if self.plan.project.path(file).exists() => Ok(false),
            Err(problem) => Err(problem),
        }
    }
}

/// The tier 1 text rules of one category are loaded as one `rule`, and so become one file. This takes out of
/// its text what only made sense while the text was generated from the `stored` rules.
fn ready_for_editing(rule: &Rule, stored: &[Rule]) -> Rule {
    let mut rule = rule.clone();
    let RuleSource::Text(text) = &mut rule.source else { return rule };
    let members: Vec<_> = stored.iter().filter(|member| is_part_of(member, text)).collect();

    if let [only] = members[..]
        && only.name == only.category
    {
        *text = only.written_content().to_owned();
        return rule;
    }

    // The count would be wrong after the first edit.
    *text = text.replacen(&format!("Count: {}\n", members.len()), "", 1);
    if members.len() > 1 {
        let descriptions: Vec<_> = members
            .iter()
            .filter(|member| !member.description.is_empty())
            .map(|member| format!("{}: {}", member.name, member.description))
            .collect();
        rule.description = descriptions.join("; ");
    }
    rule
}

fn is_part_of(member: &Rule, category_text: &str) -> bool {
    member.active
        && member.tier == Tier::One
        && member.source.text().is_some()
        && category_text.starts_with(&format!("# Rules: {}\n", member.category))
}
