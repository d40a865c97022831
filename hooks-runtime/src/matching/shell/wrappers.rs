//! Commands that run other commands, such as `sudo`, `sh -c`, `npx` and `find -exec`.

use super::option_tables::without_version;
use super::{Arguments, Command, Syntax, is_among};

pub(super) const SHELLS: &str = "sh bash zsh dash ksh ash fish";

/// Each row has programs, and the operands that come before the command. `_` is any one operand.
const WRAPPERS: &[(&str, &str)] = &[
    ("sudo doas env time nice ionice nohup setsid command builtin exec eval trap stdbuf", ""),
    ("xargs parallel watch strace ltrace chronic unbuffer caffeinate busybox winpty xvfb-run", ""),
    ("npx pnpx bunx uvx corepack cross-env env-cmd dotenv source .", ""),
    ("timeout gtimeout flock", "_"),
    ("npm", "exec|x"),
    ("pnpm yarn", "exec|dlx"),
    ("bun", "x|run"),
    ("yarn", "run"),
    ("uv poetry pdm hatch pipenv pipx rye pixi conda mamba micromamba coverage", "run"),
    ("uv", "tool run"),
    ("bundle pyenv rbenv asdf", "exec"),
    ("direnv", "exec _"),
    ("rustup", "run _"),
    ("git", "submodule foreach"),
    ("git", "bisect run"),
];
/// These run whatever follows `--`.
const AFTER_DASHES: &str = "mise op doppler infisical aws-vault";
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
    Words { assignments: Vec<String>, words: Vec<String> },
    Script(String, Syntax),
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
        "su" | "runuser" | "script" => in_options(&arguments, "-c --command", command),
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
        None if program == "yarn" && arguments.operand(0) == "workspace" => {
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
    if program == "command" && own.has("-v -V") {
        return None;
    }
    let folders = own.values(match program {
        "env" | "pnpm" | "poetry" => "-C --chdir --dir --directory",
        "git" => "",
        _ => "--chdir --cwd --directory",
    });
    Some(Wrapped {
        folder: folders.first().map(|it| (*it).to_owned()),
        ..starting_at(command, start)?
    })
}

/// The inner command begins at the argument `start`. A first word that holds a whole script is one.
fn starting_at(command: &Command, start: usize) -> Option<Wrapped> {
    let rest = command.words.get(start + 1..)?;
    let is_assignment = |word: &&String| {
        word.split_once('=').is_some_and(|(name, _)| shuck_ast::is_shell_variable_name(name))
    };
    let is_skipped = |word: &&String| *word == "-" || (is_assignment(word) && rest.len() > 1);
    let (skipped, words) = rest.split_at(rest.iter().take_while(is_skipped).count());
    let first = words.first()?;
    let inner = if first.contains([' ', '\n', ';', '|', '&']) && !first.starts_with('/') {
        Inner::Script(words.join(" "), Syntax::Posix)
    } else {
        // Package runners take a version after the name, as in `prisma@5`.
        let name = first.rsplit_once('@').filter(|it| !it.0.is_empty() && !it.1.contains('/'));
        let words = [&[name.map_or(first.as_str(), |it| it.0).to_owned()], &words[1..]].concat();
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
    let folder = words.first().filter(|it| !it.starts_with(['-', '(', '!']) && it.len() < 256);
    let found = format!("{}/{{}}", folder.map_or(".", |it| it));
    let inner = words[own_words..].split(is_action).map(|action| {
        let words = action.iter().take_while(|word| !is_among(word, "; +"));
        let words = words.map(|word| if word == "{}" { found.clone() } else { word.clone() });
        Inner::Words { assignments: Vec::new(), words: words.collect() }
    });
    wrapped(own_words, inner.collect())
}
