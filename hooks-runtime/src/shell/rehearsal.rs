//! Dry runs and calls for help, which look like a command and do nothing.

use super::arguments::Flag;
use super::{Arguments, Command, UNKNOWN, is_among, without_version};

/// These mean the same to every program that takes them.
pub(super) const EVERYWHERE: &str = "--help --dry-run --dryrun -dry-run -whatif";

/// Each row has programs, the first operands after which it applies, and the other options with which
/// they do nothing. A short option means something else elsewhere, as in `git commit -n`.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &str)] = &[
    ("git", "push|clean|add|stage|rm|mv|prune|remote|worktree|reflog", "-n -h"),
    ("git", "commit", "-h --short --porcelain --long"),
    ("git", "reset|checkout|switch|restore|merge|rebase|pull|fetch|tag|branch|stash|config|cherry-pick|revert", "-h"),
    ("npm pnpm yarn bun npx pip pipx uv uvx poetry pdm conda mamba gem bundle brew", "", "-h"),
    ("kubectl oc helm gcloud az pytest prisma curl", "", "-h"),
    ("pytest", "", "--collect-only --co"),
    ("gh glab", "pr|mr|issue|release|run|workflow|secret", "-h"),
    ("ghost-setup ghost-runtime", "", "-h"),
    ("cargo pixi", "", "-h"),
    ("cargo", "publish|add|remove|rm|update|install|clean", "-n"),
    ("pixi", "run|r", "-n"),
    ("terraform tofu terragrunt go packer vault", "", "-h -help"),
    ("docker podman", "push|pull|rm|rmi|build|compose|system|image|volume", "-h"),
    ("make gmake", "", "-n -q -h --just-print --recon --question"),
    ("just", "", "-n -h -s -l --show --list --summary --dump --evaluate --usage --variables --groups"),
    ("task", "", "-n -l -a -h --dry --list --list-all --summary --status"),
    ("rake", "", "-n -T -D -h --tasks --describe"),
    ("gradle gradlew", "", "-m -h"),
    ("rsync", "", "-n --list-only"),
    ("apt apt-get", "", "-s -h --simulate --just-print --recon --no-act"),
    ("ansible-playbook", "", "-C --check --syntax-check --list-tasks --list-hosts"),
];

impl Command {
    /// Whether it only shows what it would do, or how it is used.
    pub fn only_rehearses(&self) -> bool {
        let end = self.own_words.unwrap_or(self.words.len());
        let own = Arguments::of(&self.program, self.words.get(1..end).unwrap_or(&[]));
        !signs(&self.program, &own).is_empty()
    }
}

/// The names of the options that make a command do nothing.
pub(super) fn signs<'a>(program: &str, arguments: &'a Arguments<'_>) -> Vec<&'a str> {
    if let [only] = arguments.options.as_slice()
        && only.name == "--version"
        && only.value.is_none()
        && arguments.operands.is_empty()
    {
        return vec![&only.name];
    }
    if arguments.options.is_empty() {
        return Vec::new();
    }

    let program = without_version(program);
    let mut lists = vec![EVERYWHERE];
    for (programs, verbs, options) in ROWS {
        if is_among(program, programs) && arguments.follow(verbs) {
            lists.push(options);
        }
    }

    let mut signs: Vec<&str> = Vec::new();
    for option in arguments.before_operand(first_operand_passed_on(program, arguments)) {
        if option.name == "--no-dry-run" {
            signs.retain(|sign| is_among(sign, "--help -h"));
        } else if lists.iter().any(|list| is_among(&option.name, list)) && !is_turned_off(option) {
            signs.push(option.name.as_str());
        }
    }
    if ignores_dry_run(program, arguments) {
        signs.retain(|sign| *sign != "--dry-run");
    }
    signs
}

/// npm takes the option with any verb and heeds it with few, and reads a `false` after it. Yarn 1 passes over it.
fn ignores_dry_run(program: &str, arguments: &Arguments<'_>) -> bool {
    const HEEDING: &str = "publish|unpublish|pack|install|i|add|ci|update|up|uninstall|remove|rm|un|dedupe|prune|audit";
    match program {
        "npm" => !arguments.follow(HEEDING) || arguments.operands_from(0).contains(&"false"),
        "yarn" => arguments.follow("publish|version|install|add|remove|upgrade|tag|owner"),
        "pnpm" => arguments.follow("version|dist-tag|owner"),
        _ => false,
    }
}

/// The options after this operand belong to a recipe, or to a command that runs somewhere else.
fn first_operand_passed_on(program: &str, arguments: &Arguments<'_>) -> usize {
    match program {
        "just" | "ssh" => 0,
        "docker" | "podman" | "nerdctl" if arguments.follow("run|exec") => 1,
        "docker" | "podman" | "nerdctl" if arguments.follow("compose run|exec") => 2,
        _ => usize::MAX,
    }
}

/// As in `--dry-run=false`. A value that the script does not show could be that too.
fn is_turned_off(option: &Flag<'_>) -> bool {
    option.value.is_some_and(|value| {
        is_among(&value.to_ascii_lowercase(), "false none no off 0") || value == UNKNOWN.to_string()
    })
}
