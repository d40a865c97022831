//! The statements of JavaScript and TypeScript, for Jest, Vitest, Mocha and `node --test`.

use super::{Item, Role, between_commas, joined, split};
use crate::proofs::judges::tokens::{Kind, Language, Token, has_word, spelling};

const LANGUAGE: Language = Language::JavaScript { has_markup: true };
const TESTS: &str = "it test specify xit xtest fit";
const SUITES: &str = "describe suite context xdescribe xcontext fdescribe";

pub fn items<'a>(tokens: &'a [Token<'a>]) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for statement in split(tokens, begins_statement) {
        let statement = match statement {
            [start @ .., last] if last.is(";") => start,
            whole => whole,
        };
        if statement.is_empty() {
            continue;
        }
        match imports(statement) {
            Some(imports) => items.extend(imports),
            None => items.push(test_or_suite(statement).unwrap_or_else(|| other(statement))),
        }
    }
    items
}

/// Without a semicolon, a line begins a statement only where it cannot go on with the one before.
fn begins_statement(so_far: &[Token<'_>], next: &Token<'_>) -> bool {
    let is_open = match so_far {
        [.., last] if last.is(";") => return !next.is("else"),
        [only] if only.kind == Kind::Pragma => return true,
        [.., keyword, condition] if keyword.is("if for while") && condition.is_group('(') => true,
        [.., last] => last.is("else do await") || (last.kind == Kind::Mark && !last.is("> ++ --")),
        [] => false,
    };
    next.indent.is_some()
        && !is_open
        && matches!(next.kind, Kind::Word | Kind::Pragma)
        && !next.is("else catch finally instanceof in as satisfies from extends")
}

fn other<'a>(statement: &'a [Token<'a>]) -> Item<'a> {
    let (name, role) = match statement {
        [only] if only.kind == Kind::Pragma || only.unquoted() == "use strict" => {
            ("", Role::Preamble)
        }
        [keyword, name, ..] if keyword.is("const let function class type interface") => {
            (name.text, Role::Helper)
        }
        [first, keyword, name, ..] if first.is("async") && keyword.is("function") => {
            (name.text, Role::Helper)
        }
        _ => ("", Role::Other),
    };
    Item::new(statement, LANGUAGE, name, role)
}

/// As in `it("title", ..)` and `describe.each(table)("title", ..)`.
fn test_or_suite<'a>(statement: &'a [Token<'a>]) -> Option<Item<'a>> {
    let (call, callee) = statement.split_last()?;
    let (function, modifiers) = callee.split_first()?;
    let is_chain = modifiers.iter().all(|token| token.kind != Kind::Mark || token.is(". < >"));
    let title = call.children.first()?;
    if !call.is_group('(') || !is_chain || title.kind != Kind::Literal {
        return None;
    }
    if function.is(TESTS) {
        return Some(Item::new(statement, LANGUAGE, title.unquoted(), Role::Test));
    }

    let arguments = match &call.children[..] {
        [start @ .., last] if last.is(",") => start,
        whole => whole,
    };
    let [head @ .., body] = arguments else { return None };
    let is_function = head.last().is_some_and(|token| token.is("=>") || token.is_group('('));
    if !function.is(SUITES) || !is_function || !body.is_group('{') {
        return None;
    }
    Some(Item {
        tokens: statement,
        spelling: spelling(callee, LANGUAGE) + &spelling(head, LANGUAGE),
        name: title.unquoted().to_owned(),
        role: Role::Suite { items: items(&body.children), inherits: false },
    })
}

/// It is `None` for any other statement, and for an import that binds no name, which is there for its effect.
fn imports<'a>(statement: &'a [Token<'a>]) -> Option<Vec<Item<'a>>> {
    let (bindings, module) = match statement {
        [keyword, bindings @ .., from, module] if keyword.is("import") && from.is("from") => {
            (bindings, module.text.to_owned())
        }
        [keyword, _, sign, function, argument, members @ ..]
            if keyword.is("const let var")
                && sign.is("=")
                && function.is("require")
                && matches!(&argument.children[..], [module] if module.kind == Kind::Literal)
                && members.iter().all(|token| token.kind == Kind::Word || token.is(".")) =>
        {
            (&statement[1..2], joined(&statement[3..]))
        }
        _ => return None,
    };

    let mut imports = Vec::new();
    for binding in between_commas(bindings) {
        let last = binding.last()?;
        if last.kind == Kind::Word {
            imports.push(Item::import(
                statement,
                last.text,
                format!("{module} {}", joined(binding)),
            ));
        }
        for member in between_commas(&last.children) {
            let name = member.last().filter(|name| name.kind == Kind::Word)?;
            if has_word(member, "=") {
                return None;
            }
            imports.push(Item::import(
                statement,
                name.text,
                format!("{module}.{}", joined(member)),
            ));
        }
    }
    (!imports.is_empty()).then_some(imports)
}
