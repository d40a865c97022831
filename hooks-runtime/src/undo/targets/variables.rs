//! Gives a script the variables that its shell would have, since one that is not set turns `"$DIR"/*` into `/*`.

use crate::base::text::is_among;
use crate::protocol::call::{Call, script_in};
use crate::protocol::capabilities::Capabilities;
use crate::shell::{Script, Syntax, UNKNOWN, Variables};

/// These can set any variable.
const SETTING_UNSEEN: &str = "read readarray mapfile getopts source . eval printf";
/// A shell sets these itself, or the parser knows them.
const KNOWN: &str =
    "HOME PWD OLDPWD RANDOM UID EUID PPID BASHPID SECONDS HOSTNAME OSTYPE REPLY BASH_SOURCE";

pub(super) struct Resolved {
    pub script: Script,
    pub unset: Vec<String>,
}

/// `None` where no variable makes a difference. An agent's shell begins with much the same variables as its hooks.
pub(super) fn resolve(call: &Call<'_>, capabilities: &Capabilities) -> Option<Resolved> {
    let has_unknown_word = call
        .destructions
        .iter()
        .any(|step| step.folder.contains(UNKNOWN) || step.destruction.has_unknown_word());
    if !has_unknown_word {
        return None;
    }
    let (text, Syntax::Posix) = script_in(call.tool, capabilities)? else { return None };
    let may_set_any = call.script.commands.iter().any(|command| {
        is_among(&command.program, SETTING_UNSEEN)
            && (command.program != "printf" || command.words.iter().any(|word| word == "-v"))
    });

    let mut variables = Variables::new();
    let mut unset = Vec::new();
    for name in names_in(text) {
        if is_among(name, KNOWN) || name.ends_with("_PROJECT_DIR") || variables.contains_key(name) {
            continue;
        }
        if let Some(value) = call.site.environment.get(name) {
            variables.insert(name.to_owned(), value.to_owned());
        } else if !may_set_any {
            variables.insert(name.to_owned(), String::new());
            if !text.contains(&format!("{name}=")) {
                unset.push(name.to_owned());
            }
        }
    }
    if variables.is_empty() {
        return None;
    }
    Some(Resolved { script: Script::parse_with(text, Syntax::Posix, variables), unset })
}

/// The names after each `$` or `${`.
fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.split('$').skip(1).map(|rest| rest.strip_prefix('{').unwrap_or(rest));
    let names = starts.filter_map(|rest| {
        rest.split(|character: char| !character.is_ascii_alphanumeric() && character != '_').next()
    });
    names.filter(|name| shuck_ast::is_shell_variable_name(name))
}
