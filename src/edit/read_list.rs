//! Our entries in a top-level YAML key that holds one file name or a list of them.

use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::install_record::SharedFile;
use serde_yaml::Value;

use super::{CORRECT_IT, Document, Step, WHOLE_FILE, yaml};

fn listed(value: Option<&Value>) -> Vec<Value> {
    match value {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::Sequence(items)) => items.clone(),
        Some(one) => vec![one.clone()],
    }
}

/// The key in `SharedFile::replaced` for the original text of the value.
fn pointer(key: &str) -> String {
    format!("/{key}")
}

pub fn add(
    document: &mut Document,
    key: &str,
    names: &[String],
    shared: &mut SharedFile,
) -> Result<()> {
    let path = [Step::Key(key)];
    for name in names {
        let root = yaml::value(document)?;
        let current = root.get(key);
        if current.is_some_and(Value::is_mapping) || !(root.is_mapping() || root.is_null()) {
            let cause =
                format!("`{key}` must be a top-level key with a file name or a list of them");
            return Err(Problem::in_file(&document.path, cause, CORRECT_IT));
        }

        let item = Value::from(name.as_str());
        let mut items = listed(current);
        if items.contains(&item) {
            continue;
        }

        if document.exists && document.text.is_empty() {
            shared.replaced.insert(WHOLE_FILE.to_owned(), String::new());
        }
        let is_filled_list = !items.is_empty() && current.is_some_and(Value::is_sequence);
        if !is_filled_list && let Some(original) = yaml::source(document, &path) {
            shared.replaced.insert(pointer(key), original);
        }

        if current.is_none_or(Value::is_sequence) {
            yaml::push(document, &path, &item)?;
        } else {
            items.push(item);
            yaml::set(document, &path, &items.into())?;
        }
        shared.added.insert(name.clone());
    }
    Ok(())
}

/// Takes out the entries that we added, except those in `keep`.
pub fn remove(
    document: &mut Document,
    key: &str,
    keep: &[String],
    shared: &mut SharedFile,
) -> Result<()> {
    let path = [Step::Key(key)];
    let root = yaml::value(document)?;
    let Some(items) = root.get(key).and_then(Value::as_sequence) else { return Ok(()) };

    let mut going = Vec::new();
    let mut staying = Vec::new();
    for (index, item) in items.iter().enumerate() {
        match item.as_str() {
            Some(name) if shared.added.contains(name) && !keep.iter().any(|kept| kept == name) => {
                going.push(index)
            }
            _ => staying.push(item.clone()),
        }
    }
    shared.added.retain(|name| keep.contains(name));
    if going.is_empty() {
        return Ok(());
    }

    for index in going.into_iter().rev() {
        yaml::remove(document, &[Step::Key(key), Step::Index(index)])?;
    }
    match shared.replaced.get(&pointer(key)) {
        Some(text) if listed(serde_yaml::from_str(text).ok().as_ref()) == staying => {
            yaml::set_source(document, &path, text)?;
        }
        None if staying.is_empty() => yaml::remove(document, &path)?,
        _ => {}
    }
    document.exists = !document.text.is_empty() || shared.replaced.contains_key(WHOLE_FILE);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::document;

    #[test]
    fn every_form_of_the_list_takes_our_entries_and_gives_them_back() {
        let ours = ["rules/a, b.md".to_owned(), "c.md".to_owned()];
        for (text, theirs) in [
            ("", 0),
            ("# only a comment", 0),
            ("model: x # fast\n", 0),
            ("read:\nmodel: x\n", 0),
            ("read: ~\n", 0),
            ("read: []\n", 0),
            ("read: MY, NOTES.md  # mine\r\nmodel: x\r\n", 1),
            ("read: ['A.md', B.md] # mine\n", 2),
            ("read:\n  - A.md # mine\n  # - B.md\nmodel: x", 1),
            ("---\nread:\n- A.md", 1),
        ] {
            let mut file = document(text);
            let mut shared = SharedFile::default();
            add(&mut file, "read", &ours, &mut shared).unwrap();
            let items = listed(yaml::value(&file).unwrap().get("read"));
            assert_eq!(items[theirs..], ours.clone().map(Value::from), "{text:?}");
            remove(&mut file, "read", &[], &mut shared).unwrap();
            assert_eq!(file.into_bytes().map(String::from_utf8), Some(Ok(text.to_owned())));
        }
    }

    #[test]
    fn an_entry_that_the_user_listed_first_stays() {
        let mut file = document("read: [c.md]\n");
        let mut shared = SharedFile::default();
        add(&mut file, "read", &["c.md".to_owned(), "d.md".to_owned()], &mut shared).unwrap();
        remove(&mut file, "read", &[], &mut shared).unwrap();
        assert_eq!(file.text, "read: [c.md]\n");
    }
}
