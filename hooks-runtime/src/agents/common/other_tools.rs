//! The files that a tool of no known shape reads or writes, such as an MCP server's. Its name and the
//! names of its arguments are all there is to go by.

use serde_json::Value;

use crate::base::text::is_among;
use crate::protocol::event::{Action, Added, FileEdit};

/// Names of arguments are compared in lower case and without `_`.
const PATH_KEYS: &str = "path paths file files filepath filepaths filename relativepath absolutepath \
                         pathinproject notebookpath targetfile";
const TARGET_KEYS: &str =
    "destination dest destinationpath newpath targetpath outputpath outputfile";
const SOURCE_KEYS: &str = "source src sourcepath oldpath";
const NEW_TEXT_KEYS: [&str; 13] = [
    "content",
    "contents",
    "text",
    "body",
    "code",
    "file_text",
    "new_string",
    "new_str",
    "new_text",
    "newText",
    "newString",
    "new_content",
    "repl",
];
const OLD_TEXT_KEYS: [&str; 6] =
    ["old_string", "old_str", "old_text", "oldText", "oldString", "needle"];

const READING_VERBS: &str = "read get view cat open show grep rg";
const LOOKING_VERBS: &str = "list find search stat info tree check lint";
const MOVING_VERBS: &str = "move rename";
const WRITING_VERBS: &str = "write edit create update delete remove replace insert append patch save \
                             put copy apply modify format";

/// What a word in a tool's name says that the tool does.
#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Read,
    Look,
    Move,
    Write,
}

impl Verb {
    fn of(word: &str) -> Option<Self> {
        let lists = [
            (READING_VERBS, Self::Read),
            (LOOKING_VERBS, Self::Look),
            (MOVING_VERBS, Self::Move),
            (WRITING_VERBS, Self::Write),
        ];
        lists.into_iter().find(|(list, _)| is_among(word, list)).map(|(_, verb)| verb)
    }
}

/// The files that a call seems to read and to write.
#[derive(Default)]
pub struct UsedFiles<'a> {
    pub reads: Vec<&'a str>,
    pub writes: Vec<FileEdit<'a>>,
}

pub fn files<'a>(name: &str, input: &'a Value, action: &Action<'_>) -> UsedFiles<'a> {
    let mut used = UsedFiles::default();
    if !matches!(action, Action::Search | Action::Other) {
        return used;
    }

    let words = words_of(name);
    let has_text = NEW_TEXT_KEYS.iter().any(|key| input[key].is_string());
    let verb = if has_text && words.iter().any(|word| is_among(word, WRITING_VERBS)) {
        Some(Verb::Write)
    } else {
        words.iter().find_map(|word| Verb::of(word))
    };

    if verb == Some(Verb::Read) && !words.iter().any(|word| word == "info") {
        used.reads = paths_under(input, PATH_KEYS);
        return used;
    }
    if *action == Action::Search || creates_folder(&words) {
        return used;
    }

    let written = match verb {
        Some(Verb::Move) => [PATH_KEYS, SOURCE_KEYS, TARGET_KEYS]
            .iter()
            .flat_map(|keys| paths_under(input, keys))
            .collect(),
        Some(Verb::Write) => {
            let targets = paths_under(input, TARGET_KEYS);
            if targets.is_empty() { paths_under(input, PATH_KEYS) } else { targets }
        }
        None if has_text => paths_under(input, PATH_KEYS),
        Some(Verb::Read | Verb::Look) | None => Vec::new(),
    };
    for path in written {
        used.writes.extend(edits(path, input, &NEW_TEXT_KEYS));
    }
    used
}

fn creates_folder(words: &[String]) -> bool {
    words.first().is_some_and(|word| word == "create")
        && words.iter().any(|word| is_among(word, "directory folder dir"))
}

/// The paths in the arguments that `keys` name. Such an argument is one path or a list of them.
fn paths_under<'a>(input: &'a Value, keys: &str) -> Vec<&'a str> {
    let mut paths = Vec::new();
    for (key, value) in input.as_object().into_iter().flatten() {
        if !is_among(&key.to_lowercase().replace('_', ""), keys) {
            continue;
        }
        let items = match value {
            Value::Array(items) => items.as_slice(),
            one => std::slice::from_ref(one),
        };
        paths.extend(items.iter().filter_map(Value::as_str).filter(|path| !path.is_empty()));
    }
    paths
}

/// One edit of `path` for the call, or one for each item of its `edits`.
pub fn edits<'a>(path: &'a str, input: &'a Value, new_keys: &[&str]) -> Vec<FileEdit<'a>> {
    let steps = match input["edits"].as_array() {
        Some(steps) if !steps.is_empty() => steps.as_slice(),
        _ => std::slice::from_ref(input),
    };
    steps.iter().map(|step| FileEdit { path, added: added_by(step, new_keys) }).collect()
}

fn added_by<'a>(step: &'a Value, new_keys: &[&str]) -> Added<'a> {
    let Some(new) = new_keys.iter().find_map(|key| step[key].as_str()) else {
        return Added::Unknown;
    };
    match OLD_TEXT_KEYS.iter().find_map(|key| step[key].as_str()) {
        Some(old) => Added::Replacement { old, new },
        None => Added::Text(new),
    }
}

/// The words of the tool's own name, in lower case. The server's name is left out where it can be told.
fn words_of(name: &str) -> Vec<String> {
    let server_and_tool = match name.strip_prefix("mcp_") {
        Some(with_server) if !name.contains("__") => with_server.split_once('_'),
        _ => name.rsplit_once("__").or(name.split_once(['-', ':'])),
    };
    let tool = server_and_tool.map_or(name, |(_, tool)| tool);

    let mut spaced = String::new();
    for character in tool.chars() {
        if character.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_tools_name_says_what_it_does_with_its_paths() {
        let plain = json!({"path": "a"});
        let moving = json!({"source": "a", "destination": "b"});
        for (name, input, read, written) in [
            ("mcp__fs__write_file", &plain, "", "a"),
            ("mcp_search_deleteFile", &json!({"filePath": "a"}), "", "a"),
            ("open-edit_file", &json!({"path": "a", "edits": [{}, {}]}), "", "aa"),
            ("mcp__fs__move_file", &moving, "", "ab"),
            ("mcp__fs__copy_file", &moving, "", "b"),
            ("mcp__edit__read_files", &json!({"paths": ["a", "b"]}), "ab", ""),
            ("mcp__fs__get_file_info", &plain, "", ""),
            ("mcp__fs__create_directory", &plain, "", ""),
            ("mcp__fs__list_directory", &plain, "", ""),
            ("get_or_create_file", &json!({"path": "a", "content": ""}), "", "a"),
            ("mcp__x__frobnicate", &plain, "", ""),
            ("mcp__x__frobnicate", &json!({"path": "a", "content": ""}), "", "a"),
        ] {
            let used = files(name, input, &Action::Other);
            let writes: String = used.writes.iter().map(|edit| edit.path).collect();
            assert_eq!(used.reads.concat(), read, "{name}");
            assert_eq!(writes, written, "{name}");
        }
    }
}
