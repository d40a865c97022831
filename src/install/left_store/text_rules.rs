//! Reads back the rules whose text a move to YAML put into files.

use ghost_runtime::settings::{Rule, RuleSource, Tier};

const CATEGORY_HEADING: &str = "# Rules: ";
const TIER_2_DESCRIPTION: &str = "Tier 2: ";

/// The rows that the YAML store's `rule` stands for in a database, given the `text` of its file.
/// `is_rule` tells a rule's heading from a heading in a rule's text.
pub fn as_rows(
    rule: &Rule,
    text: &str,
    database: &[Rule],
    is_rule: impl Fn(&str) -> bool,
) -> Vec<Rule> {
    let members = members_of_category(rule, text, database, is_rule);
    if !members.is_empty() {
        return members;
    }

    let namesake = database.iter().find(|row| row.name == rule.name && row.source.text().is_some());
    let Some(namesake) = namesake else { return vec![rule.clone()] };
    let mut row = Rule { source: RuleSource::Text(text.to_owned()), ..rule.clone() };
    if let Some(category) = rule.description.strip_prefix(TIER_2_DESCRIPTION)
        && namesake.description.is_empty()
    {
        row.category = category.to_owned();
        row.description.clear();
    } else if rule.tier == Tier::One || namesake.category == rule.name {
        row.category.clone_from(&rule.name);
    }
    vec![row]
}

/// The tier 1 text rules of one category share a file, with a heading for each.
fn members_of_category(
    rule: &Rule,
    text: &str,
    database: &[Rule],
    is_rule: impl Fn(&str) -> bool,
) -> Vec<Rule> {
    let mut lines = text.lines();
    let Some(category) = lines.next().and_then(|line| line.strip_prefix(CATEGORY_HEADING)) else {
        return Vec::new();
    };

    let mut members: Vec<Rule> = Vec::new();
    for line in lines {
        if let Some(name) = line.strip_prefix("## ").filter(|name| is_rule(name)) {
            members.push(Rule {
                name: name.to_owned(),
                category: category.to_owned(),
                source: RuleSource::Text(String::new()),
                ..rule.clone()
            });
        } else if let Some(Rule { source: RuleSource::Text(text), .. }) = members.last_mut() {
            text.push_str(line);
            text.push('\n');
        }
    }

    if members.len() > 1 {
        for member in &mut members {
            member.description = own_description(member, database);
        }
    }
    members
}

/// The file's description lists those of its members, each after its name.
fn own_description(member: &Rule, database: &[Rule]) -> String {
    let Some((_, rest)) = member.description.split_once(&format!("{}: ", member.name)) else {
        return String::new();
    };
    let first = rest.split("; ").next().unwrap_or(rest);
    // The row's description may hold the separator itself.
    match database.iter().find(|row| row.name == member.name) {
        Some(row) if row.description.starts_with(first) && rest.starts_with(&row.description) => {
            row.description.clone()
        }
        _ => first.to_owned(),
    }
}
