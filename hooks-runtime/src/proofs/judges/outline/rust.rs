//! Rust's items, and what their attributes say about tests.

use super::{Item, Role, between_commas, joined, split};
use crate::proofs::judges::tokens::{Kind, Language, Token, has_word, spelling};

const KEYWORDS: &str = "fn mod use impl trait struct enum union type static macro_rules crate";

/// One item, in its parts.
#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub tokens: &'a [Token<'a>],
    /// The doc comments are among them.
    pub attributes: &'a [Token<'a>],
    /// From its keyword on, without words such as `pub` and `async`.
    pub rest: &'a [Token<'a>],
}

impl<'a> Declaration<'a> {
    fn of(tokens: &'a [Token<'a>]) -> Self {
        let count = tokens.iter().take_while(|token| is_in_attribute(token)).count();
        let (attributes, mut rest) = tokens.split_at(count);
        while let [first, second, ..] = rest {
            let is_qualifier = first.is("pub async unsafe extern default")
                || (first.is("const") && second.is("fn unsafe async extern"))
                || first.is_group('(')
                || first.kind == Kind::Literal;
            if !is_qualifier {
                break;
            }
            rest = &rest[1..];
        }
        Self { tokens, attributes, rest }
    }

    pub fn is(&self, keywords: &str) -> bool {
        self.rest.first().is_some_and(|keyword| keyword.is(keywords))
    }

    pub fn name(&self) -> &'a str {
        let name = self.rest.iter().skip(1).find(|token| token.kind == Kind::Word);
        name.map_or("", |name| name.text)
    }

    /// What tells it from its neighbours, whatever its attributes and its body are.
    pub fn identity(&self) -> String {
        match self.rest {
            [head @ .., _] if self.is("use") => spelling(head, Language::Rust),
            [head @ .., _] if self.is("impl") => without_generics(head),
            [keyword, ..] if self.is(KEYWORDS) || self.is("const") => {
                format!("{} {}", keyword.text, self.name())
            }
            whole => spelling(whole, Language::Rust),
        }
    }

    pub fn body(&self) -> Option<&'a Token<'a>> {
        self.rest.last().filter(|token| token.is_group('{'))
    }

    /// What is between the brackets of each attribute.
    pub fn attribute_contents(&self) -> impl Iterator<Item = &'a [Token<'a>]> + use<'a> {
        self.attributes.iter().filter(|token| token.is_group('[')).map(|token| &token.children[..])
    }

    pub fn is_test(&self) -> bool {
        self.is("fn") && self.attribute_contents().any(marks_test)
    }

    pub fn is_only_for_tests(&self) -> bool {
        self.attribute_contents().any(|content| {
            matches!(content, [name, condition] if name.is("cfg") && needs_test(&condition.children))
        })
    }

    pub fn is_inner_attribute(&self) -> bool {
        self.tokens.get(1).is_some_and(|token| token.is("!")) && self.rest.is_empty()
    }
}

fn without_generics(head: &[Token<'_>]) -> String {
    let mut depth = 0_usize;
    let mut words = Vec::new();
    for token in head.iter().take_while(|token| !token.is("where")) {
        match token.text {
            "<" => depth += 1,
            ">" => depth = depth.saturating_sub(1),
            word if depth == 0 => words.push(word),
            _ => {}
        }
    }
    words.join(" ")
}

fn is_in_attribute(token: &Token<'_>) -> bool {
    token.kind == Kind::Doc || token.is("# !") || token.is_group('[')
}

/// As `test`, `tokio::test(..)` and `rstest` do.
pub fn marks_test(attribute: &[Token<'_>]) -> bool {
    let mut path = attribute.iter().take_while(|token| token.kind == Kind::Word || token.is("::"));
    path.any(|word| word.is("test rstest test_case quickcheck proptest wasm_bindgen_test"))
}

/// Whether a `cfg` condition holds only for tests. A feature such as `test-util` counts as tests too.
fn needs_test(condition: &[Token<'_>]) -> bool {
    match condition {
        [word] => word.is("test"),
        [word, list] if word.is("all") => between_commas(&list.children).any(needs_test),
        [word, list] if word.is("any") => {
            has_word(&list.children, "test")
                && between_commas(&list.children).all(|choice| {
                    needs_test(choice)
                        || matches!(choice, [_, _, name] if name.text.contains("test"))
                })
        }
        _ => false,
    }
}

pub fn declarations<'a>(tokens: &'a [Token<'a>]) -> Vec<Declaration<'a>> {
    let statements = split(tokens, |so_far, _| match so_far {
        [doc] if doc.kind == Kind::Doc => doc.text[2..].starts_with('!'),
        [hash, bang, _] if hash.is("#") && bang.is("!") => true,
        [.., last] if last.is_group('{') => !Declaration::of(so_far).is("use const static type"),
        [.., last] => last.is(";"),
        [] => false,
    });
    let with_code =
        statements.into_iter().filter(|tokens| tokens.iter().any(|token| token.kind != Kind::Doc));
    with_code.map(Declaration::of).collect()
}

pub fn items<'a>(tokens: &'a [Token<'a>]) -> Vec<Item<'a>> {
    let declarations = declarations(tokens);
    let own_types: Vec<_> = declarations
        .iter()
        .filter(|type_| type_.is("struct enum"))
        .map(Declaration::name)
        .collect();

    let mut items = Vec::new();
    for declaration in declarations {
        if declaration.is("use") {
            let attributes = spelling(declaration.attributes, Language::Rust);
            let tree = &declaration.rest[1..];
            let tree = tree.split(|token| token.is(";")).next().unwrap_or(tree);
            add_imports(declaration.tokens, &attributes, "", tree, &mut items);
            continue;
        }
        let mut item = item(declaration);
        // A method that is added to another's type may take the place of a trait's.
        let implemented = declaration.rest.rsplit(|token| token.is("for")).next().unwrap_or(&[]);
        if declaration.is("impl") && implemented.iter().any(|token| own_types.contains(&token.text))
        {
            item.name = declaration.identity();
            item.role = Role::Helper;
        }
        items.push(item);
    }
    items
}

pub fn item(declaration: Declaration<'_>) -> Item<'_> {
    let tokens = declaration.tokens;
    let plain = |name, role| Item::new(tokens, Language::Rust, name, role);
    let name = declaration.name();
    match declaration.body() {
        Some(body) if declaration.is("mod") => Item {
            tokens,
            spelling: spelling(&tokens[..tokens.len() - 1], Language::Rust),
            name: name.to_owned(),
            role: Role::Suite { items: items(&body.children), inherits: false },
        },
        // The module's own file is compared by itself.
        None if declaration.is("mod") => {
            plain(name, Role::Suite { items: Vec::new(), inherits: false })
        }
        _ if declaration.is_test() => plain(name, Role::Test),
        _ if declaration.is("fn struct enum const static type") => plain(name, Role::Helper),
        _ if declaration.is_inner_attribute() || declaration.is("crate") => {
            plain("", Role::Preamble)
        }
        _ => plain("", Role::Other),
    }
}

/// `parent` is the last name in `prefix`, which `self` stands for.
fn add_imports<'a>(
    statement: &'a [Token<'a>],
    prefix: &str,
    parent: &str,
    tree: &'a [Token<'a>],
    items: &mut Vec<Item<'a>>,
) {
    let Some((last, path)) = tree.split_last() else { return };
    if last.is_group('{') {
        let prefix = format!("{prefix}{}", joined(path));
        let parent =
            path.iter().rfind(|token| token.kind == Kind::Word).map_or(parent, |word| word.text);
        for branch in between_commas(&last.children) {
            add_imports(statement, &prefix, parent, branch, items);
        }
        return;
    }

    let name = if last.is("self") { parent } else { last.text };
    let mut import = Item::import(statement, name, format!("{prefix}{}", joined(tree)));
    if last.is("*") {
        import.role = Role::Preamble;
    }
    items.push(import);
}
