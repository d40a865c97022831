//! Python's statements, for pytest and unittest.

use super::{Item, Role, between_commas, joined, split};
use crate::base::text::is_among;
use crate::proofs::judges::tokens::{Kind, Language, Token, has_word, spelling};

/// These bring no tests of their own.
const PLAIN_BASES: &str =
    "object TestCase IsolatedAsyncioTestCase SimpleTestCase TransactionTestCase APITestCase";
const MAIN_GUARDS: [&str; 3] = [
    "if__name__==\"__main__\":unittest.main(",
    "if__name__==\"__main__\":pytest.main(",
    "if__name__==\"__main__\":main(",
];

pub fn items<'a>(tokens: &'a [Token<'a>]) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for statement in statements(tokens) {
        let is_docstring = matches!(statement, [text]
            if text.text.starts_with(['"', '\'']) && !text.text.contains(">>>"));
        if is_docstring {
            continue;
        }
        match imports(statement) {
            Some(imports) => items.extend(imports),
            None => items.push(item(statement)),
        }
    }

    // Any new name may be that of a test which came in by the star.
    let has_unseen_tests = items.iter().any(|item| {
        let text = joined(item.tokens);
        text.ends_with("import*") && text.contains("test")
    });
    if has_unseen_tests {
        for item in items.iter_mut().filter(|item| !matches!(item.role, Role::Suite { .. })) {
            item.role = Role::Other;
        }
    }
    items
}

/// A statement has its decorators, and all the lines that are indented below it.
fn statements<'a>(tokens: &'a [Token<'a>]) -> Vec<&'a [Token<'a>]> {
    let margin = tokens.first().and_then(|token| token.indent);
    split(tokens, |so_far, next| {
        if next.indent.is_none() || next.indent > margin || next.is("else elif except finally") {
            return false;
        }
        let last_line = so_far.iter().rfind(|token| token.indent.is_some());
        !last_line.is_some_and(|first| first.is("@"))
    })
}

fn item<'a>(statement: &'a [Token<'a>]) -> Item<'a> {
    let plain = |name, role| Item::new(statement, Language::Python, name, role);
    let start = statement.iter().position(|token| token.indent.is_some() && !token.is("@"));
    let mut rest = &statement[start.unwrap_or(0)..];
    if rest[0].is("async") {
        rest = &rest[1..];
    }

    match rest {
        [keyword, name, ..] if keyword.is("class") => {
            class(statement, rest).unwrap_or_else(|| plain(name.text, Role::Other))
        }
        [keyword, name, ..] if keyword.is("def") && name.text.starts_with("test") => {
            plain(name.text, Role::Test)
        }
        [keyword, name, ..] if keyword.is("def") && !is_hook(name.text) => {
            plain(name.text, Role::Helper)
        }
        [name, sign, ..] if sign.is("=") && !is_hook(name.text) => plain(name.text, Role::Helper),
        _ if is_main_guard(statement) => plain("", Role::Preamble),
        _ => plain("", Role::Other),
    }
}

/// `definition` is the statement without its decorators.
fn class<'a>(statement: &'a [Token<'a>], definition: &'a [Token<'a>]) -> Option<Item<'a>> {
    let name = definition.get(1)?.text;
    let colon = definition.iter().position(|token| token.is(":"))?;
    let body = &definition[colon + 1..];
    body.first()?.indent?;

    let bases = &definition.get(2)?.children;
    if !name.contains("Test") && !joined(bases).contains("Test") {
        return None;
    }
    let inherits =
        between_commas(bases).any(|base| !base.last().is_some_and(|last| last.is(PLAIN_BASES)));
    let mut items = items(body);
    // In a class, an import defines a method.
    for import in items.iter_mut().filter(|item| matches!(item.role, Role::Import)) {
        import.role = Role::Other;
    }
    let head = &statement[..statement.len() - body.len()];
    Some(Item {
        tokens: statement,
        spelling: spelling(head, Language::Python),
        name: name.to_owned(),
        role: Role::Suite { items, inherits },
    })
}

/// Whether a runner looks for this name by itself.
fn is_hook(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace("async", "");
    ["setup", "teardown", "pytest_", "__"].iter().any(|start| name.starts_with(start))
        || is_among(&name, "pytestmark load_tests run")
}

fn is_main_guard(statement: &[Token<'_>]) -> bool {
    let Some((arguments, start)) = statement.split_last() else { return false };
    let text = joined(start).replace('\'', "\"") + "(";
    arguments.is_group('(') && MAIN_GUARDS.contains(&text.as_str())
}

/// It is `None` for any other statement, and for an import whose effect is more than plain names.
fn imports<'a>(statement: &'a [Token<'a>]) -> Option<Vec<Item<'a>>> {
    if !statement[0].is("import from") || has_word(statement, "* ; __future__") {
        return None;
    }
    let keyword = statement.iter().position(|token| token.is("import"))?;
    let module = joined(&statement[..keyword]);
    let list = match &statement[keyword + 1..] {
        [group] if group.kind == Kind::Group => &group.children,
        list => list,
    };

    let mut imports = Vec::new();
    for part in between_commas(list) {
        let name = match part {
            [.., keyword, alias] if keyword.is("as") => alias.text,
            _ => part[0].text,
        };
        let mut import = Item::import(statement, name, format!("{module} {}", joined(part)));
        if is_hook(name) && name != "run" && name != "__version__" {
            import.role = Role::Other;
        }
        imports.push(import);
    }
    Some(imports)
}
