//! `ghost-runtime check`.

use serde::Serialize;

use super::{Format, Opened, Switch, already_exists, not_blank};
use crate::base::problem::Result;
use crate::checks::Validator;

use crate::settings::{Check, CheckKind, Timeout};

/// List the startup checks and, on the SQLite store, add, change and remove them
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime check add node --command 'node --version' --validator 'regex:^v2'
  ghost-runtime check set node --optional")]
pub struct CheckCommand {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List the checks (the default)
    #[command(after_help = "Example:\n  ghost-runtime check list --json")]
    List,
    /// Add a check
    #[command(after_help = "Example:\n  ghost-runtime check add docker --command 'docker info'")]
    #[command(mut_arg("command", |command| command.required(true)))]
    Add {
        /// What to call it
        #[arg(value_parser = not_blank)]
        name: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change a check; options that you leave out keep their values
    #[command(after_help = "Example:\n  ghost-runtime check set docker --disable")]
    Set {
        /// As `check list` shows it
        name: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Remove a check
    #[command(after_help = "Example:\n  ghost-runtime check remove docker")]
    Remove {
        /// As `check list` shows it
        name: String,
    },
}

#[derive(Debug, clap::Args)]
struct Fields {
    /// A shell command
    #[arg(long, value_parser = not_blank)]
    command: Option<String>,
    /// empty_output, not_empty, contains:T, equals:T, regex:P or min:N; with none, or '', the exit
    /// code decides
    #[arg(long, value_name = "SPEC", value_parser = valid_spec)]
    validator: Option<String>,
    /// The message to show when the check fails
    #[arg(long, value_name = "TEXT")]
    fail_message: Option<String>,
    /// The folder to run in, relative to the project's root; '' for the root
    #[arg(long, value_name = "DIR")]
    cwd: Option<String>,
    /// How long it may run, such as 90 or 2m; '' for the default of 30 s
    #[arg(long, value_name = "TIME", value_parser = valid_timeout)]
    timeout: Option<Timeout>,
    /// Make a failure a warning
    #[arg(long, conflicts_with = "required")]
    optional: bool,
    /// Undo --optional
    #[arg(long)]
    required: bool,
    #[command(flatten)]
    switch: Switch,
}

fn valid_spec(spec: &str) -> Result<String, String> {
    Validator::parse(Some(spec)).map(|_| spec.to_owned())
}

fn valid_timeout(text: &str) -> Result<Timeout, String> {
    let timeout = Timeout(text.to_owned());
    match timeout.duration() {
        Err(fault) if !text.is_empty() => Err(format!("{fault}. {}", Timeout::FORMS)),
        _ => Ok(timeout),
    }
}

impl Fields {
    fn applied_to(self, mut check: Check) -> Check {
        self.switch.apply(&mut check.active);
        Check {
            command: self.command.unwrap_or(check.command),
            validator: self.validator.or(check.validator),
            fail_message: self.fail_message.or(check.fail_message),
            cwd: self.cwd.or(check.cwd),
            timeout: self.timeout.or(check.timeout),
            optional: (check.optional || self.optional) && !self.required,
            ..check
        }
    }
}

impl CheckCommand {
    pub(super) fn run(self, opened: &Opened) -> Result<()> {
        match self.action.unwrap_or(Action::List) {
            Action::List => {
                let checks = opened.store.checks()?;
                let listed: Vec<_> =
                    checks.iter().map(|check| Listed { check, active: check.active }).collect();
                self.format.list(&listed, "checks", cells);
                opened.name_the_file_to_edit();
                Ok(())
            }
            Action::Add { name, fields } => opened.edit(|database| {
                if database.checks()?.iter().any(|check| check.name == name) {
                    return Err(already_exists("check", &name));
                }
                let check = Check { name: name.clone(), ..Check::of_kind(CheckKind::Startup) };
                database.add_check(&fields.applied_to(check))?;
                Ok(format!("Added check `{name}`."))
            }),
            Action::Set { name, fields } => opened.edit(|database| {
                database.update_check(&fields.applied_to(database.check(&name)?))?;
                Ok(format!("Changed check `{name}`."))
            }),
            Action::Remove { name } => opened.edit(|database| {
                database.remove_check(&name)?;
                Ok(format!("Removed check `{name}`."))
            }),
        }
    }
}

/// The written form of a check does not say whether it is active.
#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    check: &'a Check,
    active: bool,
}

fn cells(Listed { check, active }: &Listed) -> [String; 4] {
    let role = match (active, check.optional) {
        (false, _) => "disabled",
        (true, true) => "optional",
        (true, false) => "required",
    };
    let validator = check.validator.as_deref().unwrap_or("exit code");
    [check.name.clone(), role.to_owned(), validator.to_owned(), check.command.clone()]
}
