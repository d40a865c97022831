//! Checks the project's own settings: its config, rules, commands and database.

use std::path::Path;

use ghost_runtime::base::problem::Problem;
use ghost_runtime::base::text::counted;
use ghost_runtime::base::{conflict, files};
use ghost_runtime::checks::commands::project_commands;
use ghost_runtime::checks::{Runner, Validator};
use ghost_runtime::project::approvals::Approvals;
use ghost_runtime::project::{CONFIG_FILE, INSTALL_RECORD};
use ghost_runtime::proofs::unused_paths;
use ghost_runtime::settings::store::{self, Store};
use ghost_runtime::settings::{Config, Rule, RuleSource, audit_file, sqlite};

use super::install::Install;
use super::report::{Check, Finding, Status};
use super::{guards, imports, offers, proofs, scratch, undo};
use crate::adopt::{self, Remedy};

/// From this level on, `init` turns the tool gate on.
const FIRST_GATED_LEVEL: u8 = 2;

pub fn examine(install: &Install) -> Vec<Finding> {
    let store = match store::open(install.environment, &install.project) {
        Ok(store) => store,
        Err(problem) => return Check::new("config").failed(problem),
    };
    let mut findings = match store.load() {
        Ok(loaded) => [
            config(install, &loaded.config, loaded.warnings),
            rules(install, &loaded.config),
            imports::examine(install, &loaded.config),
            guards::examine(install, &loaded.config),
            proofs::examine(install, &loaded.config),
            undo::examine(install, store.as_ref(), &loaded.config),
            scratch::examine(install),
            backlog(store.as_ref(), &loaded.config),
            audit_file(install, &loaded.config),
            commands(install),
            shared(install, &loaded.config),
            offers::examine(install, &loaded.config),
        ]
        .concat(),
        Err(problem) => Check::new("config").failed(problem),
    };
    if let Some(path) = store.database() {
        findings.extend(database(install, &path));
    }
    findings
}

fn config(install: &Install, config: &Config, warnings: Vec<Problem>) -> Vec<Finding> {
    let mut check = Check::new("config");
    // A conflict has a check of its own.
    for warning in warnings {
        if !warning.cause.starts_with(conflict::CAUSE) {
            check.problem(Status::Warn, warning);
        }
    }
    if !install.is_personal() && *config == Config::default() {
        check.fail("the config turns nothing on", "Restore it from git.");
    }
    examine_checks(install, config, &mut check);
    examine_adopted_proofs(install, config, &mut check);
    examine_gates(install, config, &mut check);

    let gate = if config.gates.block_until_tier1 {
        "tools wait for the rules"
    } else {
        "the rules are listed, not enforced"
    };
    check.or_ok(format!("{CONFIG_FILE} loads; {gate}"))
}

/// Looks for startup checks, shutdown steps and proofs that cannot work as they are written.
fn examine_checks(install: &Install, config: &Config, check: &mut Check) {
    let runner = Runner::new(install.environment, &install.project);
    for step in config.checks.iter().chain(&config.stop.shutdown_steps).chain(&config.proofs) {
        if let Err(why) = Validator::parse(step.validator.as_deref()) {
            let message = format!("`{}` can never pass: {why}", step.name);
            check.fail(message, "Correct its `validator`.");
        }
        let folder = runner.folder(step.cwd.as_deref());
        if !folder.is_dir() {
            let message =
                format!("`{}` cannot run: {} is not a folder", step.name, folder.display());
            check.fail(message, "Correct its `cwd`.");
        }
    }

    let proofs: Vec<_> = config.proofs.iter().collect();
    for problem in unused_paths(&runner.worktree, &proofs) {
        check.problem(Status::Warn, problem);
    }
}

fn examine_adopted_proofs(install: &Install, config: &Config, check: &mut Check) {
    for outdated in adopt::outdated(install.environment, &install.project, config) {
        let next_step = match outdated.remedy {
            Remedy::ByHand => "Correct it in the config.",
            Remedy::Replace(_) | Remedy::Remove => "Run `ghost-setup upgrade`.",
        };
        let name = &config.proofs[outdated.index].name;
        check.warn(format!("the proof `{name}` {}", outdated.fault), next_step);
    }
}

fn examine_gates(install: &Install, config: &Config, check: &mut Check) {
    if !config.tier2.is_empty() && !config.gates.tier2_keyword_scan {
        let message = "`gates.tier2_keyword_scan` is off, so no rule on demand is ever read";
        check.warn(message, "Set it to true.");
    }
    if !config.gates.block_until_tier1 && install.record.level >= FIRST_GATED_LEVEL {
        let message = "`gates.block_until_tier1` is off, so tools do not wait for the rules";
        check.warn(message, "Set it to true, unless that is what you want.");
    }
}

fn rules(install: &Install, config: &Config) -> Vec<Finding> {
    let mut sources = Check::new("rules");
    let mut sizes = Check::new("rules.size");
    if config.tier1.is_empty() && config.import.is_empty() {
        sources
            .warn("there is no rule for every session, so agents have nothing to read", "Add one.");
    }
    for rule in config.rules() {
        match known_text(install, rule) {
            Ok(Some(text)) => measure(install, rule, &text, &mut sizes),
            Ok(None) => {}
            // A rule outside the project, as in a home folder, is each user's own.
            Err(_) if !install.is_personal() && is_outside(rule) => {}
            Err(problem) => sources.problem(Status::Fail, problem),
        }
    }

    let tier1 = counted(config.tier1.len(), "rule");
    let tier2 = config.tier2.len();
    let imported = if config.import.is_empty() { "" } else { ", besides those imported" };
    let mut findings = sources.or_ok(format!(
        "{tier1} for every session and {tier2} on demand{imported}; every source file is there"
    ));
    findings.extend(sizes.or_ok("each rule file fits in one read"));
    findings
}

fn is_outside(rule: &Rule) -> bool {
    rule.source.file().is_some_and(|name| name.starts_with('~') || Path::new(name).is_absolute())
}

/// The text of a rule, or `None` if that text exists only once a session has started.
fn known_text(install: &Install, rule: &Rule) -> Result<Option<String>, Problem> {
    match &rule.source {
        RuleSource::File(source) => {
            let path = install.environment.resolve(&install.project.root, source);
            let cause = format!("the source of rule `{}` is missing", rule.name);
            let missing = Problem::in_file(&path, cause, "Restore the file, or remove the rule.");
            files::read_text(&path)?.map(Some).ok_or(missing)
        }
        RuleSource::Text(text) => Ok(Some(text.clone())),
        RuleSource::Generated(_) | RuleSource::Checks | RuleSource::Backlog => Ok(None),
    }
}

fn measure(install: &Install, rule: &Rule, text: &str, check: &mut Check) {
    let bytes = text.len() as u64;
    let lines = text.lines().count();
    let mut exceeded = Vec::new();
    for agent in &install.agents {
        let Some(dialect) = agent.dialect else { continue };
        let limit = &dialect.capabilities().read_limit;
        if bytes > limit.bytes {
            exceeded.push(format!("{} ({} bytes)", agent.title, limit.bytes));
        } else if lines > limit.lines {
            exceeded.push(format!("{} ({} lines)", agent.title, limit.lines));
        }
    }

    if !exceeded.is_empty() {
        let titles = exceeded.join(", ");
        let size = format!("{bytes} bytes in {}", counted(lines, "line"));
        check.warn(
            format!("rule `{}` has {size}, more than fits in one read on {titles}", rule.name),
            "Split it, or move part of it to a rule on demand (`tiers.tier2`). Until then the agent is told to read it in parts.",
        );
    }
}

fn backlog(store: &dyn Store, config: &Config) -> Vec<Finding> {
    let mut check = Check::new("backlog");
    if config.rules().any(|rule| rule.source == RuleSource::Backlog)
        && let Err(problem) = store.backlog_text()
    {
        check.problem(Status::Fail, problem);
    }
    check.faults()
}

fn audit_file(install: &Install, config: &Config) -> Vec<Finding> {
    let mut check = Check::new("audit");
    let configured = config.stop.audit_checks_path.as_deref();
    let path = audit_file::locate(install.environment, &install.project, configured);
    if config.stop.require_audit_pass && !path.exists() {
        let message =
            format!("{} is missing, so the audit never runs", install.project.display(&path));
        check.fail(message, "Restore it, or get the default one with `ghost-setup upgrade`.");
    }
    check.faults()
}

/// Warns if git ignores a file that a clone needs besides the wiring. Without the install record, a
/// clone's hooks do nothing at all.
fn shared(install: &Install, config: &Config) -> Vec<Finding> {
    let mut check = Check::new("shared");
    let mut arguments = vec!["check-ignore", "--", INSTALL_RECORD, CONFIG_FILE];
    for name in config.tier1.iter().filter_map(|rule| rule.source.file()) {
        if !name.contains("..") && Path::new(name).is_relative() {
            arguments.push(name);
        }
    }

    // Git also fails when it ignores none of them, and outside a repository.
    let ignored = install.git(&arguments).unwrap_or_default();
    for file in ignored.lines() {
        let effect = if [INSTALL_RECORD, CONFIG_FILE].contains(&file) {
            "runs no hooks"
        } else {
            "lacks that rule"
        };
        install.report_ignored(&mut check, file, effect);
    }
    check.faults()
}

fn commands(install: &Install) -> Vec<Finding> {
    let mut check = Check::new("commands");
    let commands = match project_commands(install.environment, &install.project) {
        Ok(commands) => commands,
        Err(problem) => {
            check.problem(Status::Fail, problem);
            Vec::new()
        }
    };

    // Approvals are each user's own, and matter only under an agent that has a sandbox.
    if !install.is_personal() {
        return check.faults();
    }
    let sandboxed = install
        .agents
        .iter()
        .find(|agent| agent.dialect.is_some_and(|dialect| dialect.capabilities().has_sandbox));
    let Some(sandboxed) = sandboxed else { return check.faults() };

    let approvals = Approvals::load(install.environment, &install.project);
    for unapproved in commands.iter().filter(|entry| !approvals.allows(&entry.command)) {
        let message = format!(
            "{} is not approved, so it is skipped under {}",
            unapproved.purpose, sandboxed.title
        );
        check.warn(message, "Review it with `ghost-setup trust`.");
    }
    check.or_ok(format!("every project command is approved to run under {}", sandboxed.title))
}

fn database(install: &Install, path: &Path) -> Vec<Finding> {
    let mut check = Check::new("database");
    let name = install.project.display(path);
    let health = match sqlite::health(path) {
        Ok(health) => health,
        Err(problem) => return check.failed(problem),
    };

    if health.is_too_new {
        let message = format!("{name} is from a newer version, so commands will not change it");
        check.warn(message, "Install a newer ghost-setup.");
    }
    if health.is_read_only && install.is_personal() {
        check.warn(
            format!("{name} is read-only, so no task or handoff can be saved"),
            "Make it writable.",
        );
    }
    if !health.missing_tables.is_empty() {
        let message = format!("{name} lacks the tables {}", health.missing_tables.join(", "));
        check.warn(message, "Restore it from a backup, unless they were never used.");
    }
    if let [first, ..] = health.orphans.as_slice() {
        let rows = counted(health.orphans.len(), "row");
        let message =
            format!("{name} has {rows} referring to something that is gone, such as {first}");
        check.warn(message, "Remove those rows, or restore what they refer to.");
    }
    check.or_ok(format!("{name} is healthy, at schema version {}", health.schema_version))
}
