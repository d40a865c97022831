//! What a command means beyond its words, so that a pattern need not list every way of writing it.

use super::arguments::{Flag, Operand};
use super::{Arguments, Command, Script, is_among};

/// Each row has a program, and the names of one of its verbs. The first names are those of the verb
/// itself. A verb among the last does the same, and more.
#[rustfmt::skip]
const VERBS: &[(&str, &str, &str)] = &[
    ("npm", "install i add in ins inst insta instal isnt isnta isntal isntall", "install-test it"),
    ("npm", "ci clean-install ic install-clean isntall-clean", "install-ci-test cit clean-install-test sit"),
    ("npm", "uninstall remove rm r un unlink", ""),
    ("npm", "update up u upgrade udpate", ""),
    ("npm", "run run-script rum urn", ""),
    ("npm", "exec x", ""),
    ("npm", "init create innit", ""),
    ("npm pnpm", "test t tst", ""),
    ("npm pnpm", "link ln", ""),
    ("npm pnpm", "rebuild rb", ""),
    ("pnpm", "install i", "install-test it ci"),
    ("pnpm", "remove rm uninstall un uni", ""),
    ("pnpm", "update up upgrade", ""),
    ("pnpm", "run run-script", ""),
    ("yarn", "upgrade up", "upgrade-interactive"),
    ("bun", "install i", "ci"),
    ("bun", "add a", ""),
    ("bun", "remove rm r uninstall", ""),
    ("cargo", "remove rm", ""),
    ("cargo", "build b", ""),
    ("cargo", "check c", ""),
    ("cargo", "run r", ""),
    ("cargo", "test t", ""),
    ("pixi", "add a", ""),
    ("pixi", "install i", ""),
    ("pixi", "remove rm", ""),
    ("pixi", "run r", ""),
    ("conda mamba", "remove uninstall", ""),
    ("conda mamba", "update upgrade", ""),
    ("brew", "uninstall remove rm", ""),
    ("helm", "uninstall delete del un", ""),
    ("git", "add stage", ""),
];

/// With no verb, these install.
const INSTALLING_BY_DEFAULT: &str = "yarn bundle";

/// Git takes a long option by any start that no other has. Each row has a verb, one of its options
/// that guards often name, and the shortest such start.
const GIT_ABBREVIATIONS: [(&str, &str, &str); 7] = [
    ("commit", "--no-verify", "--no-veri"),
    ("commit", "--amend", "--am"),
    ("push", "--no-verify", "--no-veri"),
    ("push", "--mirror", "--m"),
    ("push", "--delete", "--de"),
    ("reset", "--hard", "--h"),
    ("clean", "--force", "--f"),
];

/// The variables by which the managers of git hooks are told to skip some, each with the values that
/// do so. With none listed, any value does.
const SKIPPING_HOOKS: [(&str, &str); 8] = [
    ("HUSKY", "0"),
    ("HUSKY_SKIP_HOOKS", "1 true"),
    ("LEFTHOOK", "0 false"),
    ("LEFTHOOK_EXCLUDE", ""),
    ("SKIP", ""),
    ("PREK_SKIP", ""),
    ("SKIP_SIMPLE_GIT_HOOKS", "1"),
    ("OVERCOMMIT_DISABLE", "1"),
];
const HOOKS_SETTING: &str = "core.hookspath";
const GIT_SETTINGS_VARIABLE: &str = "GIT_CONFIG_PARAMETERS";

/// The command's arguments, and after them those that would do what it does anyway.
pub(super) fn arguments<'a>(script: &Script, command: &'a Command) -> Arguments<'a> {
    let mut arguments = command.arguments();
    let position = command.words.len();
    let implied = match command.program.as_str() {
        "git" => implied_by_git(script, command, &arguments),
        "npm" if arguments.values("--location").contains(&"global") => vec!["--global", "-g"],
        _ => Vec::new(),
    };
    for name in implied {
        arguments.options.push(Flag { name: name.to_owned(), value: None, position });
    }

    let installs_by_default = is_among(&command.program, INSTALLING_BY_DEFAULT);
    if installs_by_default && arguments.operands.is_empty() && !arguments.has("-v --version") {
        arguments.operands.push(Operand { text: "install", position, may_be_value: false });
    }
    arguments
}

/// The names by which a pattern can call `verb`, which is the first of them.
pub(super) fn names_of_verb<'a>(program: &str, verb: &'a str) -> Vec<&'a str> {
    let mut all = vec![verb];
    for (programs, names, doing_more) in VERBS {
        if is_among(program, programs) && (is_among(verb, names) || is_among(verb, doing_more)) {
            all.extend(names.split(' '));
        }
    }
    all
}

/// All the names of the command's verb, including one that it leaves out.
pub(super) fn verbs_of<'a>(script: &Script, command: &'a Command) -> Vec<&'a str> {
    let program = command.program.as_str();
    // This spares the hook a look at the arguments of most commands.
    let may_have_others = is_among(program, INSTALLING_BY_DEFAULT)
        || VERBS.iter().any(|(programs, names, doing_more)| {
            is_among(program, programs)
                && command
                    .words
                    .iter()
                    .any(|word| is_among(word, names) || is_among(word, doing_more))
        });
    if !may_have_others {
        return Vec::new();
    }
    names_of_verb(program, arguments(script, command).operand(0))
}

/// Git takes settings from numbered variables too, which could not be looked up by name.
pub(super) fn variable_with_same_effect(name: &str, value: Option<&str>) -> Option<&'static str> {
    let moves_hooks =
        name.starts_with("GIT_CONFIG_KEY_") && value?.eq_ignore_ascii_case(HOOKS_SETTING);
    moves_hooks.then_some(GIT_SETTINGS_VARIABLE)
}

fn implied_by_git(
    script: &Script,
    command: &Command,
    arguments: &Arguments<'_>,
) -> Vec<&'static str> {
    let verb = arguments.operand(0);
    let mut implied = Vec::new();
    for (its_verb, whole, shortest) in GIT_ABBREVIATIONS {
        if its_verb == verb
            && arguments.options.iter().any(|option| abbreviates(&option.name, whole, shortest))
        {
            implied.push(whole);
        }
    }

    if verb == "push" {
        let targets = arguments.operands_from(1);
        if implied.contains(&"--mirror") || targets.iter().any(|target| target.starts_with('+')) {
            implied.extend(["--force", "-f"]);
        }
        if targets.iter().any(|target| target.starts_with(':') && target.len() > 1) {
            implied.extend(["--delete", "-d"]);
        }
    }

    if is_among(verb, "commit push merge pull rebase am") && skips_hooks(script, command, arguments)
    {
        implied.push("--no-verify");
        if verb == "commit" {
            implied.push("-n");
        }
    }
    implied
}

fn abbreviates(option: &str, whole: &str, shortest: &str) -> bool {
    option.starts_with(shortest) && whole.starts_with(option)
}

fn skips_hooks(script: &Script, command: &Command, arguments: &Arguments<'_>) -> bool {
    for (name, values) in SKIPPING_HOOKS {
        let Some(value) = script.variable(command, name) else { continue };
        if !value.is_empty() && (values.is_empty() || is_among(value, values)) {
            return true;
        }
    }

    let options =
        arguments.before_operand(0).filter(|option| is_among(&option.name, "-c --config-env"));
    let mut settings = options
        .filter_map(|option| option.value)
        .chain(script.variable(command, GIT_SETTINGS_VARIABLE));
    settings.any(|setting| setting.to_ascii_lowercase().contains(HOOKS_SETTING))
}
