//! `ghost-runtime rule`.

use std::path::{Path, PathBuf};

use super::{Format, Opened, Switch, already_exists, not_blank, replace_list};
use crate::base::problem::{Problem, Result};
use crate::base::{files, limits, output, text};
use crate::cli::standard_input::StandardInput;
use crate::patterns::globs::Globs;
use crate::settings::contents::{RuleKind, StoredRule};

/// List rules and, on the SQLite store, add, change and remove them
///
/// `infra-report` and `backlog` are built in, so `remove` only disables them.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime rule add no-force-push --text 'Never force-push to main.'
  ghost-runtime rule add deploys --from docs/deploy.md --trigger deploy --path 'infra/**'")]
pub struct RuleCommand {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List the rules (the default)
    #[command(after_help = "Example:\n  ghost-runtime rule list --json")]
    List,
    /// Print a rule's text
    #[command(after_help = "Example:\n  ghost-runtime rule show core-rules > draft.md")]
    Show {
        /// As `rule list` shows it
        name: String,
    },
    /// Add a rule; with a trigger or path it goes into tier 2
    #[command(after_help = "Example:\n  ghost-runtime rule add api --from api.md --trigger api")]
    #[command(mut_group("Body", |group| group.required(true)))]
    Add {
        /// What to call it
        #[arg(value_parser = not_blank)]
        name: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change a rule; what you do not name stays
    #[command(after_help = "Example:\n  ghost-runtime rule set core-rules --from draft.md")]
    Set {
        /// As `rule list` shows it
        name: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Remove a rule
    #[command(after_help = "Example:\n  ghost-runtime rule remove api")]
    Remove {
        /// As `rule list` shows it
        name: String,
    },
}

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
struct Body {
    /// The rule's text
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// Copy the text from this file, or from standard input with `-`
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Leave the text in this file, which the agent then reads
    #[arg(long, value_name = "FILE", value_parser = not_blank)]
    source: Option<String>,
    /// Take the text from what this shell command prints, in each session
    #[arg(long, value_parser = not_blank)]
    command: Option<String>,
}

#[derive(Debug, clap::Args)]
struct Fields {
    #[command(flatten)]
    body: Body,
    /// 1 is read at every start, 2 when triggered
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..=2))]
    tier: Option<i64>,
    /// Tier 1 rules of one category are read as one file [default: general]
    #[arg(long, value_name = "NAME", value_parser = not_blank)]
    category: Option<String>,
    /// A note for people
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// A word that calls for the rule; repeatable. They replace the list, and '' empties it
    #[arg(long = "trigger", value_name = "WORD", value_delimiter = ',')]
    triggers: Vec<String>,
    /// Editing a match calls for the rule; repeatable. They replace the list, and '' empties it
    #[arg(long = "path", value_name = "GLOB", value_parser = valid_glob)]
    paths: Vec<String>,
    #[command(flatten)]
    switch: Switch,
}

fn valid_glob(text: &str) -> Result<String, String> {
    Globs::new(&[text]).map(|_| text.to_owned())
}

impl RuleCommand {
    pub(super) fn run(self, opened: &Opened) -> Result<()> {
        match self.action.unwrap_or(Action::List) {
            Action::List => {
                self.format.list(&opened.store.rules()?, "rules", cells);
                opened.name_the_file_to_edit();
                Ok(())
            }
            Action::Show { name } => show(opened, &name, &self.format),
            Action::Add { name, fields } => {
                let body = fields.body.read(opened)?;
                opened.edit(|database| {
                    if database.rules()?.iter().any(|rule| rule.name == name) {
                        return Err(already_exists("rule", &name));
                    }
                    let is_triggered = !(fields.triggers.is_empty() && fields.paths.is_empty());
                    let tier = if is_triggered { 2 } else { 1 };
                    let new = StoredRule { tier, ..StoredRule::new(&name, RuleKind::Text) };
                    let rule = fields.applied_to(new, body)?;
                    database.put_rule(&rule)?;
                    remark_if_inert(&rule, database);
                    Ok(format!("Added rule `{name}` to tier {}.", rule.tier))
                })
            }
            Action::Set { name, fields } => {
                let body = fields.body.read(opened)?;
                opened.edit(|database| {
                    let rule = fields.applied_to(database.rule(&name)?, body)?;
                    database.put_rule(&rule)?;
                    remark_if_inert(&rule, database);
                    Ok(format!("Changed rule `{name}`."))
                })
            }
            Action::Remove { name } => opened.edit(|database| {
                let is_kept = database.remove_rule(&name)?.kind.is_built_in();
                Ok(format!(
                    "{} rule `{name}`.",
                    if is_kept { "Disabled built-in" } else { "Removed" }
                ))
            }),
        }
    }
}

impl Body {
    /// The rule's kind and its text or source, if a flag gives them. Call this before the database
    /// is locked, since reading standard input can take a long time.
    fn read(&self, opened: &Opened) -> Result<Option<(RuleKind, String)>> {
        opened.store.editable()?;
        if let Some(typed) = &self.source {
            read_file(opened, &opened.environment.working_dir, Path::new(typed))?;
            return Ok(Some((RuleKind::File, opened.stored_path(typed))));
        }
        let text = match &self.from {
            Some(path) if path == Path::new("-") => {
                Some(StandardInput::default().text(limits::FILE_BYTES)?)
            }
            Some(path) => Some(read_file(opened, &opened.environment.working_dir, path)?),
            None => self.text.clone(),
        };
        if text.as_ref().is_some_and(|text| text.trim().is_empty()) {
            return Err(Problem::new("the rule's text is empty", "Give it some text."));
        }
        let generated = || Some((RuleKind::Generated, self.command.clone()?));
        Ok(text.map(|text| (RuleKind::Text, text)).or_else(generated))
    }
}

impl Fields {
    fn applied_to(
        self,
        mut rule: StoredRule,
        body: Option<(RuleKind, String)>,
    ) -> Result<StoredRule> {
        if let Some((kind, value)) = body {
            if rule.kind.is_built_in() {
                let cause = format!("`{}` is built in, so it takes no text", rule.name);
                return Err(Problem::new(cause, "Add a rule of your own instead."));
            }
            rule.kind = kind;
            (rule.content, rule.source) = if kind == RuleKind::Text {
                (value, String::new())
            } else {
                (String::new(), value)
            };
        }
        rule.tier = self.tier.unwrap_or(rule.tier);
        rule.category = self.category.unwrap_or(rule.category);
        rule.description = self.description.unwrap_or(rule.description);
        replace_list(&mut rule.triggers, self.triggers);
        replace_list(&mut rule.paths, self.paths);
        self.switch.apply(&mut rule.active);
        Ok(rule)
    }
}

fn remark_if_inert(rule: &StoredRule, database: &crate::settings::sqlite::Database) {
    let is_triggered = !(rule.triggers.is_empty() && rule.paths.is_empty());
    let scan_is_off = || database.load().is_ok_and(|it| !it.config.gates.tier2_keyword_scan);
    output::remark(match (rule.tier, is_triggered) {
        (1, true) => "note: triggers and paths only work in tier 2; add --tier 2.",
        (2, false) => "note: nothing calls for this rule until it has a --trigger or --path.",
        (2, true) if scan_is_off() => {
            "note: tier 2 is off until you run `ghost-runtime config set gates.tier2_keyword_scan true`."
        }
        _ => return,
    });
}

fn cells(rule: &StoredRule) -> [String; 4] {
    let mut notes = Vec::from_iter((!rule.active).then(|| "disabled".to_owned()));
    notes.push(match rule.kind {
        RuleKind::Text => format!("category {}", rule.category),
        _ => rule.source.clone(),
    });
    for (label, values) in [("triggers", &rule.triggers), ("paths", &rule.paths)] {
        notes.extend((!values.is_empty()).then(|| format!("{label}: {}", values.join(", "))));
    }
    notes.retain(|note| !note.is_empty());
    [rule.name.clone(), format!("tier {}", rule.tier), rule.kind.name().into(), notes.join("; ")]
}

fn show(opened: &Opened, name: &str, format: &Format) -> Result<()> {
    let rules = opened.store.rules()?;
    let rule = rules.iter().find(|rule| rule.name == name).ok_or_else(|| {
        let nearest = text::nearest(name, rules.iter().map(|rule| rule.name.as_str()));
        let nearest = nearest.map(|it| format!("; the nearest is `{it}`")).unwrap_or_default();
        Problem::new(
            format!("there is no rule `{name}`{nearest}"),
            "See `ghost-runtime rule list`.",
        )
    })?;
    if format.json {
        output::json(rule);
        return Ok(());
    }
    let text = match rule.kind {
        RuleKind::Text => rule.content.clone(),
        RuleKind::File => read_file(opened, &opened.project.root, Path::new(&rule.source))?,
        RuleKind::Backlog => opened.store.backlog_text()?,
        RuleKind::Generated => format!("What this command prints: {}", rule.source),
        RuleKind::Checks => "The report of the startup checks.".to_owned(),
    };
    output::line(text.strip_suffix('\n').unwrap_or(&text));
    Ok(())
}

fn read_file(opened: &Opened, base: &Path, name: &Path) -> Result<String> {
    let path = opened.environment.resolve(base, name);
    files::read_text(&path)?
        .ok_or_else(|| Problem::in_file(&path, "there is no such file", "Check the path."))
}
