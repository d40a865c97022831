//! Reads test code as a tree of statements: which are tests, which are suites of them, and which are imports.

mod go;
mod javascript;
mod python;
pub mod rust;

use super::tokens::{Language, Token, spelling};

pub struct Item<'a> {
    pub tokens: &'a [Token<'a>],
    /// Equal for two items that mean the same. That of a suite leaves out what is in it.
    pub spelling: String,
    /// What it defines, or its title. It is empty if there is none.
    pub name: String,
    pub role: Role<'a>,
}

pub enum Role<'a> {
    Test,
    /// A class, a `describe` block or a module.
    Suite {
        items: Vec<Item<'a>>,
        /// It may have tests from elsewhere, which a new one would override.
        inherits: bool,
    },
    /// One name that an import binds.
    Import,
    /// A definition that does nothing until it is named.
    Helper,
    /// What every file of tests may have, and what reaches no other file, such as Go's `package` line.
    Preamble,
    Other,
}

impl<'a> Item<'a> {
    fn new(tokens: &'a [Token<'a>], language: Language, name: &str, role: Role<'a>) -> Self {
        Self { tokens, spelling: spelling(tokens, language), name: name.to_owned(), role }
    }

    /// `origin` tells what the name is bound to.
    fn import(tokens: &'a [Token<'a>], name: &str, origin: String) -> Self {
        Self { tokens, spelling: origin, name: name.to_owned(), role: Role::Import }
    }

    pub fn children(&self) -> &[Item<'a>] {
        match &self.role {
            Role::Suite { items, .. } => items,
            _ => &[],
        }
    }
}

pub fn of<'a>(tokens: &'a [Token<'a>], language: Language) -> Vec<Item<'a>> {
    match language {
        Language::Python => python::items(tokens),
        Language::JavaScript { .. } => javascript::items(tokens),
        Language::Go => go::items(tokens),
        Language::Rust => rust::items(tokens),
    }
}

/// Every item at any depth, each with the names of its suites and then its own.
pub fn flattened<'a>(items: &'a [Item<'a>]) -> Vec<(Vec<&'a str>, &'a Item<'a>)> {
    let mut all = Vec::new();
    for item in items {
        all.push((vec![item.name.as_str()], item));
        for (mut path, inner) in flattened(item.children()) {
            path.insert(0, &item.name);
            all.push((path, inner));
        }
    }
    all
}

/// `begins` is given the statement so far, which is never empty, and the token that may begin the next.
fn split<'a>(
    tokens: &'a [Token<'a>],
    begins: impl Fn(&[Token<'a>], &Token<'a>) -> bool,
) -> Vec<&'a [Token<'a>]> {
    let mut statements = Vec::new();
    let mut start = 0;
    for (at, token) in tokens.iter().enumerate().skip(1) {
        if begins(&tokens[start..at], token) {
            statements.push(&tokens[start..at]);
            start = at;
        }
    }
    if !tokens.is_empty() {
        statements.push(&tokens[start..]);
    }
    statements
}

fn between_commas<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a [Token<'a>]> {
    tokens.split(|token| token.is(",")).filter(|part| !part.is_empty())
}

/// The tokens with nothing between them, as in `os.path`.
fn joined(tokens: &[Token<'_>]) -> String {
    tokens.iter().map(|token| token.text).collect()
}
