//! The options with which `grep`, and the programs that people use in its place, choose their files.

use fancy_regex::Regex;

use super::rule::{Effect, Rule, Target};
use super::selection::globs_of_type;
use super::{Ignores, Selection, owned};
use crate::patterns::globs;
use crate::patterns::wildcards::Options;
use crate::shell::{Arguments, UNKNOWN, is_among};

/// A glob that the script does not show could take in any file, and need not leave out any.
fn rule(glob: &str, effect: Effect, options: Options) -> Option<Rule> {
    match effect {
        Effect::Include => Rule::new(&glob.replace(UNKNOWN, "*"), effect, options),
        Effect::Exclude => Rule::new(glob, effect, options),
    }
}

pub(super) fn selection_of_grep(arguments: &Arguments<'_>) -> Selection {
    let mut selection = Selection {
        rules_apply_to_roots: true,
        follows_links: arguments.has("-R --dereference-recursive"),
        exclusion_files: owned(arguments.values("--exclude-from")),
        ..Selection::default()
    };
    for option in &arguments.options {
        let (effect, target) = match option.name.as_str() {
            "--include" => (Effect::Include, Target::Files),
            "--exclude" => (Effect::Exclude, Target::Files),
            "--exclude-dir" => (Effect::Exclude, Target::Folders),
            _ => continue,
        };
        if let Some(rule) = rule(option.value.unwrap_or(""), effect, Options::default()) {
            selection.rules.push(rule.only_for(target));
        }
    }

    // A file that no option names is searched, unless the first of them is an `--include`.
    let first =
        arguments.options.iter().find(|option| is_among(&option.name, "--include --exclude"));
    selection.needs_rule = first.is_some_and(|option| option.name == "--include");
    selection
}

pub(super) fn selection_of_ripgrep(arguments: &Arguments<'_>) -> Selection {
    let unrestricted = arguments
        .options
        .iter()
        .filter(|option| is_among(&option.name, "-u --unrestricted"))
        .count();
    let heeds_ignores = unrestricted == 0 && !arguments.has("--no-ignore");
    let mut ignores = Ignores {
        of_git: heeds_ignores && !arguments.has("--no-ignore-vcs"),
        of_git_anywhere: arguments.has("--no-require-git"),
        of_parents: heeds_ignores && !arguments.has("--no-ignore-parent"),
        ..ignores_of_ripgrep()
    };
    if !heeds_ignores || arguments.has("--no-ignore-dot") {
        ignores.names.clear();
    }
    let mut selection = Selection {
        ignores,
        exclusion_files: owned(arguments.values("--ignore-file")),
        skips_hidden: unrestricted < 2 && !arguments.has("-. --hidden"),
        follows_links: arguments.has("-L --follow"),
        depth: last_number(arguments, "-d --max-depth --maxdepth"),
        ..Selection::default()
    };

    for option in &arguments.options {
        let value = option.value.unwrap_or("");
        match option.name.as_str() {
            "-g" | "--glob" => add_ripgrep_glob(&mut selection, value, Options::default()),
            "--iglob" => {
                let options = Options { ignores_case: true, ..Options::default() };
                add_ripgrep_glob(&mut selection, value, options);
            }
            // A type of the command's own making could hold any file.
            "-t" | "--type" if arguments.has("--type-add") => {
                selection.add_type("all", Effect::Include)
            }
            "-t" | "--type" => selection.add_type(value, Effect::Include),
            "-T" | "--type-not" => selection.add_type(value, Effect::Exclude),
            _ => {}
        }
    }
    selection
}

/// What it heeds unless an option says otherwise.
pub(super) fn ignores_of_ripgrep() -> Ignores {
    Ignores {
        names: vec![".ignore", ".rgignore"],
        of_git: true,
        of_parents: true,
        can_unhide: true,
        expands_braces: true,
        ..Ignores::default()
    }
}

pub(super) fn add_ripgrep_glob(selection: &mut Selection, written: &str, options: Options) {
    let (glob, effect) = match written.strip_prefix('!') {
        Some(glob) => (glob, Effect::Exclude),
        None => (written, Effect::Include),
    };
    // A glob that cannot be read narrows the search in no way.
    let Some(alternatives) = globs::alternatives(glob) else { return };
    for alternative in alternatives {
        if let Some(rule) = rule(&with_plain_stars(&alternative), effect, options) {
            selection.rules.push(rule);
            selection.needs_rule |= effect == Effect::Include;
        }
    }
}

/// To ripgrep, the stars of `**.ts` are one, since they are not a whole name.
fn with_plain_stars(glob: &str) -> String {
    let mut names: Vec<_> = glob.split('/').map(str::to_owned).collect();
    for name in names.iter_mut().filter(|name| *name != "**") {
        while name.contains("**") {
            *name = name.replace("**", "*");
        }
    }
    names.join("/")
}

pub(super) fn selection_of_ag(arguments: &Arguments<'_>) -> Selection {
    let heeds_ignores = !arguments.has("-u --unrestricted -a --all-types");
    let mut selection = Selection {
        ignores: Ignores {
            names: if heeds_ignores { vec![".ignore"] } else { Vec::new() },
            of_git: heeds_ignores && !arguments.has("-U --skip-vcs-ignores"),
            of_git_anywhere: true,
            ..Ignores::default()
        },
        exclusion_files: owned(arguments.values("-p --path-to-ignore")),
        skips_hidden: !arguments.has("--hidden -u --unrestricted"),
        follows_links: arguments.has("-f --follow"),
        depth: last_number(arguments, "--depth").map(|depth| depth.saturating_add(1)),
        // A regex that cannot be read narrows the search in no way.
        path_regex: arguments
            .values("-G --file-search-regex")
            .pop()
            .and_then(|text| Regex::new(text).ok()),
        ..Selection::default()
    };
    if arguments.has("-n --norecurse") {
        selection.depth = Some(1);
    }
    for glob in arguments.values("--ignore --ignore-dir") {
        selection.exclude(glob);
    }
    add_types_by_flag(arguments, &mut selection);
    selection
}

pub(super) fn selection_of_ack(arguments: &Arguments<'_>) -> Selection {
    let mut selection =
        Selection { follows_links: arguments.has("--follow"), ..Selection::default() };
    selection.exclude(".git/");
    selection.exclude("node_modules/");
    for folder in arguments.values("--ignore-dir") {
        selection.exclude(&format!("{}/", folder.trim_start_matches("is:")));
    }
    for filter in arguments.values("--ignore-file") {
        match filter.split_once(':') {
            Some(("is", name)) => selection.exclude(&globs::literal(name)),
            Some(("ext", ending)) => selection.exclude(&format!("*.{ending}")),
            _ => {}
        }
    }
    for name in arguments.values("-t --type") {
        let effect = if name.starts_with("no") { Effect::Exclude } else { Effect::Include };
        selection.add_type(name.trim_start_matches("no"), effect);
    }
    add_types_by_flag(arguments, &mut selection);
    selection
}

/// As in `ag --python`.
fn add_types_by_flag(arguments: &Arguments<'_>, selection: &mut Selection) {
    for name in arguments.options.iter().filter_map(|option| option.name.strip_prefix("--")) {
        if globs_of_type(name).is_some() {
            selection.add_type(name, Effect::Include);
        }
    }
}

pub(super) fn last_number(arguments: &Arguments<'_>, options: &str) -> Option<usize> {
    arguments.values(options).pop()?.parse().ok()
}
