//! Gives each rule whose text is in the database a file of its own.

use ghost_runtime::base::problem::Result;
use ghost_runtime::base::text::safe_name;
use ghost_runtime::settings::store::{Contents, RuleKind, StoredRule};
use ghost_runtime::settings::{Config, RuleSource};

use crate::install::Draft;
use crate::plan::{Stage, Target};
use crate::templates;

impl Draft<'_> {
    /// The rules that `config` loads, and then those among `stored` that are not in use. None is a text rule.
    pub(super) fn rules_as_files(
        &mut self,
        config: &Config,
        stored: &[StoredRule],
    ) -> Result<Vec<StoredRule>> {
        let mut rules = Contents::of_config(config).rules;
        for (rule, loaded) in rules.iter_mut().zip(&config.tier1) {
            if let RuleSource::Text(text) = &loaded.source {
                take_over_category(rule, text, stored);
            }
        }
        let is_in_use = |it: &StoredRule| it.active && [1, 2].contains(&it.tier);
        let is_unused = |it: &&StoredRule| !is_in_use(it) && !it.kind.is_built_in();
        rules.extend(
            stored.iter().filter(is_unused).map(|it| StoredRule { active: false, ..it.clone() }),
        );
        for rule in rules.iter_mut().filter(|rule| rule.kind == RuleKind::Text) {
            (rule.source, rule.kind) =
                (self.write_rule(&rule.name, &rule.content)?, RuleKind::File);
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
        for number in 2.. {
            let is_free = match self.plan.read(&file) {
                Ok(Some(present)) => present == text.as_bytes() && !self.plan.is_claimed(&file),
                Ok(None) => true,
                Err(_) if self.plan.project.path(&file).exists() => false,
                Err(problem) => return Err(problem),
            };
            if is_free {
                break;
            }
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
}

/// The tier 1 text rules of one category are read as one `text`, and so become one file.
fn take_over_category(rule: &mut StoredRule, text: &str, stored: &[StoredRule]) {
    let is_member = |it: &&StoredRule| {
        it.active
            && it.tier == 1
            && it.kind == RuleKind::Text
            && text.starts_with(&format!("# Rules: {}\n", it.category))
    };
    match Vec::from_iter(stored.iter().filter(is_member)).as_slice() {
        [only] if only.name == only.category => rule.content.clone_from(&only.content),
        members => {
            // The count would be wrong after the first edit.
            rule.content = text.replacen(&format!("Count: {}\n", members.len()), "", 1);
            let described = members.iter().filter(|it| !it.description.is_empty());
            let descriptions =
                Vec::from_iter(described.map(|it| format!("{}: {}", it.name, it.description)));
            if members.len() > 1 {
                rule.description = descriptions.join("; ");
            }
        }
    }
}
