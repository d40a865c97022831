//! Follows a script from folder to folder. A folder is absolute, or relative to where the script begins.

use std::mem::replace;

use super::arguments::is_option;
use super::{Command, ROOT, UNKNOWN};
use crate::patterns::limits::{LONGEST_FOLDER, Limit};

#[derive(Debug, Default)]
pub(super) struct Folders {
    pub present: String,
    /// Where `cd -` leads.
    earlier: Option<String>,
    /// Where `popd` leads.
    stack: Vec<String>,
}

impl Folders {
    /// Moves as `command` would. After an error, the folder is unknown.
    pub fn follow(&mut self, command: &Command) -> Result<(), Limit> {
        let next = match command.program.as_str() {
            "cd" | "pushd" | "set-location" | "push-location" => {
                match command.words.iter().skip(1).find(|word| !is_option(word)) {
                    None => Some("~".to_owned()),
                    Some(target) if target == "-" => self.earlier.take(),
                    Some(target) => Some(entered(&self.present, target)),
                }
            }
            "popd" | "pop-location" => self.stack.pop(),
            _ => return Ok(()),
        };

        let left = replace(&mut self.present, next.unwrap_or_else(|| UNKNOWN.to_string()));
        if command.program.starts_with("push") {
            self.stack.push(left.clone());
        }
        self.earlier = Some(left);
        if self.present.len() > LONGEST_FOLDER {
            self.present = UNKNOWN.to_string();
            return Err(Limit::PathLength);
        }
        Ok(())
    }
}

/// Where `cd target` leads from `folder`. As in a shell, `..` takes back the name before it, even if
/// that is a link.
pub fn entered(folder: &str, target: &str) -> String {
    let path = within(folder, target);
    if path.starts_with(UNKNOWN) {
        return UNKNOWN.to_string();
    }
    let mut names = Vec::new();
    for (number, name) in path.split('/').enumerate() {
        let can_go_up = match names[..] {
            [] | [.., ".."] => false,
            [_] => !is_rooted(&path),
            _ => true,
        };
        match name {
            ".." if can_go_up => {
                names.pop();
            }
            "." => {}
            "" if number > 0 => {}
            _ => names.push(name),
        }
    }
    if names == [""] && !path.is_empty() { "/".to_owned() } else { names.join("/") }
}

/// The folder that the paths of `command` start from. It is `None` if that is too long.
pub(super) fn working_folder(command: &Command) -> Option<String> {
    let mut folder = command.folder.clone();
    if command.program != "git" || !command.words.iter().any(|word| word == "-C") {
        return Some(folder);
    }
    let arguments = command.arguments();
    for option in arguments.before_operand(0).filter(|option| option.name == "-C") {
        folder = within(&folder, option.value.unwrap_or(""));
        if folder.len() > LONGEST_FOLDER {
            return None;
        }
    }
    Some(folder)
}

/// `path` as it is seen from where the script begins, for a command that runs in `folder`.
pub fn within(folder: &str, path: &str) -> String {
    if is_rooted(path) || folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
}

fn is_rooted(path: &str) -> bool {
    path.starts_with(['/', '\\', '~', UNKNOWN, ROOT]) || path.get(1..2) == Some(":")
}
