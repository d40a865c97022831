//! A guard's patterns, compiled.

use super::Guard;
use crate::base::problem::Result;
use crate::patterns::globs::{self, Globs};
use crate::patterns::lines::LinePattern;
use crate::patterns::typography;
use crate::settings::check::Check;
use crate::shell::CommandPatterns;

#[derive(Debug, Clone)]
pub enum Matcher {
    Command(CommandPatterns),
    Edit(Globs),
    Read(Globs),
    Text(Vec<LinePattern>, Globs),
    Tool(Vec<String>),
}

impl Matcher {
    /// Why it may not match what its writer meant, although it is valid.
    pub fn doubt(&self) -> Option<&'static str> {
        match self {
            Self::Command(patterns) => patterns.wanted.iter().find_map(|pattern| pattern.doubt()),
            Self::Text(patterns, _) => patterns.iter().find_map(LinePattern::doubt),
            _ => None,
        }
    }
}

impl Guard {
    /// The error says why the guard cannot be used, among these `proofs`.
    pub fn verified(&self, proofs: &[Check]) -> Result<Matcher, String> {
        let is_unknown = |name: &&String| !proofs.iter().any(|proof| proof.name == **name);
        match self.unless_proven.0.iter().find(is_unknown) {
            Some(name) => {
                Err(format!("`unless_proven` names `{name}`, and there is no such proof"))
            }
            None => self.matcher(),
        }
    }

    pub fn matcher(&self) -> Result<Matcher, String> {
        let (kind, patterns) = match Vec::from_iter(self.kinds())[..] {
            [(kind, patterns)] => (kind, &patterns.0),
            [] => return Err("it needs one of `command`, `edit`, `read`, `text` and `tool`".into()),
            [(first, _), (second, _), ..] => {
                return Err(format!(
                    "it has both `{first}` and `{second}`, and a guard has one kind"
                ));
            }
        };
        if kind != "text" && !self.paths.is_empty() {
            return Err("`paths` goes only with `text`".into());
        }
        let is_empty = |pattern: &String| match kind {
            "text" => pattern.trim().is_empty(),
            _ => typography::unwrapped(pattern).is_empty(),
        };
        if patterns.iter().any(is_empty) {
            return Err(format!("its `{kind}` is empty"));
        }
        let unusable = |pattern: &str, why: &str| format!("`{pattern}` cannot be used: {why}");
        Ok(match kind {
            "command" => Matcher::Command(
                CommandPatterns::parse(patterns).map_err(|(it, why)| unusable(it, why))?,
            ),
            "edit" => Matcher::Edit(globs(patterns)?),
            "read" => Matcher::Read(globs(patterns)?),
            "text" => {
                let parse = |it: &String| LinePattern::parse(it).map_err(|why| unusable(it, &why));
                Matcher::Text(
                    patterns.iter().map(parse).collect::<Result<_, _>>()?,
                    self.text_scope()?,
                )
            }
            _ => {
                let names =
                    Vec::from_iter(patterns.iter().map(|name| typography::plain_name(name)));
                let is_no_name = |name: &&String| {
                    name.contains([' ', '(', '^', '$', '`']) || name.contains(".*")
                };
                if let Some(name) = names.iter().find(is_no_name) {
                    return Err(unusable(name, "give a tool's name, with `*` as a wildcard"));
                }
                Matcher::Tool(names)
            }
        })
    }

    /// The files to which a text guard applies.
    pub fn text_scope(&self) -> Result<Globs, String> {
        if self.paths.0.iter().any(|glob| as_typed(glob).starts_with("~/")) {
            return Err("`text` applies only to the project's files".into());
        }
        if self.paths.is_empty() { Globs::new(&["*"]) } else { globs(&self.paths.0) }
    }
}

fn globs(written: &[String]) -> Result<Globs, String> {
    for glob in written {
        let typed = as_typed(glob);
        if typed.starts_with("../") || typed.get(1..3) == Some(":/") {
            return Err(format!("`{glob}` lies outside the project; only `~/…` can reach there"));
        } else if glob.starts_with('^') || glob.ends_with('$') || glob.starts_with(".*\\.") {
            return Err(format!("`{glob}` is a regex; write a glob, such as `*.lock`"));
        } else if typed.starts_with('$') {
            return Err(format!("`{glob}` begins with `$`; write a glob from the project's root"));
        }
    }
    Globs::new(written)
}

fn as_typed(glob: &str) -> String {
    globs::with_slashes(typography::unwrapped(glob))
}
