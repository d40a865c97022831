//! Edits a Python harness's YAML config, so that it keeps its meaning without the scripts.

use ghost_runtime::base::problem::Result;
use ghost_runtime::config::{Config, RuleSource, settings};
use ghost_runtime::project::CONFIG_FILE;

use crate::edit::{Document, Step, keys, yaml};
use crate::import::{Harness, KEYS_WITH_OWN_TEXT};
use crate::install::templates;
use crate::plan::{Plan, Stage, Target};

/// The wizard named this generator and never wrote it.
const BACKLOG_GENERATOR: &str = "scripts/gen_backlog.sh";

pub fn carry_over_config(harness: &Harness, plan: &mut Plan, config: &Config) -> Result<()> {
    let lacks_generator = !plan.project.path(BACKLOG_GENERATOR).exists();
    let is_broken = |source: &RuleSource| {
        lacks_generator && *source == RuleSource::Generated(BACKLOG_GENERATOR.to_owned())
    };
    let broken_backlog = config.tier1.iter().position(|rule| is_broken(&rule.source));
    plan.edit(
        Target::new(CONFIG_FILE, "keeps its meaning without the scripts", Stage::Config),
        |document| {
            let written = yaml::value(document)?;
            let is_written = |key: &str| yaml::get(&written, &keys(key.split('.'))).is_some();
            let mut changes = harness.settings_to_write(&settings::flatten(config), is_written);
            for key in KEYS_WITH_OWN_TEXT.into_iter().filter(|key| is_written(key)) {
                if changes.remove(key).is_some() {
                    // The loader passes over keys that start so.
                    yaml::prefix_key(document, &keys(key.split('.')), "x-unused-")?;
                }
            }
            yaml::set_all(document, &changes)?;
            if let Some(index) = broken_backlog {
                let field = |key| {
                    [Step::Key("tiers"), Step::Key("tier1"), Step::Index(index), Step::Key(key)]
                };
                yaml::set(document, &field("type"), &"backlog".into())?;
                yaml::remove(document, &field("source"))?;
            }
            point_to_schema(document);
            Ok(())
        },
    )
}

/// A config that is JSON stays JSON, and so gets no comment.
fn point_to_schema(document: &mut Document) {
    let line = templates::CONFIG.lines().next().unwrap_or_default();
    if !document.text.contains("yaml-language-server")
        && !document.text.trim_start().starts_with('{')
    {
        document.text.insert_str(0, &[line, document.newline()].concat());
    }
}
