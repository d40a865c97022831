//! Commands that run other commands, such as `sudo`, `sh -c`, `npx` and `find -exec`.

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

pub(super) struct Wrapped {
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

pub(super) fn unwrap(command: &Command) -> Option<Wrapped> {
    let (program, words) = (command.program.as_str(), command.words.get(1..)?);
    let arguments = std::cell::LazyCell::new(|| command.arguments());
    let after =
        |word: &str| words.iter().position(|it| it.eq_ignore_ascii_case(word)).map(|it| it + 1);
    let script = |text: String, syntax| wrapped(1, vec![Inner::Script(text, syntax)]);
    match program {
        "find" => find(words, &["-exec", "-execdir", "-ok", "-okdir"]),
        "fd" | "fdfind" => find(words, &["-x", "-X", "--exec", "--exec-batch"]),
        "pwsh" | "powershell" => {
            let first = arguments.operands.first().map(|it| it.position);
            let text = first.map_or(command.input.clone(), |it| words[it..].join(" "));
            script(text, Syntax::PowerShell)
        }
        "invoke-expression" | "iex" => {
            script(arguments.operands_from(0).join(" "), Syntax::PowerShell)
        }
        "cmd" => script(words[after("/c")?..].join(" ").replace('&', ";"), Syntax::PowerShell),
        "runuser" if arguments.has("-u --user") => {
            starting_at(command, arguments.operands.first()?.position)
        }
        "su" | "runuser" | "script" => in_options(&arguments, "-c --command", command),
        "nix-shell" => in_options(&arguments, "--run --command", command),
        "just" if arguments.before_operand(0).any(|flag| is_among(&flag.name, "-c --command")) => {
            starting_at(command, arguments.operands.first()?.position)
        }
        "git" if arguments.operand(0) == "rebase" => in_options(&arguments, "-x --exec", command),
        "ghost-runtime" if arguments.operand(0) == "prove" => starting_at(command, after("--")?),
        "ghost-setup" if words.first()? == "runtime" => {
            let words = [&["ghost-runtime".to_owned()], &words[1..]].concat();
            wrapped(2, vec![Inner::Words { assignments: Vec::new(), words }])
        }
        "docker-compose" => {
            let words = [&["docker".to_owned(), "compose".to_owned()], words].concat();
            wrapped(command.words.len(), vec![Inner::Words { assignments: Vec::new(), words }])
        }
        "nix" => starting_at(command, after("-c").or(after("--command"))?),
        "node" if !arguments.has("-e -p --eval --print") => {
            starting_at(command, arguments.operands.first()?.position)
        }
        _ if is_among(program, SHELLS) => shell(command, &arguments),
        _ if without_version(program) == "python" => python(command, &arguments),
        _ if is_among(program, AFTER_DASHES) => starting_at(command, after("--")?),
        _ => listed(command, &arguments),
    }
}

fn wrapped(own_words: usize, inner: Vec<Inner>) -> Option<Wrapped> {
    (!inner.is_empty()).then_some(Wrapped { own_words, inner, folder: None, passes_input: false })
}

fn listed(command: &Command, arguments: &Arguments<'_>) -> Option<Wrapped> {
    let program = command.program.as_str();
    let rows = WRAPPERS.iter().filter(|(programs, _)| is_among(program, programs));
    let mut following = rows.filter(|(_, verbs)| arguments.follow(verbs.trim_end_matches('_')));
    let count = match following.next() {
        Some((_, verbs)) => verbs.split_ascii_whitespace().count(),
        None if program == "yarn" && names_workspaces(arguments) => {
            let rest = &command.words[arguments.operands.get(2)?.position + 1..];
            let words = [&command.words[..1], rest].concat();
            return wrapped(3, vec![Inner::Words { assignments: Vec::new(), words }]);
        }
        None if is_among(program, "pnpm yarn bun")
            && !is_among(arguments.operand(0), MANAGER_VERBS) =>
        {
            0
        }
        None => return None,
    };
    let start = arguments.operands.get(count)?.position;
    let own = Arguments::of(program, &command.words[1..=start]);
    if (program == "command" && own.has("-v -V")) || !rehearsal::signs(program, &own).is_empty() {
        return None;
    }
    let folders = own.values(match program {
        "env" | "pnpm" | "poetry" => "-C --chdir --dir --directory",
        "sudo" => "-D --chdir",
        "git" => "",
        _ => "--chdir --cwd --directory",
    });
    Some(Wrapped {
        folder: folders.first().map(|it| (*it).to_owned()),
        ..starting_at(command, start)?
    })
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
    let is_assignment = |word: &&String| {
        word.split_once('=').is_some_and(|(name, value)| {
            shuck_ast::is_shell_variable_name(name) && !value.starts_with('=')
        })
    };
    let is_skipped = |word: &&String| *word == "-" || (is_assignment(word) && rest.len() > 1);
    let (skipped, words) = rest.split_at(rest.iter().take_while(is_skipped).count());
    let first = words.first()?;
    let inner = if first.contains([' ', '\n', ';', '|', '&']) && !first.starts_with('/') {
        Inner::Script(words.join(" "), Syntax::Posix)
    } else {
        let words = [&[without_package_version(first).to_owned()], &words[1..]].concat();
        Inner::Words { assignments: skipped.iter().filter(is_assignment).cloned().collect(), words }
    };
    let passes_input = !is_among(&command.program, "xargs parallel");
    Some(Wrapped { passes_input, ..wrapped(start + 1, vec![inner])? })
}

fn in_options(arguments: &Arguments<'_>, names: &str, command: &Command) -> Option<Wrapped> {
    let script = |text: &str| Inner::Script(text.to_owned(), Syntax::Posix);
    wrapped(command.words.len(), arguments.values(names).into_iter().map(script).collect())
}

/// A shell runs the text after `-c`, or else a file, or else its standard input.
fn shell(command: &Command, arguments: &Arguments<'_>) -> Option<Wrapped> {
    let first = arguments.operands.iter().find(|it| it.text != "-" && !it.text.starts_with('+'));
    let own_words = first.map_or(command.words.len(), |it| it.position + 1);
    let own = Arguments::of(&command.program, &command.words[1..own_words]);
    let script =
        |text: &str| wrapped(own_words, vec![Inner::Script(text.to_owned(), Syntax::Posix)]);
    match first {
        _ if own.has("-n") => None,
        Some(text) if own.has("-c") => Some(Wrapped { passes_input: true, ..script(text.text)? }),
        Some(file) if !own.has("-s") => starting_at(command, file.position),
        _ => script(Some(&command.input).filter(|it| !it.is_empty())?),
    }
}

fn python(command: &Command, arguments: &Arguments<'_>) -> Option<Wrapped> {
    let file_at = arguments.operands.first().map(|it| it.position);
    let is_first = |position| file_at.is_none_or(|file_at| position < file_at);
    let chosen =
        arguments.options.iter().find(|it| is_among(&it.name, "-m -c") && is_first(it.position));
    let Some(option) = chosen else {
        return starting_at(command, file_at.filter(|_| arguments.operand(0) != "-")?);
    };
    let module = option.value.filter(|_| option.name == "-m")?;
    let is_attached = !command.words[option.position + 1].ends_with('m')
        || command.words[option.position + 1].ends_with(module);
    let rest = command.words.get(option.position + if is_attached { 2 } else { 3 }..)?;
    let words = [&[module.to_owned()], rest].concat();
    wrapped(option.position + 1, vec![Inner::Words { assignments: Vec::new(), words }])
}

/// Each of the `actions` begins a command. In it, `{}` becomes a file in the folder that is searched.
fn find(words: &[String], actions: &[&str]) -> Option<Wrapped> {
    let is_action = |word: &String| actions.contains(&word.as_str());
    let own_words = words.iter().position(is_action)? + 1;
    let folder = words.first().filter(|word| !word.starts_with(['-', '(', '!']));
    let found = format!("{}/{{}}", folder.map_or(".", String::as_str));
    if found.len() > LONGEST_FOLDER {
        return wrapped(own_words, vec![Inner::Beyond(Limit::Expansion)]);
    }
    let inner = words[own_words..].split(is_action).map(|action| {
        let words = action.iter().take_while(|word| !is_among(word, "; +"));
        let words = words.map(|word| if word == "{}" { found.clone() } else { word.clone() });
        Inner::Words { assignments: Vec::new(), words: words.collect() }
    });
    wrapped(own_words, inner.collect())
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
