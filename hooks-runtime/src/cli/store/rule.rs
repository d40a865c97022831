//! `ghost-runtime rule`.

use std::path::{Path, PathBuf};

use super::{Format, Opened, Switch, already_exists, not_blank, replace_list};
use crate::base::problem::{Problem, Result};
use crate::base::{files, limits, output, text};
use crate::cli::standard_input::StandardInput;
use crate::patterns::globs::Globs;
use crate::settings::sqlite::Database;
use crate::settings::{Rule, RuleSource, Tier, UnusedColumns};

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
    /// Add a rule; with a trigger or path it is read on demand, and otherwise in every session
    #[command(after_help = "Example:\n  ghost-runtime rule add api --from api.md --trigger api")]
    #[command(mut_group("Body", |group| group.required(true)))]
    Add {
        /// What to call it
        #[arg(value_parser = not_blank)]
        name: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change a rule; options that you leave out keep their values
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
    /// When the rule is read: 1 for every session, 2 for on demand
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..=2))]
    tier: Option<i64>,
    /// Rules for every session that share a category are read as one file [default: general]
    #[arg(long, value_name = "NAME", value_parser = not_blank)]
    category: Option<String>,
    /// A note for people
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// A word that triggers the rule; repeatable. They replace the list, and '' empties it
    #[arg(long = "trigger", value_name = "WORD", value_delimiter = ',')]
    triggers: Vec<String>,
    /// A glob of files whose editing triggers the rule; repeatable. They replace the list, and '' empties it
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
            Action::Add { name, fields } => add(opened, &name, fields),
            Action::Set { name, fields } => set(opened, &name, fields),
            Action::Remove { name } => remove(opened, &name),
        }
    }
}

fn add(opened: &Opened, name: &str, fields: Fields) -> Result<()> {
    let source = fields.body.read(opened)?;
    opened.edit(|database| {
        if database.rules()?.iter().any(|rule| rule.name == name) {
            return Err(already_exists("rule", name));
        }

        let mut blank = Rule::new(name, RuleSource::Text(String::new()));
        if !fields.triggers.is_empty() || !fields.paths.is_empty() {
            blank.tier = Tier::Two;
        }
        let rule = fields.applied_to(blank, source)?;
        database.put_rule(&rule)?;
        remark_if_inert(&rule, database);
        Ok(format!("Added rule `{name}` ({}).", when_read(rule.tier)))
    })
}

fn set(opened: &Opened, name: &str, fields: Fields) -> Result<()> {
    let source = fields.body.read(opened)?;
    opened.edit(|database| {
        let rule = fields.applied_to(database.rule(name)?, source)?;
        database.put_rule(&rule)?;
        remark_if_inert(&rule, database);
        Ok(format!("Changed rule `{name}`."))
    })
}

fn remove(opened: &Opened, name: &str) -> Result<()> {
    opened.edit(|database| {
        if database.remove_rule(name)?.source.is_built_in() {
            Ok(format!("Disabled built-in rule `{name}`."))
        } else {
            Ok(format!("Removed rule `{name}`."))
        }
    })
}

impl Body {
    /// The rule's source, if a flag gives one. Call this before the database is locked, since reading
    /// standard input can take a long time.
    fn read(&self, opened: &Opened) -> Result<Option<RuleSource>> {
        opened.store.editable()?;
        let working_dir = &opened.environment.working_dir;
        if let Some(typed) = &self.source {
            read_file(opened, working_dir, Path::new(typed))?;
            return Ok(Some(RuleSource::File(opened.stored_path(typed))));
        }
        if let Some(command) = &self.command {
            return Ok(Some(RuleSource::Generated(command.clone())));
        }

        let text = match (&self.from, &self.text) {
            (Some(path), _) if path == Path::new("-") => {
                StandardInput::default().text(limits::FILE_BYTES)?
            }
            (Some(path), _) => read_file(opened, working_dir, path)?,
            (None, Some(text)) => text.clone(),
            (None, None) => return Ok(None),
        };
        if text.trim().is_empty() {
            return Err(Problem::new("the rule's text is empty", "Give it some text."));
        }
        Ok(Some(RuleSource::Text(text)))
    }
}

impl Fields {
    fn applied_to(self, mut rule: Rule, source: Option<RuleSource>) -> Result<Rule> {
        if let Some(source) = source {
            if rule.source.is_built_in() {
                let cause = format!("`{}` is built in, so it takes no text", rule.name);
                return Err(Problem::new(cause, "Add a rule of your own instead."));
            }
            rule.source = source;
            rule.unused = UnusedColumns::default();
        }
        rule.tier = self.tier.map_or(rule.tier, Tier::from_number);
        rule.category = self.category.unwrap_or(rule.category);
        rule.description = self.description.unwrap_or(rule.description);
        replace_list(&mut rule.triggers, self.triggers);
        replace_list(&mut rule.paths, self.paths);
        self.switch.apply(&mut rule.active);
        Ok(rule)
    }
}

fn remark_if_inert(rule: &Rule, database: &Database) {
    let note = match rule.tier {
        Tier::One if rule.is_triggered() => {
            "note: triggers and paths only work for rules on demand; add --tier 2."
        }
        Tier::Two if !rule.is_triggered() => {
            "note: this rule is never read until it has a --trigger or --path."
        }
        Tier::Two if is_tier2_off(database) => {
            "note: rules on demand are off until you run `ghost-runtime config set gates.tier2_keyword_scan true`."
        }
        _ => return,
    };
    output::remark(note);
}

/// Settings that do not load are no reason to refuse a change of a rule, and give no note.
fn is_tier2_off(database: &Database) -> bool {
    database.load().is_ok_and(|loaded| !loaded.config.gates.tier2_keyword_scan)
}

fn cells(rule: &Rule) -> [String; 4] {
    let mut notes = Vec::new();
    if !rule.active {
        notes.push("disabled".to_owned());
    }
    if rule.source.text().is_some() {
        notes.push(format!("category {}", rule.category));
    } else if !rule.written_source().is_empty() {
        notes.push(rule.written_source().to_owned());
    }
    if !rule.triggers.is_empty() {
        notes.push(format!("triggers: {}", rule.triggers.join(", ")));
    }
    if !rule.paths.is_empty() {
        notes.push(format!("paths: {}", rule.paths.join(", ")));
    }

    [rule.name.clone(), when_read(rule.tier), rule.source.type_name().to_owned(), notes.join("; ")]
}

fn when_read(tier: Tier) -> String {
    match tier {
        Tier::One => "every session".to_owned(),
        Tier::Two => "on demand".to_owned(),
        Tier::Invalid(number) => format!("never read (`--tier` is {number})"),
    }
}

fn show(opened: &Opened, name: &str, format: &Format) -> Result<()> {
    let rules = opened.store.rules()?;
    let Some(rule) = rules.iter().find(|rule| rule.name == name) else {
        return Err(no_such_rule(name, &rules));
    };
    if format.json {
        output::json(rule);
        return Ok(());
    }

    let text = match &rule.source {
        RuleSource::Text(text) => text.clone(),
        RuleSource::File(file) => read_file(opened, &opened.project.root, Path::new(file))?,
        RuleSource::Backlog => opened.store.backlog_text()?,
        RuleSource::Generated(command) => format!("What this command prints: {command}"),
        RuleSource::Checks => "The report of the startup checks.".to_owned(),
    };
    output::line(text.strip_suffix('\n').unwrap_or(&text));
    Ok(())
}

fn no_such_rule(name: &str, rules: &[Rule]) -> Problem {
    let cause = match text::nearest(name, rules.iter().map(|rule| rule.name.as_str())) {
        Some(nearest) => format!("there is no rule `{name}`; the nearest is `{nearest}`"),
        None => format!("there is no rule `{name}`"),
    };
    Problem::new(cause, "See `ghost-runtime rule list`.")
}

fn read_file(opened: &Opened, base: &Path, name: &Path) -> Result<String> {
    let path = opened.environment.resolve(base, name);
    files::read_text(&path)?
        .ok_or_else(|| Problem::in_file(&path, "there is no such file", "Check the path."))
}
