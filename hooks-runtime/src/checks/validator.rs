//! The `validator` of a check: what its output must look like.

use fancy_regex::Regex;

use crate::base::problem::Result;
use crate::base::process::Finished;
use crate::base::{limits, text};

const NAMES: [&str; 7] =
    ["exit_code", "empty_output", "not_empty", "contains", "equals", "regex", "min"];
const DETAIL_CHARS: usize = 200;

#[derive(Debug)]
pub enum Validator {
    ExitCode,
    EmptyOutput,
    NotEmpty,
    Contains(String),
    Equals(String),
    Matches(Box<Regex>),
    AtLeast(f64),
}

impl Validator {
    /// Parses a check's `validator` setting. The error says what is wrong with `spec`.
    pub fn parse(spec: Option<&str>) -> Result<Self, String> {
        let Some(spec) = spec.filter(|spec| !spec.trim().is_empty()) else {
            return Ok(Self::ExitCode);
        };
        let (name, argument) = match spec.split_once(':') {
            Some((name, argument)) => (name, Some(argument)),
            None => (spec, None),
        };
        match (name.trim(), argument) {
            ("exit_code", _) => Ok(Self::ExitCode),
            ("empty_output", _) => Ok(Self::EmptyOutput),
            ("not_empty", _) => Ok(Self::NotEmpty),
            ("contains", Some(wanted)) => Ok(Self::Contains(wanted.to_lowercase())),
            ("equals", Some(wanted)) => Ok(Self::Equals(wanted.to_owned())),
            ("regex", Some(pattern)) => Regex::new(pattern)
                .map(|regex| Self::Matches(Box::new(regex)))
                .map_err(|error| format!("validator `{spec}` is not a valid regex: {error}")),
            ("min", Some(least)) => number(least)
                .map(Self::AtLeast)
                .ok_or_else(|| format!("validator `{spec}` needs a number after `min:`")),
            (name, _) if NAMES.contains(&name) => {
                Err(format!("validator `{name}` needs a value, as in `{name}:VALUE`"))
            }
            (name, _) => {
                let nearest = text::nearest(name, NAMES).unwrap_or("");
                Err(format!("unknown validator `{name}`; the nearest is `{nearest}`"))
            }
        }
    }

    /// Judges what a command has `printed`. Returns the detail to report, in `Ok` if it passed and in
    /// `Err` if it failed. That quotes only from `shown`, which has no secrets.
    pub fn judge(&self, printed: &str, shown: &Finished) -> Result<String, String> {
        let output = printed.trim();
        let quoted = shown.stdout.trim();
        match self {
            Self::ExitCode => Ok(beginning(shown).to_owned()),
            Self::EmptyOutput if shown.cut && output.is_empty() => Err(format!(
                "it printed over {}: {}",
                limits::describe(limits::COMMAND_OUTPUT_BYTES),
                beginning(shown)
            )),
            Self::EmptyOutput if output.is_empty() => Ok("clean".to_owned()),
            Self::EmptyOutput => Err(quoted.to_owned()),
            Self::NotEmpty if output.is_empty() => Err("empty".to_owned()),
            Self::NotEmpty => Ok(quoted.to_owned()),
            Self::Contains(wanted) if output.to_lowercase().contains(wanted) => {
                Ok(beginning(shown).to_owned())
            }
            Self::Contains(wanted) => Err(expected(&format!("`{wanted}`"), shown)),
            Self::Equals(wanted) if output == wanted => Ok(beginning(shown).to_owned()),
            Self::Equals(wanted) => Err(expected(&format!("exactly `{wanted}`"), shown)),
            Self::AtLeast(least) if number(output).is_some_and(|value| value >= *least) => {
                Ok(beginning(shown).to_owned())
            }
            Self::AtLeast(least) => Err(expected(&format!("a number >= {least}"), shown)),
            Self::Matches(regex) => match first_match(regex, printed) {
                Ok(Some(found)) if shown.stdout.contains(found) => Ok(found.to_owned()),
                Ok(Some(_)) => Ok(beginning(shown).to_owned()),
                Ok(None) => Err(expected(&format!("a match for `{}`", regex.as_str()), shown)),
                Err(why) => Err(why),
            },
        }
    }
}

/// Configs use Python's regex syntax, in which `$` also matches before a final newline. So the output is also tried
/// without that newline.
fn first_match<'p>(regex: &Regex, printed: &'p str) -> Result<Option<&'p str>, String> {
    for text in [printed, printed.trim_end_matches(['\r', '\n'])] {
        if let Some(found) =
            regex.find(text).map_err(|error| format!("the regex gave up: {error}"))?
        {
            return Ok(Some(found.as_str()));
        }
    }
    Ok(None)
}

fn beginning(shown: &Finished) -> &str {
    match shown.stdout.trim() {
        "" => "no output",
        output => text::head(output, DETAIL_CHARS),
    }
}

fn expected(wanted: &str, shown: &Finished) -> String {
    let got = beginning(shown);
    if shown.cut {
        let limit = limits::describe(limits::COMMAND_OUTPUT_BYTES);
        format!("expected {wanted} within the first {limit} of output, got: {got}")
    } else {
        format!("expected {wanted}, got: {got}")
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(spec: &str, printed: &str) -> Result<String, String> {
        let shown = Finished { stdout: printed.into(), ..Finished::default() };
        Validator::parse(Some(spec))?.judge(printed, &shown)
    }

    #[test]
    fn a_failure_on_output_that_was_cut_names_the_limit() {
        let shown = Finished { stdout: "y".into(), cut: true, ..Finished::default() };
        let detail = Validator::Contains("end".into()).judge("y", &shown).unwrap_err();
        assert_eq!(detail, "expected `end` within the first 1 MB of output, got: y");
    }

    #[test]
    fn each_validator_passes_and_fails() {
        for (spec, good, bad) in [
            ("empty_output", " \n", "M a"),
            ("not_empty", "x", "\n"),
            ("contains:Ready", "all READY now", "waiting"),
            ("equals:a:b", "a:b\n", "a:bc"),
            (r"regex:^v\d+$", "v12\n", "v12x\n"),
            ("regex:^(?!error)", "fine", "error"),
            ("min:2.5", " 3\n", "2"),
            ("min:1", "1", "NaN"),
        ] {
            assert!(judge(spec, good).is_ok(), "{spec} on {good:?}");
            assert!(judge(spec, bad).is_err(), "{spec} on {bad:?}");
        }
    }

    #[test]
    fn a_bad_spec_says_why() {
        assert_eq!(
            judge("emty_output", ""),
            Err("unknown validator `emty_output`; the nearest is `empty_output`".into())
        );
        assert!(judge("min:many", "3").unwrap_err().contains("needs a number"));
        assert!(judge("regex:(", "(").unwrap_err().contains("not a valid regex"));
        assert!(judge("contains", "x").unwrap_err().contains("needs a value"));
    }
}
