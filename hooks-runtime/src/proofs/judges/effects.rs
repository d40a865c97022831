//! Whether a new test may leave something behind that changes how the old ones end.
//!
//! It reads what the test itself says. What a function that it calls does to shared state is beyond it.

use std::collections::BTreeSet;

use super::tokens::{Kind, Language, Place, Token, has_word, places};

use crate::patterns::words;

const EXITS: &str = "exit _exit Exit quit reallyExit execv execve execvp execl Goexit";
const PYTHON_DANGERS: &str = "global globals exec eval __dict__ __builtins__ __setattr__ __import__ \
    __code__ MonkeyPatch fixture hookimpl atexit settrace _outcome _getframe pluginmanager \
    shouldstop testsfailed KeyboardInterrupt";
const JAVASCRIPT_DANGERS: &str = "eval doMock unmock unstable_mockModule stubGlobal setPrototypeOf \
    defineProperty defineProperties addEqualityTesters removeAllListeners beforeEach beforeAll afterEach \
    afterAll";
const RUST_DANGERS: &str = "set_var remove_var set_hook set_current_dir no_mangle export_name link_section \
    ctor macro_export global_allocator";
/// After one of these, a colon begins a block and not a type.
const BLOCK_KEYWORDS: &str =
    "if elif else for while with try except finally def async class case default";
/// These give a value that is not the test's own.
const LOOKUPS: &str =
    "require import import_module requireActual importActual getPrototypeOf getattr vars type";

/// `imported` has the names that the file's imports bind.
pub fn may_outlast(tokens: &[Token<'_>], language: Language, imported: &BTreeSet<&str>) -> bool {
    let places = places(tokens);
    if places.iter().any(|place| is_exit(place) || is_danger(place, tokens, language)) {
        return true;
    }
    // Rust's shared values cannot simply be assigned to.
    if language == Language::Rust {
        return false;
    }

    let own = own_names(&places, language, imported);
    places.iter().flat_map(|place| changed_paths(place, language)).any(|path| {
        let is_new_variable = language == Language::Python && path.len() == 1;
        let is_shared = !own.contains(path[0].text)
            || has_word(path, "__class__ prototype __proto__ constructor");
        !is_new_variable && is_shared
    })
}

/// Under another name, such a function would go unseen.
pub fn imports_danger(origin: &str) -> bool {
    let dangers = ["exit", "Exit", "skip", "xfail", "setattr", "fixture"];
    dangers.iter().any(|danger| origin.contains(&format!("{danger}as")))
}

pub fn is_exit(place: &Place<'_>) -> bool {
    let owner = place.before.iter().nth_back(1).filter(|_| place.is_member());
    match owner {
        Some(owner) if owner.is("os sys process pytest syscall libc runtime") => {
            place.token.is(EXITS) || place.token.is("abort kill")
        }
        _ => place.token.is(EXITS) && place.is_called(),
    }
}

fn is_danger(place: &Place<'_>, test: &[Token<'_>], language: Language) -> bool {
    let token = place.token;
    let is_member_of = |owners| {
        place.is_member() && place.before.iter().nth_back(1).is_some_and(|owner| owner.is(owners))
    };
    match language {
        Language::Python => {
            let is_formatted = token.kind == Kind::Literal && token.text.starts_with(['f', 'F']);
            token.is(PYTHON_DANGERS)
                || (token.is("setattr delattr") && !place.is_member())
                || (token.is("modules") && is_member_of("sys"))
                || (token.is("session config node") && is_member_of("request"))
                || (token.is("start __enter__") && place.is_called() && has_word(test, "patch"))
                || (is_formatted && ["exit", "setattr", "exec"].iter().any(|word| words::occurs(token.text, word)))
                // Python takes some letters for others, so such a name may be an old test's.
                || (token.kind == Kind::Word && !token.text.is_ascii())
        }
        Language::JavaScript { .. } => {
            let replaces = token.is("spyOn replaceProperty useFakeTimers")
                || (token.is("stub replace method") && is_member_of("sinon mock"));
            token.is(JAVASCRIPT_DANGERS)
                || (token.is("mock") && is_member_of("jest vi"))
                || (token.is("extend") && is_member_of("expect"))
                || (token.is("on once") && is_member_of("process"))
                || (token.is("set") && is_member_of("Reflect"))
                || (token.is("process") && !place.precedes("."))
                || (replaces
                    && !has_word(test, "mockRestore restoreAllMocks restore useRealTimers"))
        }
        Language::Go => token.is("Setenv Chdir Set") && is_member_of("os flag"),
        Language::Rust => token.is(RUST_DANGERS),
    }
}

/// What the token at `place` assigns to or deletes. Each is a path such as `a.b[0]`, and is never empty.
fn changed_paths<'a>(place: &Place<'a>, language: Language) -> Vec<&'a [Token<'a>]> {
    let token = place.token;
    if token.is("del delete") && !place.is_member() {
        let length = place
            .after
            .iter()
            .take_while(|token| is_in_path(token) && token.indent.is_none())
            .count();
        return place.after.get(..length).filter(|path| path.len() > 1).into_iter().collect();
    }
    if token.is("assign") && place.before.iter().nth_back(1).is_some_and(|owner| owner.is("Object"))
    {
        let target = place.after.first().and_then(|call| call.children.get(..1));
        return target.filter(|target| target[0].kind == Kind::Word).into_iter().collect();
    }
    if !token.is("= += -= *= /= |= &= ++ --") {
        return Vec::new();
    }

    let mut paths = Vec::new();
    let mut rest = targets(place, language);
    loop {
        let (start, path) = rest.split_at(start_of_path(rest));
        if !path.is_empty() {
            paths.push(path);
        }
        match start {
            [earlier @ .., comma] if comma.is(",") => rest = earlier,
            _ => return paths,
        }
    }
}

/// The part of a statement before the sign at `place`, without a type. It is empty for a declaration.
fn targets<'a>(place: &Place<'a>, language: Language) -> &'a [Token<'a>] {
    let line_start = place.before.iter().rposition(|token| token.indent.is_some());
    let separators = if place.is_in_parentheses { "; ," } else { ";" };
    let line = &place.before[line_start.unwrap_or(0)..];
    let statement = line.rsplit(|token| token.is(separators)).next().unwrap_or(line);
    match statement {
        [first, rest @ ..]
            if first.is("const let var type") && !rest.iter().any(|token| token.is("=")) =>
        {
            &[]
        }
        [start @ .., operator] if operator.is("?? || &&") => start,
        [first, ..] if language == Language::Go || first.is(BLOCK_KEYWORDS) => statement,
        _ => statement.split(|token| token.is(":")).next().unwrap_or(statement),
    }
}

fn is_in_path(token: &Token<'_>) -> bool {
    token.kind == Kind::Word || token.is(". ?.") || token.is_group('[') || token.is_group('(')
}

/// Where the path that `tokens` end with begins.
fn start_of_path(tokens: &[Token<'_>]) -> usize {
    let mut start = tokens.len();
    while start > 0 && is_in_path(&tokens[start - 1]) {
        start -= 1;
        let token = &tokens[start];
        let follows_dot = tokens[..start].last().is_some_and(|previous| previous.is(". ?."));
        if token.kind == Kind::Word && !follows_dot {
            break;
        }
    }
    start
}

/// The variables that the test declares, without those that are just another name for something shared.
fn own_names<'a>(
    places: &[Place<'a>],
    language: Language,
    imported: &BTreeSet<&str>,
) -> BTreeSet<&'a str> {
    let mut own = BTreeSet::from(["self", "this", "_"]);
    for place in places.iter().filter(|place| declares(place, language)) {
        own.insert(place.token.text);
        own.extend(place.token.children.iter().map(|child| child.text));
    }
    own.retain(|name| !imported.contains(name));

    let mut in_order: Vec<_> = places.iter().collect();
    in_order.sort_by_key(|place| place.token.start);
    for place in in_order {
        if place.token.is("import") {
            for word in rest_of_line(place.after) {
                own.remove(word.text);
            }
        }
        let is_keyword_argument = language == Language::Python && place.is_in_parentheses;
        if place.precedes("= :=")
            && !place.is_member()
            && !is_keyword_argument
            && is_shared(rest_of_line(&place.after[1..]), &own)
        {
            own.remove(place.token.text);
            for child in &place.token.children {
                own.remove(child.text);
            }
        }
    }
    own
}

fn declares(place: &Place<'_>, language: Language) -> bool {
    if place.is_member() {
        return false;
    }
    let is_parameters = place.token.is_group('(')
        && place.before.iter().rev().take(2).any(|keyword| keyword.is("def func function"));
    // In `a, b := c`, the sign comes after the whole list.
    let after_list = place.after.chunks(2).find(|pair| !pair[0].is(","));
    let before_list = place.before.rchunks(2).filter_map(<[_]>::last).find(|token| !token.is(","));
    let signs = if language == Language::Python { "= :=" } else { ":=" };
    let is_bound = after_list.is_some_and(|pair| pair[0].is(signs));
    is_parameters
        || before_list.is_some_and(|keyword| keyword.is("const let var as for class def function"))
        || place.precedes("=>")
        || (is_bound && place.token.kind == Kind::Word && !place.is_in_parentheses)
        || (language == Language::Python && place.token.indent.is_some() && place.precedes(":"))
}

fn rest_of_line<'a>(tokens: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let length = tokens.iter().take_while(|token| token.indent.is_none() && !token.is(";")).count();
    &tokens[..length]
}

fn is_shared(value: &[Token<'_>], own: &BTreeSet<&str>) -> bool {
    let value = match value {
        [first, rest @ ..] if first.is("& await") => rest,
        [first, ..] if first.is("range new") => return false,
        whole => whole,
    };
    let Some(first) = value.first() else { return false };
    let is_constant = first.is("true false True False None nil null undefined")
        || first.text.starts_with(|character: char| character.is_ascii_digit());
    let is_path = value.iter().all(|token| token.kind == Kind::Word || token.is("."));
    value.iter().any(|token| token.is(LOOKUPS))
        || (is_path && !is_constant && !own.contains(first.text))
}
