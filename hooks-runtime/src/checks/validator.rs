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
        let (name, argument) =
            spec.split_once(':').map_or((spec, None), |(name, rest)| (name, Some(rest)));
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
                let nearest = text::nearest(name, NAMES).unwrap_or_default();
                Err(format!("unknown validator `{name}`; the nearest is `{nearest}`"))
            }
        }
    }

    /// Judges what a command has `printed`. Returns the detail to report, in `Ok` if it passed and in
    /// `Err` if it failed. That quotes only from `shown`, which has no secrets.
    pub fn judge(&self, printed: &str, shown: &Finished) -> Result<String, String> {
        let output = printed.trim();
        let quoted = shown.stdout.trim();
        let head = if quoted.is_empty() { "no output" } else { text::head(quoted, DETAIL_CHARS) };
        let expect = |passed: bool, wanted: String| {
            if passed {
                Ok(head.to_owned())
            } else if shown.cut {
                let limit = limits::describe(limits::COMMAND_OUTPUT_BYTES);
                Err(format!("expected {wanted} within the first {limit} of output, got: {head}"))
            } else {
                Err(format!("expected {wanted}, got: {head}"))
            }
        };
        match self {
            Self::ExitCode => Ok(head.to_owned()),
            Self::EmptyOutput if shown.cut && output.is_empty() => Err(format!(
                "it printed over {}: {head}",
                limits::describe(limits::COMMAND_OUTPUT_BYTES)
            )),
            Self::EmptyOutput if output.is_empty() => Ok("clean".to_owned()),
            Self::EmptyOutput => Err(quoted.to_owned()),
            Self::NotEmpty if output.is_empty() => Err("empty".to_owned()),
            Self::NotEmpty => Ok(quoted.to_owned()),
            Self::Contains(wanted) => {
                expect(output.to_lowercase().contains(wanted), format!("`{wanted}`"))
            }
            Self::Equals(wanted) => expect(output == wanted, format!("exactly `{wanted}`")),
            Self::AtLeast(least) => expect(
                number(output).is_some_and(|value| value >= *least),
                format!("a number >= {least}"),
            ),
            Self::Matches(regex) => {
                // Configs use Python's regex syntax, in which `$` also matches before a final
                // newline. So the output is also tried without that newline.
                let found =
                    |text| regex.find(text).map_err(|error| format!("the regex gave up: {error}"));
                match found(printed)?.or(found(printed.trim_end_matches(['\r', '\n']))?) {
                    Some(found) if shown.stdout.contains(found.as_str()) => {
                        Ok(found.as_str().to_owned())
                    }
                    Some(_) => Ok(head.to_owned()),
                    None => expect(false, format!("a match for `{}`", regex.as_str())),
                }
            }
        }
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
