//! Tells whose a `startup-config.yaml` is. The name is a common one, as with cloud-init.

use std::path::Path;

use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::config::document::read_yaml;
use ghost_runtime::config::{Config, Parsed};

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
    let Config { gates, stop, .. } = Config::default();
    let config = &parsed.config;
    let has_our_settings =
        config.rules().next().is_some() || config.gates != gates || config.stop != stop;
    // `paths` is accepted without effect, and so would let any file pass that has only that key.
    let keys = read_yaml(path, text, |it| Ok(it.keys().filter(|key| *key != "paths").count()))?;
    let is_understood =
        parsed.warnings.is_empty() && (keys > 0 || ["", "{}"].contains(&text.trim()));
    if has_our_settings || is_understood || began_as_our_template(text) {
        return Ok(());
    }
    Err(Problem::in_file(
        path,
        "this seems to be another program's file: it has no rules and sets no gate",
        "Nothing was changed. Rename or move it, then run this again. If it is meant for \
         ghost-setup, correct its keys.",
    ))
}

#[cfg(test)]
mod tests {
    use ghost_runtime::config;

    use super::*;
    use crate::install::templates;

    #[test]
    fn a_config_is_adopted_only_when_something_shows_that_it_is_for_us() {
        let edited_template = format!("{}\ntypo: 1\n", OPENINGS[0]);
        for (text, is_adopted) in [
            ("#cloud-config\npackages: [nginx]\nruncmd: [ls]\n", false),
            ("#cloud-config\n", false),
            ("hostname: edge\nchecks: [{name: ping, command: reboot}]\n", false),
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
            let judged = require_meant_for_us(path, text, &config::parse(path, text).unwrap());
            assert_eq!(judged.is_ok(), is_adopted, "{text}");
        }
    }

    #[test]
    fn both_templates_are_recognised() {
        assert!(
            [templates::CONFIG, templates::DATABASE_CONFIG].into_iter().all(began_as_our_template)
        );
    }
}
