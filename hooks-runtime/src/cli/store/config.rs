//! `ghost-runtime config`.

use super::{Format, Opened};
use crate::base::output;
use crate::base::problem::Result;
use crate::project::CONFIG_FILE;
use crate::settings::keys::{self, Settings};

/// List settings and, on the SQLite store, change them
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime config list
  ghost-runtime config set stop.max_retries 3")]
pub struct ConfigCommand {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List every setting in effect, defaults included (the default)
    #[command(after_help = "Example:\n  ghost-runtime config list --json")]
    List,
    /// Print one setting as JSON
    #[command(after_help = "Example:\n  ghost-runtime config get stop.max_retries")]
    Get {
        /// As `config list` shows it
        key: String,
    },
    /// Add or change a setting
    #[command(after_help = r#"Examples:
  ghost-runtime config set gates.prompt_health_warnings '[30, 50]'
  ghost-runtime config set proofs '[{"name": "tests", "command": "go test ./..."}]'
  ghost-runtime config set guards '[{"command": "git push --force|-f"}]'
  ghost-runtime config set cross_check.expected_counts.docs '{"command": "ls docs | wc -l", "expected": 9}'"#)]
    Set {
        /// A dotted key, as `config list` shows it
        key: String,
        /// JSON, a YAML list or map, or plain text
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Put a setting back to its default
    #[command(alias = "unset")]
    #[command(after_help = "Example:\n  ghost-runtime config remove stop.max_retries")]
    Remove {
        /// As `config list` shows it
        key: String,
    },
}

impl ConfigCommand {
    pub(super) fn run(self, opened: &Opened) -> Result<()> {
        match self.action.unwrap_or(Action::List) {
            Action::List if self.format.json => output::json(&in_effect(opened)?),
            Action::List => {
                let settings: Vec<_> = in_effect(opened)?.into_iter().collect();
                self.format
                    .list(&settings, "settings", |(key, value)| [key.clone(), value.to_string()]);
                opened.name_the_file_to_edit();
            }
            Action::Get { key } => {
                let file =
                    opened.store.editable().unwrap_or_else(|_| opened.project.path(CONFIG_FILE));
                let value = keys::get(in_effect(opened)?, &key);
                output::line(value.ok_or_else(|| keys::unknown(&file, &key))?);
            }
            Action::Set { key, value } => opened.edit(|database| {
                database.set_setting(&key, keys::parse_value(&value))?;
                Ok(format!("Set `{key}`."))
            })?,
            Action::Remove { key } => opened.edit(|database| {
                database.remove_setting(&key)?;
                Ok(format!("Removed `{key}`."))
            })?,
        }
        Ok(())
    }
}

fn in_effect(opened: &Opened) -> Result<Settings> {
    let loaded = opened.store.load()?;
    output::warnings(&loaded.warnings);
    Ok(keys::flatten(&loaded.config))
}
