//! The declarations of a Go file.

use super::{Item, Role, joined, split};
use crate::proofs::judges::tokens::{Kind, Language, Token};

const TEST_PREFIXES: [&str; 4] = ["Test", "Example", "Benchmark", "Fuzz"];

pub fn items<'a>(tokens: &'a [Token<'a>]) -> Vec<Item<'a>> {
    let declarations = split(tokens, |_, next| {
        next.kind == Kind::Pragma
            || (next.indent.is_some() && next.is("package import func var const type"))
    });

    let mut items = Vec::new();
    for declaration in declarations {
        let plain = |name, role| Item::new(declaration, Language::Go, name, role);
        match declaration {
            [keyword, _] if keyword.is("package") => items.push(plain("", Role::Preamble)),
            [keyword, list] if keyword.is("import") && list.is_group('(') => {
                let lines = split(&list.children, |_, next| next.indent.is_some());
                items.extend(lines.into_iter().map(import));
            }
            [keyword, line @ ..] if keyword.is("import") => items.push(import(line)),
            [keyword, name, _, body]
                if keyword.is("func") && is_test(name.text) && body.is_group('{') =>
            {
                items.push(plain(name.text, Role::Test));
            }
            _ => items.push(plain("", Role::Other)),
        }
    }
    items
}

fn is_test(name: &str) -> bool {
    name != "TestMain" && TEST_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn import<'a>(line: &'a [Token<'a>]) -> Item<'a> {
    let name = match line {
        [path] => path.unquoted().rsplit('/').next(),
        [alias, _] if !alias.is("_ .") => Some(alias.text),
        _ => None,
    };
    match name {
        Some(name) => Item::import(line, name, joined(line)),
        None => Item::new(line, Language::Go, "", Role::Other),
    }
}
