//! A guard's patterns, compiled.

use super::{Guard, Kind};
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
        for name in &self.unless_proven.0 {
            if !proofs.iter().any(|proof| proof.name == *name) {
                return Err(format!("`unless_proven` names `{name}`, and there is no such proof"));
            }
        }
        self.matcher()
    }

    pub fn matcher(&self) -> Result<Matcher, String> {
        let (kind, patterns) = self.only_kind()?;
        if kind != Kind::Text && !self.paths.is_empty() {
            return Err("`paths` goes only with `text`".into());
        }
        if patterns.iter().any(|pattern| is_blank(kind, pattern)) {
            return Err(format!("its `{}` is empty", kind.key()));
        }

        Ok(match kind {
            Kind::Command => Matcher::Command(command_patterns(patterns)?),
            Kind::Edit => Matcher::Edit(globs(patterns)?),
            Kind::Read => Matcher::Read(globs(patterns)?),
            Kind::Text => Matcher::Text(line_patterns(patterns)?, self.text_scope()?),
            Kind::Tool => Matcher::Tool(tool_names(patterns)?),
        })
    }

    fn only_kind(&self) -> Result<(Kind, &[String]), String> {
        let mut kinds = self.kinds();
        let Some((kind, patterns)) = kinds.next() else {
            return Err("it needs one of `command`, `edit`, `read`, `text` and `tool`".into());
        };
        if let Some((other, _)) = kinds.next() {
            return Err(format!(
                "it has both `{}` and `{}`, and a guard can have only one of them",
                kind.key(),
                other.key()
            ));
        }
        Ok((kind, &patterns.0))
    }

    /// The files to which a text guard applies.
    pub fn text_scope(&self) -> Result<Globs, String> {
        if self.paths.0.iter().any(|glob| as_typed(glob).starts_with("~/")) {
            return Err("`text` applies only to the project's files".into());
        }
        if self.paths.is_empty() { Globs::new(&["*"]) } else { globs(&self.paths.0) }
    }
}

fn is_blank(kind: Kind, pattern: &str) -> bool {
    match kind {
        // Quotes around a regex are part of it.
        Kind::Text => pattern.trim().is_empty(),
        _ => typography::unwrapped(pattern).is_empty(),
    }
}

fn command_patterns(written: &[String]) -> Result<CommandPatterns, String> {
    CommandPatterns::parse(written).map_err(|(pattern, why)| unusable(pattern, why))
}

fn line_patterns(written: &[String]) -> Result<Vec<LinePattern>, String> {
    written
        .iter()
        .map(|pattern| LinePattern::parse(pattern).map_err(|why| unusable(pattern, &why)))
        .collect()
}

fn tool_names(written: &[String]) -> Result<Vec<String>, String> {
    let mut names = Vec::new();
    for pattern in written {
        let name = typography::plain_name(pattern);
        if name.contains([' ', '(', '^', '$', '`']) || name.contains(".*") {
            return Err(unusable(&name, "give a tool's name, with `*` as a wildcard"));
        }
        names.push(name);
    }
    Ok(names)
}

fn unusable(pattern: &str, why: &str) -> String {
    format!("`{pattern}` cannot be used: {why}")
}

fn globs(written: &[String]) -> Result<Globs, String> {
    for glob in written {
        let typed = as_typed(glob);
        if typed.starts_with("../") || typed.get(1..3) == Some(":/") {
            return Err(format!(
                "`{glob}` is outside the project; only a glob that begins with `~/` may be"
            ));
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
