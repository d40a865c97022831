//! A guard's patterns, compiled.

use super::Guard;
use crate::config::Proof;
use crate::matching::globs::Globs;
use crate::matching::lines::LinePattern;
use crate::matching::shell::CommandPatterns;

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
        let Self::Command(patterns) = self else { return None };
        patterns.wanted.iter().find_map(|it| it.doubt())
    }
}

impl Guard {
    /// The error says why the guard cannot be used, among these `proofs`.
    pub fn verified(&self, proofs: &[Proof]) -> Result<Matcher, String> {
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
        if patterns.iter().any(|pattern| pattern.trim().is_empty()) {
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
            _ => match patterns
                .iter()
                .find(|it| it.trim().contains([' ', '(', '^', '$']) || it.contains(".*"))
            {
                Some(pattern) => {
                    return Err(unusable(pattern, "give a tool's name, with `*` as a wildcard"));
                }
                None => Matcher::Tool(patterns.clone()),
            },
        })
    }

    /// The files to which a text guard applies.
    pub fn text_scope(&self) -> Result<Globs, String> {
        if self.paths.0.iter().any(|glob| glob.starts_with("~/")) {
            return Err("`text` applies only to the project's files".into());
        }
        if self.paths.is_empty() { Globs::new(&["*"]) } else { globs(&self.paths.0) }
    }
}

fn globs(written: &[String]) -> Result<Globs, String> {
    for glob in written {
        if glob.starts_with("../") {
            return Err(format!("`{glob}` lies outside the project; only `~/…` can reach there"));
        } else if glob.starts_with('^') || glob.ends_with('$') || glob.starts_with(".*\\.") {
            return Err(format!("`{glob}` is a regex; write a glob, such as `*.lock`"));
        }
    }
    Globs::new(written)
}
