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

/// The files that the call seems to read, and those that it seems to write.
pub fn files<'a>(
    name: &str,
    input: &'a Value,
    action: &Action<'_>,
) -> (Vec<&'a str>, Vec<FileEdit<'a>>) {
    let named = |keys: &str| {
        let fields = input.as_object().into_iter().flatten();
        let values = fields.filter(|(key, _)| is_among(&key.to_lowercase().replace('_', ""), keys));
        let items =
            values.flat_map(|(_, it)| it.as_array().map_or(std::slice::from_ref(it), |it| it));
        Vec::from_iter(items.filter_map(Value::as_str).filter(|path| !path.is_empty()))
    };
    if !matches!(action, Action::Search | Action::Other) {
        return Default::default();
    }
    let words = words_of(name);
    let verbs = [READING_VERBS, LOOKING_VERBS, MOVING_VERBS, WRITING_VERBS];
    let verbs_of = |word: &String| verbs.into_iter().find(|list| is_among(word, list));
    let has_text = NEW_TEXT_KEYS.iter().any(|key| input[key].is_string());
    let writes_text = has_text && words.iter().any(|word| is_among(word, WRITING_VERBS));
    let verb = if writes_text { Some(WRITING_VERBS) } else { words.iter().find_map(verbs_of) };
    let written = match verb {
        Some(READING_VERBS) if !words.iter().any(|it| it == "info") => {
            return (named(PATH_KEYS), Vec::new());
        }
        _ if *action == Action::Search => Vec::new(),
        _ if words.first().is_some_and(|it| it == "create")
            && words.iter().any(|it| is_among(it, "directory folder dir")) =>
        {
            Vec::new()
        }
        Some(MOVING_VERBS) => [PATH_KEYS, SOURCE_KEYS, TARGET_KEYS].map(named).concat(),
        Some(WRITING_VERBS) if !named(TARGET_KEYS).is_empty() => named(TARGET_KEYS),
        Some(WRITING_VERBS) => named(PATH_KEYS),
        None if has_text => named(PATH_KEYS),
        _ => Vec::new(),
    };
    (Vec::new(), written.into_iter().flat_map(|path| edits(path, input, &NEW_TEXT_KEYS)).collect())
}

/// One edit of `path` for the call, or one for each item of its `edits`.
pub fn edits<'a>(path: &'a str, input: &'a Value, new_keys: &[&str]) -> Vec<FileEdit<'a>> {
    let edit = |step: &'a Value| {
        let text_at = |keys: &[&str]| keys.iter().find_map(|key| step[key].as_str());
        let added = match (text_at(&OLD_TEXT_KEYS), text_at(new_keys)) {
            (Some(old), Some(new)) => Added::Replacement { old, new },
            (_, new) => new.map_or(Added::Unknown, Added::Text),
        };
        FileEdit { path, added }
    };
    let steps = input["edits"].as_array().filter(|steps| !steps.is_empty());
    steps.map_or(std::slice::from_ref(input), |it| it).iter().map(edit).collect()
}

/// The words of the tool's own name, in lower case. The server's name is left out where it can be told.
fn words_of(name: &str) -> Vec<String> {
    let own = match name.strip_prefix("mcp_").filter(|_| !name.contains("__")) {
        Some(with_server) => with_server.split_once('_'),
        None => name.rsplit_once("__").or(name.split_once(['-', ':'])),
    };
    let mut spaced = String::new();
    for character in own.map_or(name, |(_, own)| own).chars() {
        spaced.extend(character.is_uppercase().then_some(' '));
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
        let (plain, moving) = (json!({"path": "a"}), json!({"source": "a", "destination": "b"}));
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
            let (reads, writes) = files(name, input, &Action::Other);
            let writes = String::from_iter(writes.iter().map(|edit| edit.path));
            assert_eq!((reads.concat().as_str(), writes.as_str()), (read, written), "{name}");
        }
    }
}
