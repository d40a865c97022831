//! Compares a tool's name with a guard's pattern, across the ways in which agents spell one tool.

use super::words::matches_wildcard;

const SEPARATORS: [char; 3] = ['_', '-', ':'];

/// An MCP tool is `mcp__db__drop` to Claude Code and Codex, `mcp_db_drop` to Gemini and `db-drop` to
/// Copilot. Other tools are compared without regard to case or `_`, so `WebFetch` is also `web_fetch`.
pub fn matches(pattern: &str, name: &str) -> bool {
    let name = name.trim().to_lowercase();
    pattern.trim().to_lowercase().split('|').any(|alternative| matches_one(alternative, &name))
}

/// Both are in lower case.
fn matches_one(pattern: &str, name: &str) -> bool {
    // `mcp__db` stands for all of a server's tools.
    let is_server = pattern.starts_with("mcp__")
        && pattern.matches("__").count() == 1
        && !pattern.contains('*');
    let pattern = if is_server { &format!("{pattern}__*") } else { pattern };

    // Only this spelling shows where the server's name ends.
    if pattern.contains("__") && name.contains("__") {
        return matches_wildcard(pattern, name);
    }
    matches_wildcard(pattern, name) || matches_wildcard(&common_form(pattern), &common_form(name))
}

/// A name can match only if its [`searchable`] form holds one of these.
pub fn needed_texts(pattern: &str) -> Vec<String> {
    let mut texts = Vec::new();
    for alternative in pattern.to_lowercase().split('|') {
        let pieces = alternative.trim().trim_start_matches("mcp").split('*');
        texts.extend(pieces.map(without_separators).max_by_key(String::len));
    }
    texts
}

pub fn searchable(name: &str) -> String {
    without_separators(&common_form(&name.trim().to_lowercase()))
}

fn without_separators(name: &str) -> String {
    name.replace(SEPARATORS, "")
}

fn common_form(name: &str) -> String {
    let parts: Vec<&str> = name.split(SEPARATORS).filter(|part| !part.is_empty()).collect();
    if parts.first() == Some(&"mcp") {
        parts.join("_")
    } else if name.contains('-') {
        format!("mcp_{}", parts.join("_"))
    } else {
        parts.concat()
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn one_pattern_finds_a_tool_on_every_agent() {
        for name in ["mcp__db__drop_table", "mcp_db_drop_table", "db-drop_table"] {
            for pattern in [
                "mcp__db__drop*",
                "mcp__db",
                "mcp__*",
                "mcp__*__drop_table",
                "a|*drop*",
                "db-drop*",
            ] {
                assert!(matches(pattern, name), "{pattern} {name}");
            }
            assert!(!matches("mcp__db__drop", name) && !matches("mcp__d__*", name), "{name}");
        }
        assert!(matches("WebFetch", "web_fetch"));
        assert!(!matches("mcp__*", "web_fetch") && !matches("mcp__db__*", "mcp__db_admin__drop"));
    }
}
