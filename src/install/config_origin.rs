//! Tells whose a `startup-config.yaml` is. The name is a common one, as with cloud-init.

use std::path::Path;

use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::settings::document::read_yaml;
use ghost_runtime::settings::{Gates, Parsed, Stop, StoreKind};

/// One of these stands in the opening comment of every config that any release has written.
const OPENINGS: [&str; 2] = [
    "# What coding agents must read and check in this project.",
    "# This project's rules, checks, settings, backlog and facts are in the database named below.",
];

/// Whether we wrote the file, however much it was edited since.
pub fn began_as_our_template(text: &str) -> bool {
    OPENINGS.iter().any(|opening| text.contains(opening))
}

/// Refuses to adopt a config that nothing shows to be meant for us.
pub fn require_meant_for_us(path: &Path, text: &str, parsed: &Parsed) -> Result<()> {
    let config = &parsed.config;
    let is_certain = config.rules().next().is_some()
        || config.gates != Gates::default()
        || config.stop != Stop::default()
        || began_as_our_template(text);
    if is_certain {
        return Ok(());
    }

    // Other programs have `checks` or a `store` too, so these only count against the unknown keys.
    let signs = config.checks.len()
        + config.cross_check.len()
        + config.rule_zero.len()
        + usize::from(parsed.store == StoreKind::Sqlite);
    let keys: Vec<String> =
        read_yaml(path, text, |document| Ok(document.keys().map(String::from).collect()))?;
    let is_understood = match keys.as_slice() {
        [] => ["", "{}", "---"].contains(&text.trim()),
        keys => keys.iter().any(|key| key != "database"),
    };
    if is_understood && parsed.warnings.len() <= signs {
        return Ok(());
    }

    let first = match parsed.warnings.first() {
        Some(warning) => format!(" ({})", warning.cause),
        None => String::new(),
    };
    Err(Problem::in_file(
        path,
        format!("this seems to be another program's file: it has no rules and sets no gate{first}"),
        "Nothing was changed. Rename or move it, then run this again. If it is meant for \
         ghost-setup, correct its keys.",
    ))
}

#[cfg(test)]
mod tests {
    use ghost_runtime::settings;

    use super::*;
    use crate::templates;

    #[test]
    fn a_config_is_adopted_only_when_something_shows_that_it_is_for_us() {
        let edited_template = format!("{}\ntypo: 1\n", OPENINGS[0]);
        for (text, is_adopted) in [
            ("#cloud-config\npackages: [nginx]\nruncmd: [ls]\n", false),
            ("#cloud-config\n", false),
            ("hostname: edge\nport: 80\nchecks: [{name: ping, command: reboot}]\n", false),
            ("database: app.db\n", false),
            ("checks: [{name: a, command: b, critcal: true}]\n", true),
            ("store: sqlite\ndatbase: mine.db\n", true),
            ("---\n", true),
            ("startup: {delay: 5}\n", false),
            ("paths: {logs: /var/log}\n", false),
            ("database: app.db\nport: 80\n", false),
            ("tiers: {tier1: [{name: a, source: a.md}]}\ntypo: 1\n", true),
            ("gates: {block_until_tier1: true, typo: 1}\n", true),
            ("gates: {block_until_tier1: false}\n", true),
            ("checks: [{name: a, command: b}]\n", true),
            ("store: sqlite\n", true),
            ("{}\n", true),
            (&edited_template, true),
        ] {
            let path = Path::new("startup-config.yaml");
            let judged = require_meant_for_us(path, text, &settings::parse(path, text).unwrap());
            assert_eq!(judged.is_ok(), is_adopted, "{text}");
        }
    }

    #[test]
    fn both_templates_are_recognised() {
        assert!(began_as_our_template(templates::CONFIG));
        assert!(began_as_our_template(templates::DATABASE_CONFIG));
    }
}
