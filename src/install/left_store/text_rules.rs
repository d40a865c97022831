//! Reads back the rules whose text a move to YAML put into files.

use ghost_runtime::settings::store::{RuleKind, StoredRule};

const CATEGORY_HEADING: &str = "# Rules: ";
const TIER_2_DESCRIPTION: &str = "Tier 2: ";

/// The rows that the YAML store's `rule` stands for in a database, given the `text` of its file.
/// `is_rule` tells a rule's heading from a heading in a rule's text.
pub fn as_rows(
    rule: StoredRule,
    text: &str,
    database: &[StoredRule],
    is_rule: impl Fn(&str) -> bool,
) -> Vec<StoredRule> {
    let members = members_of_category(&rule, text, database, is_rule);
    if !members.is_empty() {
        return members;
    }
    let namesake = database.iter().find(|row| row.name == rule.name && row.kind == RuleKind::Text);
    let Some(namesake) = namesake else { return vec![rule] };
    let mut row = as_text(&rule, text);
    if let Some(category) = rule.description.strip_prefix(TIER_2_DESCRIPTION)
        && namesake.description.is_empty()
    {
        row.category = category.to_owned();
        row.description.clear();
    } else if rule.tier == 1 || namesake.category == rule.name {
        row.category = rule.name;
    }
    vec![row]
}

/// The tier 1 text rules of one category share a file, with a heading for each.
fn members_of_category(
    rule: &StoredRule,
    text: &str,
    database: &[StoredRule],
    is_rule: impl Fn(&str) -> bool,
) -> Vec<StoredRule> {
    let mut lines = text.lines();
    let Some(category) = lines.next().and_then(|line| line.strip_prefix(CATEGORY_HEADING)) else {
        return Vec::new();
    };
    let mut members: Vec<StoredRule> = Vec::new();
    for line in lines {
        if let Some(name) = line.strip_prefix("## ").filter(|name| is_rule(name)) {
            let category = category.to_owned();
            members.push(StoredRule { name: name.to_owned(), category, ..as_text(rule, "") });
        } else if let Some(member) = members.last_mut() {
            member.content.extend([line, "\n"]);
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
fn own_description(member: &StoredRule, database: &[StoredRule]) -> String {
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

fn as_text(rule: &StoredRule, text: &str) -> StoredRule {
    StoredRule {
        kind: RuleKind::Text,
        source: String::new(),
        content: text.to_owned(),
        ..rule.clone()
    }
}
