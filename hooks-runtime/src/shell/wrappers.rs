//! Commands that run other commands, such as `sudo`, `sh -c`, `npx` and `find -exec`.

use std::cell::LazyCell;

use super::option_tables::without_version;
use super::{Arguments, Command, Syntax, is_among, rehearsal};
use crate::patterns::limits::{LONGEST_FOLDER, Limit};

pub(super) const SHELLS: &str = "sh bash zsh dash ksh ash fish";

/// Each row has programs, and the operands that come before the command. `_` is any one operand.
const WRAPPERS: &[(&str, &str)] = &[
    ("dotenv dotenvx", "run"),
    ("sudo doas env time nice ionice nohup setsid command builtin exec eval trap stdbuf", ""),
    ("xargs parallel watch strace ltrace chronic unbuffer caffeinate busybox winpty xvfb-run", ""),
    ("npx pnpx pnx bunx uvx corepack cross-env cross-env-shell env-cmd dotenv source .", ""),
    ("timeout gtimeout flock taskset chrt", "_"),
    ("npm", "exec|x"),
    ("pnpm yarn", "exec|dlx"),
    ("bun", "x|run"),
    ("yarn", "run"),
    ("uv poetry pdm hatch pipenv pipx rye conda mamba micromamba coverage volta devbox", "run"),
    ("pixi", "run|r|exec|x"),
    ("uv", "tool run"),
    ("bundle pyenv rbenv nodenv asdf fnm lerna", "exec"),
    ("direnv nvm", "exec _"),
    ("sops", "exec-env _"),
    ("rustup", "run _"),
    ("git", "submodule foreach"),
    ("git", "bisect run"),
];
/// These run whatever follows `--`.
const AFTER_DASHES: &str = "mise op doppler infisical aws-vault chamber";
/// Any other first operand of these package managers names a program that the project has installed.
const MANAGER_VERBS: &str = "add install i ci remove rm uninstall un update up upgrade link ln unlink \
    run test t start build init create publish pack list ls why info view audit outdated config cache \
    store env patch prune rebuild import deploy version help set node bin dedupe fetch workspaces pm";

/// What a wrapper runs.
pub(super) struct Wrapped {
    /// How many of the words belong to the wrapper itself.
    pub own_words: usize,
    pub inner: Vec<Inner>,
    /// The folder that the wrapper enters first.
    pub folder: Option<String>,
    /// The inner command gets the wrapper's standard input.
    pub passes_input: bool,
}

pub(super) enum Inner {
    Words {
        assignments: Vec<String>,
        words: Vec<String>,
    },
    Script(String, Syntax),
    /// A command that could not be worked out.
    Beyond(Limit),
}

impl Wrapped {
    fn new(own_words: usize, inner: Vec<Inner>) -> Self {
        Self { own_words, inner, folder: None, passes_input: false }
    }

    /// It runs one command, whose words are those of `start` and then those of `rest`.
    fn command(own_words: usize, start: &[&str], rest: &[String]) -> Self {
        let mut words: Vec<String> = start.iter().map(|&word| word.to_owned()).collect();
        words.extend_from_slice(rest);
        Self::new(own_words, vec![Inner::Words { assignments: Vec::new(), words }])
    }

    fn posix(own_words: usize, script: &str) -> Self {
        Self::new(own_words, vec![Inner::Script(script.to_owned(), Syntax::Posix)])
    }

    fn powershell(script: String) -> Self {
        Self::new(1, vec![Inner::Script(script, Syntax::PowerShell)])
    }
}

/// What `command` runs in its turn, if it is a wrapper.
pub(super) fn unwrap(command: &Command) -> Option<Wrapped> {
    let program = command.program.as_str();
    let words = command.words.get(1..)?;
    let arguments = LazyCell::new(|| command.arguments());
    match program {
        "find" => find(words, &["-exec", "-execdir", "-ok", "-okdir"]),
        "fd" | "fdfind" => find(words, &["-x", "-X", "--exec", "--exec-batch"]),
        "pwsh" | "powershell" => {
            let text = match arguments.operands.first() {
                Some(first) => words[first.position..].join(" "),
                None => command.input.clone(),
            };
            Some(Wrapped::powershell(text))
        }
        "invoke-expression" | "iex" => {
            Some(Wrapped::powershell(arguments.operands_from(0).join(" ")))
        }
        "cmd" => {
            let text = words[position_after("/c", words)?..].join(" ");
            Some(Wrapped::powershell(text.replace('&', ";")))
        }
        "runuser" if arguments.has("-u --user") => at_first_operand(command, &arguments),
        "su" | "runuser" | "script" => in_options(&arguments, "-c --command", command),
        "nix-shell" => in_options(&arguments, "--run --command", command),
        "just" if arguments.before_operand(0).any(|flag| is_among(&flag.name, "-c --command")) => {
            at_first_operand(command, &arguments)
        }
        "git" if arguments.operand(0) == "rebase" => in_options(&arguments, "-x --exec", command),
        "ghost-runtime" if arguments.operand(0) == "prove" => {
            starting_at(command, position_after("--", words)?)
        }
        "ghost-setup" if words.first()? == "runtime" => {
            Some(Wrapped::command(2, &["ghost-runtime"], &words[1..]))
        }
        "docker-compose" => {
            Some(Wrapped::command(command.words.len(), &["docker", "compose"], words))
        }
        "nix" => {
            let start = position_after("-c", words).or(position_after("--command", words))?;
            starting_at(command, start)
        }
        "node" if !arguments.has("-e -p --eval --print") => at_first_operand(command, &arguments),
        _ if is_among(program, SHELLS) => shell(command, &arguments),
        _ if without_version(program) == "python" => python(command, &arguments),
        _ if is_among(program, AFTER_DASHES) => starting_at(command, position_after("--", words)?),
        _ => listed(command, &arguments),
    }
}

fn position_after(marker: &str, words: &[String]) -> Option<usize> {
    let position = words.iter().position(|word| word.eq_ignore_ascii_case(marker))?;
    Some(position + 1)
}

/// A wrapper from [`WRAPPERS`], or a package manager that runs one of the project's programs.
fn listed(command: &Command, arguments: &Arguments<'_>) -> Option<Wrapped> {
    let program = command.program.as_str();
    let row = WRAPPERS.iter().find(|(programs, verbs)| {
        is_among(program, programs) && arguments.follow(verbs.trim_end_matches('_'))
    });
    let own_operands = match row {
        Some((_, verbs)) => verbs.split_ascii_whitespace().count(),
        None if program == "yarn" && names_workspaces(arguments) => {
            let rest = &command.words[arguments.operands.get(2)?.position + 1..];
            return Some(Wrapped::command(3, &[&command.words[0]], rest));
        }
        None if runs_installed_program(program, arguments) => 0,
        None => return None,
    };

    let start = arguments.operands.get(own_operands)?.position;
    let own = Arguments::of(program, &command.words[1..=start]);
    let only_looks_up = program == "command" && own.has("-v -V");
    if only_looks_up || !rehearsal::signs(program, &own).is_empty() {
        return None;
    }

    let folder = own.values(folder_options(program)).first().map(|&folder| folder.to_owned());
    Some(Wrapped { folder, ..starting_at(command, start)? })
}

/// The options that name a folder for the wrapper to enter first.
fn folder_options(program: &str) -> &'static str {
    match program {
        "env" | "pnpm" | "poetry" => "-C --chdir --dir --directory",
        "sudo" => "-D --chdir",
        "git" => "",
        _ => "--chdir --cwd --directory",
    }
}

/// As in `pnpm eslint`.
fn runs_installed_program(program: &str, arguments: &Arguments<'_>) -> bool {
    is_among(program, "pnpm yarn bun") && !is_among(arguments.operand(0), MANAGER_VERBS)
}

/// As in `yarn workspace web add a` and `yarn workspaces foreach add a`.
fn names_workspaces(arguments: &Arguments<'_>) -> bool {
    arguments.follow("workspace") || arguments.follow("workspaces foreach")
}

/// Package runners take a version after the name, as in `prisma@5` and `ruff==0.6`.
fn without_package_version(word: &str) -> &str {
    let split = word.rsplit_once('@').or(word.split_once("==")).or(word.split_once(">="));
    match split {
        Some((name, version)) if !name.is_empty() && !version.contains('/') => name,
        _ => word,
    }
}

/// The inner command begins at the argument `start`. A first word that holds a whole script is one.
fn starting_at(command: &Command, start: usize) -> Option<Wrapped> {
    let rest = command.words.get(start + 1..)?;
    let skipped_count = rest
        .iter()
        .take_while(|word| *word == "-" || (is_assignment(word) && rest.len() > 1))
        .count();
    let (skipped, words) = rest.split_at(skipped_count);
    let first = words.first()?;

    let inner = if first.contains([' ', '\n', ';', '|', '&']) && !first.starts_with('/') {
        Inner::Script(words.join(" "), Syntax::Posix)
    } else {
        let assignments = skipped.iter().filter(|word| is_assignment(word)).cloned().collect();
        let mut words = words.to_vec();
        words[0] = without_package_version(first).to_owned();
        Inner::Words { assignments, words }
    };
    let passes_input = !is_among(&command.program, "xargs parallel");
    Some(Wrapped { passes_input, ..Wrapped::new(start + 1, vec![inner]) })
}

fn at_first_operand(command: &Command, arguments: &Arguments<'_>) -> Option<Wrapped> {
    starting_at(command, arguments.operands.first()?.position)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, value)| {
        shuck_ast::is_shell_variable_name(name) && !value.starts_with('=')
    })
}

/// The value of each option with one of these `names` is a script.
fn in_options(arguments: &Arguments<'_>, names: &str, command: &Command) -> Option<Wrapped> {
    let scripts = arguments.values(names);
    if scripts.is_empty() {
        return None;
    }
    let inner = scripts.into_iter().map(|text| Inner::Script(text.to_owned(), Syntax::Posix));
    Some(Wrapped::new(command.words.len(), inner.collect()))
}

/// A shell runs the text after `-c`, or else a file, or else its standard input.
fn shell(command: &Command, arguments: &Arguments<'_>) -> Option<Wrapped> {
    let first = arguments
        .operands
        .iter()
        .find(|operand| operand.text != "-" && !operand.text.starts_with('+'));
    let own_words = first.map_or(command.words.len(), |operand| operand.position + 1);
    let own = Arguments::of(&command.program, &command.words[1..own_words]);
    // With `-n`, a shell only checks the syntax.
    if own.has("-n") {
        return None;
    }

    match first {
        Some(script) if own.has("-c") => {
            Some(Wrapped { passes_input: true, ..Wrapped::posix(own_words, script.text) })
        }
        Some(file) if !own.has("-s") => starting_at(command, file.position),
        _ if command.input.is_empty() => None,
        _ => Some(Wrapped::posix(own_words, &command.input)),
    }
}

/// The module after `-m` counts as a program, and so does a file. The code after `-c` does not.
fn python(command: &Command, arguments: &Arguments<'_>) -> Option<Wrapped> {
    let chosen = arguments.before_operand(0).find(|option| is_among(&option.name, "-m -c"));
    let option = match chosen {
        Some(option) if option.name == "-m" => option,
        None if arguments.operand(0) != "-" => return at_first_operand(command, arguments),
        _ => return None,
    };

    let module = option.value?;
    let own_words = option.position + 1;
    let written = &command.words[own_words];
    // The module is in the option's own word in `-mpytest`, and in the next one in `-m pytest`.
    let is_attached = !written.ends_with('m') || written.ends_with(module);
    let module_at = if is_attached { own_words } else { own_words + 1 };
    Some(Wrapped::command(own_words, &[module], command.words.get(module_at + 1..)?))
}

/// Each of the `actions` begins a command. In it, `{}` becomes a file in the folder that is searched.
fn find(words: &[String], actions: &[&str]) -> Option<Wrapped> {
    let own_words = words.iter().position(|word| actions.contains(&word.as_str()))? + 1;
    let folder = words.first().filter(|word| !word.starts_with(['-', '(', '!']));
    let found = format!("{}/{{}}", folder.map_or(".", String::as_str));
    if found.len() > LONGEST_FOLDER {
        return Some(Wrapped::new(own_words, vec![Inner::Beyond(Limit::Expansion)]));
    }

    let mut inner = Vec::new();
    for action in words[own_words..].split(|word| actions.contains(&word.as_str())) {
        let words = action
            .iter()
            .take_while(|word| !is_among(word, "; +"))
            .map(|word| if word == "{}" { found.clone() } else { word.clone() })
            .collect();
        inner.push(Inner::Words { assignments: Vec::new(), words });
    }
    Some(Wrapped::new(own_words, inner))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::known_programs;

    /// Without a row, the value of a wrapper's option would be taken for the command that it runs.
    #[test]
    fn every_wrapper_has_its_options_described() {
        for program in WRAPPERS.iter().flat_map(|(programs, _)| programs.split(' ')) {
            assert!(known_programs().any(|known| known == program), "{program}");
        }
    }
}
